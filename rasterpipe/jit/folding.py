"""Arithmetic on constants, with the results that the generated code would give."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from ctypes import c_float
from typing import Any

from rasterpipe.jit.types import BOOL, F16, F32, Type


def represent(number: Any, type: Type) -> Any:
    """Return the value of `type` that stands for `number`: rounded, wrapped or truncated."""
    if type is F32:
        return c_float(number).value
    if type is F16:
        too_large = abs(number) >= 65520
        return number * math.inf if too_large else struct.unpack("e", struct.pack("e", number))[0]
    if type.is_float:
        return float(number)
    if type is BOOL:
        return bool(number)
    return type.wrap(int(number)) if math.isfinite(number) else 0


def reinterpret(number: Any, source: Type, result: Type) -> Any:
    return struct.unpack(result.code, struct.pack(source.code, number))[0]


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def quotient(a: int, b: int) -> int:
    """Divide as C does, rounding toward zero."""
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def _fused(a: float, b: float, c: float) -> float:
    """For float32. The product is exact; rounding the sum to odd keeps the second rounding true."""
    product = a * b
    total = product + c
    if not math.isfinite(total):
        return total
    error = math.fsum((product, c, -total))
    if error and not struct.pack("<d", total)[0] & 1:
        return math.nextafter(total, math.copysign(math.inf, error))
    return total


def _whole(rounding: Callable[[float], int]) -> Callable[[float], float]:
    return lambda x: math.copysign(rounding(x), x) if math.isfinite(x) else x


# By LLVM's name. Results pass through `represent`.
RULES: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "fadd": operator.add,
    "fsub": operator.sub,
    "fmul": operator.mul,
    "fdiv": _divide,
    "fneg": operator.neg,
    "sdiv": quotient,
    "udiv": quotient,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "ashr": operator.rshift,
    "lshr": operator.rshift,
    "lt": operator.lt,
    "le": operator.le,
    "eq": operator.eq,
    "ne": operator.ne,
    "smin": min,
    "umin": min,
    "smax": max,
    "umax": max,
    "fabs": abs,
    "copysign": math.copysign,
    "fma": _fused,
    "sqrt": lambda x: math.sqrt(x) if x >= 0 else math.nan,
    "floor": _whole(math.floor),
    "ceil": _whole(math.ceil),
    "trunc": _whole(math.trunc),
    "rint": _whole(round),
    # These three take unsigned operands; the last, 32 bits wide.
    "ctpop": int.bit_count,
    "bit_length": int.bit_length,
    "bitreverse": lambda x: int(f"{x:032b}"[::-1], 2),
}
