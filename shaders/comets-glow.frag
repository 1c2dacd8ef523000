// Shows summed light, which has no upper bound, on a night sky.

uniform sampler2D u_trails;

in vec2 v_uv;

out vec4 color;

void main() {
    vec3 light = vec3(0.002, 0.003, 0.008) + texture(u_trails, v_uv).rgb;
    color = vec4(sqrt(1.0 - exp(-1.6 * light)), 1.0);
}
