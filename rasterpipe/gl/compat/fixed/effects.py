"""Fog, the alpha test, clip planes, point sizes, stipples, colour clamping and hints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rasterpipe.gl import enums as GL
from rasterpipe.gl import fixed as core
from rasterpipe.gl import memory
from rasterpipe.gl.compat.fixed.maths import floats, plane_in_eye_space
from rasterpipe.gl.compat.fixed.parameters import (
    FRAGMENT_COLOR,
    ZERO,
    Parameter,
    choice,
    declare_setters,
    declare_state,
)
from rasterpipe.gl.compat.fixed.state import CODE, OTHER, declare
from rasterpipe.gl.compat.registry import VALUES, constants, entry
from rasterpipe.gl.errors import one_of
from rasterpipe.gl.registry import ENTRIES as CORE_ENTRIES
from rasterpipe.gl.translate import COMPARISONS
from rasterpipe.limits import MAX_CLIP_DISTANCES, MAX_WIDTH

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

CLIP_PLANES = range(GL.CLIP_PLANE0, GL.CLIP_PLANE0 + MAX_CLIP_DISTANCES)
UNATTENUATED = (1.0, 0.0, 0.0)

_FOG = {
    GL.FOG_MODE: choice(GL.EXP, GL.EXP2, GL.LINEAR),
    GL.FOG_COORD_SRC: choice(GL.FRAGMENT_DEPTH, GL.FOG_COORD),
    GL.FOG_COLOR: FRAGMENT_COLOR,
    GL.FOG_DENSITY: Parameter(1.0, low=0),
    GL.FOG_START: Parameter(0.0),
    GL.FOG_END: Parameter(1.0),
    GL.FOG_INDEX: Parameter(0.0),
}
_POINT = {
    GL.POINT_SIZE_MIN: Parameter(0.0, low=0),
    GL.POINT_SIZE_MAX: Parameter(MAX_WIDTH, low=0),
    GL.POINT_DISTANCE_ATTENUATION: Parameter(UNATTENUATED, OTHER | CODE),
}
_CORE_POINT = dict.fromkeys(
    (GL.POINT_FADE_THRESHOLD_SIZE, GL.POINT_SPRITE_COORD_ORIGIN), Parameter(0.0)
)
_CLAMPS = (GL.TRUE, GL.FALSE, GL.FIXED_ONLY)
HINTS = dict.fromkeys(
    (GL.PERSPECTIVE_CORRECTION_HINT, GL.POINT_SMOOTH_HINT, GL.FOG_HINT, GL.GENERATE_MIPMAP_HINT),
    Parameter(GL.DONT_CARE, 0, (GL.FASTEST, GL.NICEST, GL.DONT_CARE)),
)

_store_hint = declare_state(HINTS, GL.HINT_BIT)
_store_attenuation = declare_state(_POINT, GL.POINT_BIT)
declare_state({GL.CLAMP_VERTEX_COLOR: Parameter(GL.TRUE)}, GL.LIGHTING_BIT)
declare_state(
    {GL.CLAMP_FRAGMENT_COLOR: Parameter(GL.FIXED_ONLY), GL.ALPHA_TEST_FUNC: Parameter(GL.ALWAYS)},
    GL.COLOR_BUFFER_BIT,
)
declare_state(
    {GL.LINE_STIPPLE_PATTERN: Parameter(0xFFFF), GL.LINE_STIPPLE_REPEAT: Parameter(1)},
    GL.LINE_BIT,
)
declare(GL.ALPHA_TEST_REF, 0.0, GL.COLOR_BUFFER_BIT)
for _plane in CLIP_PLANES:
    declare(_plane, ZERO, GL.TRANSFORM_BIT)
VALUES[GL.ALPHA_TEST_REF] = lambda ctx: FRAGMENT_COLOR.shown(
    ctx, [ctx.compat.fixed.values[GL.ALPHA_TEST_REF]]
)


@entry
def glAlphaFunc(ctx: Context, function: int, reference: float) -> None:
    state = ctx.compat.fixed
    state.set(GL.ALPHA_TEST_FUNC, one_of("func", function, COMPARISONS), CODE)
    state.set(GL.ALPHA_TEST_REF, reference, OTHER)


@entry
def glClipPlane(ctx: Context, plane: int, equation: int) -> None:
    state, given = ctx.compat.fixed, floats(memory.read(equation, "d", 4))
    one_of("plane", plane, CLIP_PLANES)
    state.set(plane, plane_in_eye_space(state.modelview.top, given), OTHER)


@entry
def glGetClipPlane(ctx: Context, plane: int, equation: int) -> None:
    memory.write(equation, "d", *ctx.compat.fixed.values[one_of("plane", plane, CLIP_PLANES)])


@entry
def glLineStipple(ctx: Context, factor: int, pattern: int) -> None:
    state = ctx.compat.fixed
    state.set(GL.LINE_STIPPLE_REPEAT, min(max(factor, 1), 256), OTHER)
    state.set(GL.LINE_STIPPLE_PATTERN, pattern, OTHER)


@entry
def glClampColor(ctx: Context, target: int, clamp: int) -> None:
    if target in (GL.CLAMP_VERTEX_COLOR, GL.CLAMP_FRAGMENT_COLOR):
        ctx.compat.fixed.set(target, one_of("clamp", clamp, _CLAMPS), CODE)
    else:
        CORE_ENTRIES["glClampColor"](ctx, target, clamp)


@entry
def glHint(ctx: Context, target: int, mode: int) -> None:
    if target in HINTS:
        _store_hint(ctx, target, one_of("mode", mode, HINTS[target].choices))
    else:
        core.glHint(ctx, target, mode)


def _store_point(ctx: Context, name: int, value: Any) -> None:
    (_store_attenuation if name in _POINT else core.glPointParameterf)(ctx, name, value)
    values = ctx.compat.fixed.values
    core.change(ctx, "point_size_range", (values[GL.POINT_SIZE_MIN], values[GL.POINT_SIZE_MAX]))


declare_setters("glFog", _FOG, declare_state(_FOG, GL.FOG_BIT))
declare_setters("glPointParameter", _POINT | _CORE_POINT, _store_point)
declare(GL.POINT_SIZE, (1.0, 1.0), 0)  # The core's size and fade threshold, as of the last draw.
constants({GL.ALIASED_POINT_SIZE_RANGE: (1.0, MAX_WIDTH)})
