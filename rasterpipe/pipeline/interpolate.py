"""The planes of a fragment shader's inputs, which are made only for the primitives that show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from rasterpipe.jit.flow import span
from rasterpipe.jit.lanes import vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, prefetch, store
from rasterpipe.jit.types import F32, I32, U32
from rasterpipe.jit.value import (
    Int,
    Mask,
    Pointer,
    Value,
    broadcast,
    const,
    select,
)
from rasterpipe.pipeline import parallelograms, tile
from rasterpipe.pipeline.assemble import CORNERS
from rasterpipe.pipeline.planes import Basis, Plane
from rasterpipe.pipeline.records import PRIMITIVE
from rasterpipe.pipeline.rows import Row
from rasterpipe.pipeline.samples import Positions
from rasterpipe.pipeline.state import Shape
from rasterpipe.pipeline.tile import TILE
from rasterpipe.shader.program import Varying

# Window x and y need no planes, so their slots carry other things.
X, Y, DEPTH, Q = range(4)
_PER_X, _PER_Y, ORIGIN = range(3)
BACK, ID = (_PER_X, X), (_PER_X, Y)
_FLAT, _LINEAR = Varying("flat"), Varying("noperspective")


class InputKey(Struct, frozen=True):
    shape: Shape
    positions: Positions
    antialiased: bool  # Then four slots after the row's hold `parallelograms.distances`.
    varyings: tuple[Varying, ...]
    built_ins: tuple[tuple[str, int], ...]  # Those of the row, up to the last that is read.
    point_origin_upper_left: bool
    origin_upper_left: bool
    pixel_center_integer: bool
    counted: bool = False  # Then the last of those four holds the count of pixels along a line.

    @property
    def row(self) -> Row:
        return Row(len(self.varyings), self.built_ins)

    def slots(self) -> list[Varying]:
        """Return how each slot varies, padded to whole groups of four."""
        slots = [_LINEAR] * 4 + list(self.varyings)
        for name, size in self.built_ins:
            slots += [Varying() if name == "ClipDistance" else _FLAT] * size
        measures = [_LINEAR] * 4 * (self.antialiased or self.counted)
        return slots + [slots[-1]] * (-len(slots) % 4) + measures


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
        xs, ys, qs = ([load(row + 4 * slot, F32) for row in rows] for slot in (X, Y, Q))
        smooth, given = key.antialiased or len(set(key.positions)) > 1, {}
        if key.counted:
            # An aliased line draws a pixel on leaving its diamond: on average, a quarter later.
            before = primitive.items("vertices")[2].view(F32) + (0.0 if smooth else 0.25)
            counts = before, before + parallelograms.line_length(xs, ys, smooth)
            given[len(modes) - 1] = Basis("line", smooth, xs, ys).plane(counts)
        if key.antialiased:
            xs, ys = parallelograms.lengthened(xs, ys)
        basis = Basis(key.shape, smooth, xs, ys)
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
        given[DEPTH] = Plane(*primitive.items("depth"))
        if key.antialiased:
            given |= dict(enumerate(parallelograms.distances(xs, ys), len(modes) - 4))
        words = {
            (n, slot): v for slot, plane in given.items() for n, v in enumerate(astuple(plane))
        }
        for (number, slot), value in {**words, BACK: primitive.back, ID: primitive.id}.items():
            store(start + number * pitch + 4 * slot, value)
