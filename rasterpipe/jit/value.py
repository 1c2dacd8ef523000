"""Traced values and their arithmetic.

A value has one lane (a scalar) or several. Operands must have one type; Python numbers take the
type of the other operand, and scalars spread to its lanes. Operations on constants fold, even
when no kernel is being traced, and equal expressions are shared.

Inside a loop, a value that looks scalar may still turn out to have lanes, because a variable is
given them further down. Where the lane count matters, `broadcast` first.
"""

from __future__ import annotations

import math
from collections.abc import Hashable
from typing import Any, TypeAlias

from rasterpipe.jit import folding
from rasterpipe.jit.graph import ACTIVE, Region, current
from rasterpipe.jit.types import BOOL, F32, F64, I16, I32, I64, PTR, U32, UNSIGNED, Type


class Value:
    """One node of a trace. `constant` is its Python value, or None if only known at run time."""

    __slots__ = (
        *("args", "constant", "depth", "detail", "key", "lanes", "live"),
        *("name", "needs", "op", "pure", "region", "type", "widens"),
    )

    def __init__(self, op: str, type: Type, args: tuple[Value, ...], lanes: int, detail: Any):
        self.op = op
        self.type = type
        self.args = args
        self.lanes = lanes
        self.detail = detail
        self.constant: Any = None
        self.key: Hashable = None
        self.region: Region | None = None
        self.needs: tuple[Value, ...] = ()  # Effects that must run if this value is used.
        self.pure = False  # It may be computed wherever its arguments are in reach.
        self.widens = False  # It has as many lanes as its widest argument.
        self.live = False
        self.depth = 0
        self.name = ""

    def __repr__(self) -> str:
        what = self.op if self.constant is None else self.constant
        return f"<{self.lanes} x {self.type}: {what}>"

    def __bool__(self) -> bool:
        raise TypeError("a traced value is not known yet: use `select` or `when`, and & | ~")

    __hash__ = object.__hash__

    def __add__(self, other: Operand) -> Value:
        if self.type is PTR:
            offset = lift(other, I64).to(I64)
            return self if offset.constant == 0 else pure("offset", PTR, (self, offset))
        return _arithmetic("add", self, other)

    def __radd__(self, other: float) -> Value:
        return self + other

    def __sub__(self, other: Operand) -> Value:
        return _arithmetic("sub", self, other)

    def __rsub__(self, other: float) -> Value:
        return const(other, self.type) - self

    def __mul__(self, other: Operand) -> Value:
        return _arithmetic("mul", self, other)

    def __rmul__(self, other: float) -> Value:
        return self * other

    def __truediv__(self, other: Operand) -> Value:
        assert self.type.is_float, "integers divide with //"
        return _arithmetic("div", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return const(other, self.type) / self

    def __floordiv__(self, other: Operand) -> Value:
        """Divide integers, rounding toward zero. x // 0 is 0, or all ones if unsigned."""
        a, b = _alike(self, other)
        signed = a.type.signed
        special = (b == 0) | (b == -1) if signed else b == 0
        divisor = select(special, 1, b)
        if b.constant is None and a.type.bits == 32:  # Exact, and vectors have an instruction.
            quotient = (a.to(F64) / divisor.to(F64)).to(a.type)
        else:
            quotient = _apply("binary", "sdiv" if signed else "udiv", a.type, a, divisor)
        return select(special, a * b if signed else ~b, quotient)

    def __mod__(self, other: Operand) -> Value:
        """What `//` leaves over: it has the sign of `self`, and x % 0 is x."""
        return self - self // other * other

    def __neg__(self) -> Value:
        return _apply("unary", "fneg", self.type, self) if self.type.is_float else 0 - self

    def __abs__(self) -> Value:
        return intrinsic("fabs", self) if self.type.is_float else maximum(self, -self)

    def __and__(self, other: Operand) -> Value:
        return _logic("and", self, other)

    def __or__(self, other: Operand) -> Value:
        return _logic("or", self, other)

    def __xor__(self, other: Operand) -> Value:
        return _logic("xor", self, other)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__

    def __invert__(self) -> Value:
        ones = const(-1, self.type)
        if self.op == "binary" and self.detail == "xor" and self.args[1].key == ones.key:
            return self.args[0]
        return self ^ ones

    def __lshift__(self, count: Operand) -> Value:
        return _shift("shl", self, count)

    def __rlshift__(self, other: int) -> Value:
        return const(other, self.type) << self

    def __rshift__(self, count: Operand) -> Value:
        return _shift("ashr" if self.type.signed else "lshr", self, count)

    def __rrshift__(self, other: int) -> Value:
        return const(other, self.type) >> self

    def __lt__(self, other: Operand) -> Value:
        return _apply("compare", "lt", BOOL, *_alike(self, other))

    def __le__(self, other: Operand) -> Value:
        return _apply("compare", "le", BOOL, *_alike(self, other))

    def __gt__(self, other: Operand) -> Value:
        return lift(other, self.type) < self

    def __ge__(self, other: Operand) -> Value:
        return lift(other, self.type) <= self

    def __eq__(self, other: Operand) -> Value:  # type: ignore[override]
        if self.type is BOOL:
            return ~(self ^ other)
        return _apply("compare", "eq", BOOL, *_alike(self, other))

    def __ne__(self, other: Operand) -> Value:  # type: ignore[override]
        """True for NaN, unlike every other comparison."""
        if self.type is BOOL:
            return self ^ other
        return _apply("compare", "ne", BOOL, *_alike(self, other))

    def to(self, type: Type) -> Value:
        """Convert each lane. A float truncates and must be in range; if unsure, use `saturate`."""
        source = self.type
        if type is source:
            return self
        if type is BOOL:
            return self != 0
        if source is BOOL:
            return select(self, const(1, type), const(0, type))
        if self.constant is not None:
            return const(self.constant, type, self.lanes)
        if source is PTR or type is PTR:
            name = "ptrtoint" if source is PTR else "inttoptr"
        elif source.is_float and type.is_float:
            name = "fpext" if type.bits > source.bits else "fptrunc"
        elif source.is_float:
            name = "fptosi" if type.signed else "fptoui"
        elif type.is_float:
            name = "sitofp" if source.signed else "uitofp"
        elif type.bits == source.bits:
            return self.view(type)
        else:
            name = "trunc" if type.bits < source.bits else "sext" if source.signed else "zext"
        return pure("cast", type, (self,), name)

    def view(self, type: Type) -> Value:
        """Reinterpret the bits. With another lane size, the number of lanes changes to match."""
        if type is self.type:
            return self
        if type.bits != self.type.bits:
            return pure("regroup", type, (self,), lanes=self.lanes * self.type.bits // type.bits)
        if self.constant is not None:
            number = folding.reinterpret(self.constant, self.type, type)
            # A NaN may carry an integer's bits, which a Python float would not keep.
            if number == number or ACTIVE.get(None) is None:
                return const(number, type, self.lanes)
        if self.op == "cast" and self.detail == "bitcast":
            return self.args[0].view(type)
        return pure("cast", type, (self,), "bitcast")


# These names only tell the reader what a value holds.
Float: TypeAlias = Value
Int: TypeAlias = Value
Mask: TypeAlias = Value
Pointer: TypeAlias = Value
Operand: TypeAlias = Value | float


def const(number: float, type: Type, lanes: int = 1) -> Value:
    value = Value("const", type, (), lanes, None)
    value.constant = number = folding.represent(number, type)
    value.key = (type, repr(number), lanes)  # The text tells -0.0 from 0.0.
    return value


TRUE, FALSE = const(True, BOOL), const(False, BOOL)


def lift(operand: Operand, type: Type | None = None) -> Value:
    """Return a value as it is, and a Python number as `type`, or else as BOOL, I32 or F32."""
    if isinstance(operand, Value):
        return operand
    if isinstance(operand, float):
        if type is not None and not type.is_float:
            raise TypeError(f"{operand} is not a {type}")
        return const(operand, type or F32)
    return const(operand, type or (BOOL if isinstance(operand, bool) else I32))


def record(
    op: str, type: Type, args: tuple[Value, ...], detail: Any = None, lanes: int | None = None
) -> Value:
    """Append a node to the trace. Without `lanes`, it works lane by lane on its arguments."""
    trace = current()
    widest = 1
    for arg in args:
        if arg.region is not None and arg.region.closed:
            raise ValueError(f"{arg} is used after its branch or loop: pass it on in a Var")
        if arg.lanes != 1 and arg.lanes != widest:
            if widest != 1 and lanes is None:
                raise TypeError(f"{op} {detail} mixes {widest} lanes with {arg.lanes}")
            widest = arg.lanes
    value = Value(op, type, args, lanes or widest, detail)
    value.widens = lanes is None
    value.region = trace.region
    value.key = len(trace.values)
    trace.values.append(value)
    trace.region.items.append(value)
    return value


def pure(
    op: str, type: Type, args: tuple[Value, ...], detail: Any = None, lanes: int | None = None
) -> Value:
    """Like `record`, for a node without effects: an equal one that is in reach is used again."""
    trace = current()
    key = (op, type, detail, lanes, *[arg.key for arg in args])
    value = trace.shared.get(key)
    if value is None:
        value = trace.shared[key] = record(op, type, args, detail, lanes)
        value.pure = True
        trace.region.shared.append(key)
    return value


def broadcast(operand: Operand, lanes: int) -> Value:
    """Return a value that has `lanes` lanes for certain."""
    value = lift(operand)
    if value.lanes == lanes or lanes == 1:
        return value
    if value.lanes != 1:
        raise TypeError(f"cannot broadcast {value} to {lanes} lanes")
    if value.constant is not None:
        return const(value.constant, value.type, lanes)
    return pure("same", value.type, (value,), lanes=lanes)


def _alike(*operands: Operand) -> list[Value]:
    known = [operand.type for operand in operands if isinstance(operand, Value)]
    type = known[0] if known else lift(operands[0]).type
    for other in known:
        if other is not type:
            raise TypeError(f"operands mix {type} with {other}")
    return [lift(operand, type) for operand in operands]


def _apply(op: str, name: str, type: Type, *args: Value) -> Value:
    for arg in args:
        if arg.constant is None:
            return pure(op, type, args, name)
    if name not in folding.RULES:
        return pure(op, type, args, name)
    number = folding.RULES[name](*[arg.constant for arg in args])
    return const(number, type, max(arg.lanes for arg in args))


def _has_exact_reciprocal(number: float | None) -> bool:
    if number is None:
        return False
    return abs(math.frexp(number)[0]) == 0.5 and 2.0**-126 <= abs(number) <= 2.0**126


def _arithmetic(name: str, left: Value, right: Operand) -> Value:
    a, b = _alike(left, right)
    if a.constant is not None and name in ("add", "mul"):
        a, b = b, a
    is_float = a.type.is_float
    # Adding 0.0 is not among these: it turns -0.0 into 0.0.
    if b.constant == 1 if name in ("mul", "div") else b.constant == 0 and not is_float:
        return broadcast(a, b.lanes)
    if name == "sub" and b.key == (a.type, "0.0", 1):
        return a
    if name == "div" and _has_exact_reciprocal(b.constant):
        return a * (1 / float(b.constant))
    return _apply("binary", "f" * is_float + name, a.type, a, b)


def _logic(name: str, left: Value, right: Operand) -> Value:
    a, b = _alike(left, right)
    assert not a.type.is_float, "view a float as an integer first"
    if a.constant is not None:
        a, b = b, a
    if b.constant is not None:
        ones = folding.represent(-1, b.type)
        if b.constant == (ones if name == "and" else 0):
            return broadcast(a, b.lanes)
        if name != "xor" and b.constant in (0, ones):
            return broadcast(b, a.lanes)
    if a is b and name != "xor":
        return a
    return _apply("binary", name, a.type, a, b)


def _shift(name: str, value: Value, count: Operand) -> Value:
    """Only the low bits of the count matter, so that no shift is undefined."""
    steps = lift(count, value.type).to(value.type) & (value.type.bits - 1)
    if steps.constant == 0:
        return broadcast(value, steps.lanes)
    return _apply("binary", name, value.type, value, steps)


def select(condition: Mask, if_true: Operand, if_false: Operand) -> Value:
    a, b = _alike(if_true, if_false)
    assert condition.type is BOOL
    if condition.constant is not None or a.key == b.key:
        chosen = a if condition.constant else b
        return broadcast(chosen, max(condition.lanes, a.lanes, b.lanes))
    if a.type is BOOL and b.constant is not None:
        return ~condition | a if b.constant else condition & a
    if a.type is BOOL and a.constant is not None:
        return condition | b if a.constant else ~condition & b
    if condition.op == "binary" and condition.args[1].constant is True:  # A negation.
        return broadcast(select(condition.args[0], b, a), condition.lanes)
    return pure("select", a.type, (condition, a, b))


def intrinsic(name: str, *operands: Operand) -> Value:
    """Apply `llvm.<name>` to each lane; its operands and its result share one type."""
    args = _alike(*operands)
    return _apply("intrinsic", name, args[0].type, *args)


def minimum(left: Operand, right: Operand) -> Value:
    """If either is NaN, the result is `right`."""
    a, b = _alike(left, right)
    if a.type.is_float:
        return select(a < b, a, b)
    return intrinsic("smin" if a.type.signed else "umin", a, b)


def maximum(left: Operand, right: Operand) -> Value:
    """If either is NaN, the result is `right`."""
    a, b = _alike(left, right)
    if a.type.is_float:
        return select(a > b, a, b)
    return intrinsic("smax" if a.type.signed else "umax", a, b)


def _is_fraction(x: Value) -> bool:
    """Whether x is some y - floor(y), and so is NaN or from 0 to 1."""
    if x.op != "binary" or x.detail != "fsub":
        return False
    whole, part = x.args
    return part.op == "intrinsic" and part.detail == "floor" and part.args[0] is whole


def clamp(x: Value, low: Operand, high: Operand) -> Value:
    """NaN gives `low`."""
    if _is_fraction(x) and (lift(low, x.type).constant, lift(high, x.type).constant) == (0, 1):
        return maximum(x, low)
    return minimum(maximum(x, low), high)


def fma(a: Operand, b: Operand, c: Operand) -> Float:
    """Return a * b + c, rounded once. Nothing else is ever fused."""
    return intrinsic("fma", a, b, c)


def sqrt(x: Float) -> Float:
    return intrinsic("sqrt", x)


def floor(x: Float) -> Float:
    return intrinsic("floor", x)


def ceil(x: Float) -> Float:
    return intrinsic("ceil", x)


def trunc(x: Float) -> Float:
    return intrinsic("trunc", x)


def round_even(x: Float) -> Float:
    return intrinsic("rint", x)


def copysign(magnitude: Operand, sign: Float) -> Float:
    return intrinsic("copysign", magnitude, sign)


def saturate(x: Float, type: Type = I32) -> Int:
    """Truncate any float32 to I32 or U32: out of range gives the nearest end, and NaN gives 0."""
    low, high = (-(2**31), 2**31 - 1) if type is I32 else (0, 2**32 - 1)
    largest = high + 1 - 2 ** (high.bit_length() - 24)  # The last float32 that is in range.
    inside = clamp(select(x == x, x, 0.0), low, largest).to(type)
    return select(x > largest, high, inside)


def multiply_q15(a: Int, b: Int) -> Int:
    """Return (a * b + 2**14) >> 15, for one whole register of I16 lanes, none of them -2**15."""
    assert a.type is b.type is I16
    if current().target.is_x86 and not current().target.has("ssse3"):
        return (a.to(I32) * b.to(I32) + 2**14 >> 15).to(I16)
    return pure("multiply_q15", I16, (a, b))


def count_ones(x: Int) -> Int:
    return intrinsic("ctpop", x.view(UNSIGNED[x.type.bits])).view(x.type)


def bit_length(x: Int) -> Int:
    """Return the position of the highest set bit plus one, or 0 for 0."""
    bits = x.view(UNSIGNED[x.type.bits])
    if bits.constant is not None:
        return intrinsic("bit_length", bits).view(x.type)
    return x.type.bits - pure("count", x.type, (x,), "ctlz")


def trailing_zeros(x: Int) -> Int:
    """Return the position of the lowest set bit, or the type's width for 0."""
    if x.constant is not None:
        return count_ones(~x & (x - 1))
    return pure("count", x.type, (x,), "cttz")


def reverse_bits(x: Int) -> Int:
    """For 32-bit lanes."""
    return intrinsic("bitreverse", x.view(U32)).view(x.type)
