"""The rules for one input, output or uniform: GLSL 3.30, section 4.3."""

from __future__ import annotations

from typing import cast

from rasterpipe import limits
from rasterpipe.glsl.context import Context
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import NEVER, Feature
from rasterpipe.glsl.qualifiers import Qualifiers
from rasterpipe.glsl.symbols import VERTEX_COUNTS, Symbol, innermost, leaves
from rasterpipe.shader import ir
from rasterpipe.shader.program import Interpolation
from rasterpipe.shader.types import Array, Numeric, Sampler, Structure, Type

ANYWHERE = ("storage", "precision", "precise")
BETWEEN_STAGES = (*ANYWHERE, "interpolation", "centroid", "invariant")
READ_ONLY = {"input": "an input", "uniform": "a uniform"}


def space_of(ctx: Context, given: Qualifiers) -> ir.Space:
    """Return where a global declaration puts its variables."""
    if "storage" not in given.words:
        return "global"
    word, span = given.words["storage"].text, given.words["storage"].span
    if word == "uniform":
        return "uniform"
    if word in ("in", "out"):
        ctx.dialect.require(Feature.IN_OUT, span)
        return "input" if word == "in" else "output"
    if word == "attribute" and ctx.stage == "vertex":
        return "input"
    if word == "varying" and (ctx.stage != "geometry" or ctx.dialect.compatibility):
        return "input" if ctx.stage == "fragment" else "output"
    raise CompileError(span, f"'{word}' is not allowed on a global of a {ctx.stage} shader")


def check_variable(ctx: Context, symbol: Symbol, given: Qualifiers) -> None:
    """Check an input, output or uniform that is in no block, and record its qualifiers."""
    variable = symbol.variable
    if given.word("storage") in ("attribute", "varying") and given.layout:
        raise CompileError(variable.span, "a layout goes with 'in' or 'out'")
    match ctx.stage, variable.space:
        case _, "uniform":
            _check_uniform(ctx, variable, given)
        case "vertex", "input":
            _check_attribute(ctx, variable, given)
        case "fragment", "output":
            _check_fragment_output(ctx, variable, given)
        case _:
            given.allow(f"an {variable.space}", BETWEEN_STAGES, ("location",))
            given.require(ctx, "location", Feature.VARYING_LOCATIONS)
            if given.word("storage") == "varying" and "interpolation" in given.words:
                message = f"'{given.word('interpolation')}' goes with 'in' or 'out', not 'varying'"
                raise CompileError(variable.span, message)
            check_varying(ctx, symbol, given)
    symbol.layout = given.layout
    symbol.read_only = READ_ONLY.get(variable.space, "")
    if "invariant" in given.words:
        make_invariant(ctx, variable.span, symbol)


def _check_uniform(ctx: Context, variable: ir.Variable, given: Qualifiers) -> None:
    is_sampler = isinstance(innermost(variable.type), Sampler)
    given.allow("this uniform", ANYWHERE, ("location", "binding") if is_sampler else ("location",))
    given.require(ctx, "location", Feature.UNIFORM_LOCATIONS)
    given.require(ctx, "binding", Feature.BINDINGS)
    check_range(given, "binding", variable.type.size, limits.MAX_COMBINED_TEXTURE_IMAGE_UNITS)
    check_range(given, "location", 1, limits.MAX_UNIFORM_LOCATIONS)


def check_range(given: Qualifiers, name: str, count: int, limit: int) -> None:
    if name in given.layout and given.layout[name] + max(count, 1) > limit:
        raise CompileError(given.spans[name], f"this '{name}' goes past the last one, {limit - 1}")


def _check_attribute(ctx: Context, variable: ir.Variable, given: Qualifiers) -> None:
    given.allow("a vertex input", ANYWHERE, ("location",))
    given.require(ctx, "location", Feature.ATTRIBUTE_LOCATIONS)
    element = innermost(variable.type)
    if not isinstance(element, Numeric) or element.base == "bool":
        raise CompileError(variable.span, f"a vertex input cannot be {variable.type}")
    if element.base != "float":
        ctx.dialect.require(Feature.INTEGER_INTERFACE, variable.span)
    if isinstance(variable.type, Array):
        ctx.dialect.require(Feature.ATTRIBUTE_ARRAYS, variable.span)


def _check_fragment_output(ctx: Context, variable: ir.Variable, given: Qualifiers) -> None:
    layout = ("location", "index") if "location" in given.layout else ()
    given.allow("this fragment output", (*ANYWHERE, "invariant"), layout)
    given.require(ctx, "location", Feature.ATTRIBUTE_LOCATIONS)
    check_range(given, "index", 1, 2)
    type, element = variable.type, innermost(variable.type)
    if not isinstance(element, Numeric) or element.base == "bool" or element.columns > 1:
        raise CompileError(variable.span, f"a fragment output cannot be {type}")


def check_varying(ctx: Context, symbol: Symbol, given: Qualifiers) -> None:
    """Check a value that passes between stages, in a block or not."""
    variable, dialect = symbol.variable, ctx.dialect
    span, type = variable.span, variable.type
    symbol.interpolation = cast(Interpolation, given.word("interpolation") or "smooth")
    symbol.redeclared_as = given.word("interpolation")
    symbol.centroid = "centroid" in given.words
    symbol.invariant = ctx.all_invariant and variable.space == "output"
    bases = {leaf.base if isinstance(leaf, Numeric) else "sampler" for leaf in leaves(type)}
    if bases & {"bool", "sampler"} or (dialect.es and _is_nested(type)):
        raise CompileError(span, f"an {variable.space} cannot be {type}")
    if isinstance(innermost(type), Structure):
        dialect.require(Feature.STRUCTURE_VARYINGS, span)
    if bases != {"float"}:
        dialect.require(Feature.INTEGER_INTERFACE, span)
        if symbol.interpolation != "flat" and (ctx.stage == "fragment" or dialect.es):
            message = f"integers cannot be interpolated: declare '{variable.name}' as 'flat'"
            raise CompileError(span, message)
    if ctx.stage == "geometry" and variable.space == "input":
        variable.type = per_vertex_array(ctx, span, type)


def _is_nested(type: Type) -> bool:
    if isinstance(type, Structure):
        return not all(isinstance(field.type, Numeric) for field in type.fields)
    return isinstance(type, Array) and not isinstance(type.element, Numeric)


def per_vertex_array(ctx: Context, span: ir.Span, type: Type) -> Array:
    """Check the length of a geometry input, or supply it if the input primitive is known."""
    if not isinstance(type, Array):
        raise CompileError(span, "a geometry input must be an array, with an element per vertex")
    settings = ctx.unit.settings
    if type.length and settings.setdefault("vertex count", type.length) != type.length:
        message = f"this input has {type.length} vertices, not {settings['vertex count']} as before"
        raise CompileError(span, message)
    known = VERTEX_COUNTS.get(str(settings.get("input primitive")), 0)
    return Array(type.element, type.length or known)


def make_invariant(ctx: Context, span: ir.Span, symbol: Symbol) -> None:
    """Results are always reproducible, so the qualifier matters only to the rules of linking."""
    match ctx.stage, symbol.variable.space:
        case "fragment", "output":
            allowed = ctx.dialect.since(130, 100)
        case "fragment", "input":
            allowed = not ctx.dialect.since(NEVER, 300) and symbol.name != "gl_FrontFacing"
        case stage, space:
            allowed = space == "output" or (stage, space) == ("geometry", "input")
    if not allowed:
        raise CompileError(span, f"'{symbol.name}' cannot be invariant; only outputs can")
    if symbol.refs:
        raise CompileError(span, f"'{symbol.name}' cannot be made invariant after its first use")
    symbol.invariant = True
