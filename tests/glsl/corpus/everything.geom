#version 430
in Corner { vec4 colour; flat uint id; float extra[]; } corners[];
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
noperspective out vec4 colour;
layout(location = 3) flat out uvec2 ids;

void main() {
    for (int i = 0; i < gl_in.length(); i++) {
        gl_Position = gl_in[i].gl_Position * gl_in[i].gl_ClipDistance[1];
        colour = corners[i].colour + corners[2].extra[1];
        ids = uvec2(corners[i].id, gl_PrimitiveIDIn);
        gl_Layer = 0;
        EmitVertex();
    }
    EndPrimitive();
}
