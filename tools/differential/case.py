"""What every family of cases shares: seeding, drawing over a whole target, and comparing."""

import random
from functools import cache
from typing import Any, NamedTuple

import moderngl
import numpy as np
from numpy.typing import NDArray

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

Array = NDArray[Any]

SIZE = 16  # Of the square that `Bench.shade` covers.
WHOLE_TARGET = """#version 330
void main() { gl_Position = vec4(4 * (gl_VertexID & 1) - 1, 4 * (gl_VertexID >> 1) - 1, 0, 1); }
"""


class Case(NamedTuple):
    """`variant` seeds all that changes generated code, so that its `draw`s share kernels."""

    family: str
    variant: int
    draw: int

    def __str__(self) -> str:
        return f"{self.family}:{self.variant}:{self.draw}"

    def code(self) -> random.Random:
        return random.Random(f"{self.family} {self.variant}")

    def data(self) -> np.random.Generator:
        return np.random.default_rng([self.variant, self.draw])


def enum(name: str) -> int:
    value: int = getattr(GL, name)
    return value


class Bench:
    """A context, with the objects that its cases share. Releasing the context frees the rest."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx = ctx
        self.gl: Any = Raw(ctx)
        self.program = cache(ctx.program)
        self._target = ctx.simple_framebuffer((SIZE, SIZE), dtype="u4")
        self.gl.PixelStorei(GL.UNPACK_ALIGNMENT, 1)

    def shade(self, fragment: str, operands: Array, uniforms: dict[str, Any]) -> Array:
        """Run a shader that reads `operand(n)`, a vec4 for each pixel, and writes `result`.

        `operands` is indexed [n, y, x, component]. Both they and the result keep their exact bits.
        """
        ctx = self.ctx
        program: Any = self.program(WHOLE_TARGET, fragment)
        for name, value in {"operands": 1, **uniforms}.items():
            if program.get(name, None) is not None:
                program[name].value = value
        source = ctx.texture_array((SIZE, SIZE, len(operands)), 4, operands.tobytes(), dtype="f4")
        source.filter = (moderngl.NEAREST, moderngl.NEAREST)
        source.use(1)
        self._target.use()
        ctx.vertex_array(program, []).render(vertices=3)
        result = np.frombuffer(self._target.read(components=4, dtype="u4"), "u4")
        return result.reshape(SIZE, SIZE, 4)


SHADER_HEAD = """#version 450
uniform sampler2DArray operands;
out uvec4 result;
vec4 operand(int n) { return texelFetch(operands, ivec3(gl_FragCoord.xy, n), 0); }
"""


def differences(ours: Array, theirs: Array, tolerance: float | Array = 0.0) -> Array:
    """Return where two arrays differ by more than `tolerance`. NaN equals NaN."""
    with np.errstate(invalid="ignore"):
        a, b = ours.astype("f8"), theirs.astype("f8")
        wrong: Array = ~((a == b) | (abs(a - b) <= tolerance) | np.isnan(a) & np.isnan(b))
    return wrong


def summary(what: str, wrong: Array, ours: Array, theirs: Array) -> str | None:
    """Say how much differs, and show the first such pixel; or None if nothing does."""
    if not wrong.any():
        return None
    pixel = tuple(np.argwhere(wrong)[0][:2].tolist())
    return (
        f"{wrong.sum()} of {wrong.size} {what} differ; "
        f"at (y, x) = {pixel} we have {ours[pixel]}, llvmpipe {theirs[pixel]}"
    )
