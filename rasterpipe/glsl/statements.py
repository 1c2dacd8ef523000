"""Statements and whole shaders, from syntax to IR."""

from __future__ import annotations

from rasterpipe.glsl import blocks, syntax, variables
from rasterpipe.glsl.context import Context
from rasterpipe.glsl.conversions import coerce, converts
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.expressions import check_size, condition, constant_integer, effect, expression
from rasterpipe.glsl.functions import declare_function
from rasterpipe.glsl.specifiers import default_precision
from rasterpipe.glsl.symbols import Unit, completed
from rasterpipe.shader import ir
from rasterpipe.shader.types import BOOL, INT, UINT, VOID, Array

# Passes over the IR recurse, so a longer `else if` chain goes on in a sibling statement.
_MAX_BRANCHES = 12


def check(ctx: Context, declarations: list[syntax.Statement]) -> Unit:
    for node in declarations:
        _statement(ctx, node)
    for variable, symbol in ctx.symbols.items():
        if variable.space == "local" and isinstance(variable.type, Array):
            symbol.retype(completed(variable.type, symbol.reach))
            check_size(variable.span, variable.type.size)
    _check_colour_outputs(ctx)
    return ctx.unit


def _check_colour_outputs(ctx: Context) -> None:
    if ctx.stage != "fragment":
        return
    written = [s for s in ctx.unit.globals.values() if s.variable.space == "output" and s.written]
    colours = [symbol for symbol in written if symbol.variable.builtin != "FragDepth"]
    built_in = next((symbol for symbol in colours if symbol.name.startswith("gl_")), None)
    if built_in and len(colours) > 1:
        other = next(symbol for symbol in colours if symbol is not built_in)
        message = f"a shader cannot write both '{built_in.name}' and '{other.name}'"
        raise CompileError(built_in.refs[0].span, message)


def _statement(ctx: Context, node: syntax.Statement) -> None:
    ctx.routine.size += 1
    ctx.height = 0
    match node:
        case syntax.Evaluate():
            effect(ctx, node.expression)
        case syntax.Declaration():
            variables.declare(ctx, node)
        case syntax.If():
            _if(ctx, node)
        case syntax.Jump():
            _jump(ctx, node)
        case syntax.Loop():
            _loop(ctx, node)
        case syntax.DoWhile():
            _do_while(ctx, node)
        case syntax.Switch():
            _switch(ctx, node)
        case syntax.Compound():
            if body := _scoped(ctx, node):
                ctx.out.append(ir.Block(node.span, body))
        case syntax.Function():
            _function(ctx, node)
        case syntax.DefaultPrecision():
            default_precision(ctx, node)
        case syntax.Requalification() if node.names:
            variables.requalify(ctx, node)
        case syntax.Requalification() if ctx.at_top_level:
            blocks.declare_defaults(ctx, node)
        case syntax.InterfaceBlock() if ctx.at_top_level:
            blocks.declare_block(ctx, node)
        case syntax.Label():
            raise CompileError(node.span, "a label must stand directly inside a switch")
        case _:
            raise CompileError(node.span, "this declaration is not allowed inside a function")


def _body(ctx: Context, node: syntax.Statement) -> list[ir.Statement]:
    """Check a statement, or those between its braces, in the current scope."""
    with ctx.emitting() as statements:
        for each in node.body if isinstance(node, syntax.Compound) else [node]:
            _statement(ctx, each)
    return statements


def _scoped(ctx: Context, node: syntax.Statement) -> list[ir.Statement]:
    with ctx.scope():
        return _body(ctx, node)


def _function(ctx: Context, node: syntax.Function) -> None:
    if not ctx.at_top_level and (node.body is not None or ctx.dialect.since(120, 100)):
        raise CompileError(node.span, "a function cannot be declared inside another")
    routine, parameters = declare_function(ctx, node)
    if node.body is None:
        return
    routine.defined = True
    routine.size = routine.function.result.size + sum(t.size for t in routine.parameter_types)
    ctx.routine = routine
    with ctx.scope():
        ctx.register(*parameters)
        for symbol in parameters:
            if symbol.name:
                ctx.define(symbol.variable.span, symbol.name, symbol)
        routine.function.body = _body(ctx, syntax.Compound(node.span, node.body))
    ctx.routine = ctx.unit.start
    if routine.function.result != VOID and not routine.returns:
        message = f"'{node.name}' must return {routine.function.result}, but has no 'return'"
        raise CompileError(node.span, message)


def _if(ctx: Context, node: syntax.If) -> None:
    span, outer = node.span, ctx.out
    for count, (test, branch) in enumerate(node.branches):
        if count and count % _MAX_BRANCHES == 0:
            if count == _MAX_BRANCHES:
                undecided = ir.Ref(BOOL, span, ir.Variable("", BOOL, "local", span))
                outer.insert(-1, ir.Declare(span, undecided.variable))
            ctx.out.append(ir.Assign(span, undecided, ir.Constant(BOOL, span, (True,))))
            ctx.out = [ir.Assign(span, undecided, ir.Constant(BOOL, span, (False,)))]
            outer.append(ir.If(span, undecided, ctx.out, []))
        statement = ir.If(test.span, condition(ctx, test), _scoped(ctx, branch), [])
        ctx.out.append(statement)
        ctx.out = statement.otherwise
    if node.otherwise:
        ctx.out.extend(_scoped(ctx, node.otherwise))
    ctx.out = outer


def _exit_unless(
    ctx: Context, node: syntax.Expression | syntax.Declaration | None
) -> list[ir.Statement]:
    with ctx.emitting() as statements:
        if isinstance(node, syntax.Declaration):
            variables.declare(ctx, node)
            node = syntax.Name(node.span, node.declarators[0].name)
        if node is not None:
            finished = ir.Op(BOOL, node.span, "not", (condition(ctx, node),))
            statements.append(ir.If(node.span, finished, [ir.Break(node.span)], []))
    return statements


def _loop(ctx: Context, node: syntax.Loop) -> None:
    with ctx.scope():
        start = _body(ctx, node.start) if node.start else []
        body = _exit_unless(ctx, node.condition)
        if isinstance(node.condition, syntax.Declaration):  # The step may read this variable.
            start += _hoisted(body)
        step = _body(ctx, syntax.Evaluate(node.span, node.step)) if node.step else []
        ctx.loops += 1
        body += _body(ctx, node.body)
        ctx.loops -= 1
    ctx.out.append(ir.Loop(node.span, start, body, step))


def _do_while(ctx: Context, node: syntax.DoWhile) -> None:
    ctx.loops += 1
    body = _scoped(ctx, node.body)
    ctx.loops -= 1
    ctx.out.append(ir.Loop(node.span, [], body, _exit_unless(ctx, node.condition)))


def _hoisted(statements: list[ir.Statement]) -> list[ir.Statement]:
    """Take out the declarations of named variables, leaving their initializers as assignments."""
    declarations: list[ir.Statement] = []
    kept: list[ir.Statement] = []
    for each in statements:
        if isinstance(each, ir.Declare) and each.variable.name:
            declarations.append(ir.Declare(each.span, each.variable))
            if each.value is not None:
                target = ir.Ref(each.variable.type, each.span, each.variable)
                kept.append(ir.Assign(each.span, target, each.value))
        else:
            kept.append(each)
    statements[:] = kept
    return declarations


def _switch(ctx: Context, node: syntax.Switch) -> None:
    selector = expression(ctx, node.selector)
    if selector.type not in (INT, UINT):
        raise CompileError(selector.span, f"a switch needs an integer, not {selector.type}")
    cases: list[ir.Case] = []
    seen: set[int | None] = set()
    ctx.switches += 1
    with ctx.scope():
        for each in node.body:
            if isinstance(each, syntax.Label):
                if not cases or cases[-1].body:
                    cases.append(ir.Case((), False, []))
                label = _label(ctx, each.value, selector) if each.value else None
                if label in seen:
                    raise CompileError(each.span, "this switch already has this label")
                seen.add(label)
                cases[-1].is_default |= label is None
                cases[-1].labels += () if label is None else (label,)
            elif cases:
                with ctx.emitting() as statements:
                    _statement(ctx, each)
                cases[-1].body += statements
            else:
                raise CompileError(each.span, "a switch must begin with a label")
    ctx.switches -= 1
    if node.body and isinstance(node.body[-1], syntax.Label):
        raise CompileError(node.body[-1].span, "the last label of a switch needs a statement")
    for case in cases[:-1]:
        ctx.out += _hoisted(case.body)
    ctx.out.append(ir.Switch(node.span, selector, cases))


def _label(ctx: Context, node: syntax.Expression, selector: ir.Expression) -> int:
    label = constant_integer(ctx, node, "a case label")
    if label.type != selector.type and not converts(ctx.dialect, INT, UINT):
        raise CompileError(node.span, f"this label must be {selector.type}, not {label.type}")
    bias = 2**31 if selector.type == INT else 0
    return (int(label.values[0]) + bias) % 2**32 - bias


def _jump(ctx: Context, node: syntax.Jump) -> None:
    span = node.span
    match node.keyword:
        case "return":
            value = _returned(ctx, node)
            ctx.out.append(ir.Return(span, value))
        case "break" if ctx.loops or ctx.switches:
            ctx.out.append(ir.Break(span))
        case "continue" if ctx.loops:
            ctx.out.append(ir.Continue(span))
        case "discard" if ctx.stage == "fragment":
            ctx.out.append(ir.Discard(span))
        case word:
            home = {"break": "a loop or switch", "continue": "a loop"}.get(
                word, "a fragment shader"
            )
            raise CompileError(span, f"'{word}' is only allowed in {home}")


def _returned(ctx: Context, node: syntax.Jump) -> ir.Expression | None:
    function = ctx.routine.function
    ctx.routine.returns = True
    if (node.value is None) != (function.result == VOID):
        wanted = "no value" if node.value else f"a value of type {function.result}"
        raise CompileError(node.span, f"'{function.name}' must return {wanted}")
    if node.value is None:
        return None
    value = expression(ctx, node.value)
    result = coerce(ctx.dialect, value, function.result, f"the result of '{function.name}'")
    if result is not value:
        ctx.dialect.require(Feature.RETURN_CONVERSIONS, value.span)
    return result
