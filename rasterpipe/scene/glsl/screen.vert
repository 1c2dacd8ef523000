// Covers the picture. v_position is a point on the pixel's ray, one unit in front of the camera.

uniform mat4 u_view;
uniform mat4 u_projection;
uniform vec3 u_camera;
uniform vec4 u_color;

in vec3 in_position;
in vec2 in_uv;

out vec3 v_position;
out vec3 v_normal;
out vec2 v_uv;
out vec4 v_color;

void main() {
    vec2 slope = in_position.xy / vec2(u_projection[0][0], u_projection[1][1]);
    mat3 to_world = transpose(mat3(u_view));
    v_position = u_camera + to_world * vec3(slope, -1.0);
    v_normal = to_world[2];
    v_uv = in_uv;
    v_color = u_color;
    gl_Position = vec4(in_position.xy, 0.0, 1.0);
}
