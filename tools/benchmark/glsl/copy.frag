uniform sampler2D u_source;

in vec2 v_uv;
out vec4 color;

void main() {
    color = texture(u_source, v_uv);
}
