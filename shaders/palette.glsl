// A smooth loop of colours, which comes round again as t goes up by 1.
vec3 palette(float t) {
    return 0.5 + 0.5 * cos(6.2831853 * (t + vec3(0.0, 0.33, 0.6)));
}
