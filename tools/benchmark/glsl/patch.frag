uniform sampler2D u_texture;

in vec2 v_uv;
out vec4 color;

void main() {
#ifdef TEXTURED
    color = texture(u_texture, v_uv);
#else
    color = vec4(v_uv, 1.0, 1.0);
#endif
}
