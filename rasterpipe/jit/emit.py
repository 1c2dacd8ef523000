"""From a settled trace to the text of an LLVM function: its blocks, phis and operands."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.graph import Cycle, Exit, Fork, Region, Trace
from rasterpipe.jit.instructions import Instructions
from rasterpipe.jit.types import BOOL, VOID, Type
from rasterpipe.jit.value import Value

_RARE = ', !prof !{!"branch_weights", i32 1, i32 2000}'


class _Function(Instructions):
    def __init__(self, trace: Trace, name: str) -> None:
        super().__init__(trace.target, name)
        # For each open cycle: the label after it, and the edges that have arrived there so far.
        self.arrivals: dict[Cycle, tuple[str, list[list[str]]]] = {}

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")
        self.converted.clear()

    def region(self, region: Region) -> None:
        known = self.known
        for item in region.items:
            if isinstance(item, Value):
                if item.live and not item.name:  # A hoisted value has its name already.
                    self.define(item)
            elif isinstance(item, Exit):
                if item.cycle.live:
                    self.exit(item)
            elif item.live:
                self.fork(item) if isinstance(item, Fork) else self.cycle(item)
        self.known = known

    def learn(self, condition: Value, truth: bool) -> None:
        """Note that a scalar is `truth` from here to the end of the region."""
        if condition.constant is None:
            self.known = self.known | {self.operand(condition, 1): truth}
        if condition.op in ("any", "same") and condition.args[0].lanes == 1:
            self.learn(condition.args[0], truth)
        elif condition.op == "binary" and condition.args[1].constant is True:  # A negation.
            self.learn(condition.args[0], not truth)

    def edge(self, phis: Sequence[Value], position: int) -> list[str]:
        """Return what each live phi receives from the current block."""
        names = [self.operand(phi.args[position], phi.lanes) for phi in phis if phi.live]
        return [f"[{name}, %{self.label}]" for name in names]

    def merge(self, label: str, phis: Sequence[Value], edges: list[list[str]]) -> None:
        self.start(label)
        for index, phi in enumerate(phi for phi in phis if phi.live):
            sources = ", ".join(edge[index] for edge in edges)
            phi.name = self.emit(f"phi {self.type_of(phi)} {sources}") if edges else "undef"

    def fork(self, fork: Fork) -> None:
        stem, edges = self.fresh(), []
        condition = self.operand(fork.condition, 1)
        weights = _RARE * fork.rare
        self.lines.append(f"br i1 {condition}, label %{stem}.0, label %{stem}.1{weights}")
        known = self.known
        for position, side in enumerate(fork.sides):
            self.start(f"{stem}.{position}")
            self.learn(fork.condition, position == 0)
            self.region(side)
            edges.append(self.edge(fork.phis, position))
            self.lines.append(f"br label %{stem}.end")
            self.known = known
        self.merge(f"{stem}.end", fork.phis, edges)

    def cycle(self, cycle: Cycle) -> None:
        for value in cycle.hoisted:
            self.define(value)
        stem = self.fresh()
        self.arrivals[cycle] = (f"{stem}.end", [])
        carried = [phi for phi in cycle.carried.values() if phi.op == "phi" and phi.live]
        first = self.edge(carried, 0)
        self.lines.append(f"br label %{stem}")
        self.start(stem)
        header = len(self.lines)
        for phi in carried:
            phi.name = self.emit("")  # Completed below, when the next value has a name.
        self.region(cycle.body)
        for line, (phi, *sources) in enumerate(
            zip(carried, first, self.edge(carried, 1), strict=True), header
        ):
            self.lines[line] += f"phi {self.type_of(phi)} {sources[0]}, {sources[1]}"
        self.lines.append(f"br label %{stem}" if cycle.repeats else "unreachable")
        label, edges = self.arrivals.pop(cycle)
        self.merge(label, cycle.phis, edges)

    def exit(self, exit: Exit) -> None:
        label, edges = self.arrivals[exit.cycle]
        edges.append(self.edge(exit.cycle.phis, exit.cycle.exits.index(exit)))
        condition, onward = exit.condition, self.fresh()
        self.lines.append(f"br i1 {self.operand(condition, 1)}, label %{label}, label %{onward}")
        self.start(onward)
        self.learn(condition, False)

    def emit_return(self, value: Value) -> str:
        self.lines.append(f"ret {self.typed(value.args[0], 1) if value.args else 'void'}")
        self.start(self.fresh())
        return "void"


def function_text(
    trace: Trace, name: str, parameters: Sequence[Value], result: Type
) -> tuple[str, set[str]]:
    """Return the definition of a function, and the declarations and constants that it needs."""
    assert result is not BOOL and trace.body.items
    function = _Function(trace, name)
    function.region(trace.body)
    signature = ", ".join(f"{value.type.llvm} {value.name}" for value in parameters)
    bits = trace.target.bits
    attributes = f'nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"'
    returns = "void" if result is VOID else result.llvm
    lines = [f"define {returns} @{name}({signature}) {attributes} {{", "entry:"]
    lines += [*function.frame, *function.lines, "unreachable", "}"]
    return "\n".join(lines), function.declarations
