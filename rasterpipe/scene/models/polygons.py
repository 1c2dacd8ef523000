"""Splitting faces of any number of corners into triangles."""

from typing import Any

import numpy as np

from rasterpipe.scene.maths import Floats, cross
from rasterpipe.scene.models.model import Singles
from rasterpipe.scene.models.source import Source
from rasterpipe.scene.models.surfaces import Integers


def triangulate(positions: Singles, corners: Integers, sizes: Integers, source: Source) -> Integers:
    """Return three places in `corners` for each triangle. Face n has the next `sizes[n]` corners.

    Faces with fewer than three corners give none.
    """
    if (sizes == 3).all():
        return np.arange(len(corners))
    starts = np.cumsum(sizes) - sizes
    triangles = [np.zeros(0, np.int64)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        places = starts[sizes == size, None] + np.arange(size)
        flat = _flattened(positions[corners[places]].astype(np.float64))
        reflex = _turn(np.roll(flat, 1, axis=1), flat, np.roll(flat, -1, axis=1)) < 0
        # A fan from a face's only inward corner, or from any if it has none, stays inside it.
        simple = reflex.sum(axis=1) <= 1
        steps = np.arange(1, size - 1)
        fan = np.stack([0 * steps, steps, steps + 1], axis=1).ravel()
        hubs = reflex[simple].argmax(axis=1)
        triangles.append((places[simple, :1] + (hubs[:, None] + fan) % size).ravel())
        source.spend(int((~simple).sum()) * size * (size + 1000), "steps to split concave faces")
        for face in np.flatnonzero(~simple):
            triangles.append(places[face, _clip_ears(flat[face], source)])
    return np.concatenate(triangles)


def _flattened(faces: Floats) -> Floats:
    """Project (faces, corners, 3) along the axis that each faces most, winding anticlockwise."""
    faces = faces - faces[:, :1]
    normals = cross(faces, np.roll(faces, -1, axis=1)).cumsum(axis=1)[:, -1]
    axis = np.abs(normals).argmax(axis=1)[:, None]
    forwards = np.take_along_axis(normals, axis, axis=1) >= 0
    kept = (axis + np.where(forwards, (1, 2), (2, 1))) % 3
    return np.take_along_axis(faces, kept[:, None], axis=2)


def _turn(a: Floats, b: Floats, c: Floats) -> Any:
    """Positive if a, b, c run anticlockwise."""
    ab, ac = b - a, c - a
    return ab[..., 0] * ac[..., 1] - ab[..., 1] * ac[..., 0]


def _clip_ears(points: Floats, source: Source) -> list[int]:
    """Cut off corners that hold no other. A face that crosses itself ends as a fan."""
    ring, triangles = list(range(len(points))), []
    place = failures = 0
    while len(ring) > 3 and failures < len(ring):
        ear = [ring[(place + step) % len(ring)] for step in (-1, 0, 1)]
        a, b, c = points[ear]
        ab, bc, ca = _turn(a, b, points), _turn(b, c, points), _turn(c, a, points)
        inside = (ab >= 0) & (bc >= 0) & (ca >= 0)
        at_corner = (ab == 0).astype(int) + (bc == 0) + (ca == 0) >= 2
        if ab[ear[2]] == 0 or (ab[ear[2]] > 0 and not (inside & ~at_corner).any()):
            triangles += ear
            del ring[place]
            failures = 0
        else:
            source.spend(len(points) + 1000, "steps to split concave faces")
            failures += 1
        place = (place + 1) % len(ring)
    for n in range(1, len(ring) - 1):
        triangles += [ring[0], ring[n], ring[n + 1]]
    return triangles
