"""Where modules declare their entry points and the values that `glGet` returns."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rasterpipe.gl import memory

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

Implementation: TypeAlias = Callable[..., int | None]
Table: TypeAlias = list[Implementation]  # By `tables.INDICES`.
Answer: TypeAlias = float | tuple[float, ...]
F = TypeVar("F", bound=Implementation)

ENTRIES: dict[str, Implementation] = {}
VALUES: dict[int, Callable[[Context], Answer]] = {}
INDEXED_VALUES: dict[int, Callable[[Context, int], Answer]] = {}

_INTEGER_RANGES = {
    "i": (-(2**31), 2**31 - 1),
    "I": (0, 2**32 - 1),
    "q": (-(2**63), 2**63 - 1),
    "Q": (0, 2**64 - 1),
}


def entry(function: F) -> F:
    """Declare the entry point that the function is named after."""
    ENTRIES[function.__name__] = function
    return function


def constants(
    values: Mapping[int, Answer], into: dict[int, Callable[[Context], Answer]] = VALUES
) -> None:
    def constant(value: Answer) -> Callable[[Context], Answer]:
        return lambda ctx: value

    into.update({name: constant(value) for name, value in values.items()})


class Normalized(float):
    """A colour or a depth: an integer query spreads -1 to 1 over the integers' range."""


class Bits(int):
    """A 32-bit mask or index: a signed query gives the same bits."""


def _convert(value: float, code: str) -> Any:
    if code == "B":
        return value != 0
    if code in "fd":
        return float(value)
    if isinstance(value, Bits) and code == "i":
        return value - (value >> 31 << 32)
    if isinstance(value, Normalized):
        value = min(max(value, -1.0), 1.0) * (2**31 - 1)
    low, high = _INTEGER_RANGES[code]
    if isinstance(value, float):
        value = math.floor(min(max(value, low), high) + 0.5) if value == value else 0
    return min(max(value, low), high)


def to_integer(value: float) -> int:
    """Round a number that was given for an integer or an enum."""
    return int(_convert(value, "i"))


def answer(pointer: int, code: str, value: Answer) -> None:
    """Write the result of a query, converted to a `struct` code as section 6.1.2 says."""
    values = value if isinstance(value, tuple) else (value,)
    memory.write(pointer, code, *[_convert(item, code) for item in values])
