"""RGTC: each channel of a 4x4 block is two end points and sixteen 3-bit codes, in eight bytes.

Images hold the decoded bytes. In these kernels a row is a row of blocks; the pitch between the
rows of texels inside it is the job's `source_sample`.
"""

from __future__ import annotations

from collections.abc import Iterator

from rasterpipe.jit.flow import span
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import join, lane_index, reduce, shuffle, split
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import I8, I32, PTR, U8, U64, Type
from rasterpipe.jit.value import Int, Pointer, maximum, minimum, select
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.pixels.rows import rows_of

BLOCK_SIDE = 4
BLOCK_BYTES = 8  # For each channel.


def _byte_type(format: Format) -> Type:
    return I8 if format.channels[0].kind == "snorm" else U8


def _code_shifts() -> Int:
    return lane_index(16, U64) * 3 + 16


def _texel_rows(first: Pointer, pitch: Int) -> Iterator[Pointer]:
    return (first + pitch * y for y in range(BLOCK_SIDE))


def _decode(block: Pointer, type: Type) -> Int:
    """Return the sixteen values of one channel. Weights have eight bits, as in llvmpipe."""
    first, second = (load(block + end, type).to(I32) for end in range(2))
    code = (load(block, U64) >> _code_shifts()).to(I32) & 7
    has_limits = first <= second  # Then there are five steps, not seven, and two codes to spare.
    weight = (code - 1) * select(has_limits, 255 * 64 // 5, 255 * 64 // 7) >> 6
    lowest, highest = (-128, 127) if type.signed else (0, 255)
    limit = select(code == 6, lowest, highest)
    between = select(has_limits & (code >= 6), limit, first + ((second - first) * weight >> 8))
    return select(code == 0, first, select(code == 1, second, between)).to(type)


def _encode(values: Int) -> Int:
    """Return a block that spans the values' range in eight even steps."""
    high, low = reduce(maximum, values), reduce(minimum, values)
    reach = maximum(high - low, 1)
    step = ((high - values) * 14 + reach) // (2 * reach)
    code = select(step == 0, 0, select(step == 7, 1, step + 1))
    ends = (high & 255 | (low & 255) << 8).to(U64)
    return reduce(lambda a, b: a | b, code.to(U64) << _code_shifts()) | ends


@kernel(PTR, I32, PTR)
def decompress(format: Format, argument: Pointer, task: Int, worker: Pointer) -> None:
    count, type = format.size, _byte_type(format)
    for row in rows_of(argument, task):
        for x in span(0, row.job.width):
            block = row.source(row.y) + x * (count * BLOCK_BYTES)
            planes = join([_decode(block + c * BLOCK_BYTES, type) for c in range(count)])
            texels = shuffle(planes, [c * 16 + i for i in range(16) for c in range(count)])
            places = _texel_rows(row.destination + x * (count * BLOCK_SIDE), row.job.source_sample)
            for place, part in zip(places, split(texels, count * BLOCK_SIDE), strict=True):
                store(place, part)


@kernel(PTR, I32, PTR)
def compress(format: Format, argument: Pointer, task: Int, worker: Pointer) -> None:
    count, type = format.size, _byte_type(format)
    for row in rows_of(argument, task):
        for x in span(0, row.job.width):
            first = row.source(row.y) + x * (count * BLOCK_SIDE)
            places = _texel_rows(first, row.job.source_sample)
            texels = join([load(place, type, count * BLOCK_SIDE) for place in places])
            for c in range(count):
                values = shuffle(texels, range(c, 16 * count, count)).to(I32)
                store(row.destination + (x * count + c) * BLOCK_BYTES, _encode(values))
