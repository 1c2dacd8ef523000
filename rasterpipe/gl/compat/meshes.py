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
from rasterpipe.gl.compat.current import EDGE_FLAG, POSITION, RECORD
from rasterpipe.gl.compat.drawing import FLAGGED_TRIANGLES, UNTYPED, Source, is_outlining, submit
from rasterpipe.gl.compat.primitives import CORNER_COUNTS, LISTED, SMOOTH_QUADS, Numbers
from rasterpipe.gl.translate import TOPOLOGIES

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

BEGIN, END = 254, 255  # In a log, in place of a location. The mode follows BEGIN, as an integer.

_WORTH_SHARING = 32  # Vertices.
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

    def draw(self, ctx: Context, instances: int = 1) -> None:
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
            submit(ctx, mode, source, 0, count, instances, 4)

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


class Batch:
    """A log whose every glBegin has its glEnd, made ready to run any number of times."""

    def __init__(self, log: bytes, lasting: bool) -> None:
        records = np.frombuffer(log, np.uint32).reshape(-1, 5)
        locations = log[:: RECORD.size]
        assigned = sorted(set(locations) - {POSITION, BEGIN, END})
        lasts = [(each, locations.rindex(each) * RECORD.size + 4) for each in assigned]
        self._results = [(slice(16 * n, 16 * n + 16), log[at : at + 16]) for n, at in lasts]
        # The first vertices may come before a location's first value, and take the current one.
        self._inherited: list[tuple[slice, Storage, slice]] = []
        self._mesh = None
        if BEGIN in locations and POSITION in locations:
            last_vertex = locations.rindex(POSITION)
            used = [each for each in assigned if locations.index(each) < last_vertex]
            self._mesh = self._gather(records, used, lasting)

    def _gather(self, records: NDArray[np.uint32], used: list[int], lasting: bool) -> Mesh:
        locations = records[:, 0]
        (vertices,), (begins,), (ends,) = ((locations == n).nonzero() for n in (0, BEGIN, END))
        runs = np.empty((len(begins), 3), np.int64)
        runs[:, 0], runs[:, 1] = records[begins, 1], vertices.searchsorted(begins)
        runs[:, 2] = vertices.searchsorted(ends) - runs[:, 1]
        sources = np.empty((len(vertices), 1 + len(used)), np.int64)  # The record for each value.
        sources[:, 0], unset = vertices, {}
        for column, location in enumerate(used, 1):
            (places,) = (locations == location).nonzero()
            sources[:, column] = places[places.searchsorted(vertices) - 1]
            if places[0] > vertices[0]:
                unset[location] = int(vertices.searchsorted(places[0]))
        rows, numbers = records[:, 1:][sources], None
        if lasting and not unset and len(rows) >= _WORTH_SHARING:
            rows, numbers = _distinct(rows)
        storage, size = stored(rows.transpose(1, 0, 2)), 16 * len(rows)
        attributes = {
            location: Attribute(UNTYPED, storage, column * size, 16, 0)
            for column, location in enumerate([POSITION, *used])
        }
        for location, count in unset.items():
            start = attributes[location].offset
            place = slice(16 * location, 16 * location + 16)
            self._inherited.append((place, storage, slice(start, start + 16 * count)))
        return Mesh(attributes, runs, numbers, in_order=not lasting)

    def run(self, ctx: Context) -> None:
        current = ctx.compat.current
        for place, storage, part in self._inherited:
            values = current[place] * ((part.stop - part.start) // 16)
            if storage.array.data[part] != values:
                storage.writable().data[part] = values
        try:
            if self._mesh is not None:
                self._mesh.draw(ctx)
        finally:
            for place, value in self._results:
                current[place] = value


def _distinct(rows: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Numbers]:
    """Keep the first of equal vertices, which strips repeat, so that each is shaded once."""
    whole = np.ascontiguousarray(rows).reshape(len(rows), -1).view(f"V{rows[0].nbytes}")[:, 0]
    _, firsts, inverse = np.unique(whole, return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    return rows[kept], kept.searchsorted(firsts)[inverse]
