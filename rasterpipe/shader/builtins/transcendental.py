"""Angle, trigonometry and exponential functions (GLSL 3.30, sections 8.1 and 8.2)."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from rasterpipe.jit import maths
from rasterpipe.jit.folding import represent
from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, const, sqrt
from rasterpipe.shader.builtins.table import ALWAYS, GLSL_130, componentwise

_LIBM_ERROR = 2.0**-42  # Relative: a thousand times a double's last bit.


def _fold(name: str, *operands: Any) -> float:
    """Return a double that rounds to the same float32 on every machine.

    C libraries differ in a double's last bits. Those matter only right beside the middle between
    two float32s, and there we do without the library.
    """
    estimate: float = getattr(math, name)(*operands)
    low, high = (represent(estimate * (1 + error), F32) for error in (-_LIBM_ERROR, _LIBM_ERROR))
    if low == high or math.isnan(estimate):
        return estimate
    from rasterpipe.shader.builtins.exact import nearest_double

    return nearest_double(name, *operands)


def _evaluate(name: str, fast: Callable[..., Float], *operands: Float) -> Float:
    """Constants get the nearest float32, as on llvmpipe, so that `4.0 * atan(1.0)` is pi."""
    if all(operand.constant is not None for operand in operands):
        with suppress(ValueError, OverflowError):
            return const(_fold(name, *[operand.constant for operand in operands]), F32)
    return fast(*operands)


for _names, _since in (
    ("sin cos tan asin acos exp log exp2 log2", ALWAYS),
    ("sinh cosh tanh asinh acosh atanh", GLSL_130),
):
    for _name in _names.split():
        _function = partial(_evaluate, _name, getattr(maths, _name))
        componentwise("genType (genType)", since=_since, name=_name)(_function)
componentwise("genType (genType)")(sqrt)


@componentwise("genType (genType)")
def radians(angle: Float) -> Float:
    return angle * (math.pi / 180)


@componentwise("genType (genType)")
def degrees(angle: Float) -> Float:
    return angle * (180 / math.pi)


@componentwise("genType (genType)", "genType (genType, genType)")
def atan(y: Float, x: Float | None = None) -> Float:
    if x is None:
        return _evaluate("atan", maths.atan, y)
    return _evaluate("atan2", maths.atan2, y, x)


def _power(x: Float, y: Float) -> Float:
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


componentwise("genType (genType, genType)", name="pow")(partial(_evaluate, "pow", _power))


@componentwise("genType (genType)")
def inversesqrt(x: Float) -> Float:
    return 1.0 / sqrt(x)
