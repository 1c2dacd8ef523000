"""The checker's state: the names in scope, and the statements being emitted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeAlias

from msgspec import Struct, field

from rasterpipe.glsl import predeclared
from rasterpipe.glsl.diagnostics import CompileError, suggestion
from rasterpipe.glsl.dialect import Dialect, later_word, vocabulary
from rasterpipe.glsl.symbols import Block, Overloads, Routine, Symbol, Unit
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import root
from rasterpipe.shader.types import VOID, Structure, Type

Meaning: TypeAlias = Symbol | Block | Structure | Overloads


class Scope(Struct):
    names: dict[str, Meaning] = field(default_factory=dict)
    precisions: dict[str, str] = field(default_factory=dict)  # Defaults, by the name of a type.


class Context:
    def __init__(self, stage: ir.Stage, dialect: Dialect, all_invariant: bool) -> None:
        self.stage = stage
        self.dialect = dialect
        self.all_invariant = all_invariant
        self.types = vocabulary(dialect).types
        start = ir.Function("start", [], VOID, [], ir.NOWHERE)
        self.unit = Unit(stage, dialect, Routine(start, defined=True))
        self.scopes = [Scope(precisions=predeclared.precisions(stage))]
        self.symbols: dict[ir.Variable, Symbol] = {}
        self.block_defaults: dict[str, int] = {"shared": 1}

        self.routine = self.unit.start
        self.out = start.body
        self.loops = self.switches = 0
        self.writes: list[ir.Variable | None] = []  # In order; None is a call's unknown effects.
        self.height = 0  # Of the tallest expression tree that is still being built upon.
        self.bulk = 0  # Components of the large values that have been handled whole.
        self.non_constants = 0  # Counts operations that fold, yet are not constant expressions.

    @property
    def at_top_level(self) -> bool:
        return len(self.scopes) == 1

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.scopes.append(Scope())
        yield
        self.scopes.pop()

    @contextmanager
    def emitting(self) -> Iterator[list[ir.Statement]]:
        """Collect what is emitted meanwhile in a list of its own."""
        outer, self.out = self.out, []
        yield self.out
        self.out = outer

    def find(self, name: str) -> Meaning | None:
        for scope in reversed(self.scopes):
            if name in scope.names:
                return scope.names[name]
        if name.startswith("gl_") and (builtin := predeclared.declare(self.unit, name)):
            self.scopes[0].names[name] = builtin
            if isinstance(builtin, Symbol):
                self.register(builtin)
            elif isinstance(builtin, Block):
                self.register(*builtin.members.values())
            return builtin
        return None

    def find_type(self, name: str) -> Type | None:
        meaning = self.types.get(name) or self.find(name)
        return None if isinstance(meaning, Symbol | Block | dict) else meaning

    def unknown(self, span: ir.Span, name: str, kind: str = "") -> CompileError:
        """Return the error for a name that means nothing here."""
        if since := later_word(name):
            return self.dialect.lacks(span, f"'{name}'", *since)
        if error := predeclared.explain_absence(self.unit, name, span):
            return error
        known = [*self.types, *predeclared.NAMES, *(n for s in self.scopes for n in s.names)]
        hint = suggestion(name, [each for each in known if each != name])
        return CompileError(span, f"{kind} '{name}' is not declared{hint}".lstrip())

    def define(self, span: ir.Span, name: str, meaning: Meaning) -> None:
        check_name(span, name)
        clashes = self.at_top_level and (
            any((space, name) in self.unit.blocks for space in ("input", "output", "uniform"))
            or (isinstance(meaning, Structure) and name in self.unit.routines)
        )
        if clashes or self.scopes[-1].names.setdefault(name, meaning) is not meaning:
            raise CompileError(span, f"'{name}' is already declared in this scope")

    def register(self, *symbols: Symbol) -> None:
        self.symbols.update((symbol.variable, symbol) for symbol in symbols)

    def refer(self, symbol: Symbol, span: ir.Span) -> ir.Ref:
        ref = ir.Ref(symbol.variable.type, span, symbol.variable)
        symbol.refs.append(ref)
        if symbol.variable.space != "local":
            self.routine.uses.add(symbol)
        return ref

    def declare(self, variable: ir.Variable, value: ir.Expression | None) -> None:
        self.out.append(ir.Declare(variable.span, variable, value))
        self.routine.size += variable.type.size

    def temporary(self, type: Type, span: ir.Span, value: ir.Expression | None = None) -> ir.Ref:
        variable = ir.Variable("", type, "local", span)
        self.declare(variable, value)
        return ir.Ref(type, span, variable)

    def capture(self, value: ir.Expression) -> ir.Ref:
        """Copy a value to a temporary now."""
        return self.temporary(value.type, value.span, value)

    def assign(self, span: ir.Span, target: ir.Expression, value: ir.Expression) -> None:
        self.out.append(ir.Assign(span, target, value))
        self.routine.size += target.type.size
        self.note_write(target)

    def note_write(self, place: ir.Expression) -> None:
        variable = root(place)
        assert variable is not None
        self.writes.append(variable)
        if symbol := self.symbols.get(variable):
            symbol.written = True

    def mark(self) -> tuple[int, int]:
        """Name this moment, for `as_of`."""
        return len(self.out), len(self.writes)

    def as_of(self, mark: tuple[int, int], value: ir.Expression) -> ir.Expression:
        """Return `value` as it was at `mark`, copying it there if effects since could change it.

        That shifts later statements, so settle several values from the last to the first.
        """
        position, write_count = mark
        if write_count == len(self.writes):
            return value
        written = set(self.writes[write_count:])
        shared = ("global", "output") if None in written else ()
        if not any(v in written or v.space in shared for v in variables_in(value)):
            return value
        with self.emitting() as copy:
            ref = self.capture(value)
        self.out[position:position] = copy
        return ref


def check_name(span: ir.Span, name: str) -> None:
    if name.startswith("gl_"):
        raise CompileError(
            span, f"'{name}' cannot be declared: names that start 'gl_' are reserved"
        )


def variables_in(expression: ir.Expression) -> Iterator[ir.Variable]:
    stack: list[ir.Node] = [expression]
    while stack:
        node = stack.pop()
        if isinstance(node, ir.Ref):
            yield node.variable
        elif not isinstance(node, ir.Constant):
            stack += ir.children(node)


def try_fold(expression: ir.Expression) -> ir.Constant | None:
    """Return the value of an expression that reads no variable."""
    if isinstance(expression, ir.Constant):
        return expression
    if any(True for _ in variables_in(expression)):
        return None
    from rasterpipe.shader.evaluate import fold

    return fold(expression)
