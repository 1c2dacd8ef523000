"""Walking a box of texels row by row. No byte outside a row is touched: it may be a client's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from rasterpipe.jit.flow import Var, span, when
from rasterpipe.jit.lanes import join, lane_index, shuffle
from rasterpipe.jit.layout import Layout, Record
from rasterpipe.jit.memory import copy, load, stack, store
from rasterpipe.jit.types import F32, I32, I64, PTR, U32, UNSIGNED
from rasterpipe.jit.value import Float, Int, Pointer, Value, broadcast, minimum, select

# Pitches count bytes, and may be negative. The size is the destination's.
JOB = Layout(
    source=PTR,
    source_row=I64,
    source_layer=I64,
    source_sample=I64,
    destination=PTR,
    destination_row=I64,
    destination_layer=I64,
    width=I32,
    height=I32,
    rows=I32,  # Of all layers together.
    rows_per_task=I32,
)
# For kernels that change the size, this follows the job. Along x, y and z, the destination's
# coordinate c lies at start + c * step in the source.
STRETCH = Layout(routine=PTR, source_size=(I32, 3), start=(F32, 3), step=(F32, 3))


class Row:
    """One row of the destination."""

    def __init__(self, job: Record, number: Int) -> None:
        self.job = job
        self.stretch = STRETCH.at(job.pointer + JOB.size, fixed=True)
        self.layer = number // job.height
        self.y = number - self.layer * job.height
        offset = self.layer.to(I64) * job.destination_layer + self.y.to(I64) * job.destination_row
        self.destination = job.destination + offset

    def source(self, y: Int) -> Pointer:
        """Return row `y` of the same layer of the source."""
        job = self.job
        return job.source + (self.layer.to(I64) * job.source_layer + y.to(I64) * job.source_row)

    def centres(self, axis: int, first: Int, lanes: int = 1) -> Float:
        """Return where in the source the centres of destination texels lie, along one axis."""
        centre = (first + lane_index(lanes)).to(F32) + 0.5
        return self.stretch.item("start", axis) + centre * self.stretch.item("step", axis)

    def runs(self, lanes: int) -> Iterator[tuple[Int, Int]]:
        """Loop along the row: give the first x of each run of texels, and how many are left."""
        for x in span(0, self.job.width, lanes):
            yield x, self.job.width - x


def rows_of(argument: Pointer, task: Int) -> Iterator[Row]:
    """Loop over the rows of one task."""
    job = JOB.at(argument, fixed=True)
    first = task * job.rows_per_task
    for number in span(first, minimum(first + job.rows_per_task, job.rows)):
        yield Row(job, number)


def load_texels(pointer: Pointer, size: int, lanes: int, left: Int) -> list[Int]:
    """Return the words of `lanes` texels of `size` bytes, of which only `left` need exist."""
    place = Var(pointer)
    with when(left < lanes, rare=True):
        place.value = stack(size * lanes)
        copy(place.value, pointer, left * size)
    unit = math.gcd(size, 4)
    count = size // unit
    units = load(place.value, UNSIGNED[8 * unit], count * lanes)
    if count == 1:
        return [units.to(U32)]
    words = []
    for first in range(0, count, 4 // unit):
        parts = [min(first + part, count - 1) for part in range(4 // unit)]
        picks = [texel * count + part for texel in range(lanes) for part in parts]
        words.append(shuffle(units, picks).view(U32))
    return words


def _interleave(words: Sequence[Int], size: int, lanes: int) -> Value:
    """Return the texels as they lie in memory."""
    unit = math.gcd(size, 4)
    count, in_word = size // unit, 4 // unit
    wide = [broadcast(word, lanes) for word in words]
    if count == 1:
        return wide[0].to(UNSIGNED[8 * unit])
    units = join(wide + wide[:1] * (len(wide) == 3)).view(UNSIGNED[8 * unit])
    picks = [
        (part // in_word * lanes + texel) * in_word + part % in_word
        for texel in range(lanes)
        for part in range(count)
    ]
    return shuffle(units, picks)


def store_texels(pointer: Pointer, words: Sequence[Int], size: int, lanes: int, left: Int) -> None:
    """Store `lanes` texels, or as many as are `left` in the row."""
    spare = stack(size * lanes)
    store(select(left < lanes, spare, pointer), _interleave(words, size, lanes))
    with when(left < lanes, rare=True):
        copy(pointer, spare, left * size)
