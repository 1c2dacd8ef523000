#version 450
// Arithmetic on the numbers that CPUs and compilers disagree about. Each column has a pair of
// operands, and each row four operations.
uniform usampler2D numbers;
uniform int count;
out vec4 result;

float number(int at) { return uintBitsToFloat(texelFetch(numbers, ivec2(at, 0), 0).r); }
vec4 halves(uint a, uint b) { return vec4(a >> 16, a & 0xFFFFu, b >> 16, b & 0xFFFFu); }

#define ARITHMETIC(x, y) \
    vec4(x + y, x - y, x * y, x / y), \
    vec4(min(x, y), max(x, y), clamp(x, y, 1.0), max(x, 0.0)), \
    vec4(fma(x, y, x), mod(x, y), mix(x, y, 0.3), smoothstep(x, y, 0.4)), \
    vec4(floor(x), roundEven(x), fract(x), sign(x * y)), \
    vec4(sqrt(x), inversesqrt(x), pow(x, y), atan(x, y)), \
    vec4(sin(x), cos(x), tan(x), asin(x)), \
    vec4(exp(x), log(x), tanh(x), asinh(x)), \
    vec4(x < y, x == y, isnan(x - y), step(x, y)), \
    vec4(normalize(vec2(x, y)), length(vec2(x, y)), ldexp(x, int(y))), \
    halves(uint(int(x)), uint(x)), \
    halves(floatBitsToUint(x * y), floatBitsToUint(-x)), \
    halves(packHalf2x16(vec2(x, x / y)), packSnorm2x16(vec2(x, y))), \
    halves(uint(int(x) / int(y)), uint(int(x) % int(y))), \
    halves(uint(x) << uint(y), uint(int(x) >> int(y)))

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    float x = number(at.x % count), y = number(at.x / count);
    const float tiny = 1e-39, infinite = 1e30 * 1e30;
    vec4 rows[] = vec4[](
        ARITHMETIC(x, y),
        ARITHMETIC(0.1, 0.7),
        ARITHMETIC(tiny, 3.0),
        ARITHMETIC((infinite - infinite), y),
        ARITHMETIC(x, 0.0)
    );
    result = rows[at.y % rows.length()];
}
