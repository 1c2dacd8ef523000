"""Reading pixels back from framebuffers and textures."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import structs

from rasterpipe.device import pixels
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import choose, invalid_enum, invalid_value, not_negative
from rasterpipe.gl.images.adjust import adjusted
from rasterpipe.gl.images.client import client_format, content_of, mismatch, pack
from rasterpipe.gl.images.define import targets
from rasterpipe.gl.images.internal import LEGACY_BASES
from rasterpipe.gl.registry import VALUES, entry
from rasterpipe.pipeline.formats import Format

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

READABLE_TARGETS = {**targets(1), **targets(2), **targets(3)}
_NULL = "the pointer is null; pass one, or bind a GL_PIXEL_PACK_BUFFER"


def _clamps(mode: int, stored: Format, wanted: Format) -> bool:
    """Whether colours are limited to [0, 1] as they are read, if they could lie outside."""
    kind = stored.channels[0].kind
    if kind == "float":
        return mode == GL.TRUE or wanted.channels[0].kind == "snorm"
    return kind == "snorm" and mode != GL.FALSE


@entry
def glReadPixels(
    ctx: Context, x: int, y: int, width: int, height: int, format: int, type: int, pointer: int
) -> None:
    images = ctx.images
    if width < 0 or height < 0:
        not_negative(width=width, height=height)
    setup = images.single_sampled_source()
    client = client_format(format, type, not ctx.core)
    plane = setup.source(client.content)
    is_color = plane is setup.read
    if is_color and client.content != plane.content:
        raise mismatch(format, plane.content, "the read buffer")
    box = images.pack.locate(ctx, client, (width, height, 1), 2, pointer)
    if box is None:
        if width and height:
            raise invalid_value(_NULL)
        return
    if x < 0 or y < 0 or x + width > setup.width or y + height > setup.height:
        left, bottom, width, height = setup.clip(x, y, width, height)
        if width <= 0 or height <= 0:
            return
        box, x, y = box.at(left - x, bottom - y), left, bottom
    source = pixels.readable(plane.image, x, y, plane.layer)
    clamp = is_color and _clamps(images.clamp_read_color, source.format, client.format)
    if not ctx.core:
        stored = source.format
        source, floats = adjusted(ctx, source, (width, height, 1), client.luminance)
        if floats is not None:
            clamp |= stored.channels[0].kind == "unorm" and images.clamp_read_color != GL.FALSE
    pack(images.pack, source, client, box, (width, height, 1), clamp)


@entry
def glGetTexImage(
    ctx: Context, target: int, number: int, format: int, type: int, pointer: int
) -> None:
    kind, face = choose("target", target, READABLE_TARGETS)
    kind.check_level(number)
    client = client_format(format, type, not ctx.core)
    if client.content == "s":
        raise invalid_enum("format", format, [GL.DEPTH_STENCIL])
    level = ctx.images.texture(kind.target).levels.get((face, number))
    if level is None or level.image is None:
        return
    content = content_of(level.internal.format)
    if client.content != content and (client.content, content) != ("d", "ds"):
        raise mismatch(format, content, "the texture")
    box = ctx.images.pack.locate(ctx, client, level.size, kind.dimensions, pointer)
    if box is None:
        raise invalid_value(_NULL)
    source = level.readable()
    if base := level.internal.base:
        stored, names = source.format, LEGACY_BASES[base][0]
        channels = tuple(each for each in stored.channels if each.name in names)
        source = structs.replace(
            source, format=Format(f"{names}_of_{stored.name}", stored.size, channels)
        )
    pack(ctx.images.pack, source, client, box, level.size, clamp=False)


@entry
def glClampColor(ctx: Context, target: int, clamp: int) -> None:
    if target != GL.CLAMP_READ_COLOR:
        raise invalid_enum("target", target, [GL.CLAMP_READ_COLOR])
    if clamp not in (GL.TRUE, GL.FALSE, GL.FIXED_ONLY):
        raise invalid_enum("clamp, which is GL_TRUE, GL_FALSE or GL_FIXED_ONLY,", clamp)
    ctx.images.clamp_read_color = clamp


def _preferred(ctx: Context) -> tuple[int, int]:
    """Return a format and type that hold all that the read buffer does."""
    stored = ctx.images.read_framebuffer.read_plane().image.format
    bits = stored.channels[0].bits
    if stored.base == "float":
        is_bytes = stored.channels[0].kind == "unorm" and bits <= 8
        return GL.RGBA, GL.UNSIGNED_BYTE if is_bytes else GL.FLOAT
    return GL.RGBA_INTEGER, GL.INT if stored.base == "int" else GL.UNSIGNED_INT


VALUES[GL.CLAMP_READ_COLOR] = lambda ctx: ctx.images.clamp_read_color
VALUES[GL.IMPLEMENTATION_COLOR_READ_FORMAT] = lambda ctx: _preferred(ctx)[0]
VALUES[GL.IMPLEMENTATION_COLOR_READ_TYPE] = lambda ctx: _preferred(ctx)[1]
