"""The polygon stipple, whose rows are kept as words with the left pixel in bit 31."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import numpy as np

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.bit_rows import bit_layout, bitmap_size, unpack_bits
from rasterpipe.gl.compat.fixed.state import OTHER, declare
from rasterpipe.gl.compat.registry import entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.images.client import PixelStore

_SIDE = 32

declare(GL.POLYGON_STIPPLE, b"\xff" * 4 * _SIDE, GL.POLYGON_STIPPLE_BIT)


def _client_bytes(ctx: Context, store: PixelStore, pointer: int) -> memoryview:
    size = bitmap_size(store)
    return memory.view(store.address(ctx, pointer, size), size)


@entry
def glPolygonStipple(ctx: Context, pointer: int) -> None:
    store = ctx.images.unpack
    data = bytes(_client_bytes(ctx, store, pointer))
    pixels = unpack_bits(data, bit_layout(store, _SIDE), (0, 0, _SIDE, _SIDE))
    words = np.packbits(pixels).view(">u4").astype(np.uint32)
    ctx.compat.fixed.set(GL.POLYGON_STIPPLE, words.tobytes(), OTHER)


@entry
def glGetPolygonStipple(ctx: Context, pointer: int) -> None:
    store = ctx.images.pack
    data = np.frombuffer(_client_bytes(ctx, store, pointer), np.uint8)
    first, pitch, low_first = bit_layout(store, _SIDE)
    order: Literal["little", "big"] = "little" if low_first else "big"
    words = np.frombuffer(ctx.compat.fixed.values[GL.POLYGON_STIPPLE], np.uint32)
    bits, (rows, columns) = np.unpackbits(data, bitorder=order), np.indices((_SIDE, _SIDE))
    bits[first + rows * pitch + columns] = words[rows] >> (_SIDE - 1 - columns) & 1
    data[:] = np.packbits(bits, bitorder=order)
