"""How the bits of bitmaps and stipples lie in the client's memory."""

from __future__ import annotations

from typing import TypeAlias

import numpy as np

from rasterpipe.device.storage import Bytes
from rasterpipe.gl.images.client import PixelStore
from rasterpipe.pipeline.state import Rect

# The first bit, the bits from row to row, and whether low bits come first.
Layout: TypeAlias = tuple[int, int, bool]


def _row_bytes(store: PixelStore, width: int) -> int:
    row = ((store.row_length or width) + 7) // 8
    return row + -row % store.alignment


def bitmap_size(store: PixelStore, width: int = 32, height: int = 32) -> int:
    """Return the bytes from a bitmap's pointer to its end. A stipple has the default size."""
    if width <= 0 or height <= 0:
        return 0
    rows = store.skip_rows + height - 1
    return rows * _row_bytes(store, width) + (store.skip_pixels + width + 7) // 8


def bit_layout(store: PixelStore, width: int) -> Layout:
    pitch = 8 * _row_bytes(store, width)
    return store.skip_rows * pitch + store.skip_pixels, pitch, store.lsb_first != 0


def unpack_bits(data: bytes, layout: Layout, shown: Rect) -> Bytes:
    """Return a rectangle of a bitmap as [y, x] of zeros and ones."""
    (first, pitch, low_first), (left, bottom, width, height) = layout, shown
    bits = np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little" if low_first else "big")
    start = first + bottom * pitch + left
    return np.ndarray((height, width), np.uint8, bits.data, start, (pitch, 1))
