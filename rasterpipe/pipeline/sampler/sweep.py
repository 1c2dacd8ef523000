"""Loops over the registers of one call, and the values that pass from one such loop to the next.

A lookup is one long chain: level of detail, address, load, blend. Run whole for each register, it
leaves the CPU waiting. Run as several short loops, the registers overlap, at no cost in code size.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from rasterpipe.jit.flow import Var, loop, span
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


def variables(values: Sequence[Value]) -> list[Var]:
    return [Var(value) for value in values]


def assign(targets: Sequence[Var], values: Sequence[Value]) -> None:
    for variable, value in zip(targets, values, strict=True):
        variable.value = value


def read(sources: Sequence[Var]) -> list[Value]:
    return [variable.value for variable in sources]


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


def rolled(
    body: Callable[..., Sequence[Value]], cases: Sequence[Sequence[Value]]
) -> list[list[Value]]:
    """Return `body(number, *case)` for each case, from a loop, so that it is compiled once.

    It takes and returns up to four values, each one register of 32-bit lanes.
    """
    lanes = target().lanes
    width = 4 * lanes
    place = stack(len(cases) * 4 * width)
    given = [
        store(place + (4 * number + position) * width, broadcast(value, lanes), weak=True)
        for number, case in enumerate(cases)
        for position, value in enumerate(case)
    ]
    for index in span(0, len(cases)):
        slots = [place + index * (4 * width) + position * width for position in range(4)]
        arguments = [load(slots[i], v.type, lanes, after=given) for i, v in enumerate(cases[0])]
        results = body(index, *arguments)
        made = [store(slots[i], broadcast(v, lanes), weak=True) for i, v in enumerate(results)]
    return [
        [
            load(place + (4 * number + position) * width, value.type, lanes, after=[made[position]])
            for position, value in enumerate(results)
        ]
        for number in range(len(cases))
    ]
