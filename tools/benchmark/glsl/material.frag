// An engine's "everything" material, for timing compilation: metal-rough with anisotropy, clear
// coat, sheen, a thin film and transmission; three kinds of light; shadows; probes; fog; grading.

#define MOST_LIGHTS 8
#define CASCADES 3
#define DIRECTIONAL 0
#define POINT 1
#define SPOT 2

const float PI = 3.14159265;
const float EPSILON = 1e-5;

struct Light {
    int kind;
    vec3 position;
    vec3 direction;
    vec3 color;
    float range;
    float inner_cosine;
    float outer_cosine;
    bool casts_shadow;
};

struct Material {
    vec4 base_color;
    vec3 emission;
    float metalness;
    float roughness;
    float normal_strength;
    float occlusion_strength;
    float parallax_depth;
    float alpha_cutoff;
    float refractive_index;
    float anisotropy;
    float anisotropy_angle;
    float coat;
    float coat_roughness;
    vec3 sheen_color;
    float sheen_roughness;
    float film;
    float film_index;
    float film_thickness;
    float transmission;
    float thickness;
    vec3 absorption;
};

struct Surface {
    vec3 position;
    vec3 normal;
    vec3 tangent;
    vec3 bitangent;
    vec3 coat_normal;
    vec3 view;
    vec3 diffuse;
    vec3 f0;
    vec3 emission;
    float alpha;
    float roughness;
    vec2 spread;
    float occlusion;
    float n_v;
};

struct Lighting {
    vec3 diffuse;
    vec3 specular;
    vec3 coat;
    vec3 sheen;
};

uniform Material u_material;
uniform Light u_lights[MOST_LIGHTS];
uniform int u_light_count;
uniform vec3 u_eye;
uniform mat3 u_uv_transform;
uniform vec2 u_resolution;
uniform mat4 u_view_projection;

uniform sampler2D u_base_map;
uniform sampler2D u_normal_map;
uniform sampler2D u_detail_map;
uniform sampler2D u_packed_map;  // Occlusion, roughness, metalness, height.
uniform sampler2D u_emission_map;
uniform sampler2D u_environment;  // By latitude and longitude; each level is rougher.
uniform sampler2D u_backdrop;
uniform sampler2D u_shadow_atlas;

uniform mat4 u_cascades[CASCADES];
uniform vec3 u_cascade_ends;
uniform float u_shadow_softness;

uniform vec3 u_harmonics[9];
uniform float u_environment_levels;
uniform vec3 u_probe_low;
uniform vec3 u_probe_high;

uniform vec3 u_fog_color;
uniform float u_fog_density;
uniform float u_fog_falloff;
uniform float u_exposure;
uniform float u_saturation;
uniform float u_vignette;
uniform int u_tone_curve;

uniform float u_water_level;
uniform float u_rain;

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
out vec4 color;

float saturate(float x) {
    return clamp(x, 0.0, 1.0);
}

vec3 saturate(vec3 x) {
    return clamp(x, 0.0, 1.0);
}

float square(float x) {
    return x * x;
}

float fifth(float x) {
    return square(square(x)) * x;
}

float luminance(vec3 c) {
    return dot(c, vec3(0.2126, 0.7152, 0.0722));
}

vec3 to_linear(vec3 c) {
    vec3 high = pow((c + 0.055) / 1.055, vec3(2.4));
    return mix(c / 12.92, high, step(0.04045, c));
}

vec3 to_srgb(vec3 c) {
    vec3 high = 1.055 * pow(max(c, EPSILON), vec3(1.0 / 2.4)) - 0.055;
    return mix(c * 12.92, high, step(0.0031308, c));
}

float pixel_noise() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    uint h = pixel.x * 0x8DA6B343u + pixel.y * 0xD8163841u;
    h = (h ^ (h >> 15)) * 0x2C1B3C6Du;
    return float(h >> 8) / 16777216.0;
}

mat3 tangent_frame(vec3 n, vec2 uv) {
    vec3 across_y = cross(dFdy(v_position), n);
    vec3 across_x = cross(n, dFdx(v_position));
    vec2 uv_x = dFdx(uv);
    vec2 uv_y = dFdy(uv);
    vec3 t = across_y * uv_x.x + across_x * uv_y.x;
    vec3 b = across_y * uv_x.y + across_x * uv_y.y;
    float scale = inversesqrt(max(max(dot(t, t), dot(b, b)), 1e-20));
    return mat3(t * scale, b * scale, n);
}

vec2 parallax(vec2 uv, vec3 view) {
    if (u_material.parallax_depth <= 0.0) {
        return uv;
    }
    float layers = mix(24.0, 8.0, abs(view.z));
    vec2 shift = view.xy / max(view.z, 0.2) * u_material.parallax_depth / layers;
    float depth = 0.0;
    float gap = 1.0 - textureLod(u_packed_map, uv, 0.0).a;
    float last_gap = gap;
    while (gap > 0.0 && depth < 1.0) {
        uv -= shift;
        depth += 1.0 / layers;
        last_gap = gap;
        gap = 1.0 - textureLod(u_packed_map, uv, 0.0).a - depth;
    }
    return uv + shift * gap / min(gap - last_gap, -EPSILON);
}

vec3 mapped_normal(vec2 uv) {
    vec3 base = texture(u_normal_map, uv).xyz * 2.0 - 1.0;
    vec3 detail = texture(u_detail_map, uv * 8.0).xyz * 2.0 - 1.0;
    vec2 slope = (base.xy + detail.xy) * u_material.normal_strength;
    return normalize(vec3(slope, max(base.z * detail.z, EPSILON)));
}

float widen_against_aliasing(float roughness, vec3 n) {
    vec3 dx = dFdx(n);
    vec3 dy = dFdy(n);
    float variance = 0.25 * (dot(dx, dx) + dot(dy, dy));
    return sqrt(saturate(square(roughness) + min(variance, 0.2)));
}

vec3 fresnel(vec3 f0, float cosine) {
    return f0 + (1.0 - f0) * fifth(1.0 - cosine);
}

float reflectance(float from_index, float to_index) {
    return square((to_index - from_index) / (to_index + from_index));
}

vec3 thin_film(vec3 f0, float cosine) {
    float index = max(u_material.film_index, 1.0);
    float inside = sqrt(max(1.0 - (1.0 - square(cosine)) / square(index), 0.0));
    vec3 top = sqrt(fresnel(vec3(reflectance(1.0, index)), cosine));
    vec3 bottom = sqrt(fresnel(f0, inside));
    float path = 2.0 * index * u_material.film_thickness * inside;
    vec3 beat = 2.0 * top * bottom * cos(2.0 * PI * path / vec3(640.0, 540.0, 450.0));
    vec3 both = top * top * bottom * bottom;
    return saturate((top * top + bottom * bottom + beat) / (1.0 + both + beat + EPSILON));
}

Surface describe_surface() {
    Surface s;
    s.position = v_position;
    s.view = normalize(u_eye - v_position);
    s.coat_normal = normalize(gl_FrontFacing ? v_normal : -v_normal);

    vec2 uv = (u_uv_transform * vec3(v_uv, 1.0)).xy;
    mat3 frame = tangent_frame(s.coat_normal, uv);
    uv = parallax(uv, s.view * frame);
    s.normal = normalize(frame * mapped_normal(uv));
    s.n_v = max(dot(s.normal, s.view), EPSILON);

    vec2 grain = vec2(cos(u_material.anisotropy_angle), sin(u_material.anisotropy_angle));
    s.bitangent = normalize(cross(s.normal, frame * vec3(grain, 0.0)));
    s.tangent = cross(s.bitangent, s.normal);

    vec4 base = texture(u_base_map, uv);
    vec3 albedo = to_linear(base.rgb) * u_material.base_color.rgb;
    vec3 factors = texture(u_packed_map, uv).rgb;
    float metalness = factors.b * u_material.metalness;
    s.alpha = base.a * u_material.base_color.a;
    s.occlusion = mix(1.0, factors.r, u_material.occlusion_strength);
    s.roughness = widen_against_aliasing(max(factors.g * u_material.roughness, 0.04), s.normal);
    s.spread = vec2(square(s.roughness));
    s.spread.x = mix(s.spread.x, 1.0, square(u_material.anisotropy));
    s.diffuse = albedo * (1.0 - metalness);
    s.f0 = mix(vec3(reflectance(1.0, u_material.refractive_index)), albedo, metalness);
    if (u_material.film > 0.0) {
        s.f0 = mix(s.f0, thin_film(s.f0, s.n_v), u_material.film);
    }
    s.emission = to_linear(texture(u_emission_map, uv).rgb) * u_material.emission;
    return s;
}

// Water darkens what soaks it up, and smooths what it covers.
void make_wet(inout Surface s) {
    float submerged = 1.0 - smoothstep(0.0, 0.05, s.position.y - u_water_level);
    float rained_on = u_rain * saturate(s.coat_normal.y) * s.occlusion;
    float wetness = max(submerged, rained_on);
    if (wetness <= 0.0) {
        return;
    }
    s.diffuse *= mix(1.0, 0.35, wetness * s.roughness);
    s.roughness = mix(s.roughness, 0.1, wetness);
    s.spread = mix(s.spread, vec2(0.01), wetness);
    s.f0 = mix(s.f0, max(s.f0, 0.02), wetness);
}

vec3 in_frame(Surface s, vec3 direction) {
    return direction * mat3(s.tangent, s.bitangent, s.normal);
}

float ggx(float n_h, float spread) {
    float lobe = square(n_h) * (square(spread) - 1.0) + 1.0;
    return square(spread) / (PI * square(lobe));
}

float ggx(vec3 h, vec2 spread) {
    vec3 stretched = vec3(h.xy / spread, h.z);
    return 1.0 / (PI * spread.x * spread.y * square(dot(stretched, stretched)));
}

float visibility(vec3 v, vec3 l, vec2 spread) {
    float towards_view = l.z * length(vec3(v.xy * spread, v.z));
    float towards_light = v.z * length(vec3(l.xy * spread, l.z));
    return 0.5 / max(towards_view + towards_light, EPSILON);
}

float fibres(float n_h, float roughness) {
    float power = 1.0 / max(square(roughness), 0.01);
    float sine_squared = max(1.0 - square(n_h), EPSILON);
    return (2.0 + power) * pow(sine_squared, 0.5 * power) / (2.0 * PI);
}

float rough_diffuse(float roughness, float n_v, float n_l, float l_h) {
    float grazing = 2.0 * roughness * square(l_h) - 0.5;
    float entering = 1.0 + grazing * fifth(1.0 - n_l);
    float leaving = 1.0 + grazing * fifth(1.0 - n_v);
    return entering * leaving / PI;
}

float cascade_shadow(int cascade, vec3 position) {
    vec4 clip = u_cascades[cascade] * vec4(position, 1.0);
    vec3 place = clip.xyz / clip.w * 0.5 + 0.5;
    if (any(lessThan(place, vec3(0.0))) || any(greaterThan(place, vec3(1.0)))) {
        return 1.0;
    }
    place.x = (place.x + float(cascade)) / float(CASCADES);
    vec2 texel = u_shadow_softness / vec2(textureSize(u_shadow_atlas, 0));
    float start = 2.0 * PI * pixel_noise();
    float lit = 0.0;
    for (int tap = 0; tap < 12; tap++) {
        float angle = start + 2.39996 * float(tap);
        vec2 offset = sqrt((float(tap) + 0.5) / 12.0) * vec2(cos(angle), sin(angle));
        lit += step(place.z, textureLod(u_shadow_atlas, place.xy + offset * texel, 0.0).r);
    }
    return lit / 12.0;
}

float shadow(Surface s, vec3 l) {
    float range = distance(s.position, u_eye);
    int cascade = int(dot(step(u_cascade_ends, vec3(range)), vec3(1.0)));
    if (cascade >= CASCADES) {
        return 1.0;
    }
    float slope = 1.0 - saturate(dot(s.coat_normal, l));
    vec3 lifted = s.position + s.coat_normal * (0.005 + 0.02 * slope) * float(cascade + 1);
    float fade = smoothstep(0.9 * u_cascade_ends.z, u_cascade_ends.z, range);
    return mix(cascade_shadow(cascade, lifted), 1.0, fade);
}

vec3 arriving(Light light, vec3 position, out vec3 l) {
    if (light.kind == DIRECTIONAL) {
        l = -normalize(light.direction);
        return light.color;
    }
    vec3 offset = light.position - position;
    float distance_squared = max(dot(offset, offset), EPSILON);
    l = offset * inversesqrt(distance_squared);
    float strength = 1.0 / distance_squared;
    if (light.range > 0.0) {
        strength *= square(saturate(1.0 - square(distance_squared / square(light.range))));
    }
    if (light.kind == SPOT) {
        float cosine = dot(-l, normalize(light.direction));
        strength *= smoothstep(light.outer_cosine, light.inner_cosine, cosine);
    }
    return light.color * strength;
}

void add_light(Light light, Surface s, inout Lighting total) {
    vec3 l;
    vec3 radiance = arriving(light, s.position, l);
    float n_l = dot(s.normal, l);
    if (n_l <= 0.0 || luminance(radiance) < EPSILON) {
        return;
    }
    if (light.casts_shadow) {
        radiance *= shadow(s, l);
    }
    vec3 h = normalize(l + s.view);
    float l_h = saturate(dot(l, h));
    vec3 f = fresnel(s.f0, l_h);
    float facets = ggx(in_frame(s, h), s.spread);
    float unmasked = visibility(in_frame(s, s.view), in_frame(s, l), s.spread);
    float scattered = rough_diffuse(s.roughness, s.n_v, n_l, l_h);
    total.specular += radiance * n_l * f * facets * unmasked;
    total.diffuse += radiance * n_l * (1.0 - f) * s.diffuse * scattered;

    if (u_material.coat > 0.0) {
        float spread = max(square(u_material.coat_roughness), 0.002);
        float lobe = ggx(saturate(dot(s.coat_normal, h)), spread);
        float facing = saturate(dot(s.coat_normal, l));
        total.coat += radiance * facing * lobe * 0.25 / max(square(l_h), EPSILON);
    }
    if (luminance(u_material.sheen_color) > 0.0) {
        float lobe = fibres(saturate(dot(s.normal, h)), u_material.sheen_roughness);
        total.sheen += radiance * n_l * lobe / (4.0 * (n_l + s.n_v - n_l * s.n_v));
    }
}

vec3 irradiance(vec3 n) {
    vec3 sum = u_harmonics[0];
    sum += u_harmonics[1] * n.y + u_harmonics[2] * n.z + u_harmonics[3] * n.x;
    sum += u_harmonics[4] * n.x * n.y;
    sum += u_harmonics[5] * n.y * n.z;
    sum += u_harmonics[6] * (3.0 * n.z * n.z - 1.0);
    sum += u_harmonics[7] * n.x * n.z;
    sum += u_harmonics[8] * (n.x * n.x - n.y * n.y);
    return max(sum, 0.0);
}

vec3 towards_probe_wall(vec3 position, vec3 direction) {
    if (any(greaterThanEqual(u_probe_low, u_probe_high))) {
        return direction;
    }
    vec3 far = max((u_probe_high - position) / direction, (u_probe_low - position) / direction);
    vec3 wall = position + direction * min(far.x, min(far.y, far.z));
    return normalize(wall - 0.5 * (u_probe_low + u_probe_high));
}

vec3 environment(vec3 position, vec3 direction, float roughness) {
    vec3 d = towards_probe_wall(position, direction);
    vec2 uv = vec2(atan(d.z, d.x) / (2.0 * PI), asin(clamp(d.y, -1.0, 1.0)) / PI) + 0.5;
    vec4 encoded = textureLod(u_environment, uv, roughness * u_environment_levels);
    return encoded.rgb * exp2(16.0 * encoded.a - 8.0);
}

// The scale and the bias of f0, averaged over the lobe.
vec2 split_sum(float roughness, float n_v) {
    float kept = 1.0 - 0.55 * square(roughness);
    float bias = fifth(1.0 - n_v) * square(1.0 - roughness);
    return vec2(kept - bias, bias);
}

float specular_occlusion(Surface s) {
    float power = exp2(-1.0 - 16.0 * s.roughness);
    return saturate(pow(s.n_v + s.occlusion, power) - 1.0 + s.occlusion);
}

void add_environment(Surface s, inout Lighting total) {
    vec3 along_grain = cross(cross(s.bitangent, s.view), s.bitangent);
    float bend = u_material.anisotropy * (1.0 - s.roughness);
    vec3 mirrored = reflect(-s.view, normalize(mix(s.normal, along_grain, bend)));
    float horizon = square(saturate(1.0 + dot(mirrored, s.coat_normal)));

    vec2 terms = split_sum(s.roughness, s.n_v);
    vec3 single = s.f0 * terms.x + terms.y;
    float lost = 1.0 - terms.x - terms.y;
    vec3 average = s.f0 + (1.0 - s.f0) / 21.0;
    vec3 multiple = single * lost * average / (1.0 - lost * average);
    vec3 ambient = irradiance(s.normal) * s.occlusion;

    vec3 reflection = environment(s.position, mirrored, s.roughness);
    total.specular += reflection * single * horizon * specular_occlusion(s) + multiple * ambient;
    total.diffuse += s.diffuse * (1.0 - single - multiple) * ambient;
    total.sheen += ambient * fifth(1.0 - s.n_v);
    if (u_material.coat > 0.0) {
        vec3 off_coat = reflect(-s.view, s.coat_normal);
        total.coat += environment(s.position, off_coat, u_material.coat_roughness) * s.occlusion;
    }
}

vec3 transmitted(Surface s) {
    vec3 ray = refract(-s.view, s.normal, 1.0 / max(u_material.refractive_index, 1.0));
    vec4 clip = u_view_projection * vec4(s.position + ray * u_material.thickness, 1.0);
    float level = s.roughness * log2(max(u_resolution.x, 1.0));
    vec3 behind = textureLod(u_backdrop, clip.xy / clip.w * 0.5 + 0.5, level).rgb;
    vec3 surviving = exp(-u_material.absorption * u_material.thickness);
    return to_linear(behind) * surviving * s.diffuse * (1.0 - fresnel(s.f0, s.n_v));
}

vec3 layered(Surface s, Lighting total) {
    vec3 body = total.diffuse;
    if (u_material.transmission > 0.0) {
        body = mix(body, transmitted(s), u_material.transmission);
    }
    vec3 sheen = u_material.sheen_color;
    float under_sheen = 1.0 - 0.2 * max(sheen.r, max(sheen.g, sheen.b));
    vec3 light = (body + total.specular) * under_sheen + total.sheen * sheen + s.emission;
    vec3 coat = u_material.coat * fresnel(vec3(0.04), saturate(dot(s.coat_normal, s.view)));
    return mix(light, total.coat, coat);
}

vec3 fogged(vec3 light, vec3 position) {
    vec3 path = position - u_eye;
    float climb = u_fog_falloff * path.y;
    float thinning = abs(climb) > EPSILON ? (1.0 - exp(-climb)) / climb : 1.0;
    float amount = u_fog_density * exp(-u_fog_falloff * u_eye.y) * length(path) * thinning;
    return mix(u_fog_color, light, exp(-amount));
}

vec3 tone_mapped(vec3 light) {
    switch (u_tone_curve) {
    case 1:
        return light / (1.0 + luminance(light));
    case 2:
        return 1.0 - exp(-light);
    case 3: {
        vec3 stops = saturate((log2(max(light, EPSILON)) + 9.0) / 13.0);
        vec3 curved = stops * stops * (3.0 - 2.0 * stops);
        return pow(curved, vec3(2.2));
    }
    default:
        return light;
    }
}

vec3 graded(vec3 light) {
    vec2 from_centre = gl_FragCoord.xy / max(u_resolution, 1.0) - 0.5;
    light *= exp2(u_exposure) * (1.0 - u_vignette * dot(from_centre, from_centre));
    light = mix(vec3(luminance(light)), light, u_saturation);
    vec3 shown = to_srgb(saturate(tone_mapped(light)));
    return shown + (pixel_noise() - 0.5) / 255.0;
}

void main() {
    Surface s = describe_surface();
    if (s.alpha < u_material.alpha_cutoff) {
        discard;
    }
    make_wet(s);
    Lighting total = Lighting(vec3(0.0), vec3(0.0), vec3(0.0), vec3(0.0));
    for (int i = 0; i < min(u_light_count, MOST_LIGHTS); i++) {
        add_light(u_lights[i], s, total);
    }
    add_environment(s, total);
    vec3 light = fogged(layered(s, total), s.position);
    color = vec4(graded(light), u_material.alpha_cutoff < 0.0 ? s.alpha : 1.0);
}
