"""What glEnable and glDisable switch, and primitive restart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import below, invalid_enum
from rasterpipe.gl.fixed import change_item, declare_per_buffer, update_window
from rasterpipe.gl.registry import VALUES, entry
from rasterpipe.limits import MAX_CLIP_DISTANCES, MAX_DRAW_BUFFERS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_RESTART = {GL.PRIMITIVE_RESTART, GL.PRIMITIVE_RESTART_FIXED_INDEX}
_DEBUG = {GL.DEBUG_OUTPUT, GL.DEBUG_OUTPUT_SYNCHRONOUS}

# Those in `Context.enabled`. Blending is not, since each draw buffer has a switch of its own.
SWITCHES = {
    *range(GL.CLIP_DISTANCE0, GL.CLIP_DISTANCE0 + MAX_CLIP_DISTANCES),
    *_RESTART,
    *_DEBUG,
    GL.COLOR_LOGIC_OP,
    GL.CULL_FACE,
    GL.DEPTH_CLAMP,
    GL.DEPTH_TEST,
    GL.DITHER,
    GL.FRAMEBUFFER_SRGB,
    GL.LINE_SMOOTH,
    GL.MULTISAMPLE,
    GL.POLYGON_OFFSET_FILL,
    GL.POLYGON_OFFSET_LINE,
    GL.POLYGON_OFFSET_POINT,
    GL.POLYGON_SMOOTH,
    GL.PROGRAM_POINT_SIZE,
    GL.RASTERIZER_DISCARD,
    GL.SAMPLE_ALPHA_TO_COVERAGE,
    GL.SAMPLE_ALPHA_TO_ONE,
    GL.SAMPLE_COVERAGE,
    GL.SAMPLE_MASK,
    GL.SCISSOR_TEST,
    GL.STENCIL_TEST,
    GL.TEXTURE_CUBE_MAP_SEAMLESS,
}


def _update_restart(ctx: Context) -> None:
    for size in ctx.restart:
        largest = (1 << 8 * size) - 1
        if GL.PRIMITIVE_RESTART_FIXED_INDEX in ctx.enabled:
            ctx.restart[size] = largest
        elif GL.PRIMITIVE_RESTART in ctx.enabled and ctx.fixed.restart_index <= largest:
            ctx.restart[size] = ctx.fixed.restart_index
        else:
            ctx.restart[size] = None


def _flip(ctx: Context, switch: int) -> None:
    if switch not in SWITCHES:
        raise invalid_enum("cap", switch)
    ctx.enabled ^= {switch}
    ctx.pipelines = None
    if switch == GL.SCISSOR_TEST:
        update_window(ctx)
    elif switch in _RESTART:
        _update_restart(ctx)
    elif switch == GL.TEXTURE_CUBE_MAP_SEAMLESS:
        ctx.shared.objects_changed()
    elif switch == GL.DEBUG_OUTPUT:
        ctx.debug.output = switch in ctx.enabled
    elif switch == GL.POLYGON_SMOOTH and switch in ctx.enabled:
        ctx.debug.warn(
            "GL_POLYGON_SMOOTH has no effect in rasterpipe, as in llvmpipe; "
            "for smooth edges, draw into a multisampled framebuffer"
        )


@entry
def glEnable(ctx: Context, switch: int) -> None:
    if switch == GL.BLEND:
        change_item(ctx, "blending", None, True)
    elif switch not in ctx.enabled:
        _flip(ctx, switch)


@entry
def glDisable(ctx: Context, switch: int) -> None:
    if switch == GL.BLEND:
        change_item(ctx, "blending", None, False)
    elif switch in ctx.enabled or switch not in SWITCHES:
        _flip(ctx, switch)


@entry
def glIsEnabled(ctx: Context, switch: int) -> bool:
    if switch == GL.BLEND:
        return ctx.fixed.blending[0]
    if switch not in SWITCHES:
        raise invalid_enum("cap", switch)
    return switch in ctx.enabled


def _check_indexed(switch: int, index: int) -> None:
    if switch != GL.BLEND:
        raise invalid_enum("target", switch, [GL.BLEND])
    below("index", index, MAX_DRAW_BUFFERS)


@entry
def glEnablei(ctx: Context, switch: int, index: int) -> None:
    _check_indexed(switch, index)
    change_item(ctx, "blending", index, True)


@entry
def glDisablei(ctx: Context, switch: int, index: int) -> None:
    _check_indexed(switch, index)
    change_item(ctx, "blending", index, False)


@entry
def glIsEnabledi(ctx: Context, switch: int, index: int) -> bool:
    _check_indexed(switch, index)
    return ctx.fixed.blending[index]


@entry
def glPrimitiveRestartIndex(ctx: Context, index: int) -> None:
    ctx.fixed.restart_index = index
    _update_restart(ctx)


def _declare_value(switch: int) -> None:
    VALUES[switch] = lambda ctx: switch in ctx.enabled


for _switch in SWITCHES:
    _declare_value(_switch)
declare_per_buffer(GL.BLEND, "blending", bool)
