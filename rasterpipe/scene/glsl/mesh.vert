// Places a mesh with its object's transform and the camera.

uniform mat4 u_model;
uniform mat3 u_normal_matrix;
uniform mat4 u_view_projection;
uniform vec4 u_color;

in vec3 in_position;
in vec3 in_normal;
in vec2 in_uv;
in vec4 in_color;
#ifdef INSTANCED
in vec3 in_offset;
in float in_scale;
in vec4 in_tint;
#endif

out vec3 v_position;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_color;

void main() {
    vec3 local = in_position;
    v_color = u_color * in_color;
#ifdef INSTANCED
    local = local * in_scale + in_offset;
    v_color *= in_tint;
#endif
    vec4 world = u_model * vec4(local, 1.0);
    v_position = world.xyz;
    v_normal = u_normal_matrix * in_normal;
    v_uv = in_uv;
    gl_Position = u_view_projection * world;
}
