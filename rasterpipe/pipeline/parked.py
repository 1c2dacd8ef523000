"""Values that one loop of a kernel leaves in memory for the next, which may be of another width."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from rasterpipe.jit.memory import load, stack, store
from rasterpipe.jit.types import BOOL, I32
from rasterpipe.jit.value import Operand, Pointer, Value, broadcast, const, select


class Parked:
    """Room for `count` values of `lanes` lanes. One that nothing reads is never computed."""

    def __init__(self, count: int, lanes: int) -> None:
        self.pitch = 4 * lanes
        self.start = stack(count * self.pitch)
        self.values: Sequence[Value] = ()
        self.stores: list[list[Value]] = [[] for _ in range(count)]

    def put(self, values: Sequence[Value], lanes: int, offset: Operand = 0) -> None:
        self.values = values
        for number, value in enumerate(values):
            word = broadcast(select(value, -1, 0) if value.type is BOOL else value, lanes)
            place = self.start + offset + number * self.pitch
            self.stores[number].append(store(place, word, weak=True))

    def get(self, lanes: int, offset: Operand = 0) -> Sequence[Value]:
        """Return the values, each of which is loaded where it is used."""
        return _Loads(self, self.start + offset, lanes)


class _Loads(Sequence[Value]):
    def __init__(self, parked: Parked, start: Pointer, lanes: int) -> None:
        self.parked, self.start, self.lanes = parked, start, lanes

    def __len__(self) -> int:
        return len(self.parked.values)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[each] for each in range(len(self))[number]]
        value, stores = self.parked.values[number], self.parked.stores[number]
        if value.constant is not None:
            return const(value.constant, value.type)
        place = self.start + number * self.parked.pitch
        if value.type is BOOL:
            return load(place, I32, self.lanes, after=stores) < 0
        return load(place, value.type, self.lanes, after=stores)
