"""Off-screen surfaces, which a context sees as framebuffer 0."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import fixed
from rasterpipe.gl.images.framebuffers import Attachment
from rasterpipe.gl.images.internal import RENDERBUFFER_FORMATS
from rasterpipe.gl.images.levels import Level
from rasterpipe.gl.images.renderbuffers import Renderbuffer

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_POINTS = {"r": GL.COLOR_ATTACHMENT0, "d": GL.DEPTH_ATTACHMENT, "s": GL.STENCIL_ATTACHMENT}


class Pbuffer:
    def __init__(self, size: tuple[int, int], color: int, depth: int | None, samples: int) -> None:
        self.size = size
        self.attachments: dict[int, Attachment] = {}
        stored = max(size[0], 1), max(size[1], 1), 1  # An empty surface is still complete.
        for format in filter(None, (color, depth)):
            renderbuffer = Renderbuffer(0)
            renderbuffer.level = level = Level(RENDERBUFFER_FORMATS[format], stored, samples)
            level.allocate()
            for channel in _POINTS.keys() & set(level.internal.format.names):
                self.attachments[_POINTS[channel]] = Attachment(renderbuffer)

    def release(self) -> None:
        """Free the memory now, although contexts that were current with it still refer to it."""
        for attachment in self.attachments.values():
            if attachment.level:
                attachment.level.image = None


def use(ctx: Context, draw: Pbuffer | None, read: Pbuffer | None) -> None:
    """Make surfaces the context's default framebuffer, or leave it with none."""
    images = ctx.images
    for framebuffer, pbuffer in ((images.default_draw, draw), (images.default_read, read)):
        attachments = pbuffer.attachments if pbuffer else {}
        if framebuffer.attachments is not attachments and (pbuffer or framebuffer.attachments):
            framebuffer.attachments = attachments
            framebuffer.setup = framebuffer.target = None
            images.rearranged(framebuffer)
    if draw and not images.has_had_surface:
        images.has_had_surface = True
        images.default_read.read_buffer = GL.BACK
        fixed.glViewport(ctx, 0, 0, *draw.size)
        fixed.glScissor(ctx, 0, 0, *draw.size)
