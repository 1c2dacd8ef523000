"""Cube maps: the face that a direction meets, and the texels beyond a face's edge."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import Float, Int, Mask, clamp, maximum, select

_SIGN = -(2**31)


def _flip(x: Float, sign: Int) -> Float:
    return (x.view(I32) ^ sign).view(F32)


class Face(NamedTuple):
    """Faces count +x, -x, +y, -y, +z, -z (OpenGL 3.3, table 3.19)."""

    is_y: Mask  # Unless `is_z`.
    is_z: Mask
    sign: Int  # The sign bit of the major axis.

    @property
    def number(self) -> Int:
        return select(self.is_z, 4, select(self.is_y, 2, 0)) - (self.sign >> 31)

    def frame(self, vector: Sequence[Float]) -> tuple[Float, Float, Float]:
        """Return a vector's parts along the face's s and t, and outward."""
        x, y, z = vector
        is_y, is_z, sign = self
        s = select(is_z, _flip(x, sign), select(is_y, x, _flip(-z, sign)))
        t = select(is_y & ~is_z, _flip(z, sign), -y)
        return s, t, _flip(select(is_z, z, select(is_y, y, x)), sign)

    def vector(self, s: Float, t: Float, outward: Float) -> list[Float]:
        """The inverse of `frame`."""
        is_y, is_z, sign = self
        major = _flip(outward, sign)
        x = select(is_z, _flip(s, sign), select(is_y, s, major))
        y = select(is_y & ~is_z, major, -t)
        return [x, y, select(is_z, major, _flip(select(is_y, t, -s), sign))]


def face_of(direction: Sequence[Float]) -> Face:
    """On equal magnitudes z beats y, and y beats x."""
    x, y, z = direction
    is_y, is_z = abs(y) >= abs(x), abs(z) >= maximum(abs(x), abs(y))
    return Face(is_y, is_z, select(select(is_z, z, select(is_y, y, x)) < 0.0, _SIGN, 0))


def project(face: Face, direction: Sequence[Float]) -> list[Float]:
    """Return the coordinates on the face, from 0 to 1."""
    s, t, outward = face.frame(direction)
    return [clamp(part * (0.5 / outward) + 0.5, 0.0, 1.0) for part in (s, t)]


def project_gradient(face: Face, direction: Sequence[Float], step: Sequence[Float]) -> list[Float]:
    """Return how the coordinates change when the direction changes by `step`."""
    s, t, outward = face.frame(direction)
    ds, dt, doutward = face.frame(step)
    scale = 0.5 / outward
    growth = doutward * (scale + scale)
    return [(ds - s * growth) * scale, (dt - t * growth) * scale]


def cross_edge(face: Face, x: Int, y: Int, size: Float) -> tuple[Int, Int, Int]:
    """Return the x, y and face of a texel that may lie one step beyond the edge of `face`.

    Texel centres are odd points of a lattice that spans the cube from -size to size. One that is
    over an edge is bent down onto the next face. At a corner the result is merely in range.
    """
    s, t = (2.0 * index.to(F32) + (1.0 - size) for index in (x, y))
    outward = select(maximum(abs(s), abs(t)) > size, size - 1.0, size)
    centre = face.vector(s, t, outward)
    other = face_of(centre)
    s, t, _ = other.frame(centre)
    x, y = (clamp((part + (size - 1.0)) * 0.5, 0.0, size - 1.0).to(I32) for part in (s, t))
    return x, y, other.number
