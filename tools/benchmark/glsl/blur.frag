uniform sampler2D u_source;
uniform vec2 u_step;

in vec2 v_uv;
out vec4 color;

const float WEIGHTS[5] = float[](0.2734375, 0.21875, 0.109375, 0.03125, 0.00390625);

void main() {
    color = WEIGHTS[0] * texture(u_source, v_uv);
    for (int i = 1; i < 5; i++) {
        vec2 offset = float(i) * u_step;
        color += WEIGHTS[i] * (texture(u_source, v_uv + offset) + texture(u_source, v_uv - offset));
    }
}
