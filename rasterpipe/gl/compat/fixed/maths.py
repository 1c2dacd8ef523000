"""Matrices of 16 floats, column by column, in arithmetic that has the same bits on every machine.

Each result is rounded to float32, so a matrix that is read back and loaded again draws the same.
"""

from __future__ import annotations

import math
from array import array
from collections.abc import Sequence
from typing import TypeAlias

from rasterpipe.angles import series

Matrix: TypeAlias = "array[float]"
Vector: TypeAlias = Sequence[float]


def floats(values: Vector) -> Matrix:
    return array("f", values)


IDENTITY = floats([row == column for column in range(4) for row in range(4)])


def sincos(degrees: float) -> tuple[float, float]:
    """Return the sine and the cosine, exact at each quarter turn."""
    if not math.isfinite(degrees):
        return math.nan, math.nan
    degrees = math.fmod(degrees, 360.0)
    quarters = round(degrees / 90)
    sine, cosine = series((degrees - 90 * quarters) * (math.pi / 180))
    cycle = sine, cosine, -sine, -cosine
    return cycle[quarters % 4], cycle[(quarters + 1) % 4]


def saturated(values: Vector) -> list[float]:
    return [min(max(value, 0.0), 1.0) for value in values]


def normalized(x: float, y: float, z: float) -> tuple[float, float, float]:
    length = math.sqrt(x * x + y * y + z * z) or 1.0
    return x / length, y / length, z / length


def transform(matrix: Vector, vector: Vector) -> list[float]:
    a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3 = matrix
    x, y, z, w = vector
    return [
        a0 * x + b0 * y + c0 * z + d0 * w,
        a1 * x + b1 * y + c1 * z + d1 * w,
        a2 * x + b2 * y + c2 * z + d2 * w,
        a3 * x + b3 * y + c3 * z + d3 * w,
    ]


def product(left: Vector, right: Vector) -> Matrix:
    """It is `transform` for each column, written out because every draw waits for it."""
    a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3 = left
    result: list[float] = []
    for x, y, z, w in right[:4], right[4:8], right[8:12], right[12:]:
        result += (
            a0 * x + b0 * y + c0 * z + d0 * w,
            a1 * x + b1 * y + c1 * z + d1 * w,
            a2 * x + b2 * y + c2 * z + d2 * w,
            a3 * x + b3 * y + c3 * z + d3 * w,
        )
    return array("f", result)


def translated(matrix: Matrix, x: float, y: float, z: float) -> Matrix:
    return matrix[:12] + floats(transform(matrix, (x, y, z, 1.0)))


def scaled(matrix: Matrix, x: float, y: float, z: float) -> Matrix:
    a0, a1, a2, a3, b0, b1, b2, b3, c0, c1, c2, c3, d0, d1, d2, d3 = matrix
    result = [a0 * x, a1 * x, a2 * x, a3 * x, b0 * y, b1 * y, b2 * y, b3 * y]
    result += c0 * z, c1 * z, c2 * z, c3 * z, d0, d1, d2, d3
    return array("f", result)


def rotated(matrix: Matrix, degrees: float, x: float, y: float, z: float) -> Matrix:
    if not (x or y or z):
        return matrix
    s, c = sincos(degrees)
    x, y, z = normalized(x, y, z)
    t = 1 - c
    axes = (
        *(t * x * x + c, t * x * y + s * z, t * x * z - s * y, 0.0),
        *(t * x * y - s * z, t * y * y + c, t * y * z + s * x, 0.0),
        *(t * x * z + s * y, t * y * z - s * x, t * z * z + c, 0.0),
    )
    return product(matrix, (*axes, 0.0, 0.0, 0.0, 1.0))


def transposed(matrix: Matrix) -> Matrix:
    return matrix[0::4] + matrix[1::4] + matrix[2::4] + matrix[3::4]


def inverse(matrix: Matrix) -> Matrix:
    """Eliminate with the largest pivots. A singular matrix gives the identity, as in Mesa."""
    rows = [[*matrix[row::4], *IDENTITY[row::4]] for row in range(4)]
    for column in range(4):
        sizes = [abs(row[column]) for row in rows[column:]]
        if not max(sizes) > 0:
            return IDENTITY
        pivot = rows.pop(column + sizes.index(max(sizes)))
        pivot = [value / pivot[column] for value in pivot]
        rows = [[a - row[column] * b for a, b in zip(row, pivot, strict=True)] for row in rows]
        rows.insert(column, pivot)
    return floats([row[column] for column in range(4, 8) for row in rows])


def normal_matrix(matrix: Matrix) -> list[float]:
    """Return the inverse transpose of the upper left 3x3."""
    a0, a1, a2, _, b0, b1, b2, _, c0, c1, c2, _, _, _, _, _ = matrix
    x, y, z = b1 * c2 - b2 * c1, b2 * c0 - b0 * c2, b0 * c1 - b1 * c0
    determinant = a0 * x + a1 * y + a2 * z
    if not determinant:
        return normal_matrix(IDENTITY)
    k = 1 / determinant
    return [
        *(k * x, k * y, k * z),
        *(k * (c1 * a2 - c2 * a1), k * (c2 * a0 - c0 * a2), k * (c0 * a1 - c1 * a0)),
        *(k * (a1 * b2 - a2 * b1), k * (a2 * b0 - a0 * b2), k * (a0 * b1 - a1 * b0)),
    ]


def normal_scale(matrix: Matrix) -> float:
    """Return the factor of GL_RESCALE_NORMAL."""
    x, y, z = normal_matrix(matrix)[6:]
    return 1 / (math.sqrt(x * x + y * y + z * z) or 1.0)


def plane_in_eye_space(modelview: Matrix, plane: Vector) -> tuple[float, ...]:
    return tuple(floats(transform(transposed(inverse(modelview)), plane)))
