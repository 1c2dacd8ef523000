"""Generating a texture's smaller levels from its base level."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.device import blits
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import choose, invalid_operation, name_of
from rasterpipe.gl.images.define import define
from rasterpipe.gl.images.levels import ORIGIN, Level
from rasterpipe.gl.images.textures import KINDS, Kind
from rasterpipe.gl.registry import entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_TARGETS = {target: kind for target, kind in KINDS.items() if kind.levels > 1}


@entry
def glGenerateMipmap(ctx: Context, target: int) -> None:
    kind = choose("target", target, _TARGETS)
    texture = ctx.images.texture(target)
    numbers = texture.level_range()
    base = texture.whole_level(numbers.start)
    if base is None and (kind.faces > 1 or (0, numbers.start) not in texture.levels):
        raise invalid_operation("the base level has no image, or faces that differ; define it")
    if base is None:
        return
    if base.internal.is_integer or base.internal.format.names == "ds":
        raise invalid_operation(
            f"{name_of(base.internal.name)} cannot be filtered; upload each level yourself"
        )
    above = base.image
    for steps, number in enumerate(numbers[1:], 1):
        size = kind.shrunk(base.size, steps)
        faces = [
            define(ctx, texture, face, number, Level(base.internal, size))
            for face in range(kind.faces)
        ]
        image = faces[0].image
        assert above is not None and image is not None
        blits.shrink(above, image)
        for level in faces:
            level.written(ORIGIN, size)
        above = image


def follow_base(ctx: Context, kind: Kind, number: int) -> None:
    """Do what GL_GENERATE_MIPMAP asks for, now that a level has changed."""
    texture = ctx.images.texture(kind.target)
    if texture.parameters[GL.GENERATE_MIPMAP] and number == texture.level_range().start:
        base = texture.whole_level(number)
        if base is not None and kind.target in _TARGETS:
            glGenerateMipmap(ctx, kind.target)
