"""From one coordinate to texel indices along its axis, for each wrap mode.

Any coordinate, even NaN, gives indices that `confine` brings inside the level.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

from rasterpipe.jit.types import I32, U32
from rasterpipe.jit.value import (
    FALSE,
    Float,
    Int,
    Mask,
    Value,
    clamp,
    floor,
    maximum,
    minimum,
    round_even,
    select,
)
from rasterpipe.limits import MAX_TEXTURE_SIZE
from rasterpipe.pipeline.sampler.descriptor import Axis
from rasterpipe.pipeline.sampler.key import Wrap

Use: TypeAlias = Literal["gather", "finite", "any"]  # The last two blend such texels.

PERIODIC = ("repeat", "mirrored_repeat")
_ROUNDER = 1.5 * 2**23  # Adding this rounds a number, and leaves it in the low 22 bits.


class Straddle(NamedTuple):
    """The texels `first` and `first + 1`, on either side of a point."""

    first: Int
    weight: Value  # Of the second: a float, or in fixed point the low byte of an integer.
    on_edge: Mask  # Whether either lies elsewhere. A repeating image has its first after its last.


def fold(wrap: Wrap, s: Float, period_centre: Float) -> Float:
    """Bring a coordinate into one period. For a mirror that is -1 to 1.

    A repeat's is 0 to 1 in general. For a power of two it is -0.5 to 0.5, which loses no bits of a
    small negative number, and the axis's mask does the rest.
    """
    if wrap == "repeat":
        return s - floor(s + period_centre)
    if wrap == "mirrored_repeat":
        return s - 2.0 * round_even(s * 0.5)
    return s


def _position(wrap: Wrap, s: Float, axis: Axis, offset: Int | None, keep_sign: bool) -> Float:
    u = s * axis.scale
    if offset is not None:
        u += offset.to(s.type)
    if wrap.startswith("mirror") and not keep_sign:
        u = abs(u)
    return clamp(u, 0.0, axis.size) if wrap == "clamp" else u


def _within_reach(wrap: Wrap, u: Float) -> Float:
    """Keep a position near enough to the level to become an integer."""
    u = maximum(u, -2.0 * MAX_TEXTURE_SIZE)  # NaN too.
    return u if wrap in PERIODIC else minimum(u, 2.0 * MAX_TEXTURE_SIZE)


def nearest(wrap: Wrap, s: Float, axis: Axis, offset: Int | None) -> Int:
    u = _within_reach(wrap, _position(wrap, s, axis, offset, keep_sign=False))
    if wrap == "repeat":
        return floor(u).to(I32) & axis.mask
    if wrap == "clamp":
        return minimum(u.to(I32), axis.last)
    return (floor(u) if wrap == "clamp_to_border" else u).to(I32)


def straddle(wrap: Wrap, s: Float, axis: Axis, offset: Int | None, use: Use) -> Straddle:
    """Blending cannot tell if a mirror exchanges the two texels, but gathering can."""
    u = _position(wrap, s, axis, offset, keep_sign=use == "gather")
    # At the last texel's centre the next one has no weight, so any finite value will do.
    stops = wrap == "clamp_to_edge" and use == "finite"
    u = (clamp(u, 0.5, axis.size - 0.5) if stops else _within_reach(wrap, u)) - 0.5
    index, weight = floor(u).to(I32), u - floor(u)
    if wrap == "repeat":
        return Straddle(confine(wrap, index & axis.mask, axis), weight, FALSE)
    return Straddle(index, weight, FALSE if stops else index | axis.last - 1 - index < 0)


def fixed_straddle(wrap: Wrap, s: Float, axis: Axis, offset: Int | None) -> Straddle:
    """Positions are rounded to a 256th of a texel."""
    u = s * axis.fine_scale
    if wrap == "repeat":
        fine = (u + (_ROUNDER - 128)).view(I32) & axis.fine_mask
        return Straddle(confine(wrap, fine >> 8, axis), fine, FALSE)
    if offset is not None:
        u = round_even(u) + offset.to(s.type) * 256.0
    fine = (clamp(u, 128.0, axis.fine_limit) + (2**23 - 128)).view(I32) & 0x7FFFFF
    return Straddle(fine >> 8, fine, FALSE)


def confine(wrap: Wrap, index: Int, axis: Axis) -> Int:
    if wrap == "repeat":  # The mask has made -1 large.
        return minimum(index, axis.last)
    return minimum(index ^ index >> 31 if "mirror" in wrap else maximum(index, 0), axis.last)


def confine_both(wrap: Wrap, index: Int, axis: Axis) -> tuple[Int, Int]:
    first = confine(wrap, index, axis)
    if wrap == "repeat":
        return first, select(first == axis.last, 0, first + 1)
    return first, confine(wrap, index + 1, axis)


def is_outside(index: Int, axis: Axis) -> Mask:
    return index.view(U32) > axis.last.view(U32)
