"""Sync objects. Making one finishes the queued work, so a wait is over at once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import choose, invalid_enum, invalid_value, not_negative
from rasterpipe.gl.names import Named
from rasterpipe.gl.registry import constants, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context


class Sync(Named):
    """A fence. The work before it is done when it is made."""


def find_sync(ctx: Context, name: int) -> Sync:
    if name not in ctx.shared.syncs.objects:
        raise invalid_value(f"{name:#x} is not a sync object; use one from glFenceSync")
    return ctx.shared.syncs.objects[name]


@entry
def glFenceSync(ctx: Context, condition: int, flags: int) -> int:
    if condition != GL.SYNC_GPU_COMMANDS_COMPLETE:
        raise invalid_enum("condition", condition, [GL.SYNC_GPU_COMMANDS_COMPLETE])
    if flags:
        raise invalid_value(f"flags is {flags:#x}; it must be 0")
    ctx.queue.flush()
    return ctx.shared.syncs.obtain(ctx.shared.syncs.reserve(), Sync).name


@entry
def glIsSync(ctx: Context, name: int) -> bool:
    return name in ctx.shared.syncs.objects


@entry
def glDeleteSync(ctx: Context, name: int) -> None:
    if name:
        del ctx.shared.syncs.objects[find_sync(ctx, name).name]


@entry
def glClientWaitSync(ctx: Context, name: int, flags: int, timeout: int) -> int:
    find_sync(ctx, name)
    if flags & ~GL.SYNC_FLUSH_COMMANDS_BIT:
        raise invalid_value(f"flags is {flags:#x}; use 0 or GL_SYNC_FLUSH_COMMANDS_BIT")
    return GL.ALREADY_SIGNALED


@entry
def glWaitSync(ctx: Context, name: int, flags: int, timeout: int) -> None:
    find_sync(ctx, name)
    if flags or timeout != GL.TIMEOUT_IGNORED:
        raise invalid_value("flags must be 0, and timeout GL_TIMEOUT_IGNORED")


@entry
def glGetSynciv(
    ctx: Context, name: int, parameter: int, room: int, length: int, output: int
) -> None:
    find_sync(ctx, name)
    parameters = {
        GL.OBJECT_TYPE: GL.SYNC_FENCE,
        GL.SYNC_STATUS: GL.SIGNALED,
        GL.SYNC_CONDITION: GL.SYNC_GPU_COMMANDS_COMPLETE,
        GL.SYNC_FLAGS: 0,
    }
    value = choose("pname", parameter, parameters)
    not_negative(count=room)
    memory.write(output, "i", *[value][:room])
    memory.write(length, "i", min(room, 1))


constants({GL.MAX_SERVER_WAIT_TIMEOUT: 0})
