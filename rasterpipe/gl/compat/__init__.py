"""The compatibility profile, as a layer over the core.

| Module | Job |
|---|---|
| `registry` | where the others declare entry points, `glGet` values and extensions |
| `fixed` | fixed-function state, and the shaders that are generated from it |
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import get, tables, unsupported
from rasterpipe.gl.compat.fixed import Chooser, State
from rasterpipe.gl.compat.registry import ENTRIES, EXTENSIONS, VALUES, constants
from rasterpipe.gl.registry import VALUES as CORE_VALUES
from rasterpipe.gl.signatures import REMOVED

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

constants({GL.CONTEXT_PROFILE_MASK: GL.CONTEXT_COMPATIBILITY_PROFILE_BIT})

_MISSING = dict.fromkeys(REMOVED.difference(tables.CORE_FUNCTIONS), unsupported.LEFT_OUT)
TABLE = tables.changed(tables.CORE, _MISSING | ENTRIES)
_VALUES = CORE_VALUES | VALUES
_EXTENSIONS = sorted({"GL_ARB_compatibility", *get.EXTENSIONS, *EXTENSIONS})


class Compat:
    """The state that only this profile has."""

    def __init__(self, ctx: Context) -> None:
        self.fixed = State()
        chooser = Chooser(self.fixed)
        self.prepare, self.prepare_pixels = chooser.prepare, chooser.prepare_pixels


def attach(ctx: Context) -> None:
    ctx.core = False
    ctx.values, ctx.extensions = _VALUES, _EXTENSIONS
    ctx.compat = Compat(ctx)
