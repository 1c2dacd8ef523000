"""Setup, a vector of primitives at a time: snap, cull, and write a record for each survivor."""

from __future__ import annotations

from functools import reduce

from msgspec import Struct

from rasterpipe.jit.flow import Var, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import any_lane, lane, lane_index, to_bits
from rasterpipe.jit.memory import as_rows, gather, load_rows, scalars, store
from rasterpipe.jit.types import F32, F64, I32, U32
from rasterpipe.jit.value import (
    FALSE,
    Float,
    Int,
    Mask,
    Pointer,
    Value,
    broadcast,
    ceil,
    const,
    count_ones,
    maximum,
    minimum,
    select,
)
from rasterpipe.pipeline import outlines, parallelograms
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.assemble import CORNERS
from rasterpipe.pipeline.edges import SUBPIXELS, Outline, snap_position
from rasterpipe.pipeline.planes import Basis
from rasterpipe.pipeline.records import PRIMITIVE, TILE_SHIFT
from rasterpipe.pipeline.samples import POSITIONS, Positions
from rasterpipe.pipeline.state import Shape
from rasterpipe.pipeline.window import pixel_bounds
from rasterpipe.pipeline.work import PLACED, Work, stage

_REACH = 2.0**16  # Pixels. Only a vertex that is not a number gets past clipping from further out.


class SetupKey(Struct, frozen=True):
    shape: Shape
    positions: Positions
    antialiased: bool
    provoking_first: bool
    outlined: bool  # The lines or points come from triangles.
    offset: str  # For polygon offset: "", or whether depth is "unorm" or "float".
    size_slot: int | None
    layer_slot: int | None
    whole_points: bool = False
    counted: bool = False  # A line's third vertex is then its count of pixels, for a stipple.

    @property
    def smooth(self) -> bool:
        return self.antialiased or len(set(self.positions)) > 1


class _Batch:
    """One vector of the list, on its way to records."""

    def __init__(self, key: SetupKey, work: Work, index: Int) -> None:
        self.key, self.work, self.index = key, work, index
        self.lanes = target().lanes
        self.alive = self.real = index + lane_index(self.lanes) < work.state.count
        self.refs = [self.ref(corner) for corner in range(CORNERS[key.shape])]
        rows = [[work.arena + ref for ref in scalars(refs.view(U32))] for refs in self.refs]
        windows = [load_rows(starts, F32) for starts in rows]
        self.xs, self.ys, self.zs = ([window[axis] for window in windows] for axis in range(3))
        self.alive &= reduce(Value.__add__, map(abs, self.xs + self.ys)) < 6 * _REACH
        self.back = FALSE

    def column(self, number: int) -> Int:
        return self.work.list.load(number, self.index, self.lanes)

    def ref(self, column: int) -> Int:
        slot = select(self.real, self.column(column), 0)
        return self.work.state.rows + slot * self.work.pipeline.stride

    def slot_of_provoking(self, slot: int) -> Int:
        return gather(self.work.arena + 4 * slot, self.ref(job.PROVOKING), I32)

    def count_pixels(self, count: Var, last: Var) -> None:
        """The count runs on for as long as each line starts at the `last` one's end."""
        lengths = ceil(parallelograms.line_length(self.xs, self.ys, self.key.smooth))
        counts = const(0, F32, self.lanes)
        for i in range(self.lanes):
            start = select(lane(self.refs[0], i) == last.value, count.value, 0.0)
            counts = select(lane_index(self.lanes) == i, start, counts)
            count.value, last.value = start + lane(lengths, i), lane(self.refs[1], i)
        self.refs.append(counts.view(I32))

    def triangle_corners(self) -> parallelograms.Corners:
        """Also turn every triangle clockwise, leaving its provoking vertex in place."""
        xs, ys = [snap_position(x) for x in self.xs], [snap_position(y) for y in self.ys]
        a_x, b_x, a_y, b_y = ((v[corner] - v[0]).to(F64) for v in (xs, ys) for corner in (1, 2))
        area = (a_x * b_y - a_y * b_x).to(F32)
        turn = area > 0.0
        self.back, culled = outlines.facing(self.work.pipeline, turn)
        self.alive &= (area != 0.0) & ~culled
        a, b = (1, 2) if self.key.provoking_first else (0, 1)
        for each in (xs, ys, self.xs, self.ys, self.zs, self.refs):
            each[a], each[b] = select(turn, each[b], each[a]), select(turn, each[a], each[b])
        return xs, ys

    def corners(self) -> parallelograms.Corners:
        key, pipeline = self.key, self.work.pipeline
        if key.shape == "triangle":
            return self.triangle_corners()
        if key.shape == "line":
            self.alive &= (self.xs[0] != self.xs[1]) | (self.ys[0] != self.ys[1])
            widen = (
                parallelograms.smooth_line_corners if key.smooth else parallelograms.line_corners
            )
            if key.antialiased:
                self.xs, self.ys = parallelograms.lengthened(self.xs, self.ys)
            return widen(self.xs, self.ys, pipeline.line_width + float(key.antialiased))
        size: Float = pipeline.point_size
        if key.size_slot is not None:
            size = gather(self.work.arena + 4 * key.size_slot, self.refs[0], F32)
        return parallelograms.point_corners(self.xs[0], self.ys[0], size, key.whole_points)

    def record(self, xs: list[Int], ys: list[Int]) -> list[Value]:
        """Return the words of a PRIMITIVE."""
        key, id = self.key, self.column(job.ID)
        depth = Basis(key.shape, key.smooth, self.xs, self.ys).plane(self.zs)
        if key.outlined:
            depth.origin += self.column(job.DEPTH_OFFSET).view(F32)
            self.back, id = id < 0, id & ~job.BACK_FACING
        elif key.offset:
            floating = key.offset == "float"
            depth.origin += outlines.depth_offset(self.work.pipeline, depth, self.zs, floating)
        fields = {
            "x": xs,
            "draw": [self.work.state.draw_index],
            "y": ys,
            "back": [self.back.to(I32)],
            "depth": [depth.per_x, depth.per_y, depth.origin],
            "id": [id],
            "vertices": (self.refs * 3)[:3],
            "provoking": [self.ref(job.PROVOKING)],
        }
        return [word for name in PRIMITIVE.types for word in fields[name]]

    def tiles(self, box: list[Int]) -> list[Value]:
        """Return the words of a PLACED, without its ref."""
        wave = self.work.wave
        left, bottom, right, top = (side >> TILE_SHIFT for side in box)
        row = bottom
        if self.key.layer_slot is not None:
            layer = self.slot_of_provoking(self.key.layer_slot).view(U32)
            row += minimum(layer, (wave.layers - 1).view(U32)).view(I32) * wave.rows
        return [const(0, I32), row * wave.columns + left, right - left, top - bottom]


def _misses_every_pixel(outline: Outline, box: list[Int]) -> Mask:
    """Find the triangles that are at most two pixels across, and cover none of those four."""
    x, y = box[0] * SUBPIXELS, box[1] * SUBPIXELS
    spans = [reduce(maximum, each) - reduce(minimum, each) for each in (outline.xs, outline.ys)]
    small = (maximum(box[2] - box[0], box[3] - box[1]) < 2) & (maximum(*spans) < 4 * SUBPIXELS)
    misses = Var(FALSE)
    with when(any_lane(small)):
        outside = [const(0, I32)] * 4
        for edge in outline.edges():
            first, right, up = edge.near(x, y), edge.per_x * SUBPIXELS, edge.per_y * SUBPIXELS
            values = (first, first + right, first + up, first + right + up)
            outside = [a | b for a, b in zip(outside, values, strict=True)]
        misses.value = small & (reduce(Value.__and__, outside) < 0)
    return misses.value


@stage
def set_up(key: SetupKey, scratch: Pointer) -> Int:
    work, lanes = Work(scratch), target().lanes
    state = work.state
    running = (Var(0.0, F32), Var(-1, I32)) if key.counted else None
    for index in span(0, state.count, lanes):
        batch = _Batch(key, work, index)
        if running:
            batch.count_pixels(*running)
        xs, ys = batch.corners()
        outline = Outline(xs, ys, parallelogram=key.shape != "triangle")
        box = outline.box(key.positions, pixel_bounds(work.draw))
        alive = batch.alive & (box[0] <= box[2]) & (box[1] <= box[3])
        with when(any_lane(alive)):
            if key.shape == "triangle" and key.positions == POSITIONS[1]:
                alive &= ~_misses_every_pixel(outline, box)
            words = batch.record(xs, ys) + batch.tiles(box)
            words = [broadcast(word.view(F32), lanes) for word in words]
            *parts, placed = (as_rows(words[first : first + 4]) for first in range(0, 20, 4))
            start, bits = work.reserve((lanes + 1) * PRIMITIVE.size), to_bits(alive).view(I32)
            entries = scratch + job.PLACED_LIST + state.placed * PLACED.size
            position = const(0, U32)
            for i in range(lanes):  # The next survivor overwrites a lane that is not one.
                ref, entry = (
                    start.view(U32) + position * PRIMITIVE.size,
                    entries + position * PLACED.size,
                )
                for number, part in enumerate(parts):
                    store(work.arena + ref + 16 * number, part[i])
                store(entry, placed[i])
                store(entry, ref)
                position += (bits >> i & 1).view(U32)
            state.free = start + count_ones(bits) * PRIMITIVE.size
            state.placed += count_ones(bits)
    return job.SUCCESS
