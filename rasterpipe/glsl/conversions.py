"""Conversions between types: the implicit ones, and constructors."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from itertools import chain

from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Dialect, Feature
from rasterpipe.glsl.symbols import has_sampler, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import VOID, Array, Base, Numeric, Structure, Type


def base_converts(dialect: Dialect, source: Base, target: Base) -> bool:
    """Return whether one base type becomes a different one without a constructor."""
    if target == "float":
        return source in ("int", "uint") and dialect.has(Feature.IMPLICIT_CONVERSIONS)
    return (source, target) == ("int", "uint") and dialect.has(Feature.SIGN_CONVERSIONS)


def converts(dialect: Dialect, source: Type, target: Type) -> bool:
    return source == target or (
        isinstance(source, Numeric)
        and isinstance(target, Numeric)
        and (source.rows, source.columns) == (target.rows, target.columns)
        and base_converts(dialect, source.base, target.base)
    )


def rebase(value: ir.Expression, base: Base) -> ir.Expression:
    """Convert each component of a numeric value."""
    assert isinstance(value.type, Numeric)
    if value.type.base == base:
        return value
    type = Numeric(base, value.type.rows, value.type.columns)
    if isinstance(value, ir.Constant) and base == "float":  # As in vec3(0, 1, 0): a float literal.
        return ir.Constant(type, value.span, tuple(array("f", value.values)))
    return ir.Op(type, value.span, "convert", (value,))


def coerce(dialect: Dialect, value: ir.Expression, type: Type, role: str) -> ir.Expression:
    """Return `value` as `type`. `role` says what it is for, as in "the value of 'x'"."""
    if value.type == type:
        return value
    if not converts(dialect, value.type, type):
        raise CompileError(value.span, f"{role} must be {type}, not {value.type}")
    assert isinstance(type, Numeric)
    return rebase(value, type.base)


def join(type: Type, span: ir.Span, parts: Sequence[ir.Expression]) -> ir.Expression:
    constants = [part.values for part in parts if isinstance(part, ir.Constant)]
    if len(constants) == len(parts):
        return ir.Constant(type, span, tuple(chain.from_iterable(constants)))
    return ir.Construct(type, span, tuple(parts))


def pick(type: Type, value: ir.Expression, components: Sequence[int]) -> ir.Expression:
    if isinstance(value, ir.Constant):
        return ir.Constant(type, value.span, tuple(value.values[i] for i in components))
    return ir.Swizzle(type, value.span, value, tuple(components))


def construct(
    dialect: Dialect, span: ir.Span, type: Type, arguments: list[ir.Expression]
) -> ir.Expression:
    """GLSL 3.30, section 5.4."""
    if type == VOID or has_sampler(type):
        raise CompileError(span, f"{type} has no constructor")
    if not arguments:
        raise CompileError(span, f"the constructor of {type} needs arguments")
    if isinstance(type, Numeric):
        return _numeric(dialect, span, type, arguments)
    if isinstance(type, Array):
        element = fitted(type.element, arguments[0].type)
        type = Array(element, type.length or len(arguments))
        if is_unsized(type):
            raise CompileError(span, f"the length of {element} is not known")
    wanted = part_types(span, type, len(arguments))
    parts = [
        coerce(dialect, argument, each, f"this part of {type}")
        for argument, each in zip(arguments, wanted, strict=True)
    ]
    return join(type, span, parts)


def part_types(span: ir.Span, type: Type, count: int) -> list[Type]:
    """Return the types of the elements, fields, columns or components, of which `count` came."""
    if isinstance(type, Array):
        parts = [type.element] * (type.length or count)
    elif isinstance(type, Structure):
        parts = [field.type for field in type.fields]
    elif isinstance(type, Numeric) and type.columns > 1:
        parts = [Numeric(type.base, type.rows)] * type.columns
    elif isinstance(type, Numeric) and type.rows > 1:
        parts = [Numeric(type.base)] * type.rows
    else:
        raise CompileError(span, f"{type} cannot be initialized with a list")
    if len(parts) != count:
        raise CompileError(span, f"{type} takes {len(parts)} values, not {count}")
    return parts


def fitted(declared: Type, given: Type) -> Type:
    """Fill in the array lengths that a declaration leaves to its initializer."""
    if isinstance(declared, Array) and isinstance(given, Array):
        return Array(fitted(declared.element, given.element), declared.length or given.length)
    return declared


def _numeric(
    dialect: Dialect, span: ir.Span, type: Numeric, arguments: list[ir.Expression]
) -> ir.Expression:
    parts: list[ir.Expression] = []
    missing = type.size
    for argument in arguments:
        given = argument.type
        if not isinstance(given, Numeric):
            raise CompileError(argument.span, f"{type} cannot be constructed from {given}")
        if missing <= 0:
            raise CompileError(argument.span, f"the constructor of {type} has too many arguments")
        if type.columns > 1 and given.columns > 1:
            dialect.require(Feature.MATRIX_FROM_MATRIX, span)
            if len(arguments) > 1:
                raise CompileError(span, "a matrix that constructs a matrix must come alone")
            return _resized(type, argument, given)
        if given.size > missing or given.columns > 1:
            count = min(missing, given.size)
            argument = pick(Numeric(given.base, count), argument, range(count))
        parts.append(rebase(argument, type.base))
        missing -= given.size

    if len(parts) == 1 and parts[0].type == type:
        return parts[0]
    if missing <= 0:
        return join(type, span, parts)
    if missing < type.size - 1:
        message = f"{type} has {type.size} components, but only {type.size - missing} are given"
        raise CompileError(span, message)
    if type.columns == 1:
        return pick(type, parts[0], [0] * type.size)
    cells = [int(row != column) for column in range(type.columns) for row in range(type.rows)]
    return pick(type, _padded(parts[0]), cells)


def _resized(type: Numeric, matrix: ir.Expression, given: Numeric) -> ir.Expression:
    """Take the top left corner of `matrix`, and the identity's cells where it has none."""
    if type == given:
        return matrix
    cells = [
        column * given.rows + row
        if column < given.columns and row < given.rows
        else given.size + (row == column)
        for column in range(type.columns)
        for row in range(type.rows)
    ]
    return pick(type, _padded(matrix) if max(cells) >= given.size else matrix, cells)


def _padded(value: ir.Expression) -> ir.Expression:
    """Append a zero and a one, for a swizzle to draw on."""
    padding = ir.Constant(Numeric("float", 2), value.span, (0.0, 1.0))
    return join(Numeric("float", value.type.size + 2), value.span, (value, padding))
