"""The polygon stipple, whose rows are kept as words with the left pixel in bit 31."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.bitmaps import bitmap_size
from rasterpipe.gl.compat.fixed.state import OTHER, declare
from rasterpipe.gl.compat.registry import entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.images.client import PixelStore

_SIDE = 32

declare(GL.POLYGON_STIPPLE, b"\xff" * 4 * _SIDE, GL.POLYGON_STIPPLE_BIT)


def _places(ctx: Context, store: PixelStore, pointer: int) -> tuple[Any, Any, Any]:
    """Return the client's bytes, and for each pixel the index of its byte and of its bit."""
    size = bitmap_size(store)
    data = np.frombuffer(memory.view(store.address(ctx, pointer, size), size), np.uint8)
    rows, columns = np.indices((_SIDE, _SIDE))
    columns += store.skip_pixels
    stride = size - bitmap_size(store, height=_SIDE - 1)
    bits = columns % 8 if store.lsb_first else 7 - columns % 8
    return data, (rows + store.skip_rows) * stride + columns // 8, bits.astype(np.uint8)


@entry
def glPolygonStipple(ctx: Context, pointer: int) -> None:
    data, where, bits = _places(ctx, ctx.images.unpack, pointer)
    words = np.packbits(data[where] >> bits & 1).view(">u4").astype(np.uint32)
    ctx.compat.fixed.set(GL.POLYGON_STIPPLE, words.tobytes(), OTHER)


@entry
def glGetPolygonStipple(ctx: Context, pointer: int) -> None:
    data, where, bits = _places(ctx, ctx.images.pack, pointer)
    words = np.frombuffer(ctx.compat.fixed.values[GL.POLYGON_STIPPLE], np.uint32)
    pixels = np.unpackbits(words.astype(">u4").view(np.uint8)).reshape(_SIDE, _SIDE)
    np.bitwise_and.at(data, where, ~(np.uint8(1) << bits))
    np.bitwise_or.at(data, where, pixels << bits)
