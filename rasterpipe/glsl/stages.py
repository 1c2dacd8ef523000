"""Linking the shaders of one stage: shared globals, calls between shaders, and what is active."""

from __future__ import annotations

from msgspec import structs

from rasterpipe import limits
from rasterpipe.glsl.callgraph import CallGraph
from rasterpipe.glsl.diagnostics import LinkError, check_limit
from rasterpipe.glsl.predeclared import PER_VERTEX
from rasterpipe.glsl.symbols import VERTEX_COUNTS, Block, Symbol, Unit, completed
from rasterpipe.shader import analysis, ir
from rasterpipe.shader.types import VOID, Array, Type, element_of


class LinkedStage:
    """The first shader to declare a global or a block stands for all that share it."""

    def __init__(self, units: list[Unit]) -> None:
        self.stage = units[0].stage
        self.version = max(unit.dialect.version for unit in units)
        self.es = units[0].dialect.es
        self.globals: dict[str, Symbol] = {}
        self.blocks: dict[tuple[ir.Space, str], Block] = {}
        self.settings: dict[str, int | str] = {}
        self.per_vertex: dict[ir.Space, tuple[str, ...]] = {}
        self._primary: dict[Symbol, Symbol] = {}
        for unit in units:
            self._absorb(unit)
        self._check_redeclarations(units)
        self.symbols = list(dict.fromkeys(self._primary.values()))
        self._complete_types()

        calls = CallGraph(units)
        self.main = calls.main(self.stage)
        self.start = self._start(units)
        self.finish: list[ir.Statement] = []  # Runs after main, or before each EmitVertex.
        roots = [self.main, *(unit.start for unit in units)]
        self.active = {self._primary[s] for each in calls.reachable(roots) for s in each.uses}

    def of(self, space: ir.Space) -> list[Symbol]:
        """Return the variables of one space, in the order of their declarations."""
        return [symbol for symbol in self.symbols if symbol.variable.space == space]

    def bare_module(self) -> ir.Module:
        active = [symbol.variable for symbol in self.symbols if symbol in self.active]
        interface = [variable for variable in active if variable.space != "global"]
        return ir.Module(self.stage, interface, self.main.function, self.start)

    def module(self) -> ir.Module:
        module = self.bare_module()
        if self.finish:
            _add_finish(module, self.finish)
        if any(block.arrayed for block in self.blocks.values()):  # Members may have been unsized.
            for node in analysis.walk(module):
                if isinstance(node, ir.Index) and isinstance(node.base, ir.Ref):
                    node.type = element_of(node.base.type)
        size = analysis.code_size(module)
        check_limit(size, limits.MAX_INSTRUCTIONS, "instructions, once inlined")
        return module

    def _absorb(self, unit: Unit) -> None:
        for name, value in unit.settings.items():
            if self.settings.setdefault(name, value) != value:
                raise LinkError(f"the {self.stage} shaders disagree on their {name}")
        for space, members in unit.per_vertex.items():
            if self.per_vertex.setdefault(space, members) != members:
                raise LinkError(f"the {self.stage} shaders redeclare gl_PerVertex differently")
        for name, symbol in unit.globals.items():
            self._merge(self.globals.setdefault(name, symbol), symbol)
        for key, block in unit.blocks.items():
            first = self.blocks.setdefault(key, block)
            if block.name == "gl_PerVertex":
                first.members = block.members | first.members
            elif first is not block:
                check_same_block(first, block)
                if block.space != "uniform" and first.instance != block.instance:
                    raise LinkError(f"block '{block.name}' has two instance names in one stage")
            for name, symbol in block.members.items():
                self._merge(first.members[name], symbol)

    def _merge(self, first: Symbol, other: Symbol) -> None:
        self._primary[other] = first
        if first is not other:
            unify(first, other)
            first.refs += other.refs
            first.constant_subscripts += other.constant_subscripts
            first.written |= other.written
            first.reach = max(first.reach[0], other.reach[0]), max(first.reach[1], other.reach[1])

    def _check_redeclarations(self, units: list[Unit]) -> None:
        """A built-in that one shader redeclares must be redeclared by all that use it."""
        for unit in units:
            for name in ("gl_FragCoord", "gl_FragDepth"):
                if name in unit.globals and name in self.settings and name not in unit.settings:
                    raise LinkError(f"'{name}' is redeclared in only some shaders that use it")
            undeclared = self.per_vertex.keys() - unit.per_vertex.keys()
            if any(uses_per_vertex(unit, space) for space in undeclared):
                raise LinkError("gl_PerVertex is redeclared in only some shaders that use it")

    def _complete_types(self) -> None:
        vertices = self._input_vertices()
        for block in self.blocks.values():
            if block.arrayed:
                needed = max(symbol.reach[0] for symbol in block.members.values())
                for symbol in block.members.values():
                    symbol.reach = needed, symbol.reach[1]
        for symbol in self.symbols:
            type = symbol.variable.type
            if self.version == 100 and not symbol.refs:  # Precisions matter only where it is used.
                symbol.precision = ""
            if isinstance(type, Array):
                symbol.implicitly_sized = not type.length
                if vertices and symbol.variable.space == "input":
                    type = Array(type.element, vertices)
                if symbol.name == "gl_FragData":  # Only the render targets that it can reach.
                    type = Array(type.element, symbol.used_length or type.length)
                type = completed(type, symbol.reach)
                _check_reach(symbol, type, symbol.reach)
            symbol.retype(type)

    def _input_vertices(self) -> int:
        if self.stage != "geometry":
            return 0
        examples = {
            "input primitive": "layout(triangles) in;",
            "output primitive": "layout(triangle_strip) out;",
            "max_vertices": "layout(max_vertices = 3) out;",
        }
        for setting, example in examples.items():
            if setting not in self.settings:
                raise LinkError(f"the geometry shader must declare its {setting}: '{example}'")
        return VERTEX_COUNTS[str(self.settings["input primitive"])]

    def _start(self, units: list[Unit]) -> list[ir.Statement]:
        """Join the initializers, declaring each global once."""
        primaries = {other.variable: first for other, first in self._primary.items()}
        declared: set[Symbol] = set()
        start: list[ir.Statement] = []
        for statement in (each for unit in units for each in unit.start.function.body):
            if not isinstance(statement, ir.Declare) or statement.variable not in primaries:
                start.append(statement)
                continue
            symbol, span = primaries[statement.variable], statement.span
            is_constant = isinstance(symbol.initial, ir.Constant)
            if symbol not in declared:
                declared.add(symbol)
                value = symbol.initial if is_constant else statement.value
                start.append(ir.Declare(span, symbol.variable, value))
            elif statement.value is not None and not is_constant:
                target = ir.Ref(symbol.variable.type, span, symbol.variable)
                start.append(ir.Assign(span, target, statement.value))
        return start


def _add_finish(module: ir.Module, finish: list[ir.Statement]) -> None:
    span = module.main.span
    if module.stage != "geometry":
        module.main = ir.Function("main", [], VOID, [ir.Call(span, module.main, ()), *finish], span)
        return
    function = ir.Function("finish", [], VOID, finish, span)
    bodies = {id(module.main.body): module.main.body}
    for node in analysis.walk(module):
        owner = node.function if isinstance(node, ir.Call) else node
        bodies |= {id(each): each for each in structs.astuple(owner) if isinstance(each, list)}
    for body in bodies.values():
        for i, statement in enumerate(body):
            if isinstance(statement, ir.EmitVertex):
                body[i] = ir.Block(span, [ir.Call(span, function, ()), statement])


def uses_per_vertex(shader: Unit | LinkedStage, space: ir.Space) -> bool:
    if space == "input":
        return ("input", "gl_PerVertex") in shader.blocks
    return not shader.globals.keys().isdisjoint(PER_VERTEX)


def _check_reach(symbol: Symbol, type: Type, reach: tuple[int, ...]) -> None:
    if type.size > limits.MAX_VARIABLE_COMPONENTS:
        limit = f"{limits.MAX_VARIABLE_COMPONENTS:,} components"
        raise LinkError(f"'{symbol.name}' is larger than the limit of {limit}")
    if reach and isinstance(type, Array):
        if reach[0] > type.length:
            raise LinkError(f"index {reach[0] - 1} is outside '{symbol.name}', which is {type}")
        _check_reach(symbol, type.element, reach[1:])


def _common_type(a: Type, b: Type) -> Type | None:
    """Return the type that two declarations describe, where one may leave a length open."""
    if a == b:
        return a
    if isinstance(a, Array) and isinstance(b, Array) and len({a.length, b.length} - {0}) < 2:
        element = _common_type(a.element, b.element)
        return element and Array(element, a.length or b.length)
    return None


def unify(first: Symbol, other: Symbol) -> None:
    """Check that two declarations are of one variable, and give `first` what only `other` says."""
    a, b, name = first.variable, other.variable, first.name
    type = _common_type(a.type, b.type)
    if type is None:
        both = (
            f"as {a.type} and as {b.type}" if str(a.type) != str(b.type) else "with other members"
        )
        raise LinkError(f"'{name}' is declared twice, {both}")
    a.type = type
    is_own = not name.startswith("gl_")
    qualifiers = [
        (s.variable.space, s.read_only, s.interpolation, s.centroid, s.invariant and is_own)
        for s in (first, other)
    ]
    if qualifiers[0] != qualifiers[1]:
        raise LinkError(f"'{name}' is declared twice, with different qualifiers")
    if len({first.precision, other.precision} - {""}) > 1 and not first.block:
        raise LinkError(
            f"'{name}' is {first.precision} in one shader, {other.precision} in another"
        )
    for key, value in other.layout.items():
        if first.layout.setdefault(key, value) != value:
            raise LinkError(f"'{name}' is declared twice, with different values of '{key}'")
    if first.initial is None:
        first.initial = other.initial
    elif other.initial is not None:
        values = [getattr(each.initial, "values", None) for each in (first, other)]
        if values[0] is None or values[0] != values[1]:
            raise LinkError(f"'{name}' has two different initializers")


def check_same_block(first: Block, other: Block) -> None:
    """Two declarations of a block in one stage, or of a uniform block anywhere, must agree."""

    def outline(block: Block) -> object:
        layout = {key: value for key, value in block.layout.items() if "major" not in key}
        layout.pop("binding", None)
        members = [(name, symbol.layout) for name, symbol in block.members.items()]
        return layout, members, block.arrayed, bool(block.instance)

    bindings = {block.layout["binding"] for block in (first, other) if "binding" in block.layout}
    if outline(first) != outline(other) or len(bindings) > 1:
        raise LinkError(f"block '{first.name}' is declared twice, and the two differ")
    if bindings:
        first.layout["binding"] = bindings.pop()
