"""Loads, stores and calls. Offsets count bytes, and nothing needs to be aligned.

Loads and stores run in the order written; an unused load is dropped. A `fixed` load reads memory
that does not change while the kernel runs and that is readable whatever branch is taken, so it is
shared and hoisted like arithmetic. A `weak` effect is dropped unless a load that names it in
`after` is used.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence

from rasterpipe.jit.graph import current
from rasterpipe.jit.lanes import join, split, transpose_quads
from rasterpipe.jit.types import BOOL, I64, PTR, VOID, Type
from rasterpipe.jit.value import Int, Operand, Pointer, Value, lift, pure, record


def _effect(value: Value, weak: bool = False, after: Sequence[Value] = ()) -> Value:
    value.needs = tuple(after)
    if not weak:
        current().effects.append(value)
    return value


def load(
    pointer: Pointer, type: Type, lanes: int = 1, fixed: bool = False, after: Sequence[Value] = ()
) -> Value:
    assert pointer.type is PTR and type is not BOOL
    if fixed:
        return pure("load", type, (pointer,), lanes=lanes)
    return _effect(record("load", type, (pointer,), lanes=lanes), True, after)


def store(pointer: Pointer, value: Value, weak: bool = False) -> Value:
    """Store the lanes that `value` has now; broadcast it first if a loop may yet widen it."""
    assert pointer.type is PTR and value.type is not BOOL
    return _effect(record("store", VOID, (pointer, value), lanes=value.lanes), weak)


def gather(pointer: Pointer, offsets: Int, type: Type, fixed: bool = False) -> Value:
    """Load each lane from its own offset, which must not be negative."""
    return (pure if fixed else record)("gather", type, (pointer, offsets))


def load_column(pointer: Pointer, offsets: Int, type: Type, lanes: int) -> Value:
    """Load each lane from the vector at its own offset: one load if `offsets` is a scalar."""
    return record("load_column", type, (pointer, offsets), lanes=lanes)


def store_column(pointer: Pointer, offsets: Int, value: Value) -> None:
    """Store each lane into the vector at its own offset."""
    _effect(record("store_column", VOID, (pointer, offsets, value), lanes=value.lanes))


def scalars(value: Value) -> list[Value]:
    """Return each lane as a scalar, through memory, which is quicker than extracting them all."""
    if value.lanes == 1:
        return [value]
    size = value.type.size
    place = stack(value.lanes * size)
    stored = _effect(record("store", VOID, (place, value), "volatile", value.lanes), weak=True)
    return [
        _effect(record("load", value.type, (place + i * size,), lanes=1), True, [stored])
        for i in range(value.lanes)
    ]


def load_rows(pointers: Sequence[Pointer], type: Type) -> list[Value]:
    """Load four 32-bit values at each pointer; vector k has the k-th of each, a lane a pointer."""
    rows = [load(pointer, type, 4) for pointer in pointers]
    return transpose_quads([join(rows[first::4]) for first in range(4)])


def as_rows(columns: Sequence[Value]) -> list[Value]:
    """Turn four vectors into one four-lane row for each of their lanes: `load_rows` in reverse."""
    parts = [split(part, 4) for part in transpose_quads(columns)]
    return [parts[index % 4][index // 4] for index in range(columns[0].lanes)]


def stack(size: int) -> Pointer:
    """Return `size` uninitialised bytes in the kernel's frame, aligned to 64."""
    return record("stack", PTR, (), size, lanes=1)


def table(numbers: Sequence[float], type: Type) -> Pointer:
    """Return the address of a constant array."""
    return pure("table", PTR, (), struct.pack(f"{len(numbers)}{type.code}", *numbers), lanes=1)


def copy(destination: Pointer, source: Pointer, size: Int) -> None:
    call("memcpy", PTR, destination, source, size.to(I64))


def call(
    function: Pointer | str,
    result: Type,
    *operands: Operand,
    weak: bool = False,
    after: Sequence[Value] = (),
) -> Value:
    """Call a C function of scalars: by address, or by the name of a symbol in this process."""
    args = tuple(lift(operand) for operand in operands)
    if isinstance(function, str):
        return _effect(record("call", result, args, function, lanes=1), weak, after)
    return _effect(record("call", result, (function, *args), lanes=1), weak, after)


def atomic(operation: str, pointer: Pointer, operand: Operand) -> Int:
    """Apply "add", "sub", "min", "xchg"... to an integer in memory; return its old value."""
    value = lift(operand)
    return _effect(record("atomic", value.type, (pointer, value), operation, lanes=1))


def load_shared(pointer: Pointer, type: Type) -> Value:
    """Load a scalar that other threads write, and see all that they wrote before it."""
    return record("load", type, (pointer,), "atomic", lanes=1)


def prefetch(pointer: Pointer) -> None:
    call("llvm.prefetch.p0", VOID, pointer, 0, 3, 1)
