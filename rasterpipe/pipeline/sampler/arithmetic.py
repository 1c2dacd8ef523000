"""The two ways to blend texels: as bytes in 16-bit lanes, or as floats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import shuffle, split
from rasterpipe.jit.types import F16, F32, I16, I32, U8, U16
from rasterpipe.jit.value import Float, Int, Value, const, fma, multiply_q15, select
from rasterpipe.pipeline import formats
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.sampler.key import SamplerKey
from rasterpipe.pipeline.sampler.texels import Words

Color: TypeAlias = list[Value]  # 32-bit lanes, in the form that its arithmetic blends.


def lerp(a: Float, b: Float, weight: Float) -> Float:
    return fma(weight, b - a, a)


def fixed_lerp(a: Int, b: Int, weight: Int) -> Int:
    """Return a + (b - a) * f / 256 for bytes in I16 lanes, where `weight` is f << 7.

    The product is rounded to the nearest, and a tie to even, by taking back the ties that went up
    to an odd number.
    """
    difference = b - a
    went_odd = (difference * weight == 0x4000).to(I16)
    return a + multiply_q15(difference, weight) - went_odd


def _bytes(word: Int, picks: Sequence[int | None]) -> Int:
    """Rearrange the bytes of each 32-bit lane. None is zero."""
    count = 4 * word.lanes
    order = [
        start + (count + place if pick is None else pick)
        for start in range(0, count, 4)
        for place, pick in enumerate(picks)
    ]
    return shuffle(word.view(U8), order, const(0, U8, count)).view(I32)


def _replicated(field: Int, channel: formats.Channel) -> Int:
    """Widen a channel to a byte by repeating its bits."""
    repeats = -(-8 // channel.bits)
    return (
        field * (((1 << repeats * channel.bits) - 1) // channel.ones) >> repeats * channel.bits - 8
    )


class FixedPoint:
    """Each lane holds two channels: red and green, or red and blue and then green and alpha."""

    def __init__(self, format: Format) -> None:
        self.format = format
        self.count = len(format.channels)

    def decode(self, words: Words) -> Color:
        word = words[0].view(I32)
        if any(channel.bits != 8 for channel in self.format.channels):
            word = const(0, I32)
            for place, channel in enumerate(self.format.channels):
                word |= _replicated(formats.field(channel, words).view(I32), channel) << 8 * place
        if self.count <= 2:
            return [_bytes(word, (0, None, 1, None))]
        return [word & 0x00FF00FF, (word.view(U16) >> 8).view(I32)]

    def blend(self, a: Color, b: Color, weight: Int) -> Color:
        """Only the low byte of `weight` counts."""
        both = (_bytes(weight, (None, 0, None, 0)).view(U16) >> 1).view(I16)
        pairs = zip(a, b, strict=True)
        return [fixed_lerp(p.view(I16), q.view(I16), both).view(I32) for p, q in pairs]

    def blend_levels(self, a: Color, b: Color, fraction: Float) -> Color:
        return self.blend(a, b, (fraction * 256.0).to(I32))

    def finish(self, color: Color) -> list[Value]:
        halves = [pair & 0xFFFF for pair in color] + [pair >> 16 for pair in color]
        rgba = [half.to(F32) * (1 / 255) for half in halves[: self.count]]
        return rgba + [const(number, F32) for number in (0, 0, 0, 1)[self.count :]]

    def blank(self) -> Color:
        return [const(0, I32, target().lanes)] * (1 if self.count <= 2 else 2)


class FloatingPoint:
    """A value for each channel that the format has. Integer formats pass through, unblended."""

    def __init__(self, format: Format, scale_last: bool) -> None:
        self.format = format
        self.count = 1 if format.channel("d") else len(format.channels)
        # Narrow normalised channels are blended where they lie in their word, and scaled once.
        narrow = all(c.kind == "unorm" and c.bits <= 16 for c in format.channels)
        self._scale_last = scale_last and narrow and not format.srgb

    def decode(self, words: Words) -> Color:
        if self.format.name.endswith("16f") and self.count > 1 and target().has_half:
            # One shuffle sorts both halves of a word, where `decode` takes each by itself.
            lanes = target().lanes
            order = [*range(0, 2 * lanes, 2), *range(1, 2 * lanes, 2)]
            pairs = [shuffle(word.view(U16), order).view(F16).to(F32) for word in words]
            return [channel for pair in pairs for channel in split(pair, lanes)][: self.count]
        if not self._scale_last:
            return formats.decode(self.format, words)[: self.count]
        fields = [
            words[c.word] & c.ones << c.shift if _in_place(c) else formats.field(c, words)
            for c in self.format.channels
        ]
        return [field.view(I32).to(F32) for field in fields]

    def blend(self, a: Color, b: Color, weight: Float) -> Color:
        return [lerp(p, q, weight) for p, q in zip(a, b, strict=True)]

    def blend_levels(self, a: Color, b: Color, fraction: Float) -> Color:
        """A lane that needs one level gets just that, even if it is infinite."""
        blended = self.blend(a, b, fraction)
        if all(channel.kind != "float" for channel in self.format.channels):
            return blended
        return [select(fraction > 0.0, q, p) for p, q in zip(a, blended, strict=True)]

    def finish(self, color: Color) -> list[Value]:
        if self._scale_last:
            steps = [1 / (c.ones << c.shift * _in_place(c)) for c in self.format.channels]
            color = [value * step for value, step in zip(color, steps, strict=True)]
        return color + [const(number, color[0].type) for number in (0, 0, 0, 1)[self.count :]]

    def blank(self) -> Color:
        return [const(0, formats.BASE_TYPES[self.format.base], target().lanes)] * self.count


def _in_place(channel: formats.Channel) -> bool:
    """Whether a channel keeps clear of its word's sign bit."""
    return channel.shift + channel.bits < 32


Arithmetic: TypeAlias = FixedPoint | FloatingPoint


def arithmetic_for(key: SamplerKey) -> Arithmetic:
    if key.fixed_point:
        return FixedPoint(key.format)
    return FloatingPoint(key.format, key.compare is None and not key.has_border)
