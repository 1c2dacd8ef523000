#version 330 core
// A sky with a low sun and streaks of cloud. Below the horizon it is mirrored, as by a lake.

uniform vec3 u_camera;
uniform vec3 u_sun;
uniform vec3 u_haze;
uniform vec3 u_zenith;

in vec3 v_position;
out vec4 color;

float streaks(vec2 p) {
    float sum = 0.0;
    float weight = 0.5;
    for (int i = 0; i < 6; i++) {
        p += 0.6 * sin(1.3 * p.yx + float(i));
        sum += weight * sin(p.x) * cos(p.y);
        p = mat2(1.5, 1.1, -1.1, 1.5) * p;
        weight *= 0.58;
    }
    return sum;
}

void main() {
    vec3 ray = normalize(v_position - u_camera);
    float below = step(ray.y, 0.0);
    ray.y = abs(ray.y);
    float away = distance(ray, normalize(u_sun));
    vec3 sky = mix(u_zenith, u_haze, exp(-14.0 * ray.y * ray.y - 1.5 * ray.y));
    float cloud = streaks(vec2(0.9, 2.2) * ray.xz / (ray.y + 0.15));
    cloud = smoothstep(0.0, 0.7, cloud) * smoothstep(0.05, 0.25, ray.y);
    sky = mix(sky, u_haze * vec3(1.05, 0.92, 0.95), 0.6 * cloud);
    sky += vec3(0.35, 0.3, 0.16) * exp(-5.0 * away) + vec3(1.0, 0.9, 0.7) * exp(-1500.0 * away * away);
    color = vec4(mix(sky, sky * vec3(0.62, 0.7, 0.78), below * smoothstep(-0.05, 0.15, ray.y)), 1.0);
}
