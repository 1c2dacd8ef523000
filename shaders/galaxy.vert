#version 330 core
// Scatters sprites along two logarithmic arms and in a bulge, each facing the camera.

uniform mat4 u_view;
uniform mat4 u_projection;
uniform vec3 u_core;
uniform vec3 u_arms;
uniform vec3 u_nurseries;

in vec3 in_position;
out vec2 v_corner;
out vec3 v_light;

uint state;

float random() {
    state = state * 1664525u + 1013904223u;
    uint h = (state ^ state >> 16) * 0x7FEB352Du;
    return float((h ^ h >> 15) >> 8) / 16777216.0;
}

float bell() {
    float sum = random();
    sum += random();
    return sum + random() - 1.5;
}

vec3 scatter() {
    vec3 v;
    for (int axis = 0; axis < 3; axis++) v[axis] = bell();
    return v;
}

vec3 on_arm(float spread) {
    float radius = 0.06 + 0.95 * pow(random() + 1e-3, 0.85);
    float angle = 4.6 * log(radius + 0.12) + (random() < 0.5 ? 0.0 : 3.14159);
    angle += spread * bell();
    return radius * vec3(cos(angle), 0.0, sin(angle));
}

void main() {
    state = uint(gl_InstanceID) * 0x9E3779B1u;
    vec3 place;
    float size;
    switch (gl_InstanceID % 20) {
    case 0:  // The bulge.
        place = scatter() * vec3(0.3, 0.12, 0.3);
        place *= random();
        size = 0.035;
        v_light = 0.03 * u_core;
        break;
    case 1:  // Clusters of young stars: neighbouring instances share a centre.
        place = scatter() * 0.014;
        state = uint(gl_InstanceID / 400) * 0x85EBCA6Bu;
        place += on_arm(0.25);
        size = 0.006;
        v_light = 0.3 * u_nurseries * smoothstep(0.15, 0.4, length(place));
        break;
    case 2: case 3: case 4: case 5: case 6: case 7:  // The glow of stars too faint to see.
        place = on_arm(gl_InstanceID % 3 == 0 ? 2.0 : 0.7);
        place += scatter() * vec3(0.05, 0.015, 0.05);
        size = 0.035;
        v_light = 0.022 * mix(u_core, u_arms, smoothstep(0.05, 0.5, length(place)));
        break;
    default:
        place = on_arm(gl_InstanceID % 3 == 0 ? 2.0 : 0.55);
        place += scatter() * vec3(0.06, 0.02, 0.06);
        size = 0.0028;
        v_light = mix(u_arms, vec3(1.0), 0.6) * (0.08 + 0.8 * pow(random() + 1e-3, 12.0));
    }
    v_corner = in_position.xy;
    gl_Position = u_projection * (u_view * vec4(place, 1.0) + vec4(size * v_corner, 0.0, 0.0));
}
