uniform sampler2DShadow u_depths;
uniform mat4 u_sun;
uniform vec3 u_color;

in vec3 v_position;
in vec3 v_normal;
out vec4 color;

void main() {
    vec3 n = normalize(v_normal);
    vec3 place = (u_sun * vec4(v_position + 0.05 * n, 1.0)).xyz * 0.5 + 0.5;
    vec2 texel = 1.0 / vec2(textureSize(u_depths, 0));
    float lit = 0.0;
    for (int y = -REACH; y <= REACH; y++) {
        for (int x = -REACH; x <= REACH; x++) {
            lit += texture(u_depths, vec3(place.xy + vec2(x, y) * texel, min(place.z - 0.002, 1.0)));
        }
    }
    lit /= float((2 * REACH + 1) * (2 * REACH + 1));
    float diffuse = max(dot(n, normalize(vec3(4.0, 10.0, 6.0))), 0.0);
    color = vec4(u_color * (0.2 + 0.8 * diffuse * lit), 1.0);
}
