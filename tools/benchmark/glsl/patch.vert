#ifdef BLOCK
layout(std140) uniform Place { vec4 u_place; };
#else
uniform vec4 u_place;  // A corner and a size.
#endif

in vec2 in_corner;
out vec2 v_uv;

void main() {
    v_uv = in_corner;
    gl_Position = vec4(u_place.xy + in_corner * u_place.zw, 0.0, 1.0);
}
