#version 330 core
// A night sky: one star in each cell of two grids, over a faint glow.

uniform vec2 u_resolution;

in vec2 v_uv;
out vec4 color;

vec4 random_bytes(ivec2 cell) {
    uint h = uint(cell.x) * 0x8DA6B343u ^ uint(cell.y) * 0xD8163841u;
    h = (h ^ h >> 15) * 0x2C1B3C6Du;
    h = (h ^ h >> 13) * 0x297A2D39u;
    return vec4(uvec4(h) >> uvec4(0, 8, 16, 24) & 255u) / 255.0;
}

void main() {
    vec2 p = gl_FragCoord.xy / u_resolution.y;
    float band = v_uv.y - 0.9 + 0.6 * v_uv.x;
    vec3 light = vec3(0.008, 0.01, 0.025) + vec3(0.035, 0.03, 0.075) * exp(-9.0 * band * band);
    for (int cells = 9; cells < 60; cells *= 4) {
        vec2 place = p * float(cells);
        vec4 star = random_bytes(ivec2(place) + cells);
        vec2 offset = (fract(place) - 0.2 - 0.6 * star.xy) * 800.0 / float(cells);
        vec3 tint = mix(vec3(1.0, 0.8, 0.6), vec3(0.65, 0.8, 1.0), star.z);
        float brightness = star.w * star.w * star.w * star.w * 14.0 / float(cells);
        light += tint * brightness * exp(-dot(offset, offset) * float(cells) / 24.0);
    }
    color = vec4(light, 1.0);
}
