"""From expressions of the shader IR to traced values, one for each flat component."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

from msgspec import Struct

from rasterpipe.jit.flow import span
from rasterpipe.jit.types import I32, U32
from rasterpipe.jit.value import Int, Mask, Value, clamp, const, minimum, select
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.cells import Cells, Fixed, Step, Steps, lane_types_of
from rasterpipe.shader.types import Array, Structure, Type

LONGEST_UNROLLED = 16  # Components of a copy.


class Place(Struct):
    """Some components of a variable, with the run-time indices that move them."""

    cells: Cells
    components: Sequence[int]
    steps: Steps = ()

    def read(self) -> list[Value]:
        return self.cells.read(self.components, self.steps)

    def part(self, start: int, size: int, *steps: Step) -> Place:
        return Place(self.cells, self.components[start : start + size], self.steps + steps)

    def copy(self, source: Place, type: Type, where: Mask) -> None:
        """Write what `source` holds; a long array in memory by a loop, to keep the code short."""
        if type.size <= LONGEST_UNROLLED or not (self.cells.in_memory and source.cells.in_memory):
            self.cells.write(self.components, self.steps, source.read(), where)
        elif isinstance(type, Array):
            size = type.element.size
            for index in span(0, type.length):
                steps = [Step(index, size, type.length)] * (type.length > 1)
                self.part(0, size, *steps).copy(source.part(0, size, *steps), type.element, where)
        else:
            assert isinstance(type, Structure)
            start = 0
            for field in type.fields:
                size = field.type.size
                self.part(start, size).copy(source.part(start, size), field.type, where)
                start += size


class Alias(Cells):
    """Stands in for a copy of something in memory, when neither ever changes."""

    in_memory = frozen = True

    def __init__(self, original: Place) -> None:
        self.original = original

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        original = self.original
        picked = [original.components[component] for component in components]
        return original.cells.read(picked, original.steps + steps)


class Evaluator:
    def __init__(self) -> None:
        self.cells: dict[ir.Variable, Cells] = {}

    def evaluate(self, node: ir.Expression) -> list[Value]:
        match node:
            case ir.Op():
                return self.operate(node, self._arguments(node))
            case ir.Constant():
                return list(map(const, node.values, lane_types_of(node.type)))
            case ir.Construct():
                return [value for part in node.parts for value in self.evaluate(part)]
            case ir.Select():
                (condition,) = self.evaluate(node.condition)
                with self.used_if(condition, True):
                    first = self.evaluate(node.if_true)
                with self.used_if(condition, False):
                    second = self.evaluate(node.if_false)
                return [select(condition, a, b) for a, b in zip(first, second, strict=True)]
        return self.source(node).read()

    def used_if(self, condition: Mask, truth: bool) -> AbstractContextManager[None]:
        """Every lane evaluates both sides of a choice. Probes must know which side counts."""
        return nullcontext()

    def _arguments(self, op: ir.Op) -> list[list[Value]]:
        if op.name not in ("and", "or"):
            return [self.evaluate(argument) for argument in op.arguments]
        left = self.evaluate(op.arguments[0])
        with self.used_if(left[0], op.name == "and"):
            return [left, self.evaluate(op.arguments[1])]

    def operate(self, op: ir.Op, arguments: list[list[Value]]) -> list[Value]:
        if builtins.is_texture(op.name):
            return self.look_up(op, arguments)
        return builtins.apply(op, arguments)

    def look_up(self, op: ir.Op, arguments: list[list[Value]]) -> list[Value]:
        raise TypeError(f"{op.name} is not a constant expression")

    def whole(self, variable: ir.Variable) -> Place:
        return Place(self.cells[variable], range(variable.type.size))

    def source(self, node: ir.Expression) -> Place:
        """Return the place of a value that is about to be read."""
        return self.place(node)

    def place(self, node: ir.Expression) -> Place:
        size = node.type.size
        match node:
            case ir.Ref():
                return self.whole(node.variable)
            case ir.Swizzle():
                whole = self.place(node.base)
                picked = [whole.components[component] for component in node.components]
                return Place(whole.cells, picked, whole.steps)
            case ir.Member():
                assert isinstance(node.base.type, Structure)
                start = sum(field.type.size for field in node.base.type.fields[: node.field])
                return self.place(node.base).part(start, size)
            case ir.Index():
                return self._element(self.place(node.base), node)
        return Place(Fixed(self.evaluate(node)), range(size))

    def in_range(self, node: ir.Index, index: Int, count: int) -> Int:
        if isinstance(node.base.type, Array):  # As on llvmpipe, -1 gives the last element.
            return minimum(index.view(U32), count - 1).view(I32)
        return clamp(index, 0, count - 1).view(I32)

    def _element(self, whole: Place, node: ir.Index) -> Place:
        size = node.type.size
        count = len(whole.components) // size
        index = self.in_range(node, self.evaluate(node.index)[0], count)
        if index.constant is not None or count == 1:
            return whole.part((index.constant or 0) * size, size)
        if not isinstance(whole.components, range):  # A swizzle has no even stride.
            whole = Place(Swizzled(whole), range(len(whole.components)))
        return whole.part(0, size, Step(index, size, count))


class Swizzled(Cells):
    """Lets a swizzle be indexed, as in `v.zyx[i] = 1.0`."""

    def __init__(self, whole: Place) -> None:
        self.whole = whole

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        return Fixed(self.whole.read()).read(components, steps)

    def write(
        self, components: Sequence[int], steps: Steps, values: Sequence[Value], where: Value
    ) -> None:
        (step,) = steps
        for position in range(step.count):
            picked = [self.whole.components[c + position * step.stride] for c in components]
            chosen = where & (step.index == position)
            self.whole.cells.write(picked, self.whole.steps, values, chosen)


def fold(expression: ir.Expression) -> ir.Constant:
    """Return the value of a constant expression, by the code that would compute it at run time."""
    values = tuple(value.constant for value in Evaluator().evaluate(expression))
    return ir.Constant(expression.type, expression.span, values)
