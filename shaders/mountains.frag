#version 330 core
// Forest, rock and snow by height and slope, fading into mist that lies on the water.

uniform vec3 u_camera;
uniform vec3 u_sun;
uniform vec3 u_haze;
uniform vec3 u_zenith;
uniform float u_mirror;

in vec3 v_position;
in vec3 v_normal;
out vec4 color;

void main() {
    if (v_position.y < 0.0) discard;
    vec3 n = normalize(v_normal);
    float height = v_position.y;
    vec3 ground = mix(vec3(0.14, 0.26, 0.17), vec3(0.3, 0.26, 0.27), smoothstep(0.2, 1.1, height + 0.9 - n.y));
    ground = mix(ground, vec3(0.95), smoothstep(1.6, 1.8, height + 1.2 * n.y - 0.3));
    float sunlit = max(dot(n, normalize(u_sun + vec3(0.5, 0.15, 0.6))), 0.0) * smoothstep(-0.4, 1.0, height);
    vec3 light = ground * (vec3(1.5, 0.8, 0.45) * sunlit + (0.25 + u_zenith) * (0.35 + 0.65 * n.y));

    vec3 sight = v_position - u_camera;
    float range = length(sight);
    float mist = 1.0 - exp(-0.0022 * range * range * (0.7 + 2.5 * exp(-2.0 * height)));
    float glare = exp(-2.2 * distance(sight / range, normalize(u_sun)));
    light = mix(light, mix(mix(u_zenith, u_haze, 0.55), u_haze * 1.1, min(glare + 0.5 * mist, 1.0)), mist);
    color = vec4(u_mirror < 0.0 ? light * vec3(0.72, 0.78, 0.85) : light, 1.0);
}
