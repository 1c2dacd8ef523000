// Interfering ripples: sin, cos, exp, log, pow and atan, with no divergence.

uniform vec2 u_resolution;
uniform float u_time;
out vec4 color;

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    vec3 sum = vec3(0.0);
    for (int i = 1; i <= 6; i++) {
        float k = float(i);
        p += 0.25 / k * vec2(sin(k * 1.7 * p.y + u_time + k), cos(k * 1.3 * p.x - u_time));
        float r = length(p);
        float ripple = 0.5 + 0.5 * sin(9.0 * r - k);
        sum += exp(-0.7 * r) * pow(ripple + 0.01, 1.5 + 0.3 * k) * vec3(k, 3.5, 7.0 - k) * 0.12;
    }
    sum *= 1.0 + 0.3 * sin(3.0 * atan(p.y, p.x)) * length(p);
    color = vec4(pow(log(1.0 + abs(sum)), vec3(0.4545)), 1.0);
}
