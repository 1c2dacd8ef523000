"""The queue: draws and clears for one target, recorded until something needs their result."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import Any

from rasterpipe.device import restart as restarting
from rasterpipe.device import workers
from rasterpipe.device.bindings import (
    Counter,
    Feedback,
    Needs,
    Packed,
    Resources,
    Target,
    Vertices,
)
from rasterpipe.device.frame import Clear, Frame, render
from rasterpipe.device.pipelines import Pipeline, Variant, pixel_bounds
from rasterpipe.device.storage import BYTES_HEADER, Storage, address_of, stamps
from rasterpipe.pipeline import formats
from rasterpipe.pipeline.assemble import primitive_count
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, JOB, MAX_DRAWS, QUERIES, RUN
from rasterpipe.pipeline.state import Rect

_MAX_HELD_BYTES = 128 * 2**20  # Of uniforms and renamed storage, before the queue is flushed.
_SMALL_JOB = 2048  # Primitives. Small draws share a job, up to this many...
_DRAW_WEIGHT = 16  # ...counting this many more for each.
_ALL = 2**31 - 1
_NO_TARGET = Target((), None, 0, 0)

_pack_draw = DRAW.struct.pack
_pack_texel: Callable[[Format, tuple[float, ...]], list[int]] = lru_cache(256)(formats.pack_texel)


class Queue:
    def __init__(self) -> None:
        self._target = _NO_TARGET
        self._start()
        self.set_queries(None, None, None)

    def _start(self) -> None:
        self._frame = Frame()
        self._stamp = next(stamps)
        self._read: list[Storage] = []
        self._claimed = False  # Whether the target's storage knows of this queue.
        self._open_job = self._open_load = self._held_bytes = 0
        self._uniforms: bytes | None = None
        self._variant: Variant | None = None

    def set_target(self, target: Target) -> None:
        if target is not self._target:
            self.flush()
            self._target = target

    def set_queries(
        self, samples: Counter | None, generated: Counter | None, feedback: Feedback | None
    ) -> None:
        self._generated, self._feedback = generated, feedback
        record = QUERIES.struct.pack(
            samples.address if samples else 0,
            generated.address if generated else 0,
            feedback.record.address if feedback else 0,
        )
        self._queries = record, samples, generated, feedback
        self._queries_address = address_of(record)
        self._is_watched = generated is not None or feedback is not None
        self._variant = None  # So that the next draw holds on to them.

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
        indices, runs = vertices.indices, b""
        if not index_size:
            primitives, base_vertex = primitive_count(pipeline.topology, count), first
        elif indices is None or first >= indices.size:
            return
        else:
            if indices.writers:
                indices.readable()
            if first + count * index_size > indices.size:
                count = (indices.size - first) // index_size
            index = 2**32 if restart is None else restart
            runs, primitives = restarting.runs(
                indices, first, count, index_size, index, pipeline.topology
            )
        if primitives <= 0 or instances <= 0:
            return
        in_order = self._is_watched and self._watch(pipeline, primitives * instances)
        if not (pipeline.rasterizes or in_order):
            return
        key = (
            vertices.input_id << 5
            | index_size << 2
            | (runs != b"") << 1
            | (self._feedback is not None)
        )
        variant = pipeline.variants.get(key)
        if variant is None:
            variant = pipeline.compile(vertices.inputs, index_size, bool(runs), bool(key & 1))
            pipeline.variants[key] = variant
        table = resources.packed.get(variant.needs)
        if table is None or table.stamp != self._stamp:
            table = self._bind_resources(resources, variant.needs)
        if vertices.packed.stamp != self._stamp:
            self._bind(vertices.packed, vertices.storages, lambda held: vertices.pack())
        frame = self._frame
        if variant is not self._variant:
            self._use(pipeline, variant)
        if uniforms is not self._uniforms:
            self._uniforms = uniforms
            self._held_bytes += len(uniforms)
            frame.held.append(uniforms)
        if runs:
            frame.held.append(runs)
        frame.draws.append(
            _pack_draw(
                variant.address,
                variant.assemble,
                vertices.packed.address,
                table.address,
                id(uniforms) + BYTES_HEADER,
                self._queries_address,
                indices.address + first if index_size and indices else 0,
                id(runs) + BYTES_HEADER,
                len(runs) // RUN.size,
                base_vertex & 0xFFFFFFFF,
                count,
                primitives,
                instances,
            )
        )
        load = primitives * instances * pipeline.weight + _DRAW_WEIGHT
        if self._open_load + load <= _SMALL_JOB:
            self._open_load += load
        else:
            self._divide(pipeline, primitives, instances, load)
        if in_order or len(frame.draws) == MAX_DRAWS or self._held_bytes > _MAX_HELD_BYTES:
            self.flush()

    def _watch(self, pipeline: Pipeline, primitives: int) -> bool:
        """Prepare a draw whose primitives are counted or captured; return if it runs in order."""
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
            self._frame.counters = counters
        return bool(counters)

    def _use(self, pipeline: Pipeline, variant: Variant) -> None:
        self._claim()
        frame, self._variant = self._frame, variant
        frame.held += variant, self._queries
        frame.slots |= pipeline.slots
        if variant.arrays > frame.arrays:
            frame.arrays = variant.arrays

    def _divide(self, pipeline: Pipeline, primitives: int, instances: int, load: int) -> None:
        """End the open job before the last draw; then open a new one, or cut that draw up."""
        last, jobs = len(self._frame.draws) - 1, self._frame.jobs
        self._close_job(last)
        if load <= _SMALL_JOB:
            self._open_load = load
            return
        share = max(load // (4 * workers.thread_count()), _SMALL_JOB // 2) // pipeline.weight
        chunk = min(max(share, 1), pipeline.chunk)
        together = max(chunk // primitives, 1)
        jobs += [
            JOB.struct.pack(last, last + 1, primitive, chunk, instance, together)
            for instance in range(0, instances, together)
            for primitive in range(0, primitives, chunk)
        ]
        self._open_job = last + 1

    def _close_job(self, end: int) -> None:
        if end > self._open_job:
            self._frame.jobs.append(JOB.struct.pack(self._open_job, end, 0, _ALL, 0, _ALL))
        self._open_job, self._open_load = end, 0

    # Storage

    def _claim(self) -> None:
        if not self._claimed:
            for storage in self._target.storages:
                storage.writable()
                storage.writers.append(self)
            self._claimed = True

    def _bind(
        self, packed: Packed, storages: Iterable[Any], pack: Callable[[list[Any]], bytes]
    ) -> None:
        versions, arrays = [], self._frame.held
        for storage in storages:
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

    def _bind_resources(self, resources: Resources, needs: Needs) -> Packed:
        table = resources.packed.get(needs) or resources.packed.setdefault(needs, Packed())
        storages = resources.storages(needs)
        looped = self._target.storages.intersection(storages)
        if looped:
            counters = self._frame.counters
            self.flush()
            self._frame.counters = counters
        self._bind(table, storages, lambda held: resources.pack(needs, held))
        for storage in looped:  # The draw reads the target as it is now, and writes to a copy.
            storage.rename()
        return table

    def renamed(self, size: int) -> None:
        self._stamp = next(stamps)
        self._held_bytes += size

    # Clears

    def clear_color(
        self, slot: int, values: Sequence[float], mask: str, rect: Rect | None, srgb: bool
    ) -> None:
        surface = self._target.colors[slot] if slot < len(self._target.colors) else None
        if surface is not None:
            format = surface.image.format if srgb else surface.image.format.linear()
            bits = formats.channel_bits(format, mask)
            self._clear(slot, format, _pack_texel(format, tuple(values)), bits, rect)

    def clear_depth_stencil(
        self, depth: float | None, stencil: int | None, stencil_mask: int, rect: Rect | None
    ) -> None:
        if self._target.depth_stencil is None:
            return
        format = self._target.depth_stencil.image.format
        words, bits = [0] * format.words, [0] * format.words
        aspects = self._target.layout.aspects
        if depth is not None and "d" in aspects:
            words = list(_pack_texel(format, (min(max(0.0, depth), 1.0), 0, 0, 0)))
            bits = list(formats.channel_bits(format, "d"))
        if stencil is not None and "s" in aspects and (channel := format.channel("s")):
            words[channel.word] |= (stencil & 255) << channel.shift
            bits[channel.word] |= (stencil_mask & 255) << channel.shift
        self._clear(DEPTH_SLOT, format, words, bits, rect)

    def _clear(
        self,
        slot: int,
        format: Format,
        words: Sequence[int],
        bits: Sequence[int],
        rect: Rect | None,
    ) -> None:
        bounds = pixel_bounds(self._target.layout, rect)
        if not any(bits) or bounds[2] < 0:
            return
        earlier = self._frame.clears.get(slot)
        if self._frame.slots >> slot & 1 or earlier and earlier.bounds != bounds:
            self.flush()
        elif earlier:
            words = [
                new & b | old & ~b for new, old, b in zip(words, earlier.words, bits, strict=True)
            ]
            bits = list(map(int.__or__, bits, earlier.bits))
        # Padding is cleared too, so that a whole clear need not read the image.
        padded = [
            own | ~used & 0xFFFFFFFF for own, used in zip(bits, _used_bits(format), strict=True)
        ]
        self._claim()
        self._frame.clears[slot] = Clear(bounds, words, padded)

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

    def release(self) -> None:
        self.discard()
        self._target = _NO_TARGET
        self.set_queries(None, None, None)


@lru_cache
def _used_bits(format: Format) -> tuple[int, ...]:
    return formats.channel_bits(format, format.names)
