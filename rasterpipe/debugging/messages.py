"""The words for what a check has found, from the details that its kernel kept."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.debugging.spelling import own_name, pieces, place_name
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import name_of
from rasterpipe.gl.images.textures import KINDS, Texture
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.analysis import root, walk
from rasterpipe.shader.probes.base import Subject
from rasterpipe.shader.probes.faults import Fault
from rasterpipe.shader.types import UINT, Numeric, Sampler

if TYPE_CHECKING:
    from rasterpipe.debugging.draws import Draw

_OPERATORS = {"add": "'+'", "sub": "'-'", "mul": "'*'", "matmul": "'*'", "div": "'/'"}
_MOST_NAMES = 4


def describe(
    draw: Draw, module: ir.Module, subject: Subject, fault: Fault, details: list[int]
) -> str:
    what, first = "NaN" if fault == "nan" else "infinity", details[0]
    match subject, fault:
        case ir.Variable() as output, "unwritten":
            end = "at EmitVertex()" if module.stage == "geometry" else "when the shader ends"
            return f"the output {_unset(output, first)} is not set {end}"
        case ir.Variable() as input, "vertex":
            return f"the input '{input.name}' is read from past the end of its buffer"
        case ir.Variable() as variable, _:
            return f"the {variable.space} '{own_name(variable)}' brings {what}"
        case ir.Index() as node, "index":
            index = first % 2**32 if node.index.type == UINT else first
            name, type = place_name(node.base), node.base.type
            whole = type if name.startswith("...") else f"'{name}', which is {type}"
            return f"index {index} is outside {whole}"
        case ir.Expression() as place, "unset":
            return _read_unset(module, place, first)
        case ir.Op() as op, "texel":
            return _outside(draw, op, details)
        case ir.Op() as op, "incomplete":
            reason = _why_incomplete(draw, first)
            return f"{op.name}() uses '{_sampler(draw, first)}', but {reason}"
        case ir.Op() as op, _ if builtins.is_texture(op.name):
            return f"{op.name}() brings {what} from '{_sampler(draw, first)}'"
        case ir.Op() as op, _ if builtins.takes_derivatives(op):
            return f"{op.name}() makes {what} from the neighbouring pixels' values"
        case ir.Op() as op, _:
            return f"{_OPERATORS.get(op.name, f'{op.name}()')} makes {what} from finite operands"
    return f"a constant brings {what}"


def _unset(subject: ir.Variable | ir.Expression, bits: int) -> str:
    """Name the components whose bits are set, or the whole if there are none or no others."""
    picked = [number for number in range(32) if bits >> number & 1]
    if isinstance(subject, ir.Swizzle):
        picked, subject = [subject.components[number] for number in picked], subject.base
    name = own_name(subject) if isinstance(subject, ir.Variable) else place_name(subject)
    wanted = [number in picked for number in range(subject.type.size)]
    names = [f"'{part}'" for part, _, _ in pieces(name, subject.type, wanted)]
    if all(wanted) or not names:
        return f"'{name}'"
    return ", ".join(names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES))


def _read_unset(module: ir.Module, place: ir.Expression, bits: int) -> str:
    variable = root(place)
    for node in walk(module):
        if isinstance(node, ir.Call) and node.result is variable:
            return f"the result of {node.function.name}() is read, but was not set"
    return f"{_unset(place, bits)} is read before it is set"


def _sampler(draw: Draw, slot: int) -> str:
    for uniform in draw.executable.linked.uniforms:
        for element in range(uniform.length or 1) if isinstance(uniform.type, Sampler) else ():
            if uniform.offset + element * uniform.array_stride == slot:
                stem = uniform.name.removesuffix("[0]")
                return f"{stem}[{element}]" if uniform.length else stem
    raise LookupError(f"no sampler is at offset {slot}")


def _outside(draw: Draw, op: ir.Op, details: list[int]) -> str:
    slot, level, levels, *rest = details
    name, sampler, point = _sampler(draw, slot), op.arguments[0].type, op.arguments[1].type
    assert isinstance(sampler, Sampler) and isinstance(point, Numeric)
    if not 0 <= level < levels:
        word = "sample" if sampler.dimension == "2DMS" else "level"
        return f"{op.name}() asks for {word} {level} of '{name}', which has {levels}"
    texel, size = (map(str, rest[start : start + point.size]) for start in (0, point.size))
    whole = f"level {level} of " * (level > 0 and sampler.dimension != "2DMS") + f"'{name}'"
    return f"texel ({', '.join(texel)}) is outside {whole}, whose size is {'x'.join(size)}"


def _why_incomplete(draw: Draw, slot: int) -> str:
    executable, images = draw.executable, draw.ctx.images
    unit, type = executable.units[[offset for offset, _ in executable.samplers].index(slot)]
    kind = next(
        each
        for each in KINDS.values()
        if (each.dimension, each.arrayed) == (type.dimension, type.arrayed)
    )
    texture = images.bound[kind.target][unit]
    if not texture.name and not texture.levels:
        return f"no {name_of(kind.target)} is bound to unit {unit}"
    filter = (images.unit_samplers[unit] or texture).parameters[GL.TEXTURE_MIN_FILTER]
    return f"texture {texture.name} on unit {unit} is incomplete: {_lack(texture, filter)}"


def _lack(texture: Texture, min_filter: int) -> str:
    number = texture.level_range().start
    if texture.kind.dimension == "Buffer":
        return "it has no buffer"
    if texture.whole_level(number) is None:
        if texture.kind.faces > 1 and any(texture.faces(number)):
            return f"the six faces of level {number} are not all there and alike"
        return f"its base level, {number}, has no image"
    if min_filter not in (GL.NEAREST, GL.LINEAR) and texture.mipmaps() is None:
        return f"{name_of(min_filter)} needs mipmaps, and it lacks a full chain of them"
    return "it holds integers, so its filters must be GL_NEAREST"
