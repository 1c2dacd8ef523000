// Cook-Torrance with GGX, a normal map in a frame made from derivatives, and four point lights.

uniform sampler2D u_albedo_map;
uniform sampler2D u_normal_map;
uniform sampler2D u_material_map;  // Occlusion, roughness, metalness.
uniform vec3 u_light_positions[4];
uniform vec3 u_light_colors[4];
uniform vec3 u_eye;
uniform vec3 u_color;

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
out vec4 color;

const float PI = 3.14159265;

vec3 mapped_normal(vec2 uv) {
    vec3 n = normalize(v_normal);
    vec3 along_u = dFdx(v_position) * dFdy(uv).t - dFdy(v_position) * dFdx(uv).t;
    vec3 tangent = normalize(along_u - n * dot(n, along_u));
    return normalize(mat3(tangent, cross(n, tangent), n) * (texture(u_normal_map, uv).xyz * 2.0 - 1.0));
}

float smith(float cosine, float roughness) {
    float k = (roughness + 1.0) * (roughness + 1.0) / 8.0;
    return cosine / (cosine * (1.0 - k) + k);
}

void main() {
    vec2 uv = v_uv * vec2(2.0, 1.0);
    vec3 albedo = u_color * pow(texture(u_albedo_map, uv).rgb, vec3(2.2));
    vec3 material = texture(u_material_map, uv).rgb;
    float roughness = material.g;
    float alpha2 = roughness * roughness * roughness * roughness;
    vec3 f0 = mix(vec3(0.04), albedo, material.b);
    vec3 n = mapped_normal(uv);
    vec3 v = normalize(u_eye - v_position);
    float n_v = max(dot(n, v), 1e-3);

    vec3 light = 0.1 * albedo * material.r;
    for (int i = 0; i < 4; i++) {
        vec3 to_light = u_light_positions[i] - v_position;
        vec3 l = normalize(to_light);
        vec3 h = normalize(v + l);
        float n_l = max(dot(n, l), 0.0);
        float n_h = max(dot(n, h), 0.0);
        float lobe = n_h * n_h * (alpha2 - 1.0) + 1.0;
        vec3 fresnel = f0 + (1.0 - f0) * pow(clamp(1.0 - dot(h, v), 0.0, 1.0), 5.0);
        vec3 specular = fresnel * alpha2 / (PI * lobe * lobe)
                      * smith(n_v, roughness) * smith(n_l, roughness) / (4.0 * n_v * n_l + 1e-4);
        vec3 diffuse = (1.0 - fresnel) * (1.0 - material.b) * albedo / PI;
        light += (diffuse + specular) * n_l * u_light_colors[i] / dot(to_light, to_light);
    }
    color = vec4(pow(light / (light + 1.0), vec3(1.0 / 2.2)), 1.0);
}
