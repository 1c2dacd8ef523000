"""A fragment shader's inputs: planes for the primitives that show, and their values in a batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec import Struct
from msgspec.structs import astuple

from rasterpipe.jit.flow import span
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import in_quads, join, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, prefetch, store, table
from rasterpipe.jit.types import F32, I32, U32, Type
from rasterpipe.jit.value import (
    Float,
    Int,
    Mask,
    Operand,
    Pointer,
    Value,
    broadcast,
    clamp,
    const,
    minimum,
    select,
)
from rasterpipe.pipeline import outlines, tile
from rasterpipe.pipeline.assemble import CORNERS
from rasterpipe.pipeline.planes import Basis, Plane
from rasterpipe.pipeline.records import PRIMITIVE
from rasterpipe.pipeline.rows import Row
from rasterpipe.pipeline.samples import Positions
from rasterpipe.pipeline.state import Shape
from rasterpipe.pipeline.tile import TILE
from rasterpipe.shader import ir
from rasterpipe.shader.cells import lane_types_of
from rasterpipe.shader.program import Varying

# Window x and y need no planes, so their slots carry other things.
_X, _Y, _DEPTH, _Q = range(4)
_PER_X, _PER_Y, _ORIGIN = range(3)
_BACK, _ID = (_PER_X, _X), (_PER_X, _Y)
_FLAT, _LINEAR = Varying("flat"), Varying("noperspective")
_QUAD_XS = [2 * column + x for column in range(32) for x in (0, 1, 0, 1)]
_QUAD_YS = [2 * row + y for row in range(32) for y in (0, 0, 1, 1)]
_QUAD_LANES = [-(bits >> lane & 1) for bits in range(16) for lane in range(4)]


def _look_up(numbers: Sequence[int], type: Type, indices: Sequence[Int]) -> Value:
    """Return four numbers for each index. Loads keep the vector units free for the shader."""
    return join([load(table(numbers, type) + index * 16, type, 4) for index in indices])


class InputKey(Struct, frozen=True):
    shape: Shape
    positions: Positions
    antialiased: bool  # Then four slots after the row's hold `outlines.distances`.
    varyings: tuple[Varying, ...]
    built_ins: tuple[tuple[str, int], ...]  # Those of the row, up to the last that is read.
    point_origin_upper_left: bool
    origin_upper_left: bool
    pixel_center_integer: bool

    @property
    def row(self) -> Row:
        return Row(len(self.varyings), self.built_ins)

    def slots(self) -> list[Varying]:
        """Return how each slot varies, padded to whole groups of four."""
        slots = [_LINEAR] * 4 + list(self.varyings)
        for name, size in self.built_ins:
            slots += [Varying() if name == "ClipDistance" else _FLAT] * size
        return slots + [slots[-1]] * (-len(slots) % 4) + [_LINEAR] * 4 * self.antialiased


def make_planes(key: InputKey, scratch: Pointer, count: Int) -> None:
    """For each primitive, store three rows of slots: steps in x, steps in y, and origins."""
    modes = [varying.interpolation for varying in key.slots()]
    arena, pitch = TILE.at(scratch).arena, 4 * len(modes)

    def primitives() -> Iterator[tuple[Int, Record, list[Pointer]]]:
        for index in span(0, count.view(U32)):
            record = PRIMITIVE.at(arena + load(scratch + index * 4 + tile.SHADED_PRIMITIVES, U32))
            refs = record.items("vertices")[: CORNERS[key.shape]]
            yield index, record, [arena + ref.view(U32) for ref in refs]

    for _, _, rows in primitives():  # A short loop has many cache misses under way at once.
        for row in rows:
            for offset in (*range(0, pitch, 64), pitch - 4):
                prefetch(row + offset)
    for index, primitive, rows in primitives():
        xs, ys, qs = ([load(row + 4 * slot, F32) for row in rows] for slot in (_X, _Y, _Q))
        if key.antialiased:
            xs, ys = outlines.lengthened(xs, ys)
        basis = Basis(key.shape, key.antialiased or len(set(key.positions)) > 1, xs, ys)
        start = scratch + tile.PLANES + index * (3 * pitch)
        for first in range(0, len(modes), 8):
            some, offset = modes[first : first + 8], 4 * first

            def where(mode: str, some: Sequence[str] = some) -> Mask:
                marks = [each == mode for each in some]
                return const(marks[0], I32) != 0 if len(set(marks)) == 1 else vector(marks) != 0

            values = [load(row + offset, F32, len(some)) for row in rows]
            weights = [select(where("smooth"), q, 1.0) for q in qs]
            plane = basis.plane(list(map(Value.__mul__, values, weights)))
            flat = load(arena + primitive.provoking + offset, F32, len(some))
            origin = select(where("flat"), flat, plane.origin)
            for number, value in enumerate([plane.per_x, plane.per_y, origin]):
                store(start + number * pitch + offset, broadcast(value, len(some)))
        given = {_DEPTH: Plane(*primitive.items("depth"))}
        if key.antialiased:
            given |= dict(enumerate(outlines.distances(xs, ys), len(modes) - 4))
        words = {
            (n, slot): v for slot, plane in given.items() for n, v in enumerate(astuple(plane))
        }
        for (number, slot), value in {**words, _BACK: primitive.back, _ID: primitive.id}.items():
            store(start + number * pitch + 4 * slot, value)


class Batch:
    """One register of quads, from the byte `offset` of the packed columns on."""

    def __init__(self, key: InputKey, scratch: Pointer, pipeline: Record, offset: Int) -> None:
        self.key, self.pipeline = key, pipeline
        self.slots = key.slots()
        self.pitch = 4 * len(self.slots)
        self.columns = scratch + offset
        self.offsets = self._each(tile.QUAD_OFFSETS)  # Of each quad, in a plane of the tile.
        self.masks = self._each(tile.QUAD_MASKS)
        indices = self._each(tile.QUAD_PRIMITIVES)
        self.planes = [scratch + index * (3 * self.pitch) + tile.PLANES for index in indices]
        state = TILE.at(scratch, fixed=True)
        columns = [offset >> 5 & 0x1E | offset >> 4 & 1 for offset in self.offsets]
        rows = [offset >> 9 & 0x1E | offset >> 5 & 1 for offset in self.offsets]
        self.x = state.x.to(F32) + _look_up(_QUAD_XS, F32, columns)
        self.y = state.y.to(F32) + _look_up(_QUAD_YS, F32, rows)
        self._groups: dict[tuple[int, int], Value] = {}

    def _each(self, column: int) -> list[Int]:
        return [load(self.columns + column + 4 * quad, U32) for quad in range(target().lanes // 4)]

    def covers(self, sample: Operand | None = None) -> Mask:
        """Return the lanes that have this sample, or any sample."""
        masks = self.masks
        if sample is not None:
            masks = [mask >> tile.quad_mask_shift(sample) for mask in masks]
        elif len(self.key.positions) > 1:
            for shift in (16, 8, 4):
                masks = [mask | mask >> shift for mask in masks]
        return _look_up(_QUAD_LANES, I32, [mask & 15 for mask in masks]) < 0

    def _coefficient(self, number: int, slot: int) -> Float:
        group = number, slot // 4
        if group not in self._groups:
            offset = number * self.pitch + slot // 4 * 16
            self._groups[group] = join([load(start + offset, F32, 4) for start in self.planes])
        return in_quads(self._groups[group], [slot % 4] * 4)

    def _plane(self, slot: int) -> Plane:
        return Plane(*(self._coefficient(number, slot) for number in range(3)))

    @property
    def depth(self) -> Plane:
        return self._plane(_DEPTH)

    @property
    def back(self) -> Mask:
        return self._coefficient(*_BACK).view(I32) != 0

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
            return self._coefficient(_ORIGIN, slot)
        x, y = self.centroid if varying.centroid else (self.x, self.y)
        value = self._plane(slot).at(x, y)
        if varying.interpolation == "smooth":
            value *= 1.0 / self._plane(_Q).at(x, y)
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
        s = (self.x + 0.5 - self._coefficient(_ORIGIN, _X)) / size
        t = (self.y + 0.5 - self._coefficient(_ORIGIN, _Y)) / size
        return [0.5 + s, 0.5 - t if self.key.point_origin_upper_left else 0.5 + t]

    def read(self, variable: ir.Variable) -> list[Value]:
        match variable.builtin:
            case "FragCoord":
                top = (self.pipeline.item("size", 1) - 1).to(F32)
                y = top - self.y if self.key.origin_upper_left else self.y
                corner = [self.x, y] if self.key.pixel_center_integer else [self.x + 0.5, y + 0.5]
                return [*corner, self._value(_DEPTH), self._value(_Q)]
            case "FrontFacing":
                return [~self.back]
            case "PrimitiveID":
                return [self._coefficient(*_ID).view(I32)]
            case "PointCoord":
                return self._point_coord()
        slots = self.key.row.slots(variable.builtin or "")
        if variable.location is not None:
            slots = range(4 + variable.location, 4 + len(self.key.varyings))
        return [
            self._value(slots[component]).view(type) if component < len(slots) else const(0, type)
            for component, type in enumerate(lane_types_of(variable.type))
        ]
