// Places a primitive in the world, whose origin has been moved to the middle of the subjects.

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec4 tangent;
layout(location = 3) in vec4 color;

uniform mat4 model;
uniform mat4 view_projection;
uniform float point_size;

out vec3 v_position;
#ifdef NORMALS
out vec3 v_normal;
#endif
#ifdef NORMAL_MAP
out vec4 v_tangent;
#endif
#ifdef COLORS
out vec4 v_color;
#endif
#ifdef UVS
layout(location = 4) in vec2 uv[UVS];
uniform mat3x2 uv_transform[UVS];
out vec2 v_uv[UVS];
#endif

vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-30));
}

void main() {
    v_position = (model * vec4(position, 1.0)).xyz;
    gl_Position = view_projection * vec4(v_position, 1.0);
#ifdef POINTS
    gl_PointSize = point_size;
#endif
#ifdef NORMALS
    // Cofactors are the inverse transpose but for a factor, and a flattened object has them too.
    vec3 sizes = abs(model[0].xyz) + abs(model[1].xyz) + abs(model[2].xyz);
    mat3 m = mat3(model) / max(sizes.x + sizes.y + sizes.z, 1e-30);
    mat3 cofactors = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
    float handedness = dot(m[0], cofactors[0]) < 0.0 ? -1.0 : 1.0;
    v_normal = unit(cofactors * normal) * handedness;
#endif
#ifdef NORMAL_MAP
    v_tangent = vec4(unit(m * tangent.xyz), tangent.w * handedness);
#endif
#ifdef COLORS
    v_color = color;
#endif
#ifdef UVS
    for (int i = 0; i < UVS; i++) v_uv[i] = uv_transform[i] * vec3(uv[i], 1.0);
#endif
}
