"""Function prototypes: GLSL 3.30, section 6.1."""

from __future__ import annotations

from rasterpipe.glsl import overloads, qualifiers, syntax
from rasterpipe.glsl.context import Context, check_name
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.operators import check_whole_value
from rasterpipe.glsl.specifiers import declared_type, named_type, precision
from rasterpipe.glsl.symbols import Routine, Symbol, has_sampler, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import VOID


def declare_function(ctx: Context, node: syntax.Function) -> tuple[Routine, list[Symbol]]:
    """Return the function that `node` declares or declares again, and its parameters."""
    span, name = node.span, node.name
    check_name(span, name)
    given = qualifiers.read(ctx, node.qualifiers)
    given.allow("a function", ("precision", "precise"))
    result = named_type(ctx, node.result)
    if result != VOID:
        check_whole_value(ctx.dialect, span, result, "returned")
    pairs = [_parameter(ctx, parameter) for parameter in node.parameters]
    if node.body is not None and not all(symbol.name for _, symbol in pairs):
        raise CompileError(span, "each parameter needs a name where the function is defined")
    if name == "main" and (pairs or result != VOID):
        raise CompileError(span, "main() must return void and take no parameters")

    function = ir.Function(name, [parameter for parameter, _ in pairs], result, [], span)
    agreed = [
        (parameter.direction, symbol.read_only, symbol.precision) for parameter, symbol in pairs
    ]
    routine = Routine(function, (precision(ctx, span, given, result), *agreed))
    _check_against_builtins(ctx, routine)
    return _registered(ctx, routine, node.body is not None), [symbol for _, symbol in pairs]


def _parameter(ctx: Context, node: syntax.Declaration) -> tuple[ir.Parameter, Symbol]:
    given = qualifiers.read(ctx, node.qualifiers)
    given.allow("a parameter", ("const", "storage", "precision", "precise"))
    declarator = node.declarators[0]
    span = declarator.span
    if node.type.members:
        raise CompileError(node.type.span, "a structure cannot be defined in a parameter list")
    type = declared_type(ctx, named_type(ctx, node.type), declarator)
    if is_unsized(type):
        raise CompileError(span, "an array parameter needs a length")
    symbol = Symbol(ir.Variable(declarator.name, type, "local", span))
    symbol.precision = precision(ctx, span, given, type)
    parameter = ir.Parameter(symbol.variable)
    match given.word("storage"):
        case "" | "in":
            symbol.read_only = "a const parameter" if "const" in given.words else ""
        case "out" | "inout" as direction:
            if "const" in given.words or has_sampler(type):
                raise CompileError(span, f"a const or sampler parameter cannot be '{direction}'")
            if not ctx.dialect.es:
                check_whole_value(ctx.dialect, span, type, "passed out")
            parameter.direction = "out" if direction == "out" else "inout"
        case word:
            raise CompileError(node.span, f"'{word}' is not allowed on a parameter")
    return parameter, symbol


def _check_against_builtins(ctx: Context, routine: Routine) -> None:
    function = routine.function
    if ctx.dialect.es:
        built_in = overloads.available(function.name, ctx.dialect, ctx.stage)
        if routine.parameter_types in built_in or (built_in and ctx.dialect.version >= 300):
            message = f"{ctx.dialect} does not let a shader redefine '{function.name}'"
            raise CompileError(function.span, message)


def _registered(ctx: Context, routine: Routine, has_body: bool) -> Routine:
    function = routine.function
    span = function.span
    siblings = ctx.unit.routines.setdefault(function.name, {})
    # In GLSL 1.10, a function may share its name with a variable.
    if ctx.dialect.since(120, 100) or ctx.find_type(function.name):
        ctx.define(span, function.name, siblings)
    earlier = siblings.setdefault(routine.parameter_types, routine)
    if earlier is routine:
        return routine
    if earlier.function.result != function.result:
        raise CompileError(span, f"{routine} was declared to return {earlier.function.result}")
    if earlier.qualifiers != routine.qualifiers:
        raise CompileError(span, f"{routine} was declared with other qualifiers before")
    if has_body and earlier.defined:
        raise CompileError(span, f"{routine} is already defined")
    if not has_body and ctx.dialect.es and ctx.dialect.version == 100 and not earlier.defined:
        raise CompileError(span, f"{ctx.dialect} allows only one prototype of {routine}")
    if has_body:
        earlier.function.parameters, earlier.function.span = function.parameters, span
    return earlier
