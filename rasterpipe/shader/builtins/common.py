"""The common functions (GLSL 4.60, section 8.3)."""

from __future__ import annotations

import math
from collections.abc import Callable

from rasterpipe.jit import maths, value
from rasterpipe.jit.types import BOOL, F32, I32, U32
from rasterpipe.jit.value import Float, Int, Mask, Value, floor, maximum, minimum, select
from rasterpipe.shader.builtins.table import (
    GLSL_130,
    GPU_SHADER5,
    Since,
    componentwise,
    declare,
)

BIT_ENCODING = Since(330, 300, ("GL_ARB_shader_bit_encoding", "GL_ARB_gpu_shader5"))
INTEGER_MIX = Since(450, 310, ("GL_EXT_shader_integer_mix",))

componentwise("genType (genType)")(abs)
componentwise("genType (genType)")(floor)
componentwise("genType (genType)")(value.ceil)
componentwise("genType (genType)", since=GLSL_130)(value.trunc)
componentwise("genType (genType)", since=GLSL_130)(value.round_even)
componentwise("genType (genType)", since=GLSL_130, name="round")(value.round_even)
componentwise("genType (genType, genType, genType)", since=GPU_SHADER5)(value.fma)


@componentwise("genType (genType)")
def sign(x: Value) -> Value:
    if x.type is F32:
        return select(abs(x) > 0.0, value.copysign(1.0, x), 0.0)
    return value.clamp(x, -1, 1)


@componentwise("genType (genType)")
def fract(x: Float) -> Float:
    return x - floor(x)


@componentwise("genType (genType, genType)", "genType (genType, float)")
def mod(x: Float, y: Float) -> Float:
    return x - y * floor(x / y)


@componentwise("genType (genType, out genType)", since=GLSL_130)
def modf(x: Float) -> tuple[Float, Float]:
    return x - value.trunc(x), value.trunc(x)


def _is_number(x: Value) -> bool:
    """Whether it is plain from how x was made that it is never NaN."""
    if x.constant is not None or x.type is not F32:
        return bool(x.constant == x.constant)
    if x.op != "select":
        return False
    condition, if_true, if_false = x.args
    ordered = condition.op == "compare" and condition.detail == "lt"
    compared = ordered and any(if_true is operand for operand in condition.args)
    return compared and if_false.constant is not None and _is_number(if_false)


def _extreme(pick: Callable[[Value, Value], Value], a: Value, b: Value) -> Value:
    """Ignore a NaN operand, which `pick` does only on its left."""
    if _is_number(b):
        return pick(a, b)
    if _is_number(a):
        return pick(b, a)
    return select(b != b, a, pick(a, b))


@componentwise("genType (genType, genType)", "genType (genType, float)")
def min_(a: Value, b: Value) -> Value:
    return _extreme(minimum, a, b)


@componentwise("genType (genType, genType)", "genType (genType, float)")
def max_(a: Value, b: Value) -> Value:
    return _extreme(maximum, a, b)


@componentwise("genType (genType, genType, genType)", "genType (genType, float, float)")
def clamp(x: Value, low: Value, high: Value) -> Value:
    return min_(max_(x, low), high)


@componentwise("genType (genType, genType, genType)", "genType (genType, genType, float)")
def mix(x: Value, y: Value, a: Value) -> Value:
    return select(a, y, x) if a.type is BOOL else x + a * (y - x)


@componentwise("genType (genType, genType)", "genType (float, genType)")
def step(edge: Float, x: Float) -> Float:
    return (x >= edge).to(F32)


@componentwise("genType (genType, genType, genType)", "genType (float, float, genType)")
def smoothstep(edge0: Float, edge1: Float, x: Float) -> Float:
    t = value.clamp((x - edge0) / (edge1 - edge0), 0.0, 1.0)
    return t * (t * value.fma(t, -2.0, 3.0))


@componentwise("genBType (genType)", since=GLSL_130)
def isnan(x: Float) -> Mask:
    return x != x


@componentwise("genBType (genType)", since=GLSL_130)
def isinf(x: Float) -> Mask:
    return abs(x) == math.inf


@componentwise("genIType (genType)", since=BIT_ENCODING)
def float_bits_to_int(x: Float) -> Int:
    return maths.canonical(x).view(I32)


@componentwise("genUType (genType)", since=BIT_ENCODING)
def float_bits_to_uint(x: Float) -> Int:
    return maths.canonical(x).view(U32)


@componentwise("genType (genIType)", since=BIT_ENCODING)
@componentwise("genType (genUType)", since=BIT_ENCODING, name="uintBitsToFloat")
def int_bits_to_float(x: Int) -> Float:
    return x.view(F32)


@componentwise("genType (genType, out genIType)", since=GPU_SHADER5)
def frexp(x: Float) -> tuple[Float, Int]:
    """Denormals count as zero, as the specification allows."""
    bits = maths.canonical(x).view(I32)
    tiny = abs(x) < maths.SMALLEST_NORMAL
    significand = (bits & ~0x7F800000 | 0x3F000000).view(F32)
    return select(tiny, x * 0.0, significand), select(tiny, 0, (bits >> 23 & 255) - 126)


@componentwise("genType (genType, genIType)", since=GPU_SHADER5)
def ldexp(x: Float, exponent: Int) -> Float:
    """Two factors, since one cannot span the whole range."""
    exponent = value.clamp(exponent, -252, 254)
    for part in (exponent >> 1, exponent - (exponent >> 1)):
        x *= (part + 127 << 23).view(F32)
    return x


# GLSL 1.30 brought these, but Mesa has them earlier, and shaders use them.
_SIGNED = Since(110, 300)
for _name in ("abs", "sign"):
    declare(_name, "genIType (genIType)", since=_SIGNED)
for _vector, _scalar, _since in (("genIType", "int", _SIGNED), ("genUType", "uint", GLSL_130)):
    for _other in (_vector, _scalar):
        declare("min", f"{_vector} ({_vector}, {_other})", since=_since)
        declare("max", f"{_vector} ({_vector}, {_other})", since=_since)
        declare("clamp", f"{_vector} ({_vector}, {_other}, {_other})", since=_since)
declare("mix", "genType (genType, genType, genBType)", since=GLSL_130)
for _vector in ("genIType", "genUType", "genBType"):
    declare("mix", f"{_vector} ({_vector}, {_vector}, genBType)", since=INTEGER_MIX)
