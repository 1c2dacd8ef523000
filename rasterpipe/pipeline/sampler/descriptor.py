"""What a routine reads about its texture at run time: a header, then a record for each level."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from rasterpipe.jit.folding import reinterpret, represent
from rasterpipe.jit.layout import Layout, Record
from rasterpipe.jit.memory import load
from rasterpipe.jit.types import F32, I32, PTR, U32
from rasterpipe.jit.value import Float, Int, Operand, Pointer
from rasterpipe.limits import MAX_ANISOTROPY, MAX_LOD_BIAS, MAX_TEXTURE_SIZE
from rasterpipe.pipeline.formats import BASE_TYPES, Format, components
from rasterpipe.pipeline.sampler.key import SamplerState

HEADER = Layout(
    levels=I32,
    samples=I32,
    lod_bias=F32,
    min_lod=F32,
    max_lod=F32,
    finest=F32,  # These two are the range of the level of detail, cut to the levels that exist.
    coarsest=F32,
    anisotropy=F32,
    border=(U32, 4),
    period_centre=(F32, 3),  # See `wrapping.fold`.
    sample_pitch=I32,
)
# Axes are x, y and the layer. Derived numbers are stored too, since a load broadcasts for free.
LEVEL = Layout(
    address=PTR,
    row_pitch=I32,
    layer_pitch=I32,
    last=(I32, 3),
    mask=(I32, 3),
    fine_mask=(I32, 3),
    size=(F32, 3),
    scale=(F32, 3),
    fine_scale=(F32, 3),
    fine_limit=(F32, 3),
)


class Extent(NamedTuple):
    """The shape of one level in memory."""

    size: tuple[int, int, int]
    row_pitch: int = 0
    layer_pitch: int = 0


class Axis(NamedTuple):
    """One axis of a level, in a kernel. Fine positions count 256ths of a texel."""

    last: Int  # The index of the last texel.
    mask: Int  # Wraps an index if the size is a power of two; otherwise only drops the sign.
    fine_mask: Int
    size: Float
    scale: Float  # From a coordinate to texels.
    fine_scale: Float
    fine_limit: Float  # The centre of the last texel.


class Level:
    """One level, in a kernel."""

    def __init__(self, descriptor: Pointer, index: Operand) -> None:
        self._record = LEVEL.at(descriptor + HEADER.size + index * LEVEL.size, fixed=True)
        self.address = self._record.item("address", 0)
        self.row_pitch = self._record.row_pitch
        self.layer_pitch = self._record.layer_pitch

    def scales(self) -> Float:
        """Return the `scale` of x and of y, as two lanes."""
        return load(self._record.address("scale"), F32, 2, fixed=True)

    def axis(self, index: int) -> Axis:
        return Axis(*[self._record.item(name, index) for name in Axis._fields])


def header(descriptor: Pointer) -> Record:
    return HEADER.at(descriptor, fixed=True)


def _is_power_of_two(size: int) -> bool:
    return size & (size - 1) == 0


def _limited(number: float, low: float, high: float) -> float:
    return min(number, high) if number > low else low


def _border_bits(format: Format, border: Sequence[float]) -> list[int]:
    """The border colour is held to the format's range, as a texel would be."""
    type, words = BASE_TYPES[format.base], [0] * 4
    for place, channel in components(format):
        low, high = {
            "unorm": (0, 1),
            "snorm": (-1, 1),
            "uint": (0, channel.ones),
            "sint": (~(channel.ones >> 1), channel.ones >> 1),
            "float": (-math.inf if channel.bits >= 16 else 0, math.inf),
            "shared": (0, math.inf),
        }[channel.kind]
        number = _limited(represent(border[place], type), low, high)
        words[place] = reinterpret(number, type, U32)
    return words


def pack_header(
    format: Format, state: SamplerState, extents: Sequence[Extent], samples: int, sample_pitch: int
) -> bytes:
    min_lod, max_lod = sorted(_limited(lod, -1e6, 1e6) for lod in (state.min_lod, state.max_lod))
    return HEADER.pack(
        levels=len(extents),
        samples=samples,
        lod_bias=round(_limited(state.lod_bias, -MAX_LOD_BIAS, MAX_LOD_BIAS) * 256) / 256,
        min_lod=min_lod,
        max_lod=max_lod,
        finest=_limited(min_lod, 0, len(extents) - 1),
        coarsest=_limited(max_lod, 0, len(extents) - 1),
        anisotropy=int(_limited(state.anisotropy, 1, MAX_ANISOTROPY)),
        border=_border_bits(format, state.border) if any(state.border) else (),
        period_centre=[0.5 * _is_power_of_two(size) for size in extents[0].size],
        sample_pitch=sample_pitch,
    )


def pack_level(address: int, extent: Extent, base: Extent, normalized: bool) -> bytes:
    sizes = extent.size
    masks = [
        (size if _is_power_of_two(first) and size <= MAX_TEXTURE_SIZE else MAX_TEXTURE_SIZE) - 1
        for size, first in zip(sizes, base.size, strict=True)
    ]
    scales = sizes if normalized else (1, 1, 1)
    return LEVEL.struct.pack(
        address,
        extent.row_pitch,
        extent.layer_pitch,
        *[size - 1 for size in sizes],
        *masks,
        *[mask << 8 | 255 for mask in masks],
        *sizes,
        *scales,
        *[256 * scale for scale in scales],
        *[256 * size - 128 for size in sizes],
    )
