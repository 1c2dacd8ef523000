// Ridges under an evening sky, written for Shadertoy. It needs no scene file.

#include "palette.glsl"

#ifndef RIDGES
#define RIDGES 7
#endif

float ridge(float x, float seed) {
    return 0.5 * sin(x + seed) + 0.3 * sin(2.3 * x + 3.1 * seed) + 0.08 * sin(5.9 * x + 1.7 * seed);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 p = (fragCoord - 0.5 * iResolution.xy) / iResolution.y;
    float pixel = 1.0 / iResolution.y;
    float from_sun = distance(p, vec2(0.3, 0.17));

    vec3 haze = vec3(1.0, 0.66, 0.42);
    vec3 color = mix(haze, vec3(0.24, 0.2, 0.46), smoothstep(-0.05, 0.6, p.y));
    color += vec3(0.5, 0.3, 0.1) * exp(-5.0 * from_sun);
    color = mix(vec3(1.0, 0.96, 0.82), color, smoothstep(-pixel, pixel, from_sun - 0.1));

    for (int n = 0; n < RIDGES; n++) {
        float near = float(n + 1) / float(RIDGES);
        float x = p.x * mix(6.0, 2.4, near) + 0.5 * near * iTime;
        float below = 0.15 - 0.5 * near + mix(0.03, 0.1, near) * ridge(x, 4.7 * float(n)) - p.y;
        vec3 sand = mix(haze, 0.2 * palette(0.1 + 0.14 * near), sqrt(near) * 0.97);
        sand += haze * (0.14 * exp(-40.0 * abs(below)) * exp(-1.5 * abs(p.x - 0.3)));
        color = mix(color, sand, smoothstep(-pixel, pixel, below));
    }
    fragColor = vec4(color, 1.0);
}
