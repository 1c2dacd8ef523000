"""What glEnable and glDisable switch in this profile alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import switches as core
from rasterpipe.gl.compat.fixed.lighting import follow_color
from rasterpipe.gl.compat.fixed.state import LIGHTING, LIGHTS, SWITCHED, UNITS
from rasterpipe.gl.compat.registry import ENTRIES, OTHER_SWITCHES, VALUES, entry

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

# Where several are enabled in a unit, the earliest is used.
TARGETS = (GL.TEXTURE_CUBE_MAP, GL.TEXTURE_3D, GL.TEXTURE_RECTANGLE, GL.TEXTURE_2D, GL.TEXTURE_1D)
GENERATORS = range(GL.TEXTURE_GEN_S, GL.TEXTURE_GEN_Q + 1)
PER_UNIT = frozenset([*TARGETS, *GENERATORS])

# With the bit of glPushAttrib that saves each, besides GL_ENABLE_BIT.
SWITCHES = {
    **dict.fromkeys((GL.LIGHTING, GL.COLOR_MATERIAL, *LIGHTS), GL.LIGHTING_BIT),
    **dict.fromkeys((GL.NORMALIZE, GL.RESCALE_NORMAL), GL.TRANSFORM_BIT),
    **dict.fromkeys((GL.FOG, GL.COLOR_SUM), GL.FOG_BIT),
    **dict.fromkeys((GL.POINT_SMOOTH, GL.POINT_SPRITE), GL.POINT_BIT),
    **dict.fromkeys(PER_UNIT, GL.TEXTURE_BIT),
    GL.ALPHA_TEST: GL.COLOR_BUFFER_BIT,
    GL.INDEX_LOGIC_OP: GL.COLOR_BUFFER_BIT,  # Without effect on colours, by the specification.
    GL.AUTO_NORMAL: GL.EVAL_BIT,  # Likewise, without an evaluator.
    GL.LINE_STIPPLE: GL.LINE_BIT,
    GL.POLYGON_STIPPLE: GL.POLYGON_BIT,
    GL.VERTEX_PROGRAM_TWO_SIDE: GL.ENABLE_BIT,
}


def _switcher(on: bool, in_core: Callable[[Context, int], None]) -> Callable[[Context, int], None]:
    def switch(ctx: Context, name: int) -> None:
        if name not in SWITCHES:
            if name in OTHER_SWITCHES:
                OTHER_SWITCHES[name](ctx, name, on)
            else:
                in_core(ctx, name)
            return
        state = ctx.compat.fixed
        key: int | tuple[int, int] = name
        if name in PER_UNIT:
            key = name, ctx.images.active_unit
            if ctx.images.active_unit not in UNITS:  # Programs with shaders do this from habit.
                return
        if (key in state.switches) != on:
            if name == GL.COLOR_MATERIAL:
                follow_color(ctx)
            (state.switches.add if on else state.switches.remove)(key)
            if name in TARGETS:
                state.targets ^= {(name, ctx.images.active_unit)}
            state.changed |= LIGHTING if name in LIGHTS else SWITCHED

    return switch


ENTRIES["glEnable"] = _switcher(True, core.glEnable)
ENTRIES["glDisable"] = _switcher(False, core.glDisable)


@entry
def glIsEnabled(ctx: Context, name: int) -> bool:
    if name in SWITCHES:
        key = (name, ctx.images.active_unit) if name in PER_UNIT else name
        return key in ctx.compat.fixed.switches
    return bool(VALUES[name](ctx)) if name in OTHER_SWITCHES else core.glIsEnabled(ctx, name)


def _declare_value(name: int) -> None:
    VALUES[name] = lambda ctx: glIsEnabled(ctx, name)


for _name in SWITCHES:
    _declare_value(_name)
