"""Facts about shader IR that the pipeline and the lowering need before they generate code."""

from __future__ import annotations

import hashlib
import pickle
from collections import Counter
from collections.abc import Iterable, Iterator

from rasterpipe.shader import builtins, ir
from rasterpipe.shader.program import Shader
from rasterpipe.shader.types import Array, Sampler

# Rough instruction counts, for one component.
_TRANSCENDENTAL = frozenset(
    ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh")
) | {"pow", "exp", "log", "exp2", "log2", "inverse"}
_SLOW = frozenset(("div", "rem", "mod", "sqrt", "inversesqrt", "normalize", "length", "distance"))
_HEAVY = 1000
_CALL_SIZE = 10  # A loop's own code, or a lookup's.
# Run-time indices into one vector or matrix that stays in registers. Each makes many selects, over
# which LLVM takes more than linear time.
_MOST_CHOICES = 64
MOST_IN_REGISTERS = 256  # Components of one variable.


def walk(module: ir.Module) -> Iterator[ir.Node]:
    """Yield every node that the module can run, those of each function once."""
    pending: list[ir.Node] = [*module.start, *module.main.body]
    seen = {module.main}
    while pending:
        node = pending.pop()
        yield node
        pending += ir.children(node)
        if isinstance(node, ir.Call) and node.function not in seen:
            seen.add(node.function)
            pending += node.function.body


def functions(module: ir.Module) -> list[ir.Function]:
    """Return `main`, and every function that the module can call."""
    calls = (node.function for node in walk(module) if isinstance(node, ir.Call))
    return list(dict.fromkeys([module.main, *calls]))


def root(place: ir.Expression) -> ir.Variable | None:
    """Return the variable that an expression is a part of, if it is one."""
    while isinstance(place, ir.Member | ir.Index | ir.Swizzle):
        place = place.base
    return place.variable if isinstance(place, ir.Ref) else None


class Uses:
    """How a module uses its variables."""

    def __init__(self, module: ir.Module) -> None:
        self.named: set[ir.Variable] = set()
        self.assigned: set[ir.Variable | None] = set()  # After their declaration.
        # Arrays with a run-time index. A very large variable has one, in the loop that copies it.
        self.indexed: set[ir.Variable | None] = set()
        self.discards = False
        choices: Counter[ir.Variable | None] = Counter()
        for node in walk(module):
            match node:
                case ir.Ref():
                    self.named.add(node.variable)
                case ir.Assign():
                    self.assigned.add(root(node.target))
                case ir.Index() if type(node.index) is not ir.Constant:
                    choices[root(node)] += 1
                    if isinstance(node.base.type, Array) or choices[root(node)] > _MOST_CHOICES:
                        self.indexed.add(root(node))
                case ir.Call():
                    pairs = zip(node.function.parameters, node.arguments, strict=True)
                    self.assigned.update(root(place) for p, place in pairs if p.direction != "in")
                case ir.Discard():
                    self.discards = True
        self.indexed.update(
            variable
            for variable in self.named
            if variable.space in ("local", "global") and variable.type.size > MOST_IN_REGISTERS
        )


class Flow:
    """Where statements may jump to, and what they cost. Both are worked out once a node."""

    def __init__(self, heavy: int = _HEAVY) -> None:
        self._heavy = heavy
        self._jumps: dict[ir.Node, frozenset[type]] = {}
        self._costs: dict[ir.Node, int] = {}

    def jumps(self, nodes: Iterable[ir.Node]) -> frozenset[type]:
        """Return which of Break, Continue, Return and Discard may reach out of these nodes."""
        found: frozenset[type] = frozenset()
        for node in nodes:
            if not isinstance(node, ir.Expression):
                if node not in self._jumps:
                    self._jumps[node] = self._jumps_of(node)
                found |= self._jumps[node]
        return found

    def _jumps_of(self, node: ir.Node) -> frozenset[type]:
        match node:
            case ir.Break() | ir.Continue() | ir.Return() | ir.Discard():
                return frozenset([type(node)])
            case ir.Call():
                return self.jumps(node.function.body) - {ir.Return}
            case ir.Loop():
                return self.jumps(ir.children(node)) - {ir.Break, ir.Continue}
            case ir.Switch():
                return self.jumps(node.cases) - {ir.Break}
        return self.jumps(ir.children(node))

    def cost(self, nodes: Iterable[ir.Node]) -> int:
        """Return about how many instructions the nodes take; any loop or lookup is many."""
        total = 0
        for node in nodes:
            if node not in self._costs:
                self._costs[node] = self._own_cost(node) + self.cost(ir.children(node))
            total += self._costs[node]
        return total

    def _own_cost(self, node: ir.Node) -> int:
        match node:
            case ir.Op() if builtins.is_texture(node.name):
                return self._heavy
            case ir.Op():
                each = 20 if node.name in _TRANSCENDENTAL else 5 if node.name in _SLOW else 1
                return each * max(argument.type.size for argument in node.arguments)
            case ir.Index() if type(node.index) is not ir.Constant:  # Each choice is spelled out.
                if isinstance(node.type, Sampler):
                    return self._heavy * node.base.type.size
                return 0 if isinstance(node.base.type, Array) else 2 * node.base.type.size
            case ir.Call():
                return self.cost(node.function.body)
            case ir.Loop() | ir.EmitVertex():
                return self._heavy
        return 0


def code_size(module: ir.Module) -> int:
    """Return about how many instructions the module becomes, with its calls inlined."""
    return Flow(_CALL_SIZE).cost([*module.start, *module.main.body])


def pack(module: ir.Module) -> Shader:
    """Freeze a linked stage, with what the pipeline must know of it without unpacking it."""
    uses = Uses(module)
    built_in = [variable for variable in uses.named if variable.builtin]
    inputs = [variable for variable in built_in if variable.space == "input"]
    outputs = [v for v in built_in if v.space == "output" and v in uses.assigned]
    distances = [
        variable.type.size
        for variable in (inputs if module.stage == "fragment" else outputs)
        if variable.builtin == "ClipDistance"
    ]
    packed = pickle.dumps(module, pickle.HIGHEST_PROTOCOL)
    return Shader(
        digest=hashlib.sha256(packed).hexdigest()[:32],
        packed=packed,
        inputs=frozenset(str(variable.builtin) for variable in inputs),
        outputs=frozenset(str(variable.builtin) for variable in outputs),
        clip_distances=max(distances, default=0),
        discards=uses.discards,
    )
