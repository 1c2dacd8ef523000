"""The current values that stand in for disabled arrays, and all the forms of glVertexAttrib."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from rasterpipe.device.storage import Storage
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, one_of
from rasterpipe.gl.registry import ENTRIES, Implementation
from rasterpipe.gl.signatures import SIGNATURES
from rasterpipe.limits import MAX_VERTEX_ATTRIBS
from rasterpipe.pipeline.state import AttributeFormat

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

CURRENT_FORMATS = {
    "float": AttributeFormat("f32", 4),
    "int": AttributeFormat("i32", 4, "integer"),
    "uint": AttributeFormat("u32", 4, "integer"),
}
PACKED = GL.INT_2_10_10_10_REV, GL.UNSIGNED_INT_2_10_10_10_REV
_INTEGER_CODES = {"b": "b", "ub": "B", "s": "h", "us": "H", "i": "i", "ui": "I"}
CODES = _INTEGER_CODES | {"f": "f", "d": "d"}  # The `struct` code for each suffix of a call.

# Sets a generic attribute: the context, the index, a `struct` code, and one to four values.
Assign: TypeAlias = Callable[["Context", int, str, Sequence[float]], None]


def completed(code: str, values: Sequence[float]) -> bytes:
    """Return a value's 16 bytes, given its first components."""
    return memory.pack(code, (*values, *(0, 0, 0, 1)[len(values) :]))


class CurrentValue:
    """Draws read it as an array of stride 0, so setting it invalidates nothing."""

    def __init__(self) -> None:
        self.storage = Storage(16)
        self.set("f", ())

    def set(self, code: str, values: Sequence[float]) -> None:
        self.storage.writable(keep=False).data[:] = completed(code, values)

    def get(self, code: str) -> tuple[float, ...]:
        return struct.unpack(f"4{code}", self.storage.readable().data)


def current_value(ctx: Context, index: int) -> CurrentValue:
    if index not in ctx.current_values:
        below("index", index, MAX_VERTEX_ATTRIBS)
        ctx.current_values[index] = CurrentValue()
    return ctx.current_values[index]


def read_current(ctx: Context, index: int, code: str) -> tuple[float, ...]:
    if ctx.core:
        return current_value(ctx, index).get(code)
    return struct.unpack_from(f"4{code}", ctx.compat.current, 16 * index)


def normalize(value: float, bits: int, signed: bool) -> float:
    return max(value / ((1 << bits - signed) - 1), -1.0)


def unpack_word(type: int, normalized: bool, word: int, count: int) -> list[float]:
    """Return the first components of a 2_10_10_10 value."""
    one_of("type", type, PACKED)
    signed = type == GL.INT_2_10_10_10_REV
    values: list[float] = []
    for shift, bits in ((0, 10), (10, 10), (20, 10), (30, 2))[:count]:
        field = word >> shift & (1 << bits) - 1
        field -= signed * (field >> bits - 1 << bits)
        values.append(normalize(field, bits, signed) if normalized else field)
    return values


def setters(assign: Assign) -> dict[str, Implementation]:
    """Return all the forms of glVertexAttrib."""
    forms: dict[str, Implementation] = {}

    def declare(name: str, count: int, code: str, stored: str, normalized: bool) -> None:
        def from_values(ctx: Context, index: int, *values: float) -> None:
            if normalized:
                bits = 8 * struct.calcsize(code)
                values = tuple(normalize(value, bits, code.islower()) for value in values)
            assign(ctx, index, stored, values)

        if name in SIGNATURES:
            forms[name] = from_values
        forms[name + "v"] = lambda ctx, index, values: from_values(
            ctx, index, *memory.read(values, code, count)
        )

    def declare_packed(count: int) -> None:
        def from_word(ctx: Context, index: int, type: int, normalized: int, word: int) -> None:
            assign(ctx, index, "f", unpack_word(type, normalized != 0, word, count))

        forms[f"glVertexAttribP{count}ui"] = from_word
        forms[f"glVertexAttribP{count}uiv"] = lambda ctx, index, type, normalized, at: from_word(
            ctx, index, type, normalized, *memory.read(at, "I")
        )

    for count in range(1, 5):
        declare_packed(count)
        for suffix, code in CODES.items():
            if count == 4 or code in "hfd":
                declare(f"glVertexAttrib{count}{suffix}", count, code, "f", False)
        for suffix, code in _INTEGER_CODES.items():
            if count == 4 or code in "iI":
                stored = "i" if code.islower() else "I"
                declare(f"glVertexAttribI{count}{suffix}", count, code, stored, False)
            if count == 4:
                declare(f"glVertexAttrib4N{suffix}", count, code, "f", True)
    return forms


ENTRIES.update(
    setters(lambda ctx, index, code, values: current_value(ctx, index).set(code, values))
)
