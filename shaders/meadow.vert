#version 330 core
// Plants each blade in the camera's view, nearest first, and bends it with the wind.

uniform mat4 u_view_projection;
uniform vec3 u_camera;
uniform int u_blades;

in vec2 in_position;
out vec3 v_position;
out vec2 v_blade;
flat out float v_dryness;

void main() {
    uvec4 h = uint(gl_InstanceID + 1) * uvec4(0x9E3779B1u, 0x85EBCA6Bu, 0xC2B2AE35u, 0x27D4EB2Fu);
    h = (h ^ h.yzwx >> 15) * 0x2C1B3C6Du;
    vec4 random = vec4(h >> 8) / 16777216.0;

    float depth = 1.0 + 24.0 * pow((float(gl_InstanceID) + 0.5) / float(u_blades), 1.15);
    vec2 root = u_camera.xz + vec2((1.6 * depth + 0.8) * (random.x - 0.5), -depth);
    float gust = sin(0.9 * root.x + 1.3 * root.y + 1.5 * sin(0.5 * root.x));
    float hill = (0.55 + 0.45 * sin(0.22 * root.x + 0.6)) * 1.1 * smoothstep(6.0, 25.0, depth);
    float height = 0.36 + 0.3 * random.y * random.y + 0.05 * gust;
    float lean = (0.55 + 0.3 * gust + 1.3 * (random.z - 0.5)) * in_position.y;
    float width = 0.006 + 0.0011 * depth;

    vec3 spine = height * in_position.y * vec3(sin(lean), cos(lean), (random.w - 0.5) * in_position.y);
    vec3 side = width * in_position.x * vec3(cos(2.0 * lean), -sin(1.6 * lean), 0.0);
    v_position = vec3(root.x, hill, root.y) + spine + side;
    v_blade = in_position;
    v_dryness = 0.7 * random.w + 0.15 + 0.15 * gust;
    gl_Position = u_view_projection * vec4(v_position, 1.0);
}
