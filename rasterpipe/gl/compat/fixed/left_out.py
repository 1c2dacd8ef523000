"""The parts of the compatibility profile that are refused, each by name."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.registry import ENTRIES, constants, entry
from rasterpipe.gl.errors import invalid_operation, one_of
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
}
LEFT_OUT_SWITCHES = {
    **dict.fromkeys(range(GL.MAP1_COLOR_4, GL.MAP1_VERTEX_4 + 1), _EVALUATORS),
    **dict.fromkeys(range(GL.MAP2_COLOR_4, GL.MAP2_VERTEX_4 + 1), _EVALUATORS),
}


@entry
def glRenderMode(ctx: Context, mode: int) -> int:
    if one_of("mode", mode, (GL.RENDER, GL.SELECT, GL.FEEDBACK)) != GL.RENDER:
        raise invalid_operation(_SELECTION if mode == GL.SELECT else _FEEDBACK)
    return 0


def _do_nothing(ctx: Context, *arguments: float) -> None:
    """These only matter in a mode, or to a buffer, that no context has."""


for _message, _parts in _CALLS.items():
    ENTRIES.update({name: refusal(_message) for name in REMOVED if any(p in name for p in _parts)})
for _name in ("InitNames", "LoadName", "PushName", "PopName", "PassThrough", "ClearAccum"):
    ENTRIES[f"gl{_name}"] = _do_nothing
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
        **dict.fromkeys(range(GL.ACCUM_RED_BITS, GL.ACCUM_ALPHA_BITS + 1), 0),
    }
)
