// Covers the picture for a shader that stands alone. It compiles as any version of GLSL.

#if __VERSION__ < 130
attribute vec3 in_position;
varying vec2 v_uv;
varying vec2 v_texcoord;
#else
in vec3 in_position;
out vec2 v_uv;
out vec2 v_texcoord;
#endif

void main() {
    v_uv = 0.5 + 0.5 * in_position.xy;
    v_texcoord = v_uv;
    gl_Position = vec4(in_position.xy, 0.0, 1.0);
}
