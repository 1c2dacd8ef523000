"""The rasterizer: find the blocks that primitives cover in one tile, test them, and log them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

from msgspec import Struct

from rasterpipe.jit import lanes as across
from rasterpipe.jit.flow import Var, set_bits, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import join, to_bits, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import atomic, load, load_rows, stack, store
from rasterpipe.jit.types import F32, I32, I64, PTR, U32
from rasterpipe.jit.value import (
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
from rasterpipe.pipeline.edges import SUBPIXELS, Outline, sample_offsets
from rasterpipe.pipeline.planes import Plane
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, PIPELINE, QUERIES, TILE_SIZE
from rasterpipe.pipeline.samples import Positions
from rasterpipe.pipeline.tile import ENTRY, LANE_X, LANE_Y, TILE, BlockPixels

_MEASURE_AFTER = 384  # Blocks written, before the deepest values are worth measuring again.
_WINDOW_X, _WINDOW_Y = [n % 4 for n in range(16)], [n // 4 for n in range(16)]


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
    for block in span(0, tile.BLOCKS, 16):
        store(scratch + tile.DEEPEST + block * 4, const(2**31 - 1, I32, 16))


def _measure_deepest(key: RasterKey, scratch: Pointer) -> None:
    assert key.depth is not None
    planes = scratch + tile.planes_of(DEPTH_SLOT)
    for block in span(0, tile.BLOCKS):
        start = planes + block * tile.BLOCK_BYTES
        words = [load(start + s * tile.SAMPLE_PITCH, U32, 16) for s in range(len(key.positions))]
        deepest = reduce(maximum, [depth.stored_depth(key.depth, word) for word in words])
        store(scratch + tile.DEEPEST + block * 4, across.reduce(maximum, deepest))


class _Primitive(Struct):
    """Relative to the tile, except for depth. Its values are vectors at first, and then scalars."""

    box: Sequence[Int]  # In blocks.
    steps_x: Sequence[Int]  # Of each edge function.
    steps_y: Sequence[Int]
    best: Sequence[Int]  # The most that each is in block 0.
    depth: Sequence[Value]
    back: Sequence[Int]
    starts: Sequence[Int]  # Each edge at each sample of pixel 0.

    def flat(self) -> list[Value]:
        return [value for name in self.__struct_fields__ for value in getattr(self, name)]

    def like(self, values: Iterator[Value]) -> _Primitive:
        fields = (getattr(self, name) for name in self.__struct_fields__)
        return _Primitive(*([next(values) for _ in field] for field in fields))


class _Rasterizer:
    def __init__(self, key: RasterKey, scratch: Pointer, draw: Record, tag: Int) -> None:
        self.key, self.scratch, self.tag = key, scratch, tag
        self.state = TILE.at(scratch)
        self.pipeline = PIPELINE.at(draw.pipeline, fixed=True)
        self.arena, self.origin = self.state.arena, (self.state.x, self.state.y)
        self.bounds = [
            side - start
            for side, start in zip(self.pipeline.items("bounds"), self.origin * 2, strict=True)
        ]
        left, bottom, right, top = self.bounds
        self.is_cut = (maximum(left, bottom) > 0) | (minimum(right, top) < TILE_SIZE - 1)
        self.log_end, self.passed, self.written = Var(self.state.log_end), Var(0), Var(0)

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
            [edge.in_pixels(const(x, I32), const(y, I32)) for edge in edges]
            for x, y in sample_offsets(self.key.positions)
        ]
        best = [
            reduce(maximum, values) + edge.best_gain(3)
            for edge, *values in zip(edges, *at_samples, strict=True)
        ]
        return _Primitive(
            box=[side >> 2 for side in outline.box(self.key.positions, limits)],
            steps_x=[edge.per_x for edge in edges],
            steps_y=[edge.per_y for edge in edges],
            best=best,
            depth=load_rows([start + 32 for start in starts], F32)[:3],
            back=[ys[3]],
            starts=[value for values in at_samples for value in values],
        )

    def window(self, primitive: _Primitive, left: Int, bottom: Int) -> Int:
        """Return a bit for each of 4x4 blocks that the primitive may show in."""
        x, y = left + vector(_WINDOW_X), bottom + vector(_WINDOW_Y)
        outside = (primitive.box[2] - x) | (primitive.box[3] - y)
        for best, per_x, per_y in zip(
            primitive.best, primitive.steps_x, primitive.steps_y, strict=True
        ):
            outside |= best + per_x * (x * 4) + per_y * (y * 4)
        possible = outside >= 0
        if self.key.skips_hidden:
            possible &= self.may_be_nearer(primitive, left, bottom)
        return to_bits(possible).view(I32)

    def may_be_nearer(self, primitive: _Primitive, left: Int, bottom: Int) -> Mask:
        """Rounding keeps a plane monotonic, so a block's nearest corner bounds it exactly."""
        assert self.key.depth is not None
        plane, corner = Plane(*primitive.depth), []
        axes = zip((plane.per_x, plane.per_y), (left, bottom), (_WINDOW_X, _WINDOW_Y), strict=True)
        for axis, (slope, first, steps) in enumerate(axes):
            offsets = [position[axis] - 0.5 for position in self.key.positions]
            inward = select(slope < 0.0, 3 + max(offsets), min(offsets))
            start = (self.origin[axis] + first * 4).to(F32) + inward
            corner.append(start + vector([4 * step for step in steps], F32))
        nearest = depth.quantize(self.key.depth.depth, self.pipeline, plane.at(*corner))
        start = self.scratch + tile.DEEPEST + (bottom * 16 + left) * 4
        return nearest <= join([load(start + row * 64, I32, 4) for row in range(4)])

    def block(self, primitive: _Primitive, ref: Int, column: Int, row: Int) -> None:
        key, number = self.key, row * 16 + column
        x, y = column * 4 + vector(LANE_X), row * 4 + vector(LANE_Y)
        cut = Var(const(0, I32, 16))
        with when(self.is_cut):
            left, bottom, right, top = self.bounds
            cut.value = (x - left) | (y - bottom) | (right - x) | (top - y)
        steps = zip(primitive.steps_x, primitive.steps_y, strict=True)
        moves = [per_x * x + per_y * y for per_x, per_y in steps]
        window_x, window_y = (
            (v + start).to(F32) for v, start in zip((x, y), self.origin, strict=True)
        )
        words = [const(0, U32)] * tile.mask_words(len(key.positions))
        for sample, (sample_x, sample_y) in enumerate(key.positions):
            starts = primitive.starts[sample * len(moves) :]
            outside = reduce(Value.__or__, map(Value.__add__, moves, starts), cut.value)
            if len(key.positions) > 1:
                outside |= ~self.pipeline.sample_mask << 31 - sample
            live = outside >= 0
            if key.depth is not None:
                at = [
                    v + (s - 0.5) if s != 0.5 else v
                    for v, s in ((window_x, sample_x), (window_y, sample_y))
                ]
                planes = self.scratch + (tile.planes_of(DEPTH_SLOT) + sample * tile.SAMPLE_PITCH)
                pixels = BlockPixels(planes + (number * tile.BLOCK_BYTES).view(U32))
                z, back = Plane(*primitive.depth).at(*at), primitive.back[0] != 0
                live = depth.test_and_write(key.depth, self.pipeline, pixels, z, live, back)
            words[sample // 2] |= to_bits(broadcast(live, 16)) << 16 * (sample % 2)
        self.log(ref, number, words)

    def log(self, ref: Int, number: Int, words: Sequence[Int]) -> None:
        for word in words:
            self.passed.value += count_ones(word).view(I32)
        shows = (reduce(Value.__or__, words) != 0).to(I32)
        self.written.value += shows
        if self.key.logs:  # An empty entry is overwritten by the next.
            entry = ENTRY.at(self.scratch + tile.LOG + self.log_end.value.view(U32))
            entry.primitive, entry.tag = ref, self.tag | number
            for position, word in enumerate(words):
                store(entry.address("mask", position), word)
            self.log_end.value += shows * tile.entry_size(len(self.key.positions))


@kernel(PTR, PTR, I32, PTR, I32)
def rasterize(
    key: RasterKey, scratch: Pointer, draw_record: Pointer, tag: Int, refs: Pointer, count: Int
) -> None:
    draw, lanes = DRAW.at(draw_record, fixed=True), min(target().lanes, 8)
    raster = _Rasterizer(key, scratch, draw, tag)
    if key.deepens:
        forget_deepest(scratch)
    elif key.skips_hidden:
        with when(raster.state.unseen > _MEASURE_AFTER):
            _measure_deepest(key, scratch)
            raster.state.unseen = 0
    for first in span(0, count, lanes):
        some = [load(refs + minimum(first + lane, count - 1) * 4, U32) for lane in range(lanes)]
        prepared = raster.prepare(some)
        values = prepared.flat()
        spilled = stack(len(values) * lanes * 4)
        stored = [store(spilled + n * lanes * 4, v, weak=True) for n, v in enumerate(values)]
        for lane in span(0, minimum(count - first, lanes)):
            primitive = prepared.like(
                load(spilled + lane * 4 + n * lanes * 4, value.type, after=[stored[n]])
                for n, value in enumerate(values)
            )
            ref = load(refs + (first + lane) * 4, I32)
            left, bottom, right, top = primitive.box
            for row in span(bottom, top + 1, 4):
                for column in span(left, right + 1, 4):
                    for bit in set_bits(raster.window(primitive, column, row)):
                        raster.block(primitive, ref, column + (bit & 3), row + (bit >> 2))
    raster.state.log_end = raster.log_end.value
    if key.skips_hidden:
        raster.state.unseen += raster.written.value
    if key.counts:
        count_samples(draw, raster.passed.value)
