"""One pixel of a target's attachments."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache

from rasterpipe.debugging.events import Texel
from rasterpipe.device.bindings import Surface
from rasterpipe.jit.types import U32
from rasterpipe.jit.value import const
from rasterpipe.pipeline.formats import Channel, Format, decode_channel, field
from rasterpipe.pipeline.records import DEPTH_SLOT


@lru_cache(4096)
def channel_value(channel: Channel, word: int) -> float:
    words = [const(word, U32)] * 4
    is_byte = (channel.kind, channel.bits) == ("unorm", 8)
    value: float = (field if is_byte else decode_channel)(channel, words).constant
    return value


def _channels(format: Format, data: bytes) -> dict[str, float]:
    return {
        channel.name: channel_value(channel, int.from_bytes(data[4 * channel.word :][:4], "little"))
        for channel in format.channels
    }


def read_texels(surfaces: Mapping[int, Surface], x: int, y: int, layer: int = 0) -> list[Texel]:
    """Return each sample. Here y counts from the first row stored."""
    by_slot = {}
    for slot, surface in surfaces.items():
        image = surface.image
        samples = image.texels(image.storage.readable())[surface.layer + layer, :, y, x]
        by_slot[slot] = [_channels(image.format, each.tobytes()) for each in samples]
    texels = []
    for values in zip(*by_slot.values(), strict=True):
        colors = dict(zip(by_slot, values, strict=True))
        others = colors.pop(DEPTH_SLOT, {})
        stencil = int(others["s"]) if "s" in others else None
        tuples = {slot: tuple(each.values()) for slot, each in colors.items()}
        texels.append(Texel(tuples, others.get("d"), stencil))
    return texels
