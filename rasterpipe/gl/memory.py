"""The client's memory. Pointers arrive as integers, and a null one is never followed."""

from __future__ import annotations

import ctypes
import struct
from array import array
from collections.abc import Sequence
from typing import Any

from rasterpipe.device.storage import MEMORY as MEMORY
from rasterpipe.gl.errors import invalid_value, not_negative


def view(pointer: int, size: int) -> memoryview:
    """Return writable bytes, good only until the entry point returns."""
    if size and not pointer:
        raise invalid_value("a pointer is null; pass the address of the data")
    return MEMORY[pointer : pointer + size]


def read(pointer: int, code: str, count: int = 1) -> tuple[Any, ...]:
    """Read an array whose type is one of the `struct` module's codes."""
    not_negative(count=count)
    layout = f"{count}{code}"
    return struct.unpack(layout, view(pointer, struct.calcsize(layout)))


def pack(code: str, values: Sequence[float]) -> bytes:
    """Convert as C does: a double that is too large for a float becomes infinite."""
    return array(code.replace("P", "Q"), values).tobytes()


def write(pointer: int, code: str, *values: float) -> None:
    """Write an array, unless the pointer is null."""
    if pointer:
        data = pack(code, values)
        MEMORY[pointer : pointer + len(data)] = data


def read_bytes(pointer: int, length: int = -1) -> bytes:
    """Read a string, up to its terminator if `length` is negative."""
    if length >= 0:
        return bytes(view(pointer, length))
    view(pointer, 1)
    return ctypes.string_at(pointer)


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def read_string(pointer: int, length: int = -1) -> str:
    return decode(read_bytes(pointer, length))


def read_strings(pointer: int, count: int) -> Sequence[str]:
    return [read_string(address) for address in read(pointer, "P", count)]


def stored_size(text: str) -> int:
    """Return the size that OpenGL reports for a string: with its terminator, or 0 if empty."""
    return len(encode(text)) + 1 if text else 0


def write_string(text: str, size: int, length: int, pointer: int) -> None:
    """Write as much as fits in `size` bytes, and at `length` how much that was."""
    not_negative(bufSize=size)
    data = b""
    if size and pointer:
        data = encode(text)[: size - 1]
        view(pointer, len(data) + 1)[:] = data + b"\0"
    write(length, "i", len(data))
