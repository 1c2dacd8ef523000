"""Angle, trigonometry and exponential functions (GLSL 3.30, sections 8.1 and 8.2)."""

from __future__ import annotations

import math

from rasterpipe.jit import maths
from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, const, sqrt
from rasterpipe.shader.builtins.table import GLSL_130, componentwise

for _name in ("sin", "cos", "tan", "asin", "acos", "exp", "log", "exp2", "log2"):
    componentwise("genType (genType)")(getattr(maths, _name))
for _name in ("sinh", "cosh", "tanh", "asinh", "acosh", "atanh"):
    componentwise("genType (genType)", since=GLSL_130)(getattr(maths, _name))
componentwise("genType (genType)")(sqrt)


@componentwise("genType (genType)")
def radians(angle: Float) -> Float:
    return angle * (math.pi / 180)


@componentwise("genType (genType)")
def degrees(angle: Float) -> Float:
    return angle * (180 / math.pi)


@componentwise("genType (genType)", "genType (genType, genType)")
def atan(y: Float, x: Float | None = None) -> Float:
    return maths.atan(y) if x is None else maths.atan2(y, x)


@componentwise("genType (genType, genType)")
def pow_(x: Float, y: Float) -> Float:
    """Shaders rely on small literal exponents being products, which allow a negative x."""
    match y.constant:
        case 0:
            return const(1, F32)
        case 1:
            return x
        case 2:
            return x * x
        case 3:
            return x * x * x
        case 4:
            return x * x * (x * x)
    return maths.exp2(y) if x.constant == 2 else maths.pow(x, y)


@componentwise("genType (genType)")
def inversesqrt(x: Float) -> Float:
    return 1.0 / sqrt(x)
