// Sphere tracing with an early exit, then a normal, a soft shadow and ambient occlusion.

uniform vec2 u_resolution;
uniform float u_time;
out vec4 color;

float box(vec3 p, vec3 extent) {
    vec3 q = abs(p) - extent;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float smooth_min(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

float scene(vec3 p) {
    vec3 cell = vec3(mod(p.x + 2.0, 4.0) - 2.0, p.y, mod(p.z + 2.0, 4.0) - 2.0);
    float ball = length(cell - vec3(0.0, 1.0 + u_time, 0.0)) - 0.55;
    float plinth = box(cell - vec3(0.0, 0.25, 0.0), vec3(0.5, 0.25, 0.5)) - 0.05;
    float ring = length(vec2(length(cell.xz) - 1.2, cell.y - 0.2)) - 0.15;
    return min(p.y, min(smooth_min(ball, plinth, 0.3), ring));
}

vec3 normal_at(vec3 p) {
    const vec2 e = vec2(0.004, -0.004);
    return normalize(e.xyy * scene(p + e.xyy) + e.yyx * scene(p + e.yyx)
                   + e.yxy * scene(p + e.yxy) + e.xxx * scene(p + e.xxx));
}

float shadow(vec3 p, vec3 towards) {
    float light = 1.0;
    float t = 0.05;
    for (int i = 0; i < 24; i++) {
        float d = scene(p + towards * t);
        light = min(light, 8.0 * d / t);
        t += clamp(d, 0.04, 0.5);
        if (light < 0.001 || t > 4.0) break;
    }
    return clamp(light, 0.0, 1.0);
}

void main() {
    vec2 uv = (2.0 * gl_FragCoord.xy - u_resolution) / u_resolution.y;
    vec3 eye = vec3(2.6, 2.4, 5.2);
    vec3 forward = normalize(vec3(0.0, 0.6, 0.0) - eye);
    vec3 right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    vec3 ray = normalize(uv.x * right + uv.y * cross(right, forward) + 1.9 * forward);
    vec3 light = vec3(0.6, 0.75, 0.95) - 0.6 * ray.y;

    float t = 0.5;
    for (int i = 0; i < 80; i++) {
        float d = scene(eye + ray * t);
        if (d < 0.0005 * t || t > 30.0) break;
        t += d;
    }
    if (t < 30.0) {
        vec3 p = eye + ray * t;
        vec3 n = normal_at(p);
        vec3 sun = normalize(vec3(-0.5, 0.7, 0.4));
        float open = clamp(scene(p + 0.25 * n) * 4.0, 0.0, 1.0);
        vec3 albedo = mix(vec3(0.5), vec3(0.9, 0.4, 0.2), smoothstep(0.02, 0.1, p.y));
        vec3 lit = albedo * (max(dot(n, sun), 0.0) * shadow(p, sun) + open * vec3(0.1, 0.15, 0.25));
        light = mix(lit, light, t * t / 900.0);
    }
    color = vec4(sqrt(light), 1.0);
}
