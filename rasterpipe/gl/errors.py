"""OpenGL errors. An entry point raises one before it has changed anything."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import TypeVar

from rasterpipe.gl import enums as GL

T = TypeVar("T")

_MOST_CHOICES_LISTED = 12


class GLError(Exception):
    """What `glGetError` will report. The message says why, and how to mend it."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class RoutineError(GLError):
    """One that correct programs provoke and handle, and so deserves no warning."""


class ContextLost(RuntimeError):
    """Results were asked of a context whose work was cut short."""


@cache
def _names() -> dict[int, str]:
    named = {value: name for name, value in reversed(vars(GL).items()) if name.isupper()}
    return {value: name for value, name in named.items() if not name.endswith("_BIT")}


def name_of(value: int) -> str:
    """Spell an enum for a message. Small values have too many meanings to name."""
    name = _names().get(value) if value >= 0x100 else None
    return f"GL_{name}" if name else f"{value:#06x}"


def invalid_enum(parameter: str, value: int, choices: Iterable[int] = ()) -> GLError:
    listed = [name_of(choice) for choice in choices]
    advice = "see the OpenGL 3.3 core specification for the values that this call takes"
    if 0 < len(listed) <= _MOST_CHOICES_LISTED:
        advice = f"use one of {', '.join(listed)}"
    return GLError(GL.INVALID_ENUM, f"{parameter} cannot be {name_of(value)}; {advice}")


def invalid_value(message: str) -> GLError:
    return GLError(GL.INVALID_VALUE, message)


def invalid_operation(message: str) -> GLError:
    return GLError(GL.INVALID_OPERATION, message)


def out_of_memory(what: str) -> GLError:
    return GLError(GL.OUT_OF_MEMORY, f"there is no memory for {what}; ask for less")


def choose(parameter: str, value: int, table: Mapping[int, T]) -> T:
    """Return what an enum means in a table, or raise INVALID_ENUM."""
    try:
        return table[value]
    except KeyError:
        raise invalid_enum(parameter, value, table) from None


def one_of(parameter: str, value: int, choices: Collection[int]) -> int:
    if value not in choices:
        raise invalid_enum(parameter, value, choices)
    return value


def not_negative(**values: int) -> None:
    for parameter, value in values.items():
        if value < 0:
            raise invalid_value(f"{parameter} is {value}; it must not be negative")


def below(parameter: str, value: int, limit: int) -> None:
    if not 0 <= value < limit:
        advice = f"it must be from 0 to {limit - 1}" if limit else "there is nothing to choose from"
        raise invalid_value(f"{parameter} is {value}; {advice}")
