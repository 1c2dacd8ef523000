"""The state of a kernel while it is traced: values in order, nested in branches and loops."""

from __future__ import annotations

from collections.abc import Hashable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    from rasterpipe.jit.flow import Var
    from rasterpipe.jit.host import Target
    from rasterpipe.jit.value import Value


class Region:
    """A straight run of items: a kernel's body, a loop's body or one side of a branch."""

    __slots__ = ("before", "closed", "items", "loops", "owner", "parent", "shared")

    def __init__(self, parent: Region | None, owner: Fork | Cycle | None) -> None:
        self.parent = parent
        self.owner = owner
        self.items: list[Item] = []
        self.closed = False
        self.shared: list[Hashable] = []  # Keys of `Trace.shared` that end with this region.
        self.before: dict[Var, Value] = {}  # What each variable set here held on entry.
        self.loops: tuple[Cycle, ...] = parent.loops if parent else ()
        if isinstance(owner, Cycle) and owner.repeats:
            self.loops += (owner,)


class Fork:
    """A branch on a scalar. Each phi has one argument per side."""

    __slots__ = ("condition", "live", "phis", "rare", "region", "sides")

    def __init__(self, region: Region, condition: Value, rare: bool) -> None:
        self.region = region
        self.condition = condition
        self.rare = rare
        self.sides: list[Region] = []
        self.phis: list[Value] = []
        self.live = False


class Cycle:
    """A body that is left through its exits; at its end it starts again, if it repeats.

    A phi in `carried` has the first value and the next; a phi in `phis` has one per exit.
    """

    def __init__(self, region: Region, repeats: bool) -> None:
        self.region = region
        self.repeats = repeats
        self.body = Region(region, self)
        self.carried: dict[Var, Value] = {}
        self.phis: list[Value] = []
        self.exits: list[Exit] = []
        self.crossings: list[Exit] = []  # Every exit that leaves this body, for here or beyond.
        self.hoisted: list[Value] = []
        self.live = False


class Exit:
    __slots__ = ("condition", "cycle", "region", "values")

    def __init__(self, region: Region, cycle: Cycle, condition: Value) -> None:
        self.region = region
        self.cycle = cycle
        self.condition = condition
        self.values: dict[Var, Value] = {}


Item: TypeAlias = "Value | Fork | Cycle | Exit"


class Trace:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.body = self.region = Region(None, None)
        self.parameters: list[Value] = []
        self.values: list[Value] = []
        self.effects: list[Value] = []
        self.shared: dict[Hashable, Value] = {}  # Pure values that are in reach, by their recipe.
        self.notes: dict[str, Any] = {}  # What the generator learnt; cached with the code.
        self.names: dict[int, str] | None = None  # By the `id` of a value, if names are wanted.

    def close(self) -> Region:
        """Leave the current region, and return it."""
        region = self.region
        assert region.parent is not None
        for key in region.shared:
            del self.shared[key]
        region.closed = True
        self.region = region.parent
        return region


ACTIVE: ContextVar[Trace] = ContextVar("trace")
current = ACTIVE.get


def target() -> Target:
    """Return the target of the kernel that is being traced."""
    return current().target
