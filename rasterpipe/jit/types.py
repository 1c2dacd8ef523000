"""The type of one lane."""

from __future__ import annotations

from typing import Literal


class Type:
    """There is one instance of each, so compare them with `is`."""

    __slots__ = ("bits", "code", "is_float", "is_integer", "llvm", "name", "signed", "size")

    def __init__(self, name: str, kind: Literal["i", "u", "f", ""], bits: int, code: str) -> None:
        self.name = name
        self.bits = bits
        self.size = bits // 8
        self.code = code  # Its letter in the `struct` module.
        self.is_float = kind == "f"
        self.is_integer = kind in ("i", "u")
        self.signed = kind == "i"
        special = {"f16": "half", "f32": "float", "f64": "double", "ptr": "ptr", "void": "void"}
        self.llvm = special.get(name, f"i{bits}")

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> str:
        return self.name.upper()

    def wrap(self, number: int) -> int:
        """Return the integer of this type that has the same low bits."""
        number &= (1 << self.bits) - 1
        return number - (1 << self.bits) if self.signed and number >> (self.bits - 1) else number


I8, U8 = Type("i8", "i", 8, "b"), Type("u8", "u", 8, "B")
I16, U16 = Type("i16", "i", 16, "h"), Type("u16", "u", 16, "H")
I32, U32 = Type("i32", "i", 32, "i"), Type("u32", "u", 32, "I")
I64, U64 = Type("i64", "i", 64, "q"), Type("u64", "u", 64, "Q")
F32, F64 = Type("f32", "f", 32, "f"), Type("f64", "f", 64, "d")
F16 = Type("f16", "f", 16, "e")  # For conversions only, and only where `Target.has_half`.
BOOL = Type("bool", "", 1, "?")
PTR = Type("ptr", "", 64, "Q")
VOID = Type("void", "", 0, "")

UNSIGNED = {8: U8, 16: U16, 32: U32, 64: U64}
