"""A trace as text and as counts, for people who follow a kernel through its passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from rasterpipe.jit.graph import Cycle, Exit, Fork, Region, Trace
from rasterpipe.jit.types import VOID
from rasterpipe.jit.value import Value


def _kind(value: Value) -> str:
    is_named = value.op in ("binary", "unary", "intrinsic") and isinstance(value.detail, str)
    return str(value.detail) if is_named else value.op


def _kept(trace: Trace) -> list[Value]:
    """Until the live values are marked, all count."""
    return [value for value in trace.values if value.live] or trace.values


def census(trace: Trace) -> Counter[str]:
    return Counter(map(_kind, _kept(trace)))


def show(trace: Trace) -> str:
    return "".join(f"{line}\n" for line in _Printer(trace).region(trace.body))


class _Printer:
    def __init__(self, trace: Trace) -> None:
        self._names = trace.names or {}
        self._pending = set(map(id, _kept(trace)))
        self._numbers = {id(value): number for number, value in enumerate(trace.values)}
        self._cycles: dict[Cycle, int] = {}
        self._is_marked = any(value.live for value in trace.values)

    def _operand(self, value: Value) -> str:
        if value.region is None:
            return value.name or str(value.detail if value.constant is None else value.constant)
        return f"%{self._names.get(id(value), 'v')}_{self._numbers[id(value)]}"

    def _values(self, values: Iterable[Value]) -> Iterator[str]:
        """Each is shown once, so a hoisted value appears only before its loop."""
        for value in values:
            if id(value) in self._pending:
                self._pending.remove(id(value))
                kind = _kind(value)
                if isinstance(value.detail, str) and value.detail != kind:
                    kind += f" {value.detail}"
                result = f"{self._operand(value)}: {value.lanes} x {value.type} = "
                operands = ", ".join(map(self._operand, value.args))
                yield f"{'' if value.type is VOID else result}{kind} {operands}".rstrip()

    def region(self, region: Region) -> Iterator[str]:
        for item in region.items:
            if isinstance(item, Value):
                yield from self._values([item])
            elif isinstance(item, Exit):
                yield f"if {self._operand(item.condition)}: leave {self._heading(item.cycle)}"
            elif item.live or not self._is_marked:
                yield from self._fork(item) if isinstance(item, Fork) else self._cycle(item)
                yield from self._values(item.phis)

    def _fork(self, fork: Fork) -> Iterator[str]:
        headings = f"if {self._operand(fork.condition)}:", "else:"
        for heading, side in zip(headings, fork.sides, strict=False):
            if (lines := list(self.region(side))) or side is fork.sides[0]:
                yield heading
                yield from (f"    {line}" for line in lines)

    def _cycle(self, cycle: Cycle) -> Iterator[str]:
        yield from self._values(cycle.hoisted)
        yield f"{self._heading(cycle)}:"
        carried = (phi for phi in cycle.carried.values() if phi.op == "phi")
        yield from (f"    {line}" for line in [*self._values(carried), *self.region(cycle.body)])

    def _heading(self, cycle: Cycle) -> str:
        number = self._cycles.setdefault(cycle, len(self._cycles) + 1)
        return f"{'loop' if cycle.repeats else 'block'} {number}"
