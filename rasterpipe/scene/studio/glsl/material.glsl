// A material at a fragment. Each *_MAP is defined as the place where that map is sampled.

in vec3 v_position;
#ifdef NORMALS
in vec3 v_normal;
#endif
#ifdef NORMAL_MAP
in vec4 v_tangent;
#endif
#ifdef COLORS
in vec4 v_color;
#endif
#ifdef UVS
in vec2 v_uv[UVS];
#endif

uniform sampler2D base_color_map, metallic_roughness_map, normal_map, occlusion_map, emissive_map;
uniform mat3x4 material;
#define BASE_COLOR material[0]
#define EMISSIVE material[1].rgb
#define ALPHA_CUTOFF material[1].a
#define METALLIC material[2].x
#define ROUGHNESS material[2].y
#define NORMAL_SCALE material[2].z
#define OCCLUSION_STRENGTH material[2].w

// moderngl has no mirrored repeat, so such an axis is folded here and clamped by the sampler.
vec2 mirrored(vec2 uv, bvec2 axes) {
    return mix(uv, 1.0 - abs(mod(uv, 2.0) - 1.0), axes);
}

vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-30));
}

vec4 base_color() {
    vec4 color = BASE_COLOR;
#ifdef COLORS
    color *= clamp(v_color, 0.0, 1.0);  // Multisampling extrapolates past a triangle's edge.
#endif
#ifdef BASE_COLOR_MAP
    color *= texture(base_color_map, BASE_COLOR_MAP);
#endif
    return color;
}

// The normal before any map, on the side that is seen.
vec3 smooth_normal() {
#if defined(NORMALS) && defined(DOUBLE_SIDED)
    return unit(gl_FrontFacing ? v_normal : -v_normal);
#elif defined(NORMALS)
    return unit(v_normal);
#elif defined(FACETS)
    return unit(cross(unit(dFdx(v_position)), dFdy(v_position)));
#else
    return vec3(0.0);
#endif
}

vec3 mapped_normal(vec3 n) {
#ifdef NORMAL_MAP
    vec3 bump = texture(normal_map, NORMAL_MAP).xyz * 2.0 - 1.0;
    vec3 t = unit(v_tangent.xyz - n * dot(n, v_tangent.xyz));
    vec3 b = cross(n, t) * (v_tangent.w < 0.0 ? -1.0 : 1.0);
#ifdef DOUBLE_SIDED
    t = gl_FrontFacing ? t : -t;  // The bitangent has turned with the normal.
#endif
    n = unit((t * bump.x + b * bump.y) * NORMAL_SCALE + n * bump.z);
#endif
    return n;
}
