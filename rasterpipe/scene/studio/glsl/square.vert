// A square from -1 to 1, as a strip of four vertices.

uniform mat4 placement;

out vec2 v_square;

void main() {
    v_square = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0;
    gl_Position = placement * vec4(v_square, 0.0, 1.0);
}
