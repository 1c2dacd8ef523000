"""Declarations of variables, and redeclarations of them."""

from __future__ import annotations

from rasterpipe.glsl import interface, legacy, qualifiers, syntax
from rasterpipe.glsl.context import Context, try_fold
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.expressions import check_size, initializer
from rasterpipe.glsl.operators import check_whole_value
from rasterpipe.glsl.places import OPEN_ARRAYS, check_built_in_length
from rasterpipe.glsl.qualifiers import COORD_CONVENTIONS, DEPTH_PROMISES, Qualifiers
from rasterpipe.glsl.specifiers import declared_type, named_type, precision
from rasterpipe.glsl.symbols import Symbol, has_sampler, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import Array, Type


def declare(ctx: Context, node: syntax.Declaration) -> None:
    given = qualifiers.read(ctx, node.qualifiers)
    space = interface.space_of(ctx, given) if ctx.at_top_level else "local"
    if space in ("local", "global"):
        given.allow(f"a {space} variable", ("const", "precision", "precise"))
    base = named_type(ctx, node.type)
    if not node.declarators and ctx.dialect.es and is_unsized(base):
        raise CompileError(node.span, "this array needs a length")
    if "precision" in given.words:
        precision(ctx, node.span, given, base)
    for declarator in node.declarators:
        span, name = declarator.span, declarator.name
        type = declared_type(ctx, base, declarator)
        if name.startswith("gl_") and ctx.at_top_level:
            _redeclare_builtin(ctx, declarator, given, type, space)
            continue
        earlier = ctx.scopes[-1].names.get(name)
        if isinstance(earlier, Symbol) and earlier.variable.space == space and not earlier.block:
            _declare_again(ctx, earlier, declarator, type)
            continue
        symbol = Symbol(ir.Variable(name, type, space, span))
        symbol.precision = precision(ctx, span, given, type)
        _declare_one(ctx, symbol, given, declarator.initializer)


def _declare_one(
    ctx: Context, symbol: Symbol, given: Qualifiers, first_value: syntax.Expression | None
) -> None:
    variable = symbol.variable
    span, space = variable.span, variable.space
    is_const = "const" in given.words
    if space not in ("local", "global"):
        interface.check_variable(ctx, symbol, given)
    if space != "uniform" and has_sampler(variable.type):
        raise CompileError(span, "a sampler must be a uniform or a function's parameter")

    value = None
    if first_value is not None:
        value = _initialize(ctx, symbol, is_const, first_value)
    elif is_const:
        raise CompileError(span, f"the constant '{variable.name}' needs a value")
    type = variable.type
    if isinstance(type, Array) and is_unsized(type if ctx.dialect.es else type.element):
        raise CompileError(span, f"the array '{variable.name}' needs a length")

    ctx.define(span, variable.name, symbol)
    ctx.register(symbol)
    if is_const:
        symbol.read_only = "a constant"
    if space != "local":
        ctx.unit.globals[variable.name] = symbol
        symbol.initial = value
    if space in ("local", "global") and symbol.value is None:
        ctx.declare(variable, value)


def _initialize(
    ctx: Context, symbol: Symbol, is_const: bool, node: syntax.Expression
) -> ir.Expression:
    variable, dialect = symbol.variable, ctx.dialect
    if variable.space in ("input", "output"):
        raise CompileError(node.span, f"an {variable.space} cannot have an initializer")
    if variable.space == "uniform":
        dialect.require(Feature.UNIFORM_INITIALIZERS, node.span)
    role = f"the value of '{variable.name}'"
    value, is_pure = initializer(ctx, node, variable.type, role)
    check_whole_value(dialect, node.span, value.type, "initialized")
    check_size(node.span, value.type.size)
    variable.type = value.type
    if variable.space == "local" and not is_const:
        return value

    constant = try_fold(value) if is_pure else None
    if constant is None:
        if variable.space == "local":
            dialect.require(Feature.COMPUTED_CONST, node.span)
        elif is_const or variable.space == "uniform" or dialect.es:
            raise CompileError(node.span, f"{role} must be a constant expression")
    elif is_const:
        symbol.value = constant
    return constant or value


def _declare_again(ctx: Context, symbol: Symbol, declarator: syntax.Declarator, type: Type) -> None:
    """Only an unsized array can be declared twice: the second time with a length, or a value."""
    span, value = declarator.span, None
    if declarator.initializer:
        twin = Symbol(ir.Variable(symbol.name, type, symbol.variable.space, span))
        value = _initialize(ctx, twin, False, declarator.initializer)
    if not _resize(ctx, span, symbol, value.type if value else type):
        raise CompileError(span, f"'{symbol.name}' is already declared in this scope")
    if value and symbol.variable.space == "uniform":
        symbol.initial = value
    elif value:
        ctx.assign(span, ctx.refer(symbol, span), value)


def _resize(ctx: Context, span: ir.Span, symbol: Symbol, type: Type) -> bool:
    """Give an unsized array its length, if that is what this second declaration does."""
    old = symbol.variable.type
    if not (isinstance(old, Array) and isinstance(type, Array)):
        return False
    if old.length or old.element != type.element:
        return False
    if 0 < type.length < symbol.reach[0]:
        message = f"'{symbol.name}' is too short for the earlier index {symbol.reach[0] - 1}"
        raise CompileError(span, message)
    if ctx.stage == "geometry" and symbol.variable.space == "input":
        type = interface.per_vertex_array(ctx, span, type)
    symbol.variable.type = type
    return True


def _redeclare_builtin(
    ctx: Context, declarator: syntax.Declarator, given: Qualifiers, type: Type, space: ir.Space
) -> None:
    span, name = declarator.span, declarator.name
    symbol = ctx.find(name)
    if symbol is None:
        raise ctx.unknown(span, name, "the reserved name")
    if not isinstance(symbol, Symbol) or declarator.initializer:
        raise CompileError(span, f"'{name}' is built in, and cannot be declared like this")
    if space != symbol.variable.space:
        raise CompileError(span, f"a redeclaration cannot change what '{name}' is")
    if name in OPEN_ARRAYS and isinstance(type, Array):
        given.allow(name, interface.BETWEEN_STAGES)
        check_built_in_length(span, name, type.length)
        if "output" not in ctx.unit.per_vertex and _resize(ctx, span, symbol, type):
            if name == "gl_TexCoord":
                interface.check_varying(ctx, symbol, given)
            return
    elif _is_colour(ctx, name) and type == symbol.variable.type and ctx.dialect.since(130):
        given.allow(name, interface.BETWEEN_STAGES)
        interface.check_varying(ctx, symbol, given)
        return
    elif name in ("gl_FragCoord", "gl_FragDepth") and type == symbol.variable.type:
        is_coord = name == "gl_FragCoord"
        feature = Feature.COORD_CONVENTIONS if is_coord else Feature.CONSERVATIVE_DEPTH
        ctx.dialect.require(feature, span)
        given.allow(name, interface.ANYWHERE, COORD_CONVENTIONS if is_coord else DEPTH_PROMISES)
        settings, setting = ctx.unit.settings, " ".join(sorted(given.layout))
        if symbol.refs and name not in settings:
            raise CompileError(span, f"'{name}' must be redeclared before its first use")
        if settings.setdefault(name, setting) != setting:
            raise CompileError(span, f"'{name}' was redeclared with another layout before")
        return
    raise CompileError(span, f"'{name}' is built in, and cannot be declared like this")


def _is_colour(ctx: Context, name: str) -> bool:
    return name in (legacy.SIDES if ctx.stage == "fragment" else legacy.VERTEX_COLOURS)


def requalify(ctx: Context, node: syntax.Requalification) -> None:
    """`invariant x;` or `precise x;`. Arithmetic is never contracted, so all of it is precise."""
    given = qualifiers.read(ctx, node.qualifiers)
    for token in node.names:
        symbol = ctx.find(token.text)
        if ctx.find_type(token.text):  # A declaration that declares nothing.
            continue
        if given.words.keys() - {"invariant", "precise"}:
            raise CompileError(token.span, f"the declaration of '{token.text}' lacks a type")
        if not isinstance(symbol, Symbol):
            raise ctx.unknown(token.span, token.text, "variable")
        if "invariant" in given.words:
            if not ctx.at_top_level:
                raise CompileError(node.span, "'invariant' is not allowed inside a function")
            interface.make_invariant(ctx, token.span, symbol)
