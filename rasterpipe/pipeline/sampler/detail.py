"""The level of detail, and blending across mip levels and anisotropic taps."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from rasterpipe.jit import lanes
from rasterpipe.jit.flow import Var, loop, set_bits, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import (
    Float,
    Int,
    Mask,
    Operand,
    Pointer,
    broadcast,
    ceil,
    clamp,
    const,
    floor,
    fma,
    maximum,
    minimum,
    round_even,
    select,
    sqrt,
)
from rasterpipe.pipeline.sampler.arithmetic import Color, arithmetic_for
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.footprint import Footprint, Point, filter_level, folded
from rasterpipe.pipeline.sampler.key import Filter, SamplerKey
from rasterpipe.pipeline.sampler.sweep import Row, Saved, Sweep, assign, read, variables


class Gradients(NamedTuple):
    """How the coordinates change from one pixel to the next, along x and along y."""

    x: Sequence[Float]
    y: Sequence[Float]


def _in_texels(descriptor: Pointer, gradient: Sequence[Float]) -> list[Float]:
    base = Level(descriptor, 0)
    return [part * base.axis(index).scale for index, part in enumerate(gradient)]


def squared_length(descriptor: Pointer, gradient: Sequence[Float]) -> Float:
    """In texels of the base level."""
    total: Float = reduce(operator.add, [part * part for part in _in_texels(descriptor, gradient)])
    return total


def squared_spans(descriptor: Pointer, gradients: Gradients) -> tuple[Float, Float]:
    return squared_length(descriptor, gradients.x), squared_length(descriptor, gradients.y)


def squared_quad_span(descriptor: Pointer, coordinates: Sequence[Float]) -> Float:
    """The larger of `squared_spans`, at each quad's first pixel. Lanes take x and y in turn."""
    if len(coordinates) == 2:  # Then s and t share the quad too.
        s, t = coordinates
        steps = lanes.in_quads(s, (1, 2, 5, 6), t) - lanes.in_quads(s, (0, 0, 4, 4), t)
        parts = steps * lanes.shuffle(Level(descriptor, 0).scales(), [0, 0, 1, 1] * (s.lanes // 4))
        both = parts * parts + lanes.in_quads(parts * parts, (2, 3, 0, 1))
    else:
        moves = [lanes.in_quads(s, (1, 2, 1, 2)) - lanes.in_quads(s, [0] * 4) for s in coordinates]
        both = squared_length(descriptor, moves)
    return maximum(lanes.in_quads(both, (0, 0, 2, 2)), lanes.in_quads(both, (1, 1, 3, 3)))


def approximate_lod(squared_span: Float, bias: Float) -> Float:
    """Half the base-2 logarithm, taken to be linear between powers of two, as llvmpipe does."""
    bits = minimum(squared_span, math.inf).view(I32)
    return fma((bits - 0x3F800000).to(F32), 2.0**-24, bias)


def level_bits(*indices: Int, per_quad: bool = False) -> Int:
    """Return a scalar with a bit set for each number, from 0 to 31, that any lane holds."""
    bits = broadcast(reduce(operator.or_, [1 << index for index in indices]), target().lanes)
    while bits.lanes > (4 if per_quad else 1):
        bits = operator.or_(*lanes.split(bits, bits.lanes // 2))
    return lanes.lane(bits, 0)


class Request(NamedTuple):
    point: Point
    lod: Float  # With its bias.


def _choose_level(key: SamplerKey, descriptor: Pointer, lod: Float) -> Float:
    """Return the level to read, between two if they are blended. Magnification is level -1."""
    state = header(descriptor)
    level = clamp(lod, state.finest, state.coarsest if key.mip_filter else 0.0)
    if key.mip_filter == "nearest":
        level = round_even(level) if key.lookup.level == "explicit" else floor(level + 0.5)
    if key.min_filter != key.mag_filter:
        level = select(clamp(lod, state.min_lod, state.max_lod) > 0.0, level, -1.0)
    return level


def sample_levels(
    sweep: Sweep, key: SamplerKey, descriptor: Pointer, requests: Iterable[Request]
) -> Iterator[Color]:
    """Filter what `requests` yields inside one sweep, and yield the colour inside another.

    Neighbouring pixels seldom need more than two levels between them. So each level that any lane
    of a register needs is filtered for the whole register, and all about a level stays scalar.
    """
    two_filters = key.min_filter != key.mag_filter
    points: list[Saved[Point]] = []

    def keep(point: Point) -> Point:
        if not point.offsets:
            point = point._replace(coordinates=folded(key, descriptor, point.coordinates))
        points.append(sweep.save(point))
        return point

    def footprints(index: Operand, registers: Iterable[None]) -> Iterator[Footprint]:
        return (Footprint(key, descriptor, index, points[0].load()) for _ in registers)

    if not (key.mip_filter or two_filters):
        first: Iterator[Footprint]
        if key.is_cube:  # Choosing the face is long enough for a sweep of its own.
            for point, _ in requests:
                keep(point)
            first = footprints(0, sweep)
        else:
            first = (Footprint(key, descriptor, 0, keep(point)) for point, _ in requests)
        yield from filter_level(sweep, first, footprints(0, sweep), key.min_filter)
        return

    per_quad = key.lookup.level == "zero" or (key.lookup.level == "implicit" and not key.is_cube)
    all_bits = Var(0)
    for point, lod in requests:
        keep(point)
        level = _choose_level(key, descriptor, lod)
        ends = [level, ceil(level)] if key.mip_filter == "linear" else [level]
        bits = level_bits(*[end.to(I32) + two_filters for end in ends], per_quad=per_quad)
        all_bits.value |= bits
        levels, needs = sweep.save(level), sweep.save(bits, scalar=True)

    arithmetic = arithmetic_for(key)
    so_far = [Row(sweep, value.type) for value in arithmetic.blank()]

    def needing(bit: Int) -> Iterator[None]:
        for _ in sweep:
            with when(needs.load() & 1 << bit != 0):
                yield

    def add_level(bit: Int, index: Int, filter: Filter) -> None:
        """Levels come in order, so a lane's colour so far is that of the level before."""
        first, second = (footprints(maximum(index, 0), needing(bit)) for _ in range(2))
        for color in filter_level(sweep, first, second, filter):
            merged = variables(color)
            with when(needs.load() & (1 << bit) - 1 != 0):
                weight = levels.load() - (index - 1).to(F32)
                before = [row.load() for row in so_far]
                if key.mip_filter == "linear":
                    before = arithmetic.blend_levels(before, color, maximum(weight, 0.0))
                assign(merged, list(map(select, [weight < 1.0] * 4, before, color)))
            for row, value in zip(so_far, read(merged), strict=True):
                row.store(value)

    if two_filters:
        with when(all_bits.value & 1 != 0):
            add_level(const(0, I32), const(-1, I32), key.mag_filter)
    for bit in set_bits(all_bits.value & ~int(two_filters)):
        add_level(bit, bit - two_filters, key.min_filter)
    for _ in sweep:
        yield [row.load() for row in so_far]


def _ellipse(descriptor: Pointer, gradients: Gradients) -> tuple[Float, Float]:
    """Return the squared axes of a pixel's footprint, in the places of its x and y gradients.

    Like llvmpipe, this puts the major axis second unless the gradients are themselves the axes.
    """
    (ux, vx), (uy, vy) = (_in_texels(descriptor, gradient) for gradient in gradients)
    along_x, along_y = squared_spans(descriptor, gradients)
    a, b, c = vx * vx + vy * vy, 2.0 * (ux * vx + uy * vy), ux * ux + uy * uy
    area = ux * vy - uy * vx
    spread = sqrt((a - c) * (a - c) + b * b)
    minor, major = (2.0 * area * area / (a + c + sign * spread) for sign in (1.0, -1.0))
    skewed = (abs(ux * uy + vx * vy) >= 1e-6) & (abs(area) >= 1e-6)
    usable = skewed & (major > 0.0) & (major < math.inf)
    return select(usable, minor, along_x), select(usable, major, along_y)


class Taps(NamedTuple):
    """How anisotropic filtering covers a pixel."""

    number: Float
    squared_span: Float  # Of one tap, in texels.
    along_x: Mask  # Whether they are spread along the x gradient, or else the y gradient.


def plan_taps(descriptor: Pointer, gradients: Gradients) -> Taps:
    first, second = _ellipse(descriptor, gradients)
    longer, shorter = maximum(first, second), minimum(first, second)
    limit = header(descriptor).anisotropy
    squared_ratio = clamp(longer / shorter, 1.0, limit * limit)
    return Taps(ceil(sqrt(squared_ratio)), longer / squared_ratio, first > second)


def sample_anisotropic(
    sweep: Sweep,
    key: SamplerKey,
    descriptor: Pointer,
    requests: Iterable[tuple[Request, Float, list[Float]]],
) -> Iterator[Color]:
    """Average evenly spaced taps. Each request comes with their number, and their line."""
    blank = arithmetic_for(key).blank()
    totals = [Row(sweep, F32) for _ in blank]
    for request, taps, line in requests:
        centres, lines = sweep.save(request), sweep.save(line)
        counts = sweep.save([taps, 1.0 / (taps + 1.0), 1.0 / taps])
        for total, zero in zip(totals, blank, strict=True):
            total.store(zero)

    def moved_to(tap: Float) -> Iterator[Request]:
        for _ in sweep:
            (point, lod), (taps, spacing, _share) = centres.load(), counts.load()
            distance = (tap + (0.5 - 0.5 * taps)) * spacing
            moved = [s + distance * d for s, d in zip(point.coordinates, lines.load(), strict=True)]
            if key.is_cube:
                moved = [clamp(s, 0.0, 1.0) for s in moved]
            yield Request(point._replace(coordinates=moved), lod)

    tap = Var(0.0)
    with loop() as each:
        more = Var(False)
        for color in sample_levels(sweep, key, descriptor, moved_to(tap.value)):
            taps, _, share = counts.load()
            for total, value in zip(totals, color, strict=True):
                total.store(total.load() + select(tap.value < taps, value * share, 0.0))
            more.value |= lanes.any_lane(tap.value + 1.0 < taps)
        tap.value += 1.0
        each.exit_if(~more.value)
    for _ in sweep:
        yield [total.load() for total in totals]
