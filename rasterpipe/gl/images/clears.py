"""Clearing the draw framebuffer."""

from __future__ import annotations

import struct
from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, invalid_enum, invalid_value
from rasterpipe.gl.images.framebuffers import Plane, Setup
from rasterpipe.gl.registry import ENTRIES, VALUES, Normalized, entry
from rasterpipe.gl.translate import clamp
from rasterpipe.limits import MAX_DRAW_BUFFERS
from rasterpipe.pipeline.state import Rect

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

# A clear colour is 16 bytes, which each buffer reads in its own type.
_COLORS = {"float": struct.Struct("4f"), "int": struct.Struct("4i"), "uint": struct.Struct("4I")}
_ALL_BUFFERS = GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT


def check_mask(mask: int) -> None:
    if mask & ~_ALL_BUFFERS:
        raise invalid_value(f"mask is {mask:#x}; use only the colour, depth and stencil bits")


def writable_area(ctx: Context, setup: Setup) -> Rect:
    """Return the part of the draw framebuffer that the scissor test leaves."""
    if GL.SCISSOR_TEST in ctx.enabled:
        return setup.clip(*ctx.scissor)
    return 0, 0, setup.width, setup.height


def _aim(ctx: Context, setup: Setup, plane: Plane) -> None:
    """Draws reach only the layers that all attachments have, but a clear reaches every one."""
    has_more = setup.layered and plane.image.layers > setup.layers
    ctx.queue.set_target(setup.alone(plane).target() if has_more else ctx.images.draw_target())


def _clear(
    ctx: Context,
    slots: range = range(0),
    color: bytes = b"",
    depth: float | None = None,
    stencil: int | None = None,
) -> None:
    images, queue, fixed = ctx.images, ctx.queue, ctx.fixed
    setup = images.complete(images.draw_framebuffer)
    area = writable_area(ctx, setup)
    if area[2] <= 0 or area[3] <= 0:
        return
    if GL.RASTERIZER_DISCARD in ctx.enabled or not ctx.condition_passes():
        return
    rect = None if area == (0, 0, setup.width, setup.height) else area
    for slot, plane in enumerate(setup.colors):
        if plane is not None and slot in slots and fixed.color_masks[slot]:
            values = _COLORS[plane.image.format.base].unpack(color)
            srgb = GL.FRAMEBUFFER_SRGB in ctx.enabled
            _aim(ctx, setup, plane)
            queue.clear_color(slot, values, fixed.color_masks[slot], rect, srgb)
    stencil_mask = fixed.stencil[0].write_mask & 255
    depth = depth if setup.depth and fixed.depth_write else None
    stencil = stencil & 255 if stencil is not None and setup.stencil and stencil_mask else None
    if depth is not None or stencil is not None:
        _aim(ctx, setup, setup.source("d" if setup.depth else "s"))
        queue.clear_depth_stencil(depth, stencil, stencil_mask, rect)


@entry
def glClear(ctx: Context, mask: int) -> None:
    check_mask(mask)
    images = ctx.images
    _clear(
        ctx,
        range(MAX_DRAW_BUFFERS if mask & GL.COLOR_BUFFER_BIT else 0),
        images.clear_color,
        images.clear_depth if mask & GL.DEPTH_BUFFER_BIT else None,
        images.clear_stencil if mask & GL.STENCIL_BUFFER_BIT else None,
    )


@entry
def glClearColor(ctx: Context, red: float, green: float, blue: float, alpha: float) -> None:
    ctx.images.clear_color = _COLORS["float"].pack(red, green, blue, alpha)


@entry
def glClearDepth(ctx: Context, depth: float) -> None:
    ctx.images.clear_depth = clamp(depth)


@entry
def glClearStencil(ctx: Context, stencil: int) -> None:
    ctx.images.clear_stencil = stencil


def _clear_buffer(buffers: tuple[int, ...], ctx: Context, buffer: int, slot: int, at: int) -> None:
    if buffer not in buffers:
        raise invalid_enum("buffer", buffer, buffers)
    below("drawbuffer", slot, MAX_DRAW_BUFFERS if buffer == GL.COLOR else 1)
    if buffer == GL.COLOR:
        _clear(ctx, range(slot, slot + 1), memory.read_bytes(at, 16))
    elif buffer == GL.DEPTH:
        _clear(ctx, depth=clamp(*memory.read(at, "f")))
    else:
        _clear(ctx, stencil=memory.read(at, "i")[0])


@entry
def glClearBufferfi(ctx: Context, buffer: int, drawbuffer: int, depth: float, stencil: int) -> None:
    if buffer != GL.DEPTH_STENCIL:
        raise invalid_enum("buffer", buffer, [GL.DEPTH_STENCIL])
    below("drawbuffer", drawbuffer, 1)
    _clear(ctx, depth=clamp(depth), stencil=stencil)


ENTRIES["glClearDepthf"] = glClearDepth
ENTRIES["glClearBufferfv"] = partial(_clear_buffer, (GL.COLOR, GL.DEPTH))
ENTRIES["glClearBufferiv"] = partial(_clear_buffer, (GL.COLOR, GL.STENCIL))
ENTRIES["glClearBufferuiv"] = partial(_clear_buffer, (GL.COLOR,))

VALUES[GL.COLOR_CLEAR_VALUE] = lambda ctx: tuple(
    map(Normalized, _COLORS["float"].unpack(ctx.images.clear_color))
)
VALUES[GL.DEPTH_CLEAR_VALUE] = lambda ctx: Normalized(ctx.images.clear_depth)
VALUES[GL.STENCIL_CLEAR_VALUE] = lambda ctx: ctx.images.clear_stencil
