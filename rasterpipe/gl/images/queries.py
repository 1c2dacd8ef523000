"""Asking what the images of textures, renderbuffers and framebuffers are like."""

from __future__ import annotations

import math
from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.device.pixels import block_shape
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below, choose, invalid_enum, invalid_operation, name_of
from rasterpipe.gl.images.attach import bound_framebuffer, points_of
from rasterpipe.gl.images.framebuffers import Attachment, Framebuffer, Incomplete
from rasterpipe.gl.images.levels import Level
from rasterpipe.gl.images.renderbuffers import bound_renderbuffer
from rasterpipe.gl.images.textures import FACES, IMAGE_TARGETS, PROXY_TARGETS, Texture
from rasterpipe.gl.images.views import buffer_texels
from rasterpipe.gl.names import name_or_zero
from rasterpipe.gl.registry import ENTRIES, VALUES, answer, entry
from rasterpipe.pipeline.samples import POSITIONS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_CHANNELS = {"RED": "r", "GREEN": "g", "BLUE": "b", "ALPHA": "a", "DEPTH": "d", "STENCIL": "s"}
_TYPES = {
    "unorm": GL.UNSIGNED_NORMALIZED,
    "snorm": GL.SIGNED_NORMALIZED,
    "uint": GL.UNSIGNED_INT,
    "sint": GL.INT,
    "float": GL.FLOAT,
    "shared": GL.FLOAT,
}
_DEFAULT_POINTS = {
    GL.FRONT_LEFT: GL.COLOR_ATTACHMENT0,
    GL.BACK_LEFT: GL.COLOR_ATTACHMENT0,
    GL.FRONT_RIGHT: GL.NONE,
    GL.BACK_RIGHT: GL.NONE,
    GL.DEPTH: GL.DEPTH_ATTACHMENT,
    GL.STENCIL: GL.STENCIL_ATTACHMENT,
}


def _sizes(prefix: str, level: Level | None) -> dict[int, int]:
    """Answer the queries for the bits of each channel."""
    bits = {each.name: each.bits for each in level.internal.format.channels} if level else {}
    return {getattr(GL, f"{prefix}_{word}_SIZE"): bits.get(c, 0) for word, c in _CHANNELS.items()}


def _type(level: Level | None, name: str) -> int:
    channel = level.internal.format.channel(name) if level else None
    return _TYPES[channel.kind] if channel else GL.NONE


def _level_values(level: Level | None) -> dict[int, int]:
    width, height, depth = level.size if level else (0, 0, 0)
    colors_and_depth = list(_CHANNELS.items())[:-1]
    return {
        GL.TEXTURE_WIDTH: width,
        GL.TEXTURE_HEIGHT: height,
        GL.TEXTURE_DEPTH: depth,
        GL.TEXTURE_INTERNAL_FORMAT: level.internal.name if level else GL.RGBA,
        GL.TEXTURE_SAMPLES: level.samples if level else 0,
        GL.TEXTURE_FIXED_SAMPLE_LOCATIONS: level.fixed_locations if level else True,
        GL.TEXTURE_COMPRESSED: level.internal.compressed if level else False,
        GL.TEXTURE_SHARED_SIZE: 5 if level and level.internal.name == GL.RGB9_E5 else 0,
        GL.TEXTURE_BUFFER_DATA_STORE_BINDING: 0,
        **_sizes("TEXTURE", level),
        **{getattr(GL, f"TEXTURE_{word}_TYPE"): _type(level, c) for word, c in colors_and_depth},
    }


def _legacy_values(level: Level | None) -> dict[int, int]:
    """Luminance and intensity are stored as red, and alpha with channels that do not count."""
    base = level.internal.base if level else 0
    values = {GL.TEXTURE_BORDER: 0}
    for word in ("LUMINANCE", "INTENSITY", *(("RED", "GREEN", "BLUE", "ALPHA") if base else ())):
        present = base and word in name_of(base)
        bits = level.internal.format.channels[0].bits if level and present else 0
        values[getattr(GL, f"TEXTURE_{word}_SIZE")] = bits
        values[getattr(GL, f"TEXTURE_{word}_TYPE")] = _type(level if present else None, "r")
    return values


def _buffer_values(texture: Texture) -> dict[int, int]:
    level = Level(texture.buffer_format, (buffer_texels(texture), 1, 1))
    return _level_values(level if texture.buffer else None) | {
        GL.TEXTURE_INTERNAL_FORMAT: texture.buffer_format.name,
        GL.TEXTURE_BUFFER_DATA_STORE_BINDING: name_or_zero(texture.buffer),
    }


def _level_parameter(
    code: str, ctx: Context, target: int, number: int, pname: int, at: int
) -> None:
    kind, face = choose("target", target, IMAGE_TARGETS | PROXY_TARGETS)
    kind.check_level(number)
    texture = ctx.images.texture(kind.target)
    level = texture.levels.get((face, number))
    if target == kind.proxy:
        level = ctx.images.proxies.get(target, {}).get(number)
    values = _buffer_values(texture) if kind.dimension == "Buffer" else _level_values(level)
    if not ctx.core:
        values |= _legacy_values(level)
    if pname == GL.TEXTURE_COMPRESSED_IMAGE_SIZE:
        if level is None or not level.internal.compressed or target == kind.proxy:
            raise invalid_operation("only a compressed image has a compressed size")
        values[pname] = math.prod(block_shape(level.internal.format, level.size))
    answer(at, code, choose("pname", pname, values))


@entry
def glGetRenderbufferParameteriv(ctx: Context, target: int, pname: int, pointer: int) -> None:
    level = bound_renderbuffer(ctx, target).level
    values = {
        GL.RENDERBUFFER_WIDTH: level.size[0] if level else 0,
        GL.RENDERBUFFER_HEIGHT: level.size[1] if level else 0,
        GL.RENDERBUFFER_SAMPLES: level.samples if level else 0,
        GL.RENDERBUFFER_INTERNAL_FORMAT: level.internal.name if level else GL.RGBA,
        **_sizes("RENDERBUFFER", level),
    }
    answer(pointer, "i", choose("pname", pname, values))


def _attachment_values(framebuffer: Framebuffer, point: int, image: Attachment) -> dict[int, int]:
    level, owner = image.level, image.owner
    channel = {GL.DEPTH_ATTACHMENT: "d", GL.STENCIL_ATTACHMENT: "s"}.get(point, "r")
    is_srgb = level and level.internal.format.srgb
    values = {
        GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE: GL.FRAMEBUFFER_DEFAULT,
        GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE: _type(level, channel),
        GL.FRAMEBUFFER_ATTACHMENT_COLOR_ENCODING: GL.SRGB if is_srgb else GL.LINEAR,
        **_sizes("FRAMEBUFFER_ATTACHMENT", level),
    }
    if framebuffer.name:
        values[GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE] = GL.RENDERBUFFER
        values[GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME] = owner.name
    if isinstance(owner, Texture):
        is_cube = owner.kind.dimension == "Cube"
        values |= {
            GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE: GL.TEXTURE,
            GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL: image.number,
            GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_CUBE_MAP_FACE: FACES[image.face] if is_cube else 0,
            GL.FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER: image.layer,
            GL.FRAMEBUFFER_ATTACHMENT_LAYERED: image.layered,
        }
    return values


@entry
def glGetFramebufferAttachmentParameteriv(
    ctx: Context, target: int, attachment: int, pname: int, pointer: int
) -> None:
    framebuffer = bound_framebuffer(ctx, target)
    if framebuffer.name:
        points = points_of(attachment)
    else:
        points = (choose("attachment", attachment, _DEFAULT_POINTS),)
    image, *others = (framebuffer.attachments.get(point) for point in points)
    if others and (others[0] != image or pname == GL.FRAMEBUFFER_ATTACHMENT_COMPONENT_TYPE):
        raise invalid_operation("depth and stencil differ in this; ask about each alone")
    if image is not None:
        value = choose("pname", pname, _attachment_values(framebuffer, points[0], image))
    elif pname in (GL.FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME):
        value = GL.NONE
    else:
        anything = Attachment(ctx.images.default_textures[GL.TEXTURE_2D])
        choose("pname", pname, _attachment_values(framebuffer, points[0], anything))
        raise invalid_operation("nothing is attached there; ask for the object's type first")
    answer(pointer, "i", value)


def _samples(ctx: Context) -> int:
    try:
        samples = ctx.images.complete(ctx.images.draw_framebuffer).samples
    except Incomplete:
        return 0
    return samples if samples > 1 else 0


@entry
def glGetMultisamplefv(ctx: Context, pname: int, index: int, pointer: int) -> None:
    if pname != GL.SAMPLE_POSITION:
        raise invalid_enum("pname", pname, [GL.SAMPLE_POSITION])
    samples = _samples(ctx)
    below("index", index, samples)
    answer(pointer, "f", POSITIONS[samples][index])


ENTRIES["glGetTexLevelParameteriv"] = partial(_level_parameter, "i")
ENTRIES["glGetTexLevelParameterfv"] = partial(_level_parameter, "f")
VALUES[GL.SAMPLES] = _samples
VALUES[GL.SAMPLE_BUFFERS] = lambda ctx: int(_samples(ctx) > 0)
