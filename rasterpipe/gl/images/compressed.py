"""Textures given and returned as compressed blocks."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Size
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import choose, invalid_operation, invalid_value, name_of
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
from rasterpipe.gl.images.internal import COMPRESSED_FORMATS, Internal
from rasterpipe.gl.images.levels import ORIGIN, Level
from rasterpipe.gl.images.read import READABLE_TARGETS
from rasterpipe.gl.registry import constants, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


def _check_length(internal: Internal, size: Size, length: int) -> None:
    needed = math.prod(pixels.block_shape(internal.format, size))
    if length != needed:
        raise invalid_value(f"imageSize is {length}, but the blocks take {needed} bytes")


def _store(level: Level, origin: Size, size: Size, address: int) -> None:
    if address and 0 not in size:
        blocks = level.blocks_of(origin, size)
        blocks[...] = np.reshape(memory.view(address, blocks.size), blocks.shape)
        pixels.decompress(blocks, level.writable(origin, size))


def _image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    internalformat: int,
    size: Size,
    border: int,
    length: int,
    pointer: int,
) -> None:
    kind, face = choose("target", target, targets(dimensions, proxies=True))
    internal = choose("internalformat", internalformat, COMPRESSED_FORMATS)
    check_format(kind, internal)
    check_shape(kind, number, size, border)
    _check_length(internal, size, length)
    if target == kind.proxy:
        try_proxy(ctx, kind, number, Level(internal, size))
        return
    texture = definable(ctx, kind, number, size)
    address = ctx.images.unpack.address(ctx, pointer, length)
    _store(define(ctx, texture, face, number, Level(internal, size)), ORIGIN, size, address)


def _sub_image(
    dimensions: int,
    ctx: Context,
    target: int,
    number: int,
    origin: Size,
    size: Size,
    format: int,
    length: int,
    pointer: int,
) -> None:
    kind, face = choose("target", target, targets(dimensions))
    internal = choose("format", format, COMPRESSED_FORMATS)
    check_format(kind, internal)
    level = existing(ctx, kind, face, number)
    if level.internal is not internal:
        raise invalid_operation(f"the image is {name_of(level.internal.name)}; pass that format")
    level.check_box(origin, size)
    _check_length(internal, size, length)
    _store(level, origin, size, ctx.images.unpack.address(ctx, pointer, length))


@entry
def glGetCompressedTexImage(ctx: Context, target: int, number: int, pointer: int) -> None:
    level = existing(ctx, *choose("target", target, READABLE_TARGETS), number)
    if not level.internal.compressed:
        raise invalid_operation("the image is not compressed; read it with glGetTexImage")
    if level.blocks is not None:
        address = ctx.images.pack.address(ctx, pointer, level.blocks.size)
        memory.view(address, level.blocks.size)[:] = level.blocks.tobytes()


family("glCompressedTexImage{}D", _image, "level", "internalformat", "size")
family("glCompressedTexSubImage{}D", _sub_image, "level", "origin", "size")

# This list is for general-purpose formats, and the specification keeps RGTC off it.
constants({GL.NUM_COMPRESSED_TEXTURE_FORMATS: 0, GL.COMPRESSED_TEXTURE_FORMATS: ()})
