"""The built-in shapes. Each fits within -1 to 1, has y up and winds counter-clockwise."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasterpipe.scene.maths import Floats, cross, normalize, sincos, vectors

Indices = np.ndarray[tuple[int, ...], np.dtype[np.uint32]]
Segments = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Shape:
    """One row per vertex, and three indices per triangle."""

    positions: Floats
    normals: Floats
    uvs: Floats
    indices: Indices


def screen() -> Shape:
    """One triangle that covers clip space, with uv from 0 to 1 across the picture."""
    return _flat_triangle([-1, 3, -1], [-1, -1, 3])


def triangle() -> Shape:
    return _flat_triangle([-1, 1, 0], [-1, -1, 1])


def quad(segments: Segments = (1, 1)) -> Shape:
    """An upright square that faces +z."""
    return _square(segments, right=(1, 0, 0), up=(0, 1, 0))


def plane(segments: Segments = (1, 1)) -> Shape:
    """A floor that faces +y."""
    return _square(segments, right=(1, 0, 0), up=(0, 0, -1))


def cube(segments: Segments = (1, 1)) -> Shape:
    x, y, z = np.identity(3)
    faces = [(x, y), (-z, y), (-x, y), (z, y), (x, -z), (x, z)]
    return _joined([_square(segments, right, up, distance=1) for right, up in faces])


def sphere(segments: Segments = (64, 32)) -> Shape:
    u, v = _grid(segments)
    radius, below = sincos(v / 2)
    return _revolved(u, v, profile=(radius, -below), normal=(radius, -below))


def cylinder(segments: Segments = (64, 1)) -> Shape:
    u, v = _grid(segments)
    side = _revolved(u, v, profile=(1.0, 2 * v - 1), normal=(1.0, 0.0))
    return _joined([side, _cap(segments[0], -1), _cap(segments[0], 1)])


def cone(segments: Segments = (64, 16)) -> Shape:
    u, v = _grid(segments)
    side = _revolved(u, v, profile=(1 - v, 2 * v - 1), normal=(2.0, 1.0))
    return _joined([side, _cap(segments[0], -1)])


def torus(segments: Segments = (96, 48), thickness: float = 0.3) -> Shape:
    """A ring that lies flat; `thickness` is the radius of its tube."""
    u, v = _grid(segments)
    rise, outward = sincos(v + 0.5)
    profile = (1 - thickness + thickness * outward, thickness * rise)
    return _revolved(u, v, profile, normal=(outward, rise))


def knot(segments: Segments = (384, 32), thickness: float = 0.18) -> Shape:
    """A tube along a trefoil that faces +z."""
    u, v = _grid(segments)
    (sin1, cos1), (sin2, cos2), (sin3, cos3) = (sincos(times * u) for times in (1, 2, 3))
    centre = vectors(sin1 + 2 * sin2, 2 * cos2 - cos1, sin3) * ((1 - thickness) / 3)
    tangent = normalize(vectors(cos1 + 4 * cos2, sin1 - 4 * sin2, 3 * cos3))
    side = normalize(cross(tangent, vectors(0, 0, 1)))  # The curve never runs along z.
    sine, cosine = sincos(v[..., None])
    normals = cosine * side + sine * cross(side, tangent)
    return _surface(u, v, centre + thickness * normals, normals)


SHAPES: dict[str, Callable[..., Shape]] = {
    shape.__name__: shape
    for shape in (screen, triangle, quad, plane, cube, sphere, cylinder, cone, torus, knot)
}


def _flat_triangle(xs: list[int], ys: list[int]) -> Shape:
    positions = vectors(xs, ys, 0)
    normals = vectors([0, 0, 0], 0, 1)
    return Shape(positions, normals, (positions[:, :2] + 1) / 2, np.arange(3, dtype=np.uint32))


def _grid(segments: Segments) -> tuple[Floats, Floats]:
    """Return u as a row and v as a column, each from 0 to 1."""
    u, v = (np.arange(count + 1) / count for count in segments)
    return u[None, :], v[:, None]


def _surface(u: Floats, v: Floats, positions: Floats, normals: Floats) -> Shape:
    """Triangulate a grid whose front is the side from which u runs right and v runs up."""
    rows, columns = v.size, u.size
    numbers = np.arange(rows * columns, dtype=np.uint32).reshape(rows, columns)
    steps = np.array([0, 1, columns + 1, 0, columns + 1, columns], np.uint32)
    return Shape(
        np.broadcast_to(positions, (rows, columns, 3)).reshape(-1, 3),
        np.broadcast_to(normals, (rows, columns, 3)).reshape(-1, 3),
        vectors(u, v).reshape(-1, 2),
        (numbers[:-1, :-1, None] + steps).ravel(),
    )


def _square(segments: Segments, right: Any, up: Any, distance: float = 0) -> Shape:
    u, v = _grid(segments)
    right, up = vectors(*right), vectors(*up)
    normal = cross(right, up)
    positions = (2 * u[..., None] - 1) * right + (2 * v[..., None] - 1) * up + distance * normal
    return _surface(u, v, positions, normal)


def _revolved(u: Floats, v: Floats, profile: tuple[Any, Any], normal: tuple[Any, Any]) -> Shape:
    """Sweep a curve, given as (radius, height) along v, around y. The seam is at the back."""
    sine, cosine = sincos(u + 0.5)
    positions, normals = (vectors(r * sine, y, r * cosine) for r, y in (profile, normal))
    return _surface(u, v, positions, normalize(normals))


def _cap(count: int, y: float) -> Shape:
    u, v = _grid((count, 1))
    disc = _revolved(u, v, profile=(1 - v if y > 0 else v, y), normal=(0.0, y))
    uvs = (disc.positions[:, ::2] * (1, -y) + 1) / 2
    return Shape(disc.positions, disc.normals, uvs, disc.indices)


def _joined(parts: list[Shape]) -> Shape:
    indices, first = [], 0
    for part in parts:
        indices.append(part.indices + np.uint32(first))
        first += len(part.positions)
    return Shape(
        np.concatenate([part.positions for part in parts]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([part.uvs for part in parts]),
        np.concatenate(indices),
    )
