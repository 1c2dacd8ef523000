// A Julia set: a short loop body, and neighbouring pixels that leave it at different times.

uniform vec2 u_resolution;
uniform float u_time;
out vec4 color;

void main() {
    vec2 z = 1.1 * (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    vec2 c = vec2(-0.512 + 0.001 * u_time, 0.58);
    int steps = 0;
    while (steps < 128 && dot(z, z) < 64.0) {
        z = vec2(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        steps++;
    }
    float count = float(steps) - log2(log2(max(dot(z, z), 2.0)));
    color = vec4(0.5 + 0.5 * cos(0.08 * count + vec3(3.0, 3.6, 4.0)), 1.0);
}
