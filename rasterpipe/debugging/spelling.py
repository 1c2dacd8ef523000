"""The places and values of a running shader, written as in GLSL."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from rasterpipe.shader import ir
from rasterpipe.shader.types import Array, Numeric, Sampler, Structure, Type, bases, element_of


def number_text(value: float | None) -> str:
    """Use the fewest digits that tell a 32-bit float from all others."""
    return str(np.float32(value) if isinstance(value, float) else value).replace("nan", "NaN")


def own_name(variable: ir.Variable) -> str:
    """Leave out the word that marks the linker's copy of a built-in varying."""
    return variable.name.removeprefix("passed ")


def place_name(place: ir.Expression, indices: Mapping[ir.Index, int] | None = None) -> str:
    """Return a name such as `lights[2].color.xy`. `indices` has the values of run-time ones."""
    match place:
        case ir.Ref():
            return place.variable.name or "..."
        case ir.Constant() if place.type.size == 1:
            return str(place.values[0])
        case ir.Member() if isinstance(place.base.type, Structure):
            return f"{place_name(place.base, indices)}.{place.base.type.fields[place.field].name}"
        case ir.Index():
            index = (indices or {}).get(place, place_name(place.index))
            return f"{place_name(place.base, indices)}[{index}]"
        case ir.Swizzle():
            return some_of(place_name(place.base, indices), place.base.type, place.components)
    return "..."


def some_of(name: str, type: Type, components: Sequence[int]) -> str:
    """Name some components of a vector. A part of a matrix goes by the name of the whole."""
    if not isinstance(type, Numeric) or type.columns > 1 or type.rows == 1:
        return name
    if list(components) == list(range(type.size)):
        return name
    return f"{name}.{''.join('xyzw'[component] for component in components)}"


def _members(type: Type) -> Iterator[tuple[str, Type, int]]:
    """Yield the suffix, type and first component of each field, element or column."""
    if isinstance(type, Structure):
        start = 0
        for field in type.fields:
            yield f".{field.name}", field.type, start
            start += field.type.size
    else:
        element = element_of(type)
        for index, start in enumerate(range(0, type.size, element.size)):
            yield f"[{index}]", element, start


def pieces(
    name: str, type: Type, wanted: Sequence[bool], first: int = 0
) -> Iterator[tuple[str, Type, list[int]]]:
    """Cut the wanted components into vectors and whole matrices: names, types and positions."""
    picked = [number for number in range(type.size) if wanted[first + number]]
    if not picked:
        return
    if isinstance(type, Numeric) and type.columns == 1:
        part = Numeric(type.base, len(picked))
        yield some_of(name, type, picked), part, [first + number for number in picked]
    elif isinstance(type, Numeric | Sampler) and len(picked) == type.size:
        yield name, type, [first + number for number in picked]
    else:
        for suffix, member, start in _members(type):
            yield from pieces(name + suffix, member, wanted, first + start)


def numbers_of(type: Type, words: Sequence[int]) -> list[ir.Scalar]:
    """Return the components that these 32-bit words stand for, which may be only the first."""
    views = {"float": np.float32, "int": np.int32, "uint": np.uint32}
    return [
        bool(word) if base == "bool" else np.uint32(word).view(views[base]).item()
        for base, word in zip(bases(type), words, strict=False)
    ]


def value_text(type: Type, numbers: Sequence[ir.Scalar]) -> str:
    """A float gets just the digits that tell it from its neighbours."""
    if not numbers:
        return "..."
    if isinstance(type, Sampler):
        return f"texture unit {numbers[0]}"
    if isinstance(type, Numeric) and type.size == 1:
        if type.base == "float":
            return number_text(float(numbers[0]))
        return str(numbers[0]).lower()
    parts = [
        value_text(member, numbers[start : start + member.size])
        for _, member, start in _members(type)
        if start < len(numbers)
    ]
    parts += ["..."] * (len(numbers) < type.size)
    return f"[{', '.join(parts)}]" if isinstance(type, Array) else f"({', '.join(parts)})"
