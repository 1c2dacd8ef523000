"""From runs of vertices in any modes, quads and polygons among them, to one list of indices.

Triangles keep the winding, the diagonal and the provoking vertex that llvmpipe gives them. As
there, a quad's provoking vertex is its last in both conventions.
"""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import invalid_enum
from rasterpipe.gl.translate import TOPOLOGIES

Numbers: TypeAlias = NDArray[np.int64]

SMOOTH_QUADS = GL.POLYGON + 1  # In runs alone: quads that need no provoking vertex. See `Mesh`.

_HUB = -(2**40)  # Far enough back to stop at a run's first vertex.


class _Pattern(NamedTuple):
    listed: int  # The mode that draws its primitives one by one.
    least: int  # The vertices that the first shape takes...
    step: int  # ...and that each further one adds.
    pieces: int  # Primitives in each shape.
    even: tuple[int, ...]  # The corners of the first two primitives, the provoking one last.
    odd: tuple[int, ...]
    turns: tuple[int, int] = (0, 0)  # How far each is rotated to have the first convention's first.
    edges: tuple[int, int] = (0b111, 0b111)  # Bit k: whether the edge from corner k is outlined.
    flagged: bool = False  # Whether edge flags apply.


_PATTERNS = {
    GL.POINTS: _Pattern(GL.POINTS, 1, 1, 1, (0, 0, 0), (1, 0, 0)),
    GL.LINES: _Pattern(GL.LINES, 2, 2, 1, (0, 1, 0), (2, 3, 0)),
    GL.LINE_LOOP: _Pattern(GL.LINES, 2, 1, 1, (0, 1, 0), (1, 2, 0)),
    GL.LINE_STRIP: _Pattern(GL.LINES, 2, 1, 1, (0, 1, 0), (1, 2, 0)),
    GL.TRIANGLES: _Pattern(GL.TRIANGLES, 3, 3, 1, (0, 1, 2), (3, 4, 5), flagged=True),
    GL.TRIANGLE_STRIP: _Pattern(GL.TRIANGLES, 3, 1, 1, (0, 1, 2), (2, 1, 3), (0, 1)),
    GL.TRIANGLE_FAN: _Pattern(GL.TRIANGLES, 3, 1, 1, (_HUB, 1, 2), (_HUB, 2, 3), (1, 1)),
    GL.QUADS: _Pattern(GL.TRIANGLES, 4, 4, 2, (0, 1, 3), (1, 2, 3), (2, 2), (0b101, 0b011), True),
    GL.QUAD_STRIP: _Pattern(GL.TRIANGLES, 4, 2, 2, (0, 1, 3), (2, 0, 3), (2, 2), (0b011, 0b101)),
    GL.POLYGON: _Pattern(GL.TRIANGLES, 3, 1, 1, (1, 2, _HUB), (2, 3, _HUB), (2, 2), (1, 1), True),
    SMOOTH_QUADS: _Pattern(GL.TRIANGLES, 4, 4, 2, (0, 1, 2), (0, 2, 3)),
}
_, _LEAST, _STEP, _PIECES, _EVEN, _ODD, _TURNS, _EDGES, _FLAGGED = map(
    np.array, zip(*_PATTERNS.values(), strict=True)
)
_CORNERS = np.stack([_EVEN, _ODD], axis=1)

CORNER_COUNTS = {GL.POINTS: 1, GL.LINES: 2, GL.TRIANGLES: 3}
# For every mode, the one that it is drawn in. Those with adjacency stay as they are.
LISTED = {mode: each.listed for mode, each in _PATTERNS.items()} | {
    mode: mode for mode in TOPOLOGIES if mode > GL.POLYGON
}
# The vertices of each shape, for the modes whose shapes share none.
SEPARATE = {GL.POINTS: 1, GL.LINES: 2, GL.TRIANGLES: 3, GL.QUADS: 4}


def check_mode(mode: int) -> None:
    if mode not in LISTED:
        raise invalid_enum("mode", mode)


def corners(
    runs: Numbers, provoking_first: bool, flags: NDArray[np.bool_] | None = None
) -> Numbers:
    """Return a row of vertex positions for each primitive of some (mode, start, count) runs.

    Given each vertex's edge flag, a fourth column makes them "triangles_flagged".
    """
    modes, _, counts = runs.T
    shapes = (counts - _LEAST[modes]) // _STEP[modes] + 1 + (modes == GL.LINE_LOOP)
    totals = shapes * _PIECES[modes] * (counts >= _LEAST[modes])
    mode, start, count = np.repeat(runs, totals, axis=0).T
    number = np.arange(len(mode)) - np.repeat(np.cumsum(totals) - totals, totals)
    odd = number & 1
    if flags is not None:  # Outlines share pixels, so their order shows.
        odd ^= mode == GL.QUAD_STRIP
    pair = (number >> 1) * (2 * _STEP // _PIECES)[mode]
    within = np.maximum(pair[:, None] + _CORNERS[mode, odd], 0)
    within[within == count[:, None]] = 0  # A loop closes.
    result: Numbers = start[:, None] + within
    order = (np.arange(3) + _TURNS[mode, odd, None]) % 3 if provoking_first else None
    turned = result if order is None else np.take_along_axis(result, order, axis=1)
    if flags is None:
        return turned[:, : CORNER_COUNTS[_PATTERNS[modes[0]].listed]]
    drawn = _EDGES[mode, odd, None] >> np.arange(3) & 1 != 0
    drawn[:, 1] |= (mode == GL.POLYGON) & (number == count - 3)
    drawn[:, 2] |= (mode == GL.POLYGON) & (number == 0)
    drawn &= flags[result] | ~_FLAGGED[mode, None]
    if order is not None:
        drawn = np.take_along_axis(drawn, order, axis=1)
    ids = number // _PIECES[mode] * (mode != GL.POLYGON)
    return np.column_stack([turned, 8 * ids + (drawn << np.arange(3)).sum(axis=1)])
