#version 330 core
// Spreads a grid over what the camera sees, densest nearby, and raises it with ridged noise.

uniform mat4 u_view_projection;
uniform vec3 u_camera;
uniform float u_mirror;

in vec2 in_uv;
out vec3 v_position;
out vec3 v_normal;

float lattice(ivec2 corner) {
    uint h = uint(corner.x * 7919 + corner.y * 104729 + 31);
    h *= (h >> 7 | 1u) * 0x2545F491u;
    return float((h ^ h >> 16) & 0xFFFFu) / 65535.0;
}

float noise(vec2 p) {
    ivec2 c = ivec2(floor(p));
    vec4 corners = vec4(lattice(c), lattice(c + ivec2(0, 1)), lattice(c + ivec2(1, 0)), lattice(c + 1));
    vec2 t = smoothstep(0.0, 1.0, p - vec2(c));
    vec2 sides = mix(corners.xy, corners.zw, t.x);
    return mix(sides.x, sides.y, t.y);
}

float height(vec2 place) {
    vec2 p = 0.27 * place + vec2(40.3, 17.6);
    float sum = 0.0;
    float weight = 1.0;
    for (int octave = 0; octave < 7; octave++) {
        float ridge = 1.0 - abs(2.0 * noise(p) - 1.0);
        sum += weight * ridge * ridge;
        weight *= 0.33 + 0.17 * ridge;
        p = mat2(1.7, 1.1, -1.1, 1.7) * p;
    }
    // A valley winds away from the camera.
    float from_lake = abs(place.x - 0.9 * sin(0.45 * place.y + 1.0) + 0.16 * (place.y - 6.0));
    float rise = smoothstep(0.0, 7.0, from_lake + 0.13 * max(-place.y, 0.0));
    float far = 1.0 - 0.35 * smoothstep(-3.0, 9.0, place.x);
    return (0.12 + 1.35 * rise * far) * (sum + 0.35) - 0.3;
}

void main() {
    float depth = 2.0 * pow(14.0, in_uv.y);
    vec2 place = u_camera.xz + depth * vec2(1.5 * in_uv.x - 0.75, -1.0);
    float step_size = 0.005 * depth;
    float here = height(place);
    vec2 beside = vec2(height(place + vec2(step_size, 0.0)), height(place + vec2(0.0, step_size)));
    v_position = vec3(place.x, here, place.y);
    v_normal = vec3(here - beside.x, step_size, here - beside.y) / step_size;
    gl_Position = u_view_projection * vec4(v_position * vec3(1.0, u_mirror, 1.0), 1.0);
}
