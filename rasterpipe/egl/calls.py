"""What EGL's entry points are written with. Each raises an error before it changes anything."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable, Collection, Mapping
from typing import TypeVar

from rasterpipe.egl import enums as EGL
from rasterpipe.gl import memory
from rasterpipe.gl.registry import F

T = TypeVar("T")

ENTRIES: dict[str, Callable[..., int | None]] = {}  # They take the calling `Thread` first.
INT, ATTRIB = "i", "q"  # The `struct` codes of EGLint and EGLAttrib.

_MOST_ATTRIBUTES = 1000

# Handles look like pointers, and none comes twice, so a stale one is always noticed.
new_handle = itertools.count(0x10000, 16).__next__


class EGLError(Exception):
    """What `eglGetError` will report."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def entry(function: F) -> F:
    """Declare the entry point that the function is named after."""
    ENTRIES[function.__name__] = function
    return function


def name_of(value: int) -> str:
    names = (name for name, each in vars(EGL).items() if each == value and value >= EGL.SUCCESS)
    return next((f"EGL_{name}" for name in names), f"{value:#x}")


def bad_attribute(name: int) -> EGLError:
    return EGLError(EGL.BAD_ATTRIBUTE, f"this call does not take the attribute {name_of(name)}")


def bad_value(name: int, value: int, code: int = EGL.BAD_ATTRIBUTE) -> EGLError:
    return EGLError(code, f"{name_of(name)} cannot be {name_of(value)}")


def attributes(
    pointer: int, allowed: Mapping[int, Collection[int] | None], code: str = INT
) -> dict[int, int]:
    """Read a list that ends in EGL_NONE. `allowed` has each attribute's values, or None for any."""
    size = struct.calcsize(code)
    found: dict[int, int] = {}
    if not pointer:
        return found
    for at in range(pointer, pointer + 2 * size * _MOST_ATTRIBUTES, 2 * size):
        (name,) = struct.unpack(code, memory.view(at, size))
        if name == EGL.NONE:
            return found
        if name not in allowed:
            raise bad_attribute(name)
        (found[name],) = struct.unpack(code, memory.view(at + size, size))
        if (values := allowed[name]) is not None and found[name] not in values:
            raise bad_value(name, found[name])
    raise EGLError(EGL.BAD_ATTRIBUTE, "the list of attributes does not end in EGL_NONE")


def write(pointer: int, *values: int, code: str = INT) -> bool:
    if not pointer:
        raise EGLError(EGL.BAD_PARAMETER, "the pointer for the result is null")
    memory.write(pointer, code, *values)
    return True


def answer(pointer: int, name: int, values: Mapping[int, int], code: str = INT) -> bool:
    if name not in values:
        raise bad_attribute(name)
    return write(pointer, values[name], code=code)


def write_handles(handles: list[int], pointer: int, room: int, count_pointer: int) -> bool:
    """Write as many as fit and their count, or, with no place for them, count them all."""
    if pointer:
        handles = handles[: max(room, 0)]
    write(count_pointer, len(handles))
    return not (pointer and handles) or write(pointer, *handles, code="Q")
