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
from rasterpipe.jit.types import BOOL, I32, I64, Type
from rasterpipe.jit.value import Int, Pointer, Value, broadcast, select
from rasterpipe.shader.lookups import ROW_BYTES

Tree = TypeVar("Tree")  # A value, or lists and named tuples of them.
_MAX_LANES = ROW_BYTES // 4
_FRAME_BYTES = 32 * 1024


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
        self._frame = stack(_FRAME_BYTES)
        self._used = 0

    def __iter__(self) -> Iterator[None]:
        at = Var(0, I64)
        with loop() as each:
            self.at = at.value
            yield
            at.value += 4 * target().lanes
            each.exit_if(at.value >= self._end)

    def room(self, size: int) -> Callable[[], Pointer]:
        """Return how to find `size` uninitialised bytes for each lane of the current register."""
        start = self._used
        self._used += size * _MAX_LANES
        assert self._used <= _FRAME_BYTES
        return lambda: self._frame + self.at * (size // 4) + start

    def save(self, tree: Tree, scalar: bool = False) -> Saved[Tree]:
        """Keep values for later loops. Those that are never loaded are not even computed."""

        def keep(leaf: object) -> object:
            if not isinstance(leaf, Value) or leaf.constant is not None:
                return leaf
            row = Row(self, leaf.type, scalar)
            row.store(leaf, weak=True)
            return row

        return Saved(_map(keep, tree))


class Row:
    """A value for each register: one for each of its lanes, or a `scalar`."""

    def __init__(self, sweep: Sweep, type: Type, scalar: bool = False) -> None:
        self._address, self._type = sweep.room(4), type
        self._lanes = 1 if scalar else target().lanes
        self._stores: list[Value] = []

    def store(self, value: Value, weak: bool = False) -> None:
        stored = select(value, -1, 0) if value.type is BOOL else value
        self._stores.append(store(self._address(), broadcast(stored, self._lanes), weak))

    def load(self) -> Value:
        if self._type is BOOL:
            return load(self._address(), I32, self._lanes, after=self._stores) < 0
        return load(self._address(), self._type, self._lanes, after=self._stores)

    def each_lane(self) -> list[Value]:
        starts = range(0, 4 * self._lanes, 4)
        return [load(self._address() + start, self._type, after=self._stores) for start in starts]


class Saved(Generic[Tree]):
    def __init__(self, rows: Any) -> None:
        self._rows = rows

    def load(self) -> Tree:
        tree: Tree = _map(lambda leaf: leaf.load() if isinstance(leaf, Row) else leaf, self._rows)
        return tree

    def each_lane(self) -> list[list[Value]]:
        """For a list of values, return the lanes of each as scalars."""
        lanes = target().lanes
        return [row.each_lane() if isinstance(row, Row) else [row] * lanes for row in self._rows]
