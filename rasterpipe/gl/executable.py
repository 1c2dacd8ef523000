"""The result of a link, with the values that the client has given it since."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

from msgspec import Struct

from rasterpipe import glsl
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import invalid_operation
from rasterpipe.glsl.reflection import Linked, Uniform
from rasterpipe.jit import compiler
from rasterpipe.shader.program import Program
from rasterpipe.shader.types import Base, Numeric, Sampler

_SCALARS = {"float": "FLOAT", "int": "INT", "uint": "UNSIGNED_INT", "bool": "BOOL"}
_DIMENSIONS = {"Cube": "CUBE", "2DRect": "2D_RECT", "Buffer": "BUFFER", "2DMS": "2D_MULTISAMPLE"}


def type_enum(type: Numeric | Sampler) -> int:
    """Return the enum that introspection reports for a type."""
    scalar = _SCALARS[type.base]
    if isinstance(type, Sampler):
        parts = ["SAMPLER", _DIMENSIONS.get(type.dimension, type.dimension)]
        parts += ["ARRAY"] * type.arrayed + ["SHADOW"] * type.shadow
        name = "_".join(parts if type.base == "float" else [scalar, *parts])
    elif type.columns > 1:
        name = f"{scalar}_MAT{type.columns}" + f"x{type.rows}" * (type.rows != type.columns)
    else:
        name = scalar + f"_VEC{type.rows}" * (type.rows > 1)
    return int(vars(GL)[name])


class Request(Struct, frozen=True):
    """What a program had when it was linked."""

    shaders: tuple[glsl.CompiledShader, ...] = ()
    attribute_bindings: dict[str, int] | None = None
    output_bindings: dict[str, tuple[int, int]] | None = None
    feedback_varyings: tuple[str, ...] = ()
    interleaved: bool = True
    profile: glsl.Profile = "core"

    def link(
        self, extra: Sequence[glsl.CompiledShader] = (), emulation: glsl.Emulation | None = None
    ) -> Linked:
        """An `extra` vertex shader stands for all that the program has before rasterization."""
        replaced = any(shader.stage == "vertex" for shader in extra)
        own = [shader for shader in self.shaders if shader.stage == "fragment" or not replaced]
        with compiler.LOCK:
            return glsl.link(
                [*own, *extra],
                self.attribute_bindings,
                self.output_bindings,
                () if replaced else self.feedback_varyings,
                self.interleaved,
                emulation,
                self.profile,
            )


class Executable:
    """`data` is the default uniform block, and `bindings` each named block's binding point."""

    def __init__(self, linked: Linked, request: Request | None = None) -> None:
        self.linked = linked
        self.request = request or Request()
        self.data = memoryview(bytearray(linked.defaults))
        self.bindings = [block.binding for block in linked.blocks]
        self.depth_range = linked.depth_range
        self.fed_from: object = None  # The fixed-function state that its built-in uniforms show.
        # The locations that were set before: the call that fits, and the bytes to copy into.
        self.direct: dict[int, tuple[object, memoryview]] = {}
        self.unit_places: dict[int, memoryview] = {}  # Likewise for samplers, to skip repeats.
        self.samplers: list[tuple[int, Sampler]] = [  # By offset in `data`.
            (uniform.offset + element * uniform.array_stride, uniform.type)
            for uniform in linked.uniforms
            if isinstance(uniform.type, Sampler)
            for element in range(uniform.length or 1)
        ]
        self.read_units()

    def variant(self, extra: Sequence[glsl.CompiledShader], emulation: glsl.Emulation) -> Variant:
        """Link the same shaders again, with the stages that they lack and with what state adds."""
        linked = self.request.link(extra, emulation)
        if not linked.ok:
            raise invalid_operation(f"the program cannot run in this state: {linked.log.strip()}")
        return Variant(linked, self)

    def read_units(self) -> None:
        words = self.data.cast("I")
        self.units = [(words[offset // 4], type) for offset, type in self.samplers]

    @property
    def program(self) -> Program:
        assert self.linked.program is not None
        return self.linked.program

    @cached_property
    def locations(self) -> dict[int, tuple[Uniform, int]]:
        """The uniform, and its element, at each location."""
        return {
            uniform.location + element: (uniform, element)
            for uniform in self.linked.uniforms
            if uniform.location >= 0
            for element in range(uniform.length or 1)
        }

    @cached_property
    def uniform_indices(self) -> dict[str, int]:
        """Each uniform's index, by its name without a last `[0]`."""
        return {
            uniform.name.removesuffix("[0]"): index
            for index, uniform in enumerate(self.linked.uniforms)
        }

    def attribute_base(self, location: int) -> Base:
        for port in self.linked.attributes:
            if (
                0
                <= port.location
                <= location
                < port.location + port.type.columns * (port.length or 1)
            ):
                return port.type.base
        return "float"

    def unit_conflict(self, first_unit: int = 0) -> str | None:
        """Say so if samplers of two kinds name the same texture unit."""
        seen: dict[int, Sampler] = {}
        for unit, type in self.units:
            other = seen.setdefault(unit, type)
            if unit >= first_unit and (other.dimension, other.arrayed) != (
                type.dimension,
                type.arrayed,
            ):
                return f"texture unit {unit} serves both a {other} and a {type}; give each its own"
        return None


class Variant(Executable):
    """An executable that draws in the place of the one whose uniforms the client sets."""

    def __init__(self, linked: Linked, original: Executable) -> None:
        super().__init__(linked)
        self.original = original
        indices = {block.name: index for index, block in enumerate(original.linked.blocks)}
        self._blocks = [indices[block.name] for block in linked.blocks]
        sources = {uniform.name: uniform for uniform in original.linked.uniforms}
        runs: list[list[int]] = []  # Of bytes: where they start there, where here, and how many.
        for uniform in linked.uniforms:
            if uniform.location >= 0 and uniform.name in sources:
                there, here = sources[uniform.name].offset, uniform.offset
                size = 4 * uniform.type.size * (uniform.length or 1)
                if runs and there - runs[-1][0] == here - runs[-1][1] == runs[-1][2]:
                    runs[-1][2] += size
                else:
                    runs.append([there, here, size])
        self._copies = [
            (self.data[here : here + size], original.data[there : there + size])
            for there, here, size in runs
        ]
        self._followed_units: object = None

    def follow(self) -> bool:
        """Take the original's uniform values. Return whether samplers may name other units now."""
        for place, source in self._copies:
            place[:] = source
        if self._blocks:
            self.bindings = [self.original.bindings[index] for index in self._blocks]
        if self._followed_units is self.original.units:
            return False
        self._followed_units = self.original.units
        self.read_units()
        return True


NO_EXECUTABLE = Executable(Linked(""))
