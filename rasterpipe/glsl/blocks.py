"""Interface blocks, and the layouts of a whole shader: GLSL 3.30, sections 4.3.7 and 4.3.8."""

from __future__ import annotations

from rasterpipe import limits
from rasterpipe.glsl import interface, legacy, predeclared, qualifiers, syntax
from rasterpipe.glsl.context import Context, check_name
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.expressions import array_of, check_size
from rasterpipe.glsl.places import check_built_in_length
from rasterpipe.glsl.qualifiers import MATRIX_ORDERS, OUTPUT_PRIMITIVES, PACKINGS, Qualifiers
from rasterpipe.glsl.specifiers import declared_type, named_type, precision
from rasterpipe.glsl.symbols import VERTEX_COUNTS, Block, Symbol, has_sampler, is_unsized
from rasterpipe.shader import ir
from rasterpipe.shader.types import FLOAT, Array, Type


def declare_block(ctx: Context, node: syntax.InterfaceBlock) -> None:
    given = qualifiers.read(ctx, node.qualifiers)
    if given.word("storage") not in ("in", "out", "uniform"):
        raise CompileError(node.span, "a block needs 'in', 'out' or 'uniform' before its name")
    space = interface.space_of(ctx, given)
    instance = node.instance
    length = _instance_length(ctx, instance) if instance else None
    block = Block(node.name, space, instance.name if instance else "", length is not None)
    _check_header(ctx, node, block, given, length)
    if (space, node.name) in ctx.unit.blocks or (
        node.name == "gl_PerVertex" and space in ctx.unit.per_vertex
    ):
        raise CompileError(node.span, f"block '{node.name}' is already declared, or in use")
    for member in node.members:
        _declare_members(ctx, block, length, member)
    if node.name == "gl_PerVertex":
        _redeclare_per_vertex(ctx, node, block)
        return

    check_name(node.span, node.name)
    if node.name in ctx.scopes[0].names:
        raise CompileError(node.span, f"'{node.name}' is already declared")
    for name, symbol in block.members.items():
        check_name(symbol.variable.span, name)
        ctx.register(symbol)
        if instance is None:
            ctx.define(symbol.variable.span, name, symbol)
    if instance is not None:
        ctx.define(instance.span, instance.name, block)
    ctx.unit.blocks[space, node.name] = block


def _instance_length(ctx: Context, instance: syntax.Declarator) -> int | None:
    """Return None unless the block is an array, and 0 if its length is left open."""
    ctx.dialect.require(Feature.NAMED_UNIFORM_BLOCKS, instance.span)
    if len(instance.dimensions) > 1:
        raise CompileError(instance.span, "rasterpipe does not support arrays of arrays of blocks")
    type = array_of(ctx, instance.span, FLOAT, instance.dimensions)
    return type.length if isinstance(type, Array) else None


def _check_header(
    ctx: Context, node: syntax.InterfaceBlock, block: Block, given: Qualifiers, length: int | None
) -> None:
    span = node.span
    if block.space == "uniform":
        ctx.dialect.require(Feature.UNIFORM_BLOCKS, span)
        given.allow(
            "a uniform block", ("storage",), (*PACKINGS, *MATRIX_ORDERS, "binding", "align")
        )
        given.require(ctx, "binding", Feature.BINDINGS)
        given.require(ctx, "align", Feature.EXPLICIT_OFFSETS)
        interface.check_range(given, "binding", length or 1, limits.MAX_UNIFORM_BUFFER_BINDINGS)
        if length == 0:
            raise CompileError(span, "an array of uniform blocks needs a length")
        block.layout = qualifiers.overridden(ctx.block_defaults, given.layout)
        return
    ctx.dialect.require(Feature.INTERFACE_BLOCKS, span)
    if (ctx.stage, block.space) in (("vertex", "input"), ("fragment", "output")):
        raise CompileError(span, f"a {ctx.stage} shader cannot have an {block.space} block")
    if (ctx.stage, block.space) == ("geometry", "input") and not block.arrayed:
        raise CompileError(span, "a geometry input block must be an array, as in '} name[];'")
    given.allow(f"an {block.space} block", ("storage",), ("location",))
    given.require(ctx, "location", Feature.VARYING_LOCATIONS)
    block.layout = given.layout


def _declare_members(
    ctx: Context, block: Block, length: int | None, node: syntax.Declaration
) -> None:
    given = qualifiers.read(ctx, node.qualifiers)
    word = given.word("storage")
    if word and (word in ("attribute", "varying") or interface.space_of(ctx, given) != block.space):
        raise CompileError(node.span, f"'{word}' is not allowed in this block")
    if node.type.members:
        raise CompileError(node.type.span, "a structure cannot be defined inside a block")
    base = named_type(ctx, node.type)
    if has_sampler(base):
        raise CompileError(node.type.span, "a block cannot hold a sampler")

    for declarator in node.declarators:
        span, name = declarator.span, declarator.name
        if name in block.members:
            raise CompileError(span, f"this block already has a member '{name}'")
        type = declared_type(ctx, base, declarator)
        if isinstance(type, Array) and is_unsized(type if ctx.dialect.es else type.element):
            raise CompileError(span, f"the array '{name}' needs a length")
        type = type if length is None else Array(type, length)
        check_size(span, type.size)
        full_name = f"{block.name}.{name}" if block.instance else name
        symbol = Symbol(ir.Variable(full_name, type, block.space, span), block=block)
        symbol.read_only = interface.READ_ONLY.get(block.space, "")
        symbol.precision = precision(ctx, span, given, type)
        block.members[name] = symbol
        if block.space == "uniform":
            _check_uniform_member(ctx, block, symbol, given)
        else:
            given.allow("a block's member", interface.BETWEEN_STAGES, ("location",))
            given.require(ctx, "location", Feature.VARYING_LOCATIONS)
            interface.check_varying(ctx, symbol, given)
            symbol.invariant |= "invariant" in given.words
            symbol.layout = given.layout


def _check_uniform_member(ctx: Context, block: Block, symbol: Symbol, given: Qualifiers) -> None:
    given.allow("a uniform block's member", interface.ANYWHERE, (*MATRIX_ORDERS, "offset", "align"))
    given.require(ctx, "offset", Feature.EXPLICIT_OFFSETS)
    given.require(ctx, "align", Feature.EXPLICIT_OFFSETS)
    inherited = {k: v for k, v in block.layout.items() if k in ("row_major", "align")}
    symbol.layout = qualifiers.overridden(inherited, given.layout)
    symbol.layout.pop("column_major", None)
    if symbol.layout.get("align", 1).bit_count() != 1:
        raise CompileError(symbol.variable.span, "'align' must be a power of two")


def _redeclare_per_vertex(ctx: Context, node: syntax.InterfaceBlock, block: Block) -> None:
    span, unit = node.span, ctx.unit
    form = (ctx.stage, block.space, block.instance)
    if form not in (
        ("vertex", "output", ""),
        ("geometry", "output", ""),
        ("geometry", "input", "gl_in"),
    ):
        message = "gl_PerVertex is an output with no instance name, or the geometry input gl_in[]"
        raise CompileError(span, message)
    if block.space == "output" and not unit.globals.keys().isdisjoint(predeclared.PER_VERTEX):
        raise CompileError(span, "gl_PerVertex must be redeclared before its members are named")
    types: dict[str, Type] = {}
    for name, symbol in block.members.items():
        type = types[name] = block.member_type(name)
        if name not in predeclared.per_vertex(ctx.dialect):
            raise ctx.unknown(symbol.variable.span, name, "gl_PerVertex member")
        if isinstance(type, Array):
            check_built_in_length(symbol.variable.span, name, type.length)
            type = Array(type.element, 0)
        if type != predeclared.PER_VERTEX[name]:
            raise CompileError(symbol.variable.span, f"the type of '{name}' cannot be changed")

    unit.per_vertex[block.space] = tuple(types)
    if block.space == "input":
        ctx.scopes[0].names["gl_in"] = inputs = predeclared.declare_inputs(unit, types)
        ctx.register(*inputs.members.values())
    for name, written in block.members.items():
        builtin = inputs.members[name] if block.space == "input" else ctx.find(name)
        assert isinstance(builtin, Symbol)
        builtin.variable.type = written.variable.type
        builtin.invariant = written.invariant
        if name in legacy.VERTEX_COLOURS:
            builtin.interpolation, builtin.redeclared_as = (
                written.interpolation,
                written.redeclared_as,
            )


def declare_defaults(ctx: Context, node: syntax.Requalification) -> None:
    """`layout(...) uniform;`, `layout(...) in;` or `layout(...) out;`."""
    given = qualifiers.read(ctx, node.qualifiers)
    word = given.word("storage")
    where = f"'{word}' alone in a {ctx.stage} shader"
    if not given.layout or word not in ("uniform", "in", "out"):
        raise CompileError(node.span, "this declaration lacks a type and a name")
    if word == "uniform":
        given.allow(where, ("storage",), (*PACKINGS, *MATRIX_ORDERS))
        ctx.dialect.require(Feature.UNIFORM_BLOCKS, node.span)
        ctx.block_defaults = qualifiers.overridden(ctx.block_defaults, given.layout)
        return
    allowed = tuple(VERTEX_COUNTS) if word == "in" else (*OUTPUT_PRIMITIVES, "max_vertices")
    given.allow(where, ("storage",), allowed if ctx.stage == "geometry" else ())
    if word == "in" and len(node.qualifiers.layout) > 1 and not ctx.dialect.since(420):
        raise CompileError(node.span, "a geometry shader has only one input primitive")
    for name, value in given.layout.items():
        span = given.spans[name]
        if name == "max_vertices":
            interface.check_range(given, name, 1, limits.MAX_GEOMETRY_OUTPUT_VERTICES + 1)
            _settle(ctx, span, name, value)
        elif word == "out":
            _settle(ctx, span, "output primitive", name)
        else:
            _settle(ctx, span, "input primitive", name)
            _settle(ctx, span, "vertex count", VERTEX_COUNTS[name])
            _size_inputs(ctx, span, VERTEX_COUNTS[name])


def _settle(ctx: Context, span: ir.Span, setting: str, value: int | str) -> None:
    earlier = ctx.unit.settings.setdefault(setting, value)
    if earlier != value:
        raise CompileError(span, f"this makes the {setting} {value}, but it is already {earlier}")


def _size_inputs(ctx: Context, span: ir.Span, count: int) -> None:
    for symbol in ctx.unit.symbols():
        variable = symbol.variable
        if variable.space == "input" and isinstance(variable.type, Array):
            if symbol.reach[0] > count:
                message = f"'{symbol.name}' is already indexed beyond this primitive's vertices"
                raise CompileError(span, message)
            variable.type = Array(variable.type.element, count)
