"""Transcendental functions of float32, from basic operations, so that every CPU agrees.

The algorithms and coefficients are the ones that llvmpipe evaluates, step for step, because shaders
amplify the last bit: `fract(sin(x) * 43758.5453)` is the usual source of noise.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import (
    Float,
    Mask,
    clamp,
    copysign,
    floor,
    fma,
    lift,
    maximum,
    minimum,
    select,
    sqrt,
)

SMALLEST_NORMAL = 2.0**-126
_SIGN = -(2**31)
_WHOLE = 2.0**23  # Added to a whole number, it leaves that number in the low bits.
_HALF_PI = math.pi / 2
_LOG2_E, _LN_2 = 1.4426950408889634, 0.6931471805599453

# Coefficients are lowest power first. Sine and cosine: Stephen Moshier's Cephes library.
_QUARTER_PI_PARTS = (0.78515625, 2.4187564849853515625e-4, 3.77489497744594108e-8)
_SINE = (-1.6666654611e-1, 8.3321608736e-3, -1.9515295891e-4)
_COSINE = (4.166664568298827e-2, -1.388731625493765e-3, 2.443315711809948e-5)
# Minimax fits from Mesa.
_EXP2 = (1.0, 0.6931530732, 0.240153617044, 0.0558263180533, 0.0089893400905, 0.00187757667519)
_LOG2 = (2.88539009343, 0.961791550404, 0.577440339439, 0.403343858251, 0.406718052499)
_ARCTANGENT = (
    *(0.9999793128310355, -0.3326756418091246, 0.1938924977115610),
    *(-0.1173503194786851, 0.0536813784310406, -0.0121323213173444),
)
# Abramowitz and Stegun, formula 4.4.45.
_ARCCOSINE = (1.5707288, -0.2121144, 0.0742610, -0.0187293)


def horner(x: Float, coefficients: Sequence[float]) -> Float:
    total = lift(coefficients[-1], F32)
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _polynomial(x: Float, coefficients: Sequence[float]) -> Float:
    """Evaluate the odd and even powers apart, which halves the latency."""
    square = x * x
    return fma(horner(square, coefficients[1::2]), x, horner(square, coefficients[::2]))


def _nan_where(mask: Mask, x: Float) -> Float:
    """Set every bit, which takes an `or` where another NaN would take a blend."""
    return (x.view(I32) | select(mask, -1, 0)).view(F32)


def canonical(x: Float) -> Float:
    """Give every NaN the same bits: CPUs differ in the ones that they produce."""
    return select(x == x, x, math.nan)


def _sinusoid(x: Float, is_cosine: bool) -> Float:
    """Within 7e-8 up to |x| = 1e5, and llvmpipe's bits up to 1.3e7. Never beyond ±1."""
    r = abs(x)
    quadrants = floor(r * (2 / math.pi) + (0.5 - 2.0**-25))  # Rounds halves upward, exactly.
    for part in _QUARTER_PI_PARTS:
        r = fma(quadrants, -2 * part, r)
    z = r * r
    sine = fma(horner(z, _SINE) * z, r, r)
    cosine = fma(z, -0.5, horner(z, _COSINE) * z * z) + 1.0
    quadrant = (quadrants + (_WHOLE + is_cosine)).view(I32)
    magnitude = clamp(select(quadrant << 31 < 0, cosine, sine), -1.0, 1.0)
    sign = quadrant << 30 if is_cosine else quadrant << 30 ^ x.view(I32)
    return fma(x, 0.0, (magnitude.view(I32) ^ sign & _SIGN).view(F32))  # NaN unless x is finite.


def sin(x: Float) -> Float:
    return _sinusoid(x, is_cosine=False)


def cos(x: Float) -> Float:
    return _sinusoid(x, is_cosine=True)


def tan(x: Float) -> Float:
    return sin(x) / cos(x)


def exp2(x: Float) -> Float:
    """Relative error 2.5e-7. Results below the normal range are zero."""
    x = maximum(-126.99999, minimum(128.0, x))  # In this order, NaN stays.
    whole = floor(x)
    power = ((whole + (_WHOLE + 127)).view(I32) << 23).view(F32)
    return power * _polynomial(x - whole, _EXP2)


def _log2_of_positive(x: Float) -> Float:
    """Infinity and NaN pass through; the result is arbitrary below the normal range."""
    bits = x.view(I32)
    exponent = ((bits >> 23) - 127).to(F32)
    mantissa = (bits & 0x007FFFFF | 0x3F800000).view(F32)
    y = (mantissa - 1.0) / (mantissa + 1.0)
    return select(x < math.inf, fma(y, _polynomial(y * y, _LOG2), exponent), x)


def log2(x: Float) -> Float:
    """Absolute error 3.5e-7 near 1. Denormals count as zero."""
    result = select(x < SMALLEST_NORMAL, -math.inf, _log2_of_positive(x))
    return _nan_where(x <= -SMALLEST_NORMAL, result)


def exp(x: Float) -> Float:
    return exp2(x * _LOG2_E)


def log(x: Float) -> Float:
    return log2(x) * _LN_2


def pow(x: Float, y: Float) -> Float:
    """Zero if x is zero, whatever y is; NaN if x is negative."""
    result = select(x < SMALLEST_NORMAL, 0.0, exp2(_log2_of_positive(x) * y))
    return _nan_where(x <= -SMALLEST_NORMAL, result)


def _rough_asin(x: Float) -> Float:
    """Absolute error 7e-5."""
    angle = fma(-sqrt(1.0 - abs(x)), horner(abs(x), _ARCCOSINE), _HALF_PI)
    return select(x == 0.0, 0.0, copysign(angle, x))


def acos(x: Float) -> Float:
    return _HALF_PI - _rough_asin(x)


def asin(x: Float) -> Float:
    """Near zero two terms of the Taylor series are closer, up to where the two curves cross."""
    return select(abs(x) < 0.21502245, x * fma(x * x, 1 / 6, 1.0), _rough_asin(x))


def atan(x: Float) -> Float:
    """Absolute error 4e-6."""
    small = abs(x) <= 1.0
    u = select(small, abs(x), 1.0 / abs(x))
    return copysign(fma(u, horner(u * u, _ARCTANGENT), select(small, 0.0, -_HALF_PI)), x)


def atan2(y: Float, x: Float) -> Float:
    """The left half-plane is turned by a right angle, so that the cut lies along y = 0."""
    left = x <= 0.0
    rise, run = select(left, abs(x), y), select(left, y, abs(x))
    reciprocal = 1.0 / run
    slope = select(abs(x) == abs(y), 1.0, abs(rise * reciprocal))
    angle = atan(slope) + select(left, _HALF_PI, 0.0)
    return select(minimum(y, reciprocal) < 0.0, -angle, angle)


def sinh(x: Float) -> Float:
    return 0.5 * (exp(x) - exp(-x))


def cosh(x: Float) -> Float:
    return 0.5 * (exp(x) + exp(-x))


def tanh(x: Float) -> Float:
    x = clamp(x, -10.0, 10.0)  # Beyond this the result is ±1, and the quotient would be NaN.
    return (exp(x) - exp(-x)) / (exp(x) + exp(-x))


def asinh(x: Float) -> Float:
    return copysign(log(abs(x) + sqrt(x * x + 1.0)), x)


def acosh(x: Float) -> Float:
    return log(x + sqrt(x * x - 1.0))


def atanh(x: Float) -> Float:
    return 0.5 * log((1.0 + x) / (1.0 - x))
