"""Calls between the functions of one stage. All get inlined, so their growth is bounded here."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from rasterpipe import limits
from rasterpipe.glsl.context import try_fold
from rasterpipe.glsl.diagnostics import LinkError, check_limit
from rasterpipe.glsl.symbols import Routine, Unit
from rasterpipe.shader import ir
from rasterpipe.shader.types import Type


class _Inlined(Struct):
    """The measures of a function with its calls inlined."""

    size: int
    nesting: int


class CallGraph:
    def __init__(self, units: list[Unit]) -> None:
        self._definitions: dict[tuple[str, tuple[Type, ...]], Routine] = {}
        self._measures: dict[Routine, _Inlined] = {}
        for unit in units:
            for routine in (each for group in unit.routines.values() for each in group.values()):
                key = routine.function.name, routine.parameter_types
                if routine.defined and self._definitions.setdefault(key, routine) is not routine:
                    raise LinkError(f"{routine} is defined in two {unit.stage} shaders")
        for routine in self._definitions.values():
            self._measure(routine, [])

    def main(self, stage: ir.Stage) -> Routine:
        if ("main", ()) not in self._definitions:
            raise LinkError(f"the {stage} shader has no main()")
        return self._definitions["main", ()]

    def reachable(self, roots: list[Routine]) -> set[Routine]:
        """Point every call that can run at its definition, and return the functions involved."""
        size = sum(self._measure(root, []).size for root in roots)
        check_limit(size, limits.MAX_INLINED_SIZE, "operations and components, once inlined")
        found, pending = set(roots), list(roots)
        while pending:
            routine = pending.pop()
            if not all(map(self._definition, routine.calls.values())):
                _drop_dead_branches(routine)
            for call, callee in routine.calls.items():
                definition = self._definition(callee)
                if definition is None:
                    raise LinkError(f"{callee} is called, but never defined")
                if _contract(definition) != _contract(callee):
                    raise LinkError(f"the prototype and the definition of {callee} differ")
                call.function = definition.function
                if definition not in found:
                    found.add(definition)
                    pending.append(definition)
        return found

    def _definition(self, routine: Routine) -> Routine | None:
        return self._definitions.get((routine.function.name, routine.parameter_types))

    def _measure(self, routine: Routine, callers: list[Routine]) -> _Inlined:
        if routine in self._measures:
            return self._measures[routine]
        if routine in callers:
            cycle = (each.function.name for each in (*callers[callers.index(routine) :], routine))
            raise LinkError(f"GLSL does not allow recursion: {' -> '.join(cycle)}")
        _check_nesting(len(callers))
        total = _Inlined(routine.size, 0)
        for statement, level in _levels(routine.function.body):
            total.nesting = max(total.nesting, level)
            if not isinstance(statement, ir.Call):
                continue
            if callee := self._definition(routine.calls[statement]):
                inner = self._measure(callee, [*callers, routine])
                total = _Inlined(total.size + inner.size, max(total.nesting, level + inner.nesting))
        _check_nesting(total.nesting)
        self._measures[routine] = total
        return total


def _drop_dead_branches(routine: Routine) -> None:
    """As on other drivers, a function that only `if (false)` calls needs no definition."""
    body = routine.function.body
    for branch in [each for each, _ in _levels(body) if isinstance(each, ir.If)]:
        if constant := try_fold(branch.condition):
            (branch.otherwise if constant.values[0] else branch.then).clear()
    live = {statement for statement, _ in _levels(body)}
    routine.calls = {call: callee for call, callee in routine.calls.items() if call in live}


def _check_nesting(depth: int) -> None:
    check_limit(depth, limits.MAX_INLINED_NESTING, "levels of nested statements and calls")


def _levels(body: list[ir.Statement]) -> Iterator[tuple[ir.Statement, int]]:
    """Yield every statement with how deeply it is nested."""
    pending = [(statement, 1) for statement in body]
    while pending:
        statement, level = pending.pop()
        yield statement, level
        match statement:
            case ir.Block():
                inner = statement.body
            case ir.If():
                inner = statement.then + statement.otherwise
            case ir.Loop():
                inner = statement.start + statement.body + statement.step
            case ir.Switch():
                inner = [each for case in statement.cases for each in case.body]
            case _:
                continue
        pending += ((each, level + 1) for each in inner)


def _contract(routine: Routine) -> object:
    return routine.function.result, [each.direction for each in routine.function.parameters]
