"""The texels around a point in one level, and their blend."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from rasterpipe.jit.flow import Var, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import any_lane, in_quads, join, shuffle, transpose_quads, vector
from rasterpipe.jit.types import F32
from rasterpipe.jit.value import FALSE, Float, Int, Mask, Operand, Pointer, Value, broadcast, select
from rasterpipe.pipeline.sampler import cube, wrapping
from rasterpipe.pipeline.sampler.arithmetic import Color, arithmetic_for, lerp
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.key import BORDERED, Filter, SamplerKey
from rasterpipe.pipeline.sampler.sweep import Sweep, assign, read, rolled, variables
from rasterpipe.pipeline.sampler.texels import (
    Words,
    copy_texels,
    load_pair,
    load_texel,
    load_wide_pairs,
)
from rasterpipe.pipeline.sampler.wrapping import PERIODIC, is_outside
from rasterpipe.pipeline.state import COMPARE


class Point(NamedTuple):
    """Where a lookup samples, in every level alike."""

    coordinates: list[Float]  # For a cube, on its face.
    layer: Int  # For a cube, that of its first face.
    face: cube.Face | None
    offsets: list[Int]
    reference: Float | None


class Source(NamedTuple):
    """Where the texels of a register are read: in their level, or in a patch that stands for it."""

    address: Pointer
    row_pitch: Int
    is_patch: Mask


class Square(NamedTuple):
    """The texels that linear filtering blends: two along each axis."""

    first: list[Int]  # Along each axis, not yet confined.
    weights: list[Value]
    source: Source
    offsets: list[Int]  # Of the first texel, in bytes; one for each layer of a 3D texture.


def folded(key: SamplerKey, descriptor: Pointer, coordinates: Sequence[Float]) -> list[Float]:
    centres = header(descriptor).items("period_centre")
    return list(map(wrapping.fold, key.wrap, coordinates, centres))


def filter_level(
    sweep: Sweep, first: Iterable[Footprint], second: Iterable[Footprint], filter: Filter
) -> Iterator[Color]:
    """Find the addresses in one sweep over the footprints, and yield the colour in a second."""
    if filter == "nearest":
        for here in first:
            offset, in_border = here.nearest()
            offsets, bordered = sweep.save([offset]), sweep.save(in_border)
        for here in second:
            yield here.texel(offsets.each_lane()[0], bordered.load())
        return
    for here in first:
        square = here.square(sweep)
        indices, weights, offsets = map(sweep.save, (square.first, square.weights, square.offsets))
        source = sweep.save(square.source, scalar=True)
    for here in second:
        blends = weights.load()
        if here.blends_by_pixel():
            colors = [
                here.blend_by_pixel(source.load(), layer, blends[0], weights.each_lane()[1])
                for layer in offsets.each_lane()
            ]
            blends = blends[2:]
        else:
            colors = here.texels(indices.load(), source.load(), offsets.each_lane())
        for weight in blends:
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

    def square(self, sweep: Sweep) -> Square:
        """Locate the texels to blend. If any lane's are not side by side, all go to a patch."""
        key, level = self.key, self.level
        axes = zip(key.wrap, self.coordinates, self.axes, self.offsets, strict=True)
        if key.fixed_point:
            straddles = [wrapping.fixed_straddle(*axis) for axis in axes]
        else:
            straddles = [wrapping.straddle(*axis, self._use()) for axis in axes]
        first, weights, edges = map(list, zip(*straddles, strict=True))
        layers = [self.layer]
        if len(first) == 3:
            layers = list(wrapping.confine_both(key.wrap[2], first[2], self.axes[2]))

        offsets = variables([self._offset(first[:2], layer) for layer in layers])
        address, row_pitch = Var(level.address), Var(level.row_pitch)
        on_edge = any_lane(reduce(operator.or_, edges[:2]))
        if on_edge.constant is None:
            pair, lanes = 2 * key.format.size, target().lanes
            with when(on_edge, rare=True):
                address.value = sweep.room(2 * pair * len(layers))()
                row_pitch.value = pair * lanes
                self._fill_patch(address.value, first[:2], layers)
                starts = [2 * pair * lanes * layer for layer in range(len(layers))]
                assign(offsets, [vector(range(at, at + pair * lanes, pair)) for at in starts])
        source = Source(address.value, row_pitch.value, on_edge)
        return Square(first, weights, source, read(offsets))

    def texel(self, offsets: Sequence[Int], in_border: Mask) -> Color:
        return self._color(load_texel(self.key.format, self.level.address, offsets), in_border)

    def texels(
        self, first: Sequence[Int], source: Source, offsets: Sequence[Sequence[Int]]
    ) -> list[Color]:
        """Return the texels of a square, given its offsets lane by lane. x varies first."""
        rows = [source.address, source.address + source.row_pitch][: len(first)]
        pairs = [load_pair(self.key.format, row, layer) for layer in offsets for row in rows]
        corners = _corners([[index, index + 1] for index in first])
        colors = list(map(self._color, itertools.chain(*pairs), map(self._in_border, corners)))
        if self.key.seamless and self.key.format.base == "float":
            return self._mend_cube_corner(colors, corners, source.is_patch)
        return colors

    def blends_by_pixel(self) -> bool:
        """Whether texels are vectors of four floats as they lie, and need no other work."""
        key, channels = self.key, self.key.format.channels
        plain = len(key.wrap) > 1 and not key.seamless and not key.has_border
        return plain and len(channels) >= 3 and channels[0].kind == "float" and key.format.size >= 8

    def blend_by_pixel(
        self, source: Source, offsets: Sequence[Int], along_x: Float, along_y: Sequence[Float]
    ) -> Color:
        """Blend first and transpose after, which leaves a quarter as much to transpose."""
        format, lanes = self.key.format, target().lanes
        rows = [source.address, source.address + source.row_pitch]
        low, high = (load_wide_pairs(format, row, offsets) for row in rows)
        pixels = []
        for k in range(4):  # The k-th pixel of every quad.
            weight = join([broadcast(each, 8) for each in along_y[k::4]])
            pairs = lerp(join(low[k::4]), join(high[k::4]), weight)
            left, right = (
                shuffle(pairs, [8 * (i // 4) + i % 4 + side for i in range(lanes)])
                for side in (0, 4)
            )
            pixels.append(lerp(left, right, in_quads(along_x, [k] * 4)))
        return transpose_quads(pixels)[: len(format.channels)]

    def _use(self) -> wrapping.Use:
        key = self.key
        if key.lookup.action == "gather" or key.seamless:
            return "gather"
        finite = key.compare or all(channel.kind != "float" for channel in key.format.channels)
        return "finite" if finite else "any"

    def _fill_patch(self, patch: Pointer, origin: Sequence[Int], layers: Sequence[Int]) -> None:
        """Lay out each lane's texels as a square, with the squares side by side."""
        format, face = self.key.format, self.point.face
        row_pitch = 2 * format.size * target().lanes

        def copy(corner: Int, offset: Int) -> list[Value]:
            place = patch + ((corner & 1) * format.size + (corner >> 1) * row_pitch)
            copy_texels(format, self.level.address, offset, place)
            return []

        def copy_across_edge(corner: Int, x: Int, y: Int) -> list[Value]:
            assert face is not None
            x, y, number = cube.cross_edge(face, x, y, self.axes[0].size)
            return copy(corner, self._offset([x, y], self.point.layer + number))

        if self.key.seamless:
            rolled(copy_across_edge, _corners([[index, index + 1] for index in origin]))
        else:
            corners = _corners(list(map(wrapping.confine_both, self.key.wrap, origin, self.axes)))
            rolled(copy, [[self._offset(corner, layer)] for layer in layers for corner in corners])

    def _mend_cube_corner(
        self, colors: list[Color], corners: Sequence[Sequence[Int]], on_edge: Mask
    ) -> list[Color]:
        """Only three texels meet at a corner of the cube; the fourth is their mean."""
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

    def _in_border(self, indices: Sequence[Int]) -> Mask:
        axes = zip(self.key.wrap, indices, self.axes, strict=True)
        beyond = [is_outside(index, axis) for wrap, index, axis in axes if wrap in BORDERED]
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
