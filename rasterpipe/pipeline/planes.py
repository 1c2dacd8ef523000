"""Planes: how a value given at the vertices varies over the screen, by llvmpipe's exact recipe."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, const, fma, select
from rasterpipe.pipeline.state import Shape


class Plane(Struct):
    per_x: Float
    per_y: Float
    origin: Float  # The value at the centre of pixel (0, 0).

    def at(self, x: Float, y: Float) -> Float:
        return fma(self.per_y, y, fma(self.per_x, x, self.origin))


class Basis:
    """The part of a plane that depends only on the unsnapped window positions."""

    def __init__(self, shape: Shape, smooth: bool, xs: Sequence[Float], ys: Sequence[Float]):
        """`smooth` is for a multisampled line; any other varies along its major axis only."""
        self.shape = shape
        self.x, self.y = xs[0] - 0.5, ys[0] - 0.5
        if shape == "point":
            return
        e_x, e_y = xs[0] - xs[1], ys[0] - ys[1]
        if shape == "triangle":
            f_x, f_y = xs[2] - xs[0], ys[2] - ys[0]
            k = 1.0 / (e_x * f_y - e_y * f_x)
            self.f_x, self.f_y = f_x * k, f_y * k
        else:
            if not smooth:
                x_major = abs(e_x) >= abs(e_y)
                e_x, e_y = select(x_major, e_x, 0.0), select(x_major, 0.0, e_y)
            k = 1.0 / (e_x * e_x + e_y * e_y)
        self.e_x, self.e_y = e_x * k, e_y * k

    def plane(self, values: Sequence[Float]) -> Plane:
        if self.shape == "point":
            return Plane(const(0, F32), const(0, F32), values[0])
        a = values[0] - values[1]
        if self.shape == "line":
            per_x, per_y = a * self.e_x, a * self.e_y
        else:
            b = values[2] - values[0]
            per_x, per_y = a * self.f_y - b * self.e_y, b * self.e_x - a * self.f_x
        return Plane(per_x, per_y, values[0] - (per_x * self.x + per_y * self.y))
