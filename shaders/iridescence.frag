#version 330 core
// Thin-film interference at three wavelengths, tinting the reflection of rectangular lights.

struct SoftBox {
    vec3 direction;
    vec2 extent;
    vec3 light;
};

uniform SoftBox u_boxes[3];
uniform vec3 u_camera;
uniform float u_film;  // The mean thickness, in nanometres.

in vec3 v_position;
in vec3 v_normal;
out vec4 color;

const vec3 WAVELENGTHS = vec3(640.0, 540.0, 450.0);
const float FILM_INDEX = 1.4;

void add_light(SoftBox box, vec3 ray, inout vec3 light) {
    vec3 axis = normalize(box.direction);
    vec3 right = normalize(cross(axis, vec3(0.0, 1.0, 0.0)));
    vec3 local = ray * mat3(right, cross(right, axis), axis);
    vec2 outside = smoothstep(-0.12, 0.12, abs(local.xy) / max(local.z, 1e-3) - box.extent);
    light += box.light * ((1.0 - outside.x) * (1.0 - outside.y) + 0.06 * exp(3.0 * (local.z - 1.0)));
}

void main() {
    vec3 n = normalize(v_normal);
    vec3 sight = normalize(v_position - u_camera);
    vec3 ray = reflect(sight, n);
    vec3 light = vec3(0.1 + 0.08 * ray.y);
    for (int i = 0; i < u_boxes.length(); i++) add_light(u_boxes[i], ray, light);

    vec3 swirl = sin(2.6 * v_position + 1.5 * sin(2.1 * v_position.yzx));
    float thickness = u_film + 45.0 * (swirl.x + swirl.y + swirl.z);
    float path = 2.0 * FILM_INDEX * thickness * abs(dot(refract(sight, n, 1.0 / FILM_INDEX), n));
    vec3 film = 0.52 + 0.45 * cos(6.2831853 * path / WAVELENGTHS);
    float grazing = pow(clamp(1.0 + dot(sight, n), 1e-3, 1.0), 4.0);
    color = vec4(sqrt(1.0 - exp(-1.1 * light * mix(film, vec3(1.0), grazing))), 1.0);
}
