"""The geometry job: run each draw's stages, then sort the primitives into tiles, keeping order."""

from __future__ import annotations

from collections.abc import Iterator

from rasterpipe.jit.flow import Var, leave, loop, span, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import atomic, call, load, load_shared, store
from rasterpipe.jit.types import I32, I64, PTR
from rasterpipe.jit.value import Int, Pointer, const, minimum, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.edges import SUBPIXELS, Outline, best_gain
from rasterpipe.pipeline.records import DRAW, JOB, PIPELINE, PRIMITIVE, TILE_SIZE, WAVE
from rasterpipe.pipeline.work import PLACED, Work, stage
from rasterpipe.pipeline.worker import WORKER


def _tiles_touched(work: Work, placed: Record) -> Iterator[Int]:
    """Loop over the tiles of a primitive's box, less those that its edges rule out."""
    wave, first, across, up = work.wave, placed.tile, placed.across, placed.up
    columns = wave.columns
    for row in span(0, up + 1):
        start, end = Var(0), Var(across + 1)
        with when((across > 1) & (up > 1), rare=True):
            record = PRIMITIVE.at(work.arena + placed.ref)
            pipeline = PIPELINE.at(DRAW.at(wave.draws + record.draw * DRAW.size).pipeline)
            triangle = pipeline.shape_is_triangle != 0
            outline = Outline(record.items("x"), record.items("y"), parallelogram=True)
            for corners in (outline.xs, outline.ys):  # A triangle gets an edge of no length.
                corners[3] = select(triangle, corners[0], corners[3])
            x = (first % columns * TILE_SIZE - 1) * SUBPIXELS
            y = ((first // columns % wave.rows + row) * TILE_SIZE - 1) * SUBPIXELS
            for edge in outline.edges():  # With a pixel to spare on each side, for samples.
                best = (
                    edge.exact(x, y)
                    + best_gain(edge.per_x, edge.per_y, TILE_SIZE + 1).to(I64) * SUBPIXELS
                )
                step = edge.per_x.to(I64) * (TILE_SIZE * SUBPIXELS)
                with when(step != 0):
                    tiles = minimum(abs(best) // abs(step), across.to(I64) + 1).to(I32)
                    start.value = select(
                        (step > 0) & (best < 0) & (tiles > start.value), tiles, start.value
                    )
                    end.value = select(step < 0, minimum(end.value, tiles + 1), end.value)
        yield from span(first + row * columns + start.value, first + row * columns + end.value)


@stage
def sort_into_bins(key: None, scratch: Pointer) -> Int:
    """A counting sort. Return the ref of the table of where each tile's list starts, or 0."""
    work = Work(scratch)
    wave, count = work.wave, work.state.placed
    tiles = wave.columns * wave.rows * wave.layers
    table = work.allocate((tiles + 2) * 4)
    call("memset", PTR, work.arena + table, 0, ((tiles + 2) * 4).to(I64))
    # Counts go two places on, so that filling moves each start down into its own place.
    ends = work.arena + table + 4
    for filling in span(0, 2):

        def add(tile: Int, ref: Int, filling: Int = filling) -> None:
            counter = ends + (tile + 1 - filling) * 4
            position = load(counter, I32)
            store(counter, position + 4)
            store(work.arena + select(filling != 0, position, table), ref)

        for index in span(0, count):
            placed = PLACED.at(scratch + job.PLACED_LIST + index * PLACED.size)
            ref = placed.ref
            with when(placed.across | placed.up == 0) as single:
                add(placed.tile, ref)
                single.otherwise()
                for tile in _tiles_touched(work, placed):
                    add(tile, ref)
        with when(filling == 0):
            _lay_out_lists(work, ends, tiles)
    return table


def _lay_out_lists(work: Work, ends: Pointer, tiles: Int) -> None:
    total, first, end = Var(const(0, I64)), Var(0), Var(0)
    for tile in span(0, tiles):
        size = load(ends + tile * 4 + 4, I32)
        total.value += size.to(I64)
        first.value += (total.value == 0).to(I32)
        end.value = select(size != 0, tile + 1, end.value)
    atomic("min", work.wave.address("first_tile"), first.value)
    atomic("max", work.wave.address("end_tile"), end.value)
    position = Var(work.allocate(total.value + 64))
    store(ends + -4, position.value)
    for tile in span(0, tiles + 1):
        position.value += load(ends + tile * 4, I32)
        store(ends + tile * 4, position.value)


@kernel(PTR, I32, PTR)
def run_job(key: None, arena: Pointer, position: Int, worker: Pointer) -> None:
    wave = WAVE.at(arena)
    number = wave.first_job + position
    part = JOB.at(wave.jobs + number * JOB.size)
    scratch = WORKER.at(worker).scratch
    state = Work.begin(scratch, worker, arena).state

    def give_up_if(condition: Int) -> None:
        with when(condition, rare=True):
            atomic("min", wave.address("finished"), number)
            leave()

    give_up_if((number > 0) & (load_shared(wave.address("used"), I64) > wave.budget))
    for index in span(part.first_draw, part.end_draw):
        draw = DRAW.at(wave.draws + index * DRAW.size)
        state.draw, state.draw_index, state.pipeline = draw.pointer, index, draw.pipeline
        state.first_primitive, state.first_instance = part.first_primitive, part.first_instance
        state.count = minimum(part.primitives, draw.primitives - part.first_primitive)
        state.instances = minimum(part.instances, draw.instances - part.first_instance)
        step, following = Var(draw.assemble), Var(PIPELINE.at(draw.pipeline).address("stages"))
        with loop() as stages:
            give_up_if(call(step.value, I32, scratch) == 0)
            step.value = load(following.value, PTR)
            following.value += 8
            stages.exit_if(step.value == const(0, PTR))
    table = call(wave.sort, I32, scratch)
    give_up_if(table == 0)
    store(wave.address("bins", number), table)
