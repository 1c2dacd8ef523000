#version 330 core
// Cloud bands on a unit sphere, stirred by noise, under the shadow of the rings.

uniform sampler2D u_bands;
uniform sampler2D u_storms;
uniform vec3 u_camera;
uniform vec3 u_sun;

in vec3 v_position;
in vec2 v_uv;
out vec4 color;

void main() {
    vec3 n = normalize(v_position);
    vec3 sun = normalize(u_sun);
    float stir = texture(u_storms, v_uv * vec2(2.0, 3.0)).r - 0.5;
    float band = texture(u_bands, vec2(0.3 * n.y + 0.012 * stir, 0.5)).r;
    vec3 clouds = mix(vec3(0.5, 0.22, 0.1), vec3(1.0, 0.85, 0.6), smoothstep(0.1, 0.85, band));
    clouds = mix(clouds, vec3(0.22, 0.36, 0.45), smoothstep(0.6, 1.0, abs(n.y)));

    // Follow the sunlight back to the plane of the rings.
    float radius = length((n + sun * max(-n.y / sun.y, 0.0)).xz);
    float rings = smoothstep(1.25, 1.4, radius) * (1.0 - smoothstep(2.2, 2.35, radius));
    rings *= 0.4 + 0.55 * textureLod(u_bands, vec2(0.6 * radius, 0.5), 2.0).r;

    float day = dot(n, sun);
    float limb = pow(1.0 - clamp(dot(n, normalize(u_camera - v_position)), 0.0, 0.999), 3.5);
    vec3 light = clouds * (1.25 * smoothstep(-0.1, 1.0, day) * (1.0 - rings) + 0.008);
    light += vec3(0.25, 0.45, 0.9) * limb * smoothstep(-0.3, 0.6, day);
    color = vec4(sqrt(light), 1.0);
}
