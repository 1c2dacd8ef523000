"""The tile job: bring the tile in, draw its bins in order, and write it back."""

from __future__ import annotations

from collections.abc import Iterator

from rasterpipe.jit.flow import Var, leave, loop, span, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import all_lanes, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import call, load, prefetch, store
from rasterpipe.jit.types import I32, I64, PTR, U8, U32, VOID
from rasterpipe.jit.value import FALSE, Int, Mask, Pointer, const, minimum, select
from rasterpipe.pipeline import tile
from rasterpipe.pipeline.raster import forget_deepest
from rasterpipe.pipeline.records import (
    BLANK,
    DRAW,
    MEMO_BYTES,
    PIPELINE,
    PRIMITIVE,
    REMEMBERED,
    SURFACE,
    TILE_SIZE,
    WAVE,
)
from rasterpipe.pipeline.surfaces import is_cleared
from rasterpipe.pipeline.tile import TILE
from rasterpipe.pipeline.worker import WORKER, cancelled

_FETCH_AHEAD = 24  # Primitives.
_EAGER_BATCH, _EAGER_LOG = 8, 64  # Primitives and entries, for draws that are replayed at once.
# The words of a primitive that depth and stencil depend on.
_SHAPE_WORDS = [
    -(name in ("x", "y", "back", "depth"))
    for name in PRIMITIVE.types
    for _ in range(PRIMITIVE.counts.get(name, 1))
]


class _Bins:
    """This tile's list in each job. They are short, so they are joined up before being drawn."""

    def __init__(self, wave: Record, scratch: Pointer, index: Int) -> None:
        self.wave, self.index, self.joined = wave, index, scratch + tile.JOINED
        self.job, self.position, self.end = Var(0), Var(0), Var(0)

    def join(self) -> Int:
        """Copy as many further refs as fit; return how many bytes they take."""
        wave, size = self.wave, Var(0)
        with loop() as filling:
            with when(self.position.value == self.end.value):
                filling.exit_if(self.job.value == wave.finished)
                table = wave.pointer + wave.item("bins", self.job.value) + self.index * 4
                self.position.value, self.end.value = load(table, I32), load(table + 4, I32)
                self.job.value += 1
            part = minimum(self.end.value - self.position.value, 4 * tile.MAX_JOINED - size.value)
            for offset in span(0, part, 64):
                refs = load(wave.pointer + self.position.value + offset, I32, 16)
                store(self.joined + size.value + offset, refs)
            self.position.value += part
            size.value += part
            filling.exit_if(size.value == 4 * tile.MAX_JOINED)
        return size.value


def _surfaces(
    wave: Record, scratch: Pointer, index: Int, slots: Int
) -> Iterator[tuple[Record, Mask]]:
    """Loop over the attachments in `slots` or to be cleared, with whether each ends up blank."""
    for number in span(0, wave.surface_count):
        surface = SURFACE.at(wave.surfaces + number * SURFACE.size)
        used, blanks = slots & surface.bit != 0, surface.blanks != 0
        blank_already = blanks & (load(surface.blank_tiles + index, U8) == BLANK)
        with when(used | is_cleared(scratch, surface) & ~blank_already):
            yield surface, blanks & ~used


def _is_as_before(wave: Record, scratch: Pointer, index: Int, size: Int) -> tuple[Mask, Mask]:
    """Return whether the tile holds what it is about to be given, and whether that is noted.

    Most of a shadow map is the same few triangles in every frame, and storing it is most of its
    cost. A surface has memos only if it is wholly cleared and then drawn to without shading.
    """
    surface, same, noted = SURFACE.at(wave.surfaces), Var(FALSE), Var(FALSE)
    fits = (size > 0) & (size < MEMO_BYTES // 16) & (wave.clears != 0) & (wave.surface_count == 1)
    with when(fits), when(surface.memos != const(0, PTR)):
        memo = surface.memos + index.to(I64) * MEMO_BYTES
        same.value = (load(surface.blank_tiles + index, U8) == REMEMBERED) & (
            load(memo, I32) == size
        )
        store(memo, size)
        for offset in span(0, size, 4):
            primitive = wave.pointer + load(scratch + tile.JOINED + offset, U32)
            words, place = load(primitive, I32, 16) & vector(_SHAPE_WORDS), memo + (offset + 4) * 16
            same.value &= all_lanes(words == load(place, I32, 16))
            store(place, words)
        noted.value = ~FALSE
    return same.value, noted.value


def _draw_joined(wave: Record, scratch: Pointer, end: Int) -> None:
    arena, state, position = wave.pointer, TILE.at(scratch), Var(0)
    refs = scratch + tile.JOINED

    def draw_at(place: Int) -> Int:
        prefetch(arena + load(refs + place + 4 * _FETCH_AHEAD, U32))
        return PRIMITIVE.at(arena + load(refs + place, U32)).draw

    with loop() as runs:
        runs.exit_if(position.value >= end)
        first, number = position.value, draw_at(position.value)
        draw = DRAW.at(wave.draws + number * DRAW.size)
        pipeline = PIPELINE.at(draw.pipeline)
        # What a discarding shader writes hides later primitives only once it has been replayed.
        immediate = pipeline.immediate != 0
        limit = minimum(end, first + 4 * select(immediate, _EAGER_BATCH, tile.RASTER_BATCH))
        with loop() as same_draw:
            position.value += 4
            same_draw.exit_if(position.value >= limit)
            same_draw.exit_if(draw_at(position.value) != number)
        tag, count = number << 16 | pipeline.covers * tile.COVERS, position.value - first >> 2
        state.written |= pipeline.written
        call(pipeline.raster, VOID, scratch, draw.pointer, tag, refs + first, count)
        goes_on = draw_at(minimum(position.value, end - 4)) == number
        patience = select(goes_on & (position.value < end), _EAGER_LOG, 0)
        with when(state.log_end > select(immediate, patience, tile.LOG_LIMIT) * tile.entry_size(1)):
            call(wave.replay, VOID, scratch)


@kernel(PTR, I32, PTR)
def draw_tile(key: None, arena: Pointer, position: Int, worker: Pointer) -> None:
    """A job is a run of tiles: neighbours on two cores would prefetch each other's rows."""
    wave = WAVE.at(arena)
    first = wave.first_tile + position * wave.tile_run
    for index in span(first, minimum(first + wave.tile_run, wave.end_tile)):
        _draw_one(arena, index, worker)


def _draw_one(arena: Pointer, index: Int, worker: Pointer) -> None:
    wave, scratch = WAVE.at(arena), WORKER.at(worker).scratch
    state, columns, rows = TILE.at(scratch), wave.columns, wave.rows
    layer = index // columns // rows
    state.worker, state.arena, state.log_end, state.unseen = worker, arena, 0, 0
    state.x, state.y = index % columns * TILE_SIZE, index // columns % rows * TILE_SIZE
    state.written = 0
    bins = _Bins(wave, scratch, index)
    drawn, started, skipped, noted = (Var(FALSE) for _ in range(4))
    with loop() as drawing:
        size = bins.join()
        with when(~started.value):
            skipped.value, noted.value = _is_as_before(wave, scratch, index, size)
            drawing.exit_if(skipped.value)
            started.value, drawn.value = True, size > 0
            for surface, _ in _surfaces(wave, scratch, index, select(drawn.value, -1, 0)):
                call(surface.load, VOID, scratch, surface.pointer, layer)
            forget_deepest(scratch)
        drawing.exit_if(size == 0)
        _draw_joined(wave, scratch, size)
        with when(cancelled(worker), rare=True):
            leave()
    with when(drawn.value):
        call(wave.replay, VOID, scratch)
    with when(~skipped.value):
        for surface, blank in _surfaces(wave, scratch, index, state.written):
            call(surface.store, VOID, scratch, surface.pointer, layer)
            known = select(blank, BLANK, noted.value.to(I32) * REMEMBERED)
            store(surface.blank_tiles + index, known.to(U8))
