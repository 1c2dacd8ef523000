// Warped value noise from an integer hash.

uniform vec2 u_resolution;
uniform float u_time;
out vec4 color;

float hash(ivec2 cell) {
    uint h = uint(cell.x) * 0x9E3779B1u + uint(cell.y) * 0x7FEB352Du;
    h = (h ^ (h >> 15)) * 0x2C1B3C6Du;
    return float(h >> 8) / 16777216.0;
}

float value_noise(vec2 p) {
    ivec2 cell = ivec2(floor(p));
    vec2 t = smoothstep(0.0, 1.0, fract(p));
    return mix(mix(hash(cell), hash(cell + ivec2(1, 0)), t.x),
               mix(hash(cell + ivec2(0, 1)), hash(cell + 1), t.x), t.y);
}

float octaves(vec2 p) {
    float sum = 0.0;
    float weight = 0.5;
    for (int i = 0; i < 5; i++) {
        sum += weight * value_noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p;
        weight *= 0.5;
    }
    return sum;
}

void main() {
    vec2 p = 4.0 * gl_FragCoord.xy / u_resolution.y + u_time;
    vec2 warp = vec2(octaves(p), octaves(p + 7.3));
    color = vec4(mix(vec3(0.1, 0.2, 0.4), vec3(1.0, warp), octaves(p + 3.0 * warp)), 1.0);
}
