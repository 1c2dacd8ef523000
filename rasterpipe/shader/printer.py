"""The shader IR as text that reads like GLSL, for people and for tests."""

from __future__ import annotations

import struct
from collections import Counter
from collections.abc import Iterable, Iterator

from rasterpipe.shader import analysis, ir
from rasterpipe.shader.types import Numeric, Structure


def show(module: ir.Module) -> str:
    """Return a stage's interface, its globals and every function that it can reach."""
    printer = _Printer()
    lines = [f"{module.stage} stage", *map(printer.interface, module.variables)]
    lines += printer.statements(module.start)
    for function in analysis.functions(module):
        lines += ["", *printer.function(function)]
    return "\n".join(lines) + "\n"


def _scalar(value: ir.Scalar) -> str:
    if isinstance(value, float):  # The fewest digits that give the same 32 bits.
        rounded = (float(f"{value:.{digits}g}") for digits in range(1, 10))
        near = (each for each in rounded if not abs(each) > 3.4028235e38)
        bits = struct.pack("f", value)
        return str(next((each for each in near if struct.pack("f", each) == bits), value))
    return str(value).lower()


class _Printer:
    def __init__(self) -> None:
        self._names: dict[ir.Variable, str] = {}
        self._counts: Counter[str] = Counter()

    def name(self, variable: ir.Variable) -> str:
        """Temporaries, and later variables of one name, get a number."""
        if variable not in self._names:
            self._counts[variable.name] += 1
            count = self._counts[variable.name]
            is_plain = variable.name and count == 1
            self._names[variable] = variable.name if is_plain else f"{variable.name}%{count}"
        return self._names[variable]

    def declared(self, variable: ir.Variable) -> str:
        return f"{variable.type} {self.name(variable)}"

    def interface(self, variable: ir.Variable) -> str:
        facts = {
            "builtin": variable.builtin,
            "location": variable.location,
            "index": variable.index or None,
            "block": variable.block,
            "offset": variable.offsets[0] if variable.offsets else None,
        }
        notes = ", ".join(f"{key} {value}" for key, value in facts.items() if value is not None)
        return f"{variable.space} {self.declared(variable)} ({notes or 'unread'})"

    def function(self, function: ir.Function) -> Iterator[str]:
        parameters = (f"{p.direction} {self.declared(p.variable)}" for p in function.parameters)
        heading = f"{function.result} {function.name}({', '.join(parameters)})"
        return self.section(heading, function.body)

    def section(self, heading: str, body: list[ir.Statement]) -> Iterator[str]:
        yield f"{heading}:"
        yield from (f"    {line}" for line in self.statements(body))

    def statements(self, body: list[ir.Statement]) -> list[str]:
        return [line for statement in body for line in self.statement(statement)]

    def statement(self, node: ir.Statement) -> Iterator[str]:
        match node:
            case ir.Declare():
                value = f" = {self.expression(node.value)}" if node.value else ""
                yield self.declared(node.variable) + value
            case ir.Assign():
                yield f"{self.expression(node.target)} = {self.expression(node.value)}"
            case ir.Call():
                result = f"{self.declared(node.result)} = " if node.result else ""
                yield f"{result}call {node.function.name}({self.listed(node.arguments)})"
            case ir.Block():
                yield from self.section("block", node.body)
            case ir.If():
                yield from self.section(f"if {self.expression(node.condition)}", node.then)
                if node.otherwise:
                    yield from self.section("else", node.otherwise)
            case ir.Loop():
                parts = {"before loop": node.start, "loop": node.body, "step": node.step}
                for heading, part in parts.items():
                    if part or heading == "loop":
                        yield from self.section(heading, part)
            case ir.Switch():
                yield f"switch {self.expression(node.selector)}:"
                for case in node.cases:
                    labels = ", ".join([*map(str, case.labels), *["default"] * case.is_default])
                    yield from (f"    {line}" for line in self.section(f"case {labels}", case.body))
            case ir.Return(value=ir.Expression() as result_value):
                yield f"return {self.expression(result_value)}"
            case _:
                yield type(node).__name__.lower()

    def listed(self, nodes: Iterable[ir.Expression]) -> str:
        return ", ".join(map(self.expression, nodes))

    def expression(self, node: ir.Expression) -> str:
        match node:
            case ir.Constant():
                values = ", ".join(map(_scalar, node.values))
                is_bare = isinstance(node.type, Numeric) and node.type.size == 1
                return values if is_bare else f"{node.type}({values})"
            case ir.Ref():
                return self.name(node.variable)
            case ir.Member():
                assert isinstance(node.base.type, Structure)
                return f"{self.expression(node.base)}.{node.base.type.fields[node.field].name}"
            case ir.Index():
                return f"{self.expression(node.base)}[{self.expression(node.index)}]"
            case ir.Swizzle() if max(node.type.size, node.base.type.size) <= 4:
                return f"{self.expression(node.base)}.{''.join('xyzw'[i] for i in node.components)}"
            case ir.Swizzle():
                return f"{node.type}({self.expression(node.base)}.{list(node.components)})"
            case ir.Construct():
                return f"{node.type}({self.listed(node.parts)})"
            case ir.Select():
                return f"select({self.listed((node.condition, node.if_true, node.if_false))})"
            case ir.Op():
                name = node.type if node.name == "convert" else node.name
                return f"{name}({self.listed(node.arguments)})"
        raise TypeError(f"{type(node).__name__} is not an expression of the IR")
