"""The queue: draws and clears for one target, recorded until something needs their result."""

from __future__ import annotations

import struct
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rasterpipe.device import clears, workers
from rasterpipe.device import restart as restarting
from rasterpipe.device.bindings import (
    Counter,
    Feedback,
    Needs,
    Packed,
    Resources,
    Surface,
    Table,
    Target,
    Vertices,
)
from rasterpipe.device.clears import Clear
from rasterpipe.device.frame import Frame, jobs_of, render
from rasterpipe.device.pipelines import Pipeline
from rasterpipe.device.reads import Reads
from rasterpipe.device.storage import BYTES_HEADER, NO_STENCIL, Storage, address_of, stamps
from rasterpipe.jit.compiler import Code, unfinished
from rasterpipe.pipeline.assemble import primitive_count
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, JOB, MAX_DRAWS, QUERIES, RUN
from rasterpipe.pipeline.state import Rect

if TYPE_CHECKING:
    from rasterpipe.device.blits import Blit

_MAX_HELD_BYTES = 128 * 2**20  # Of uniforms and renamed storage, before the queue is flushed.
_SMALL_JOB = 2048  # Primitives. Small draws share a job, up to this many...
_DRAW_WEIGHT = 16  # ...counting this many more for each.
_ALL = 2**31 - 1
_FAR = 2**20  # Pixels.
_NO_TARGET = Target((), None, 0, 0)

_BYTES_PER_DRAW = _MAX_HELD_BYTES // MAX_DRAWS + 1  # Charged to each, to bound their number.
_pack_address, _pack_window = struct.Struct("Q").pack, struct.Struct("8i").pack
_UNSET = (0,) * 9
_PREPARED = slice(DRAW.offsets["pipeline"], DRAW.offsets["viewport"])

# A DRAW record, less its uniforms and window; its load on a job; its primitives; its needs.
_Draw: TypeAlias = tuple[bytes, int, int, Table]
_Queue = TypeVar("_Queue", bound="Queue")


class Queue:
    def __init__(self) -> None:
        self._target = _NO_TARGET
        self._start()
        self.set_queries(None, None, None)
        self.set_window((0, 0, 0, 0), None)

    def _start(self) -> None:
        self._frame = Frame()
        self._stamp = next(stamps)
        self._read: list[Storage] = []
        self._claimed = False  # Whether the target's storage knows of this queue.
        self._open_job = self._open_load = self._held_bytes = 0
        self._sampled_slots = 0  # Attachments that a current binding samples an old copy of.
        self._reads = Reads()
        self._prepared: dict[Hashable, _Draw] = {}

    def set_target(self, target: Target) -> None:
        if target is not self._target:
            self.flush()
            self._target = target

    def set_window(self, viewport: Rect, scissor: Rect | None) -> None:
        x, y, width, height = scissor or (0, 0, _ALL, _ALL)
        right, top = min(max(x + width, 0), _FAR), min(max(y + height, 0), _FAR)
        self._window = _pack_window(*viewport, min(x, _FAR), min(y, _FAR), right, top)

    def set_queries(
        self,
        samples: Counter | None,
        generated: Counter | None,
        feedback: Feedback | None,
        log: int = 0,
    ) -> None:
        self._generated, self._feedback = generated, feedback
        record = QUERIES.struct.pack(
            samples.address if samples else 0,
            generated.address if generated else 0,
            feedback.record.address if feedback else 0,
            log,
        )
        self._queries = record, samples, generated, feedback
        self._queries_address = address_of(record)
        self._is_watched = generated is not None or feedback is not None
        self._prepared.clear()

    # Recording

    def draw(
        self,
        pipeline: Pipeline,
        vertices: Vertices,
        resources: Resources,
        uniforms: bytes,
        first: int,
        count: int,
        instances: int,
        index_size: int = 0,
        base_vertex: int = 0,
        restart: int | None = None,
    ) -> None:
        call = (
            pipeline,
            vertices,
            resources,
            first,
            count,
            instances,
            index_size,
            base_vertex,
            restart,
        )
        draw = self._prepared.get(call) or self._prepare(call, *call)
        if draw is None:
            return
        frame, (record, load, primitives, table) = self._frame, draw
        if table.copies:
            uniforms = table.with_copies(uniforms)
        address = id(uniforms) + BYTES_HEADER + table.copied_bytes
        frame.draws.append(_pack_address(address) + record + self._window)
        frame.held.append(uniforms)
        self._held_bytes += len(uniforms) + _BYTES_PER_DRAW
        if self._open_load + load <= _SMALL_JOB:
            self._open_load += load
        else:
            self._divide(pipeline, primitives, instances, load)
        if self._held_bytes > _MAX_HELD_BYTES or frame.counters:
            self.flush()

    def _prepare(
        self,
        call: Hashable,
        pipeline: Pipeline,
        vertices: Vertices,
        resources: Resources,
        first: int,
        count: int,
        instances: int,
        index_size: int,
        base_vertex: int,
        restart: int | None,
    ) -> _Draw | None:
        """Compile and bind what a draw needs. Until storage moves, a like call can skip this."""
        indices, runs, start = vertices.indices, b"", 0
        if not index_size:
            primitives, base_vertex = primitive_count(pipeline.topology, count), first
        elif indices is None or first >= indices.size:
            return None
        else:
            if indices.writers:
                indices.readable()
            count, start = min(count, (indices.size - first) // index_size), indices.address + first
            runs, primitives = restarting.runs(
                indices, first, count, index_size, restart, pipeline.topology
            )
        if primitives <= 0 or instances <= 0:
            return None
        counters = self._watch(pipeline, primitives * instances) if self._is_watched else ()
        if not (pipeline.rasterizes or counters):
            return None
        variant = pipeline.variant(vertices, index_size, runs != b"", self._feedback is not None)
        table = resources.tables.get(variant.needs)
        if table is None or table.stamp != self._stamp:
            table = self._bind_resources(resources, variant.needs)
        if vertices.packed.stamp != self._stamp:
            self._bind(vertices.packed, lambda held: vertices.pack())
        if not self._claimed:
            self._claim()
        if pipeline.depth and pipeline.depth.writes_stencil and self._target.depth_stencil:
            self._target.depth_stencil.image.storage.derived[NO_STENCIL] = False
        frame, seen = self._frame, indices.array if index_size and indices else None
        self._reads.fetches.append(
            (vertices, first, count, instances, index_size, base_vertex, seen)
        )
        frame.held += variant, runs, self._queries
        if unfinished:
            frame.awaited += variant.codes
            frame.awaited += [each for each in table.held if isinstance(each, Code)]
        frame.slots |= pipeline.slots
        frame.imprints.add(None if self._queries[1] else pipeline.imprint)
        frame.counters = counters
        if variant.arrays > frame.arrays:
            frame.arrays = variant.arrays
        record = DRAW.struct.pack(
            0,
            variant.address,
            variant.assemble,
            vertices.packed.address,
            table.address,
            self._queries_address,
            start,
            id(runs) + BYTES_HEADER,
            len(runs) // RUN.size,
            base_vertex & 0xFFFFFFFF,
            count,
            primitives,
            instances,
            *_UNSET,
        )
        draw = (
            record[_PREPARED],
            primitives * instances * pipeline.weight + _DRAW_WEIGHT,
            primitives,
            table,
        )
        if pipeline.written & self._sampled_slots:
            self._forget_bindings()
        elif not self._is_watched:
            self._prepared[call] = draw
        return draw

    def _watch(self, pipeline: Pipeline, primitives: int) -> Sequence[Any]:
        """Get ready for primitives to be counted or captured; return what the jobs will add to."""
        generated, feedback = self._generated, self._feedback
        counters: list[Any] = [generated.cell] if generated and pipeline.program.geometry else []
        if generated and not counters:
            generated.cell += primitives
        if feedback:
            counters.append(feedback.record.array)
        if counters:
            self.flush()
            if feedback:
                feedback.prepare()
        return counters

    def _divide(self, pipeline: Pipeline, primitives: int, instances: int, load: int) -> None:
        """End the open job before the last draw; then open a new one, or cut that draw up."""
        last, jobs = len(self._frame.draws) - 1, self._frame.jobs
        self._close_job(last)
        if load <= _SMALL_JOB:
            self._open_load = load
            return
        # Jobs shade the vertices at their borders again, and a check must count alike everywhere.
        threads = 1 if pipeline.probe else workers.thread_count()
        share = max(load // (4 * threads), _SMALL_JOB // 2) // pipeline.weight
        chunk = min(max(share, 1), pipeline.chunk)
        jobs.append(jobs_of(last, range(primitives), range(instances), chunk))
        self._open_job = last + 1

    def _close_job(self, end: int) -> None:
        if end > self._open_job:
            self._frame.jobs.append([JOB.struct.pack(self._open_job, end, 0, _ALL, 0, _ALL)])
        self._open_job, self._open_load = end, 0

    # Storage

    def _claim(self) -> None:
        for storage in self._target.storages:
            storage.claim(self, self._target.serial)
        self._claimed = True

    def _bind(self, packed: Packed, pack: Callable[[list[Any]], bytes]) -> None:
        versions, arrays = [], self._frame.held
        for storage in packed.storages:
            if storage.writers:
                storage.readable()
            if self not in storage.readers:
                storage.readers.append(self)
                self._read.append(storage)
            versions.append(storage.version)
            arrays.append(storage.array)
        if versions != packed.versions:
            packed.held = []
            packed.held.append(pack(packed.held))
            packed.versions, packed.address = versions, address_of(packed.held[-1])
        arrays.append(packed.held)
        packed.stamp = self._stamp

    def _bind_resources(self, resources: Resources, needs: Needs) -> Table:
        table = resources.tables.get(needs) or resources.tables.setdefault(
            needs, Table(resources, needs)
        )
        looped = self._target.storages.intersection(table.storages)
        if looped:
            self.flush()
        self._bind(table, table.pack)
        self._reads.ranges.append(table.ranges)
        for storage in looped:  # The draw reads the target as it is now, and writes to a copy.
            storage.rename()
        if looped:  # That holds for later draws too, until one writes those attachments.
            surfaces = self._target.surfaces.items()
            self._sampled_slots = sum(
                1 << n for n, each in surfaces if each.image.storage in looped
            )
            table.stamp = self._stamp
        return table

    def reads(self, storage: Storage, start: int, end: int) -> bool:
        return self._reads.overlap(storage, start, end)

    def renamed(self, size: int) -> None:
        self._forget_bindings()
        self.charge(size)

    def charge(self, size: int) -> None:
        """Count memory that only the recorded draws keep alive."""
        self._held_bytes += size

    def _forget_bindings(self) -> None:
        self._stamp, self._sampled_slots = next(stamps), 0
        self._prepared.clear()

    # Clears

    def clear_color(
        self, slot: int, values: Sequence[float], mask: str, rect: Rect | None, srgb: bool
    ) -> None:
        layout = self._target.layout
        if slot < len(layout.colors) and layout.colors[slot]:
            self._clear(slot, clears.of_color(layout, slot, values, mask, rect, srgb))

    def clear_depth_stencil(
        self, depth: float | None, stencil: int | None, stencil_mask: int, rect: Rect | None
    ) -> None:
        surface = self._target.depth_stencil
        if surface is None:
            return
        known, layout = surface.image.storage.derived, self._target.layout
        if stencil:
            known[NO_STENCIL] = False
        is_zero = bool(known.get(NO_STENCIL))
        self._clear(
            DEPTH_SLOT, clears.of_depth(layout, depth, stencil, stencil_mask, rect, is_zero)
        )

    def _clear(self, slot: int, clear: Clear | None) -> None:
        if clear is None:
            return
        earlier = self._frame.clears.get(slot)
        if self._frame.slots >> slot & 1 or (earlier and earlier.bounds != clear.bounds):
            self.flush()
        elif earlier:
            clear = clear.after(earlier)
        if self._sampled_slots:
            self._forget_bindings()
        if not self._claimed:
            self._claim()
        self._frame.clears[slot] = clear

    def blit(self, blit: Blit, source: Surface, destination: Surface, names: str) -> None:
        """It is done at once, and passes through here only so that a debugger can see it."""
        blit.copy(source.image, source.layer, destination.image, destination.layer, names)

    # Running

    def flush(self) -> None:
        if not (self._claimed or self._read):
            return
        self._close_job(len(self._frame.draws))
        frame = self._frame
        try:
            if frame.jobs or frame.clears:
                render(self._target, frame)
        finally:
            self.discard()

    def discard(self) -> None:
        """Forget all that is recorded."""
        for storage in self._read:
            if self in storage.readers:
                storage.readers.remove(self)
        for storage in self._target.storages:
            if self in storage.writers:
                storage.writers.remove(self)
        self._start()

    def hand_over(self, successor: _Queue) -> _Queue:
        """Finish, and return `successor` with this queue's target, window and queries."""
        self.flush()
        successor._target, successor._window = self._target, self._window
        successor.set_queries(*self._queries[1:])
        return successor

    def release(self) -> None:
        self.discard()
        self._target = _NO_TARGET
        self.set_queries(None, None, None)
