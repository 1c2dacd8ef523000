"""The objects that a studio makes in a context, each made once and released together."""

from collections.abc import Hashable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

from rasterpipe.calls import set_label
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.owning import Owner
from rasterpipe.scene.sources import Source

Defines = tuple[str, ...]

PREMULTIPLIED = moderngl.ONE, moderngl.ONE_MINUS_SRC_ALPHA


@cache
def _file(name: str) -> Source:
    text = (Path(__file__).parent / "glsl" / name).read_text(encoding="utf-8")
    return Source.of(text, f"the studio's {name}")


def _joined(names: tuple[str, ...], defines: Defines) -> Source:
    header = "\n".join(["#version 330 core", *(f"#define {line}" for line in defines)])
    parts = [Source.of(header, "the studio's macros"), *map(_file, names)]
    return Source(parts[-1].name, tuple(line for part in parts for line in part.lines))


def singles(values: Any) -> bytes:
    with np.errstate(over="ignore"):  # Too large a number is infinite, as it would be in a shader.
        return np.asarray(values, np.float32).tobytes()


def columns(matrix: Floats) -> bytes:
    """Return a matrix as GLSL stores it."""
    return singles(matrix.T)


class Program:
    """A program that skips uniforms that it lacks, or that already hold the value."""

    def __init__(self, program: moderngl.Program) -> None:
        self.program = program
        self._uniforms: dict[str, Any] = {
            name: program[name] for name in program if isinstance(program[name], moderngl.Uniform)
        }
        self._values: dict[str, Any] = {}

    def set(self, values: Mapping[str, Any]) -> None:
        """Take bytes, or a single number."""
        for name, value in values.items():
            uniform = self._uniforms.get(name)
            if uniform is not None and self._values.get(name) != value:
                self._values[name] = value
                if isinstance(value, bytes):
                    uniform.write(value)
                else:
                    uniform.value = value


class Store(Owner):
    """An owner that also makes programs and targets."""

    def __init__(self, ctx: moderngl.Context) -> None:
        super().__init__(ctx)
        self._programs: dict[Hashable, Program] = {}
        self._sources: list[Source] = []  # While they live, debugging can name their files.
        self._squares: dict[Program, moderngl.VertexArray] = {}

    def program(self, vertex: str, fragment: tuple[str, ...], defines: Defines = ()) -> Program:
        """Compile a vertex shader's file with the files that together are a fragment shader."""
        key = vertex, fragment, defines
        if key not in self._programs:
            sources = _joined((vertex,), defines), _joined(fragment, defines)
            self._sources += sources
            first, second = (source.for_driver() for source in sources)
            program = self.ctx.program(vertex_shader=first, fragment_shader=second)
            self._programs[key] = Program(self.own(program))
        return self._programs[key]

    def target(self, size: tuple[int, int], components: int) -> tuple[Any, Any]:
        """Return a half-float texture that is clamped at its edges, and its framebuffer."""
        texture = self.own(self.ctx.texture(size, components, dtype="f2"))
        texture.repeat_x = texture.repeat_y = False
        return texture, self.own(self.ctx.framebuffer([texture]))

    def square(self, fragment: tuple[str, ...], defines: Defines = (), **uniforms: Any) -> None:
        """Draw a square, which fills the viewport unless a `placement` is given."""
        program = self.program("square.vert", fragment, defines)
        if program not in self._squares:
            self._squares[program] = self.own(self.ctx.vertex_array(program.program, []))
            set_label(self._squares[program], f"the studio's {fragment[-1].removesuffix('.frag')}")
        program.set({"placement": columns(np.identity(4)), **uniforms})
        self._squares[program].render(moderngl.TRIANGLE_STRIP, 4)
