"""From statements of the shader IR to the vector language: one invocation in each lane.

Calls are inlined. A mask holds the lanes that are running; code that no lane needs is branched
around, and an assignment leaves the other lanes as they were. Nothing here asks whether a value
is the same in all lanes: where it is, the mask stays a scalar and the selects vanish.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeAlias

from rasterpipe.jit.flow import Var, block, loop, when
from rasterpipe.jit.lanes import any_lane, keep_lanes
from rasterpipe.jit.value import FALSE, TRUE, Mask, Pointer, Value, select
from rasterpipe.shader import ir, lookups, naming
from rasterpipe.shader.analysis import MOST_IN_REGISTERS, Flow, Uses, root
from rasterpipe.shader.cells import (
    Cells,
    Comparer,
    Fixed,
    Registers,
    Scratch,
    Uniform,
    sampler_types,
    zeros,
)
from rasterpipe.shader.evaluate import LONGEST_UNROLLED, Alias, Evaluator, Place
from rasterpipe.shader.types import Array, Type

Outputs: TypeAlias = dict[ir.Variable, list[Value]]

_WORTH_SKIPPING = 12  # Instructions; below this, running with an empty mask is cheaper.
_MOST_SKIPS = 32  # To the end of one block. LLVM takes quadratic time over many.
_POLL_INTERVAL = 512  # Loop iterations between checks for cancellation.
# Lanes that run only for their neighbours' derivatives see values from outside the primitive,
# which may never end a loop. They leave it after this many iterations.
_HELPER_ITERATIONS = 1024
_LEAVING = frozenset([ir.Break, ir.Continue, ir.Return])


class Host(Protocol):
    """What the kernel around a shader provides."""

    lanes: int

    def uniforms(self, block: int | None, size: int) -> Pointer:
        """Return a uniform block, or the default one, with at least `size` readable bytes."""

    def scratch(self, size: int) -> Pointer: ...

    def sample(
        self, slot: int, lookup: lookups.Lookup, operands: Mapping[int, Value], op: ir.Op
    ) -> list[Value]: ...

    def cancelled(self) -> Mask: ...


class Emitter(Protocol):
    """Where a geometry shader's vertices go."""

    def vertex(self, outputs: Outputs, where: Mask) -> None: ...

    def end_primitive(self, where: Mask) -> None: ...


class _Scope:
    """A construct in which lanes can wait while others run. `waiting` has those that jumped."""

    def __init__(self, receives: type | None, parks: bool) -> None:
        self.receives = receives
        self.parks = parks
        self.waiting = Var(FALSE)
        self.result: ir.Variable | None = None


class Lowering(Evaluator):
    """Trace one run of a module. `alive` is the lanes whose results count, less the discarded."""

    def __init__(
        self, module: ir.Module, host: Host, alive: Mask = TRUE, emitter: Emitter | None = None
    ) -> None:
        super().__init__()
        self.module, self.host, self.emitter = module, host, emitter
        self.uses, self.flow = Uses(module), Flow()
        self.alive, self.mask = Var(alive), Var(TRUE)
        self.patience = Var(_POLL_INTERVAL)
        self.scopes: list[_Scope] = []
        self.depths: dict[ir.Variable | None, int] = {}  # The scopes open at each declaration.
        self.samplers: dict[object, list[int]] = {}  # The slots of each type.
        self.tables: dict[int, Place] = {}
        self.finish = block()

    def run(self, read_input: Callable[[ir.Variable], Sequence[Value]]) -> Outputs:
        for variable in self.module.variables:
            if variable.space == "output":
                self.declare(variable, None)
            elif variable in self.uses.named and variable.space == "input":
                self.declare(variable, read_input(variable))
            elif variable in self.uses.named:
                self.cells[variable] = self._uniform(variable)
        self.begin()
        self.execute(self.module.start)
        if self.uses.discards:
            with self.finish:
                self._run_main()
        else:
            self._run_main()
        return self.outputs()

    def begin(self) -> None:
        """The inputs and uniforms are in place, and nothing has run yet."""

    def _run_main(self) -> None:
        with self.scope(ir.Return, parks=False):
            self.execute(self.module.main.body)

    def outputs(self) -> Outputs:
        return {
            variable: self.whole(variable).read()
            for variable in self.module.variables
            if variable.space == "output"
        }

    # Variables

    def _uniform(self, variable: ir.Variable) -> Cells:
        for offset, type in zip(variable.offsets, sampler_types(variable.type), strict=False):
            if type is not None:
                self.samplers.setdefault(type, []).append(offset)
        blocks = [variable.block]
        if variable.block_array:
            assert isinstance(variable.type, Array) and variable.block is not None
            blocks = [variable.block + index for index in range(variable.type.length)]
        size = max(variable.offsets) + 4
        return Uniform(variable, [self.host.uniforms(index, size) for index in blocks])

    def declare(
        self, variable: ir.Variable, values: Sequence[Value] | None, assigned: bool = False
    ) -> None:
        self.depths[variable] = len(self.scopes)
        assigned = assigned or variable in self.uses.assigned
        varies = values is not None and any(value.constant is None for value in values)
        cells: Cells
        if variable in self.uses.indexed and (assigned or varies):
            cells = self.scratch(variable.type)
            if values is None:
                cells.clear()
            else:
                cells.write(range(len(values)), (), values, TRUE)
        else:
            cells = (Registers if assigned else Fixed)(values or zeros(variable.type))
        self.cells[variable] = cells
        naming.stored(variable, cells)

    def scratch(self, type: Type) -> Scratch:
        lanes = self.host.lanes
        return Scratch(self.host.scratch(4 * lanes * type.size), type, lanes)

    def declare_copy(self, variable: ir.Variable, source: Place) -> None:
        type = variable.type
        if type.size <= LONGEST_UNROLLED or not source.cells.in_memory:
            self.declare(variable, source.read())
        elif source.cells.frozen and variable not in self.uses.assigned:
            self.depths[variable], self.cells[variable] = len(self.scopes), Alias(source)
        elif variable in self.uses.indexed:
            self.depths[variable], self.cells[variable] = len(self.scopes), self.scratch(type)
            self.whole(variable).copy(source, type, TRUE)
        else:
            self.declare(variable, source.read())

    def place(self, node: ir.Expression) -> Place:
        """A large value is put together in memory, by loops, so that its code stays short."""
        size = node.type.size
        if size <= MOST_IN_REGISTERS:
            return super().place(node)
        match node:
            case ir.Constant():  # Every mention of a constant array shares its values.
                if id(node.values) not in self.tables:
                    self.tables[id(node.values)] = super().place(node)
                return self.tables[id(node.values)]
            case ir.Select():
                (condition,) = self.evaluate(node.condition)
                result = Place(self.scratch(node.type), range(size))
                with self.used_if(condition, False):
                    result.copy(self.place(node.if_false), node.type, TRUE)
                with self.used_if(condition, True):
                    result.copy(self.place(node.if_true), node.type, condition)
                return result
            case ir.Construct() if any(part.type.size > LONGEST_UNROLLED for part in node.parts):
                result, start = Place(self.scratch(node.type), range(size)), 0
                for part in node.parts:
                    result.part(start, part.type.size).copy(self.source(part), part.type, TRUE)
                    start += part.type.size
                return result
        return super().place(node)

    def evaluate(self, node: ir.Expression) -> list[Value]:
        """Large values are compared by the loops that would copy them."""
        if not isinstance(node, ir.Op) or node.arguments[0].type.size <= MOST_IN_REGISTERS:
            return naming.evaluated(node, super().evaluate(node))
        left, right = map(self.place, node.arguments)
        comparer = Comparer(left.cells)
        Place(comparer, left.components, left.steps).copy(right, node.arguments[0].type, TRUE)
        return [{"eq": comparer.equal.value, "ne": ~comparer.equal.value}[node.name]]

    def assign(self, target: ir.Expression, place: Place, source: Place) -> None:
        place.copy(source, target.type, self.writing(target))
        naming.stored(root(target), place.cells)

    def writing(self, target: ir.Expression) -> Mask:
        """Lanes need sparing only if some are waiting inside the variable's lifetime."""
        spare = any(scope.parks for scope in self.scopes[self.depths[root(target)] :])
        return self.mask.value if spare else TRUE

    def look_up(self, op: ir.Op, arguments: list[list[Value]]) -> list[Value]:
        lookup, operands = lookups.plan(op, arguments, self.module.stage == "fragment")
        (slot,) = arguments[0]
        if slot.constant is not None:
            return self.host.sample(slot.constant, lookup, operands, op)
        results = [Var(zero) for zero in zeros(op.type)]
        for candidate in self.samplers.get(op.arguments[0].type, ()):
            chosen = slot == candidate
            with when(any_lane(chosen)):
                texel = self.host.sample(candidate, lookup, operands, op)
                for result, value in zip(results, texel, strict=True):
                    result.value = select(chosen, value, result.value)
        return [result.value for result in results]

    # Statements

    @contextmanager
    def scope(self, receives: type | None, parks: bool) -> Iterator[_Scope]:
        self.scopes.append(_Scope(receives, parks))
        yield self.scopes[-1]
        self.scopes.pop()

    def execute(self, body: Sequence[ir.Statement], leave: loop | None = None) -> None:
        """Run statements. Once no lane is left, skip the rest, or exit the loop `leave`."""
        skips, later = [], self.flow.cost(body)
        for node in body:
            later -= self.flow.cost([node])
            is_worth_it = leave is not None or later > _WORTH_SKIPPING
            skips.append(is_worth_it and bool(self.flow.jumps([node]) & _LEAVING))
        if any(skips) and leave is None:
            chances = [position for position, skip in enumerate(skips) if skip]
            taken = set(chances[:: -(-len(chances) // _MOST_SKIPS)])
            skips = [position in taken for position in range(len(body))]
            with block() as rest:
                self._execute(body, skips, rest)
        else:
            self._execute(body, skips, leave)

    def _execute(self, body: Sequence[ir.Statement], skips: list[bool], leave: loop | None) -> None:
        for node, skip in zip(body, skips, strict=True):
            if self.mask.value.constant is False:
                break
            self.statement(node)
            if leave is not None and skip:
                leave.exit_if(~any_lane(self.mask.value))
            if body is self.module.main.body and ir.Discard in self.flow.jumps([node]):
                self.finish.exit_if(~any_lane(self.alive.value))

    def statement(self, node: ir.Statement) -> None:
        match node:
            case ir.Declare():
                if node.value:
                    self.declare_copy(node.variable, self.source(node.value))
                else:
                    self.declare(node.variable, None)
            case ir.Assign():
                source = self.source(node.value)
                self.assign(node.target, self.place(node.target), source)
            case ir.Call():
                self.call(node)
            case ir.If():
                self.branch(node)
            case ir.Block():
                self.execute(node.body)
            case ir.Loop():
                self.repeat(node)
            case ir.Switch():
                self.switch(node)
            case ir.Break() | ir.Continue() | ir.Return():
                self.jump(node)
            case ir.Discard():  # The lane runs on, since its neighbours may take derivatives.
                self.alive.value &= ~self.mask.value
            case ir.EmitVertex():
                assert self.emitter is not None
                self.emitter.vertex(self.outputs(), self.mask.value & self.alive.value)
            case ir.EndPrimitive():
                assert self.emitter is not None
                self.emitter.end_primitive(self.mask.value)

    def jump(self, node: ir.Statement) -> None:
        scope = next(scope for scope in reversed(self.scopes) if scope.receives is type(node))
        if isinstance(node, ir.Return) and node.value and scope.result:
            result = ir.Ref(node.value.type, node.span, scope.result)
            self.assign(result, self.place(result), self.source(node.value))
        scope.parks = True
        scope.waiting.value |= self.mask.value
        self.mask.value = FALSE

    def guarded(self, mask: Mask, body: Sequence[ir.Statement]) -> Mask:
        """Run statements in some lanes; return those that reach the end."""
        self.mask.value = mask
        if self.flow.cost(body) > _WORTH_SKIPPING and mask.constant is None:
            with when(any_lane(mask)):
                self.execute(body)
        else:
            self.execute(body)
        return self.mask.value

    def branch(self, node: ir.If) -> None:
        (condition,) = self.evaluate(node.condition)
        if condition.constant is not None:
            self.execute(node.then if condition.constant else node.otherwise)
            return
        entry = self.mask.value
        with self.scope(None, parks=True):
            through = self.guarded(entry & condition, node.then)
            through |= self.guarded(entry & ~condition, node.otherwise)
        self.mask.value = through if self.flow.jumps([node]) & _LEAVING else entry

    def switch(self, node: ir.Switch) -> None:
        (selector,) = self.evaluate(node.selector)
        matches = [_any_of([selector == label for label in case.labels]) for case in node.cases]
        entry, through = self.mask.value, FALSE
        unmatched = entry & ~_any_of(matches)
        with self.scope(ir.Break, parks=True) as scope:
            for case, match in zip(node.cases, matches, strict=True):
                arriving = through | entry & match | (unmatched if case.is_default else FALSE)
                through = self.guarded(arriving, case.body)
        if not any(case.is_default for case in node.cases):
            through |= unmatched
        leaves = self.flow.jumps([node]) & _LEAVING
        self.mask.value = through | scope.waiting.value if leaves else entry

    def repeat(self, node: ir.Loop) -> None:
        entry = self.mask.value
        continues = [ir.Continue in self.flow.jumps([statement]) for statement in node.body]
        split = continues.index(True) if any(continues) else len(node.body)
        with self.scope(ir.Break, parks=True) as broken:
            self.execute(node.start)
            iterations = Var(0)
            with loop() as cycle:
                self._check_progress(iterations)
                with self.scope(ir.Continue, parks=False) as continued:
                    self.execute(node.body[:split], cycle)
                    self.execute(node.body[split:])
                self.mask.value |= continued.waiting.value
                self.execute(node.step, cycle)
                if any(continues) or not self.flow.jumps([*node.body, *node.step]) & _LEAVING:
                    cycle.exit_if(~any_lane(self.mask.value))
        self.mask.value = broken.waiting.value if self.flow.jumps([node]) & _LEAVING else entry

    def _check_progress(self, iterations: Var) -> None:
        """Take lanes out of a loop that is cancelled, or that only idle lanes keep going."""
        self.patience.value -= 1
        with when(self.patience.value < 0, rare=True):
            stop = self.host.cancelled()
            self.patience.value = select(stop, 0, _POLL_INTERVAL)
            self.mask.value &= ~stop
        if self.module.stage == "fragment":
            iterations.value += 1
            with when(iterations.value & (_HELPER_ITERATIONS - 1) == 0, rare=True):
                self.mask.value = keep_lanes(self.mask.value, self.alive.value)

    def call(self, node: ir.Call) -> None:
        function, entry = node.function, self.mask.value
        pairs = list(zip(function.parameters, node.arguments, strict=True))
        places = [
            self.source(argument) if parameter.direction == "in" else self.place(argument)
            for parameter, argument in pairs
        ]
        if node.result:
            self.declare(node.result, None, assigned=True)
        with self.scope(ir.Return, parks=False) as scope:
            scope.result = node.result
            for (parameter, _), place in zip(pairs, places, strict=True):
                if parameter.direction == "out":
                    self.declare(parameter.variable, None)
                else:
                    self.declare_copy(parameter.variable, place)
                if parameter.direction != "in":  # It outlives a return.
                    self.depths[parameter.variable] -= 1
            self.execute(function.body)
        self.mask.value = entry
        for (parameter, argument), place in zip(pairs, places, strict=True):
            if parameter.direction != "in":
                self.assign(argument, place, self.whole(parameter.variable))
        if node.result and node.result not in self.uses.indexed:  # Spare later loops its phis.
            self.declare(node.result, self.whole(node.result).read())


def _any_of(masks: Sequence[Mask]) -> Mask:
    result = FALSE
    for mask in masks:
        result |= mask
    return result
