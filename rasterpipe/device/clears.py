"""Clears, as the bits that they set in a texel. A tile applies them when it is brought in."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

from rasterpipe.device.bindings import TargetLayout
from rasterpipe.pipeline.formats import Format, channel_bits, pack_texel
from rasterpipe.pipeline.state import Rect


class Clear(Struct, frozen=True):
    bounds: tuple[int, int, int, int]
    values: tuple[int, ...]  # Four words...
    keeps: tuple[int, ...]  # ...and the bits of each that are left as they were.

    def after(self, earlier: Clear) -> Clear:
        """Return one clear that does what two of the same pixels do."""
        kept = map(int.__and__, earlier.values, self.keeps)
        values = tuple(map(int.__or__, self.values, kept))
        return Clear(self.bounds, values, tuple(map(int.__and__, self.keeps, earlier.keeps)))


NO_CLEAR = Clear((0, 0, -1, -1), (0,) * 4, (0,) * 4)


def _clear(
    layout: TargetLayout,
    format: Format,
    words: Sequence[int],
    bits: Sequence[int],
    rect: Rect | None,
) -> Clear | None:
    """`rect` lies in the target. Padding is cleared too, so a whole clear need not read it."""
    x, y, width, height = rect or (0, 0, layout.width, layout.height)
    bounds = x, y, x + width - 1, y + height - 1
    if not (any(bits) and width and height):
        return None
    used, unused = channel_bits(format, format.names), (0,) * (4 - format.words)
    keeps = [channels & ~cleared for channels, cleared in zip(used, bits, strict=True)]
    return Clear(bounds, (*map(int.__and__, words, bits), *unused), (*keeps, *unused))


def of_color(
    layout: TargetLayout,
    slot: int,
    values: Sequence[float],
    mask: str,
    rect: Rect | None,
    srgb: bool,
) -> Clear | None:
    # As a key, -0.0 equals 0.0, but a float target tells them apart.
    signs = tuple([value == 0 and math.copysign(1, value) for value in values])
    return _of_color(layout, slot, tuple(values), signs, mask, rect, srgb)


@lru_cache(256)
def _of_color(
    layout: TargetLayout,
    slot: int,
    values: tuple[float, ...],
    signs: tuple[float, ...],
    mask: str,
    rect: Rect | None,
    srgb: bool,
) -> Clear | None:
    format = layout.colors[slot]
    assert format is not None
    words = pack_texel(format if srgb else format.linear(), values)
    return _clear(layout, format, words, channel_bits(format, mask), rect)


@lru_cache(256)
def of_depth(
    layout: TargetLayout,
    depth: float | None,
    stencil: int | None,
    mask: int,
    rect: Rect | None,
    stencil_is_zero: bool,
) -> Clear | None:
    """A stencil that is zero, and stays so, is cleared with the depth instead of being read."""
    format = layout.depth_stencil
    assert format is not None
    words, bits = [0] * format.words, [0] * format.words
    if depth is not None and "d" in layout.aspects:
        words = pack_texel(format, (min(max(0.0, depth), 1.0), 0, 0, 0))
        bits = list(channel_bits(format, "ds" if stencil_is_zero else "d"))
    if stencil is not None and "s" in layout.aspects and (channel := format.channel("s")):
        words[channel.word] |= (stencil & 255) << channel.shift
        bits[channel.word] |= (mask & 255) << channel.shift
    return _clear(layout, format, words, bits, rect)
