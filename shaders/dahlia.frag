#version 330 core
// A petal: dark where its neighbours cover it, pale at the rim, and lit from behind as well.

uniform vec3 u_camera;
uniform vec3 u_palette[3];

in vec3 v_position;
in vec3 v_normal;
in vec2 v_petal;
flat in float v_age;
out vec4 color;

void main() {
    vec3 n = normalize(v_normal);
    n = faceforward(n, v_position - u_camera, n);
    float along = v_petal.y;
    float rim = smoothstep(0.55, 1.0, abs(v_petal.x));
    vec3 tint = mix(u_palette[0], u_palette[1], smoothstep(0.2, 0.75, along + 0.15 * rim));
    tint = mix(tint, u_palette[2], smoothstep(0.6, 1.3, along + 0.3 * rim) * (0.3 + 0.7 * v_age));
    float veins = 0.97 + 0.03 * cos(16.0 * v_petal.x);
    float light = 0.78 + 0.34 * dot(n, normalize(vec3(-0.5, 0.8, 0.2)));
    float depth = smoothstep(-1.5, 0.2, v_position.y) * smoothstep(-0.25, 0.7, along);
    color = vec4(tint * veins * light * depth, 1.0);
}
