"""Expressions, from syntax to IR. Their effects are emitted as statements, in source order."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from rasterpipe import limits
from rasterpipe.glsl import calls, operators, overloads, places, syntax
from rasterpipe.glsl.context import Context, try_fold
from rasterpipe.glsl.conversions import coerce, construct, fitted, join, part_types
from rasterpipe.glsl.diagnostics import CompileError, suggestion
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.symbols import Block, Routine, Symbol, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import BOOL, INT, UINT, VOID, Array, Numeric, Type

# Passes over the IR recurse, so a taller tree is cut by moving part of it to a temporary.
_MAX_HEIGHT = 40
_LARGEST_PLAIN = 16  # Components. Only an array or a structure has more.


def expression(ctx: Context, node: syntax.Expression) -> ir.Expression:
    siblings, ctx.height = ctx.height, 0
    value = _HANDLERS[type(node)](ctx, node)
    if not isinstance(node, syntax.Name | syntax.Chain):
        _weigh(ctx, value)
    value = _grown(ctx, value)
    ctx.height = max(ctx.height, siblings)
    return value


def _weigh(ctx: Context, value: ir.Expression) -> ir.Expression:
    """A few tokens can handle a whole array, and constants are worked out before any link."""
    if isinstance(value, ir.Op | ir.Select | ir.Construct | ir.Constant):
        size = (value.arguments[0] if isinstance(value, ir.Op) else value).type.size
        if size > _LARGEST_PLAIN:
            ctx.bulk += size
            ctx.routine.size += size * isinstance(value, ir.Select | ir.Construct)
        if ctx.bulk > limits.MAX_BULK_COMPONENTS:
            limit = f"the limit of {limits.MAX_BULK_COMPONENTS:,} components"
            raise CompileError(value.span, f"whole arrays and structures add up to over {limit}")
    return value


def _grown(ctx: Context, value: ir.Expression) -> ir.Expression:
    """Account for one more operation."""
    ctx.routine.size += 1
    ctx.height += 1
    if ctx.height < _MAX_HEIGHT or not isinstance(value, ir.Op | ir.Select | ir.Construct):
        return value
    ctx.height = 1
    return try_fold(value) or ctx.capture(value)


def effect(ctx: Context, node: syntax.Expression) -> None:
    """Check an expression whose value nobody reads."""
    if isinstance(node, syntax.Assignment):
        _assignment(ctx, node, is_read=False)
    elif isinstance(node, syntax.Step):
        _step(ctx, node, is_read=False)
    elif isinstance(node, syntax.Sequence):
        for item in node.items:
            effect(ctx, item)
    else:
        expression(ctx, node)


def condition(ctx: Context, node: syntax.Expression) -> ir.Expression:
    return coerce(ctx.dialect, expression(ctx, node), BOOL, "a condition")


def initializer(
    ctx: Context, node: syntax.Expression, type: Type, role: str
) -> tuple[ir.Expression, bool]:
    """Return a variable's first value, and whether nothing but its operands bars it from being
    a constant expression."""
    before = len(ctx.out), ctx.non_constants
    value = _initial_value(ctx, node, type, role)
    return value, before == (len(ctx.out), ctx.non_constants)


def _initial_value(ctx: Context, node: syntax.Expression, type: Type, role: str) -> ir.Expression:
    if not isinstance(node, syntax.InitializerList):
        value = expression(ctx, node)
        return coerce(ctx.dialect, value, fitted(type, value.type), role)
    parts, marks = [], []
    for item, each in zip(node.items, part_types(node.span, type, len(node.items)), strict=True):
        parts.append(_initial_value(ctx, item, each, f"this part of {type}"))
        marks.append(ctx.mark())
    parts = [ctx.as_of(*pair) for pair in zip(marks[::-1], parts[::-1], strict=True)][::-1]
    if isinstance(type, Array):
        return _weigh(ctx, construct(ctx.dialect, node.span, type, parts))
    return _weigh(ctx, join(type, node.span, parts))


def constant_integer(ctx: Context, node: syntax.Expression, role: str) -> ir.Constant:
    before = len(ctx.out), ctx.non_constants
    value = expression(ctx, node)
    if value.type not in (INT, UINT):
        raise CompileError(node.span, f"{role} must be an integer, not {value.type}")
    constant = try_fold(value)
    is_sequence = isinstance(node, syntax.Sequence) and not ctx.dialect.es
    if constant is None or is_sequence or before != (len(ctx.out), ctx.non_constants):
        raise CompileError(node.span, f"{role} must be a constant expression")
    return constant


def array_of(
    ctx: Context, span: ir.Span, type: Type, dimensions: list[syntax.Expression | None]
) -> Type:
    """Wrap `type` in array dimensions, which come outermost first."""
    for size in reversed(dimensions):
        if type == VOID:
            raise CompileError(span, "there are no arrays of void")
        if isinstance(type, Array):
            ctx.dialect.require(Feature.ARRAYS_OF_ARRAYS, span)
        length = int(constant_integer(ctx, size, "an array's length").values[0]) if size else 0
        if size and length <= 0:
            raise CompileError(size.span, f"an array's length must be positive, not {length}")
        check_size(span, length)
        type = Array(type, length)
        check_size(span, type.size)
    return type


def check_size(span: ir.Span, components: int) -> None:
    if components > limits.MAX_VARIABLE_COMPONENTS:
        limit = f"{limits.MAX_VARIABLE_COMPONENTS:,} components"
        raise CompileError(span, f"this type is larger than the limit of {limit}")


def _literal(ctx: Context, node: syntax.Literal) -> ir.Expression:
    return ir.Constant(node.type, node.span, (node.value,))


def _name(ctx: Context, node: syntax.Name) -> ir.Expression:
    meaning = ctx.find(node.name)
    if isinstance(meaning, Symbol):
        if meaning.value is not None:
            return ir.Constant(meaning.value.type, node.span, meaning.value.values)
        return ctx.refer(meaning, node.span)
    if meaning is None and node.name not in ctx.types:
        raise ctx.unknown(node.span, node.name)
    if isinstance(meaning, Block):
        form = f"{node.name}{'[i]' * meaning.arrayed}.{next(iter(meaning.members))}"
        raise CompileError(node.span, f"'{node.name}' is a block; name a member, as in {form}")
    kind = "a function" if isinstance(meaning, dict) else "a type"
    raise CompileError(node.span, f"'{node.name}' is {kind}, not a value")


def _unary(ctx: Context, node: syntax.Unary) -> ir.Expression:
    return operators.unary(ctx.dialect, node.span, node.operator, expression(ctx, node.operand))


def _chain(ctx: Context, node: syntax.Chain) -> ir.Expression:
    left = expression(ctx, node.first)
    for operator, operand in node.links:
        if operator.text in ("&&", "||"):
            left = _short_circuit(ctx, operator.span, operator.text, left, operand)
        else:
            mark = ctx.mark()
            right = expression(ctx, operand)
            left = ctx.as_of(mark, left)
            left = operators.binary(ctx.dialect, operator.span, operator.text, left, right)
        left = _grown(ctx, _weigh(ctx, left))
    return left


def _short_circuit(
    ctx: Context, span: ir.Span, operator: str, left: ir.Expression, node: syntax.Expression
) -> ir.Expression:
    with ctx.emitting() as effects:
        right = expression(ctx, node)
    pure = operators.binary(ctx.dialect, span, operator, left, right)
    if not effects:
        return pure
    result = ctx.capture(left)
    undecided = result if operator == "&&" else ir.Op(BOOL, span, "not", (result,))
    ctx.out.append(ir.If(span, undecided, [*effects, ir.Assign(span, result, right)], []))
    return result


def _conditional(ctx: Context, node: syntax.Conditional) -> ir.Expression:
    span, test = node.span, condition(ctx, node.condition)
    with ctx.emitting() as then:
        first = expression(ctx, node.if_true)
    with ctx.emitting() as otherwise:
        second = expression(ctx, node.if_false)
    pair = operators.unified(ctx.dialect, first, second)
    if pair is None:
        message = f"the two results of '?:' must have one type, not {first.type} and {second.type}"
        raise CompileError(span, message)
    type = pair[0].type
    result = calls.nothing(span)
    if type != VOID:
        operators.check_whole_value(ctx.dialect, span, type, "selected")
        if not then and not otherwise:
            return ir.Select(type, span, test, *pair)
        result = ctx.temporary(type, span)
        then.append(ir.Assign(span, result, pair[0]))
        otherwise.append(ir.Assign(span, result, pair[1]))
    ctx.out.append(ir.If(span, test, then, otherwise))
    return result


def _sequence(ctx: Context, node: syntax.Sequence) -> ir.Expression:
    if ctx.dialect.since(430, 300):
        ctx.non_constants += 1
    for item in node.items[:-1]:
        effect(ctx, item)
    return expression(ctx, node.items[-1])


def _target(ctx: Context, node: syntax.Expression) -> ir.Expression:
    place = expression(ctx, node)
    places.check_writable(ctx, node, place)
    operators.check_whole_value(ctx.dialect, node.span, place.type, "assigned")
    return place


def _assignment(ctx: Context, node: syntax.Assignment, is_read: bool = True) -> ir.Expression:
    place = _target(ctx, node.target)
    mark = ctx.mark()
    value = expression(ctx, node.value)
    if is_read:  # Its indices may depend on what is assigned.
        ctx.note_write(place)
    place = places.with_indices(place, partial(ctx.as_of, mark))
    if node.operator != "=":
        value = operators.binary(ctx.dialect, node.span, node.operator[:-1], place, value)
    ctx.assign(node.span, place, coerce(ctx.dialect, value, place.type, "the assigned value"))
    return place


def _step(ctx: Context, node: syntax.Step, is_read: bool = True) -> ir.Expression:
    place = _target(ctx, node.operand)
    if not isinstance(place.type, Numeric) or place.type.base == "bool":
        raise CompileError(node.span, f"'{node.operator}' cannot be applied to {place.type}")
    base = place.type.base
    if is_read:
        place = places.pinned(ctx, place)
    result = ctx.capture(place) if is_read and not node.prefix else place
    one = ir.Constant(Numeric(base), node.span, (1.0 if base == "float" else 1,))
    stepped = operators.binary(ctx.dialect, node.span, node.operator[0], place, one)
    ctx.assign(node.span, place, stepped)
    return result


def _subscript(ctx: Context, node: syntax.Subscript) -> ir.Expression:
    return _indexed(ctx, node, expression(ctx, node.base))


def _indexed(ctx: Context, node: syntax.Subscript, base: ir.Expression) -> ir.Expression:
    if node.index is None:
        raise CompileError(node.span, "expected an index between '[' and ']'")
    mark = ctx.mark()
    index = expression(ctx, node.index)
    base = places.with_indices(base, partial(ctx.as_of, mark))
    return places.element(ctx, node.span, base, index)


def _block_named(ctx: Context, node: syntax.Expression) -> Block | None:
    meaning = ctx.find(node.name) if isinstance(node, syntax.Name) else None
    return meaning if isinstance(meaning, Block) else None


def _field(ctx: Context, node: syntax.Field) -> ir.Expression:
    base = node.base
    subscript = base if isinstance(base, syntax.Subscript) else None
    block = _block_named(ctx, subscript.base if subscript else base)
    if block is None or block.arrayed != (subscript is not None):
        return places.field(ctx, node.span, expression(ctx, base), node.name)
    if node.name not in block.members:
        hint = suggestion(node.name, block.members)
        raise CompileError(node.span, f"block {block.name} has no member '{node.name}'{hint}")
    member = ctx.refer(block.members[node.name], base.span)
    return _indexed(ctx, subscript, member) if subscript else member


def _length(ctx: Context, node: syntax.Call, method: syntax.Field) -> ir.Expression:
    if method.name != "length" or node.arguments:
        raise CompileError(node.span, "the only method is length(), which takes no arguments")
    ctx.dialect.require(Feature.ARRAY_VALUES, node.span)
    if (block := _block_named(ctx, method.base)) and block.arrayed:
        length = block.length
    elif isinstance(type := expression(ctx, method.base).type, Array):
        length = type.length
    elif isinstance(type, Numeric) and type.rows > 1:
        ctx.dialect.require(Feature.VECTOR_LENGTH, node.span)
        length = type.columns if type.columns > 1 else type.rows
    else:
        raise CompileError(node.span, f"{type} has no length()")
    if not length:
        raise CompileError(node.span, "the length of this array is not known yet")
    return ir.Constant(INT, node.span, (length,))


def _arguments(
    ctx: Context, nodes: list[syntax.Expression]
) -> tuple[list[ir.Expression], list[tuple[int, int]]]:
    values, marks = [], []
    for node in nodes:
        values.append(expression(ctx, node))
        marks.append(ctx.mark())
        if is_unsized(values[-1].type):
            raise CompileError(node.span, "an array of unknown length cannot be an argument")
    return values, marks


def _call(ctx: Context, node: syntax.Call) -> ir.Expression:
    callee, span = node.callee, node.span
    if isinstance(callee, syntax.Field):
        return _length(ctx, node, callee)
    dimensions: list[syntax.Expression | None] = []
    while isinstance(callee, syntax.Subscript):
        dimensions.insert(0, callee.index)
        callee = callee.base
    if not isinstance(callee, syntax.Name):
        raise CompileError(span, "only a function or a type can be called")
    name = callee.name

    if type := ctx.find_type(name):
        if dimensions:
            ctx.dialect.require(Feature.ARRAY_VALUES, span)
        type = array_of(ctx, span, type, dimensions)
        values, marks = _arguments(ctx, node.arguments)
        for i in reversed(range(len(values))):
            values[i] = ctx.as_of(marks[i], values[i])
        value = construct(ctx.dialect, span, type, values)
        check_size(span, value.type.size)
        return value
    if dimensions:
        raise ctx.unknown(span, name, "type")
    if isinstance(ctx.find(name), Symbol | Block) and ctx.dialect.since(120, 100):
        raise CompileError(span, f"'{name}' is a variable here, not a function")
    if name in calls.GEOMETRY_CALLS and name not in ctx.unit.routines:
        if ctx.stage != "geometry" or node.arguments:
            raise CompileError(span, f"{name}() takes no arguments, and needs a geometry shader")
        ctx.out.append(calls.GEOMETRY_CALLS[name](span))
        return calls.nothing(span)
    if name == "ftransform" and not node.arguments and name not in ctx.unit.routines:
        return _fixed_transform(ctx, span)
    return _function_call(ctx, node, name)


def _fixed_transform(ctx: Context, span: ir.Span) -> ir.Expression:
    matrix, vertex = ctx.find("gl_ModelViewProjectionMatrix"), ctx.find("gl_Vertex")
    if not (isinstance(matrix, Symbol) and isinstance(vertex, Symbol)):
        raise ctx.unknown(span, "ftransform")
    return operators.binary(
        ctx.dialect, span, "*", ctx.refer(matrix, span), ctx.refer(vertex, span)
    )


def _function_call(ctx: Context, node: syntax.Call, name: str) -> ir.Expression:
    values, marks = _arguments(ctx, node.arguments)
    target = overloads.resolve(ctx, node.span, name, tuple(value.type for value in values))
    for i, direction in reversed(list(enumerate(overloads.directions(target)))):
        if direction == "in":
            values[i] = ctx.as_of(marks[i], values[i])
        else:
            places.check_writable(ctx, node.arguments[i], values[i])
            values[i] = places.with_indices(values[i], partial(ctx.as_of, marks[i]))
    if isinstance(target, Routine):
        return calls.call_routine(ctx, node.span, target, values)
    return calls.call_builtin(ctx, node.span, name, target, values)


_HANDLERS: dict[type, Callable[[Context, Any], ir.Expression]] = {
    syntax.Literal: _literal,
    syntax.Name: _name,
    syntax.Unary: _unary,
    syntax.Step: _step,
    syntax.Chain: _chain,
    syntax.Assignment: _assignment,
    syntax.Conditional: _conditional,
    syntax.Sequence: _sequence,
    syntax.Subscript: _subscript,
    syntax.Field: _field,
    syntax.Call: _call,
}
