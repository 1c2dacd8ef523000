"""Parts of values (fields, swizzles, elements), and which of them can be assigned to."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import structs

from rasterpipe import limits
from rasterpipe.glsl import syntax
from rasterpipe.glsl.context import Context, try_fold
from rasterpipe.glsl.conversions import pick
from rasterpipe.glsl.diagnostics import CompileError, suggestion
from rasterpipe.glsl.dialect import NEVER, Feature
from rasterpipe.glsl.symbols import Symbol, has_sampler
from rasterpipe.shader import ir
from rasterpipe.shader.types import INT, UINT, Array, Numeric, Structure, element_of

# The built-in arrays that a shader sizes, and their greatest lengths.
OPEN_ARRAYS = {
    "gl_ClipDistance": limits.MAX_CLIP_DISTANCES,
    "gl_TexCoord": limits.MAX_TEXTURE_COORDS,
}


def field(ctx: Context, span: ir.Span, base: ir.Expression, name: str) -> ir.Expression:
    type = base.type
    if isinstance(type, Structure) and type.fields:
        for position, member in enumerate(type.fields):
            if member.name == name:
                return ir.Member(member.type, span, base, position)
        hint = suggestion(name, (member.name for member in type.fields))
        raise CompileError(span, f"{type} has no field '{name}'{hint}")
    if isinstance(type, Numeric) and type.columns == 1:
        if type.rows == 1:
            ctx.dialect.require(Feature.SCALAR_SWIZZLES, span)
        for letters in ("xyzw", "rgba", "stpq"):
            components = [letters.find(letter, 0, type.rows) for letter in name]
            if -1 not in components and len(name) <= 4:
                return pick(Numeric(type.base, len(name)), base, components)
    raise CompileError(span, f"{type} has no component or field '{name}'")


def element(
    ctx: Context, span: ir.Span, base: ir.Expression, index: ir.Expression
) -> ir.Expression:
    type = base.type
    if isinstance(type, Array):
        length = type.length
    elif isinstance(type, Numeric) and type.rows > 1:
        length = type.columns if type.columns > 1 else type.rows
    else:
        raise CompileError(span, f"{type} cannot be indexed")
    if index.type not in (INT, UINT):
        raise CompileError(index.span, f"an index must be an integer, not {index.type}")

    constant = try_fold(index)
    if constant is None:
        _check_dynamic_index(ctx, base, index.span)
    else:
        position = int(constant.values[0])
        if not 0 <= position < (length or limits.MAX_VARIABLE_COMPONENTS):
            raise CompileError(index.span, f"index {position} is outside {type}")
        if isinstance(type, Array):
            _note_reach(ctx, base, position + 1, index.span)
    return ir.Index(element_of(type), span, base, constant or index)


def _check_dynamic_index(ctx: Context, base: ir.Expression, span: ir.Span) -> None:
    if isinstance(base.type, Array) and not base.type.length:
        raise CompileError(span, "an array of unknown length needs a constant index")
    if ctx.dialect.since(NEVER, 300) and has_sampler(base.type):
        raise CompileError(span, f"in {ctx.dialect}, an array of samplers needs a constant index")
    symbol = ctx.symbols.get(base.variable) if isinstance(base, ir.Ref) else None
    if symbol and symbol.block and symbol.block.arrayed and symbol.block.space == "uniform":
        ctx.dialect.require(Feature.DYNAMIC_BLOCK_INDEX, span)


def _note_reach(ctx: Context, array: ir.Expression, length: int, span: ir.Span) -> None:
    """Record a constant index, from which an unsized array learns its length."""
    root = array.base if isinstance(array, ir.Index) else array
    symbol = ctx.symbols.get(root.variable) if isinstance(root, ir.Ref) else None
    if symbol is None:
        return
    outer, inner = symbol.reach
    if root is array:
        symbol.constant_subscripts += 1
        symbol.reach = max(outer, length), inner
    else:
        symbol.reach = outer, max(inner, length)
    if root is not array or not symbol.block:
        check_built_in_length(span, symbol.name.removeprefix("gl_in."), length)


def check_built_in_length(span: ir.Span, name: str, length: int) -> None:
    if length > OPEN_ARRAYS.get(name, length):
        raise CompileError(span, f"{name} can have at most {OPEN_ARRAYS[name]} elements")


def check_writable(ctx: Context, node: syntax.Expression, place: ir.Expression) -> None:
    """Refuse `place`, which `node` was checked into, unless it can be assigned to."""
    root = node
    while isinstance(root, syntax.Field | syntax.Subscript):
        root = root.base
    if not isinstance(root, syntax.Name):
        raise CompileError(node.span, "only a variable, or a part of one, can be assigned to")
    while isinstance(place, ir.Member | ir.Index | ir.Swizzle):
        if isinstance(place, ir.Swizzle) and len(set(place.components)) < len(place.components):
            raise CompileError(
                node.span, "a swizzle that repeats a component cannot be assigned to"
            )
        place = place.base
    symbol = ctx.symbols[place.variable] if isinstance(place, ir.Ref) else ctx.find(root.name)
    assert isinstance(symbol, Symbol)
    if symbol.read_only:
        raise CompileError(root.span, f"'{symbol.name}' is {symbol.read_only}, and cannot change")


def with_indices(
    place: ir.Expression, replace: Callable[[ir.Expression], ir.Expression]
) -> ir.Expression:
    """Return `place` with what is computed in it (its indices, above all) replaced, last first."""
    if isinstance(place, ir.Index) and not isinstance(place.index, ir.Constant):
        index = replace(place.index)
        return ir.Index(place.type, place.span, with_indices(place.base, replace), index)
    if isinstance(place, ir.Member | ir.Index | ir.Swizzle):
        base = with_indices(place.base, replace)
        return place if base is place.base else structs.replace(place, base=base)
    return place if isinstance(place, ir.Ref) else replace(place)


def pinned(ctx: Context, place: ir.Expression) -> ir.Expression:
    """Return `place` with its indices evaluated now, so that it stays the same place."""
    return with_indices(place, ctx.capture)
