"""Giving textures their images: the checks that all such calls share, and those with no data."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING

from rasterpipe.device.pixels import Size
from rasterpipe.device.storage import MAX_IMAGE_BYTES
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import (
    choose,
    invalid_enum,
    invalid_operation,
    invalid_value,
    name_of,
    not_negative,
)
from rasterpipe.gl.images.internal import RENDERBUFFER_FORMATS, Internal, texture_formats
from rasterpipe.gl.images.levels import (
    MAX_3D_SIZE,
    MAX_LAYERS,
    MAX_SAMPLES,
    MAX_SIZE,
    Level,
    granted_samples,
)
from rasterpipe.gl.images.textures import IMAGE_TARGETS, KINDS, PROXY_TARGETS, Kind, Texture
from rasterpipe.gl.registry import ENTRIES, constants

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_UNUSED_AXIS = {"origin": 0, "size": 1}


@cache
def targets(dimensions: int, proxies: bool = False) -> Mapping[int, tuple[Kind, int]]:
    """Return the targets, with their kinds and faces, of the calls that take pixels."""
    return {
        target: (kind, face)
        for target, (kind, face) in (IMAGE_TARGETS | (PROXY_TARGETS if proxies else {})).items()
        if kind.dimensions == dimensions and kind.dimension not in ("Buffer", "2DMS")
    }


def family(
    pattern: str, function: Callable[..., None], *roles: str, forms: Sequence[int] = (1, 2, 3)
) -> None:
    """Declare the 1D, 2D and 3D forms of a call, whose `function` takes that number first.

    `roles` describe the leading parameters after the target. "origin" and "size" stand for one
    number an axis, and are passed on as a tuple of three.
    """

    def call(dimensions: int, ctx: Context, target: int, *given: int) -> None:
        arguments: list[object] = []
        for role in roles:
            if role in _UNUSED_AXIS:
                arguments.append(given[:dimensions] + (_UNUSED_AXIS[role],) * (3 - dimensions))
                given = given[dimensions:]
            else:
                arguments.append(given[0])
                given = given[1:]
        function(dimensions, ctx, target, *arguments, *given)

    ENTRIES.update({pattern.format(form): partial(call, form) for form in forms})


def check_format(kind: Kind, internal: Internal) -> None:
    """Refuse a format that this kind of texture cannot have."""
    if kind.dimension == "3D" and (internal.compressed or not internal.is_color):
        raise invalid_operation(
            f"a 3D texture cannot have the format {name_of(internal.name)}; use a 2D array"
        )
    if internal.compressed and kind.dimension not in ("2D", "Cube"):
        choices = (GL.TEXTURE_2D, GL.TEXTURE_2D_ARRAY, GL.TEXTURE_CUBE_MAP)
        raise invalid_enum("for a compressed format, target", kind.target, choices)


def check_shape(kind: Kind, number: int, size: Size, border: int = 0) -> None:
    kind.check_level(number)
    not_negative(width=size[0], height=size[1], depth=size[2])
    if border:
        raise invalid_value(f"border is {border}; it must be 0")


def _objection(kind: Kind, number: int, size: Size) -> str | None:
    largest = kind.largest(number)[: kind.dimensions]
    if any(side > limit for side, limit in zip(size, largest, strict=False)):
        return f"the size {size[: kind.dimensions]} is too large; the limit is {largest}"
    if kind.dimension == "Cube" and size[0] != size[1]:
        return f"a cube's face is {size[0]}x{size[1]}; it must be square"
    return None


def try_proxy(ctx: Context, kind: Kind, number: int, level: Level) -> None:
    """Record the image if a real one like it could be made, and forget the old one if not."""
    levels = ctx.images.proxies.setdefault(kind.proxy, {})
    texels = math.prod(level.size) * kind.faces * max(level.samples, 1)
    too_large = texels * level.internal.format.size > MAX_IMAGE_BYTES
    if too_large or level.samples > MAX_SAMPLES or _objection(kind, number, level.size):
        levels.pop(number, None)
    else:
        levels[number] = level


def definable(ctx: Context, kind: Kind, number: int, size: Size) -> Texture:
    """Return the bound texture, if it may get an image of this size."""
    if objection := _objection(kind, number, size):
        raise invalid_value(objection)
    texture = ctx.images.texture(kind.target)
    if texture.immutable_levels:
        raise invalid_operation("glTexStorage fixed this texture's images; use glTexSubImage")
    return texture


def define(ctx: Context, texture: Texture, face: int, number: int, level: Level) -> Level:
    placed = texture.define(face, number, level)
    if placed is level:
        ctx.images.redefined()
    return placed


def existing(ctx: Context, kind: Kind, face: int, number: int) -> Level:
    kind.check_level(number)
    level = ctx.images.texture(kind.target).levels.get((face, number))
    if level is None:
        raise invalid_operation(f"level {number} has no image; define it with glTexImage first")
    return level


def _multisample(
    dimensions: int,
    ctx: Context,
    target: int,
    samples: int,
    internalformat: int,
    size: Size,
    fixed_locations: int,
) -> None:
    kind = KINDS[(GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_2D_MULTISAMPLE_ARRAY)[dimensions - 2]]
    if target not in (kind.target, kind.proxy):
        raise invalid_enum("target", target, (kind.target, kind.proxy))
    if samples < 1:
        raise invalid_value(f"samples is {samples}; it must be at least 1")
    internal = choose("internalformat", internalformat, RENDERBUFFER_FORMATS)
    if internal.format.names == "s":
        raise invalid_enum("internalformat", internalformat, [GL.DEPTH24_STENCIL8])
    check_shape(kind, 0, size)
    if target != kind.proxy or samples <= MAX_SAMPLES:
        samples = granted_samples(samples)
    level = Level(internal, size, samples, bool(fixed_locations))
    if target == kind.proxy:
        try_proxy(ctx, kind, 0, level)
    else:
        define(ctx, definable(ctx, kind, 0, size), 0, 0, level)


def _storage(
    dimensions: int, ctx: Context, target: int, count: int, internalformat: int, size: Size
) -> None:
    kinds = {kind.target: kind for kind, _ in targets(dimensions).values()}
    kind = choose("target", target, kinds | {kind.proxy: kind for kind in kinds.values()})
    internal = texture_formats(ctx.core).get(internalformat)
    if internal is None or not internal.sized:
        raise invalid_enum("internalformat, which must be sized,", internalformat)
    if min(count, *size) < 1:
        raise invalid_value("levels and every side must be at least 1")
    check_format(kind, internal)
    if count > kind.chain_length(size):
        raise invalid_operation(f"this size has {kind.chain_length(size)} levels, not {count}")
    sizes = [kind.shrunk(size, number) for number in range(count)]
    if target == kind.proxy:
        ctx.images.proxies.pop(target, None)
        for number in range(0 if _objection(kind, 0, size) else count):
            try_proxy(ctx, kind, number, Level(internal, sizes[number]))
        return
    texture = definable(ctx, kind, 0, size)
    if texture.name == 0:
        raise invalid_operation("the default texture cannot be made immutable; bind another")
    fresh = Texture(texture.name, kind)  # So that running out of memory changes nothing.
    for number in range(count):
        for face in range(kind.faces):
            fresh.define(face, number, Level(internal, sizes[number]))
    texture.levels, texture.immutable_levels = fresh.levels, count
    texture.changed()
    ctx.images.redefined()


family("glTexStorage{}D", _storage, "levels", "internalformat", "size")
family("glTexImage{}DMultisample", _multisample, "samples", "internalformat", "size", forms=(2, 3))

constants(
    {
        GL.MAX_TEXTURE_SIZE: MAX_SIZE,
        GL.MAX_CUBE_MAP_TEXTURE_SIZE: MAX_SIZE,
        GL.MAX_RECTANGLE_TEXTURE_SIZE: MAX_SIZE,
        GL.MAX_3D_TEXTURE_SIZE: MAX_3D_SIZE,
        GL.MAX_ARRAY_TEXTURE_LAYERS: MAX_LAYERS,
        GL.MAX_COLOR_TEXTURE_SAMPLES: MAX_SAMPLES,
        GL.MAX_DEPTH_TEXTURE_SAMPLES: MAX_SAMPLES,
        GL.MAX_INTEGER_SAMPLES: MAX_SAMPLES,
    }
)
