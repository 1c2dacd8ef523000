"""The quads that a fragment kernel is given: where they lie, what they cover, and their inputs."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from rasterpipe.jit.flow import span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import all_lanes, in_quads, join, lane_index, shuffle, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, table
from rasterpipe.jit.types import F32, I32, U32
from rasterpipe.jit.value import (
    FALSE,
    TRUE,
    Float,
    Int,
    Mask,
    Operand,
    Pointer,
    Value,
    clamp,
    const,
    minimum,
    select,
)
from rasterpipe.pipeline import tile
from rasterpipe.pipeline.interpolate import BACK, DEPTH, ID, ORIGIN, InputKey, Q, X, Y
from rasterpipe.pipeline.parked import Parked
from rasterpipe.pipeline.planes import Plane
from rasterpipe.pipeline.tile import TILE, BlockPixels, Pixels, QuadPixels
from rasterpipe.shader import ir
from rasterpipe.shader.cells import lane_types_of

_LANES_OF_BITS = [-(bits >> lane & 1) for bits in range(16) for lane in range(4)]


class Batch:
    """The quads that one run of the shader takes, from the `first` of those packed."""

    def __init__(self, key: InputKey, scratch: Pointer, pipeline: Record, first: Int, count: int):
        self.key, self.scratch, self.pipeline, self.count = key, scratch, pipeline, count
        self.columns = scratch + first * 4
        state = TILE.at(scratch, fixed=True)
        quad = load(self.columns + tile.QUAD_OFFSETS, I32, count) >> 4
        x = state.x + (quad & 0x3C | quad << 1 & 2)
        y = state.y + (quad >> 4 & 0x3C | quad & 2)
        self.corners = Parked(2, count)
        self.corners.put([x.to(F32), y.to(F32)], count)

    def _column(self, column: int, lanes: int = 1, quad: int = 0) -> Int:
        return load(self.columns + column + 4 * quad, U32, lanes)

    def for_each_register(
        self, step: Callable[[Quads, Int], None], one_primitive: bool = False, solid: bool = False
    ) -> None:
        """Loop over the registers, giving `step` each one's offset in a value of the shader's.

        The flags name a case that is worth a second, simpler loop: all the quads being of one
        primitive, or being whole and next to each other. Large triangles are nearly all such.
        """
        count, simple = self.count, FALSE
        if one_primitive:
            first, last = (self._column(tile.QUAD_PRIMITIVES, quad=n) for n in (0, count - 1))
            simple = first == last
        elif solid:
            in_a_row = self._column(tile.QUAD_OFFSETS) + lane_index(count, U32) * tile.QUAD_BYTES
            whole = self._column(tile.QUAD_MASKS, count) == 15
            simple = all_lanes(whole & (self._column(tile.QUAD_OFFSETS, count) == in_a_row))

        def run(one_primitive: bool, solid: bool) -> None:
            for offset in span(0, const(16 * count, U32), 4 * target().lanes):
                step(Quads(self, offset >> 2, one_primitive, solid), offset)

        if simple is FALSE:
            run(False, False)
            return
        with when(simple) as branch:
            run(one_primitive, solid)
            branch.otherwise()
            run(False, False)


class Quads:
    """One register of a batch. Lanes 4k to 4k + 3 are its k-th quad."""

    def __init__(self, batch: Batch, offset: Int, one_primitive: bool, solid: bool) -> None:
        self.key, self.pipeline, self.scratch = batch.key, batch.pipeline, batch.scratch
        self.solid, self.count = solid, target().lanes // 4
        self.slots = self.key.slots()
        self.pitch = 4 * len(self.slots)
        self.columns = batch.columns + offset
        indices = self._each(tile.QUAD_PRIMITIVES)[: 1 if one_primitive else None]
        self.planes = [self.scratch + index * (3 * self.pitch) + tile.PLANES for index in indices]
        self.one_primitive = one_primitive
        spread = [lane // 4 for lane in range(4 * self.count)]
        x, y = (shuffle(corner, spread) for corner in batch.corners.get(self.count, offset))
        self.x = x + vector([0, 1, 0, 1] * self.count, F32)
        self.y = y + vector([0, 0, 1, 1] * self.count, F32)
        self._groups: dict[tuple[int, int], Value] = {}

    def _each(self, column: int) -> list[Int]:
        return [load(self.columns + column + 4 * quad, U32) for quad in range(self.count)]

    def pixels(self, slot: int, sample: Int) -> Pixels:
        plane = self.scratch + tile.planes_of(slot) + sample * tile.SAMPLE_PITCH
        offsets = self._each(tile.QUAD_OFFSETS)
        if self.solid:
            return BlockPixels(plane + offsets[0], 4 * self.count)
        return QuadPixels(plane, offsets)

    def covers(self, sample: Operand | None = None) -> Mask:
        """Return the lanes that have this sample, or any sample."""
        if self.solid:
            return TRUE
        masks = self._each(tile.QUAD_MASKS)
        if sample is not None:
            masks = [mask >> tile.quad_mask_shift(sample) for mask in masks]
        elif len(self.key.positions) > 1:
            for shift in (16, 8, 4):
                masks = [mask | mask >> shift for mask in masks]
        lanes = table(_LANES_OF_BITS, I32)
        return join([load(lanes + (mask & 15) * 16, I32, 4) for mask in masks]) < 0

    def _coefficient(self, number: int, slot: int) -> Float:
        if self.one_primitive:
            return load(self.planes[0] + (number * self.pitch + slot * 4), F32)
        group = number, slot // 4
        if group not in self._groups:
            offset = number * self.pitch + slot // 4 * 16
            self._groups[group] = join([load(start + offset, F32, 4) for start in self.planes])
        return in_quads(self._groups[group], [slot % 4] * 4)

    def _plane(self, slot: int) -> Plane:
        return Plane(*(self._coefficient(number, slot) for number in range(3)))

    @cached_property
    def _q(self) -> Plane:
        return self._plane(Q)

    @property
    def depth(self) -> Plane:
        return self._plane(DEPTH)

    @property
    def back(self) -> Mask:
        return self._coefficient(*BACK).view(I32) != 0

    @cached_property
    def centroid(self) -> tuple[Float, Float]:
        """The centre of a fully covered pixel, or else its first covered sample."""
        if len(self.key.positions) == 1:
            return self.x, self.y
        offsets, whole = [const(0, F32)] * 2, self.covers(0)
        for sample, position in reversed(list(enumerate(self.key.positions))):
            covered = self.covers(sample)
            offsets = [
                select(covered, new - 0.5, old) for new, old in zip(position, offsets, strict=True)
            ]
            whole &= covered
        return self.x + select(whole, 0.0, offsets[0]), self.y + select(whole, 0.0, offsets[1])

    def _value(self, slot: int) -> Float:
        varying = self.slots[slot]
        if varying.interpolation == "flat":
            return self._coefficient(ORIGIN, slot)
        x, y = self.centroid if varying.centroid else (self.x, self.y)
        value = self._plane(slot).at(x, y)
        if varying.interpolation == "smooth":
            value *= 1.0 / self._q.at(x, y)
        return value

    def line_coverage(self) -> Float:
        """Return how much of each pixel an antialiased line covers, by llvmpipe's estimate."""
        across, along, half_length = (self._value(len(self.slots) - 4 + n) for n in range(3))
        sides = clamp((self.pipeline.line_width + 1.0) / 2 - abs(across), 0.0, 1.0)
        return sides * minimum(clamp(half_length - abs(along), 0.0, 1.0), 2.0 * half_length - 1.0)

    def _point_coord(self) -> list[Float]:
        if self.key.shape != "point":
            return [const(0, F32)] * 2
        size = self.pipeline.point_size
        for slot in self.key.row.slots("PointSize"):
            size = self._value(slot)
        s = (self.x + 0.5 - self._coefficient(ORIGIN, X)) / size
        t = (self.y + 0.5 - self._coefficient(ORIGIN, Y)) / size
        return [0.5 + s, 0.5 - t if self.key.point_origin_upper_left else 0.5 + t]

    def read(self, variable: ir.Variable) -> list[Value]:
        match variable.builtin:
            case "FragCoord":
                top = (self.pipeline.item("size", 1) - 1).to(F32)
                y = top - self.y if self.key.origin_upper_left else self.y
                corner = [self.x, y] if self.key.pixel_center_integer else [self.x + 0.5, y + 0.5]
                return [*corner, self._value(DEPTH), self._value(Q)]
            case "FrontFacing":
                return [~self.back]
            case "PrimitiveID":
                return [self._coefficient(*ID).view(I32)]
            case "PointCoord":
                return self._point_coord()
            case "LineCount" if self.key.counted:
                return [self._value(len(self.slots) - 1)]
        slots = self.key.row.slots(variable.builtin or "")
        if variable.location is not None:
            slots = range(4 + variable.location, 4 + len(self.key.varyings))
        return [
            self._value(slots[component]).view(type) if component < len(slots) else const(0, type)
            for component, type in enumerate(lane_types_of(variable.type))
        ]
