// The surroundings as a rough mirror or a matte surface sees them.
// Each sample reads the mipmap level that covers its share of the lobe (Krivanek and Colbert).

uniform sampler2D surroundings;
uniform float size;   // Of this level, in texels.
uniform float alpha;  // GGX's width. At 1 its samples, weighted, are a cosine lobe.
uniform int samples;

in vec2 v_square;
out vec4 result;

void main() {
    vec3 n = to_direction(clamp(v_square * size / (size - 1.0), -1.0, 1.0));
    vec3 t = normalize(cross(n, vec3(0.02, 1.0, 0.01))), b = cross(n, t);
    float texels = float(textureSize(surroundings, 0).x), a2 = alpha * alpha;
    float least_level = log2(texels / size) - 1.0;
    vec4 sum = vec4(0.0);
    for (int i = 0; i < samples; i++) {
        // Only the half vectors that reflect above the horizon, along a golden spiral.
        float share = (float(i) + 0.5) / float(samples) / (1.0 + a2);
        float tan2 = a2 * share / (1.0 - share), cos2 = 1.0 / (1.0 + tan2);
        float rise = 2.0 * cos2 - 1.0, spread = 2.0 * cos2 * sqrt(tan2);
        float angle = 2.39996323 * float(i);
        vec3 l = n * rise + t * (spread * cos(angle)) + b * (spread * sin(angle));
        float lobe = cos2 * (a2 + tan2);
        float covered = lobe * lobe / (a2 * (1.0 + a2) * float(samples));  // Of the sphere.
        float level = max(0.5 * log2(covered * texels * texels) + 0.5, least_level);
        sum += vec4(textureLod(surroundings, to_square(l) * 0.5 + 0.5, level).rgb, 1.0) * rise;
    }
    result = sum / sum.a;
}
