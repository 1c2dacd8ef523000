"""Linking the two ends of a program: vertex attributes and fragment outputs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TypeVar

from rasterpipe import limits
from rasterpipe.glsl.diagnostics import LinkError
from rasterpipe.glsl.reflection import Port
from rasterpipe.glsl.slots import Slots
from rasterpipe.glsl.stages import LinkedStage
from rasterpipe.glsl.symbols import Symbol, innermost
from rasterpipe.shader import ir
from rasterpipe.shader.types import Array, Numeric, Type

T = TypeVar("T")


def port(name: str, type: Type, location: int | None = None, index: int = 0) -> Port:
    element = innermost(type)
    assert isinstance(element, Numeric)
    length = type.size // element.size if isinstance(type, Array) else 0
    return Port(name, element, length, -1 if location is None else location, index)


def locations(each: Port) -> range:
    count = each.type.columns * (each.length or 1)
    return range(each.location, each.location + count) if each.location >= 0 else range(0)


def _ports(symbols: list[Symbol]) -> tuple[Port, ...]:
    variables = (symbol.variable for symbol in symbols)
    return tuple(port(v.name, v.type, v.location, v.index) for v in variables)


def _width(variable: ir.Variable) -> int:
    return len(locations(port("", variable.type, 0)))


def _bound(bindings: Mapping[str, T], symbol: Symbol) -> T | None:
    return bindings.get(symbol.name, bindings.get(f"{symbol.name}[0]"))


def _place_the_rest(symbols: list[Symbol], slots: Slots) -> None:
    """The widest go first, so that they find room."""
    waiting = [
        s.variable for s in symbols if s.variable.location is None and not s.variable.builtin
    ]
    for variable in sorted(waiting, key=_width, reverse=True):
        variable.location = slots.take(variable.name, _width(variable))


def link_attributes(stage: LinkedStage, bindings: Mapping[str, int]) -> tuple[Port, ...]:
    slots = Slots("attribute location", limits.MAX_VERTEX_ATTRIBS)
    active = [symbol for symbol in stage.of("input") if symbol in stage.active]
    for symbol in active:
        variable = symbol.variable
        location = symbol.layout.get("location", _bound(bindings, symbol))
        if location is not None and not variable.builtin:
            may_alias = not (stage.es and stage.version >= 300)
            variable.location = slots.claim(variable.name, location, _width(variable), may_alias)
    if any(symbol.name == "gl_Vertex" for symbol in active):
        slots.claim("gl_Vertex", 0, 1, may_alias=True)
    _place_the_rest(active, slots)
    return _ports(active)


def link_outputs(stage: LinkedStage, bindings: Mapping[str, tuple[int, int]]) -> tuple[Port, ...]:
    colours = [s for s in stage.of("output") if s.variable.builtin != "FragDepth"]
    written = [symbol.name for symbol in colours if symbol.written]
    if len(written) > 1 and any(name.startswith("gl_") for name in written):
        raise LinkError(f"the fragment shaders cannot write all of {', '.join(written)}")
    all_located = all("location" in symbol.layout for symbol in colours)
    if stage.es and stage.version >= 300 and len(colours) > 1 and not all_located:
        raise LinkError("with several fragment outputs, each needs a 'layout(location = ...)'")

    sources = (
        Slots("output location", limits.MAX_DRAW_BUFFERS),
        Slots("dual-source output location", limits.MAX_DUAL_SOURCE_DRAW_BUFFERS),
    )
    placed = []
    for symbol in colours:
        variable, chosen = symbol.variable, _bound(bindings, symbol)
        if "location" in symbol.layout:
            chosen = symbol.layout["location"], symbol.layout.get("index", 0)
        if symbol.name == "gl_FragData":
            variable.location = 0
        elif chosen and not variable.builtin:
            location, variable.index = chosen
            variable.location = sources[variable.index].claim(
                symbol.name, location, _width(variable)
            )
        if symbol in stage.active or chosen:
            placed.append(symbol)
    _place_the_rest(placed, sources[0])
    return _ports(placed)
