// The direction of the surface in the world, as a colour.

in vec3 v_normal;

out vec4 color;

void main() {
    color = vec4(0.5 + 0.5 * normalize(v_normal), 1.0);
}
