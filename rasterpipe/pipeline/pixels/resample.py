"""Changing an image's size with the samplers' linear filter."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.flow import span
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import shuffle
from rasterpipe.jit.memory import call, load, stack, store
from rasterpipe.jit.types import F32, I32, PTR, U32, VOID
from rasterpipe.jit.value import Int, Pointer, broadcast, const, minimum, select
from rasterpipe.pipeline.formats import Format, encode
from rasterpipe.pipeline.pixels.rows import load_texels, rows_of, store_texels
from rasterpipe.pipeline.sampler.arithmetic import FixedPoint, FloatingPoint
from rasterpipe.pipeline.sampler.key import filters_in_fixed_point
from rasterpipe.shader.lookups import COORDINATES, ROW_BYTES, ROWS

_LOOKUP_LANES = ROW_BYTES // 4


@kernel(PTR, I32, PTR)
def sample_rows(format: Format, argument: Pointer, task: Int, worker: Pointer) -> None:
    """Fill each texel by a lookup: the job's source is the descriptor that its routine takes."""
    lanes = target().lanes
    operands = stack(ROWS * ROW_BYTES)
    for row in rows_of(argument, task):
        for first, left in row.runs(_LOOKUP_LANES):
            for part in span(0, _LOOKUP_LANES, lanes):
                x = row.centres(0, first + part, lanes)
                point = x, row.centres(1, row.y), row.centres(2, row.layer)
                for axis, coordinate in enumerate(point, COORDINATES):
                    store(operands + axis * ROW_BYTES + part * 4, broadcast(coordinate, lanes))
            call(row.stretch.routine, VOID, row.job.source, operands, _LOOKUP_LANES)
            for part in span(0, minimum(left, _LOOKUP_LANES), lanes):
                rgba = [load(operands + c * ROW_BYTES + part * 4, F32, lanes) for c in range(4)]
                place = row.destination + (first + part) * format.size
                store_texels(place, encode(format, rgba), format.size, lanes, left - part)


def _mean_of_square(format: Format, square: Sequence[Sequence[list[Int]]]) -> list[Int]:
    """What a linear lookup gives at the point between four texels: along x, and then along y."""
    fixed = filters_in_fixed_point(format)
    arithmetic = FixedPoint(format) if fixed else FloatingPoint(format, scale_last=False)
    half = const(128, I32, target().lanes) if fixed else const(0.5, F32)
    low, high = (
        arithmetic.blend(arithmetic.decode(even), arithmetic.decode(odd), half)
        for even, odd in square
    )
    color = arithmetic.blend(low, high, half)
    if fixed and format.size == 4:  # The bytes only need putting back together.
        return [(color[0] | color[1] << 8).view(U32)]
    return encode(format, arithmetic.finish(color))


@kernel(PTR, I32, PTR)
def halve_rows(format: Format, argument: Pointer, task: Int, worker: Pointer) -> None:
    """Make the next mipmap of an image whose width and height are each even, or 1."""
    lanes, size = target().lanes, format.size
    for row in rows_of(argument, task):
        width, height, _ = row.stretch.items("source_size")
        sources = [row.source(minimum(2 * row.y + below, height - 1)) for below in (0, 1)]
        for x, left in row.runs(lanes):
            square = []
            for source in sources:
                words = load_texels(source + x * (2 * size), size, 2 * lanes, width - 2 * x)
                even = [shuffle(word, range(0, 2 * lanes, 2)) for word in words]
                odd = [shuffle(word, range(1, 2 * lanes, 2)) for word in words]
                square.append([even, list(map(select, [width == 1] * len(words), even, odd))])
            mean = _mean_of_square(format, square)
            store_texels(row.destination + x * size, mean, size, lanes, left)
