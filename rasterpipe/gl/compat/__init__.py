"""The compatibility profile, as a layer over the core.

| Module | Job |
|---|---|
| `registry` | where the others declare entry points, `glGet` values and switches |
| `fixed` | fixed-function state, and the shaders that are generated from it |
| `current`, `stream` | current values; glBegin and glEnd |
| `client_arrays`, `array_draws` | the fixed-function arrays, and draws from any arrays |
| `batches`, `meshes`, `primitives`, `drawing` | logged vertices to arrays, indices and draws |
| `lists`, `recording` | display lists, and the function tables that fill them |
| `raster`, `bitmaps`, `rectangles` | the raster position, and the pixels drawn there |
| `bit_rows` | how the bits of bitmaps and stipples lie in the client's memory |
| `promoted` | the old extensions' names for what OpenGL has now |
| `residence`, `bits` | texture priorities; the sizes of the framebuffer's channels |
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import get, tables
from rasterpipe.gl.compat import bits, current, promoted, recording, rectangles, residence  # noqa: F401
from rasterpipe.gl.compat.bitmaps import glyph_cache
from rasterpipe.gl.compat.client_arrays import ClientState
from rasterpipe.gl.compat.fixed import Chooser, State
from rasterpipe.gl.compat.lists import Draft, Lists
from rasterpipe.gl.compat.raster import Raster
from rasterpipe.gl.compat.registry import ENTRIES, VALUES, constants
from rasterpipe.gl.compat.stream import Stream
from rasterpipe.gl.registry import VALUES as CORE_VALUES

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

constants({GL.CONTEXT_PROFILE_MASK: GL.CONTEXT_COMPATIBILITY_PROFILE_BIT})

TABLE = tables.changed(tables.CORE, ENTRIES)
_VALUES = CORE_VALUES | VALUES
_EXTENSIONS = sorted({*get.EXTENSIONS, *promoted.EXTENSIONS})


class Compat:
    """The state that only this profile has."""

    def __init__(self, ctx: Context) -> None:
        self.fixed: State = State()
        self.prepare = Chooser(self.fixed).prepare
        self.current: bytearray = current.initial_values()
        self.client: ClientState = ClientState()
        self.raster: Raster = Raster()
        self.glyph_points = glyph_cache()
        self.zoom: tuple[float, float] = 1.0, 1.0
        self.stream = Stream()
        self.lists: Lists = Lists(ctx)
        self.draft: Draft | None = None
        self.log: bytearray | None = None  # The draft's or the stream's, if either takes vertices.

    def route(self, ctx: Context) -> None:
        """Send the client's calls to the open list, to the vertices held back, or straight on."""
        if self.draft is not None:
            self.log, table = self.draft.log, recording.compiling_table()
        elif self.stream.log:
            self.log, table = self.stream.log, recording.holding_table()
        else:
            self.log, table = None, TABLE
        ctx.use_table(table)


def attach(ctx: Context) -> None:
    ctx.core = False
    ctx.values, ctx.extensions = _VALUES, _EXTENSIONS
    ctx.compat = Compat(ctx)
    images = ctx.images
    shared = ctx.shared.buffers, images.textures, images.renderbuffers
    for names in (*shared, images.framebuffers, ctx.queries.names):
        names.takes_any = True
    for texture in images.default_textures.values():
        texture.parameters[GL.DEPTH_TEXTURE_MODE] = GL.LUMINANCE
