"""The older queries for the depth of the draw framebuffer's channels."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.registry import VALUES
from rasterpipe.gl.images.framebuffers import Incomplete

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_QUERIES = GL.RED_BITS, GL.GREEN_BITS, GL.BLUE_BITS, GL.ALPHA_BITS, GL.DEPTH_BITS, GL.STENCIL_BITS


def _bits(name: str, ctx: Context) -> int:
    try:
        setup = ctx.images.complete(ctx.images.draw_framebuffer)
    except Incomplete:
        return 0
    color = next(filter(None, setup.colors), setup.read)
    plane = {"d": setup.depth, "s": setup.stencil}.get(name, color)
    channel = plane.image.format.channel(name) if plane else None
    return channel.bits if channel else 0


VALUES.update({query: partial(_bits, name) for query, name in zip(_QUERIES, "rgbads", strict=True)})
