"""glBegin and glEnd. What they enclose is logged, and drawn when some other call needs it to be."""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.batches import BEGIN, END, Batch, Form
from rasterpipe.gl.compat.current import EDGE_FLAG, POSITION, RECORD, assign
from rasterpipe.gl.compat.drawing import MOST_CARRIED, find_pipeline
from rasterpipe.gl.compat.primitives import LISTED, SEPARATE, check_mode
from rasterpipe.gl.compat.registry import ENTRIES, entry
from rasterpipe.gl.current import CODES
from rasterpipe.gl.errors import GLError, invalid_operation

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_MARK = struct.Struct("2I12x")
_BEGINS = {mode: _MARK.pack(BEGIN, mode) for mode in LISTED}
_END = _MARK.pack(END, 0)
_NOT_MARKS = bytes(range(BEGIN))
_LONGEST_LOG = 2**20  # Bytes, unless one run is longer.
_LONGEST_CARRIED = MOST_CARRIED // 2
_FORMS_KEPT = 256


def is_whole(log: bytes) -> bool:
    """Whether glBegin and glEnd alternate in a log, with every vertex between them."""
    locations = log[:: RECORD.size]
    marks = locations.translate(None, _NOT_MARKS)
    if marks != bytes([BEGIN, END]) * (len(marks) // 2):
        return False
    return POSITION not in locations.partition(bytes([BEGIN]))[0]


class Stream:
    def __init__(self) -> None:
        self.log = bytearray()  # Calls that have run, as far as the client can tell.
        self.mode: int | None = None  # Between glBegin and glEnd.
        self._begun_at = 0
        self._checked: set[int] = set()  # Modes that the present state can draw.
        self._modes = bytearray()  # Of each run in the log.
        self._forms: dict[tuple[bytes, bytes], Form] = {}

    def begin(self, ctx: Context, mode: int) -> None:
        if self.mode is not None:
            raise invalid_operation("glBegin was called twice; call glEnd between them")
        if mode not in self._checked:
            check_mode(mode)
            find_pipeline(ctx, ctx.compat.prepare(ctx, LISTED[mode]), LISTED[mode])
            self._checked.add(mode)
        self.mode, self._begun_at = mode, len(self.log)
        self.log += _BEGINS[mode]
        self._modes.append(mode)
        if not self._begun_at:
            ctx.compat.route(ctx)

    def end(self, ctx: Context) -> None:
        if self.mode is None:
            raise invalid_operation("there is no glBegin to end")
        self.mode = None
        self.log += _END
        if len(self.log) > _LONGEST_LOG:
            self.flush(ctx)

    def feed(self, ctx: Context, log: bytes) -> None:
        """Run part of a display list that is not whole, or that is called inside glBegin."""
        for at in range(0, len(log), RECORD.size):
            location, mode = _MARK.unpack_from(log, at)
            try:
                if location == BEGIN:
                    self.begin(ctx, mode)
                elif location == END:
                    self.end(ctx)
                elif self.log:
                    self.log += log[at : at + RECORD.size]
                else:
                    ctx.compat.current[16 * location : 16 * location + 16] = log[at + 4 : at + 20]
            except GLError as error:
                ctx.debug.report(error, "glCallList")

    def settle(self, ctx: Context) -> None:
        """Get ready for a call that is not about vertices."""
        if self.mode is not None:
            raise invalid_operation("only calls about vertices may come between glBegin and glEnd")
        self.flush(ctx)

    def flush(self, ctx: Context) -> None:
        """Draw what is logged, unless a glBegin is open."""
        if not self.log or self.mode is not None:
            return
        log = bytes(self.log)
        locations = log[:: RECORD.size]
        key = locations, bytes(self._modes)
        self.log.clear()
        self._modes.clear()
        self._checked.clear()
        ctx.compat.route(ctx)
        try:
            if len(log) > _LONGEST_CARRIED or EDGE_FLAG in locations:
                ctx.queue.charge(len(log))
                Batch(log, lasting=False).run(ctx)
                return
            if key not in self._forms:
                if len(self._forms) == _FORMS_KEPT:
                    self._forms.clear()
                self._forms[key] = Form(log)
            self._forms[key].run(ctx, log)
        except GLError as error:
            ctx.debug.report(error, "glEnd")

    def pause(self, ctx: Context) -> int | None:
        """End the open run, so that materials can change; return the mode to begin again in."""
        mode = self.mode
        if mode is not None:
            count = self.log[self._begun_at :: RECORD.size].count(POSITION)
            if count % SEPARATE.get(mode, count + 1):
                raise invalid_operation(
                    "rasterpipe cannot change a material between the vertices of one primitive, "
                    "strip or fan; use GL_COLOR_MATERIAL and glColor"
                )
            self.end(ctx)
        self.flush(ctx)
        return mode


@entry
def glBegin(ctx: Context, mode: int) -> None:
    compat = ctx.compat
    if compat.draft is None:
        compat.stream.begin(ctx, mode)
    else:
        check_mode(mode)
        compat.draft.log += _BEGINS[mode]


@entry
def glEnd(ctx: Context) -> None:
    compat = ctx.compat
    if compat.draft is None:
        compat.stream.end(ctx)
    else:
        compat.draft.log += _END


def _rectangle(ctx: Context, left: float, bottom: float, right: float, top: float) -> None:
    glBegin(ctx, GL.QUADS)
    for corner in (left, bottom), (right, bottom), (right, top), (left, top):
        assign(ctx, POSITION, "f", corner)
    glEnd(ctx)


def _declare_rectangle(suffix: str, code: str) -> None:
    ENTRIES[f"glRect{suffix}"] = _rectangle
    ENTRIES[f"glRect{suffix}v"] = lambda ctx, first, second: _rectangle(
        ctx, *memory.read(first, code, 2), *memory.read(second, code, 2)
    )


for _suffix in "sifd":
    _declare_rectangle(_suffix, CODES[_suffix])
