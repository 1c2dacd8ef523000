"""The state of a geometry job: one ordered list of primitives that each stage rewrites in turn.

A stage is a kernel `(work) -> succeeded`. The list has a column for each corner, holding vertex
slots; slot s is the row at `rows + s * stride` in the arena.
"""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.flow import leave, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.layout import Layout
from rasterpipe.jit.memory import atomic, load, store
from rasterpipe.jit.types import I32, I64, PTR, Type
from rasterpipe.jit.value import Int, Operand, Pointer, Value, const, lift, select
from rasterpipe.pipeline.records import DRAW, PIPELINE, WAVE
from rasterpipe.pipeline.worker import Areas

CHUNK = 8192  # The most primitives that a job assembles, or lets a geometry shader emit.
MAX_VERTICES = 6 * CHUNK
MAX_PRIMITIVES = 15 * CHUNK  # Each of 14 clip planes can add a corner to a triangle.
VERTEX_CACHE = 16384

# Columns 0 to 5 are the corners. A line or a point keeps its polygon offset in the third.
DEPTH_OFFSET, PROVOKING, ID = 2, 6, 7
EDGES = 3  # Where flagged triangles say which of their edges are outlined.
BACK_FACING = -(2**31)  # In the ID of a line or a point that outlines a triangle.

_STATE = Layout(
    worker=PTR,
    wave=PTR,
    draw=PTR,
    pipeline=PTR,
    list=PTR,
    draw_index=I32,
    first_primitive=I32,
    first_instance=I32,
    instances=I32,
    count=I32,  # Primitives in the list.
    vertices=I32,
    scattered=I32,  # Whether they are from all over their buffers, rather than a range.
    rows=I32,
    outside=I32,  # The clip planes that any vertex is beyond.
    free=I32,  # The rest of the piece of arena that small allocations come from.
    free_end=I32,
    placed=I32,
)
# A primitive that is set up, and its box of tiles: the first, and how many more across and up.
PLACED = Layout(ref=I32, tile=I32, across=I32, up=I32)

_AREAS = Areas(256)
VERTEX_IDS = _AREAS.take(4 * MAX_VERTICES)
INSTANCE_IDS = _AREAS.take(4 * MAX_VERTICES)
RECENT_SLOTS = _AREAS.take(4 * VERTEX_CACHE)
CLIP_CODES = _AREAS.take(4 * MAX_VERTICES)
CLIP_POSITION = [_AREAS.take(4 * MAX_VERTICES) for _ in "xyzw"]
_COLUMN_PITCH = 4 * MAX_PRIMITIVES + 192
_LISTS = [_AREAS.take(8 * _COLUMN_PITCH) for _ in range(2)]
PLACED_LIST = _AREAS.take(PLACED.size * (MAX_PRIMITIVES + 16))
SCRATCH_BYTES = _AREAS.size

_PIECE = 64 * 1024  # Room for all that clipping adds to one primitive, with the longest rows.

stage = kernel(PTR, result=I32)
SUCCESS = const(1, I32)


class Columns:
    """A list of primitives."""

    def __init__(self, start: Pointer) -> None:
        self.start = start

    def address(self, column: Operand, index: Operand) -> Pointer:
        return self.start + column * _COLUMN_PITCH + lift(index).to(I64) * 4

    def load(self, column: Operand, index: Operand, lanes: int = 1, type: Type = I32) -> Value:
        return load(self.address(column, index), type, lanes)

    def store(self, column: Operand, index: Operand, value: Value) -> None:
        store(self.address(column, index), value)

    def put(self, index: Int, corners: Sequence[Value], provoking: Int, id: Int) -> None:
        for column, value in [*enumerate(corners), (PROVOKING, provoking), (ID, id)]:
            self.store(column, index, value)


class Work:
    """A stage's view of its job, which lies at the start of the worker's scratch."""

    def __init__(self, scratch: Pointer) -> None:
        self.scratch = scratch
        self.state = _STATE.at(scratch)
        self.arena = self.state.wave
        self.wave = WAVE.at(self.arena)
        self.draw = DRAW.at(self.state.draw, fixed=True)
        self.pipeline = PIPELINE.at(self.state.pipeline, fixed=True)
        self.list = Columns(self.state.list)

    @staticmethod
    def begin(scratch: Pointer, worker: Pointer, wave: Pointer) -> Work:
        state = _STATE.at(scratch)
        state.worker, state.wave, state.list = worker, wave, scratch + _LISTS[0]
        state.free = state.free_end = state.placed = 0
        return Work(scratch)

    def next_list(self) -> Columns:
        """Return an empty list, which later stages will read in place of this one."""
        first, second = (self.scratch + offset for offset in _LISTS)
        self.state.list = start = select(self.list.start == first, second, first)
        return Columns(start)

    def allocate(self, size: Operand) -> Int:
        """Return the ref of `size` new bytes. If the arena is full, the stage fails."""
        padded = lift(size).to(I64) + 63 & -64
        start = atomic("add", self.wave.address("used"), padded)
        with when(start + padded > self.wave.capacity, rare=True):
            leave(const(0, I32))
        return start.to(I32)

    def reserve(self, size: int) -> Int:
        """Return a ref with room for `size` bytes; move `state.free` past those that get used."""
        assert size <= _PIECE
        with when(self.state.free + size > self.state.free_end, rare=True):
            self.state.free = start = self.allocate(_PIECE)
            self.state.free_end = start + _PIECE
        return self.state.free
