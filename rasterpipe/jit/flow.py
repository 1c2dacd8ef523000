"""Variables, branches and loops. Control flow is scalar: lanes differ only through `select`.

A Python `if` or `for` decides what is generated; these decide what runs. A value made inside a
branch or loop leaves it only through a `Var`.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rasterpipe.jit.graph import Cycle, Exit, Fork, Region, current
from rasterpipe.jit.types import BOOL, VOID, Type
from rasterpipe.jit.value import TRUE, Int, Mask, Operand, Value, lift, record, trailing_zeros


class Var:
    """A variable: read and assign `value`. It gets lanes if any value assigned to it has them."""

    __slots__ = ("_now", "_region")

    def __init__(self, initial: Operand, type: Type | None = None) -> None:
        self._now = lift(initial, type)
        self._region = current().region

    @property
    def value(self) -> Value:
        self._carry()
        return self._now

    @value.setter
    def value(self, operand: Operand) -> None:
        new = lift(operand, self._now.type)
        if new.type is not self._now.type:
            raise TypeError(f"a variable of {self._now.type} cannot hold {new}")
        self._carry()
        region = current().region
        if region is not self._region:
            region.before.setdefault(self, self._now)
        self._now = new

    @property
    def latest(self) -> Value:
        """What it was last given. Unlike reading `value`, looking at this changes no code."""
        return self._now

    def _carry(self) -> None:
        """Give the variable a phi in each open loop that it lives through."""
        loops = current().region.loops
        if not loops or self in loops[-1].carried:
            return
        for cycle in loops[len(self._region.loops) :]:
            if self not in cycle.carried:
                cycle.body.before[self] = self._now
                self._now = cycle.carried[self] = _phi(cycle.body, [self._now], cycle)
                for crossing in cycle.crossings:
                    crossing.values[self] = self._now


def _phi(region: Region, values: Sequence[Value], owner: Fork | Cycle) -> Value:
    trace = current()
    phi = Value("phi", values[0].type, tuple(values), max(v.lanes for v in values), owner)
    phi.widens, phi.region, phi.key = True, region, len(trace.values)
    trace.values.append(phi)
    return phi


def _close() -> dict[Var, Value]:
    """Leave the current region: undo its assignments, and return what they had come to."""
    region = current().close()
    ends = {variable: variable._now for variable in region.before}
    for variable, value in region.before.items():
        variable._now = value
    return ends


def _merge(owner: Fork | Cycle, arrivals: Sequence[dict[Var, Value]]) -> None:
    """Set each variable to what the path that was taken left in it."""
    for variable in {variable: None for arrival in arrivals for variable in arrival}:
        if variable._region.closed:
            continue
        values = [arrival.get(variable, variable._now) for arrival in arrivals]
        values = [_unchanged(value) for value in values]
        first = values[0]
        if all(v.key == first.key for v in values) and not (first.region and first.region.closed):
            variable.value = first
        else:
            variable.value = phi = _phi(owner.region, values, owner)
            owner.phis.append(phi)


def _unchanged(value: Value) -> Value:
    """Look through the phi of a loop that never assigned its variable."""
    while value.op == "same" and value.widens:
        value = value.args[0]
    return value


class when:
    """Run the body if a scalar condition holds; after `otherwise()`, if it does not."""

    def __init__(self, condition: Mask, rare: bool = False) -> None:
        assert condition.type is BOOL and condition.lanes == 1, "branch on a scalar bool"
        self._fork = Fork(current().region, condition, rare)
        self._known = condition.constant
        self._side = True
        self._ends: list[dict[Var, Value]] = []

    def __enter__(self) -> when:
        if self._known is None:
            self._fork.region.items.append(self._fork)
        self._open()
        return self

    def otherwise(self) -> None:
        self._finish()
        self._side = False
        self._open()

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            return
        if self._side:
            self.otherwise()
        self._finish()
        if self._known is None:
            _merge(self._fork, self._ends)

    def _open(self) -> None:
        """With a constant condition, one side needs no region and the other's is thrown away."""
        if self._known is not self._side:
            current().region = Region(self._fork.region, self._fork)
            self._fork.sides.append(current().region)

    def _finish(self) -> None:
        if self._known is not self._side:
            self._ends.append(_close())


class loop:
    """Repeat the body until an `exit_if` holds."""

    repeats = True

    def __enter__(self) -> loop:
        trace = current()
        self._cycle = Cycle(trace.region, self.repeats)
        trace.region.items.append(self._cycle)
        trace.region = self._cycle.body
        return self

    def exit_if(self, condition: Mask) -> None:
        """Leave from any depth, even from an inner loop."""
        assert condition.type is BOOL and condition.lanes == 1, "branch on a scalar bool"
        if condition.constant is False:
            return
        region: Region | None = current().region
        assert region is not None
        exit = Exit(region, self._cycle, condition)
        region.items.append(exit)
        self._cycle.exits.append(exit)
        while region is not None and region is not self._cycle.region:
            exit.values.update({variable: variable._now for variable in region.before})
            if isinstance(region.owner, Cycle):
                region.owner.crossings.append(exit)
            region = region.parent

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            return
        cycle = self._cycle
        if not self.repeats:
            self.exit_if(TRUE)
        ends = _close()
        for variable, phi in cycle.carried.items():
            if ends[variable] is phi:
                phi.op = "same"
            else:
                phi.args += (ends[variable],)
                phi.lanes = max(phi.lanes, ends[variable].lanes)
        _merge(cycle, [exit.values for exit in cycle.exits])


class block(loop):
    """Run the body once; `exit_if` skips the rest of it."""

    repeats = False


def span(start: Operand, stop: Operand, step: Operand = 1) -> Iterator[Int]:
    """A run-time `range` with a positive step, for use in a Python `for`."""
    first = lift(start, stop.type if isinstance(stop, Value) else None)
    with when(first < stop):
        index = Var(first)
        with loop() as each:
            yield index.value
            index.value += step
            each.exit_if(index.value >= stop)


def set_bits(bits: Int) -> Iterator[Int]:
    """Loop at run time over the positions of the set bits, from the lowest."""
    with when(bits != 0):
        left = Var(bits)
        with loop() as each:
            yield trailing_zeros(left.value)
            left.value &= left.value - 1
            each.exit_if(left.value == 0)


def leave(result: Value | None = None) -> None:
    """Return from the kernel."""
    current().effects.append(record("return", VOID, () if result is None else (result,), lanes=1))
