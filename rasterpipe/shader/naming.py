"""Names from the GLSL for traced values. They are kept only for code that is to be read."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.graph import current
from rasterpipe.jit.value import Value
from rasterpipe.shader import ir
from rasterpipe.shader.cells import Cells, Fixed, Registers
from rasterpipe.shader.types import Array, Structure, Type, element_of


def stored(variable: ir.Variable | None, cells: Cells) -> None:
    """Name what a variable holds, now that it has been declared or assigned to."""
    if current().names is None or variable is None:
        return
    if isinstance(cells, Fixed):
        _name(variable.name, _endings(variable.type), cells.values)
    elif isinstance(cells, Registers):
        _name(variable.name, _endings(variable.type), [each.latest for each in cells.variables])


def evaluated(node: ir.Expression, values: list[Value]) -> list[Value]:
    """Name the values of an expression, if it is a variable or a part of one, and return them."""
    if current().names is None:
        return values
    if isinstance(node, ir.Swizzle):
        endings = _endings(node.base.type)
        _name(_path(node.base), [endings[component] for component in node.components], values)
    else:
        _name(_path(node), _endings(node.type), values)
    return values


def _path(node: ir.Expression) -> str:
    match node:
        case ir.Ref():
            return node.variable.name
        case ir.Member() if isinstance(node.base.type, Structure) and (base := _path(node.base)):
            return f"{base}.{node.base.type.fields[node.field].name}"
        case ir.Index():
            return _path(node.base)
    return ""


def _name(stem: str, endings: Sequence[str], values: Sequence[Value]) -> None:
    names = current().names
    if stem and names is not None:
        for value, ending in zip(values, endings, strict=True):
            if value.region is not None:  # The trace keeps these alive, so their ids last.
                names.setdefault(id(value), stem + ending)


def _endings(type: Type) -> list[str]:
    """Return how each flat component is reached, as in `.1.colour.x`."""
    if isinstance(type, Structure):
        return [f".{field.name}{end}" for field in type.fields for end in _endings(field.type)]
    if not isinstance(type, Array):
        if type.size == 1:
            return [""]
        if element_of(type).size == 1:
            return [f".{letter}" for letter in "xyzw"[: type.size]]
    inner = _endings(element_of(type))
    return [f".{index}{end}" for index in range(type.size // len(inner)) for end in inner]
