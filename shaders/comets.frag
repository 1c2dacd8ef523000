// Light, summed over time: the last frame drifts outward and fades, and each comet adds a stroke.

#include "palette.glsl"

uniform sampler2D u_trails;  // This pass's own last frame.
uniform vec2 u_resolution;
uniform float u_time;
uniform float u_delta;

out vec4 light;

vec2 comet(float number, float time) {
    float angle = 2.3 * time + 1.2566 * number;
    return (0.2 + 0.09 * sin(4.1 * time + 2.5 * number)) * vec2(1.7 * cos(angle), sin(angle));
}

float distance_to_stroke(vec2 p, vec2 a, vec2 b) {
    float along = clamp(dot(p - a, b - a) / dot(b - a, b - a), 0.0, 1.0);
    return distance(p, mix(a, b, along));
}

vec2 drift(vec2 p) {
    return u_delta * (0.42 * p + 0.3 * vec2(p.y, -p.x));
}

void main() {
    vec2 p = (gl_FragCoord.xy - 0.5 * u_resolution) / u_resolution.y;
    vec2 from = p - drift(p);
    vec3 old = texture(u_trails, 0.5 + from * u_resolution.y / u_resolution).rgb;
    vec3 sum = old * exp(-1.1 * u_delta);
    for (int n = 0; n < 5; n++) {
        float number = float(n);
        vec2 tail = comet(number, u_time - u_delta);
        tail += drift(tail);
        float gap = distance_to_stroke(p, tail, comet(number, u_time));
        // The last frame's stroke has already lit the place where this one begins.
        float core = exp(-3e4 * gap * gap) - exp(-3e4 * dot(p - tail, p - tail));
        vec3 tint = 0.06 + palette(0.2 * number + 0.1 * u_time);
        sum += tint * tint * (1.5 * max(core, 0.0) + 0.9 * u_delta * exp(-22.0 * gap));
    }
    light = vec4(sum, 1.0);
}
