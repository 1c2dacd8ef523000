uniform sampler2D u_scene;
uniform sampler2D u_glow;

in vec2 v_uv;
out vec4 color;

void main() {
    vec3 light = texture(u_scene, v_uv).rgb + 0.6 * texture(u_glow, v_uv).rgb;
    color = vec4(pow(light / (1.0 + light), vec3(1.0 / 2.2)), 1.0);
}
