uniform vec3 u_color;

in vec3 g_normal;
in vec3 g_weights;
out vec4 color;

void main() {
    vec3 inside = smoothstep(vec3(0.0), 1.5 * fwidth(g_weights), g_weights);
    float light = 0.6 + 0.4 * normalize(g_normal).y;
    color = vec4(u_color * light * min(inside.x, min(inside.y, inside.z)), 1.0);
}
