"""Operators, conversions and the vector relational functions (GLSL 3.30, sections 5.9 and 8.6)."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce

from rasterpipe.jit.flow import Var, when
from rasterpipe.jit.lanes import all_lanes
from rasterpipe.jit.types import F32, I32, U32, Type
from rasterpipe.jit.value import Int, Mask, Value, saturate, select
from rasterpipe.shader import ir
from rasterpipe.shader.builtins.table import GLSL_130, Vector, componentwise, declare, typed, whole
from rasterpipe.shader.cells import LANE_TYPES
from rasterpipe.shader.types import Numeric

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


def _to_integers(floats: Vector, type: Type) -> Vector:
    """Saturating costs several instructions, and floats that need it are rare."""
    if type is not I32 or any(x.constant is not None for x in floats):
        return [saturate(x, type) for x in floats]
    results = [Var(x.to(type)) for x in floats]
    in_range = reduce(operator.and_, [abs(x) < 2.0**31 for x in floats])
    with when(~all_lanes(in_range), rare=True):
        for result, x in zip(results, floats, strict=True):
            result.value = saturate(x, type)
    return [result.value for result in results]


@typed()
def convert(op: ir.Op, x: Vector) -> Vector:
    assert isinstance(op.type, Numeric)
    type = LANE_TYPES[op.type.base]
    if x[0].type is F32 and type.is_integer:
        return _to_integers(x, type)
    return [c.to(type) for c in x]
