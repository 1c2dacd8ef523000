"""Where a pixel's samples lie, from its low corner. The patterns are Direct3D's standard ones."""

from __future__ import annotations

from typing import TypeAlias

Positions: TypeAlias = tuple[tuple[float, float], ...]

_SIXTEENTHS = {
    1: ((8, 8),),
    4: ((6, 2), (14, 6), (2, 10), (10, 14)),
    8: ((9, 5), (7, 11), (13, 9), (5, 3), (3, 13), (1, 7), (11, 15), (15, 1)),
}
POSITIONS: dict[int, Positions] = {
    count: tuple((x / 16, y / 16) for x, y in pattern) for count, pattern in _SIXTEENTHS.items()
}
