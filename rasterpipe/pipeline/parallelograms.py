"""The parallelograms that stand for points and lines."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, Int, Mask, const, floor, maximum, select, sqrt
from rasterpipe.pipeline.edges import SUBPIXELS, snap, snap_position
from rasterpipe.pipeline.planes import Plane

Corners = tuple[list[Int], list[Int]]


def point_corners(x: Float, y: Float, size: Float, whole: bool) -> Corners:
    side = snap(size)
    x_at, y_at = snap_position(x), snap_position(y)
    if whole:  # Such a point also breaks ties the other way.
        side = (side + (SUBPIXELS // 2 - 1)) & -SUBPIXELS
        x_at, y_at = x_at + 1, y_at + 1
    left, bottom = x_at - (side >> 1), y_at - (side >> 1)
    return [left, left, left + side], [bottom, bottom + side, bottom + side]


def smooth_line_corners(xs: Sequence[Float], ys: Sequence[Float], width: Float) -> Corners:
    """A multisampled line is a rectangle."""
    along_x, along_y = xs[1] - xs[0], ys[1] - ys[0]
    scale = width * 0.5 / sqrt(along_x * along_x + along_y * along_y)
    return _band(xs, ys, snap(-along_y * scale), snap(along_x * scale))


def lengthened(xs: Sequence[Float], ys: Sequence[Float]) -> tuple[list[Float], list[Float]]:
    """An antialiased line fades out over half a pixel beyond each end, and each side."""
    along_x, along_y = xs[1] - xs[0], ys[1] - ys[0]
    scale = 0.5 / sqrt(along_x * along_x + along_y * along_y)
    x, y = along_x * scale, along_y * scale
    return [xs[0] - x, xs[1] + x], [ys[0] - y, ys[1] + y]


def distances(xs: Sequence[Float], ys: Sequence[Float]) -> list[Plane]:
    """Return the distance from a line's middle across it and along it, then half its length."""
    along_x, along_y = xs[1] - xs[0], ys[1] - ys[0]
    length = sqrt(along_x * along_x + along_y * along_y)
    u, v, zero = along_x / length, along_y / length, const(0, F32)
    x, y = 0.5 - (xs[0] + xs[1]) / 2, 0.5 - (ys[0] + ys[1]) / 2
    return [Plane(-v, u, u * y - v * x), Plane(u, v, u * x + v * y), Plane(zero, zero, length / 2)]


def line_length(xs: Sequence[Float], ys: Sequence[Float], smooth: bool) -> Float:
    """An aliased line is measured along its major axis."""
    along_x, along_y = abs(xs[1] - xs[0]), abs(ys[1] - ys[0])
    return sqrt(along_x * along_x + along_y * along_y) if smooth else maximum(along_x, along_y)


def line_corners(xs: Sequence[Float], ys: Sequence[Float], width: Float) -> Corners:
    """An aliased line is widened along its minor axis, between ends that obey the diamond rule."""
    x_major = abs(xs[1] - xs[0]) >= abs(ys[1] - ys[0])

    def exchange(a: Sequence[Float], b: Sequence[Float]) -> list[Float]:
        return [select(x_major, first, second) for first, second in zip(a, b, strict=True)]

    us, vs = exchange(xs, ys), exchange(ys, xs)
    run, rise = us[1] - us[0], vs[1] - vs[0]
    forward, slope = run > 0.0, rise / run
    for end in (0, 1):
        across = us[end] - floor(us[end]) - 0.5
        moves = _end_moves(
            across, vs[end] - floor(vs[end]), forward, rise, slope, x_major, end == 1
        )
        slide = select(moves, select(forward, -0.5, 0.5) - across, 0.0)
        us[end], vs[end] = us[end] + slide, vs[end] + slide * slope
    half = snap(width) >> 1
    left = select(forward, half, -half)
    return _band(
        exchange(us, vs), exchange(vs, us), select(x_major, 0, -left), select(x_major, left, 0)
    )


def _end_moves(
    across: Float,
    height: Float,
    forward: Mask,
    rise: Float,
    slope: Float,
    x_major: Mask,
    last: bool,
) -> Mask:
    """Return whether an end moves back to its pixel's border, for that pixel to be drawn or not.

    The parallelogram alone takes an end's column if it spans the centre; the diamond-exit rule may
    say otherwise. The end is `across` from the centre on the major axis, and `height` into the
    pixel on the minor. The test for missing the diamond and the ties are measured from llvmpipe.
    """
    in_diamond = abs(across) + abs(height - 0.5) < 0.5
    past = (across > 0.0) == forward
    past_on_minor = (height <= 0.5) == (rise <= 0.0)
    reach = height + across * slope
    misses = (reach <= 0.0) | (reach >= 1.0)
    if last:
        moves = past & (in_diamond | ~past_on_minor & misses)
        from_tip = x_major
    else:
        moves = select(past, in_diamond, ~in_diamond & past_on_minor & misses)
        from_tip = select(x_major, forward | (rise > 0.0), forward & (rise < 0.0))
    return select(across == 0.0, select(in_diamond, ~forward, from_tip), moves)


def _band(xs: Sequence[Float], ys: Sequence[Float], left_x: Int, left_y: Int) -> Corners:
    """Return the corners of a line that is widened both ways by a vector pointing to its left."""
    (x0, x1), (y0, y1) = map(snap_position, xs), map(snap_position, ys)
    return [x0 - left_x, x0 + left_x, x1 + left_x], [y0 - left_y, y0 + left_y, y1 + left_y]
