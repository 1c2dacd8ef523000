"""Loops over the registers of one call, and the values that pass from one such loop to the next.

A lookup is one long chain: level of detail, address, load, blend. Run whole for each register, it
leaves the CPU waiting. Run as several short loops, the registers overlap, at no cost in code size.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

from rasterpipe.jit.flow import Var, loop
from rasterpipe.jit.graph import target
from rasterpipe.jit.memory import load, stack, store
from rasterpipe.jit.types import BOOL, I32, I64, U32
from rasterpipe.jit.value import Int, Pointer, Value, broadcast, select
from rasterpipe.shader.lookups import ROW_BYTES

Tree = TypeVar("Tree")  # A value, or lists and named tuples of them.
_MAX_ROWS = 64


def _map(function: Callable[[Any], Any], tree: Any) -> Any:
    if isinstance(tree, list):
        return [_map(function, branch) for branch in tree]
    if isinstance(tree, tuple):
        return type(tree)(*[_map(function, branch) for branch in tree])
    return function(tree)


class Sweep:
    """Iterate over it, in Python, to generate one loop over the registers."""

    at: Int  # The byte offset of the current register in a row.

    def __init__(self, lanes: Int) -> None:
        self._end = lanes.to(I64) * 4
        self._frame = stack(_MAX_ROWS * ROW_BYTES)
        self._rows = 0

    def __iter__(self) -> Iterator[None]:
        at = Var(0, I64)
        with loop() as each:
            self.at = at.value
            yield
            at.value += 4 * target().lanes
            each.exit_if(at.value >= self._end)

    def row(self, like: Value) -> Row:
        """Return uninitialised room for a value of this type, for each register."""
        self._rows += 1
        assert self._rows <= _MAX_ROWS
        return Row(self, self._frame, (self._rows - 1) * ROW_BYTES, like)

    def save(self, tree: Tree) -> Saved[Tree]:
        """Keep values for later loops. Those that are never loaded are not even computed."""

        def keep(leaf: object) -> object:
            if not isinstance(leaf, Value) or leaf.constant is not None:
                return leaf
            row = self.row(leaf)
            row.store(leaf, weak=True)
            return row

        return Saved(_map(keep, tree))


class Row:
    def __init__(self, sweep: Sweep, frame: Pointer, start: int, like: Value) -> None:
        self._sweep, self._frame, self._start, self._type = sweep, frame, start, like.type
        self._stores: list[Value] = []

    @property
    def address(self) -> Pointer:
        return self._frame + self._sweep.at + self._start

    def store(self, value: Value, weak: bool = False) -> None:
        stored = select(value, -1, 0) if value.type is BOOL else value
        self._stores.append(store(self.address, broadcast(stored, target().lanes), weak))

    def load(self) -> Value:
        if self._type is BOOL:
            return load(self.address, I32, target().lanes, after=self._stores) < 0
        return load(self.address, self._type, target().lanes, after=self._stores)

    def scalars(self) -> list[Int]:
        starts = range(0, 4 * target().lanes, 4)
        return [load(self.address + start, U32, after=self._stores) for start in starts]


class Saved(Generic[Tree]):
    def __init__(self, rows: Any) -> None:
        self._rows = rows

    def load(self) -> Tree:
        tree: Tree = _map(lambda leaf: leaf.load() if isinstance(leaf, Row) else leaf, self._rows)
        return tree
