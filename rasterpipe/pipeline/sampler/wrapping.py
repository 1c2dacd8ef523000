"""From one coordinate to texel indices along its axis, for each wrap mode.

Any coordinate, even NaN, gives indices that `confine` brings inside the level.
"""

from __future__ import annotations

from typing import NamedTuple

from rasterpipe.jit.types import I32, U32
from rasterpipe.jit.value import (
    TRUE,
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
from rasterpipe.pipeline.sampler.descriptor import MAX_SIZE, Axis
from rasterpipe.pipeline.sampler.key import Wrap

PERIODIC = ("repeat", "mirrored_repeat")
_ROUNDER = 1.5 * 2**23  # Adding this rounds a number, and leaves it in the low 22 bits.


class Straddle(NamedTuple):
    """The texels `first` and `first + 1`, on either side of a point."""

    first: Int
    weight: Value  # Of the second: a float, or in fixed point the low byte of an integer.
    interior: Mask  # Whether both can be read just where they are, with no wrapping.


def fold(wrap: Wrap, s: Float, period_centre: Float) -> Float:
    """Bring a coordinate into one period. For a mirror that is -1 to 1.

    A repeat's is 0 to 1 in general. For a power of two it is -0.5 to 0.5, which loses no bits of a
    small negative number, and the axis's mask does the rest.
    """
    if wrap == "repeat":
        return maximum(s - floor(s + period_centre), -1.0)
    if wrap == "mirrored_repeat":
        return maximum(s - 2.0 * round_even(s * 0.5), -1.0)
    return s


def _position(wrap: Wrap, s: Float, axis: Axis, offset: Int | None, keep_sign: bool) -> Float:
    """Return a position in texels, near enough to the level to become an integer."""
    u = s * axis.scale
    if offset is not None:
        u += offset.to(s.type)
    if wrap.startswith("mirror") and not keep_sign:
        u = abs(u)
    return u if wrap in PERIODIC else clamp(u, -2.0 * MAX_SIZE, 2.0 * MAX_SIZE)


def nearest(wrap: Wrap, s: Float, axis: Axis, offset: Int | None) -> Int:
    if wrap == "repeat":
        return floor(s * axis.scale).to(I32) & axis.mask
    u = _position(wrap, s, axis, offset, keep_sign=False)
    return (floor(u) if wrap == "clamp_to_border" else u).to(I32)


def _is_interior(index: Int, axis: Axis) -> Mask:
    return index.view(U32) < axis.last.view(U32)


def straddle(wrap: Wrap, s: Float, axis: Axis, offset: Int | None, ordered: bool) -> Straddle:
    """Unless `ordered`, a mirror may exchange the two texels, which blending cannot tell."""
    u = _position(wrap, s, axis, offset, keep_sign=ordered) - 0.5
    index = floor(u).to(I32)
    if wrap == "repeat":
        index &= axis.mask
        return Straddle(index, u - floor(u), index < axis.last)
    return Straddle(index, u - floor(u), _is_interior(index, axis))


def fixed_straddle(wrap: Wrap, s: Float, axis: Axis, offset: Int | None) -> Straddle:
    """Positions are rounded to a 256th of a texel."""
    u = s * axis.fine_scale
    if wrap == "repeat":
        fine = (u + (_ROUNDER - 128)).view(I32) & axis.fine_mask
        return Straddle(fine >> 8, fine, fine >> 8 < axis.last)
    if offset is not None:
        u = round_even(u) + offset.to(s.type) * 256.0
    # At the last texel's centre the next one has no weight, so whatever lies there will do.
    fine = (clamp(u, 128.0, axis.fine_limit) + (2**23 - 128)).view(I32) & 0x7FFFFF
    return Straddle(fine >> 8, fine, TRUE)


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
