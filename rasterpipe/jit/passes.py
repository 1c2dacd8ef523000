"""What is settled once a trace is whole: which nodes are needed, their lanes, and their place."""

from __future__ import annotations

from rasterpipe.jit.graph import Cycle, Fork, Region, Trace
from rasterpipe.jit.value import Value


def settle(trace: Trace) -> None:
    for each in PASSES.values():
        each(trace)


def _live(trace: Trace) -> list[Value]:
    return [value for value in trace.values if value.live]


def _mark_live(trace: Trace) -> None:
    """Keep what the effects need, and the branches and loops that decide whether it runs."""
    pending = list(trace.effects)

    def keep(owner: Fork | Cycle | None) -> None:
        while owner is not None and not owner.live:
            owner.live = True
            if isinstance(owner, Fork):
                pending.append(owner.condition)
            else:
                for exit in owner.exits:
                    pending.append(exit.condition)
                    keep(exit.region.owner)
            owner = owner.region.owner

    while pending:
        value = pending.pop()
        if value.live or value.region is None:
            continue
        value.live = True
        pending += value.args
        pending += value.needs
        keep(value.detail if value.op == "phi" else value.region.owner)


def _widen(trace: Trace) -> None:
    """Give lanes to all that depends on a variable which gained them later in its loop."""
    values, changed = _live(trace), True
    while changed:
        changed = False
        for value in values:
            if value.widens and value.lanes == 1:
                for arg in value.args[:1] if value.op == "keep" else value.args:
                    if arg.lanes > 1:
                        value.lanes, changed = arg.lanes, True


def _hoist(trace: Trace) -> None:
    """Move scalar arithmetic out of the loops that do not change it.

    Loads and addresses move only with such arithmetic: alone, they would be spilled and reloaded.
    """
    values = _live(trace)
    for value in values:
        assert value.region is not None
        if value.pure or value.op == "same":
            value.depth = max([arg.depth for arg in value.args], default=0)
        elif value.op != "stack":
            value.depth = len(value.region.loops)
    homes: dict[int, int] = {}
    moved: list[tuple[Cycle, Value]] = []
    for value in reversed(values):
        region: Region | None = value.region
        assert region is not None
        home = homes.get(id(value), len(region.loops))
        if value.lanes == 1 and value.op not in ("load", "offset", "gather", "compare"):
            home = min(home, value.depth)
        if home < len(region.loops):
            moved.append((region.loops[home], value))
            for arg in value.args:
                homes[id(arg)] = min(home, homes.get(id(arg), home))
    for cycle, value in reversed(moved):
        cycle.hoisted.append(value)


PASSES = {"mark-live": _mark_live, "widen": _widen, "hoist": _hoist}
REQUIRED = ("mark-live", "widen")  # No code can be written without these.


def is_throughput_bound(trace: Trace) -> bool:
    """Whether the kernel's inner loops are on four registers or more, with few slow operations.

    Those do best with the fewest spills. Elsewhere it pays more to overlap the registers' work.
    """
    inner = [
        value
        for value in trace.values
        if value.live and value.lanes >= 4 * trace.target.lanes and value.type.bits == 32
        if value.region and len(value.region.loops) > 1
    ]
    slow = sum(value.op == "call" or value.detail in ("sqrt", "fdiv", "fma") for value in inner)
    return slow < len(inner) // 25
