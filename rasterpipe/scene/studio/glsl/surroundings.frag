// The light that comes from each direction: a panorama, or else a photographer's studio.

in vec2 v_square;
out vec4 result;

#ifdef PANORAMA
uniform sampler2D panorama;
uniform float level;

vec3 radiance(vec3 d) {
    return textureLod(panorama, to_panorama(d), level).rgb;
}
#else
// A rounded panel that faces the subject. `size` is half its sides, at distance 1.
float softbox(vec3 d, vec3 toward, vec2 size) {
    vec3 axis = normalize(toward), side = normalize(vec3(axis.z, 0.0, -axis.x));
    vec2 p = vec2(dot(d, side), dot(d, cross(axis, side))) / max(dot(d, axis), 1e-3);
    float outside = length(max(abs(p) - size + 0.08, 0.0)) - 0.08;
    float glow = 1.0 - 0.2 * min(dot(p / size, p / size), 2.0);
    return (1.0 - smoothstep(-0.03, 0.03, outside)) * glow;
}

// The camera is toward +z. Walls are dim, so that metal has dark as well as light to mirror.
vec3 radiance(vec3 d) {
    float walls = 0.12 + 0.3 * smoothstep(0.1, 1.0, d.z) + 0.3 * smoothstep(0.0, 0.9, d.y);
    walls += 0.5 * smoothstep(0.5, 1.0, -d.z);
    float ground = 0.14 + 0.22 * smoothstep(0.05, 0.7, -d.y);
    vec3 color = vec3(mix(ground, walls, smoothstep(-0.06, 0.02, d.y)));
    color += vec3(6.4, 6.3, 6.15) * softbox(d, vec3(-0.72, 0.5, 0.62), vec2(0.3, 0.42));
    color += vec3(1.7, 1.76, 1.85) * softbox(d, vec3(0.9, -0.05, 0.36), vec2(0.17, 0.8));
    color += vec3(2.4) * softbox(d, vec3(-0.85, -0.36, 0.5), vec2(0.15, 0.42));
    color += vec3(3.4) * softbox(d, vec3(0.05, 1.0, -0.12), vec2(0.5, 0.3));
    color += vec3(2.6) * softbox(d, vec3(0.72, 0.15, -0.7), vec2(0.1, 0.6));
    color += vec3(2.0) * softbox(d, vec3(-0.9, -0.05, -0.35), vec2(0.1, 0.6));
    return color;
}
#endif

void main() {
    result = vec4(radiance(to_direction(v_square)), 1.0);
}
