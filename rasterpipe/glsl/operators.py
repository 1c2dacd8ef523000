"""The types of operators: GLSL 3.30, section 5.9."""

from __future__ import annotations

from rasterpipe.glsl.conversions import base_converts, converts, rebase
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Dialect, Feature
from rasterpipe.glsl.symbols import has_sampler, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import BOOL, VOID, Array, Numeric, Structure, Type

_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "div"}
_INTEGRAL = {"%": "rem", "&": "bitand", "|": "bitor", "^": "bitxor", "<<": "shl", ">>": "shr"}
_RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_EQUALITIES = {"==": "eq", "!=": "ne"}
_LOGICAL = {"&&": "and", "||": "or", "^^": "xor"}
_INTEGERS = ("int", "uint")


def unary(dialect: Dialect, span: ir.Span, operator: str, value: ir.Expression) -> ir.Expression:
    type = value.type
    if operator == "!" and type == BOOL:
        return ir.Op(type, span, "not", (value,))
    if isinstance(type, Numeric):
        if operator == "~" and type.base in _INTEGERS:
            dialect.require(Feature.BIT_OPERATORS, span)
            return ir.Op(type, span, "bitnot", (value,))
        if operator in "+-" and type.base != "bool":
            return value if operator == "+" else ir.Op(type, span, "neg", (value,))
    raise CompileError(span, f"'{operator}' cannot be applied to {type}")


def binary(
    dialect: Dialect, span: ir.Span, operator: str, left: ir.Expression, right: ir.Expression
) -> ir.Expression:
    result: ir.Expression | None = None
    if operator in _EQUALITIES:
        if pair := unified(dialect, left, right):
            check_whole_value(dialect, span, pair[0].type, "compared")
            result = ir.Op(BOOL, span, _EQUALITIES[operator], pair)
    elif operator in _LOGICAL:
        if left.type == right.type == BOOL:
            result = ir.Op(BOOL, span, _LOGICAL[operator], (left, right))
    else:
        result = _numeric(dialect, span, operator, left, right)
    if result is None:
        raise CompileError(span, f"'{operator}' cannot be applied to {left.type} and {right.type}")
    return result


def unified(
    dialect: Dialect, left: ir.Expression, right: ir.Expression
) -> tuple[ir.Expression, ir.Expression] | None:
    """Return both values as one type, if implicit conversions allow."""
    if left.type == right.type:
        return left, right
    if isinstance(left.type, Numeric) and converts(dialect, right.type, left.type):
        return left, rebase(right, left.type.base)
    if isinstance(right.type, Numeric) and converts(dialect, left.type, right.type):
        return rebase(left, right.type.base), right
    return None


def check_whole_value(dialect: Dialect, span: ir.Span, type: Type, verb: str) -> None:
    """Refuse to compare, assign or select a value of a type that does not allow it."""
    if isinstance(type, Numeric):
        return
    if type == VOID or has_sampler(type):
        raise CompileError(span, f"values of type {type} cannot be {verb}")
    if is_unsized(type):
        raise CompileError(span, f"an array of unknown length cannot be {verb}")
    if isinstance(type, Array) or (dialect.es and _has_array(type)):
        dialect.require(Feature.ARRAY_VALUES, span)


def _has_array(type: Type) -> bool:
    if isinstance(type, Structure):
        return any(_has_array(field.type) for field in type.fields)
    return isinstance(type, Array)


def _numeric(
    dialect: Dialect, span: ir.Span, operator: str, left: ir.Expression, right: ir.Expression
) -> ir.Expression | None:
    a, b = left.type, right.type
    if not (isinstance(a, Numeric) and isinstance(b, Numeric)) or "bool" in (a.base, b.base):
        return None
    if operator in _INTEGRAL:
        dialect.require(Feature.BIT_OPERATORS, span)
        if "float" in (a.base, b.base):
            return None
        if operator in ("<<", ">>"):
            fits = b.rows in (1, a.rows)
            return ir.Op(a, span, _INTEGRAL[operator], (left, right)) if fits else None

    if a.base != b.base:
        if base_converts(dialect, b.base, a.base):
            right, b = rebase(right, a.base), Numeric(a.base, b.rows)
        elif base_converts(dialect, a.base, b.base):
            left, a = rebase(left, b.base), Numeric(b.base, a.rows)
        else:
            return None
    if operator in _RELATIONS:
        scalars = a.rows == b.rows == 1
        return ir.Op(BOOL, span, _RELATIONS[operator], (left, right)) if scalars else None
    if operator == "*" and min(a.rows, b.rows) > 1 and max(a.columns, b.columns) > 1:
        return _product(span, left, right)
    if a != b and min(a.rows, b.rows) > 1:
        return None
    name = _ARITHMETIC.get(operator) or _INTEGRAL[operator]
    return ir.Op(b if a.rows == 1 else a, span, name, (left, right))


def _product(span: ir.Span, left: ir.Expression, right: ir.Expression) -> ir.Expression | None:
    a, b = left.type, right.type
    assert isinstance(a, Numeric) and isinstance(b, Numeric)
    if a.columns == 1:
        row = Numeric("float", b.columns)
        return ir.Op(row, span, "matmul", (left, right)) if a.rows == b.rows else None
    if a.columns != b.rows:
        return None
    if b.columns == 1 and isinstance(left, ir.Op) and left.name == "matmul":
        # (M * N) * v as M * (N * v): less work, and rounded as in the reference.
        inner = _product(span, left.arguments[1], right)
        return inner and _product(left.span, left.arguments[0], inner)
    return ir.Op(Numeric("float", a.rows, b.columns), span, "matmul", (left, right))
