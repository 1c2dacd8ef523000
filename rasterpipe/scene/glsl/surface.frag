// The normal and the distance along the view axis; or, given one, the object's number.

uniform vec3 u_surface_depth;  // From the projection: z's scale and offset, and 1 for perspective.
uniform float u_surface_id;

#ifdef NORMALS
in vec3 v_normal;
#endif

out vec4 surface;

void main() {
    float parallel = (u_surface_depth.y - (2.0 * gl_FragCoord.z - 1.0)) / u_surface_depth.x;
    surface = vec4(0.0, 0.0, 0.0, u_surface_depth.z > 0.0 ? 1.0 / gl_FragCoord.w : parallel);
#ifdef NORMALS
    if (dot(v_normal, v_normal) > 0.0) {
        surface.xyz = normalize(gl_FrontFacing ? v_normal : -v_normal);
    }
#endif
    if (u_surface_id > 0.0) {
        surface.x = u_surface_id;
    }
}
