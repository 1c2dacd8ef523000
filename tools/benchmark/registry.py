"""The list of workloads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import moderngl

from tools.benchmark.stage import FULL_HD, Draw, Size, Stage

SetUp = TypeVar("SetUp", bound=Callable[..., Draw])

GROUPS = ("core", "wide", "calls")
_MODULES = ("shading", "meshes", "blending", "passes", "transfers", "calls")


@dataclass(frozen=True, slots=True)
class Workload:
    name: str
    group: str
    size: Size
    set_up: Callable[[Stage], Draw]

    def start(self, ctx: moderngl.Context) -> tuple[Stage, Draw]:
        stage = Stage(ctx, self.size)
        return stage, self.set_up(stage)


WORKLOADS: dict[str, Workload] = {}


def workload(
    name: str, group: str = "wide", size: Size = FULL_HD, **parameters: Any
) -> Callable[[SetUp], SetUp]:
    """Register `set_up(stage, **parameters)`. Stack this to add variants."""

    def register(set_up: SetUp) -> SetUp:
        WORKLOADS[name] = Workload(name, group, size, partial(set_up, **parameters))
        return set_up

    return register


def select(filters: Sequence[str]) -> list[Workload]:
    """Return the workloads that any filter matches: a group, a name or a pattern with `*`."""
    for module in _MODULES:
        import_module(f"tools.benchmark.workloads.{module}")
    ordered = sorted(WORKLOADS.values(), key=lambda each: (GROUPS.index(each.group), each.name))
    chosen: set[str] = set()
    for word in filters:
        names = [w.name for w in ordered if word == w.group or fnmatchcase(w.name, word)]
        if not names:
            raise LookupError(f'no workload matches "{word}"')
        chosen.update(names)
    return [each for each in ordered if each.name in chosen]
