"""The texels around a point in one level, and their blend."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from rasterpipe.jit.flow import Var, when
from rasterpipe.jit.lanes import any_lane
from rasterpipe.jit.types import F32, U32
from rasterpipe.jit.value import FALSE, Float, Int, Mask, Operand, Pointer, Value, const, select
from rasterpipe.pipeline.sampler import cube, wrapping
from rasterpipe.pipeline.sampler.arithmetic import Color, arithmetic_for
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.key import Filter, SamplerKey
from rasterpipe.pipeline.sampler.sweep import Sweep
from rasterpipe.pipeline.sampler.texels import Words, each_lane, load_pair, load_texel, rolled
from rasterpipe.pipeline.sampler.wrapping import PERIODIC, is_outside
from rasterpipe.pipeline.state import COMPARE


class Point(NamedTuple):
    """Where a lookup samples, in every level alike."""

    coordinates: list[Float]  # For a cube, on its face.
    layer: Int  # For a cube, that of its first face.
    face: cube.Face | None
    offsets: list[Int]
    reference: Float | None


class Square(NamedTuple):
    """The texels that linear filtering blends: two along each axis."""

    first: list[Int]  # Along each axis, not yet confined.
    weights: list[Value]
    layers: list[Int]  # Two, for a 3D texture.
    on_edge: Mask  # Whether x or y needs wrapping.


def variables(values: Sequence[Value]) -> list[Var]:
    return [Var(value) for value in values]


def assign(targets: Sequence[Var], values: Sequence[Value]) -> None:
    for variable, value in zip(targets, values, strict=True):
        variable.value = value


def read(sources: Sequence[Var]) -> list[Value]:
    return [variable.value for variable in sources]


def folded(key: SamplerKey, descriptor: Pointer, coordinates: Sequence[Float]) -> list[Float]:
    centres = header(descriptor).items("period_centre")
    return list(map(wrapping.fold, key.wrap, coordinates, centres))


def filter_level(
    sweep: Sweep,
    registers: Callable[[], Iterable[None]],
    footprint: Callable[[], Footprint],
    filter: Filter,
) -> Iterator[Color]:
    """Yield the colour inside a loop over `registers`, after one that finds all the addresses."""
    if filter == "nearest":
        for _ in registers():
            offset, in_border = footprint().nearest()
            place, bordered = sweep.row(offset), sweep.save(in_border)
            place.store(offset)
        for _ in registers():
            yield footprint().texel(place.scalars(), bordered.load())
        return
    for _ in registers():
        square, offsets = footprint().square(ordered=False)
        saved, places = sweep.save(square), [sweep.row(offset) for offset in offsets]
        for place, offset in zip(places, offsets, strict=True):
            place.store(offset)
    for _ in registers():
        here, square = footprint(), saved.load()
        colors = here.texels(square, [place.scalars for place in places])
        for weight in square.weights:
            pairs = zip(colors[::2], colors[1::2], strict=True)
            colors = [here.arithmetic.blend(a, b, weight) for a, b in pairs]
        yield colors[0]


class Footprint:
    """A point in one level. Without offsets, its coordinates must be `folded` already."""

    def __init__(self, key: SamplerKey, descriptor: Pointer, index: Operand, point: Point) -> None:
        self.key, self.point = key, point
        self.header, self.level = header(descriptor), Level(descriptor, index)
        self.arithmetic = arithmetic_for(key)
        self.axes = [self.level.axis(axis) for axis in range(len(key.wrap))]
        self.layer = point.layer + point.face.number if point.face else point.layer
        self.offsets: list[Int | None] = [None] * len(key.wrap)
        self.coordinates = list(point.coordinates)
        for axis, offset in enumerate(point.offsets):
            if key.wrap[axis] in PERIODIC:
                self.coordinates[axis] += offset.to(F32) / self.axes[axis].size
            else:
                self.offsets[axis] = offset
        if point.offsets:
            self.coordinates = folded(key, descriptor, self.coordinates)

    def nearest(self) -> tuple[Int, Mask]:
        """Return the byte offset of the nearest texel, and whether the border replaces it."""
        wraps = self.key.wrap
        indices = list(map(wrapping.nearest, wraps, self.coordinates, self.axes, self.offsets))
        inside = list(map(wrapping.confine, wraps, indices, self.axes))
        layer = inside.pop() if len(inside) == 3 else self.layer
        return self._offset(inside, layer), self._in_border(indices)

    def square(self, ordered: bool) -> tuple[Square, list[Int]]:
        """Return the texels to blend, and the byte offset of the first in each of their layers."""
        axes = zip(self.key.wrap, self.coordinates, self.axes, self.offsets, strict=True)
        if self.key.fixed_point:
            straddles = [wrapping.fixed_straddle(*axis) for axis in axes]
        else:
            straddles = [wrapping.straddle(*axis, ordered) for axis in axes]
        first, weights, interior = map(list, zip(*straddles, strict=True))
        layers = [self.layer]
        if len(first) == 3:
            layers = list(wrapping.confine_both(self.key.wrap[2], first[2], self.axes[2]))
        square = Square(first, weights, layers, ~reduce(operator.and_, interior[:2]))
        return square, [self._offset(first[:2], layer) for layer in layers]

    def texel(self, offsets: Sequence[Int], in_border: Mask) -> Color:
        return self._color(load_texel(self.key.format, self.level.address, offsets), in_border)

    def texels(self, square: Square, offsets: Sequence[Callable[[], list[Int]]]) -> list[Color]:
        """Return the texels of a square; x varies first. `offsets` give what `square` gave."""
        format, level, origin = self.key.format, self.level, square.first[:2]
        corners = _corners([[index, index + 1] for index in square.first])
        texels = [variables([const(0, U32)] * format.words) for _ in corners]
        on_edge = any_lane(square.on_edge)
        with when(on_edge, rare=True) as branch:
            for texel, words in zip(texels, self._load_wrapped(origin, square.layers), strict=True):
                assign(texel, words)
            branch.otherwise()
            rows = [level.address, level.address + level.row_pitch][: len(origin)]
            places = [each() for each in offsets]
            pairs = [load_pair(format, row, place) for place in places for row in rows]
            for texel, words in zip(texels, itertools.chain(*pairs), strict=True):
                assign(texel, words)
        colors = list(map(self._color, map(read, texels), map(self._in_border, corners)))
        return self._mend_cube_corner(colors, corners, on_edge) if self.key.seamless else colors

    def _load_wrapped(self, origin: Sequence[Int], layers: Sequence[Int]) -> list[Words]:
        face = self.point.face
        if not (self.key.seamless and face):
            corners = _corners(list(map(wrapping.confine_both, self.key.wrap, origin, self.axes)))
            offsets = [[self._offset(corner, layer)] for layer in layers for corner in corners]
            return rolled(self._load, offsets)

        def load_across_edge(x: Int, y: Int) -> Words:
            x, y, number = cube.cross_edge(face, x, y, self.axes[0].size)
            return self._load(self._offset([x, y], self.point.layer + number))

        return rolled(load_across_edge, _corners([[index, index + 1] for index in origin]))

    def _mend_cube_corner(
        self, colors: list[Color], corners: Sequence[Sequence[Int]], on_edge: Mask
    ) -> list[Color]:
        """Only three texels meet at a corner of the cube; the fourth is their mean."""
        if self.key.format.base != "float":
            return colors
        mended, axis = [variables(color) for color in colors], self.axes[0]
        with when(on_edge, rare=True):
            missing = [is_outside(x, axis) & is_outside(y, axis) for x, y in corners]
            with when(any_lane(reduce(operator.or_, missing)), rare=True):
                for channel in zip(*mended, strict=True):
                    kept = list(map(select, missing, [0.0] * 4, read(channel)))
                    mean = reduce(operator.add, kept) * (1 / 3)
                    assign(channel, list(map(select, missing, [mean] * 4, kept)))
        return [read(color) for color in mended]

    def _offset(self, indices: Sequence[Int], layer: Int) -> Int:
        offset = indices[0] * self.key.format.size
        if len(indices) > 1:
            offset += indices[1] * self.level.row_pitch
        return offset if layer.constant == 0 else offset + layer * self.level.layer_pitch

    def _load(self, offset: Int) -> Words:
        return load_texel(self.key.format, self.level.address, each_lane(offset))

    def _in_border(self, indices: Sequence[Int]) -> Mask:
        axes = zip(self.key.wrap, indices, self.axes, strict=True)
        beyond = [
            is_outside(index, axis) for wrap, index, axis in axes if wrap == "clamp_to_border"
        ]
        return reduce(operator.or_, beyond, FALSE)

    def _color(self, words: Words, in_border: Mask) -> Color:
        """Decode a texel, and compare it if this is a shadow lookup."""
        color = [
            select(in_border, self.header.item("border", place).view(value.type), value)
            for place, value in enumerate(self.arithmetic.decode(words))
        ]
        if self.key.compare is None or self.point.reference is None:
            return color
        return [COMPARE[self.key.compare](self.point.reference, color[0]).to(F32)]


def _corners(steps: Sequence[Sequence[Value]]) -> list[tuple[Value, ...]]:
    """Return every way to choose one value for each axis; x varies first."""
    return [corner[::-1] for corner in itertools.product(*steps[::-1])]
