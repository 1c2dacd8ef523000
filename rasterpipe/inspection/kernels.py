"""The kernels of a scene or of a program, and choosing among them."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Sequence

from msgspec import Struct

from rasterpipe import scene
from rasterpipe.batch.painter import Painter
from rasterpipe.device.bindings import TargetLayout
from rasterpipe.device.plan import Plan
from rasterpipe.errors import InputError, suggest
from rasterpipe.jit.kernel import Kernel, recording
from rasterpipe.pipeline.formats import FORMATS, Format
from rasterpipe.pipeline.fragment import shade_fragments
from rasterpipe.pipeline.geometry import shade_primitives
from rasterpipe.pipeline.state import AttributeFormat, RenderState
from rasterpipe.pipeline.vertex import Input, shade_vertices
from rasterpipe.shader import ir
from rasterpipe.shader.program import Program, Shader
from rasterpipe.shader.types import locations

_ARRAY_TYPES = {"int": "i32", "uint": "u32"}
_TARGETS = {"float": "rgba8", "int": "rgba32i", "uint": "rgba32ui"}


class Used(Struct, frozen=True):
    """A kernel with the key that it is specialised on."""

    number: int
    kernel: Kernel
    key: Hashable

    @property
    def name(self) -> str:
        return self.kernel.generator.__name__

    @property
    def stage(self) -> str:
        """Its place in the pipeline, which is that of the module that generates it."""
        return self.kernel.generator.__module__.split(".")[2]

    @property
    def shader(self) -> Shader | None:
        return getattr(self.key, "shader", None)

    @property
    def state(self) -> str:
        return _fields(self.key) if isinstance(self.key, Struct) else _brief(self.key or "")

    def __str__(self) -> str:
        return f"kernel {self.number}, {self.name}"


def _fields(key: Struct) -> str:
    """Leave out what is off, absent or empty."""
    values = ((name, getattr(key, name)) for name in key.__struct_fields__)
    return " ".join(
        name if value is True else f"{name}={_brief(value)}"
        for name, value in values
        if value is not False and value not in (None, (), "")
    )


def _brief(value: object) -> str:
    match value:
        case Shader():
            return value.digest[:8]
        case Format():
            return value.name or "packed"
        case Struct():
            return f"({_fields(value)})"
        case tuple() if len(value) > 2 and len(set(value)) == 1:
            return f"{len(value)}x{_brief(value[0])}"
        case tuple():
            return f"[{' '.join(map(_brief, value))}]"
    return str(value)


def _numbered(pairs: Iterable[tuple[Kernel, Hashable]]) -> list[Used]:
    return [Used(number, *pair) for number, pair in enumerate(pairs, 1)]


def of_scene(loaded: scene.Scene) -> list[Used]:
    """Draw the first frame. This process must not have drawn before, or some will be missing."""
    painter = Painter("rasterpipe")
    with recording() as used:
        painter.draw(loaded, 0, ["color"])
    painter.close()
    # Shaders first; otherwise by name, since the order of use may depend on the machine.
    order = {shade_vertices: "0", shade_primitives: "1", shade_fragments: "2"}
    return _numbered(sorted(used, key=lambda pair: order.get(pair[0], pair[0].generator.__name__)))


def _bases(shader: Shader, space: ir.Space) -> dict[int, tuple[str, int]]:
    """Return the base type and the size of what each location holds."""
    return {
        variable.location + offset: (part.base, part.rows)
        for variable in shader.module().variables
        if variable.space == space and variable.location is not None
        for offset, part in enumerate(locations(variable.type))
    }


def of_program(program: Program, stages: Collection[ir.Stage]) -> list[Used]:
    """Return the kernels of these stages, for a draw with the default state and 32-bit arrays."""
    written = _bases(program.fragment, "output") if program.fragment else {}
    colors = tuple(
        FORMATS[_TARGETS[written.get(slot, ("float", 4))[0]]]
        for slot in range(max(written, default=0) + 1)
    )
    sets_depth = program.fragment is not None and "FragDepth" in program.fragment.outputs
    depth = FORMATS["d32f"] if sets_depth else None
    layout = TargetLayout(colors, depth, "d" * sets_depth, 1, 1, False, 1)
    state = RenderState(depth_test="less" if sets_depth else None)
    geometry_layout = program.geometry_layout
    plan = Plan(program, state, layout, geometry_layout.input if geometry_layout else "triangles")
    read = _bases(program.vertex, "input")
    inputs = tuple(
        Input(location, _array_format(*read.get(location, ("float", 4))), False)
        for location in program.attributes
    )
    row, fragment_inputs = plan.row(False)
    vertex, geometry = plan.shader_keys(inputs, row)
    _, fragment = plan.tile_keys(fragment_inputs)
    kernels: dict[ir.Stage, tuple[Kernel, Hashable]] = {
        "vertex": (shade_vertices, vertex),
        "geometry": (shade_primitives, geometry),
        "fragment": (shade_fragments, fragment),
    }
    return _numbered(pair for stage, pair in kernels.items() if stage in stages and pair[1])


def _array_format(base: str, count: int) -> AttributeFormat:
    if base in _ARRAY_TYPES:
        return AttributeFormat(_ARRAY_TYPES[base], count, "integer")
    return AttributeFormat("f32", count)


def choose(kernels: Sequence[Used], words: Sequence[str]) -> list[Used]:
    """Return the kernels that any word names: by number, name or stage, or "all"."""
    labels = {each.number: {str(each.number), each.name, each.stage, "all"} for each in kernels}
    known = {label for each in labels.values() for label in each}
    for word in words:
        if word not in known:
            hint = suggest(word, [label for label in known if not label.isdigit()])
            hint = f"; the numbers go from 1 to {len(kernels)}" if word.isdigit() else hint
            raise InputError(f'there is no kernel "{word}"{hint}')
    return [each for each in kernels if not labels[each.number].isdisjoint(words)]
