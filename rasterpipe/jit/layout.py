"""Records that Python packs and kernels read, described once."""

from __future__ import annotations

import struct
from typing import Any

from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import Type
from rasterpipe.jit.value import Operand, Pointer, Value, lift


class Layout:
    """Named fields, each a scalar or a (type, count) array, aligned as C would."""

    def __init__(self, **fields: Type | tuple[Type, int]) -> None:
        self.types: dict[str, Type] = {}
        self.counts: dict[str, int] = {}  # Of the arrays only.
        self.offsets: dict[str, int] = {}
        codes = "@"
        for name, field in fields.items():
            type, count = field if isinstance(field, tuple) else (field, 1)
            self.types[name] = type
            self.offsets[name] = struct.calcsize(f"{codes}0{type.code}")
            if isinstance(field, tuple):
                self.counts[name] = count
            codes += f"{count}{type.code}"
        widest = max(self.types.values(), key=lambda type: type.size)
        self.struct = struct.Struct(f"{codes}0{widest.code}")  # Takes the fields flat, in order.
        self.size = self.struct.size

    def pack(self, **values: Any) -> bytes:
        """Return the record's bytes. Missing fields, and the rest of a short array, are zero."""
        flat: list[Any] = []
        for name in self.types:
            if name in self.counts:
                given = list(values.pop(name, ()))
                flat += given + [0] * (self.counts[name] - len(given))
            else:
                flat.append(values.pop(name, 0))
        assert not values, f"no such fields: {list(values)}"
        return self.struct.pack(*flat)

    def read(self, buffer: Any, name: str, start: int = 0) -> Any:
        """Return a scalar field of the record that begins at `start` in a Python buffer."""
        return struct.unpack_from(self.types[name].code, buffer, start + self.offsets[name])[0]

    def write(self, buffer: Any, name: str, value: float, start: int = 0) -> None:
        struct.pack_into(self.types[name].code, buffer, start + self.offsets[name], value)

    def at(self, pointer: Pointer, fixed: bool = False) -> Record:
        return Record(self, pointer, fixed)


class Record:
    """A record in a kernel. Reading an attribute loads a scalar field; assigning one stores it."""

    _layout: Layout
    _fixed: bool
    pointer: Pointer

    def __init__(self, layout: Layout, pointer: Pointer, fixed: bool) -> None:
        self.__dict__.update(_layout=layout, pointer=pointer, _fixed=fixed)

    def address(self, name: str, index: Operand = 0) -> Pointer:
        size = self._layout.types[name].size
        return self.pointer + self._layout.offsets[name] + index * size

    def item(self, name: str, index: Operand) -> Value:
        return load(self.address(name, index), self._layout.types[name], fixed=self._fixed)

    def items(self, name: str) -> list[Value]:
        return [self.item(name, index) for index in range(self._layout.counts[name])]

    def __getattr__(self, name: str) -> Value:
        return self.item(name, 0)

    def __setattr__(self, name: str, operand: Operand) -> None:
        value = lift(operand, self._layout.types[name])
        assert value.type is self._layout.types[name], f"{name} cannot hold {value}"
        store(self.address(name), value)
