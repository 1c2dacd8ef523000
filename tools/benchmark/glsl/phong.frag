#ifndef SHININESS
#define SHININESS 32.0
#endif

uniform vec3 u_eye;
uniform vec3 u_color;
uniform sampler2D u_texture;

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
out vec4 color;

void main() {
#ifdef TEXTURED
    vec4 albedo = texture(u_texture, v_uv);
#else
    vec4 albedo = vec4(0.6 + 0.4 * v_uv, 0.8, 1.0);
#endif
#ifdef CUT_OUT
    if (albedo.a < 0.47) discard;
#endif
    vec3 n = normalize(v_normal);
    vec3 l = normalize(vec3(4.0, 6.0, 8.0) - v_position);
    vec3 v = normalize(u_eye - v_position);
    float diffuse = max(dot(n, l), 0.0);
    float specular = pow(max(dot(reflect(-l, n), v), 0.0), SHININESS);
    color = vec4(u_color * albedo.rgb * (0.15 + diffuse) + 0.5 * specular, 1.0);
}
