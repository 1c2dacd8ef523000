"""Angles, vectors and matrices in arithmetic that gives the same bits on every machine.

libm's and NumPy's sine, BLAS products and NumPy's sums all depend on the CPU. Only +, -, *, /
and sqrt, which IEEE 754 defines exactly, are used here, in a fixed order.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from rasterpipe.angles import series

Floats = np.ndarray[tuple[int, ...], np.dtype[np.float64]]


def sincos(turns: Any) -> tuple[Floats, Floats]:
    """Return the sine and cosine of an angle in turns, exact at each quarter turn."""
    turns = np.fmod(np.asarray(turns, np.float64), 1.0)
    quarters = np.rint(4 * turns)
    sine, cosine = series((turns - quarters / 4) * math.tau)
    cycle = [sine, cosine, -sine, -cosine]
    quadrant = quarters.astype(np.int64)
    return np.choose(quadrant % 4, cycle), np.choose((quadrant + 1) % 4, cycle)


@cache
def srgb_table() -> np.ndarray[tuple[int, ...], np.dtype[np.float32]]:
    """Return the light that each byte of sRGB stands for."""
    coded = np.arange(256) / 255
    base = (coded + 0.055) / 1.055
    square, root = base * base, np.ones(256)
    for _ in range(16):  # Newton's method for the fifth root, on the way to the power 2.4.
        root = (4 * root + square / (root * root * root * root)) / 5
    return np.where(coded <= 0.04045, coded / 12.92, square * root).astype(np.float32)


def vectors(*components: Any) -> Floats:
    """Stack components, broadcast together, along a last axis."""
    return np.stack(np.broadcast_arrays(*components), axis=-1).astype(np.float64, copy=False)


def dot(a: Floats, b: Floats) -> Floats:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1] + a[..., 2] * b[..., 2]


def cross(a: Floats, b: Floats) -> Floats:
    after, before = [1, 2, 0], [2, 0, 1]
    return a[..., after] * b[..., before] - a[..., before] * b[..., after]


def normalize(v: Floats) -> Floats:
    """Scale vectors to length 1; those of length 0 stay so."""
    length = np.sqrt(dot(v, v))[..., None]
    return v / np.where(length > 0, length, 1.0)


def product(first: Floats, *others: Floats) -> Floats:
    """Multiply matrices, left to right."""
    for other in others:
        total = first[:, :1] * other[0]
        for k in range(1, len(other)):
            total = total + first[:, k : k + 1] * other[k]
        first = total
    return first


def affine(linear: Floats, offset: Any) -> Floats:
    matrix = np.identity(4)
    matrix[:3, :3] = linear
    matrix[:3, 3] = offset
    return matrix


def transformed(matrix: Floats, vectors: Any) -> Floats:
    """Apply a 3x3 matrix to rows of vectors."""
    return dot(np.asarray(vectors, np.float64)[..., None, :], matrix)


def placement(position: Any, degrees: Any, scale: Any) -> Floats:
    """Return the matrix that scales, then turns, then moves."""
    return affine(rotation(degrees) * scale, position)


def rotation(degrees: Any) -> Floats:
    """Return the 3x3 matrix that turns about x, then y, then z."""
    (sx, sy, sz), (cx, cy, cz) = sincos(np.asarray(degrees, np.float64) / 360)
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    return product(about_z, about_y, about_x)


def normal_matrix(linear: Floats) -> Floats:
    """Return the inverse transpose times a positive factor, which a flattened object has too."""
    cofactors = cross(linear[[1, 2, 0]], linear[[2, 0, 1]])
    largest = float(np.abs(cofactors).max()) or 1.0
    return cofactors / (-largest if is_mirrored(linear) else largest)


def is_mirrored(linear: Floats) -> bool:
    return bool(dot(linear[0], cross(linear[1], linear[2])) < 0)


def look_at(position: Any, target: Any, up: Any) -> Floats:
    """Return the view matrix. Looking along `up`, the top of the picture is -z (or else +y)."""
    eye = np.asarray(position, np.float64)
    back = normalize(eye - target)
    sides = (cross(np.asarray(way, np.float64), back) for way in (up, (0, 0, -1), (0, 1, 0)))
    right = normalize(next(side for side in sides if dot(side, side) > 0))
    axes = np.array([right, cross(back, right), back])
    return affine(axes, -dot(axes, eye))


def half_height(fov: float) -> float:
    """Return how far up a camera sees at distance 1, given its vertical angle in degrees."""
    sine, cosine = sincos(fov / 720)
    return float(sine / cosine)


def perspective(fov: float, aspect: float, near: float, far: float) -> Floats:
    zoom = 1 / half_height(fov)
    return np.array(
        [
            [zoom / aspect, 0, 0, 0],
            [0, zoom, 0, 0],
            [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)],
            [0, 0, -1, 0],
        ]
    )


def orthographic(height: float, aspect: float, near: float, far: float) -> Floats:
    scales = np.diag([2 / (height * aspect), 2 / height, 2 / (near - far)])
    return affine(scales, (0, 0, (far + near) / (near - far)))
