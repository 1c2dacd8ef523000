layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;

in vec3 v_normal[];
out vec3 g_normal;
out vec3 g_weights;

void main() {
    for (int corner = 0; corner < 3; corner++) {
        g_normal = v_normal[corner];
        g_weights = vec3(equal(ivec3(corner), ivec3(0, 1, 2)));
        gl_Position = gl_in[corner].gl_Position;
        EmitVertex();
    }
}
