"""The texels around a point in one level, and their blend."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from functools import reduce

from msgspec import Struct

from rasterpipe.jit.flow import Var, when
from rasterpipe.jit.lanes import all_lanes, any_lane
from rasterpipe.jit.types import F32, U32
from rasterpipe.jit.value import FALSE, Float, Int, Mask, Pointer, Value, const, select
from rasterpipe.pipeline.sampler import cube, wrapping
from rasterpipe.pipeline.sampler.arithmetic import Color, arithmetic_for
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.key import Filter, SamplerKey
from rasterpipe.pipeline.sampler.texels import Words, load_pairs, load_texel, rolled
from rasterpipe.pipeline.sampler.wrapping import PERIODIC, Straddle
from rasterpipe.pipeline.state import COMPARE


class Point(Struct):
    """Where a lookup samples, in every level alike."""

    coordinates: list[Float]  # For a cube, on its face.
    layer: Int  # For a cube, that of its first face.
    face: cube.Face | None = None
    offsets: Sequence[Int] = ()
    reference: Float | None = None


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


class Footprint:
    """A point in one level. Without offsets, its coordinates must be `folded` already."""

    def __init__(self, key: SamplerKey, descriptor: Pointer, level: Level, point: Point) -> None:
        self.key, self.level, self.point = key, level, point
        self.header = header(descriptor)
        self.arithmetic = arithmetic_for(key)
        self.axes = [level.axis(index) for index in range(len(key.wrap))]
        self.layer = point.layer + point.face.number if point.face else point.layer
        self.offsets: list[Int | None] = [None] * len(key.wrap)
        self.coordinates = list(point.coordinates)
        for index, offset in enumerate(point.offsets):
            if key.wrap[index] in PERIODIC:
                self.coordinates[index] += offset.to(F32) / self.axes[index].size
            else:
                self.offsets[index] = offset
        if point.offsets:
            self.coordinates = folded(key, descriptor, self.coordinates)

    def filtered(self, filter: Filter) -> Color:
        return self._nearest() if filter == "nearest" else self._linear()

    def gathered(self) -> list[Color]:
        """Return the four texels that linear filtering would blend, row by row."""
        return self._square(self._straddles(ordered=True), self.layer, FALSE)

    def _nearest(self) -> Color:
        wraps = self.key.wrap
        indices = list(map(wrapping.nearest, wraps, self.coordinates, self.axes, self.offsets))
        outside = reduce(operator.or_, map(self._in_border, range(3), indices))
        inside = list(map(wrapping.confine, wraps, indices, self.axes))
        layer = inside.pop() if len(inside) == 3 else self.layer
        return self._color(self._load(self._offset(inside, layer)), outside)

    def _linear(self) -> Color:
        straddles = self._straddles(ordered=False)
        if len(straddles) < 3:
            colors = self._square(straddles, self.layer, FALSE)
        else:
            z, colors = straddles[2].first, []
            for step, layer in enumerate(wrapping.confine_both(self.key.wrap[2], z, self.axes[2])):
                colors += self._square(straddles[:2], layer, self._in_border(2, z + step))
        for straddle in straddles:
            pairs = zip(colors[::2], colors[1::2], strict=True)
            colors = [self.arithmetic.blend(a, b, straddle.weight) for a, b in pairs]
        return colors[0]

    def _straddles(self, ordered: bool) -> list[Straddle]:
        axes = zip(self.key.wrap, self.coordinates, self.axes, self.offsets, strict=True)
        if self.key.fixed_point:
            return [wrapping.fixed_straddle(*axis) for axis in axes]
        return [wrapping.straddle(*axis, ordered) for axis in axes]

    def _square(self, straddles: Sequence[Straddle], layer: Int, outside: Mask) -> list[Color]:
        """Return the texels around the point in one layer: x varies first."""
        format, level = self.key.format, self.level
        origin = [straddle.first for straddle in straddles]
        steps = [[index, index + 1] for index in origin]
        interior = all_lanes(reduce(operator.and_, [each.interior for each in straddles]))
        texels = [variables([const(0, U32)] * format.words) for _ in range(2 ** len(origin))]
        with when(~interior, rare=True) as branch:
            for texel, words in zip(texels, self._load_wrapped(origin, layer), strict=True):
                assign(texel, words)
            branch.otherwise()
            rows = [level.address, level.address + level.row_pitch][: len(origin)]
            pairs = load_pairs(format, rows, self._offset(origin, layer))
            for texel, words in zip(texels, pairs, strict=True):
                assign(texel, words)
        colors = []
        for texel, corner in zip(texels, _corners(steps), strict=True):
            in_border = reduce(operator.or_, map(self._in_border, range(2), corner), outside)
            colors.append(self._color(read(texel), in_border))
        return self._mend_cube_corner(colors, steps, interior) if self.key.seamless else colors

    def _load_wrapped(self, origin: Sequence[Int], layer: Int) -> list[Words]:
        face = self.point.face
        if not (self.key.seamless and face):
            steps = list(map(wrapping.confine_both, self.key.wrap, origin, self.axes))
            return rolled(self._load, [[self._offset(corner, layer)] for corner in _corners(steps)])

        def load_across_edge(x: Int, y: Int) -> Words:
            x, y, index = cube.cross_edge(face, x, y, self.axes[0].size)
            return self._load(self._offset([x, y], self.point.layer + index))

        return rolled(load_across_edge, _corners([[index, index + 1] for index in origin]))

    def _mend_cube_corner(
        self, colors: list[Color], steps: Sequence[Sequence[Int]], interior: Mask
    ) -> list[Color]:
        """Only three texels meet at a corner of the cube; the fourth is their mean."""
        mended = [variables(color) for color in colors]
        with when(~interior, rare=True):
            beyond = [[wrapping.is_outside(i, self.axes[0]) for i in axis] for axis in steps]
            missing = [x & y for x, y in _corners(beyond)]
            with when(any_lane(reduce(operator.or_, missing)), rare=True):
                for channel in zip(*mended, strict=True):
                    kept = [select(m, 0, v.value) for m, v in zip(missing, channel, strict=True)]
                    if kept[0].type is F32:
                        mean = reduce(operator.add, kept) * (1 / 3)
                        assign(channel, list(map(select, missing, [mean] * 4, kept)))
        return [read(color) for color in mended]

    def _offset(self, indices: Sequence[Int], layer: Int) -> Int:
        offset = indices[0] * self.key.format.size
        if len(indices) > 1:
            offset += indices[1] * self.level.row_pitch
        return offset if layer.constant == 0 else offset + layer * self.level.layer_pitch

    def _load(self, offset: Int) -> Words:
        return load_texel(self.key.format, self.level.address, offset)

    def _in_border(self, axis: int, index: Int) -> Mask:
        bordered = self.key.wrap[axis] == "clamp_to_border"
        return wrapping.is_outside(index, self.axes[axis]) if bordered else FALSE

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
