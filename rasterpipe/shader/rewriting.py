"""Changing the shader IR in place, and our own passes over it.

Lowering folds constants and skips dead code as it goes, so rendering does not run these passes.
They show what is left of a shader, and tidy up after a custom pass.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Callable
from typing import Any, TypeAlias

from rasterpipe.shader import builtins, evaluate, ir
from rasterpipe.shader.analysis import Uses, functions, root, walk
from rasterpipe.shader.types import VOID, Numeric

Rule: TypeAlias = Callable[[ir.Node], ir.Node | list[ir.Statement] | None]

_JUMPS = (ir.Break, ir.Continue, ir.Return)


def rewrite(module: ir.Module, rule: Rule) -> None:
    """Give each node to `rule`, after those under it, and put what it returns in the node's place.

    None keeps the node. A statement may also become a list of statements, or an empty one.
    """

    def changed(member: Any) -> Any:
        if isinstance(member, ir.Node):
            for name in ir.own_fields(type(member)):
                setattr(member, name, changed(getattr(member, name)))
            new = rule(member)
            return member if new is None else new
        if isinstance(member, list):
            groups = (each if isinstance(each, list) else [each] for each in map(changed, member))
            return [node for group in groups for node in group]
        if isinstance(member, tuple) and member and isinstance(member[0], ir.Node):
            return tuple(map(changed, member))
        return member

    reached = functions(module)
    module.start = changed(module.start)
    for function in reached:
        function.body = changed(function.body)


def fold(module: ir.Module) -> None:
    """Put in the values of variables that never change, and compute what is then constant."""
    assigned = Uses(module).assigned
    # An index stays one for run time, since it decides where its array lives: see `_drop`.
    indices = {node.index for node in walk(module) if isinstance(node, ir.Index)}
    known: dict[ir.Variable, ir.Constant] = {}

    def rule(node: ir.Node) -> ir.Node | None:
        match node:
            case _ if node in indices:
                pass
            case ir.Declare(value=ir.Constant(type=Numeric()) as value):
                if node.variable not in assigned:
                    known[node.variable] = value
            case ir.Ref() if node.variable in known:
                return ir.Constant(node.type, node.span, known[node.variable].values)
            case ir.Select(condition=ir.Constant(values=(truth,)), type=Numeric()):
                return node.if_true if truth else node.if_false
            case ir.Op() if builtins.is_texture(node.name) or builtins.takes_derivatives(node):
                pass
            case ir.Op() | ir.Swizzle() | ir.Construct() | ir.Index() | ir.Member():
                if all(isinstance(child, ir.Constant) for child in ir.children(node)):
                    return evaluate.fold(node)
        return None

    rewrite(module, rule)


def dead_code(module: ir.Module) -> None:
    """Drop branches that are never taken, what follows a jump, and variables that are not read."""
    for sweep in (_drop_unreachable, _drop_unread):
        _drop(module, sweep)


_Harmless: TypeAlias = Callable[[list[ir.Statement]], bool]


def _drop(module: ir.Module, sweep: Callable[[ir.Module, _Harmless], None]) -> None:
    """Sweep, but keep the last code that assigns to a surviving variable, or that indexes it.

    Without that the variable could become a constant, and constants fold to other last digits.
    """
    trial: ir.Module = pickle.loads(pickle.dumps(module))
    originals = dict(zip(_variables(trial), _variables(module), strict=True))
    sweep(trial, lambda _: True)
    left = Uses(trial)
    surviving = left.named | set(trial.variables)
    unassigned = {originals[variable] for variable in surviving - left.assigned}
    unindexed = {originals[variable] for variable in surviving - left.indexed}

    def is_harmless(dead: list[ir.Statement]) -> bool:
        uses = Uses(ir.Module(module.stage, [], ir.Function("", [], VOID, dead, module.main.span)))
        return unassigned.isdisjoint(uses.assigned) and unindexed.isdisjoint(uses.indexed)

    sweep(module, is_harmless)


def _variables(module: ir.Module) -> list[ir.Variable]:
    return module.variables + [node.variable for node in walk(module) if isinstance(node, ir.Ref)]


def _drop_unreachable(module: ir.Module, is_harmless: _Harmless) -> None:
    def cut(body: list[ir.Statement]) -> None:
        end = next((i + 1 for i, node in enumerate(body) if isinstance(node, _JUMPS)), len(body))
        if body[end:] and is_harmless(body[end:]):
            del body[end:]

    def rule(node: ir.Node) -> list[ir.Statement] | None:
        for member in (getattr(node, name) for name in ir.own_fields(type(node))):
            if isinstance(member, list):
                cut(member)
        if isinstance(node, ir.If) and isinstance(node.condition, ir.Constant):
            dead, taken = (node.then, node.otherwise)[:: -1 if node.condition.values[0] else 1]
            if is_harmless(dead):
                return taken
        return None

    rewrite(module, rule)
    for function in functions(module):
        cut(function.body)


def _written(node: ir.Node) -> ir.Variable | None:
    if isinstance(node, ir.Declare):
        return node.variable
    return root(node.target) if isinstance(node, ir.Assign) else None


def _reads(node: ir.Node) -> list[ir.Variable]:
    """Return the variables in a node's own expressions."""
    inner = [child for child in ir.children(node) if isinstance(child, ir.Expression)]
    own = [node.variable] if isinstance(node, ir.Ref) else []
    return own + [variable for child in inner for variable in _reads(child)]


def _drop_unread(module: ir.Module, is_harmless: _Harmless) -> None:
    parameters = [each.variable for function in functions(module) for each in function.parameters]
    pending = [*module.variables, *parameters]
    sources: dict[ir.Variable, list[ir.Variable]] = defaultdict(list)
    for node in walk(module):
        if isinstance(node, ir.Statement):
            if (variable := _written(node)) and is_harmless([node]):
                sources[variable] += _reads(node)
            else:
                pending += [*_reads(node), *filter(None, [variable])]
    needed: set[ir.Variable | None] = {None}
    while pending:
        needed.add(variable := pending.pop())
        pending += sources.pop(variable, ())
    rewrite(module, lambda node: None if _written(node) in needed else [])


PASSES: dict[str, Callable[[ir.Module], None]] = {"fold": fold, "dead-code": dead_code}
