// Smooths the floor's shadow, or lays it over the picture.

uniform sampler2D shadow;
uniform vec2 crop;  // The part of it that a long, narrow subject can reach.

in vec2 v_square;
out vec4 result;

void main() {
#ifdef SMOOTH
    vec2 at = v_square * 0.5 + 0.5;
    vec2 texel = 1.0 / vec2(textureSize(shadow, 0));
    float hidden = 0.0;
    for (int y = -2; y <= 2; y++)
        for (int x = -2; x <= 2; x++) {
            float weight = (abs(x) == 2 ? 0.125 : 0.25) * (abs(y) == 2 ? 0.125 : 0.25);
            hidden += weight * textureLod(shadow, at + vec2(x, y) * texel, 0.0).r;
        }
    // The faintest shade is mostly noise from thin parts.
    result = vec4(0.8 * hidden * (0.55 + 0.45 * hidden) * smoothstep(0.0, 0.15, hidden));
#else
    result = vec4(0.0, 0.0, 0.0, textureLod(shadow, v_square * crop * 0.5 + 0.5, 0.0).r);
#endif
}
