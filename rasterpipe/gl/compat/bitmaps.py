"""glBitmap, which draws a point for each bit that is set."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rasterpipe.device.bindings import Attribute
from rasterpipe.gl import memory
from rasterpipe.gl.compat.bit_rows import Layout, bit_layout, bitmap_size, unpack_bits
from rasterpipe.gl.compat.current import POSITION
from rasterpipe.gl.compat.drawing import UNTYPED, Source, submit
from rasterpipe.gl.compat.fixed.programs import PIXELS
from rasterpipe.gl.compat.meshes import stored
from rasterpipe.gl.compat.primitives import Numbers
from rasterpipe.gl.compat.registry import entry
from rasterpipe.gl.errors import not_negative
from rasterpipe.gl.fixed import update_window
from rasterpipe.pipeline.state import Rect

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_NUDGE = 1e-4  # As in Mesa: a position that rounding leaves just short of a pixel still gets it.
_LARGEST_GLYPH = 4096  # Pixels.


def column(values: NDArray[np.float32]) -> Attribute:
    return Attribute(UNTYPED, stored(values), 0, 16, 0)


def centres(
    xs: Numbers, ys: Numbers, depth: float | NDArray[np.float32], width: int, height: int
) -> Attribute:
    """Return the positions of some pixels, for a viewport of this size."""
    positions = np.ones((len(xs), 4), np.float32)
    positions[:, 0], positions[:, 1] = (2 * xs + 1) / width - 1, (2 * ys + 1) / height - 1
    positions[:, 2] = depth
    return column(positions)


def draw_points(ctx: Context, source: Source, count: int, box: Rect) -> None:
    """Draw pixels into a box of the window. What they lack, they take from the raster position."""
    compat = ctx.compat
    saved = ctx.viewport, compat.current
    ctx.viewport, compat.current = box, compat.raster.values
    try:
        update_window(ctx)
        submit(ctx, PIXELS, source, 0, count)
    finally:
        ctx.viewport, compat.current = saved
        update_window(ctx)


def _points(data: bytes, layout: Layout, shown: Rect, depth: float) -> tuple[Source, int]:
    ys, xs = unpack_bits(data, layout, shown).nonzero()
    return Source({POSITION: centres(xs, ys, depth, *shown[2:])}, None), len(xs)


def glyph_cache() -> Callable[[bytes, Layout, Rect, float], tuple[Source, int]]:
    """Each context has its own, since a source holds on to the programs that drew it."""
    return lru_cache(1024)(_points)


def _draw_bitmap(ctx: Context, x: int, y: int, width: int, height: int, address: int) -> None:
    store, target = ctx.images.unpack, ctx.images.draw_target()
    left, bottom = max(-x, 0), max(-y, 0)
    columns, rows = min(width, target.width - x) - left, min(height, target.height - y) - bottom
    if columns > 0 and rows > 0:
        layout = bit_layout(store, width)
        data = memory.read_bytes(address, bitmap_size(store, width, height))
        points = ctx.compat.glyph_points if 8 * len(data) <= _LARGEST_GLYPH else _points
        depth = ctx.compat.raster.position[2]
        source, count = points(data, layout, (left, bottom, columns, rows), depth)
        ctx.queue.charge(16 * count)
        draw_points(ctx, source, count, (x + left, y + bottom, columns, rows))


@entry
def glBitmap(
    ctx: Context,
    width: int,
    height: int,
    origin_x: float,
    origin_y: float,
    move_x: float,
    move_y: float,
    pointer: int,
) -> None:
    not_negative(width=width, height=height)
    raster, store = ctx.compat.raster, ctx.images.unpack
    address = store.address(ctx, pointer, bitmap_size(store, width, height))
    if not raster.is_valid:
        return
    x, y, *rest = raster.position
    left, bottom = x + _NUDGE - origin_x, y + _NUDGE - origin_y
    if address and math.isfinite(left + bottom):
        _draw_bitmap(ctx, math.floor(left), math.floor(bottom), width, height, address)
    raster.move_to((x + move_x, y + move_y, *rest))
