"""Filling textures from the client's memory, and from the read framebuffer."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels, Size
from rasterpipe.gl.errors import choose, invalid_operation, invalid_value, name_of
from rasterpipe.gl.images.adjust import adjusted
from rasterpipe.gl.images.client import (
    ClientFormat,
    client_format,
    content_of,
    mismatch,
    unpacked,
)
from rasterpipe.gl.images.define import (
    check_format,
    check_shape,
    definable,
    define,
    existing,
    family,
    targets,
    try_proxy,
)
from rasterpipe.gl.images.framebuffers import Plane, Setup
from rasterpipe.gl.images.internal import Internal, fitted_to_data, texture_formats
from rasterpipe.gl.images.levels import ORIGIN, Level
from rasterpipe.gl.images.mipmaps import follow_base

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


def _client(ctx: Context, internal: Internal, format: int, type: int) -> ClientFormat:
    client, content = client_format(format, type, not ctx.core), content_of(internal.format)
    if client.content != content and {client.content, content} != {"d", "ds"}:
        raise mismatch(format, content, name_of(internal.name))
    return client


def _write(level: Level, origin: Size, size: Size, source: Pixels) -> None:
    stored = level.internal.format
    keep = "s" if stored.names == "ds" and source.format.names == "d" else ""
    clamp = stored.names[0] == "d" and source.format.channels[0].kind in ("float", "snorm")
    destination = level.writable(origin, size, keep=bool(keep))
    pixels.transfer(source, destination, size, keep, clamp)
    level.written(origin, size)


def _unpack(
    ctx: Context, level: Level, origin: Size, size: Size, client: ClientFormat, source: Pixels
) -> None:
    source, _swapped = unpacked(ctx.images.unpack, client, source, size)
    source, _floats = adjusted(ctx, source, size)
    _write(level, origin, size, source)


def _image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    internalformat: int,
    size: Size,
    border: int,
    format: int,
    type: int,
    pointer: int,
) -> None:
    kind, face = choose("target", target, targets(dimensions, proxies=True))
    check_shape(kind, number, size, border)
    client_format(format, type, not ctx.core)
    if internalformat not in texture_formats(ctx.core):
        raise invalid_value(
            f"internalformat cannot be {name_of(internalformat)}; use one such as GL_RGBA8"
        )
    internal = texture_formats(ctx.core)[internalformat]
    client = _client(ctx, internal, format, type)
    check_format(kind, internal)
    internal = fitted_to_data(internal, format, type)
    if target == kind.proxy:
        try_proxy(ctx, kind, number, Level(internal, size))
        return
    texture = definable(ctx, kind, number, size)
    source = ctx.images.unpack.locate(ctx, client, size, dimensions, pointer)
    above = texture.levels.get((face, number - 1))
    if above is not None and above.internal.name == internal.name:
        internal = above.internal  # Whatever the type of its data, so that the chain is complete.
    level = define(ctx, texture, face, number, Level(internal, size))
    if source is not None:
        _unpack(ctx, level, ORIGIN, size, client, source)
    follow_base(ctx, kind, number)


def _sub_image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    origin: Size,
    size: Size,
    format: int,
    type: int,
    pointer: int,
) -> None:
    kind, face = choose("target", target, targets(dimensions))
    level = existing(ctx, kind, face, number)
    client = _client(ctx, level.internal, format, type)
    level.check_box(origin, size)
    source = ctx.images.unpack.locate(ctx, client, size, dimensions, pointer)
    if source is not None:
        _unpack(ctx, level, origin, size, client, source)
        follow_base(ctx, kind, number)


def _copy_source(ctx: Context, internal: Internal) -> tuple[Setup, Plane]:
    setup, content = ctx.images.single_sampled_source(), content_of(internal.format)
    plane = setup.source(content)
    if plane.content != content and internal.is_color:
        raise invalid_operation(
            "integers are copied only to integers; choose a format like that of the read buffer"
        )
    return setup, plane


def _copy(
    ctx: Context, source: tuple[Setup, Plane], x: int, y: int, level: Level, to: Size, size: Size
) -> None:
    setup, plane = source
    left, bottom, width, height = setup.clip(x, y, size[0], size[1])
    if width <= 0 or height <= 0:
        return
    inside = (width, height, 1)
    box = pixels.readable(plane.image, left, bottom, plane.layer)
    if plane.image is level.image:
        copy = np.array(box.array(inside), order="C")
        box = pixels.tight(box.format, copy)
    box, _floats = adjusted(ctx, box, inside)
    destination = level.writable((to[0] + left - x, to[1] + bottom - y, to[2]), inside)
    pixels.transfer(box, destination, inside)
    level.written(to, size)


def _copy_image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    internalformat: int,
    x: int,
    y: int,
    size: Size,
    border: int,
) -> None:
    kind, face = choose("target", target, targets(dimensions))
    check_shape(kind, number, size, border)
    internal = choose("internalformat", internalformat, texture_formats(ctx.core))
    source = _copy_source(ctx, internal)
    check_format(kind, internal)
    level = define(ctx, definable(ctx, kind, number, size), face, number, Level(internal, size))
    _copy(ctx, source, x, y, level, ORIGIN, size)
    follow_base(ctx, kind, number)


def _copy_sub_image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    origin: Size,
    x: int,
    y: int,
    width: int,
    height: int = 1,
) -> None:
    kind, face = choose("target", target, targets(dimensions))
    level = existing(ctx, kind, face, number)
    source = _copy_source(ctx, level.internal)
    level.check_box(origin, (width, height, 1))
    _copy(ctx, source, x, y, level, origin, (width, height, 1))
    follow_base(ctx, kind, number)


family("glTexImage{}D", _image, "level", "internalformat", "size")
family("glTexSubImage{}D", _sub_image, "level", "origin", "size")
family("glCopyTexImage{}D", _copy_image, "level", "internalformat", "x", "y", "size", forms=(1, 2))
family("glCopyTexSubImage{}D", _copy_sub_image, "level", "origin")
