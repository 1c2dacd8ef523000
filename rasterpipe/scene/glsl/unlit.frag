// The colour and the texture, as they are.

#ifdef TEXTURED
uniform sampler2D u_texture;
uniform vec2 u_repeat = vec2(1.0);
#endif

in vec2 v_uv;
in vec4 v_color;

out vec4 color;

void main() {
    color = v_color;
#ifdef TEXTURED
    color *= texture(u_texture, v_uv * u_repeat);
#endif
}
