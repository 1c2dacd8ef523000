// What a surface is, rather than how it looks: its normal, its id, or distances from planes.

uniform mat2x4 planes;
uniform uint id;
uniform float least_alpha;  // Where a blended surface begins to count.

#ifdef ID
out uint result;
#else
out vec4 result;
#endif

void main() {
#if defined(ID)
    result = id;
#elif defined(DIRECTION)
    result = vec4(mapped_normal(smooth_normal()), 1.0);
#else
    result = vec4(vec4(v_position, 1.0) * planes, 0.0, 1.0);
#endif
#if defined(MASK)
    if (base_color().a < ALPHA_CUTOFF) discard;
#elif defined(BLEND)
    if (base_color().a < least_alpha) discard;
#endif
}
