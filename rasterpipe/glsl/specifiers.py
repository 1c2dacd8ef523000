"""Types as declarations spell them: names, structures and precisions."""

from __future__ import annotations

from itertools import islice

from rasterpipe import limits
from rasterpipe.glsl import qualifiers, syntax
from rasterpipe.glsl.context import Context, check_name
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.expressions import array_of, check_size
from rasterpipe.glsl.symbols import innermost, is_unsized, leaves
from rasterpipe.shader.ir import Span
from rasterpipe.shader.types import (
    FLOAT,
    INT,
    VOID,
    Array,
    Field,
    Numeric,
    Sampler,
    Structure,
    Type,
)


def named_type(ctx: Context, node: syntax.TypeName) -> Type:
    """Return the type that `node` names, or the structure that it defines."""
    type = _structure(ctx, node, node.members) if node.members else ctx.find_type(node.name)
    if type is None:
        if ctx.find(node.name):
            raise CompileError(node.span, f"'{node.name}' is not a type")
        raise ctx.unknown(node.span, node.name, "type")
    if node.dimensions and not ctx.dialect.es:
        ctx.dialect.require(Feature.ARRAY_VALUES, node.span)
    return array_of(ctx, node.span, type, node.dimensions)


def declared_type(ctx: Context, base: Type, declarator: syntax.Declarator) -> Type:
    if base == VOID:
        raise CompileError(declarator.span, "a variable, member or parameter cannot be void")
    return array_of(ctx, declarator.span, base, declarator.dimensions)


def _structure(ctx: Context, node: syntax.TypeName, members: list[syntax.Declaration]) -> Structure:
    fields: dict[str, Field] = {}
    for member in members:
        given = qualifiers.read(ctx, member.qualifiers)
        given.allow("a structure's member", ("precision",))
        if member.type.members and (ctx.dialect.es or ctx.dialect.version > 110):
            raise CompileError(member.span, "a structure cannot be defined inside another")
        base = named_type(ctx, member.type)
        precision(ctx, member.span, given, base)
        for declarator in member.declarators:
            span, name = declarator.span, declarator.name
            check_name(span, name)
            if name in fields:
                raise CompileError(span, f"this structure already has a member '{name}'")
            fields[name] = Field(name, declared_type(ctx, base, declarator))
            if is_unsized(fields[name].type):
                raise CompileError(span, "an array in a structure needs a length")
    structure = Structure(node.name or "struct", tuple(fields.values()))
    if next(islice(leaves(structure), limits.MAX_STRUCTURE_FIELDS, None), None):
        limit = f"{limits.MAX_STRUCTURE_FIELDS:,} fields, nested ones included"
        raise CompileError(node.span, f"this structure exceeds the limit of {limit}")
    check_size(node.span, structure.size)
    if _depth(structure) > limits.MAX_NESTING:
        raise CompileError(node.span, f"types nest deeper than the limit of {limits.MAX_NESTING}")
    if node.name:
        ctx.define(node.span, node.name, structure)
    return structure


def _depth(type: Type) -> int:
    if isinstance(type, Structure):
        return 1 + max(_depth(field.type) for field in type.fields)
    return 1 + _depth(type.element) if isinstance(type, Array) else 0


def _precision_class(type: Type) -> str:
    """Return the type whose default precision applies, or "" for one that has no precision."""
    type = innermost(type)
    if isinstance(type, Numeric):
        return {"float": "float", "int": "int", "uint": "int", "bool": ""}[type.base]
    return str(type) if isinstance(type, Sampler) else ""


def precision(ctx: Context, span: Span, given: qualifiers.Qualifiers, type: Type) -> str:
    """Return a declaration's precision in GLSL ES. It is checked, but all run as highp."""
    word = given.word("precision")
    if not word and not ctx.dialect.es:
        return ""
    kind = _precision_class(type)
    if word and not kind:
        raise CompileError(span, f"'{word}' is not allowed on {type}")
    if not kind or not ctx.dialect.es:
        return ""
    for scope in reversed(ctx.scopes):
        word = word or scope.precisions.get(kind, "")
    if not word:
        message = f"{type} has no precision here; put 'precision highp {kind};' before it"
        raise CompileError(span, message)
    return word


def default_precision(ctx: Context, node: syntax.DefaultPrecision) -> None:
    type = named_type(ctx, node.type)
    if type not in (FLOAT, INT) and not isinstance(type, Sampler):
        message = f"only float, int and samplers have a default precision, not {type}"
        raise CompileError(node.type.span, message)
    ctx.scopes[-1].precisions[str(type)] = node.precision
