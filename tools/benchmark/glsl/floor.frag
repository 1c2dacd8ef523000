uniform sampler2D u_base;
uniform sampler2D u_detail;
uniform float u_repeat;

in vec2 v_uv;
out vec4 color;

void main() {
    vec2 uv = v_uv * u_repeat;
    color = vec4(texture(u_base, uv).rgb * (0.5 + texture(u_detail, uv * 1.7).rgb * 0.5), 1.0);
}
