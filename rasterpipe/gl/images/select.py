"""Choosing which colour buffers are drawn into and read from."""

from __future__ import annotations

import struct
from functools import partial
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, invalid_enum, invalid_operation, name_of
from rasterpipe.gl.images.attach import ALL_COLOR_POINTS
from rasterpipe.gl.images.framebuffers import COLOR_POINTS, Framebuffer
from rasterpipe.gl.registry import VALUES, constants, entry
from rasterpipe.limits import MAX_DRAW_BUFFERS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_LISTS = [struct.Struct(f"{n}I") for n in range(MAX_DRAW_BUFFERS + 1)]
_SEVERAL = (GL.FRONT, GL.LEFT, GL.RIGHT, GL.FRONT_AND_BACK)  # Names for more than one buffer.
_RIGHT = (GL.RIGHT, GL.FRONT_RIGHT, GL.BACK_RIGHT)
_WINDOW_BUFFERS = (*_SEVERAL, *_RIGHT, GL.BACK, GL.FRONT_LEFT, GL.BACK_LEFT)


def _check(framebuffer: Framebuffer, buffer: int) -> None:
    if buffer == GL.NONE or (framebuffer.name and buffer in COLOR_POINTS):
        return
    if buffer not in _WINDOW_BUFFERS and buffer not in ALL_COLOR_POINTS:
        raise invalid_enum("the buffer", buffer)
    if framebuffer.name:
        raise invalid_operation(
            f"a framebuffer object has no {name_of(buffer)}; "
            f"use GL_COLOR_ATTACHMENT0 to GL_COLOR_ATTACHMENT{len(COLOR_POINTS) - 1}"
        )
    if buffer in ALL_COLOR_POINTS or buffer in _RIGHT:
        raise invalid_operation(f"the default framebuffer has no {name_of(buffer)}; use GL_BACK")


def _draw_into(ctx: Context, buffers: tuple[int, ...]) -> None:
    framebuffer = ctx.images.draw_framebuffer
    if buffers != framebuffer.draw_buffers:
        for buffer in buffers:
            _check(framebuffer, buffer)
        points = [framebuffer.point(buffer) for buffer in buffers if buffer != GL.NONE]
        if len(set(points)) < len(points):
            raise invalid_operation("a buffer is listed twice; list each at most once")
        framebuffer.draw_buffers = buffers
        ctx.images.rearranged(framebuffer)


@entry
def glDrawBuffer(ctx: Context, buffer: int) -> None:
    _draw_into(ctx, (buffer,))


@entry
def glDrawBuffers(ctx: Context, n: int, pointer: int) -> None:
    below("n", n, MAX_DRAW_BUFFERS + 1)
    buffers = _LISTS[n].unpack(memory.view(pointer, 4 * n))
    for buffer in buffers:
        if buffer in _SEVERAL or (buffer == GL.BACK and ctx.images.draw_framebuffer.name):
            raise invalid_enum("in a list, a buffer", buffer)
    _draw_into(ctx, buffers)


@entry
def glReadBuffer(ctx: Context, buffer: int) -> None:
    framebuffer = ctx.images.read_framebuffer
    if buffer != framebuffer.read_buffer:
        _check(framebuffer, buffer)
        framebuffer.read_buffer = buffer
        ctx.images.rearranged(framebuffer)


def _draw_buffer(slot: int, ctx: Context) -> int:
    buffers = ctx.images.draw_framebuffer.draw_buffers
    return buffers[slot] if slot < len(buffers) else GL.NONE


VALUES.update({GL.DRAW_BUFFER0 + i: partial(_draw_buffer, i) for i in range(MAX_DRAW_BUFFERS)})
VALUES[GL.DRAW_BUFFER] = VALUES[GL.DRAW_BUFFER0]
VALUES[GL.READ_BUFFER] = lambda ctx: ctx.images.read_framebuffer.read_buffer
constants({GL.DOUBLEBUFFER: False, GL.STEREO: False})
