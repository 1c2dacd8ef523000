"""Named parameters, and the forms in which glLight, glFog and their like take and return them."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.fixed import state
from rasterpipe.gl.compat.fixed.maths import floats, saturated
from rasterpipe.gl.compat.registry import ENTRIES, VALUES
from rasterpipe.gl.errors import (
    GLError,
    choose,
    invalid_enum,
    invalid_operation,
    invalid_value,
    name_of,
)
from rasterpipe.gl.registry import Answer, Normalized, answer, to_integer
from rasterpipe.gl.signatures import SIGNATURES

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.pipeline.formats import Format

BLACK, WHITE, ZERO = (0.0, 0.0, 0.0, 1.0), (1.0,) * 4, (0.0,) * 4


class Parameter(Struct, frozen=True):
    """A vector, a number, a flag or an enum, as its default is."""

    default: Any
    topics: int = state.OTHER
    choices: Collection[int] = ()  # For an enum.
    low: float = -math.inf
    high: float = math.inf
    also: Collection[float] = ()  # Numbers that it takes outside that range.
    is_color: bool = False
    clamped: bool = False  # It reads back as fragments are clamped.

    def checked(self, name: int, value: float) -> Any:
        if isinstance(self.default, tuple):
            raise GLError(GL.INVALID_ENUM, f"{name_of(name)} is a vector; use the call ending in v")
        if isinstance(self.default, bool):
            return value != 0
        if self.choices:
            if (choice := to_integer(value)) not in self.choices:
                raise invalid_enum(name_of(name), choice, self.choices)
            return choice
        if (value < self.low or value > self.high) and value not in self.also:
            others = "".join(f", or {each:g}" for each in self.also)
            raise invalid_value(
                f"{name_of(name)} is {value}; it must be from {self.low:g} to {self.high:g}{others}"
            )
        return float(value)

    def reader(self, name: int, code: str) -> Callable[[int], Any]:
        """Return what gets the value from a pointer to numbers of a `struct` code."""
        if not isinstance(self.default, tuple):
            return lambda pointer: self.checked(name, *memory.read(pointer, code))
        layout = struct.Struct(f"{len(self.default)}{code}")

        def read(pointer: int) -> tuple[float, ...]:
            return layout.unpack(memory.view(pointer, layout.size))

        if code == "f":
            return read
        if self.is_color:
            return lambda at: tuple(floats([(2 * each + 1) / (2**32 - 1) for each in read(at)]))
        return lambda pointer: tuple(floats(read(pointer)))

    def shown(self, ctx: Context, value: Any) -> Answer:
        if self.clamped and clamps(ctx, GL.CLAMP_FRAGMENT_COLOR):
            value = saturated(value)
        result: Answer = tuple(map(Normalized, value)) if self.is_color else value
        return result


Table = Mapping[int, Parameter]
FRAGMENT_COLOR = Parameter(ZERO, is_color=True, clamped=True)


def color(default: tuple[float, ...], topics: int = state.OTHER) -> Parameter:
    return Parameter(default, topics, is_color=True)


def choice(*choices: int) -> Parameter:
    """The first is the default."""
    return Parameter(choices[0], state.CODE, choices)


def declare_setters(call: str, table: Table, store: Callable[..., None], types: str = "if") -> None:
    """Declare a call's forms. Each ends in `store(ctx, name, value)`, with any owner last."""

    def setter(readers: Mapping[int, Callable[[Any], Any]]) -> Callable[..., None]:
        def owned(ctx: Context, owner: int, name: int, given: Any) -> None:
            store(ctx, name, (readers.get(name) or choose("pname", name, readers))(given), owner)

        def plain(ctx: Context, name: int, given: Any) -> None:
            store(ctx, name, choose("pname", name, readers)(given))

        return owned if len(SIGNATURES[call + "f"]) == len("vIIf") else plain

    for code in types:
        ENTRIES[call + code] = setter({n: partial(each.checked, n) for n, each in table.items()})
        ENTRIES[f"{call}{code}v"] = setter({n: each.reader(n, code) for n, each in table.items()})


def declare_getters(call: str, table: Table, load: Callable[..., Any], types: str = "if") -> None:
    """Declare a query's forms. Each asks `load(ctx, name, owner)`."""

    def getter(code: str) -> Callable[..., None]:
        def get(ctx: Context, owner: int, name: int, output: int) -> None:
            parameter = choose("pname", name, table)
            answer(output, code, parameter.shown(ctx, load(ctx, name, owner)))

        return get

    for code in types:
        ENTRIES[f"{call}{code}v"] = getter(code)


def declare_state(table: Table, bit: int) -> Callable[[Context, int, Any], None]:
    """Declare parameters that have no owner and that glGet returns; return what stores one."""

    def getter(name: int) -> Callable[[Context], Answer]:
        return lambda ctx: table[name].shown(ctx, ctx.compat.fixed.values[name])

    def store(ctx: Context, name: int, value: Any) -> None:
        ctx.compat.fixed.set(name, value, table[name].topics)

    for name, parameter in table.items():
        state.declare(name, parameter.default, bit)
        VALUES[name] = getter(name)
    return store


def color_formats(ctx: Context) -> tuple[Format | None, ...]:
    try:
        return (ctx.target or ctx.images.draw_target()).layout.colors
    except GLError:  # A draw will report it, unless it needs no framebuffer.
        return ()


def clamps(ctx: Context, target: int) -> bool:
    """Return what glClampColor has set, with GL_FIXED_ONLY settled."""
    setting = ctx.compat.fixed.values[target]
    if setting != GL.FIXED_ONLY:
        return bool(setting)
    return not any(each.channels[0].kind == "float" for each in color_formats(ctx) if each)


def active_unit(ctx: Context) -> int:
    unit = ctx.images.active_unit
    if unit not in state.UNITS:
        raise invalid_operation(
            f"texture unit {unit} is active; only the first {len(state.UNITS)} have "
            "fixed-function state"
        )
    return unit
