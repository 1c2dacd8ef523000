#version 330 core
// Sphere tracing of an endless arcade. A ray that meets the pool goes on as a reflection.

uniform vec3 u_camera;
uniform vec3 u_sun;
uniform vec3 u_stone;
uniform vec3 u_trim;

in vec3 v_position;
out vec4 color;

const float BAY = 2.6;
const float SPRING = 2.3;  // The height at which the arches start.
const float FAR = 60.0;

float box(vec2 p, vec2 extent) {
    vec2 q = abs(p) - extent;
    return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0);
}

// x is measured from the nearer row of columns, and z from the middle of a bay.
vec3 fold(vec3 p) {
    return vec3(abs(p.x) - 2.7, p.y, mod(p.z, BAY) - 0.5 * BAY);
}

float masonry(vec3 p) {
    vec3 q = fold(p);
    vec2 axis = vec2(q.x, abs(q.z) - 0.5 * BAY);
    float shaft = max(length(axis) - 0.2 + 0.012 * q.y, q.y - SPRING);
    float slab = box(axis, vec2(0.25));
    float base = max(slab, q.y - 0.16) - 0.02;
    float capital = max(slab, abs(q.y - SPRING) - 0.05) - 0.02;
    float collar = length(vec2(length(axis) - 0.19, abs(q.y - 1.22) - 0.97)) - 0.05;
    float wall = box(vec2(q.x, q.y - 3.2), vec2(0.2, 0.9));
    float arch = max(wall, 1.08 - length(vec2(q.z, q.y - SPRING)));
    float cornice = box(vec2(q.x, q.y - 4.1), vec2(0.32, 0.06)) - 0.02;
    return min(min(min(shaft, collar), min(base, capital)), min(arch, cornice));
}

// Returns how far the ray goes before it meets masonry, or `limit` if it does not.
float march(vec3 origin, vec3 ray, float limit) {
    float t = 0.02;
    for (int i = 0; i < 120 && t < limit; i++) {
        float d = masonry(origin + t * ray);
        if (d < 0.0004 * t) return t;
        t += d;
    }
    return min(t, limit);
}

vec3 normal_at(vec3 p) {
    const vec2 e = vec2(0.006, -0.006);
    return normalize(e.xyy * masonry(p + e.xyy) + e.yyx * masonry(p + e.yyx)
                   + e.yxy * masonry(p + e.yxy) + e.xxx * masonry(p + e.xxx));
}

float sunlight(vec3 p, vec3 sun) {
    float light = 1.0;
    float t = 0.06;
    for (int i = 0; i < 48 && t < 10.0; i++) {
        float d = masonry(p + t * sun);
        light = min(light, 24.0 * d / t);
        if (light < 0.0) break;
        t += clamp(d, 0.03, 0.6);
    }
    return smoothstep(0.0, 1.0, light);
}

vec3 sky(vec3 ray, vec3 sun) {
    float glow = max(dot(ray, sun), 0.0);
    vec3 air = mix(vec3(0.02, 0.16, 0.5), vec3(1.5, 0.8, 0.4), exp(-7.0 * max(ray.y, 0.0)));
    return air + vec3(1.3, 0.75, 0.3) * (0.35 * pow(glow, 14.0) + 3.0 * pow(glow, 400.0));
}

vec3 stone(vec3 p, bool ground) {
    if (ground) {
        vec2 joint = abs(fract(p.xz / 0.65) - 0.5);
        return u_stone * mix(0.85, 0.6, smoothstep(0.47, 0.5, max(joint.x, joint.y)));
    }
    vec3 q = fold(p);
    vec2 around = vec2(q.z, q.y - SPRING);
    float ring = (1.0 - smoothstep(1.4, 1.42, length(around))) * smoothstep(0.07, 0.09, around.y);
    float wedge = smoothstep(-0.1, 0.1, cos(18.0 * atan(around.x, around.y + 1e-3)));
    return mix(u_stone, u_trim, ring * wedge);
}

vec3 shade(vec3 p, bool ground, vec3 sun) {
    vec3 n = ground ? vec3(0.0, 1.0, 0.0) : normal_at(p);
    float open = 0.45 + 0.55 * clamp(masonry(p + 0.3 * n) / 0.3, 0.0, 1.0);
    vec3 light = vec3(4.6, 2.8, 1.3) * max(dot(n, sun), 0.0) * sunlight(p + 0.02 * n, sun);
    light += open * mix(vec3(0.42, 0.18, 0.07), vec3(0.07, 0.14, 0.34), 0.5 + 0.5 * n.y);
    vec3 albedo = stone(p, ground);
    return albedo * albedo * light;
}

void main() {
    vec3 sun = normalize(u_sun);
    vec3 origin = u_camera;
    vec3 ray = normalize(v_position - u_camera);
    vec3 light = vec3(0.0);
    vec3 weight = vec3(1.0);
    for (int bounce = 0; bounce < 2; bounce++) {
        float limit = ray.y < 0.0 ? min(-origin.y / ray.y, FAR) : FAR;
        float t = march(origin, ray, limit);
        vec3 p = origin + t * ray;
        float clear = 1.0 - smoothstep(4.0, FAR, t);
        light += weight * (1.0 - clear) * sky(ray, sun);
        weight *= clear;
        if (t >= FAR) break;
        if (t < limit || abs(p.x) > 1.7) {
            light += weight * shade(p, t >= limit, sun);
            break;
        }
        vec2 ripple = 0.006 * vec2(sin(5.0 * p.x + 2.0 * p.z), sin(9.0 * p.z + sin(3.0 * p.x)));
        ripple /= 1.0 + 0.02 * t * t;
        float mirror = 0.25 + 0.75 * pow(1.0 + ray.y, 4.0);
        light += weight * (1.0 - mirror) * vec3(0.004, 0.1, 0.11);
        weight *= mirror;
        origin = p;
        ray = reflect(ray, normalize(vec3(ripple.x, 1.0, ripple.y)));
    }
    color = vec4(pow(1.0 - exp(-1.2 * light), vec3(1.0 / 1.9)), 1.0);
}
