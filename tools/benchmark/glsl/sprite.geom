layout(points) in;
layout(triangle_strip, max_vertices = 4) out;

in mat2 g_axes[];
in vec4 g_tint[];
out vec2 v_uv;
out vec4 v_tint;

void main() {
    for (int corner = 0; corner < 4; corner++) {
        v_uv = vec2(corner & 1, corner >> 1);
        v_tint = g_tint[0];
        gl_Position = gl_in[0].gl_Position + vec4(g_axes[0] * (2.0 * v_uv - 1.0), 0.0, 0.0);
        EmitVertex();
    }
}
