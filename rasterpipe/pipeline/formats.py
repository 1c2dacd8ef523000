"""Pixel formats: the one table behind sampling, blending, upload and read-back.

A texel is held as 32-bit words, low bytes first. The functions here work on any number of lanes,
and on constants when no kernel is being traced.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Literal, TypeAlias

from msgspec import Struct

from rasterpipe.jit import encodings
from rasterpipe.jit.types import F32, F64, I32, U32, Type
from rasterpipe.jit.value import Int, Value, clamp, const, maximum, minimum, round_even, select

# "shared" is a mantissa of RGB9_E5, whose exponent is the top five bits of the word.
Kind: TypeAlias = Literal["unorm", "snorm", "uint", "sint", "float", "shared"]
Base: TypeAlias = Literal["float", "int", "uint"]

BASE_TYPES: dict[Base, Type] = {"float": F32, "int": I32, "uint": U32}
_CANONICAL_NAN = 0x7FC00000


class Channel(Struct, frozen=True):
    name: str  # One of "rgba", or "d" for depth, or "s" for stencil.
    kind: Kind
    word: int
    shift: int
    bits: int

    @property
    def base(self) -> Base:
        return "int" if self.kind == "sint" else "uint" if self.kind == "uint" else "float"

    @property
    def ones(self) -> int:
        return (1 << self.bits) - 1


class Format(Struct, frozen=True, cache_hash=True):
    name: str  # It tells this format from every other.
    size: int  # Bytes for each texel.
    channels: tuple[Channel, ...]
    srgb: bool = False

    def __repr__(self) -> str:
        return self.name

    @property
    def words(self) -> int:
        return (self.size + 3) // 4

    @property
    def base(self) -> Base:
        return self.channels[0].base

    @property
    def names(self) -> str:
        return "".join(channel.name for channel in self.channels)

    def channel(self, name: str) -> Channel | None:
        for channel in self.channels:
            if channel.name == name:
                return channel
        return None

    def linear(self) -> Format:
        """Return the format that takes the same bits at face value."""
        return FORMATS[self.name.removeprefix("s")] if self.srgb else self


def _channels(kind: Kind, bits: Sequence[int], order: str) -> tuple[Channel, ...]:
    channels, position = [], 0
    for name, width in zip(order, bits, strict=False):
        if name != "x":
            own = "uint" if name == "s" else kind
            channels.append(Channel(name, own, position // 32, position % 32, width))
        position += width
    return tuple(channels)


def packed(kind: Kind, bits: Sequence[int], order: str = "rgba") -> Format:
    """Return a format of any size whose channels lie from bit 0 up; "x" names unused bits."""
    name = "".join(f"{letter}{width}" for letter, width in zip(order, bits, strict=False))
    return Format(f"{name}_{kind}", (sum(bits) + 7) // 8, _channels(kind, bits, order))


def _stored(name: str, kind: Kind, bits: Sequence[int], order: str = "rgba") -> Format:
    size = 1 << ((sum(bits) - 1) // 8).bit_length()
    return Format(name, size, _channels(kind, bits, order), name.startswith("srgb"))


def _table() -> Iterator[Format]:
    families: tuple[tuple[Kind, str, tuple[int, ...]], ...] = (
        ("unorm", "", (8, 16)),
        ("snorm", "_snorm", (8, 16)),
        ("float", "f", (16, 32)),
        ("sint", "i", (8, 16, 32)),
        ("uint", "ui", (8, 16, 32)),
    )
    for kind, suffix, widths in families:
        for width in widths:
            for order in ("r", "rg", "rgb", "rgba"):
                yield _stored(f"{order}{width}{suffix}", kind, [width] * len(order))
    yield _stored("srgb8", "unorm", (8, 8, 8))
    yield _stored("srgba8", "unorm", (8, 8, 8, 8))
    yield _stored("rgb332", "unorm", (3, 3, 2))
    yield _stored("rgb4", "unorm", (4, 4, 4))
    yield _stored("rgba4", "unorm", (4, 4, 4, 4))
    yield _stored("rgb5", "unorm", (5, 5, 5))
    yield _stored("rgb565", "unorm", (5, 6, 5))
    yield _stored("rgb5a1", "unorm", (5, 5, 5, 1))
    yield _stored("rgb10", "unorm", (10, 10, 10))
    yield _stored("rgb10a2", "unorm", (10, 10, 10, 2))
    yield _stored("rgb10a2ui", "uint", (10, 10, 10, 2))
    yield _stored("rg11b10f", "float", (11, 11, 10))
    yield _stored("rgb9e5", "shared", (9, 9, 9))
    yield _stored("d16", "unorm", (16,), "d")
    yield _stored("d24", "unorm", (24,), "d")
    yield _stored("d24s8", "unorm", (24, 8), "ds")
    yield _stored("d32f", "float", (32,), "d")
    yield _stored("d32fs8", "float", (32, 8), "ds")
    yield _stored("s8", "uint", (8,), "s")


# The formats that images are stored in. Each size is a power of two, so RGB is padded.
FORMATS: dict[str, Format] = {format.name: format for format in _table()}


def channel_bits(format: Format, names: str) -> tuple[int, ...]:
    """Return, for each word, the bits that the named channels take."""
    masks = [0] * format.words
    for channel in format.channels:
        if channel.name in names:
            masks[channel.word] |= channel.ones << channel.shift
    return tuple(masks)


def float_bits(x: Value) -> Int:
    """Processors disagree on the sign and payload of a NaN, so it always gets the same ones."""
    return select(x == x, x.view(U32), _CANONICAL_NAN)


def field(channel: Channel, words: Sequence[Value]) -> Int:
    """Return a channel's bits as they are stored, as a U32."""
    moved = words[channel.word].view(U32) >> channel.shift
    return moved if channel.shift + channel.bits == 32 else moved & channel.ones


def decode_channel(channel: Channel, words: Sequence[Value]) -> Value:
    """Return a channel's value, without the sRGB curve."""
    kind, bits = channel.kind, channel.bits
    number = field(channel, words)
    if kind in ("sint", "snorm"):
        number = words[channel.word].view(I32) << (32 - channel.shift - bits) >> (32 - bits)
    if kind in ("sint", "uint"):
        return number
    if kind == "float":
        return number.view(F32) if bits == 32 else encodings.from_small_float(number, bits)
    if kind == "shared":
        return encodings.from_shared_exponent(number, words[0].view(U32))
    step = 1 / (channel.ones >> (kind == "snorm"))
    x = number.view(I32).to(F32) * step if bits <= 24 else (number.to(F64) * step).to(F32)
    return maximum(x, -1.0) if kind == "snorm" else x


def encode_channel(channel: Channel, value: Value, nearest: bool = False) -> Int:
    """Return a channel's bits, not yet shifted. A value of another base type is taken by its bits.

    Small floats round toward zero, as in llvmpipe's render targets, unless `nearest`.
    """
    kind, bits, ones = channel.kind, channel.bits, channel.ones
    x = value.view(BASE_TYPES[channel.base])
    if kind == "float":
        if bits == 32:
            return float_bits(x)
        return encodings.to_small_float(x, bits, nearest)
    if kind == "uint":
        return x if bits == 32 else minimum(x, ones)
    if kind == "sint":
        return (x if bits == 32 else clamp(x, ~(ones >> 1), ones >> 1)).view(U32) & ones
    if kind == "unorm":
        x = clamp(x, 0.0, 1.0)
        if bits > 24:
            return round_even(x.to(F64) * ones).to(U32)
        return round_even(x * ones).to(I32).view(U32)
    assert kind == "snorm", "a shared exponent needs all three channels"
    x = clamp(select(x == x, x, 0.0), -1.0, 1.0)
    return round_even((x.to(F64) if bits > 24 else x) * (ones >> 1)).to(I32).view(U32) & ones


def components(format: Format) -> Iterator[tuple[int, Channel]]:
    """Pair channels with their places in RGBA. Depth, or else stencil, stands for red."""
    for channel in format.channels:
        if channel.name != "s" or len(format.channels) == 1:
            yield max("rgba".find(channel.name), 0), channel


def decode(format: Format, words: Sequence[Value]) -> list[Value]:
    """Return r, g, b and a in the format's base type. Missing ones are the scalars 0, 0, 0, 1."""
    rgba = [const(number, BASE_TYPES[format.base]) for number in (0, 0, 0, 1)]
    for place, channel in components(format):
        if format.srgb and place < 3:
            rgba[place] = encodings.from_srgb(field(channel, words))
        else:
            rgba[place] = decode_channel(channel, words)
    return rgba


def encode(format: Format, rgba: Sequence[Value], nearest: bool = False) -> list[Int]:
    """Return a texel's words. Padding is zero, and so is the stencil beside a depth."""
    if any(channel.kind == "shared" for channel in format.channels):
        return [encodings.to_shared_exponent(rgba[:3])]
    words = [const(0, U32)] * format.words
    for place, channel in components(format):
        if format.srgb and place < 3:
            bits = encodings.to_srgb(rgba[place].view(F32))
        else:
            bits = encode_channel(channel, rgba[place], nearest)
        words[channel.word] |= bits << channel.shift
    return words


def pack_texel(format: Format, rgba: Sequence[float]) -> list[int]:
    """Return the words of one texel, given as Python numbers."""
    type = BASE_TYPES[format.base]
    nearest = format.name == "rg11b10f"  # As in llvmpipe's clears; its halves round toward zero.
    words = encode(format, [const(number, type) for number in rgba], nearest)
    return [word.constant for word in words]
