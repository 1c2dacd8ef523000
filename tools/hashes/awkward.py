"""Denormals, infinities and NaN, whose handling no ordinary picture would show."""

import math
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from rasterpipe.images import Pixels

_SIZES = [0, 1e-45, 1e-39, 1.2e-38, 1e-20, 6e-8, 0.1, 0.5, 1, 2.5, 33, 65520, 2**31, 3e38, math.inf]
_NANS = [0x7FC00000, 0xFFC00000, 0x7F800001, 0xFFFFFFFF]
_ROWS = 72
_SCREEN = """#version 330
void main() { gl_Position = vec4(gl_VertexID % 2 * 4 - 1, gl_VertexID / 2 * 4 - 1, 0, 1); }"""
_FILTERED = """#version 330
uniform sampler2D numbers;
out vec4 result;
void main() {
    vec4 first = texelFetch(numbers, ivec2(gl_FragCoord.xy), 0);
    result = texture(numbers, gl_FragCoord.y < 14 ? first.xy : gl_FragCoord.xy / 99);
}"""


def draw(ctx: Any, dtype: str) -> list[Pixels]:
    """Store the results in a target of this type; then blend, filter and convert them."""
    sizes = np.array(_SIZES, np.float32)
    bits = np.concatenate([sizes, -sizes, np.array(_NANS, "u4").view("f4")]).view("u4")
    numbers = ctx.texture((len(bits), 1), 1, bits.tobytes(), dtype="u4")
    numbers.filter = moderngl.NEAREST, moderngl.NEAREST
    stored, filtered = (ctx.texture((len(bits) ** 2, _ROWS), 4, dtype=dtype) for _ in range(2))
    shader = Path(__file__).with_suffix(".frag").read_text()
    compute = ctx.program(vertex_shader=_SCREEN, fragment_shader=shader)
    compute["count"].value = len(bits)
    reads = []

    def cover(texture: Any, program: Any) -> None:
        target = ctx.framebuffer(texture)
        target.use()
        ctx.vertex_array(program, []).render(vertices=3)
        reads.extend([texture.read(), target.read(components=4), target.read(dtype="f2")])

    numbers.use()
    cover(stored, compute)
    ctx.enable(moderngl.BLEND)
    cover(stored, compute)
    ctx.disable(moderngl.BLEND)
    stored.build_mipmaps()
    reads.append(stored.read(level=2))
    stored.use()
    cover(filtered, ctx.program(vertex_shader=_SCREEN, fragment_shader=_FILTERED))
    ctx.framebuffer(filtered).clear(0.3, 1e-5, 0.5, 0.7)
    reads.append(filtered.read())
    return [np.frombuffer(each, np.uint8) for each in reads]
