"""The tile job: bring the tile in, draw its bins in order, and write it back."""

from __future__ import annotations

from collections.abc import Iterator

from rasterpipe.jit.flow import Var, leave, loop, span, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import call, load, store
from rasterpipe.jit.types import I32, PTR, U8, U32, VOID
from rasterpipe.jit.value import FALSE, Int, Mask, Pointer, minimum
from rasterpipe.pipeline import tile
from rasterpipe.pipeline.raster import forget_deepest
from rasterpipe.pipeline.records import DRAW, PIPELINE, PRIMITIVE, SURFACE, TILE_SIZE, WAVE
from rasterpipe.pipeline.surfaces import is_cleared
from rasterpipe.pipeline.tile import TILE
from rasterpipe.pipeline.worker import WORKER, cancelled


def _bins(wave: Record, index: Int) -> Iterator[tuple[Int, Int]]:
    """Loop over the jobs, with the refs of the start and the end of this tile's list in each."""
    for job in span(0, wave.finished):
        start = wave.pointer + wave.item("bins", job) + index * 4
        yield load(start, I32), load(start + 4, I32)


def _surfaces(
    wave: Record, scratch: Pointer, index: Int, drawn: Mask
) -> Iterator[tuple[Record, Mask]]:
    """Loop over the attachments that change in this tile, with whether each ends up blank."""
    for number in span(0, wave.surface_count):
        surface = SURFACE.at(wave.surfaces + number * SURFACE.size)
        used, blanks = drawn & (surface.drawn != 0), surface.blanks != 0
        blank_already = blanks & (load(surface.blank_tiles + index, U8) != 0)
        with when(used | is_cleared(scratch, surface) & ~blank_already):
            yield surface, blanks & ~used


def _draw_bin(wave: Record, scratch: Pointer, start: Int, end: Int) -> None:
    arena, state, position = wave.pointer, TILE.at(scratch), Var(start)

    def draw_at(place: Int) -> Int:
        return PRIMITIVE.at(arena + load(arena + place, U32)).draw

    with loop() as runs:
        runs.exit_if(position.value >= end)
        first, number = position.value, draw_at(position.value)
        limit = minimum(end, first + 4 * tile.RASTER_BATCH)
        with loop() as same_draw:  # This also starts fetching the records.
            position.value += 4
            same_draw.exit_if(position.value >= limit)
            same_draw.exit_if(draw_at(position.value) != number)
        draw = DRAW.at(wave.draws + number * DRAW.size)
        pipeline = PIPELINE.at(draw.pipeline)
        tag, count = number << 16 | pipeline.covers * tile.COVERS, position.value - first >> 2
        call(pipeline.raster, VOID, scratch, draw.pointer, tag, arena + first, count)
        full = state.log_end > tile.LOG_LIMIT * tile.entry_size(1)
        with when(full | (pipeline.immediate != 0) & (state.log_end > 0)):
            call(wave.replay, VOID, scratch)


@kernel(PTR, I32, PTR)
def draw_tile(key: None, arena: Pointer, index: Int, worker: Pointer) -> None:
    wave, scratch = WAVE.at(arena), WORKER.at(worker).scratch
    state, columns, rows = TILE.at(scratch), wave.columns, wave.rows
    layer = index // columns // rows
    state.worker, state.arena, state.log_end, state.unseen = worker, arena, 0, 0
    state.x, state.y = index % columns * TILE_SIZE, index // columns % rows * TILE_SIZE
    drawn = Var(FALSE)
    for start, end in _bins(wave, index):
        drawn.value |= start != end
    for surface, _ in _surfaces(wave, scratch, index, drawn.value):
        call(surface.load, VOID, scratch, surface.pointer, layer)
    with when(drawn.value):
        forget_deepest(scratch)
        for start, end in _bins(wave, index):
            with when(start != end):
                _draw_bin(wave, scratch, start, end)
                with when(cancelled(worker), rare=True):
                    leave()
        call(wave.replay, VOID, scratch)
    for surface, blank in _surfaces(wave, scratch, index, drawn.value):
        call(surface.store, VOID, scratch, surface.pointer, layer)
        store(surface.blank_tiles + index, blank.to(U8))
