"""Calls of a shader's own functions and of built-in ones, once the arguments are known."""

from __future__ import annotations

from rasterpipe.glsl.context import Context, try_fold
from rasterpipe.glsl.conversions import coerce
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.places import pinned
from rasterpipe.glsl.symbols import Routine
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.builtins import Overload
from rasterpipe.shader.types import VOID, Field, Structure

GEOMETRY_CALLS = {"EmitVertex": ir.EmitVertex, "EndPrimitive": ir.EndPrimitive}


def nothing(span: ir.Span) -> ir.Expression:
    """Return the value of an expression of type void."""
    return ir.Constant(VOID, span, ())


def call_routine(
    ctx: Context, span: ir.Span, routine: Routine, arguments: list[ir.Expression]
) -> ir.Expression:
    function = routine.function
    passed: list[ir.Expression] = []
    converted: list[tuple[ir.Expression, ir.Expression]] = []
    for parameter, argument in zip(function.parameters, arguments, strict=True):
        type = parameter.variable.type
        if parameter.direction == "in":
            passed.append(coerce(ctx.dialect, argument, type, "this argument"))
        elif argument.type == type:
            passed.append(pinned(ctx, argument))
        else:
            passed.append(ctx.temporary(type, span))
            converted.append((pinned(ctx, argument), passed[-1]))

    result = None if function.result == VOID else ir.Variable("", function.result, "local", span)
    call = ir.Call(span, function, tuple(passed), result)
    ctx.out.append(call)
    ctx.routine.calls[call] = routine
    ctx.writes.append(None)
    for parameter, argument in zip(function.parameters, passed, strict=True):
        if parameter.direction != "in":
            ctx.note_write(argument)
    for place, value in converted:
        ctx.assign(span, place, coerce(ctx.dialect, value, place.type, "this argument"))
    return ir.Ref(result.type, span, result) if result else nothing(span)


def call_builtin(
    ctx: Context, span: ir.Span, name: str, overload: Overload, arguments: list[ir.Expression]
) -> ir.Expression:
    count = len(arguments) - overload.outputs
    inputs = [
        coerce(ctx.dialect, argument, type, "this argument")
        for argument, type in zip(arguments[:count], overload.parameters, strict=False)
    ]
    for position in overload.constant:
        value = try_fold(inputs[position])
        if value is None:
            message = f"argument {position + 1} of {name}() must be a constant expression"
            raise CompileError(inputs[position].span, message)
        inputs[position] = value
    if not ctx.dialect.since(120, 100) or name.startswith("noise"):
        ctx.non_constants += 1
    if overload.outputs:
        return _with_outputs(ctx, span, name, overload, inputs, arguments[count:])
    op = ir.Op(overload.result, span, name, tuple(inputs))
    if overload.fragment_only and builtins.takes_derivatives(op) and try_fold(inputs[0]):
        return ir.Constant(op.type, span, (0.0,) * op.type.size)
    return op


def _with_outputs(
    ctx: Context,
    span: ir.Span,
    name: str,
    overload: Overload,
    inputs: list[ir.Expression],
    outputs: list[ir.Expression],
) -> ir.Expression:
    """The operation yields all of its results in one structure, which is then taken apart."""
    types = [] if overload.result == VOID else [overload.result]
    types += overload.parameters[len(inputs) :]
    type = Structure(name, tuple(Field(f"result{i}", each) for i, each in enumerate(types)))
    places = [pinned(ctx, place) for place in outputs]
    results = ctx.capture(ir.Op(type, span, name, tuple(inputs)))
    for i, place in enumerate(places, len(types) - len(places)):
        value = ir.Member(types[i], span, results, i)
        ctx.assign(span, place, coerce(ctx.dialect, value, place.type, "this argument"))
    return nothing(span) if overload.result == VOID else ir.Member(types[0], span, results, 0)
