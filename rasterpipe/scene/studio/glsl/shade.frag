// A material under the environment and the lights, as premultiplied sRGB.

uniform sampler2D environment;
uniform vec4 eye;  // A position (w = 1), or the way to an orthographic camera (w = 0).

out vec4 result;

// The levels lie side by side, with the centres of their outer texels on the square's edge.
vec3 level_at(vec2 square, int level) {
    float size = float(max(TILE >> level, SMALLEST_TILE));
    vec2 texel = (square * 0.5 + 0.5) * (size - 1.0) + vec2(float(level * TILE) + 0.5, 0.5);
    return textureLod(environment, texel * (1.0 / vec2(TILE * (ROUGHEST + 1), TILE)), 0.0).rgb;
}

vec3 ambient(vec3 n, vec3 v, vec3 diffuse, vec3 f0, float roughness) {
    float nv = clamp(dot(n, v), 0.0, 1.0), alpha = roughness * roughness;
    vec2 mirror = to_square(turned(mix(reflect(-v, n), n, alpha * alpha)));
    float level = float(ROUGHEST) * roughness * (1.6 - 0.6 * roughness);
    int lower = min(int(level), ROUGHEST - 1);
    vec3 radiance = mix(level_at(mirror, lower), level_at(mirror, lower + 1), level - float(lower));
    vec3 irradiance = level_at(to_square(turned(n)), ROUGHEST);

    // Brian Karis's fit to the integral of the BRDF, then the energy of later bounces.
    vec4 fit = roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = min(fit.x * fit.x, exp2(-9.28 * nv)) * fit.x + fit.y;
    vec2 split = vec2(-1.04, 1.04) * grazing + fit.zw;
    vec3 specular = (f0 * split.x + split.y) * (1.0 + f0 * (1.0 / (split.x + split.y) - 1.0));
    float entering = 1.0 - (0.04 * split.x + split.y);
    return (specular * radiance + diffuse * entering * irradiance) * ambience.z;
}

vec3 reflected(vec3 base) {
    float metallic = METALLIC, roughness = ROUGHNESS;
#ifdef METALLIC_ROUGHNESS_MAP
    vec3 channels = texture(metallic_roughness_map, METALLIC_ROUGHNESS_MAP).rgb;
    metallic *= channels.b;
    roughness *= channels.g;
#endif
    vec3 surface = smooth_normal(), n = mapped_normal(surface);
    vec3 v = unit(eye.xyz - v_position * eye.w);
#ifdef POINTS
    n = faceforward(n, -v, n);  // The far side of a cloud shows between the near points.
#endif
    vec3 diffuse = base * (1.0 - metallic), f0 = mix(vec3(0.04), base, metallic);
    vec3 color = ambient(n, v, diffuse, f0, roughness);
#if defined(OCCLUSION_IN_CHANNELS)
    color *= mix(1.0, channels.r, OCCLUSION_STRENGTH);
#elif defined(OCCLUSION_MAP)
    color *= mix(1.0, texture(occlusion_map, OCCLUSION_MAP).r, OCCLUSION_STRENGTH);
#endif
#ifdef LIGHTS
#define SHADOWED(i) color += lit_by(lights[i], n, v, diffuse, f0, roughness) * visibility(shadow_maps[i], i, surface);
    EACH_SHADOWED  // GLSL 3.30 indexes samplers by constants only.
    for (int i = FIRST_UNSHADOWED; i < LIGHTS; i++)
        color += lit_by(lights[i], n, v, diffuse, f0, roughness);
#endif
    return color;
}

void main() {
    vec4 base = base_color();
    vec3 emitted = EMISSIVE;
#ifdef EMISSIVE_MAP
    emitted *= texture(emissive_map, EMISSIVE_MAP).rgb;
#endif
#if defined(UNLIT)
    vec3 color = base.rgb;
#elif defined(NORMALS) || defined(FACETS)
    vec3 color = tone_map(reflected(base.rgb) + emitted);
#else
    vec3 color = base.rgb + emitted;
#endif
#ifdef MASK
    if (base.a < ALPHA_CUTOFF) discard;
#endif
    result = vec4(to_srgb(color), 1.0);
#ifdef BLEND
    result *= clamp(base.a, 0.0, 1.0);
#endif
}
