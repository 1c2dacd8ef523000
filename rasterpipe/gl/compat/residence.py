"""Texture residence and priority, which mean nothing where all memory is alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.registry import entry
from rasterpipe.gl.errors import invalid_value
from rasterpipe.gl.translate import clamp

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


@entry
def glAreTexturesResident(ctx: Context, count: int, names: int, results: int) -> bool:
    for name in memory.read(names, "I", count):
        if name not in ctx.images.textures.objects:
            raise invalid_value(f"{name} does not name a texture; bind it first")
    return True


@entry
def glPrioritizeTextures(ctx: Context, count: int, names: int, priorities: int) -> None:
    pairs = zip(memory.read(names, "I", count), memory.read(priorities, "f", count), strict=True)
    for name, priority in pairs:
        if texture := ctx.images.textures.objects.get(name):
            texture.parameters[GL.TEXTURE_PRIORITY] = clamp(priority)
