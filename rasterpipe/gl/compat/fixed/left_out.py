"""The parts of the compatibility profile that are refused by name, or that can have no effect."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.parameters import Parameter, declare_state
from rasterpipe.gl.compat.registry import ENTRIES, OTHER_SWITCHES, constants, entry
from rasterpipe.gl.errors import invalid_operation, one_of
from rasterpipe.gl.images import clears
from rasterpipe.gl.signatures import REMOVED
from rasterpipe.gl.unsupported import refusal

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_SELECTION = "selection is not supported; to pick, draw each object in a colour and read it back"
_FEEDBACK = "feedback mode is not supported; use transform feedback"
_EVALUATORS = "evaluators are not supported; work out the vertices, and draw those"
_ACCUMULATION = "there is no accumulation buffer; blend into a floating-point framebuffer"

# By parts of the calls' names.
_CALLS = {
    _SELECTION: ("glSelectBuffer",),
    _FEEDBACK: ("glFeedbackBuffer",),
    _EVALUATORS: ("glMap1", "glMap2", "glMapGrid", "glEval", "glGetMap"),
    _ACCUMULATION: ("glAccum",),
    "pixel maps are not supported; change the pixels beforehand": ("PixelMap",),
}
_EVALUATOR_SWITCHES = (
    *range(GL.MAP1_COLOR_4, GL.MAP1_VERTEX_4 + 1),
    *range(GL.MAP2_COLOR_4, GL.MAP2_VERTEX_4 + 1),
)
_store_index = declare_state(
    {GL.INDEX_CLEAR_VALUE: Parameter(0.0, 0), GL.INDEX_WRITEMASK: Parameter(-1, 0)},
    GL.COLOR_BUFFER_BIT,
)


@entry
def glRenderMode(ctx: Context, mode: int) -> int:
    if one_of("mode", mode, (GL.RENDER, GL.SELECT, GL.FEEDBACK)) != GL.RENDER:
        raise invalid_operation(_SELECTION if mode == GL.SELECT else _FEEDBACK)
    return 0


@entry
def glClear(ctx: Context, mask: int) -> None:
    """Clearing a buffer that is not there is no error."""
    clears.glClear(ctx, mask & ~GL.ACCUM_BUFFER_BIT)


@entry
def glClearIndex(ctx: Context, index: float) -> None:
    _store_index(ctx, GL.INDEX_CLEAR_VALUE, index)


@entry
def glIndexMask(ctx: Context, mask: int) -> None:
    _store_index(ctx, GL.INDEX_WRITEMASK, ctypes.c_int32(mask).value)


def _switch_evaluator(ctx: Context, name: int, on: bool) -> None:
    if on:
        raise invalid_operation(_EVALUATORS)


def _do_nothing(ctx: Context, *arguments: float) -> None:
    """These only matter in a mode, or to a buffer, that no context has."""


for _message, _parts in _CALLS.items():
    ENTRIES.update({name: refusal(_message) for name in REMOVED if any(p in name for p in _parts)})
for _name in ("InitNames", "LoadName", "PushName", "PopName", "PassThrough", "ClearAccum"):
    ENTRIES[f"gl{_name}"] = _do_nothing
OTHER_SWITCHES.update(dict.fromkeys(_EVALUATOR_SWITCHES, _switch_evaluator))
constants(
    {
        GL.RENDER_MODE: GL.RENDER,
        GL.RGBA_MODE: True,
        GL.INDEX_MODE: False,
        GL.INDEX_BITS: 0,
        GL.AUX_BUFFERS: 0,
        GL.NAME_STACK_DEPTH: 0,
        GL.MAX_NAME_STACK_DEPTH: 0,
        GL.MAX_EVAL_ORDER: 0,
        GL.MAX_PIXEL_MAP_TABLE: 0,
        **dict.fromkeys(_EVALUATOR_SWITCHES, False),
        **dict.fromkeys(range(GL.ACCUM_RED_BITS, GL.ACCUM_ALPHA_BITS + 1), 0),
    }
)
