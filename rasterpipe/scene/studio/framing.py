"""Cameras: one that is placed so that the subjects fill the picture, and a file's own."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, starmap
from typing import Self

import numpy as np

from rasterpipe.errors import InputError, suggest
from rasterpipe.scene import maths, models
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Model, Singles
from rasterpipe.scene.studio.settings import Moment, View
from rasterpipe.scene.studio.space import Box, drawn_positions, placed, world_points

FOV = 30.0  # Degrees across the picture's shorter side: a portrait lens, which distorts little.
_FILL = 0.84  # Of the picture's width or height.
_FLAT = 0.12  # A thing thinner than this part of its other sides is a sign or a tile.
_DEPTH_RADII = 3.0  # Room in front and behind, for the floor.
_TURNS_TO_UP = {
    "+x": (0, 0, 90),
    "-x": (0, 0, -90),
    "+y": (0, 0, 0),
    "-y": (180, 0, 0),
    "+z": (-90, 0, 0),
    "-z": (90, 0, 0),
}


def upright(up: str) -> Floats:
    """Return the matrix that turns an axis such as "z" or "-y" to +y."""
    return maths.affine(maths.rotation(_TURNS_TO_UP[up.rjust(2, "+")]), 0.0)


def _axes(azimuth: float, elevation: float) -> Floats:
    """Return an orbiting camera's right, up and back, as rows."""
    return maths.rotation((-elevation, azimuth, 0)).T


def _flattering_orbit(size: Floats, turntable: bool) -> tuple[float, float]:
    """A three-quarter view, unless the subject is flat and has one side worth seeing."""
    x, y, z = size
    if y < _FLAT * min(x, z):
        return 20.0, 50.0
    if z <= _FLAT * min(x, y):
        return 0.0, 12.0 if turntable else 0.0
    if x < _FLAT * min(y, z):
        return 70.0, 12.0
    # Turn a long thing's length toward the camera.
    return 50.0 if z > 2 * x else 20.0 if x > 2 * z else 30.0, 18.0


@dataclass(frozen=True, slots=True, eq=False)
class Framing:
    """A camera that orbits `centre`. `offset` is its place along its own right, up and back."""

    centre: Floats
    radius: float
    floor: float  # The height of the lowest point.
    azimuth: float
    elevation: float
    offset: Floats
    aspect: float
    slope: float  # How far up it sees at distance 1.

    @classmethod
    def of(
        cls,
        moments: Iterable[Moment],
        aspect: float,
        orbit: tuple[float, float] | None = None,
        zoom: float = 1.0,
        turntable: bool = False,
    ) -> Self:
        """Frame all that these moments show, from every side if it is for a turntable."""
        shapes: dict[Hashable, tuple[Singles, Floats]] = {}  # What stands still is here once.
        for moment in moments:
            for placement in moment.pose.placements:
                matrix = placed(moment, placement.matrix)
                for primitive in placement.primitives:
                    posed = models.deform(primitive, placement)
                    positions = drawn_positions(posed)
                    identity = primitive if posed is primitive else id(positions)
                    shapes[identity, matrix.tobytes()] = positions, matrix

        def points() -> Iterator[Floats]:
            return chain.from_iterable(starmap(world_points, shapes.values()))

        box = Box.around(points())
        azimuth, elevation = orbit or _flattering_orbit(box.size, turntable)
        slope = maths.half_height(FOV) / min(aspect, 1.0)
        across, up = _FILL * slope * aspect, _FILL * slope
        # Push the view's four sides inward, each until it touches a point.
        sides = np.array([[1, 0, across], [-1, 0, across], [0, 1, up], [0, -1, up]])
        outward = maths.product(sides, _axes(azimuth, elevation))
        reach = _swept_reach if turntable else _reach
        reaches = [reach(outward, each - box.centre[:, None]) for each in points()]
        right, left, top, bottom = np.max(reaches or np.zeros((1, 4)), axis=0)
        distance = max((right + left) / (2 * across), (top + bottom) / (2 * up))
        offset = np.array([(right - left) / 2, (top - bottom) / 2, distance or box.radius])
        offset[2] = max(offset[2], 1.05 * box.radius)  # Stay clear of a needle's tip.
        floor = float(box.low[1])
        return cls(box.centre, box.radius, floor, azimuth, elevation, offset, aspect, slope / zoom)

    def view(self, turn: float = 0.0) -> View:
        """Return the camera when it has gone `turn` degrees further around."""
        axes = _axes(self.azimuth + turn, self.elevation)
        distance, room = float(self.offset[2]), _DEPTH_RADII * self.radius
        near = max(distance - room, min((distance - self.radius) / 2, self.radius / 4))
        return View(
            maths.affine(axes, -maths.dot(axes, self.centre) - self.offset),
            perspective(self.slope, self.aspect, near, distance + room),
        )


def _reach(directions: Floats, points: Floats) -> Floats:
    return np.asarray(maths.product(directions, points).max(axis=1))


def _swept_reach(directions: Floats, points: Floats) -> Floats:
    """Return the reach of the circles in which the points go around the y axis."""

    def flattened(rows: Floats) -> Floats:
        return np.array([np.sqrt(rows[0] * rows[0] + rows[2] * rows[2]), rows[1]])

    return _reach(flattened(directions.T).T, flattened(points))


def perspective(slope: float, aspect: float, near: float, far: float) -> Floats:
    """Return a projection that sees `slope` upward at distance 1. `far` may be infinite."""
    matrix = np.diag([1 / (slope * aspect), 1 / slope, 0.0, 0.0])
    ratio = near / far
    matrix[2, 2:] = (ratio + 1) / (ratio - 1), 2 * near / (ratio - 1)
    matrix[3, 2] = -1
    return matrix


def file_view(model: Model, moment: Moment, camera: str | int, aspect: float) -> View:
    """Return a camera of the model's, by name or number. It keeps its height in any picture."""
    cameras = moment.pose.cameras
    if not cameras:
        raise InputError(f"{model.path}: the scene has no camera")
    numbers = {str(number): number for number in range(len(cameras))}
    numbers |= {each.name: n for n, (each, _) in reversed(list(enumerate(cameras))) if each.name}
    if (name := str(camera)) not in numbers:
        raise InputError(f'{model.path}: there is no camera "{name}"{suggest(name, numbers)}')
    lens, matrix = cameras[numbers[name]]
    matrix = placed(moment, matrix)
    back = matrix[:3, 2]
    scale = math.sqrt(maths.dot(back, back))
    near, far = lens.near * scale, (lens.far or math.inf) * scale
    if not near < far or (lens.height or 1.0) * scale * aspect == 0:
        raise InputError(f'{model.path}: at this scale, camera "{name}" can see nothing')
    axes = maths.look_at((0, 0, 0), -back, matrix[:3, 1])[:3, :3]
    if lens.fov is None:
        projection = maths.orthographic((lens.height or 1.0) * scale, aspect, near, far)
    else:
        projection = perspective(maths.half_height(lens.fov), aspect, near, far)
    return View(maths.affine(axes, -maths.dot(axes, matrix[:3, 3])), projection)
