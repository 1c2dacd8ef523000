"""Replaying a tile's log: drop what later opaque pixels hide, and pack the rest into quads."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

from rasterpipe.jit.flow import Var, loop, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import to_bits, vector
from rasterpipe.jit.memory import call, load, store, table
from rasterpipe.jit.types import I32, I64, PTR, U32, VOID
from rasterpipe.jit.value import Int, Pointer, Value, broadcast, const, count_ones, select
from rasterpipe.pipeline import tile
from rasterpipe.pipeline.records import DRAW, PIPELINE, WAVE
from rasterpipe.pipeline.tile import ENTRY, TILE
from rasterpipe.pipeline.worker import WORKER, cancelled

_QUAD_COLUMNS = (tile.QUAD_OFFSETS, tile.QUAD_MASKS, tile.QUAD_PRIMITIVES)
_WIDEST_BATCH = 16
# For each set of a block's quads, four times the number of each, moved to the front.
_PRESENT = [
    shift
    for quads in range(16)
    for shift in ([4 * quad for quad in range(4) if quads >> quad & 1] + [0] * 4)[:4]
]


def _clear(scratch: Pointer, area: int, size: int) -> None:
    call("memset", PTR, scratch + area, 0, const(size, I64))


def _drop_hidden(scratch: Pointer, samples: int) -> None:
    """Going backward, the first covering entry to name a sample is the one that shows."""
    size, words, end = tile.entry_size(samples), tile.mask_words(samples), TILE.at(scratch).log_end
    _clear(scratch, tile.COVERED, 4 * words * tile.BLOCKS)
    for back in span(size, end + size, size):
        entry = ENTRY.at(scratch + tile.LOG + (end - back))
        tag, masks = entry.tag, entry.address("mask")
        place = scratch + tile.COVERED + (tag & 0xFF) * (4 * words)
        mask, hidden = load(masks, U32, words), load(place, U32, words)
        store(masks, mask & ~hidden)
        store(place, hidden | mask & (tag << 23 >> 31).view(U32))


def _quad_masks(words: Sequence[Int], shifts: Int) -> Int:
    """Gather each quad's samples into one word, where `tile.quad_mask_shift` says."""
    parts = [(word >> shifts & 0x000F000F) << 4 * number for number, word in enumerate(words)]
    return reduce(Value.__or__, parts)


class _Packer:
    def __init__(self, scratch: Pointer, samples: int) -> None:
        self.scratch, self.samples = scratch, samples
        self.quads, self.primitives, self.last = Var(0), Var(0), Var(-1)
        self.fragments = Var(0, U32)

    def append(self, columns: Sequence[Value]) -> None:
        """Write past the last quad, without counting what is written."""
        for area, column in zip(_QUAD_COLUMNS, columns, strict=True):
            store(self.scratch + area + (self.quads.value * 4).view(U32), column)

    def pad(self, batch: Int) -> None:
        """Fill the batch with empty copies of the last quad, whose inputs are sane."""
        offset, _, primitive = (
            load(self.scratch + area + (self.quads.value - 1) * 4, I32) for area in _QUAD_COLUMNS
        )
        self.append([broadcast(value, _WIDEST_BATCH) for value in (offset, 0, primitive)])
        self.quads.value = self.quads.value + batch - 1 & -batch

    def keep_apart(self, block: Int, words: Sequence[Int]) -> None:
        """Start a new register of quads if this one has any of these samples already."""
        size, batch = 4 * len(words), const(target().lanes // 4, I32)
        stamp, place = (
            self.scratch + tile.QUEUED + block * 4,
            self.scratch + tile.COVERED + block * size,
        )
        recent = load(stamp, I32) > (self.quads.value & -batch)
        queued = [select(recent, load(place + 4 * n, U32), 0) for n in range(len(words))]
        with when(reduce(Value.__or__, map(Value.__and__, queued, words)) != 0, rare=True):
            self.pad(batch)
        for number, (old, new) in enumerate(zip(queued, words, strict=True)):
            store(place + 4 * number, old | new)

    def add(self, ref: Int, block: Int, words: Sequence[Int]) -> None:
        self.primitives.value += (ref != self.last.value).to(I32)
        self.last.value = ref
        latest = self.primitives.value - 1
        store(self.scratch + tile.SHADED_PRIMITIVES + latest * 4, ref)
        any_sample = reduce(Value.__or__, words)
        pixels = (any_sample | any_sample >> 16) & 0xFFFF if self.samples > 1 else any_sample
        self.fragments.value += count_ones(pixels)
        present = to_bits(_quad_masks(words, vector([0, 4, 8, 12], U32)) != 0)
        shifts = load(table(_PRESENT, U32) + present * 16, U32, 4)
        offsets = block.view(U32) * tile.BLOCK_BYTES + shifts * (tile.QUAD_BYTES // 4)
        self.append([offsets, _quad_masks(words, shifts), broadcast(latest, 4)])
        self.quads.value += count_ones(present).view(I32)
        store(self.scratch + tile.QUEUED + block * 4, self.quads.value)


@kernel(PTR)
def replay(samples: int, scratch: Pointer) -> None:
    state, size = TILE.at(scratch), tile.entry_size(samples)
    end, position = state.log_end, Var(0)
    _drop_hidden(scratch, samples)
    with loop() as calls:
        calls.exit_if(position.value >= end)
        number = ENTRY.at(scratch + tile.LOG + position.value).tag >> 16
        draw = DRAW.at(WAVE.at(state.arena).draws + number * DRAW.size)
        pipeline, packer = PIPELINE.at(draw.pipeline), _Packer(scratch, samples)
        batch, in_order = pipeline.batch, pipeline.reads_target != 0
        with when(in_order):
            _clear(scratch, tile.QUEUED, 4 * tile.BLOCKS)
        with loop() as entries:
            entry = ENTRY.at(scratch + tile.LOG + position.value.view(U32))
            tag = entry.tag
            entries.exit_if((position.value >= end) | (tag >> 16 != number))
            position.value += size
            words = [entry.item("mask", word) for word in range(tile.mask_words(samples))]
            with when(reduce(Value.__or__, words) != 0):
                with when(in_order):
                    packer.keep_apart(tag & 0xFF, words)
                packer.add(entry.primitive, tag & 0xFF, words)
                full = packer.primitives.value == tile.MAX_SHADED_PRIMITIVES
                entries.exit_if(full | (packer.quads.value >= tile.MAX_QUADS))
        with when(packer.quads.value > 0):
            packer.pad(batch)
            counts = packer.primitives.value, packer.quads.value
            call(pipeline.shade, VOID, scratch, draw.pointer, *counts)
            worker = WORKER.at(state.worker)
            worker.lanes += packer.quads.value.to(I64) * 4
            worker.fragments += packer.fragments.value.to(I64)
            calls.exit_if(cancelled(state.worker))
    state.log_end = 0
