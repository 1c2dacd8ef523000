"""The level of detail, and blending across mip levels and anisotropic taps."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from msgspec.structs import replace

from rasterpipe.jit import lanes
from rasterpipe.jit.flow import Var, loop, set_bits, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import (
    Float,
    Int,
    Pointer,
    broadcast,
    ceil,
    clamp,
    floor,
    maximum,
    minimum,
    round_even,
    select,
    sqrt,
)
from rasterpipe.pipeline.sampler.arithmetic import Color, arithmetic_for
from rasterpipe.pipeline.sampler.descriptor import Level, header
from rasterpipe.pipeline.sampler.footprint import Footprint, Point, assign, folded, read, variables
from rasterpipe.pipeline.sampler.key import SamplerKey


class Gradients(NamedTuple):
    """How the coordinates change from one pixel to the next, along x and along y."""

    x: Sequence[Float]
    y: Sequence[Float]


def squared_length(descriptor: Pointer, gradient: Sequence[Float]) -> Float:
    """In texels of the base level."""
    base = Level(descriptor, 0)
    parts = [part * base.axis(index).scale for index, part in enumerate(gradient)]
    total: Float = reduce(operator.add, [part * part for part in parts])
    return total


def squared_spans(descriptor: Pointer, gradients: Gradients) -> tuple[Float, Float]:
    return squared_length(descriptor, gradients.x), squared_length(descriptor, gradients.y)


def squared_quad_span(descriptor: Pointer, coordinates: Sequence[Float]) -> Float:
    """The larger of `squared_spans`, at each quad's first pixel: odd lanes do y, even ones x."""
    steps = [lanes.in_quads(s, (1, 2, 1, 2)) - lanes.in_quads(s, (0, 0, 0, 0)) for s in coordinates]
    both = squared_length(descriptor, steps)
    return maximum(lanes.in_quads(both, (0, 0, 2, 2)), lanes.in_quads(both, (1, 1, 3, 3)))


def approximate_lod(squared_span: Float) -> Float:
    """Half the base-2 logarithm, taken to be linear between powers of two, as llvmpipe does."""
    bits = minimum(squared_span, math.inf).view(I32)
    return (bits - 0x3F800000).to(F32) * 2.0**-24


def distinct(*indices: Int, per_quad: bool = False) -> Iterator[Int]:
    """Loop at run time, upward, over the numbers from 0 to 31 that any lane holds."""
    bits = broadcast(reduce(operator.or_, [1 << index for index in indices]), target().lanes)
    while bits.lanes > (4 if per_quad else 1):
        bits = operator.or_(*lanes.split(bits, bits.lanes // 2))
    return set_bits(lanes.lane(bits, 0))


def sample_levels(key: SamplerKey, descriptor: Pointer, point: Point, lod: Float) -> Color:
    """Filter at a biased level of detail.

    Neighbouring pixels seldom need more than two levels between them. So each level that any lane
    needs is filtered for all lanes, and everything about a level stays scalar.
    """
    if not point.offsets:
        point = replace(point, coordinates=folded(key, descriptor, point.coordinates))
    two_filters = key.min_filter != key.mag_filter
    if key.mip_filter is None and not two_filters:
        return Footprint(key, descriptor, Level(descriptor, 0), point).filtered(key.min_filter)

    state, arithmetic = header(descriptor), arithmetic_for(key)
    lod = broadcast(lod, target().lanes)
    level = clamp(lod, state.finest, state.coarsest if key.mip_filter else 0.0)
    if key.mip_filter == "nearest":
        level = round_even(level) if key.lookup.level == "explicit" else floor(level + 0.5)
    fraction = level - floor(level)
    finer = level.to(I32)
    coarser = ceil(level).to(I32) if key.mip_filter == "linear" else finer
    if two_filters:  # Magnification counts as a level of its own, before the others.
        minified = (clamp(lod, state.min_lod, state.max_lod) > 0.0).to(I32)
        finer, coarser = finer + minified, coarser + minified

    first, second = variables(arithmetic.blank()), variables(arithmetic.blank())
    per_quad = key.lookup.level == "zero" or (key.lookup.level == "implicit" and not key.is_cube)
    for index in distinct(finer, coarser, per_quad=per_quad):
        color = _filter_level(key, descriptor, point, index)
        for kept, wanted in ((first, finer), (second, coarser)):
            assign(kept, list(map(select, [wanted < index] * 4, read(kept), color)))
    if key.mip_filter == "linear":
        with when(lanes.any_lane(fraction > 0.0)):
            assign(first, arithmetic.blend_levels(read(first), read(second), fraction))
    return read(first)


def _filter_level(key: SamplerKey, descriptor: Pointer, point: Point, index: Int) -> Color:
    if key.min_filter == key.mag_filter:
        return Footprint(key, descriptor, Level(descriptor, index), point).filtered(key.min_filter)
    footprint = Footprint(key, descriptor, Level(descriptor, maximum(index - 1, 0)), point)
    color = variables(footprint.arithmetic.blank())
    with when(index == 0) as branch:
        assign(color, footprint.filtered(key.mag_filter))
        branch.otherwise()
        assign(color, footprint.filtered(key.min_filter))
    return read(color)


def sample_anisotropic(
    key: SamplerKey, descriptor: Pointer, point: Point, gradients: Gradients, bias: Float
) -> Color:
    """Average evenly spaced taps along the longer gradient, at the level that suits the shorter."""
    along_x, along_y = squared_spans(descriptor, gradients)
    longer, shorter = maximum(along_x, along_y), minimum(along_x, along_y)
    limit = header(descriptor).anisotropy
    squared_ratio = clamp(longer / shorter, 1.0, limit * limit)
    lod = approximate_lod(longer / squared_ratio) + bias
    taps = ceil(sqrt(squared_ratio))
    direction = [select(along_x > along_y, x, y) for x, y in zip(*gradients, strict=True)]
    spacing, share = 1.0 / (taps + 1.0), 1.0 / taps

    total, tap = variables(arithmetic_for(key).blank()), Var(0.0)
    with loop() as each:
        distance = (tap.value + (0.5 - 0.5 * taps)) * spacing
        moved = [s + distance * d for s, d in zip(point.coordinates, direction, strict=True)]
        color = sample_levels(key, descriptor, replace(point, coordinates=moved), lod)
        for so_far, value in zip(total, color, strict=True):
            so_far.value += select(tap.value < taps, value * share, 0.0)
        tap.value += 1.0
        each.exit_if(~lanes.any_lane(tap.value < taps))
    return read(total)
