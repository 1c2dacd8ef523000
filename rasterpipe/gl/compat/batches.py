"""From a log of calls, in which every glBegin has its glEnd, to a mesh."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rasterpipe.device.bindings import AMONG_UNIFORMS, Attribute
from rasterpipe.device.storage import Storage
from rasterpipe.gl.compat.current import LOCATIONS, POSITION, RECORD
from rasterpipe.gl.compat.drawing import UNTYPED
from rasterpipe.gl.compat.meshes import Mesh, stored
from rasterpipe.gl.compat.primitives import Numbers

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

BEGIN, END = 254, 255  # In a log, in place of a location. The mode follows BEGIN, as an integer.

_WORTH_SHARING = 32  # Vertices.


def _place(location: int) -> slice:
    return slice(16 * location, 16 * location + 16)


class Form:
    """What logs of the same calls in the same order have in common, whatever their values."""

    def __init__(self, log: bytes) -> None:
        locations = log[:: RECORD.size]
        assigned = sorted(set(locations) - {POSITION, BEGIN, END})
        lasts = [(each, locations.rindex(each) * RECORD.size + 4) for each in assigned]
        self.results = [(_place(each), slice(at, at + 16)) for each, at in lasts]
        self.draws = BEGIN in locations and POSITION in locations
        if self.draws:
            last_vertex = locations.rindex(POSITION)
            self.used = [POSITION, *[n for n in assigned if locations.index(n) < last_vertex]]
            self._find_vertices(np.frombuffer(log, np.uint32).reshape(-1, 5))
        self._carrying: tuple[Mesh, Numbers] | None = None

    def _find_vertices(self, records: NDArray[np.uint32]) -> None:
        locations = records[:, 0]
        (vertices,), (begins,), (ends,) = ((locations == n).nonzero() for n in (0, BEGIN, END))
        self.runs = runs = np.empty((len(begins), 3), np.int64)
        runs[:, 0], runs[:, 1] = records[begins, 1], vertices.searchsorted(begins)
        runs[:, 2] = vertices.searchsorted(ends) - runs[:, 1]
        # For each column and vertex, the record with its value. The first vertices may come before
        # any, and so take the current one: `unset` counts them.
        self.sources = np.empty((len(self.used), len(vertices)), np.int64)
        self.unset = []
        for column, location in enumerate(self.used):
            (places,) = (locations == location).nonzero()
            self.sources[column] = places[places.searchsorted(vertices, "right") - 1]
            self.unset.append(int(vertices.searchsorted(places[0])))

    def attributes(self, storage: Storage, count: int) -> dict[int, Attribute]:
        return {
            location: Attribute(UNTYPED, storage, 16 * count * column, 16, 0)
            for column, location in enumerate(self.used)
        }

    def _carry(self) -> tuple[Mesh, Numbers]:
        """Return the mesh, and where its words are in the current values followed by a log."""
        starts = 4 * LOCATIONS + 5 * self.sources + 1
        for column, location, unset in zip(starts, self.used, self.unset, strict=True):
            column[:unset] = 4 * location
        mesh = Mesh(self.attributes(AMONG_UNIFORMS, starts.shape[1]), self.runs, in_order=True)
        self._carrying = mesh, (starts[..., None] + np.arange(4)).ravel()
        return self._carrying

    def run(self, ctx: Context, log: bytes) -> None:
        """Run a short log of this form, whose vertices travel with their draws."""
        current = ctx.compat.current
        try:
            if self.draws:
                mesh, words = self._carrying or self._carry()
                mesh.draw(ctx, 1, np.frombuffer(current + log, np.uint32).take(words).tobytes())
        finally:
            for place, last in self.results:
                current[place] = log[last]


class Batch:
    """A log with its vertices in storage, ready to run any number of times."""

    def __init__(self, log: bytes, lasting: bool) -> None:
        form = Form(log)
        self._results = [(place, log[last]) for place, last in form.results]
        self._inherited: list[tuple[slice, Storage, slice]] = []
        self._mesh = None
        if not form.draws:
            return
        columns, numbers = np.frombuffer(log, np.uint32).reshape(-1, 5)[:, 1:][form.sources], None
        if lasting and not any(form.unset) and columns.shape[1] >= _WORTH_SHARING:
            columns, numbers = _distinct(columns)
        storage = stored(columns)
        attributes = form.attributes(storage, columns.shape[1])
        for location, count in zip(form.used, form.unset, strict=True):
            if count:
                start = attributes[location].offset
                self._inherited.append(
                    (_place(location), storage, slice(start, start + 16 * count))
                )
        self._mesh = Mesh(attributes, form.runs, numbers, in_order=not lasting)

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


def _distinct(columns: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], Numbers]:
    """Keep the first of equal vertices, which strips repeat, so that each is shaded once."""
    rows = np.ascontiguousarray(columns.transpose(1, 0, 2)).reshape(columns.shape[1], -1)
    whole = rows.view(f"V{rows[0].nbytes}")[:, 0]
    _, firsts, inverse = np.unique(whole, return_index=True, return_inverse=True)
    kept = np.sort(firsts)
    return columns[:, kept], kept.searchsorted(firsts)[inverse]
