"""Operators, conversions and the vector relational functions (GLSL 3.30, sections 5.9 and 8.6)."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

from rasterpipe.jit.types import BOOL, F32, I32, U32
from rasterpipe.jit.value import Int, Mask, Value, saturate, select
from rasterpipe.shader import ir
from rasterpipe.shader.builtins.table import GLSL_130, Vector, componentwise, declare, typed, whole
from rasterpipe.shader.types import Numeric

LANE_TYPES = {"float": F32, "int": I32, "uint": U32, "bool": BOOL}

_OPERATORS: dict[str, Callable[..., Value]] = {
    "add": operator.add,
    "sub": operator.sub,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "bitand": operator.and_,
    "bitor": operator.or_,
    "bitxor": operator.xor,
    "neg": operator.neg,
    "bitnot": operator.invert,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
for _name, _function in _OPERATORS.items():
    componentwise(name=_name)(_function)

for _name, _function in {
    "lessThan": operator.lt,
    "lessThanEqual": operator.le,
    "greaterThan": operator.gt,
    "greaterThanEqual": operator.ge,
    "equal": operator.eq,
    "notEqual": operator.ne,
}.items():
    componentwise("bvecV (vecV, vecV)", "bvecV (ivecV, ivecV)", name=_name)(_function)
    declare(_name, "bvecV (uvecV, uvecV)", since=GLSL_130)

declare("equal", "bvecV (bvecV, bvecV)")
declare("notEqual", "bvecV (bvecV, bvecV)")
componentwise("bvecV (bvecV)", name="not")(operator.invert)


@componentwise()
def mul(a: Value, b: Value) -> Value:
    """A literal zero absorbs even NaN, as on llvmpipe: shaders switch terms off that way."""
    for zero, other in ((a, b), (b, a)):
        if zero.constant == 0 and other.constant is None:
            return zero
    return a * b


@componentwise()
def div(a: Value, b: Value) -> Value:
    return a / b if a.type is F32 else a // b


@componentwise()
def rem(a: Int, b: Int) -> Int:
    """Undefined for negative operands, whose bits count as unsigned, and for zero: all ones."""
    return select(b == 0, -1, (a.view(U32) % b.view(U32)).view(a.type))


@whole("bool (bvecV)")
def any_(x: Vector) -> Mask:
    return reduce(operator.or_, x)


@whole("bool (bvecV)")
def all_(x: Vector) -> Mask:
    return reduce(operator.and_, x)


@whole()
def eq(a: Vector, b: Vector) -> Mask:
    return all_(list(map(operator.eq, a, b)))


@whole()
def ne(a: Vector, b: Vector) -> Mask:
    return any_(list(map(operator.ne, a, b)))


@typed()
def convert(op: ir.Op, x: Vector) -> Vector:
    assert isinstance(op.type, Numeric)
    type = LANE_TYPES[op.type.base]
    return [saturate(c, type) if c.type is F32 and type.is_integer else c.to(type) for c in x]
