"""The rasterizer: which blocks of a tile some primitives cover, and which samples pass there.

It works in three flat loops, because a mispredicted branch costs as much as testing a block:
prepare the primitives, a vector at a time; list the blocks that each may show in; test those.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec import Struct

from rasterpipe.jit import lanes as across
from rasterpipe.jit.flow import Var, set_bits, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import all_lanes, join, lane_index, to_bits, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import atomic, load, load_rows, stack, store, table
from rasterpipe.jit.types import F32, I32, I64, PTR, U16, U32, Type
from rasterpipe.jit.value import (
    Float,
    Int,
    Mask,
    Pointer,
    Value,
    broadcast,
    const,
    count_ones,
    maximum,
    minimum,
    select,
)
from rasterpipe.pipeline import depth, tile
from rasterpipe.pipeline.depth import DepthKey
from rasterpipe.pipeline.edges import SUBPIXELS, Outline, best_gain, sample_offsets
from rasterpipe.pipeline.planes import Plane
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, PIPELINE, QUERIES, TILE_SIZE
from rasterpipe.pipeline.samples import Positions
from rasterpipe.pipeline.tile import ENTRY, LANE_X, LANE_Y, RASTER_BATCH, TILE, BlockPixels
from rasterpipe.pipeline.window import pixel_bounds

_MEASURE_AFTER = 384  # Blocks written, before the deepest values are worth measuring again.
# A window is 4x4 blocks, with a bit for each.
_WINDOW_X, _WINDOW_Y = [n % 4 for n in range(16)], [n // 4 for n in range(16)]
_INSIDE = 1 << 15  # In a candidate: that no edge crosses its block.
_PITCH = 4 * RASTER_BATCH


def _half_windows() -> list[int]:
    """For each byte of a window, how far its blocks are from the first, moved to the front."""
    steps = [x + 16 * y for x, y in zip(_WINDOW_X[:8], _WINDOW_Y, strict=False)]
    lists: list[list[int]] = [[]]
    for step in steps:
        lists += [[*each, step] for each in lists]
    return [step for each in lists for step in (each + [0] * 8)[:8]]


def _pixels_of(block: Int, type: Type) -> tuple[Value, Value]:
    """Return x and y in the tile of a block's lanes. The upper half repeats the lower's x."""
    xs, ys = ([4 * n + part for n in range(16) for part in each] for each in (LANE_X[:8], LANE_Y))
    x = load(table(xs, type) + (block & 15).view(U32) * 32, type, 8)
    return join([x, x]), load(table(ys, type) + (block & 0xF0).view(U32) * 4, type, 16)


class RasterKey(Struct, frozen=True):
    parallelogram: bool
    positions: Positions
    depth: DepthKey | None
    logs: bool  # Whether there is anything to shade.
    counts: bool  # Whether the samples that pass here are final.
    deepens: bool  # Whether the draw can push a stored depth further away.

    @property
    def skips_hidden(self) -> bool:
        """Whether a block can be skipped once all of it is known to fail the depth test."""
        test = self.depth
        return test is not None and test.test in ("less", "lequal") and not test.writes_stencil


def count_samples(draw: Record, passed: Int) -> None:
    counter = QUERIES.at(draw.queries).samples
    with when(counter != const(0, PTR)):
        atomic("add", counter, passed.to(I64))


def forget_deepest(scratch: Pointer) -> None:
    for block in span(0, tile.BLOCKS + 16, 16):
        store(scratch + tile.DEEPEST + block * 4, const(2**31 - 1, I32, 16))


def _window_of_deepest(scratch: Pointer, column: Int, row: Int) -> Int:
    start = scratch + tile.DEEPEST + (row * 16 + column) * 4
    return join([load(start + up * 64, I32, 4) for up in range(4)])


def _measure_deepest(key: RasterKey, scratch: Pointer) -> None:
    assert key.depth is not None
    planes = scratch + tile.planes_of(DEPTH_SLOT)
    for block in span(0, tile.BLOCKS):
        start = planes + block * tile.BLOCK_BYTES
        words = [load(start + s * tile.SAMPLE_PITCH, U32, 16) for s in range(len(key.positions))]
        deepest = reduce(maximum, [depth.stored_depth(key.depth, word) for word in words])
        store(scratch + tile.DEEPEST + block * 4, across.reduce(maximum, deepest))
    for window in span(0, 16):
        deepest = _window_of_deepest(scratch, window << 2 & 12, window & 12)
        store(scratch + tile.DEEPEST + (tile.BLOCKS + window) * 4, across.reduce(maximum, deepest))


class _Primitive(Struct):
    """Relative to the tile, except for depth. A field is one vector, or one scalar, per item."""

    box: Sequence[Int]  # In blocks.
    steps_x: Sequence[Int]  # Of each edge function, for one pixel.
    steps_y: Sequence[Int]
    best: Sequence[Int]  # The most that each is in block 0.
    worst: Sequence[Int]  # The least that each is in the first window.
    depth: Sequence[Float]
    back: Sequence[Int]
    starts: Sequence[Int]  # Each edge at each sample of pixel 0.

    def flat(self) -> list[Value]:
        return [value for name in self.__struct_fields__ for value in getattr(self, name)]

    def like(self, values: Iterator[Value]) -> _Primitive:
        fields = (getattr(self, name) for name in self.__struct_fields__)
        return _Primitive(*([next(values) for _ in field] for field in fields))

    def edges(self, starts: Sequence[Int], x: Int, y: Int) -> Int:
        """Return what is negative where any edge function is, at pixels x and y from `starts`."""
        terms = zip(starts, self.steps_x, self.steps_y, strict=False)
        return reduce(Value.__or__, [start + (a * x + b * y) for start, a, b in terms])

    def may_touch(self, column: Int, row: Int, size: int = 1) -> Mask:
        """Return whether it may cover any of the squares of `size` blocks that start there."""
        best, in_box = self.best, (self.box[2] - column) | (self.box[3] - row)
        if size > 1:
            gains = zip(best, self.steps_x, self.steps_y, strict=True)
            best = [start + best_gain(a, b, 4 * size - 4) for start, a, b in gains]
            in_box |= (column + size - 1 - self.box[0]) | (row + size - 1 - self.box[1])
        return self.edges(best, column * 4, row * 4) | in_box >= 0


class _Rasterizer:
    def __init__(self, key: RasterKey, scratch: Pointer, draw: Record) -> None:
        self.key, self.scratch = key, scratch
        self.state = TILE.at(scratch)
        self.pipeline = PIPELINE.at(draw.pipeline, fixed=True)
        self.arena, self.origin = self.state.arena, (self.state.x, self.state.y)
        self.bounds = list(map(Value.__sub__, pixel_bounds(draw), self.origin * 2))
        self.float_origin = [start.to(F32) for start in self.origin]
        self.listed = Var(0, U32)  # Bytes of candidates.

    def prepare(self, refs: Sequence[Int]) -> _Primitive:
        starts = [self.arena + ref for ref in refs]
        xs, ys = (load_rows([start + offset for start in starts], I32) for offset in (0, 16))
        local = [
            [value - start * SUBPIXELS for value in values[:3]]
            for values, start in zip((xs, ys), self.origin, strict=True)
        ]
        outline = Outline(local[0], local[1], self.key.parallelogram)
        limits = [maximum(side, 0) for side in self.bounds[:2]]
        limits += [minimum(side, TILE_SIZE - 1) for side in self.bounds[2:]]
        edges = outline.edges()
        at_samples = [
            [edge.in_pixels(x, y) for edge in edges] for x, y in sample_offsets(self.key.positions)
        ]
        best = [
            reduce(maximum, values) + best_gain(edge.per_x, edge.per_y, 3)
            for edge, *values in zip(edges, *at_samples, strict=True)
        ]
        worst = [
            reduce(minimum, values) - best_gain(-edge.per_x, -edge.per_y, 15)
            for edge, *values in zip(edges, *at_samples, strict=True)
        ]
        return _Primitive(
            box=[side >> 2 for side in outline.box(self.key.positions, limits)],
            steps_x=[edge.per_x for edge in edges],
            steps_y=[edge.per_y for edge in edges],
            best=best,
            worst=worst,
            depth=load_rows([start + 32 for start in starts], F32)[:3],
            back=[ys[3]],
            starts=[value for values in at_samples for value in values],
        )

    def keep(self, primitives: _Primitive, first: Int) -> None:
        """Store a vector of prepared primitives, for `fetch` to read one at a time."""
        values = primitives.flat()
        self.form, self.columns = primitives, self.scratch + tile.PREPARED
        self.stores = [
            store(self.columns + first * 4 + number * _PITCH, value, weak=True)
            for number, value in enumerate(values)
        ]

    def fetch(self, index: Int) -> _Primitive:
        start = self.scratch + index * 4 + tile.PREPARED
        return self.form.like(
            load(start + number * _PITCH, value.type, after=[self.stores[number]])
            for number, value in enumerate(self.form.flat())
        )

    def list_blocks(self, first: Int, bits: Int) -> None:
        """List half a window. A candidate has its primitive's index above its block's number."""
        steps = load(table(_half_windows(), U16) + bits * 16, U16, 8)
        store(self.scratch + self.listed.value + tile.CANDIDATES, steps + first.to(U16))
        self.listed.value += count_ones(bits) * 2

    def list_small(self, primitives: _Primitive, first: Int, count: Int) -> None:
        """For a vector of primitives that each lie within 2x2 blocks."""
        left, bottom = primitives.box[:2]
        bits = const(0, I32)
        for right, up in ((0, 0), (1, 0), (0, 1), (1, 1)):
            bits |= select(primitives.may_touch(left + right, bottom + up), 1 << right + 4 * up, 0)
        both = stack(4 * left.lanes)
        store(both, bits << 16 | (first + lane_index(left.lanes)) << 8 | (bottom * 16 + left) & 255)
        for lane in span(0, count):
            word = load(both + lane * 4, U32)
            self.list_blocks(word, word >> 16)

    def list_large(self, index: Int) -> None:
        """Test one window at the primitive's corner or, if that is too small, the tile's."""
        primitive = self.fetch(index)
        left, bottom, right, top = primitive.box
        windows, first_column, first_row = Var(1), Var(left), Var(bottom)
        whole = Var(0)  # The windows that lie inside every edge.
        with when(maximum(right - left, top - bottom) >= 4):
            first_column.value = first_row.value = zero = const(0, I32)
            deepest = load(self.scratch + tile.DEEPEST + tile.BLOCKS * 4, I32, 16)
            windows.value = self.may_show(primitive, zero, zero, 4, deepest).view(I32)
            corners = vector(_WINDOW_X) * 16, vector(_WINDOW_Y) * 16
            whole.value = to_bits(primitive.edges(primitive.worst, *corners) >= 0).view(I32)
        for window in set_bits(windows.value):
            column, row = first_column.value + (window << 2 & 12), first_row.value + (window & 12)
            deepest = _window_of_deepest(self.scratch, column, row)
            bits = self.may_show(primitive, column, row, 1, deepest)
            first = (whole.value >> window) * _INSIDE | index << 8 | (row * 16 + column) & 255
            self.list_blocks(first, bits & 255)
            self.list_blocks(first + 32, bits >> 8)

    def may_show(
        self, primitive: _Primitive, column: Int, row: Int, size: int, deepest: Int
    ) -> Int:
        """Return a bit for each of 4x4 squares of `size` blocks, unless it is missed or hidden."""
        rightward, up = ([size * step for step in steps] for steps in (_WINDOW_X, _WINDOW_Y))
        shows = primitive.may_touch(column + vector(rightward), row + vector(up), size)
        if self.key.depth and self.key.skips_hidden:
            # Rounding keeps a plane monotonic, so a square's nearest corner bounds it exactly.
            plane, corner = Plane(*primitive.depth), []
            axes = zip((plane.per_x, plane.per_y), (column, row), (rightward, up), strict=True)
            for axis, (slope, first, steps) in enumerate(axes):
                offsets = [position[axis] - 0.5 for position in self.key.positions]
                inward = select(slope < 0.0, 4 * size - 1 + max(offsets), min(offsets))
                start = (self.origin[axis] + first * 4).to(F32) + inward
                corner.append(start + vector([4 * step for step in steps], F32))
            shows &= (
                depth.quantize(self.key.depth.depth, self.pipeline, plane.at(*corner)) <= deepest
            )
        return to_bits(shows)

    def outside(self, index: Int, number: Int, inside: Mask, is_cut: Mask) -> list[Int]:
        """For each sample, return what is negative where it is not covered."""
        each = [Var(const(0, I32, 16)) for _ in self.key.positions]
        with when(~inside):
            primitive, (x, y) = self.fetch(index), _pixels_of(number, I32)
            for sample, outside in enumerate(each):
                outside.value = primitive.edges(
                    primitive.starts[sample * len(primitive.best) :], x, y
                )
        with when(is_cut, rare=True):
            (left, bottom, right, top), (x, y) = self.bounds, _pixels_of(number, I32)
            for outside in each:
                outside.value |= (x - left) | (y - bottom) | (right - x) | (top - y)
        return [outside.value for outside in each]

    def test_block(self, index: Int, number: Int, outsides: Sequence[Int]) -> list[Int]:
        """Return the mask words of the samples that are covered and pass."""
        key, primitive = self.key, self.fetch(index)
        centre = list(map(Value.__add__, _pixels_of(number, F32), self.float_origin))
        words = [const(0, U32)] * tile.mask_words(len(key.positions))
        for sample, (position, outside) in enumerate(zip(key.positions, outsides, strict=True)):
            if len(key.positions) > 1:
                outside |= ~self.pipeline.sample_mask << 31 - sample
            live = outside >= 0
            if key.depth is not None:
                at = [
                    v if s == 0.5 else v + (s - 0.5) for v, s in zip(centre, position, strict=True)
                ]
                plane = self.scratch + (tile.planes_of(DEPTH_SLOT) + sample * tile.SAMPLE_PITCH)
                pixels = BlockPixels(plane + (number * tile.BLOCK_BYTES).view(U32))
                z, back = Plane(*primitive.depth).at(*at), primitive.back[0] != 0
                live = depth.test_and_write(key.depth, self.pipeline, pixels, z, live, back)
            words[sample // 2] |= to_bits(broadcast(live, 16)) << 16 * (sample % 2)
        return words

    def test_listed(self, draw: Record, tag: Int, refs: Pointer) -> None:
        key, state = self.key, self.state
        left, bottom, right, top = self.bounds
        is_cut = (maximum(left, bottom) > 0) | (minimum(right, top) < TILE_SIZE - 1)
        size, start = tile.entry_size(len(key.positions)), state.log_end
        end, passed = Var(start), Var(0, U32)
        for position in span(0, self.listed.value, 2):
            candidate = load(self.scratch + position + tile.CANDIDATES, U16).to(I32)
            index, number = (candidate >> 8 & RASTER_BATCH - 1).view(U32), candidate & 255
            outsides = self.outside(index, number, candidate >= _INSIDE, is_cut)
            words = self.test_block(index, number, outsides)
            for word in words:
                passed.value += count_ones(word)
            if key.logs:  # An empty entry is overwritten by the next.
                entry = ENTRY.at(self.scratch + end.value.view(U32) + tile.LOG)
                entry.primitive, entry.tag = load(refs + index * 4, I32), tag | number
                for order, word in enumerate(words):
                    store(entry.address("mask", order), word)
            end.value += select(reduce(Value.__or__, words) != 0, size, 0)
        if key.logs:
            state.log_end = end.value
        if key.skips_hidden:
            state.unseen += (end.value - start) // size
        if key.counts:
            count_samples(draw, passed.value)


@kernel(PTR, PTR, I32, PTR, I32)
def rasterize(
    key: RasterKey, scratch: Pointer, draw_record: Pointer, tag: Int, refs: Pointer, count: Int
) -> None:
    draw, lanes = DRAW.at(draw_record, fixed=True), min(target().lanes, 8)
    raster = _Rasterizer(key, scratch, draw)
    if key.deepens:
        forget_deepest(scratch)
    elif key.skips_hidden:
        with when(raster.state.unseen > _MEASURE_AFTER):
            _measure_deepest(key, scratch)
            raster.state.unseen = 0
    for first in span(0, count, lanes):
        some = [load(refs + minimum(first + lane, count - 1) * 4, U32) for lane in range(lanes)]
        primitives = raster.prepare(some)
        raster.keep(primitives, first)
        left, bottom, right, top = primitives.box
        real = minimum(count - first, lanes)
        with when(all_lanes(maximum(right - left, top - bottom) < 2)) as small:
            raster.list_small(primitives, first, real)
            small.otherwise()
            for index in span(first, first + real):
                raster.list_large(index)
    raster.test_listed(draw, tag, refs)
