"""Where the subjects' vertices are, in arithmetic that gives the same bits on every machine."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasterpipe.scene import maths
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.model import Primitive, Singles
from rasterpipe.scene.studio.settings import Moment

_CHUNK = 4096  # Vertices that stay in the processor's cache.


def placed(moment: Moment, matrix: Floats) -> Floats:
    """Take a matrix that leads to a model's space on to the world."""
    return matrix if moment.matrix is None else maths.product(moment.matrix, matrix)


def translation(offset: Any) -> Floats:
    return maths.affine(np.identity(3), offset)


def drawn_positions(primitive: Primitive) -> Singles:
    """Leave out the rest of a large array of which this primitive draws only a little."""
    positions, indices = primitive.positions, primitive.indices
    return positions if indices is None or len(indices) >= len(positions) else positions[indices]


def world_points(positions: Singles, matrix: Floats) -> Iterator[Floats]:
    """Yield vertices in the world, some at a time, as rows of x, of y and of z."""
    for start in range(0, len(positions), _CHUNK):
        local = positions[start : start + _CHUNK].T.astype(np.float64, order="C")
        yield maths.product(matrix[:3, :3], local) + matrix[:3, 3:]


@dataclass(frozen=True, slots=True, eq=False)
class Box:
    low: Floats
    high: Floats

    @classmethod
    def around(cls, points: Iterable[Floats]) -> "Box":
        """Bound rows of x, y and z. With no points, the box is the origin."""
        ends = [(each.min(axis=1), each.max(axis=1)) for each in points]
        both = np.reshape(ends or np.zeros(3), (-1, 3))
        return cls(both.min(axis=0), both.max(axis=0))

    @property
    def ends(self) -> Floats:
        """Two opposite corners, as rows of x, y and z."""
        return maths.vectors(self.low, self.high)

    @property
    def size(self) -> Floats:
        return self.high - self.low

    @property
    def centre(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> float:
        """Half the diagonal, or 1 for a box that has none."""
        return float(np.sqrt(maths.dot(self.size, self.size))) / 2 or 1.0
