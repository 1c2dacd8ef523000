"""Copying texels into another format, with or without resolving samples or stretching."""

from __future__ import annotations

import operator
from collections import defaultdict
from collections.abc import Sequence
from functools import reduce

from msgspec import Struct, structs

from rasterpipe.jit.flow import Var, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import any_lane
from rasterpipe.jit.memory import copy, gather
from rasterpipe.jit.types import F32, I32, PTR, U32, UNSIGNED
from rasterpipe.jit.value import Int, Pointer, Value, clamp, maximum, minimum
from rasterpipe.pipeline.formats import (
    BASE_TYPES,
    Channel,
    Format,
    channel_bits,
    decode,
    encode,
    encode_channel,
    field,
)
from rasterpipe.pipeline.pixels.rows import Row, load_texels, rows_of, store_texels


class Conversion(Struct, frozen=True):
    source: Format
    destination: Format
    keep: str = ""  # The destination's channels that stay as they are.
    clamp: bool = False  # Whether values are limited to [0, 1] on the way.
    nearest: bool = True  # Whether small floats round to nearest, or toward zero as when drawn.
    samples: int = 1  # How many of the source's are averaged.
    stretch: bool = False


def _fits(origin: Channel, channel: Channel) -> bool:
    """Whether the same bits mean the same in both."""
    return origin.kind == channel.kind != "shared" and origin.bits == channel.bits


def _widened(bits: Int, width: int, wider: int) -> Int:
    """Repeat the bits of a unorm to fill a wider one, so that all ones stay all ones."""
    shifts = range(wider - width, -width, -width)
    return reduce(operator.or_, [bits << by if by >= 0 else bits >> -by for by in shifts])


def _values(key: Conversion, words: Sequence[Int]) -> list[Value]:
    """Return RGBA in the destination's base type."""
    source, type = key.source, BASE_TYPES[key.destination.base]
    rgba = decode(source, words)
    if (depth := source.channel("d")) and depth.bits == 24:
        # A product with the reciprocal is a step off at this width, and would not convert back.
        rgba[0] = field(depth, words).view(I32).to(F32) / depth.ones
    if key.clamp:
        return [clamp(x, 0.0, 1.0) for x in rgba]
    if source.base == "int" and type is U32:
        return [maximum(x, 0) for x in rgba]
    if source.base == "uint" and type is I32:
        return [minimum(x, 2**31 - 1) for x in rgba]
    return rgba


def converted(key: Conversion, words: Sequence[Int]) -> list[Int]:
    """Return the destination's words. Channels that can do without floats never become one."""
    source, destination = key.source, key.destination
    by_value: list[Channel] = []
    placed: list[tuple[int, Int]] = []
    moves: dict[tuple[int, int, int], int] = defaultdict(int)  # Channels that move together.
    for channel in destination.channels:
        origin = source.channel(channel.name)
        if channel.name in key.keep:
            continue
        if origin is None or source.srgb != destination.srgb:
            by_value.append(channel)
        elif _fits(origin, channel) and (not key.clamp or origin.kind in ("unorm", "uint")):
            route = (origin.word, channel.word, channel.shift - origin.shift)
            moves[route] |= channel.ones << channel.shift
        elif origin.kind == channel.kind == "unorm" and origin.bits < channel.bits:
            bits = _widened(field(origin, words), origin.bits, channel.bits)
            placed.append((channel.word, bits << channel.shift))
        elif channel.name == "s":
            index = field(origin, words) & (channel.ones >> (channel.kind == "sint"))
            bits = encode_channel(channel, index.to(BASE_TYPES[channel.base]))
            placed.append((channel.word, bits << channel.shift))
        else:
            by_value.append(channel)
    for (origin_word, word, by), mask in moves.items():
        moved = words[origin_word] << by if by >= 0 else words[origin_word] >> -by
        placed.append((word, moved & mask))

    rest = structs.replace(destination, channels=tuple(by_value))
    result = encode(rest, _values(key, words) if by_value else [], key.nearest)
    for word, bits in placed:
        result[word] |= bits
    return result


def _resolved(format: Format, samples: Sequence[Sequence[Int]]) -> list[Int]:
    """Average the samples as llvmpipe does: in floats, adding in order."""
    if len(samples) == 1:
        return list(samples[0])
    words = [Var(word) for word in samples[0]]
    pairs = [pair for other in samples[1:] for pair in zip(samples[0], other, strict=True)]
    differ = reduce(operator.or_, [first ^ other for first, other in pairs]) != 0
    # Most runs hold no edge, and the mean of equal narrow values is that value.
    with when(any_lane(differ) | (format.channels[0].bits > 16)):
        channels = zip(*[decode(format, sample) for sample in samples], strict=True)
        mean = [reduce(operator.add, values) * (1 / len(samples)) for values in channels]
        for variable, word in zip(words, encode(format, mean), strict=True):
            variable.value = word
    return [word.value for word in words]


def _nearest(row: Row, axis: int, first: Int, lanes: int = 1) -> Int:
    last = row.stretch.item("source_size", axis) - 1
    return clamp(row.centres(axis, first, lanes), 0.0, last.to(F32)).to(I32)


def _gathered(pointer: Pointer, size: int, x: Int) -> list[Int]:
    type = UNSIGNED[8 * min(size, 4)]
    return [gather(pointer + at, x * size, type).to(U32) for at in range(0, size, 4)]


@kernel(PTR, I32, PTR)
def convert_rows(key: Conversion, argument: Pointer, task: Int, worker: Pointer) -> None:
    size_in, size_out = key.source.size, key.destination.size
    # With small texels, one register's work would cost less than the loop around it.
    is_light = max(size_in, size_out) <= 4 and key.samples == 1 and not key.stretch
    lanes = target().lanes * (2 if is_light else 1)
    for row in rows_of(argument, task):
        source = row.source(_nearest(row, 1, row.y) if key.stretch else row.y)
        planes = [source + row.job.source_sample * sample for sample in range(key.samples)]
        for x, left in row.runs(lanes):
            if key.stretch:
                samples = [_gathered(at, size_in, _nearest(row, 0, x, lanes)) for at in planes]
            else:
                samples = [load_texels(at + x * size_in, size_in, lanes, left) for at in planes]
            words = converted(key, _resolved(key.source, samples))
            destination = row.destination + x * size_out
            if key.keep:
                old = load_texels(destination, size_out, lanes, left)
                for word, mask in enumerate(channel_bits(key.destination, key.keep)):
                    words[word] |= old[word] & mask
            store_texels(destination, words, size_out, lanes, left)


@kernel(PTR, I32, PTR)
def copy_rows(key: None, argument: Pointer, task: Int, worker: Pointer) -> None:
    """A plain copy on all cores. Here the width counts bytes."""
    for row in rows_of(argument, task):
        copy(row.destination, row.source(row.y), row.job.width)
