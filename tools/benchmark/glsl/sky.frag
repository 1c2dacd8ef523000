uniform samplerCube u_sky;
uniform vec3 u_eye;

in vec3 v_position;
in vec3 v_normal;
out vec4 color;

void main() {
    vec3 direction = v_position - u_eye;
#ifdef MIRROR
    direction = reflect(normalize(direction), normalize(v_normal));
#endif
    color = texture(u_sky, direction);
}
