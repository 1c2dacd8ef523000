"""Clipping. Primitives that are wholly inside or outside are sorted a vector at a time.

The rest are cut one by one, with llvmpipe's order of planes and direction of interpolation, since
both move the snapped edges.
"""

from __future__ import annotations

from functools import reduce

from msgspec import Struct

from rasterpipe.jit.flow import Var, block, set_bits, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import lane, lane_index, to_bits, vector
from rasterpipe.jit.memory import gather, load, stack, store, table
from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import Float, Int, Pointer, Value, clamp, minimum, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.rows import FRUSTUM_PLANES, ClipVolume, Row
from rasterpipe.pipeline.window import to_window
from rasterpipe.pipeline.work import Columns, Work, stage

_MAX_CORNERS = 17  # Three, and one for each plane.
_MAX_NEW = 28  # Two for each plane.
_CORNER_BYTES = 32  # A clip position, then a slot.


class ClipKey(Struct, frozen=True):
    corners: int
    stride: int
    first_distance: int
    linear: tuple[int, ...]  # The slots that are interpolated without perspective.
    volume: ClipVolume
    provoking_first: bool

    @staticmethod
    def of(
        corners: int, row: Row, linear: tuple[int, ...], volume: ClipVolume, provoking_first: bool
    ) -> ClipKey:
        first_distance = row.slots("ClipDistance").start if volume.distances else 0
        return ClipKey(corners, row.stride, first_distance, linear, volume, provoking_first)


class _Corner(Struct):
    position: Float  # Four lanes.
    slot: Int

    @staticmethod
    def load(polygon: Pointer, index: Int | int) -> _Corner:
        start = polygon + index * _CORNER_BYTES
        return _Corner(load(start, F32, 4), load(start + 16, I32))

    def store(self, polygon: Pointer, index: Int | int) -> None:
        store(polygon + index * _CORNER_BYTES, self.position)
        store(polygon + index * _CORNER_BYTES + 16, self.slot)

    @property
    def parts(self) -> list[Float]:
        return [lane(self.position, axis) for axis in range(4)]

    def unless(self, condition: Value, other: _Corner) -> _Corner:
        position = select(condition, other.position, self.position)
        return _Corner(position, select(condition, other.slot, self.slot))


class _Cutter:
    def __init__(self, key: ClipKey, work: Work, output: Columns) -> None:
        self.key, self.work, self.output = key, work, output
        self.rows = work.state.rows
        self.made = Var(0)

    def row(self, slot: Int) -> Pointer:
        return self.work.arena + (self.rows + slot * self.key.stride)

    def distance(self, corner: _Corner, plane: Int) -> Float:
        inside = self.key.volume.frustum(corner.parts, self.work.pipeline.extent)
        distance = inside[0]
        for number, other in inside.items():
            distance = select(plane == number, other, distance)
        if self.key.volume.distances:
            slot = self.key.first_distance + clamp(plane - FRUSTUM_PLANES, 0, 7)
            own = load(self.row(corner.slot) + 4 * slot, F32)
            distance = select(plane >= FRUSTUM_PLANES, own, distance)
        return distance

    def cross(
        self, a: _Corner, b: _Corner, d_a: Float, d_b: Float, plane: Int, slot: Int
    ) -> _Corner:
        """Make the vertex where an edge meets a plane, going from the end that is nearer to it."""
        turn = (abs(d_b) < abs(d_a)) | (abs(d_b) == abs(d_a)) & (d_b > d_a)
        a, b = a.unless(turn, b), b.unless(turn, a)
        d_a, d_b = select(turn, d_b, d_a), select(turn, d_a, d_b)
        t = d_a / (d_a - d_b)
        new = _Corner(self.onto(a.position + t * (b.position - a.position), plane), slot)
        blend = t
        if self.key.linear:  # The same point's share of the edge, measured on the screen.
            linear = [float(slot in self.key.linear) for slot in range(self.key.stride // 4)]
            on_screen = t * b.parts[3] / new.parts[3]
        for offset in span(16, self.key.stride, 16):
            if self.key.linear:
                blend = select(load(table(linear, F32) + offset, F32, 4) != 0.0, on_screen, t)
            start, end = (load(self.row(corner.slot) + offset, F32, 4) for corner in (a, b))
            store(self.row(slot) + offset, start + blend * (end - start))
        for axis, value in enumerate(to_window(self.work.draw, new.parts, fused=False)):
            store(self.row(slot) + 4 * axis, value)
        return new

    def onto(self, position: Float, plane: Int) -> Float:
        """Put a vertex on its side plane, if rounding left it well off: a huge edge's can be."""
        reach = lane(position, 3) * self.work.pipeline.extent
        exact = select(plane & 1 == 0, reach, -reach)
        off = abs(position - exact) > abs(reach) * 2.0**-12
        return select(off & (vector([0, 1, -1, -1]) == plane >> 1), exact, position)

    def cut(self, index: Int, planes: Int) -> None:
        key, work = self.key, self.work
        buffers = [stack(_CORNER_BYTES * (_MAX_CORNERS + 2)) for _ in range(2)]
        for corner in range(key.corners):
            slot = work.list.load(corner, index)
            for axis, area in enumerate(job.CLIP_POSITION):
                value = load(work.scratch + area + slot * 4, F32)
                store(buffers[0] + corner * _CORNER_BYTES + 4 * axis, value)
            store(buffers[0] + corner * _CORNER_BYTES + 16, slot)
        room = work.reserve((_MAX_NEW + 3) * key.stride + 64)
        first_new = (room - self.rows) // key.stride + 1
        fresh, count = Var(first_new), Var(key.corners)
        polygon, spare = Var(buffers[0]), Var(buffers[1])
        with block() as whole:
            for plane in set_bits(planes):
                kept = Var(0)
                for corner_index in span(0, count.value):
                    last = corner_index + 1 == count.value
                    a = _Corner.load(polygon.value, corner_index)
                    b = _Corner.load(polygon.value, select(last, 0, corner_index + 1))
                    d_a, d_b = self.distance(a, plane), self.distance(b, plane)
                    # Rounding can leave a sliver concave, with too many crossings.
                    crowded = (kept.value >= _MAX_CORNERS) | (fresh.value - first_new >= _MAX_NEW)
                    whole.exit_if(~(abs(d_a) < float("inf")) | crowded)
                    a.store(spare.value, kept.value)
                    kept.value += (d_a >= 0.0).to(I32)
                    crosses = (d_a >= 0.0) != (d_b >= 0.0)
                    with when(crosses & ~last if key.corners == 2 else crosses):
                        self.cross(a, b, d_a, d_b, plane, fresh.value).store(
                            spare.value, kept.value
                        )
                        kept.value += 1
                        fresh.value += 1
                polygon.value, spare.value, count.value = spare.value, polygon.value, kept.value
            work.state.free = self.rows + fresh.value * key.stride + 63 & -64
            self.list_pieces(index, polygon.value, minimum(count.value, _MAX_CORNERS))

    def list_pieces(self, index: Int, polygon: Pointer, count: Int) -> None:
        for last in span(self.key.corners - 1, count):
            hub, *edge = (_Corner.load(polygon, corner).slot for corner in (0, last - 1, last))
            if self.key.corners == 2:
                self.keep(index, edge)
            else:
                self.keep(index, [hub, *edge] if self.key.provoking_first else [*edge, hub])

    def keep(self, index: Int, corners: list[Int]) -> None:
        source = self.work.list
        corners = corners + [source.load(column, index) for column in range(len(corners), 3)]
        provoking, id = source.load(job.PROVOKING, index), source.load(job.ID, index)
        self.output.put(self.made.value, corners, provoking, id)
        self.made.value += 1


@stage
def clip(key: ClipKey, scratch: Pointer) -> Int:
    work, lanes = Work(scratch), target().lanes
    count = work.state.count
    with when(work.state.outside != 0):
        cutter, crossed = _Cutter(key, work, work.next_list()), stack(4 * lanes)
        for index in span(0, count, lanes):
            real = index + lane_index(lanes) < count
            slots = [select(real, work.list.load(c, index, lanes), 0) for c in range(key.corners)]
            codes = [gather(scratch + job.CLIP_CODES, slot * 4, I32) for slot in slots]
            visible = real & (reduce(Value.__and__, codes) == 0)
            store(crossed, reduce(Value.__or__, codes))
            for position in set_bits(to_bits(visible).view(I32)):
                planes = load(crossed + position * 4, I32)
                with when(planes == 0) as inside:
                    cutter.keep(index + position, [])
                    if key.corners > 1:
                        inside.otherwise()
                        cutter.cut(index + position, planes)
        work.state.count = cutter.made.value
    return job.SUCCESS
