"""Rearranging a primitive's vertices, and making the normals and tangents that it lacks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from rasterpipe.scene.maths import Floats, cross, dot, normalize
from rasterpipe.scene.models.model import Indices, Primitive, Singles, Target

Integers = np.ndarray[tuple[int, ...], np.dtype[np.integer[Any]]]
_Vertices = TypeVar("_Vertices", Primitive, Target)

_BATCH = 4096  # Triangles whose working arrays stay in the cache.


def singles(values: Any) -> Singles:
    return np.ascontiguousarray(values, np.float32)


@np.errstate(all="ignore")
def complete(primitive: Primitive) -> Primitive:
    """Give triangles flat normals if they have none, and tangents if a normal map needs them."""
    if primitive.mode != "triangles":
        return primitive
    if primitive.normals is None:
        primitive = unindexed(primitive)
        faces = _unit(face_normals(primitive.positions.reshape(-1, 3, 3)))
        primitive = replace(primitive, normals=np.repeat(singles(faces), 3, axis=0), tangents=None)
    if primitive.tangents is None and primitive.material.normal_map is not None:
        primitive = _with_tangents(primitive, primitive.material.normal_map.uv_set)
    return primitive


def order(primitive: Primitive) -> Indices:
    if primitive.indices is None:
        return np.arange(len(primitive.positions), dtype=np.uint32)
    return primitive.indices


def unindexed(primitive: Primitive) -> Primitive:
    """Give each corner a vertex of its own."""
    return primitive if primitive.indices is None else _select(primitive, primitive.indices, None)


def used_vertices(indices: Indices | None, count: int) -> tuple[Indices | None, Indices | None]:
    """Return which of `count` vertices are used, or None for all, and indices into those.

    Unused ones would count in bounds, and be uploaded again for each part that shares them.
    """
    if indices is None:
        return None, None
    if len(indices) >= count:
        used = np.zeros(count, bool)
        used[indices] = True
        if used.all():
            return None, indices
    rows, places = np.unique(indices, return_inverse=True)
    return rows, places.astype(np.uint32)


def compacted(primitive: Primitive) -> Primitive:
    rows, indices = used_vertices(primitive.indices, len(primitive.positions))
    return primitive if rows is None else _select(primitive, rows, indices)


def repaired(primitive: Primitive) -> Primitive:
    """Replace normals and tangents that have no direction, as exporters leave at slivers."""
    if primitive.tangents is not None and _aimless(primitive.tangents).any():
        primitive = replace(primitive, tangents=None)
    if primitive.normals is None or not (aimless := _aimless(primitive.normals)).any():
        return primitive
    if primitive.mode != "triangles" or aimless.all():
        return replace(primitive, normals=None, tangents=None)
    corners = order(primitive)
    smooth = smooth_normals(primitive.positions[corners], corners, len(aimless))
    return replace(primitive, normals=np.where(aimless[:, None], smooth, primitive.normals))


def face_normals(corners: Any) -> Floats:
    """Return a normal for each of (n, 3, 3) triangles, twice as long as its area."""
    first = corners[:, 0].astype(np.float64)
    return cross(corners[:, 1] - first, corners[:, 2] - first)


def smooth_normals(corners: Singles, groups: Integers, count: int) -> Singles:
    """Return a normal for each of `count` groups, from the triangles whose corners are in it."""
    triangles = corners.reshape(-1, 3, 3).astype(np.float64)
    shares = normalize(face_normals(triangles))[:, None] * _openings(triangles)[..., None]
    return singles(_unit(_totals(shares.reshape(-1, 3), groups, count)))


def _with_tangents(primitive: Primitive, uv_set: int) -> Primitive:
    """Average the direction of u round each vertex, weighted by angle as in MikkTSpace.

    Faces whose texture is mirrored are kept apart from the others, which splits their seam.
    """
    assert primitive.normals is not None
    corners = order(primitive).reshape(-1, 3)
    arrays = (primitive.positions, primitive.normals, primitive.uvs[uv_set])
    keys, shares = np.empty(corners.shape, np.int64), np.empty((3, *corners.shape), np.float32)
    for start in range(0, len(corners), _BATCH):
        batch = slice(start, start + _BATCH)
        # Fortran order keeps each coordinate together, where NumPy is several times quicker.
        triangles, normals, uvs = (
            np.asfortranarray(a.take(corners[batch], 0), float) for a in arrays
        )
        edge1, edge2 = triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]
        (du1, dv1), (du2, dv2) = ((uvs[:, n] - uvs[:, 0]).T[..., None] for n in (1, 2))
        winding = np.sign(du1 * dv2 - du2 * dv1)
        along_u = normalize((edge1 * dv2 - edge2 * dv1) * winding)
        upward = (edge1 * du2 - edge2 * du1) * winding  # v runs down the picture.
        mirrored = dot(normals, cross(along_u, upward)[:, None]) < 0
        keys[batch] = 2 * corners[batch].astype(np.int64) + mirrored
        shares[:, batch] = along_u.T[..., None] * _openings(triangles)

    taken = np.bincount(keys.ravel()) > 0
    vertices, mirrored = np.divmod(np.flatnonzero(taken), 2)
    indices = (np.cumsum(taken) - 1).take(keys.ravel())
    totals = _totals(shares.reshape(3, -1).T, indices, len(vertices))
    split = _select(primitive, vertices, indices)
    normals = normalize(np.asfortranarray(split.normals, float))
    tangents = totals - normals * dot(normals, totals)[:, None]
    lost = ~(dot(tangents, tangents) > 1e-12)
    tangents[lost] = cross(np.identity(3)[np.abs(normals[lost]).argmin(axis=1)], normals[lost])
    return replace(split, tangents=singles(np.column_stack([_unit(tangents), 1 - 2 * mirrored])))


def _openings(triangles: Floats) -> Floats:
    """Return about each corner's angle: its chord, lengthened to be exact at 0, 90 and 180."""
    edges = normalize(np.roll(triangles, -1, axis=1) - triangles)
    chords = edges + np.roll(edges, 1, axis=1)
    squared = dot(chords, chords)
    return np.sqrt(squared) * (1 + squared * (squared * 0.0437 - 0.032))


def _totals(values: Floats | Singles, groups: Integers, count: int) -> Floats:
    """Add up rows by group. `bincount` adds in order, so the bits are the same everywhere."""
    return np.array([np.bincount(groups, column, count) for column in values.T], float).T


def _unit(vectors: Floats) -> Floats:
    """Normalise, giving vectors of length 0 some direction, so that shaders never see one."""
    vectors = normalize(vectors)
    vectors[dot(vectors, vectors) == 0] = (0, 0, 1)
    return vectors


def _aimless(vectors: Any) -> Any:
    squared = dot(vectors, vectors)
    return ~((squared > 1e-12) & (squared < 1e12))


def _select(primitive: Primitive, rows: Integers, indices: Integers | None) -> Primitive:
    def take(array: Any) -> Any:
        return None if array is None else array.take(rows, axis=0)

    return replace(
        _each_array(primitive, take),
        indices=None if indices is None else indices.astype(np.uint32),
        joints=take(primitive.joints),
        weights=take(primitive.weights),
        targets=tuple(_each_array(target, take) for target in primitive.targets),
    )


def _each_array(vertices: _Vertices, change: Callable[[Any], Any]) -> _Vertices:
    return replace(
        vertices,
        positions=change(vertices.positions),
        normals=change(vertices.normals),
        tangents=change(vertices.tangents),
        colors=change(vertices.colors),
        uvs={number: change(uvs) for number, uvs in vertices.uvs.items()},
    )
