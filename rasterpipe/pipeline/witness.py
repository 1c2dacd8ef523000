"""What kernels tell of one primitive at one pixel, in the header of a trace's log.

The pixel is the draw's scissor rectangle, so at most one lane of a fragment kernel is covered.
"""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe import limits
from rasterpipe.jit import lanes
from rasterpipe.jit.flow import when
from rasterpipe.jit.layout import Layout, Record
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import F32, I32, U32
from rasterpipe.jit.value import Int, Mask, Pointer, Value, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.planes import Plane
from rasterpipe.pipeline.records import PRIMITIVE, QUERIES
from rasterpipe.pipeline.work import PLACED, Work, stage

MOST_SAMPLES = 8
# What a sample must get through once it is covered, in order.
HURDLES = "discard", "alpha to coverage", "stencil test", "depth test"

WITNESS = Layout(
    wanted=I32,  # Which of the set-up primitives to keep; all, if it is negative.
    placed=I32,  # How many there were.
    back=I32,  # These three are of the one that was kept.
    layer=I32,
    z=F32,
    reached=(I32, MOST_SAMPLES),  # 0 if it is not covered, and else 1 more than the hurdles passed.
    depths=(U32, MOST_SAMPLES),  # As they would be stored.
    colors=(U32, 4 * limits.MAX_DRAW_BUFFERS),
)


def witness_of(draw: Record) -> Record:
    return WITNESS.at(QUERIES.at(draw.queries).log)


def tell(place: Pointer, value: Value, covered: Mask) -> None:
    """Store the covered lane's value, if there is one."""
    with when(lanes.any_lane(covered)):
        store(place, lanes.reduce(Value.__or__, select(covered, value.view(U32), 0)))


def tell_hurdles(witness: Record, sample: Int, covered: Mask, passes: Sequence[Mask]) -> None:
    reached, live = covered.to(I32), covered
    for passed in passes:
        live &= passed
        reached += live.to(I32)
    tell(witness.address("reached", sample), reached, covered)


@stage
def sieve(key: None, scratch: Pointer) -> Int:
    """Keep one of the primitives that setup has made, so that it is drawn alone."""
    work = Work(scratch)
    witness, state, first = witness_of(work.draw), work.state, scratch + job.PLACED_LIST
    wanted = witness.wanted
    with when(wanted >= 0):
        witness.placed = count = state.placed
        state.placed = (wanted < count).to(I32)
        with when(wanted < count):
            store(first, load(first + wanted * PLACED.size, I32, PLACED.size // 4))
            placed = PLACED.at(first)
            primitive = PRIMITIVE.at(work.arena + placed.ref)
            x, y = (work.draw.item("scissor", axis).to(F32) for axis in (0, 1))
            witness.back = primitive.back
            witness.layer = placed.tile // (work.wave.columns * work.wave.rows)
            witness.z = Plane(*primitive.items("depth")).at(x, y)
    return job.SUCCESS
