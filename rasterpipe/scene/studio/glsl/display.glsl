// From the light in a scene to the values that a picture stores.

uniform float exposure;

vec3 to_srgb(vec3 color) {
    color = clamp(color, 0.0, 1.0);
    vec3 curve = 1.055 * pow(max(color, 0.003), vec3(1.0 / 2.4)) - 0.055;
    return mix(curve, 12.92 * color, lessThan(color, vec3(0.0031308)));
}

vec3 tone_map(vec3 color) {
    color = clamp(color * exposure, 0.0, 1e6);
#if defined(TONE_NEUTRAL)
    // The curve of Khronos's PBR Neutral, which shows base colours as they were authored.
    float least = min(min(color.r, min(color.g, color.b)), 0.08);
    color -= least - 6.25 * least * least;
    float peak = max(max(color.r, 0.76), max(color.g, color.b));
    float compressed = 1.0 - 0.0576 / (peak - 0.52);
    float saturation = 1.0 / (0.15 * (peak - compressed) + 1.0);
    color = mix(vec3(compressed), color * (compressed / peak), saturation);
#elif defined(TONE_ACES)
    // Krzysztof Narkowicz's fit to the ACES film curve.
    color *= 0.6;
    color = color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14);
#endif
    return color;
}
