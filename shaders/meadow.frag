#version 330 core
// Grass against the light: dark at the root, glowing at the tip, and hazy far away.

uniform vec3 u_camera;
uniform vec3 u_sun;
uniform vec3 u_haze;

in vec3 v_position;
in vec2 v_blade;
flat in float v_dryness;
out vec4 color;

void main() {
    vec3 sight = v_position - u_camera;
    float against = exp(-2.5 * distance(normalize(sight), normalize(u_sun)));
    vec3 leaf = mix(vec3(0.16, 0.42, 0.1), vec3(0.72, 0.68, 0.2), v_dryness * v_dryness);
    float exposed = v_blade.y * v_blade.y;
    vec3 light = leaf * (0.1 + exposed * (0.85 + 1.3 * against)) * (1.0 + 0.15 * v_blade.x);
    light += vec3(0.5, 0.3, 0.08) * exposed * exposed * against;
    color = vec4(mix(light, u_haze, 1.0 - exp(-(0.015 + 0.06 * against) * length(sight))), 1.0);
}
