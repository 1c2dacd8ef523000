#version 430
#define SCALE(x, by) ((x) * (by))
#define NAME(a, b) a##b
#if __VERSION__ > 330 && defined(GL_core_profile)
#line 20 1
#endif
struct Light { vec3 direction; float power[2]; };
layout(location = 1) in vec3 position;
in mat2 twist;
in ivec2 bones;
uniform Light lights[2];
uniform float gains[] = float[](0.5, 2);
layout(std140, binding = 2) uniform Scene { layout(row_major) mat3x4 view; bool on; } scenes[2];
out Corner { vec4 colour; flat uint id; float extra[]; } corner;
invariant gl_Position;
const int COUNT = int(max(1.0, 2.5)) + gains.length();
float total = gains[1] * 2.0;

float shade(const Light light, inout float sum, out int steps);

void main() {
    float sums[COUNT], grid[2][2] = {{1, 2}, {3, 4}};
    int steps, NAME(bo, ne) = bones.x % 2;
    for (int i = 0; i < COUNT; ++i) {
        sums[i] += shade(lights[i & 1], total, steps) > 0.0 ? grid[bone][1]++ : -1;
        if (scenes[1].on && steps-- > 1) continue; else if (i == 2) break;
    }
    switch (bone << 1u) {
        case 0: float whole; total = modf(total, whole);
        case 2: total *= whole; break;
        default: { do { total /= 2; } while (total > 1.0); }
    }
    corner.colour.wzyx = scenes[0].view * vec3(twist * position.xy, sums[steps]);
    corner.id = uint(gl_VertexID) ^ ~0x7u;
    corner.extra[1] = (total, gl_DepthRange.far);
    gl_ClipDistance[1] = 1e-3;
    gl_Position = mat4(mat3(2)) * vec4(SCALE(position, total), lights[0] == lights[1]);
}

float shade(const Light light, inout float sum, out int steps) {
    while (bool more = sum < light.power[1]) { sum += 1; steps++; }
    return dot(light.direction, vec3(sum));
}
