"""Vertices in buffers with the runs that use them, drawn in as few draws as their order allows."""

from __future__ import annotations

import itertools
from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rasterpipe.device.bindings import Attribute
from rasterpipe.device.storage import Storage
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat import primitives
from rasterpipe.gl.compat.current import EDGE_FLAG
from rasterpipe.gl.compat.drawing import FLAGGED_TRIANGLES, Source, is_outlining, submit
from rasterpipe.gl.compat.primitives import CORNER_COUNTS, LISTED, SMOOTH_QUADS, Numbers
from rasterpipe.gl.translate import TOPOLOGIES

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_SMALL_PLAN = 2048  # Vertices.
_Draw: TypeAlias = tuple[int, Source, int]  # The mode, the arrays, and how many indices.


def stored(data: NDArray[Any]) -> Storage:
    storage = Storage(data.nbytes)
    storage.array.view(data.dtype).reshape(data.shape)[...] = data
    return storage


@lru_cache(256)
def _plain_corners(runs: bytes, provoking_first: bool) -> Numbers:
    """Programs that draw afresh in each frame mostly repeat the shapes, if not the values."""
    return primitives.corners(np.frombuffer(runs, np.int64).reshape(-1, 3), provoking_first)


class Mesh:
    """`runs` has rows of a mode, a start and a count; `numbers` says which vertex stands where.

    llvmpipe cuts a quad along its other diagonal if it is drawn `in_order`, with no indices and
    from no list, and has no use for its last vertex as the provoking one. That shows in gradients.
    """

    def __init__(
        self,
        attributes: Mapping[int, Attribute],
        runs: Numbers,
        numbers: Numbers | None = None,
        in_order: bool = False,
    ) -> None:
        self.attributes, self.runs, self.numbers = attributes, runs, numbers
        self._cuts_either_way = in_order and GL.QUADS in runs[:, 0].tolist()
        self._draws: dict[Hashable, list[_Draw]] = {}

    def draw(self, ctx: Context, instances: int = 1, carried: bytes = b"") -> None:
        key: Hashable = ctx.fixed.provoking_vertex
        if is_outlining(ctx) or _reads_ids(ctx):
            flags = self.attributes.get(EDGE_FLAG)
            version = flags.storage.version if flags else ctx.compat.current[16 * EDGE_FLAG]
            key = key, version, _reads_ids(ctx)
        elif self._cuts_either_way and key == GL.LAST_VERTEX_CONVENTION and not _is_flat(ctx):
            key = SMOOTH_QUADS
        draws = self._draws.get(key)
        if draws is None:
            if len(self._draws) > 8:
                self._draws.clear()
            draws = self._draws[key] = self._plan(ctx, key == SMOOTH_QUADS)
        for mode, source, count in draws:
            submit(ctx, mode, source, 0, count, instances, 4, 0, None, carried)

    def _edge_flags(self, ctx: Context) -> NDArray[np.bool_]:
        positions = np.arange((self.runs[:, 1] + self.runs[:, 2]).max() + 1)
        flags = self.attributes.get(EDGE_FLAG)
        if flags is None or not flags.storage.size:
            return np.full(len(positions), ctx.compat.current[16 * EDGE_FLAG] != 0)
        numbers = positions if self.numbers is None else self.numbers.take(positions, mode="clip")
        data = flags.storage.readable().take(flags.offset + numbers * flags.stride, mode="clip")
        return data.astype(bool)

    def _plan(self, ctx: Context, smooth: bool) -> list[_Draw]:
        first = ctx.fixed.provoking_vertex == GL.FIRST_VERTEX_CONVENTION
        listed = [LISTED[mode] for mode in self.runs[:, 0].tolist()]
        draws, end = [], 0
        for mode, group in itertools.groupby(listed):
            start, end = end, end + len(list(group))
            runs = self.runs[start:end].copy()
            if smooth:
                runs[runs[:, 0] == GL.QUADS, 0] = SMOOTH_QUADS
            if mode not in CORNER_COUNTS:
                draws += [self._listed(mode, np.arange(at, at + n)[:, None]) for _, at, n in runs]
            elif mode == GL.TRIANGLES and (is_outlining(ctx) or _reads_ids(ctx)):
                corners = primitives.corners(runs, first, self._edge_flags(ctx))
                draws.append(self._listed(FLAGGED_TRIANGLES, corners))
            elif _reads_ids(ctx):  # They start again with each run.
                draws += [self._listed(mode, primitives.corners(run[None], first)) for run in runs]
            elif runs[:, 2].sum() <= _SMALL_PLAN:
                draws.append(self._listed(mode, _plain_corners(runs.tobytes(), first)))
            else:
                draws.append(self._listed(mode, primitives.corners(runs, first)))
        return draws

    def _listed(self, mode: int, corners: Numbers) -> _Draw:
        indices = corners.astype(np.uint32)
        if self.numbers is not None:
            indices[:, :3] = self.numbers[corners[:, :3]]
        return mode, Source(self.attributes, stored(indices)), indices.size


def _reads_ids(ctx: Context) -> bool:
    program = ctx.executable.linked.program
    if program is None:
        return False
    return any(
        each and "PrimitiveID" in each.inputs for each in (program.geometry, program.fragment)
    )


def _is_flat(ctx: Context) -> bool:
    program = ctx.executable.linked.program
    if program and any(each.interpolation == "flat" for each in program.varyings):
        return True
    return bool(ctx.compat.fixed.values[GL.SHADE_MODEL] == GL.FLAT)


def needs_mesh(ctx: Context, mode: int, has_flags: bool) -> bool:
    """Whether arrays in this mode must be listed as triangles before they are drawn."""
    if mode == GL.TRIANGLES:
        return is_outlining(ctx) and (has_flags or not ctx.compat.current[16 * EDGE_FLAG])
    return mode not in TOPOLOGIES
