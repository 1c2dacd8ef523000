"""What all probes share: which lanes count, and numbers for the parts of a module."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import TypeAlias

from rasterpipe.jit.lanes import to_bits
from rasterpipe.jit.value import TRUE, Int, Mask, Value, broadcast
from rasterpipe.shader import ir
from rasterpipe.shader.cells import Cells, Steps
from rasterpipe.shader.lower import Emitter, Host, Lowering

Subject: TypeAlias = ir.Node | ir.Variable


def subjects(module: ir.Module) -> dict[Subject, ir.Function | None]:
    """Return each node and variable with its function, in an order that numbers them in logs."""
    found: dict[Subject, ir.Function | None] = dict.fromkeys(module.variables)
    functions: list[ir.Function | None] = [None, module.main]
    for function in functions:
        pending: list[ir.Node] = [*reversed(function.body if function else module.start)]
        for parameter in function.parameters if function else ():
            found[parameter.variable] = function
        while pending:
            node = pending.pop()
            found[node] = function
            pending += reversed([*ir.children(node)])
            if isinstance(node, ir.Declare):
                found[node.variable] = function
            elif isinstance(node, ir.Call) and node.function not in functions:
                functions.append(node.function)
    return found


class _Watched(Cells):
    """Tells of each read of an input or a uniform, by whatever way it comes."""

    frozen = True

    def __init__(
        self, cells: Cells, tell: Callable[[Sequence[int], Steps, list[Value]], None]
    ) -> None:
        self.cells, self.tell, self.in_memory = cells, tell, cells.in_memory

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        values = self.cells.read(components, steps)
        self.tell(components, steps, values)
        return values


class Probed(Lowering):
    def __init__(
        self, module: ir.Module, host: Host, alive: Mask, emitter: Emitter | None = None
    ) -> None:
        super().__init__(module, host, alive, emitter)
        self.chosen = TRUE  # The lanes that use the expression that is being evaluated.

    @property
    def counted(self) -> Mask:
        """The lanes that truly run this code: no helpers, and none that wait or have discarded."""
        return self.alive.value & self.mask.value & self.chosen

    def bits(self, mask: Mask) -> Int:
        return to_bits(broadcast(mask, self.host.lanes))

    @contextmanager
    def used_if(self, condition: Mask, truth: bool) -> Iterator[None]:
        outer = self.chosen
        self.chosen &= condition if truth else ~condition
        yield
        self.chosen = outer

    def begin(self) -> None:
        for variable in self.module.variables:
            if variable.space != "output" and variable in self.cells:
                tell = partial(self.brought, variable)
                self.cells[variable] = _Watched(self.cells[variable], tell)

    def brought(
        self, variable: ir.Variable, components: Sequence[int], steps: Steps, values: list[Value]
    ) -> None:
        """The shader has read these components of an input or a uniform."""
