// Directions as points of a square from -1 to 1, by unfolding an octahedron whose top is +y.

const float PI = 3.14159265;

vec2 folded(vec2 p) {
    return (1.0 - abs(p.yx)) * vec2(p.x < 0.0 ? -1.0 : 1.0, p.y < 0.0 ? -1.0 : 1.0);
}

vec2 to_square(vec3 d) {
    vec2 p = d.xz * (1.0 / (abs(d.x) + abs(d.y) + abs(d.z) + 1e-20));
    return d.y < 0.0 ? folded(p) : p;
}

vec3 to_direction(vec2 p) {
    float y = 1.0 - abs(p.x) - abs(p.y);
    p = y < 0.0 ? folded(p) : p;
    return normalize(vec3(p.x, y, p.y));
}

// Where a panorama shows a direction. Its middle is -z, and its first row is the top.
vec2 to_panorama(vec3 d) {
    return vec2(0.5 + atan(d.x, -d.z) / (2.0 * PI), atan(length(d.xz), d.y) / PI);
}

uniform vec3 ambience;  // The cosine and sine of the environment's turn, and its intensity.

vec3 turned(vec3 d) {
    return vec3(ambience.x * d.x - ambience.y * d.z, d.y, ambience.y * d.x + ambience.x * d.z);
}
