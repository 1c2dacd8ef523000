"""Renderbuffers: images that can be drawn into but not sampled."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below, choose, invalid_enum, invalid_operation, not_negative
from rasterpipe.gl.images.internal import RENDERBUFFER_FORMATS
from rasterpipe.gl.images.levels import MAX_SAMPLES, MAX_SIZE, Level, granted_samples
from rasterpipe.gl.names import Named, name_or_zero
from rasterpipe.gl.registry import VALUES, constants, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


class Renderbuffer(Named):
    level: Level | None = None


def check_target(target: int) -> None:
    if target != GL.RENDERBUFFER:
        raise invalid_enum("target", target, [GL.RENDERBUFFER])


def bound_renderbuffer(ctx: Context, target: int) -> Renderbuffer:
    check_target(target)
    if ctx.images.renderbuffer is None:
        raise invalid_operation("no renderbuffer is bound; call glBindRenderbuffer first")
    return ctx.images.renderbuffer


@entry
def glGenRenderbuffers(ctx: Context, n: int, renderbuffers: int) -> None:
    ctx.images.renderbuffers.generate(n, renderbuffers)


@entry
def glIsRenderbuffer(ctx: Context, renderbuffer: int) -> bool:
    return renderbuffer in ctx.images.renderbuffers.objects


@entry
def glBindRenderbuffer(ctx: Context, target: int, name: int) -> None:
    check_target(target)
    images = ctx.images
    images.renderbuffer = images.renderbuffers.obtain(name, Renderbuffer) if name else None


@entry
def glDeleteRenderbuffers(ctx: Context, n: int, renderbuffers: int) -> None:
    images = ctx.images
    for renderbuffer in images.renderbuffers.delete(n, renderbuffers):
        if images.renderbuffer is renderbuffer:
            images.renderbuffer = None
        images.detach(renderbuffer)


@entry
def glRenderbufferStorageMultisample(
    ctx: Context, target: int, samples: int, internalformat: int, width: int, height: int
) -> None:
    renderbuffer = bound_renderbuffer(ctx, target)
    internal = choose("internalformat", internalformat, RENDERBUFFER_FORMATS)
    below("width", width, MAX_SIZE + 1)
    below("height", height, MAX_SIZE + 1)
    not_negative(samples=samples)
    level = Level(internal, (width, height, 1), granted_samples(samples))
    if renderbuffer.level is None or not renderbuffer.level.is_like(level):
        level.allocate()
        renderbuffer.level = level
        ctx.images.redefined()


@entry
def glRenderbufferStorage(
    ctx: Context, target: int, internalformat: int, width: int, height: int
) -> None:
    glRenderbufferStorageMultisample(ctx, target, 0, internalformat, width, height)


VALUES[GL.RENDERBUFFER_BINDING] = lambda ctx: name_or_zero(ctx.images.renderbuffer)
constants({GL.MAX_RENDERBUFFER_SIZE: MAX_SIZE, GL.MAX_SAMPLES: MAX_SAMPLES})
