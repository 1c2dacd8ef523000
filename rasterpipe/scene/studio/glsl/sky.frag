// The environment behind everything.

uniform sampler2D sky;
uniform mat3 rays;  // From a place in the picture to a direction in the world.

in vec2 v_square;
out vec4 result;

void main() {
    vec3 d = turned(rays * vec3(v_square, 1.0));
#ifdef PANORAMA
    vec2 at = to_panorama(d);
#else
    vec2 at = to_square(d) * 0.5 + 0.5;
#endif
    result = vec4(to_srgb(tone_map(textureLod(sky, at, 0.0).rgb * ambience.z)), 1.0);
}
