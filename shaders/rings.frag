#version 330 core
// Rings of ice in the plane y = 0, with the shadow of a unit sphere across them.

uniform sampler2D u_bands;
uniform vec3 u_sun;

in vec3 v_position;
out vec4 color;

void main() {
    float radius = length(v_position.xz);
    float density = texture(u_bands, vec2(0.6 * radius, 0.5)).r;
    if (radius < 1.25 || radius > 2.35) discard;

    float edges = smoothstep(1.25, 1.45, radius) * (1.0 - smoothstep(2.3, 2.35, radius));
    float gap = smoothstep(0.02, 0.045, abs(radius - 1.98));
    vec3 sun = normalize(u_sun);
    float past = length(v_position - sun * min(dot(v_position, sun), 0.0));
    float light = mix(0.07, 1.0, smoothstep(0.97, 1.03, past));
    vec3 ice = mix(vec3(0.55, 0.43, 0.36), vec3(1.0, 0.93, 0.8), density);
    color = vec4(ice * light, edges * gap * (0.3 + 0.7 * smoothstep(0.15, 0.7, density)));
}
