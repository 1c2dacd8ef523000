#version 330 core
// A kaleidoscope of Voronoi cells, framed by rings and petals of stone.

#define TAU 6.2831853
#define COLORS 6

uniform vec2 u_resolution;
uniform int u_folds;
uniform vec3 u_glass[COLORS];

out vec4 color;

uint name_of(ivec2 cell) {
    uint h = uint(cell.x + 57 * cell.y + 900) * 0x9E3779B1u;
    return (h ^ h >> 14) * 0x846CA68Bu >> 8;
}

// Finds the nearest seed, and returns how much further the second nearest is.
float voronoi(vec2 p, out uint name) {
    vec2 nearest = vec2(9.0);
    name = 0u;
    for (int k = 0; k < 9; k++) {
        ivec2 cell = ivec2(floor(p)) + ivec2(k % 3, k / 3) - 1;
        uint candidate = name_of(cell);
        vec2 seed = vec2(cell) + 0.15 + vec2(candidate & 15u, candidate >> 4 & 15u) / 21.0;
        float d = distance(p, seed);
        if (d >= nearest.y) continue;
        if (d < nearest.x) name = candidate;
        nearest = vec2(min(d, nearest.x), max(d, nearest.x));
    }
    return nearest.y - nearest.x;
}

void main() {
    vec2 p = (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    float pixel = fwidth(p.y);
    float radius = length(p);
    float wedge = TAU / float(u_folds);
    float angle = abs(mod(atan(p.x, p.y), wedge) - 0.5 * wedge);
    vec2 q = radius * vec2(cos(angle), sin(angle));

    // Signed distances to each kind of opening; the least picks this pixel's.
    float openings[6] = float[](
        radius - 0.17,
        length(q - vec2(clamp(q.x, 0.25, 0.52), 0.0)) - 0.235 * clamp(q.x, 0.25, 0.52) + 0.008,
        distance(q, 0.765 * vec2(cos(0.5 * wedge), sin(0.5 * wedge))) - 0.125,
        distance(q, vec2(0.85, 0.0)) - 0.062,
        abs(radius - 0.985) - 0.04,
        max(1.07 - radius, 0.015 - abs(length(q - vec2(1.62, 0.0)) - 0.4)));
    int kind = 0;
    for (int i = 1; i < openings.length(); i++) {
        if (openings[i] < openings[kind]) kind = i;
    }
    float edge = openings[kind];

    uint name;
    float cells = kind == 5 ? 9.0 : 20.0;
    float lead = voronoi(q * cells, name) / cells;
    int accent = (name >> 9) % 4u == 0u ? int(name >> 12 & 3u) + 1 : 0;
    const int MAIN[6] = int[](3, 0, 2, 4, 3, 0);
    vec3 glass = u_glass[(MAIN[kind] + accent) % COLORS] * (0.6 + float(name >> 16 & 15u) / 30.0);
    float sun = exp(-0.7 * dot(p - vec2(-0.2, 0.25), p - vec2(-0.2, 0.25)));
    glass = glass * (0.16 + 1.2 * sun) * (0.8 + 6.0 * lead * cells / 20.0) + 0.16 * sun * sun * sun;
    glass *= smoothstep(-pixel, pixel, lead - 0.005);

    vec3 stone = vec3(0.045, 0.04, 0.05) + vec3(0.2, 0.16, 0.2) * sun * exp(-70.0 * max(edge, 0.0));
    color = vec4(mix(glass, stone, smoothstep(-pixel, pixel, edge)), 1.0);
}
