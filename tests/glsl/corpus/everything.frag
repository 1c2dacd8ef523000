#version 430
#extension GL_ARB_texture_gather : enable
precision mediump float;
layout(origin_upper_left) in vec4 gl_FragCoord;
noperspective in vec4 colour;
layout(location = 3) flat in uvec2 renamed;
layout(binding = 1) uniform sampler2D layers[2];
layout(location = 0) out vec4 result[2];

vec4 fetch(sampler2D layer, vec2 at) { return textureOffset(layer, at, ivec2(1, -1)); }

void main() {
    uint carry;
    if (!gl_FrontFacing || uaddCarry(renamed.x, 1u, carry) == 0u) discard;
    result[0] = fetch(layers[carry], gl_FragCoord.xy) + dFdx(colour);
    result[1][renamed.y] = any(lessThan(colour.rg, vec2(.5))) ^^ true ? 1.f : 0;
    gl_FragDepth = clamp(colour.a, 0, 1);
}
