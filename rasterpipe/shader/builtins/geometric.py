"""Geometric, matrix and noise functions (GLSL 3.30, sections 8.4, 8.5 and 8.9)."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from functools import reduce

from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, const, select, sqrt
from rasterpipe.shader import ir
from rasterpipe.shader.builtins.common import sign
from rasterpipe.shader.builtins.table import (
    GLSL_120,
    Since,
    Vector,
    componentwise,
    declare,
    typed,
    whole,
)
from rasterpipe.shader.types import Numeric


def _sum_of_products(a: Vector, b: Vector) -> Float:
    total: Float = reduce(operator.add, map(operator.mul, a, b))
    return total


@whole("float (genType, genType)")
def dot(a: Vector, b: Vector) -> Float:
    """Adds from the last component to the first."""
    return _sum_of_products(a[::-1], b[::-1])


@whole("float (genType)")
def length(x: Vector) -> Float:
    return abs(x[0]) if len(x) == 1 else sqrt(dot(x, x))


@whole("float (genType, genType)")
def distance(a: Vector, b: Vector) -> Float:
    return length(list(map(operator.sub, a, b)))


@whole("vec3 (vec3, vec3)")
def cross(a: Vector, b: Vector) -> Vector:
    return [a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))]


@whole("genType (genType)")
def normalize(x: Vector) -> Vector:
    if len(x) == 1:
        return [sign(x[0])]
    scale = 1.0 / length(x)
    return [component * scale for component in x]


@whole("genType (genType, genType, genType)")
def faceforward(normal: Vector, incident: Vector, reference: Vector) -> Vector:
    facing = dot(reference, incident) < 0.0
    return [select(facing, n, -n) for n in normal]


@whole("genType (genType, genType)")
def reflect(incident: Vector, normal: Vector) -> Vector:
    twice = 2.0 * dot(normal, incident)
    return [i - twice * n for i, n in zip(incident, normal, strict=True)]


@whole("genType (genType, genType, float)")
def refract(incident: Vector, normal: Vector, ratio: Vector) -> Vector:
    eta, cosine = ratio[0], dot(normal, incident)
    k = 1.0 - eta * (eta * (1.0 - cosine * cosine))
    bend = eta * cosine + sqrt(k)
    pairs = zip(incident, normal, strict=True)
    return [select(k >= 0.0, eta * i - bend * n, 0.0) for i, n in pairs]


def _columns(matrix: Vector, rows: int) -> list[Vector]:
    return [matrix[start : start + rows] for start in range(0, len(matrix), rows)]


def _shape(expression: ir.Expression) -> Numeric:
    assert isinstance(expression.type, Numeric)
    return expression.type


@typed()
def matmul(op: ir.Op, a: Vector, b: Vector) -> Vector:
    left = _shape(op.arguments[0])
    if left.columns == 1:
        return [dot(a, column) for column in _columns(b, left.rows)]
    rows = [a[row :: left.rows] for row in range(left.rows)]
    return [_sum_of_products(row, column) for column in _columns(b, left.columns) for row in rows]


componentwise("matC (matC, matC)", name="matrixCompMult")(operator.mul)
declare("matrixCompMult", "matCxR (matCxR, matCxR)", since=GLSL_120)


@whole("matCxR (vecR, vecC)", since=GLSL_120)
def outer_product(column: Vector, row: Vector) -> Vector:
    return [c * r for r in row for c in column]


@typed("matRxC (matCxR)", since=GLSL_120)
def transpose(op: ir.Op, matrix: Vector) -> Vector:
    rows = _shape(op.arguments[0]).rows
    return [element for row in range(rows) for element in matrix[row::rows]]


def _cofactor(columns: Sequence[Vector], column: int, row: int) -> Float:
    minor = [[*c[:row], *c[row + 1 :]] for index, c in enumerate(columns) if index != column]
    result = _determinant(minor)
    return -result if (column + row) % 2 else result


def _determinant(columns: Sequence[Vector]) -> Float:
    """Expands along the first column. Minors that recur are shared as they are traced."""
    if len(columns) == 1:
        return columns[0][0]
    cofactors = [_cofactor(columns, 0, row) for row in range(len(columns))]
    return (dot if len(columns) == 4 else _sum_of_products)(columns[0], cofactors)


@whole("float (matC)", since=Since(150, 300))
def determinant(matrix: Vector) -> Float:
    return _determinant(_columns(matrix, math.isqrt(len(matrix))))


@whole("matC (matC)", since=Since(140, 300))
def inverse(matrix: Vector) -> Vector:
    size = math.isqrt(len(matrix))
    columns, divisor = _columns(matrix, size), determinant(matrix)
    return [_cofactor(columns, j, i) / divisor for i in range(size) for j in range(size)]


def _noise(op: ir.Op, _: Vector) -> Vector:
    """Zero, as GLSL 4.40 defines it, and as llvmpipe gives in every version."""
    return [const(0.0, F32)] * op.type.size


for _size in range(1, 5):
    typed(f"vec{_size} (genType)", since=Since(110), name=f"noise{_size}")(_noise)
