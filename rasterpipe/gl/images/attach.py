"""Making, binding and deleting framebuffers, and attaching images to them."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below, invalid_enum, invalid_operation, invalid_value, name_of
from rasterpipe.gl.images.framebuffers import COLOR_POINTS, Attachment, Framebuffer, Incomplete
from rasterpipe.gl.images.renderbuffers import check_target
from rasterpipe.gl.images.textures import IMAGE_TARGETS, KINDS, Texture
from rasterpipe.gl.registry import ENTRIES, VALUES, constants, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

ALL_COLOR_POINTS = range(GL.COLOR_ATTACHMENT0, GL.COLOR_ATTACHMENT31 + 1)
_TARGETS = (GL.FRAMEBUFFER, GL.DRAW_FRAMEBUFFER, GL.READ_FRAMEBUFFER)


def bound_framebuffer(ctx: Context, target: int) -> Framebuffer:
    if target not in _TARGETS:
        raise invalid_enum("target", target, _TARGETS)
    images = ctx.images
    return images.read_framebuffer if target == GL.READ_FRAMEBUFFER else images.draw_framebuffer


def points_of(attachment: int) -> tuple[int, ...]:
    if attachment == GL.DEPTH_STENCIL_ATTACHMENT:
        return GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT
    if attachment in COLOR_POINTS or attachment in (GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT):
        return (attachment,)
    if attachment in ALL_COLOR_POINTS:
        raise invalid_operation(
            f"there are {len(COLOR_POINTS)} colour attachments; use a lower one"
        )
    raise invalid_enum("attachment", attachment)


@entry
def glGenFramebuffers(ctx: Context, n: int, framebuffers: int) -> None:
    ctx.images.framebuffers.generate(n, framebuffers)


@entry
def glIsFramebuffer(ctx: Context, framebuffer: int) -> bool:
    return framebuffer in ctx.images.framebuffers.objects


@entry
def glBindFramebuffer(ctx: Context, target: int, name: int) -> None:
    images = ctx.images
    if target not in _TARGETS:
        raise invalid_enum("target", target, _TARGETS)
    framebuffer = images.framebuffers.objects.get(name) or (
        images.framebuffers.obtain(name, Framebuffer) if name else images.default_draw
    )
    if target != GL.DRAW_FRAMEBUFFER:
        images.read_framebuffer = framebuffer if name else images.default_read
    if target != GL.READ_FRAMEBUFFER and images.draw_framebuffer is not framebuffer:
        images.draw_framebuffer = framebuffer
        ctx.target_changed()


@entry
def glDeleteFramebuffers(ctx: Context, n: int, framebuffers: int) -> None:
    images = ctx.images
    for framebuffer in images.framebuffers.delete(n, framebuffers):
        if images.read_framebuffer is framebuffer:
            glBindFramebuffer(ctx, GL.READ_FRAMEBUFFER, 0)
        if images.draw_framebuffer is framebuffer:
            glBindFramebuffer(ctx, GL.DRAW_FRAMEBUFFER, 0)


@entry
def glCheckFramebufferStatus(ctx: Context, target: int) -> int:
    try:
        ctx.images.complete(bound_framebuffer(ctx, target))
    except Incomplete as incomplete:
        return incomplete.status
    return GL.FRAMEBUFFER_COMPLETE


def _attach(ctx: Context, framebuffer: Framebuffer, point: int, image: Attachment | None) -> None:
    if framebuffer.name == 0:
        raise invalid_operation("the default framebuffer takes no attachments; bind another")
    for each in points_of(point):
        if image is None:
            framebuffer.attachments.pop(each, None)
        else:
            framebuffer.attachments[each] = image
    ctx.images.rearranged(framebuffer)


@entry
def glFramebufferRenderbuffer(
    ctx: Context, target: int, attachment: int, renderbuffertarget: int, name: int
) -> None:
    framebuffer = bound_framebuffer(ctx, target)
    check_target(renderbuffertarget)
    renderbuffer = ctx.images.renderbuffers.objects.get(name)
    if name and renderbuffer is None:
        raise invalid_operation(f"{name} does not name a renderbuffer; generate and bind one first")
    _attach(ctx, framebuffer, attachment, Attachment(renderbuffer) if renderbuffer else None)


def _texture(ctx: Context, name: int) -> Texture | None:
    texture = ctx.images.textures.objects.get(name)
    if name and texture is None:
        raise invalid_operation(f"{name} does not name a texture; generate and bind one first")
    if texture and texture.kind.dimension == "Buffer":
        raise invalid_operation("a buffer texture cannot be attached; use another kind")
    return texture


def _one_image(texture: Texture, number: int, face: int, layer: int) -> Attachment:
    kind = texture.kind
    if kind.arrayed or kind.axes == 3:
        below("layer", layer, kind.largest(0)[kind.dimensions - 1])
    kind.check_level(number)
    return Attachment(texture, number, face, layer)


@entry
def glFramebufferTexture(ctx: Context, target: int, point: int, name: int, number: int) -> None:
    framebuffer = bound_framebuffer(ctx, target)
    if name and name not in ctx.images.textures.objects:  # This call alone has this error code.
        raise invalid_value(f"{name} does not name a texture; generate and bind one first")
    image = None
    if texture := _texture(ctx, name):
        kind = texture.kind
        kind.check_level(number)
        image = Attachment(
            texture, number, layered=kind.arrayed or kind.dimension in ("3D", "Cube")
        )
    _attach(ctx, framebuffer, point, image)


@entry
def glFramebufferTextureLayer(
    ctx: Context, target: int, point: int, name: int, number: int, layer: int
) -> None:
    framebuffer = bound_framebuffer(ctx, target)
    image = None
    if texture := _texture(ctx, name):
        if texture.kind.dimension == "Cube":  # OpenGL 4.5 allows this, and so does llvmpipe.
            below("layer", layer, texture.kind.faces)
            image = _one_image(texture, number, layer, 0)
        elif texture.kind.arrayed or texture.kind.axes == 3:
            image = _one_image(texture, number, 0, layer)
        else:
            raise invalid_operation(f"texture {name} has no layers; use glFramebufferTexture")
    _attach(ctx, framebuffer, point, image)


def _texture_by_target(
    axes: int,
    ctx: Context,
    target: int,
    point: int,
    textarget: int,
    name: int,
    number: int,
    layer: int = 0,
) -> None:
    framebuffer = bound_framebuffer(ctx, target)
    image = None
    if texture := _texture(ctx, name):
        if textarget not in IMAGE_TARGETS and textarget not in KINDS:
            raise invalid_enum("textarget", textarget)
        kind, face = IMAGE_TARGETS.get(textarget, (None, 0))
        if kind is not texture.kind or kind.axes != axes or kind.arrayed:
            raise invalid_operation(
                f"texture {name} is a {name_of(texture.kind.target)}, which this call cannot "
                f"attach as {name_of(textarget)}; use the call and the target that suit it"
            )
        image = _one_image(texture, number, face, layer)
    _attach(ctx, framebuffer, point, image)


ENTRIES.update({f"glFramebufferTexture{n}D": partial(_texture_by_target, n) for n in (1, 2, 3)})
VALUES[GL.DRAW_FRAMEBUFFER_BINDING] = lambda ctx: ctx.images.draw_framebuffer.name
VALUES[GL.READ_FRAMEBUFFER_BINDING] = lambda ctx: ctx.images.read_framebuffer.name
constants({GL.MAX_COLOR_ATTACHMENTS: len(COLOR_POINTS)})
