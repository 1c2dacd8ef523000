"""From a settled trace to the text of an LLVM function: its blocks, phis and operands."""

from __future__ import annotations

import re
from collections.abc import Sequence

from rasterpipe.jit.graph import Cycle, Exit, Fork, Region, Trace
from rasterpipe.jit.host import Target
from rasterpipe.jit.instructions import Instructions
from rasterpipe.jit.types import BOOL, VOID, Type
from rasterpipe.jit.value import Value

_RARE = ', !prof !{!"branch_weights", i32 1, i32 2000}'
_LANE_BY_LANE = ("gather", "load_column", "store_column")
_MOST_SINGLE_LANES = 1024  # Accesses spelled out in a kernel: a third quicker than a call.
# LLVM takes more than linear time over a block, so one ends after this many machine instructions.
_LONGEST_BLOCK = 1000
_LONGEST_NAME = 100


def _attributes(target: Target) -> str:
    bits = target.bits
    return f'nounwind "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"'


def parameter(type: Type, position: int, lanes: int = 1) -> Value:
    value = Value("parameter", type, (), lanes, None)
    value.key = value.name = f"%p{position}"
    return value


class _Function(Instructions):
    def __init__(self, trace: Trace, name: str) -> None:
        super().__init__(trace.target, name)
        # For each open cycle: the label after it, and the edges that have arrived there so far.
        self.arrivals: dict[Cycle, tuple[str, list[list[str]]]] = {}
        self.block_length = 0
        self.single_lanes = 0
        self.routines: set[str] = set()

    def start(self, label: str) -> None:
        self.label = label
        self.lines.append(f"{label}:")
        self.converted.clear()
        self.block_length = 0

    def define(self, value: Value) -> None:
        lanes = value.args[1].lanes if value.op in _LANE_BY_LANE else 0
        self.single_lanes += lanes * (lanes > 1)
        if lanes > self.target.lanes and self.single_lanes > _MOST_SINGLE_LANES:
            self.call_routine(value)
        else:
            super().define(value)
        self.block_length += -(-value.lanes // self.target.lanes)
        if self.block_length > _LONGEST_BLOCK:
            self.split()

    def split(self) -> None:
        """Go on in a new block. Its address is taken, or LLVM would join the two again."""
        label, name = self.fresh(), self.function_name
        self.lines.append(f"br label %{label}")
        self.start(label)
        self.declarations.add(
            f"@{name}.{label} = private constant ptr blockaddress(@{name}, %{label})"
        )

    def call_routine(self, value: Value) -> None:
        """Do what takes instructions for every lane in a function that all its uses share."""
        name = "@" + ".".join(
            [value.op, *(f"{v.type.llvm}x{v.lanes}" for v in (value, *value.args))]
        )
        result = "void" if value.type is VOID else self.type_of(value)
        if name not in self.routines:
            self.routines.add(name)
            parameters = tuple(
                parameter(arg.type, n, arg.lanes) for n, arg in enumerate(value.args)
            )
            alike = Value(value.op, value.type, parameters, value.lanes, value.detail)
            inner = Instructions(self.target, name)
            inner.define(alike)
            signature = f"{result} {name}({', '.join(map(inner.typed, parameters))})"
            returned = "void" if value.type is VOID else f"{result} {alike.name}"
            head = f"define internal fastcc {signature} {_attributes(self.target)} {{"
            self.declarations.add("\n".join([head, *inner.lines, f"ret {returned}", "}"]))
        call = f"call fastcc {result} {name}({', '.join(map(self.typed, value.args))})"
        if value.type is VOID:
            self.lines.append(call)
        value.name = "void" if value.type is VOID else self.emit(call)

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
    returns = "void" if result is VOID else result.llvm
    lines = [f"define {returns} @{name}({signature}) {_attributes(trace.target)} {{", "entry:"]
    lines += [*function.frame, *function.lines, "unreachable", "}"]
    text = "\n".join(lines)
    return _with_names(text, trace) if trace.names else text, function.declarations


def _with_names(text: str, trace: Trace) -> str:
    """Turn `%v12` into `%colour.x_12`. Only a plain word of the given name reaches the text."""
    given = trace.names or {}
    new: dict[str, str] = {}
    for value in trace.values:
        if id(value) in given and value.name.startswith("%v"):
            word = re.sub(r"[^\w.]|^\d", "_", given[id(value)][:_LONGEST_NAME], flags=re.ASCII)
            new.setdefault(value.name, f"%{word}_{value.name[2:]}")
    return re.sub(r"%v\d+", lambda old: new.get(old[0], old[0]), text)
