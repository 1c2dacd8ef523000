"""Copying rectangles between framebuffers."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.device.bindings import Surface
from rasterpipe.device.blits import Blit, Span
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import invalid_enum, invalid_operation
from rasterpipe.gl.images.clears import check_mask, writable_area
from rasterpipe.gl.images.framebuffers import Plane, Setup
from rasterpipe.gl.registry import entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


def _color_pairs(read: Setup, draw: Setup, linear: bool) -> list[tuple[Plane, Plane]]:
    pairs = [(read.read, plane) for plane in draw.colors if read.read and plane]
    for source, destination in pairs:
        if source.image.format.base != destination.image.format.base:
            raise invalid_operation(
                "floats, signed and unsigned integers do not convert into each other; "
                "give the read and draw buffers formats of one kind"
            )
        if linear and source.content == "integer":
            raise invalid_operation("integers cannot be filtered; use GL_NEAREST")
    return pairs


def _depth_stencil_names(read: Setup, draw: Setup, mask: int) -> str:
    """Return the channels to copy: those that are asked for and that both sides have."""
    names = "d" * bool(mask & GL.DEPTH_BUFFER_BIT and read.depth and draw.depth)
    names += "s" * bool(mask & GL.STENCIL_BUFFER_BIT and read.stencil and draw.stencil)
    if names:
        first, second = (setup.source(names).image.format.channel("d") for setup in (read, draw))
        if first and second and first != second:
            raise invalid_operation("the depth buffers differ; give both the same format")
    return names


def _copy(ctx: Context, blit: Blit, source: Plane, destination: Plane, names: str) -> None:
    origin, goal = (Surface(plane.image, plane.layer) for plane in (source, destination))
    ctx.queue.blit(blit, origin, goal, names)


@entry
def glBlitFramebuffer(ctx: Context, *arguments: int) -> None:
    from_x0, from_y0, from_x1, from_y1, to_x0, to_y0, to_x1, to_y1, mask, filter = arguments
    images = ctx.images
    read, draw = images.complete(images.read_framebuffer), images.complete(images.draw_framebuffer)
    if filter not in (GL.NEAREST, GL.LINEAR):
        raise invalid_enum("filter", filter, (GL.NEAREST, GL.LINEAR))
    check_mask(mask)
    linear = filter == GL.LINEAR
    if linear and mask & ~GL.COLOR_BUFFER_BIT:
        raise invalid_operation("depth and stencil cannot be filtered; use GL_NEAREST")
    if 1 != read.samples != draw.samples != 1:
        raise invalid_operation("the sample counts differ; resolve into a plain framebuffer first")
    sizes = (abs(from_x1 - from_x0), abs(from_y1 - from_y0))
    if max(read.samples, draw.samples) > 1 and sizes != (abs(to_x1 - to_x0), abs(to_y1 - to_y0)):
        raise invalid_operation("a multisample blit cannot scale; make the rectangles equal")
    pairs = _color_pairs(read, draw, linear) if mask & GL.COLOR_BUFFER_BIT else []
    names = _depth_stencil_names(read, draw, mask)

    left, bottom, width, height = writable_area(ctx, draw)
    x = Span.clipped((from_x0, from_x1), (to_x0, to_x1), read.width, range(left, left + width))
    y = Span.clipped(
        (from_y0, from_y1), (to_y0, to_y1), read.height, range(bottom, bottom + height)
    )
    if x is None or y is None or not ctx.condition_passes():
        return
    blit = Blit(x, y, linear, srgb=GL.FRAMEBUFFER_SRGB in ctx.enabled)
    for source, destination in pairs:
        _copy(ctx, blit, source, destination, "rgba")
    if names:
        _copy(ctx, blit, read.source(names), draw.source(names), names)
