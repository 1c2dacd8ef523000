"""glDrawPixels and glCopyPixels, which draw a point for each pixel; zoom, scale and bias."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.bitmaps import centres, column, draw_points
from rasterpipe.gl.compat.current import COLOR, POSITION
from rasterpipe.gl.compat.drawing import Source
from rasterpipe.gl.compat.fixed import attributes
from rasterpipe.gl.compat.primitives import Numbers
from rasterpipe.gl.compat.registry import ENTRIES, VALUES, constants, entry
from rasterpipe.gl.errors import choose, invalid_operation, name_of, not_negative, one_of
from rasterpipe.gl.images.adjust import UNCHANGED, as_floats
from rasterpipe.gl.images.client import client_format, unpacked
from rasterpipe.pipeline.formats import FORMATS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_ADJUSTMENTS = [
    getattr(GL, f"{channel}_{part}")
    for part in ("SCALE", "BIAS")
    for channel in ("RED", "GREEN", "BLUE", "ALPHA", "DEPTH")
]
_LEFT_OUT = (GL.MAP_COLOR, GL.MAP_STENCIL, GL.INDEX_SHIFT, GL.INDEX_OFFSET)
_COPIED = {GL.COLOR: "color", GL.DEPTH: "d", GL.STENCIL: "s", GL.DEPTH_STENCIL: "ds"}
_BAND = 2**18  # Pixels in one draw, which bounds the memory that their points take.
# Across and up: the first pixel of the window that is covered, and the source of each from there.
_Place: TypeAlias = tuple[tuple[int, Numbers], tuple[int, Numbers]]


def _reached(origin: float, zoom: float, size: int, low: int, high: int) -> tuple[int, Numbers]:
    if not (zoom and math.isfinite(origin + zoom)):
        return low, np.zeros(0, np.int64)
    sources = np.floor((np.arange(low, high) + 0.5 - math.floor(origin + 0.5)) / zoom)
    (inside,) = ((sources >= 0) & (sources < size)).nonzero()
    return low + int(inside[0] if len(inside) else 0), sources[inside].astype(np.int64)


def _write_stencil(ctx: Context, source: Pixels, size: pixels.Size, place: _Place) -> None:
    """Indices go straight to the buffer, through the scissor box and the write mask."""
    (x, columns), (y, rows) = place
    plane = ctx.images.complete(ctx.images.draw_framebuffer).source("s")
    indices = np.empty(size[::-1], np.uint8)
    pixels.transfer(source, pixels.tight(FORMATS["s8"], indices), size)
    channel, mask = plane.image.format.channel("s"), ctx.fixed.stencil[0].write_mask & 255
    assert channel is not None
    texels = plane.image.texels(plane.image.storage.writable())[plane.layer]
    box = texels[:, y : y + len(rows), x : x + len(columns), 4 * channel.word + channel.shift // 8]
    box[...] = box & (255 - mask) | indices[0][np.ix_(rows, columns)] & mask


def _place(ctx: Context, width: int, height: int, skipped: tuple[int, int]) -> _Place:
    target, zooms = ctx.images.draw_target(), ctx.compat.zoom
    x, y, across, up = 0, 0, target.width, target.height
    if GL.SCISSOR_TEST in ctx.enabled:
        x, y, across, up = ctx.scissor
    left, bottom = (ctx.compat.raster.position[n] + skipped[n] * zooms[n] for n in (0, 1))
    return (
        _reached(left, zooms[0], width, max(x, 0), min(x + across, target.width)),
        _reached(bottom, zooms[1], height, max(y, 0), min(y + up, target.height)),
    )


def _draw_values(ctx: Context, source: Pixels, size: pixels.Size, place: _Place) -> None:
    (x, columns), (y, rows) = place
    image, band = as_floats(ctx, source, size)[0], _BAND // len(columns) + 1
    for start in range(0, len(rows), band):
        values = image[np.ix_(rows[start : start + band], columns)]
        height, width, channels = values.shape
        ys, xs = np.divmod(np.arange(height * width), width)
        if channels == 1:
            arrays = {POSITION: centres(xs, ys, values.ravel().clip(0, 1), width, height)}
        else:
            depth = ctx.compat.raster.position[2]
            arrays = {POSITION: centres(xs, ys, depth, width, height), COLOR: column(values)}
        ctx.queue.charge(32 * len(xs))
        draw_points(ctx, Source(arrays, None), len(xs), (x, y + start, width, height))


def _draw(
    ctx: Context, content: str, source: Pixels, size: pixels.Size, skipped: tuple[int, int] = (0, 0)
) -> None:
    place = _place(ctx, size[0], size[1], skipped)
    if not (ctx.compat.raster.is_valid and len(place[0][1]) and len(place[1][1])):
        return
    if content != "s":
        _draw_values(ctx, source, size, place)
    elif GL.RASTERIZER_DISCARD not in ctx.enabled and ctx.condition_passes():
        _write_stencil(ctx, source, size, place)


def _check_content(ctx: Context, content: str) -> None:
    if content == "integer":
        raise invalid_operation("integer pixels cannot be drawn; use a texture and a shader")
    if content == "ds":
        raise invalid_operation("rasterpipe draws depth and stencil apart; use one call for each")
    setup = ctx.images.complete(ctx.images.draw_framebuffer)
    if content != "color":
        setup.source(content)


@entry
def glDrawPixels(ctx: Context, width: int, height: int, format: int, type: int, at: int) -> None:
    not_negative(width=width, height=height)
    client, store, size = client_format(format, type, True), ctx.images.unpack, (width, height, 1)
    _check_content(ctx, client.content)
    if box := store.locate(ctx, client, size, 2, at):
        source, _swapped = unpacked(store, client, box, size)
        _draw(ctx, client.content, source, size)


@entry
def glCopyPixels(ctx: Context, x: int, y: int, width: int, height: int, type: int) -> None:
    not_negative(width=width, height=height)
    setup = ctx.images.single_sampled_source()
    content = choose("type", type, _COPIED)
    plane = setup.source(content)
    _check_content(ctx, plane.content if type == GL.COLOR else content)
    left, bottom, width, height = setup.clip(x, y, width, height)
    if width > 0 and height > 0:
        source = pixels.readable(plane.image, left, bottom, plane.layer)
        _draw(ctx, content, source, (width, height, 1), (left - x, bottom - y))


@entry
def glPixelZoom(ctx: Context, x: float, y: float) -> None:
    ctx.compat.zoom = x, y


@entry
def glPixelTransferf(ctx: Context, name: int, value: float) -> None:
    if one_of("pname", name, [*_ADJUSTMENTS, *_LEFT_OUT]) in _ADJUSTMENTS:
        values = list(ctx.images.adjustment or UNCHANGED)
        values[_ADJUSTMENTS.index(name)] = float(value)
        ctx.images.adjustment = None if tuple(values) == UNCHANGED else tuple(values)
    elif value:
        raise invalid_operation(f"{name_of(name)} is not supported; change the pixels beforehand")


def _save_transfer(ctx: Context) -> Callable[[], None]:
    saved = ctx.compat.zoom, ctx.images.adjustment

    def restore() -> None:
        ctx.compat.zoom, ctx.images.adjustment = saved

    return restore


def _declare_adjustment(index: int, name: int) -> None:
    VALUES[name] = lambda ctx: (ctx.images.adjustment or UNCHANGED)[index]


ENTRIES["glPixelTransferi"] = glPixelTransferf
attributes.GROUPS.append((GL.PIXEL_MODE_BIT, _save_transfer))
for _each in enumerate(_ADJUSTMENTS):
    _declare_adjustment(*_each)
VALUES[GL.ZOOM_X] = lambda ctx: ctx.compat.zoom[0]
VALUES[GL.ZOOM_Y] = lambda ctx: ctx.compat.zoom[1]
constants(dict.fromkeys(_LEFT_OUT, 0))
