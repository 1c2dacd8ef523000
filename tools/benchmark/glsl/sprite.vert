uniform vec2 u_resolution;
uniform float u_time;

in vec4 in_sprite;  // The centre and the radius in pixels, and an angle.
in vec4 in_tint;
#ifdef GEOMETRY
out mat2 g_axes;
out vec4 g_tint;
#else
in vec3 in_position;
in vec2 in_uv;
out vec2 v_uv;
out vec4 v_tint;
#endif

void main() {
    vec2 turn = in_sprite.z * vec2(cos(in_sprite.w + u_time), sin(in_sprite.w + u_time));
    vec2 pixel = 2.0 / u_resolution;
    mat2 axes = mat2(turn * pixel, vec2(-turn.y, turn.x) * pixel);
    gl_Position = vec4(in_sprite.xy * pixel - 1.0, 0.0, 1.0);
#ifdef GEOMETRY
    g_axes = axes;
    g_tint = in_tint;
#else
    gl_Position.xy += axes * in_position.xy;
    v_uv = in_uv;
    v_tint = in_tint;
#endif
}
