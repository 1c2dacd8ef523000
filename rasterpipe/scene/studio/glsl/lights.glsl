// Punctual lights, as KHR_lights_punctual defines them. The first ones may have shadow maps.

// Columns: the position (w = 1) or the way to the light (w = 0); the colour, and 1 / range^2;
// a spot's axis; the scale and offset of its cone.
uniform mat4 lights[LIGHTS];

#ifdef SHADOWS
uniform sampler2DShadow shadow_maps[SHADOWS];
uniform mat4 shadow_matrices[SHADOWS];
uniform vec4 shadow_shapes[SHADOWS];  // A texel's size at distance 1 and in the map; is it a cube?

float visibility(sampler2DShadow map, int i, vec3 n) {
    vec4 light = lights[i][0], shape = shadow_shapes[i];
    vec3 toward = light.xyz - v_position * light.w;
    // Step off the surface by a few texels, so that it does not shadow itself.
    vec3 p = v_position + (n * 2.5 * length(toward) + toward) * shape.x;
    vec2 tile = vec2(0.0), tiles = vec2(1.0);
    if (shape.w > 0.0) {
        p -= light.xyz;
        vec3 size = abs(p);
        tile.x = size.x > max(size.y, size.z) ? 0.0 : size.y > size.z ? 1.0 : 2.0;
        p = tile.x == 0.0 ? p.yzx : tile.x == 1.0 ? p.zxy : p;
        tile.y = p.z > 0.0 ? 1.0 : 0.0;
        p = p.z > 0.0 ? vec3(-p.x, p.y, -p.z) : p;
        tiles = vec2(3.0, 2.0);
    }
    vec4 clip = shadow_matrices[i] * vec4(p, 1.0);
    vec3 at = clip.xyz / max(clip.w, 1e-20) * 0.5 + 0.5;
    at.xy = (at.xy + tile) / tiles;
    float sum = 0.0;
    for (int y = -1; y <= 1; y++)
        for (int x = -1; x <= 1; x++)
            sum += textureLod(map, at + vec3(vec2(x, y) * shape.yz, 0.0), 0.0);
    return sum / 9.0;
}
#endif

// GGX with height-correlated masking over a Lambertian base: appendix B of glTF 2.0.
vec3 lit_by(mat4 light, vec3 n, vec3 v, vec3 diffuse, vec3 f0, float roughness) {
    vec3 toward = light[0].xyz - v_position * light[0].w;
    float distance2 = max(dot(toward, toward), 1e-12);
    vec3 l = toward * inversesqrt(distance2), h = unit(l + v);
    float reach = distance2 * light[1].w;
    float cone = clamp(dot(light[2].xyz, -l) * light[3].x + light[3].y, 0.0, 1.0);
    float falloff = cone * cone * max(1.0 - reach * reach, 0.0) / distance2;

    float nl = max(dot(n, l), 0.0), nv = max(dot(n, v), 1e-3);
    float alpha = max(roughness * roughness, 0.01), a2 = alpha * alpha;
    vec3 across = cross(n, h);  // 1 - dot(n, h)^2 would lose its digits in a highlight.
    float lobe = dot(across, across) * (1.0 - a2) + a2;
    float masking = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    float edge = 1.0 - abs(dot(v, h)), edge2 = edge * edge, fresnel = edge2 * edge2 * edge;
    vec3 specular = mix(f0, vec3(1.0), fresnel) * (0.5 * a2 / (lobe * lobe * masking));
    return (diffuse * 0.96 * (1.0 - fresnel) + specular) * light[1].rgb * (falloff * nl / PI);
}
