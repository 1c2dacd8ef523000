// A sun, a sky and a highlight. Colours come and go as a display shows them; light adds linearly.

uniform vec3 u_camera;
uniform vec3 u_light = vec3(-0.3, 0.8, 0.6);  // Towards the sun.
uniform float u_gloss = 0.3;
#ifdef TEXTURED
uniform sampler2D u_texture;
uniform vec2 u_repeat = vec2(1.0);
#endif

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
in vec4 v_color;

out vec4 color;

const vec3 SUN = vec3(0.80, 0.76, 0.70);
const vec3 SKY = vec3(0.20, 0.23, 0.30);
const vec3 GROUND = vec3(0.09, 0.08, 0.07);

void main() {
    vec4 surface = v_color;
#ifdef TEXTURED
    surface *= texture(u_texture, v_uv * u_repeat);
#endif
    vec3 n = normalize(gl_FrontFacing ? v_normal : -v_normal);
    vec3 l = normalize(u_light);
    vec3 h = normalize(l + normalize(u_camera - v_position));
    vec3 direct = SUN * max(dot(n, l), 0.0);
    vec3 ambient = mix(GROUND, SKY, 0.5 + 0.5 * n.y);
    float highlight = u_gloss * pow(max(dot(n, h), 1e-3), 60.0);
    // Squaring and the square root stand in for the sRGB curve.
    vec3 light = surface.rgb * surface.rgb * (direct + ambient) + direct * highlight;
    color = vec4(sqrt(light), surface.a);
}
