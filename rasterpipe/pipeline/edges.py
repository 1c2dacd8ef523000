"""Coverage: the snapped outline of a primitive, its box of pixels, and its edge functions."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from msgspec import Struct

from rasterpipe.jit.types import F64, I32, I64
from rasterpipe.jit.value import Float, Int, clamp, floor, maximum, minimum, round_even
from rasterpipe.pipeline.samples import Positions

SUBPIXEL_BITS = 8
SUBPIXELS = 1 << SUBPIXEL_BITS
# Vertices are under 2**15 pixels apart, so within a tile an edge function moves less than this.
_FAR = 2**30


def snap(length: Float) -> Int:
    return round_even(length * SUBPIXELS).to(I32)


def snap_position(window: Float) -> Int:
    """Return subpixels from the centre of pixel 0."""
    return snap(window) - SUBPIXELS // 2


def sample_offsets(positions: Positions) -> list[tuple[int, int]]:
    """Return subpixels from the pixel's centre."""
    return [(round((x - 0.5) * SUBPIXELS), round((y - 0.5) * SUBPIXELS)) for x, y in positions]


class Edge(Struct):
    """A point is inside if `per_x * (x - self.x) + per_y * (y - self.y) + bias` is not negative."""

    per_x: Int
    per_y: Int
    x: Int
    y: Int

    @property
    def bias(self) -> Int:
        """The fill rule: 0 for a left or a bottom edge, and -1 for the others."""
        return (2 * self.per_x + (self.per_y > 0).to(I32) - 1) >> 31

    def near(self, x: Int, y: Int) -> Int:
        """Return the function at a subpixel position, for an outline that is small around it."""
        return self.per_x * (x - self.x) + self.per_y * (y - self.y) + self.bias

    def exact(self, x: Int, y: Int) -> Int:
        """Return the function at any subpixel position, in 64 bits."""
        across = self.per_x.to(I64) * (x - self.x).to(I64)
        up = self.per_y.to(I64) * (y - self.y).to(I64)
        return across + up + self.bias.to(I64)

    def in_pixels(self, x: int, y: int) -> Int:
        """Return the function with the same sign, but scaled to step by `per_x` each pixel."""
        per_x, per_y = self.per_x.to(F64), self.per_y.to(F64)  # Every step is exact in doubles.
        value = self.bias.to(F64) - (per_x * self.x.to(F64) + per_y * self.y.to(F64))
        if x or y:
            value += per_x * x + per_y * y
        return floor(clamp(value / SUBPIXELS, -_FAR, _FAR)).to(I32)


def best_gain(per_x: Int, per_y: Int, steps: int) -> Int:
    """Return the most that an edge function grows, up to `steps` pixels to the right and up."""
    return (maximum(per_x, 0) + maximum(per_y, 0)) * steps


class Outline:
    """Three clockwise corners in subpixels; a parallelogram has a fourth, opposite the second."""

    def __init__(self, xs: Sequence[Int], ys: Sequence[Int], parallelogram: bool) -> None:
        self.xs, self.ys = list(xs), list(ys)
        if parallelogram:
            self.xs.append(xs[0] + xs[2] - xs[1])
            self.ys.append(ys[0] + ys[2] - ys[1])

    def edges(self) -> list[Edge]:
        corners = list(zip(self.xs, self.ys, strict=True))
        return [
            Edge(next_y - y, x - next_x, x, y)
            for (x, y), (next_x, next_y) in zip(corners, corners[1:] + corners[:1], strict=True)
        ]

    def box(self, positions: Positions, bounds: Sequence[Int]) -> list[Int]:
        """Return the lowest x and y, then the highest, of its pixels within the bounds."""
        low, high = [], []
        for axis, corners in enumerate((self.xs, self.ys)):
            offsets = [offset[axis] for offset in sample_offsets(positions)]
            first = reduce(minimum, corners) + (SUBPIXELS - 1 - max(offsets)) >> SUBPIXEL_BITS
            last = reduce(maximum, corners) - (1 + min(offsets)) >> SUBPIXEL_BITS
            low.append(maximum(first, bounds[axis]))
            high.append(minimum(last, bounds[2 + axis]))
        return low + high
