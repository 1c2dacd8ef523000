uniform mat4 u_model;
uniform mat4 u_view_projection;

in vec3 in_position;
in vec3 in_normal;
in vec2 in_uv;
#ifdef INSTANCED
in vec4 in_spot;  // An offset and a scale.
#endif

out vec3 v_position;
out vec3 v_normal;
out vec2 v_uv;

void main() {
    vec3 local = in_position;
#ifdef INSTANCED
    local = local * in_spot.w + in_spot.xyz;
#endif
    vec4 world = u_model * vec4(local, 1.0);
    v_position = world.xyz;
    v_normal = mat3(u_model) * in_normal;
    v_uv = in_uv;
    gl_Position = u_view_projection * world;
}
