"""Number encodings that pixel formats use: small floats, shared exponents and sRGB."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.graph import ACTIVE
from rasterpipe.jit.types import F16, F32, I32, U16, U32
from rasterpipe.jit.value import Float, Int, clamp, fma, maximum, minimum, round_even, select, sqrt

_REBIAS = (127 - 15) << 23  # Small floats have five exponent bits.
_INFINITY = 0x7F800000
_SHARED_MAXIMUM = 511 / 512 * 2**16


def _has_half(value: Int | Float) -> bool:
    return value.constant is None and ACTIVE.get().target.has_half


def _mantissa_bits(bits: int) -> int:
    """Only the 16-bit float has a sign."""
    return bits - 5 - (bits == 16)


def from_small_float(field: Int, bits: int) -> Float:
    """Widen a float of 16, 11 or 10 bits."""
    mantissa = _mantissa_bits(bits)
    if _has_half(field):
        return (field << (10 - mantissa)).to(U16).view(F16).to(F32)
    magnitude = (field & 0x7FFF).view(I32)
    moved = magnitude << (23 - mantissa)
    normal = select(magnitude >= 31 << mantissa, moved | _INFINITY, moved + _REBIAS)
    denormal = (magnitude.to(F32) * 2.0 ** (-14 - mantissa)).view(I32)
    sign = ((field & 0x8000) << 16).view(I32)
    return (select(magnitude < 1 << mantissa, denormal, normal) | sign).view(F32)


def to_small_float(x: Float, bits: int, nearest: bool) -> Int:
    """Narrow to 16, 11 or 10 bits, rounding toward zero unless `nearest`."""
    mantissa = _mantissa_bits(bits)
    infinity = 31 << mantissa
    if bits == 16 and _has_half(x):
        half = x.to(F16)
        field = half.view(U16).to(U32)
        if not nearest:
            field -= (abs(half.to(F32)) > abs(x)).to(U32)
    else:
        size = abs(x) if bits == 16 else maximum(x, 0.0)
        dropped = 23 - mantissa
        raw = size.view(I32) - _REBIAS
        tiny = minimum(size, 1.0) * 2.0 ** (14 + mantissa)
        if nearest:
            raw += (1 << (dropped - 1)) - 1 + (raw >> dropped & 1)
            tiny = round_even(tiny)
        largest = infinity if nearest and bits == 16 else infinity - 1
        finite = select(size < 2.0**-14, tiny.to(I32), minimum(raw >> dropped, largest))
        field = select(size.view(I32) == _INFINITY, infinity, finite).view(U32)
        if bits == 16:
            field |= x.view(U32) >> 16 & 0x8000
    return select(x == x, field, infinity | 1 << (mantissa - 1))


def _power_of_two(exponent: Int) -> Float:
    return ((exponent + 127) << 23).view(F32)


def from_shared_exponent(mantissa: Int, word: Int) -> Float:
    """One channel of RGB9_E5."""
    return mantissa.view(I32).to(F32) * _power_of_two((word >> 27).view(I32) - 24)


def to_shared_exponent(rgb: Sequence[Float]) -> Int:
    """The whole RGB9_E5 word, as in section 3.8.3 of the OpenGL 3.3 specification."""
    red, green, blue = (clamp(x, 0.0, _SHARED_MAXIMUM) for x in rgb)
    # Rounding the largest to nine bits first carries into its exponent where that is needed.
    largest = maximum(maximum(red, green), blue).view(I32) + (1 << 14)
    exponent = maximum((largest >> 23) - 127, -16) + 16
    doubled_scale = _power_of_two(25 - exponent)
    word = exponent << 27
    for position, x in enumerate((red, green, blue)):
        word |= ((x * doubled_scale).to(I32) + 1 >> 1) << 9 * position
    return word.view(U32)


def from_srgb(byte: Int) -> Float:
    """llvmpipe's cubic fit to the sRGB curve, which it misses by up to 1.2e-3."""
    k = byte.view(I32).to(F32)
    even = fma(k * k, 0.6935 / 255**2, 0.0023)
    odd = fma(k * k, 0.3012 / 255**3, 0.0030 / 255)
    return select(k <= 15.0, k * (1 / (12.6 * 255)), fma(odd, k, even))


def to_srgb(linear: Float) -> Int:
    """llvmpipe's fit to the inverse curve: within one step, and it undoes `from_srgb`."""
    x = clamp(linear, 0.0, 1.0)
    root = sqrt(x)
    scale = 1.0622 * 255
    curve = sqrt(sqrt(x * root)) * (0.675 * scale) + fma(root, 0.325 * scale, -0.062 * 255)
    return round_even(select(x <= 0.0031308, x * (12.92 * 255), curve)).to(I32).view(U32)
