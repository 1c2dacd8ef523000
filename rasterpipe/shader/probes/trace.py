"""Recording every step of the one lane that is covered.

The log has a HEADER; a pair of words (was it read, and its value) for each component of the inputs,
uniforms and outputs; and then STEP records. Once those are full, the later half becomes a ring.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rasterpipe.jit.flow import when
from rasterpipe.jit.lanes import any_lane, lane
from rasterpipe.jit.layout import Layout, Record
from rasterpipe.jit.memory import store
from rasterpipe.jit.types import I32, I64, U32
from rasterpipe.jit.value import Int, Mask, Pointer, Value, broadcast, const, select, trailing_zeros
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import root
from rasterpipe.shader.cells import Steps, as_word
from rasterpipe.shader.evaluate import Place
from rasterpipe.shader.ir import NOWHERE
from rasterpipe.shader.lower import Host, Outputs
from rasterpipe.shader.probes.base import Probed, Subject, subjects

MOST_INDICES, MOST_VALUES = 4, 32  # In one step.

# `head` steps are kept from the start, and `limit` in all. `steps` is where they lie in the log.
HEADER = Layout(count=I64, next=I32, head=I32, limit=I32, steps=I32)
STEP = Layout(subject=I32, indices=(I32, MOST_INDICES), values=(U32, MOST_VALUES))
PAIR = Layout(known=U32, value=U32)


def pairs_of(module: ir.Module) -> tuple[dict[ir.Variable, int], int]:
    """Return where each variable's pairs start in the log, and where the last ends."""
    starts, end = {}, HEADER.size
    for variable in module.variables:
        starts[variable] = end
        end += variable.type.size * PAIR.size
    return starts, end


def indices_of(place: ir.Expression) -> list[ir.Index]:
    """Return the indices of a place that a step records, in the order in which they are written."""
    found: list[ir.Index] = []
    while isinstance(place, ir.Member | ir.Index | ir.Swizzle):
        if isinstance(place, ir.Index) and not isinstance(place.index, ir.Constant):
            found.insert(0, place)
        place = place.base
    return found[:MOST_INDICES]


class Tracing(Probed):
    def __init__(self, module: ir.Module, host: Host, alive: Mask, log: Pointer) -> None:
        super().__init__(module, host, alive)
        self.log, self.lane = log, trailing_zeros(self.bits(alive))
        self.numbers = {subject: number for number, subject in enumerate(subjects(module))}
        self.pairs, _ = pairs_of(module)
        self.indices: dict[ir.Index, Int] = {}  # As they were last evaluated.

    def run(self, read_input: Callable[[ir.Variable], Sequence[Value]]) -> Outputs:
        outputs = super().run(read_input)
        with when(any_lane(self.alive.value)):
            for variable, values in outputs.items():
                self._keep(variable, range(len(values)), (), values)
        return outputs

    def begin(self) -> None:
        super().begin()
        for variable in self.module.variables:
            if variable.space == "input" and variable in self.cells:
                self.whole(variable).read()

    def brought(
        self, variable: ir.Variable, components: Sequence[int], steps: Steps, values: list[Value]
    ) -> None:
        with when(any_lane(self.counted)):
            self._keep(variable, components, steps, values)

    def _own(self, value: Value) -> Value:
        return lane(broadcast(value, self.host.lanes), self.lane)

    def _keep(
        self, variable: ir.Variable, components: Sequence[int], steps: Steps, values: list[Value]
    ) -> None:
        moved = sum((self._own(step.index) * step.stride for step in steps), const(0, I32))
        start = self.log + self.pairs[variable] + moved * PAIR.size
        for component, value in zip(components, values, strict=True):
            pair = PAIR.at(start + component * PAIR.size)
            pair.known, pair.value = 1, self._own(as_word(value))

    @contextmanager
    def _step(self, subject: Subject) -> Iterator[Record]:
        with when(any_lane(self.counted)):
            header = HEADER.at(self.log)
            slot = header.next
            header.next = select(slot + 1 == header.limit, header.head, slot + 1)
            header.count += 1
            step = STEP.at(self.log + header.steps + slot.to(I64) * STEP.size)
            step.subject = self.numbers[subject]
            yield step

    def _record(self, subject: Subject, place: Place, indices: Sequence[ir.Index] = ()) -> None:
        with self._step(subject) as step:
            for position, index in enumerate(indices):
                store(step.address("indices", position), self._own(self.indices[index]))
            for position, value in enumerate(place.part(0, MOST_VALUES).read()):
                store(step.address("values", position), self._own(as_word(value)))

    def in_range(self, node: ir.Index, index: Int, count: int) -> Int:
        self.indices[node] = super().in_range(node, index, count)
        return self.indices[node]

    def declare_copy(self, variable: ir.Variable, source: Place) -> None:
        super().declare_copy(variable, source)
        if variable.name and variable.span != NOWHERE:
            self._record(variable, self.whole(variable))

    def assign(self, target: ir.Expression, place: Place, source: Place) -> None:
        super().assign(target, place, source)
        variable = root(target)
        if variable and variable.name and target.span != NOWHERE:
            self._record(target, place, indices_of(target))

    def statement(self, node: ir.Statement) -> None:
        if isinstance(node, ir.Discard | ir.Return):
            with self._step(node):
                pass
        super().statement(node)
        if isinstance(node, ir.Call) and node.result:
            self._record(node, self.whole(node.result))
