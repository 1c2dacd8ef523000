"""The code that the compatibility profile puts around shaders.

Built-in varyings do not pass between stages themselves. A stage's last act is to copy those that
the next one reads to ordinary outputs, so only they take slots, and sides and sizes need not agree.
"""

from __future__ import annotations

from rasterpipe.glsl import legacy
from rasterpipe.glsl.diagnostics import LinkError
from rasterpipe.glsl.emulation import Emulation
from rasterpipe.glsl.legacy import VEC4
from rasterpipe.glsl.stages import LinkedStage
from rasterpipe.glsl.symbols import Symbol, innermost
from rasterpipe.shader import analysis, ir
from rasterpipe.shader.ir import NOWHERE
from rasterpipe.shader.types import BOOL, FLOAT, INT, UINT, Array, Numeric, Type, element_of

_VEC2 = Numeric("float", 2)
_RELATIONS = {
    "less": "lt",
    "lequal": "le",
    "greater": "gt",
    "gequal": "ge",
    "equal": "eq",
    "notequal": "ne",
}


def _constant(type: Type, *values: ir.Scalar) -> ir.Expression:
    return ir.Constant(type, NOWHERE, values)


_UNWRITTEN = _constant(VEC4, 0.0, 0.0, 0.0, 1.0)


def _op(type: Type, name: str, *arguments: ir.Expression) -> ir.Expression:
    return ir.Op(type, NOWHERE, name, arguments)


def _read(symbol: Symbol) -> ir.Expression:
    return ir.Ref(symbol.variable.type, NOWHERE, symbol.variable)


def _at(whole: ir.Expression, index: int) -> ir.Expression:
    return ir.Index(element_of(whole.type), NOWHERE, whole, _constant(INT, index))


def _saturated(value: ir.Expression) -> ir.Expression:
    return _op(value.type, "clamp", value, _constant(FLOAT, 0.0), _constant(FLOAT, 1.0))


def _use(
    stage: LinkedStage, name: str, type: Type, space: ir.Space, builtin: str | None = None
) -> Symbol:
    """Return a variable of the stage's interface, which is added if the shaders lack it."""
    if name not in stage.globals:
        stage.globals[name] = Symbol(ir.Variable(name, type, space, NOWHERE, builtin))
        stage.symbols.append(stage.globals[name])
    stage.active.add(stage.globals[name])
    return stage.globals[name]


def _state(stage: LinkedStage, name: str) -> ir.Expression:
    symbol = _use(stage, name, (legacy.UNIFORMS | legacy.HIDDEN_UNIFORMS)[name], "uniform")
    symbol.refs.append(ref := ir.Ref(symbol.variable.type, NOWHERE, symbol.variable))
    return ref


def _active(stage: LinkedStage | None, name: str) -> Symbol | None:
    symbol = stage.globals.get(name) if stage else None
    return symbol if stage and symbol in stage.active else None


def _written(stage: LinkedStage | None, name: str) -> Symbol | None:
    symbol = _active(stage, name)
    return symbol if symbol and symbol.written else None


def _finish_with(stage: LinkedStage, target: ir.Expression, value: ir.Expression) -> None:
    stage.finish.append(ir.Assign(NOWHERE, target, value))


def varyings_in_use(stages: list[LinkedStage]) -> frozenset[str]:
    return frozenset(
        name
        for stage in stages
        for name in (legacy.PER_FRAGMENT if stage.stage == "fragment" else legacy.PER_VERTEX)
        if _active(stage, name)
    )


def check(stages: list[LinkedStage]) -> None:
    """The rules of linking in GLSL 1.30, sections 4.3.7 and 7.1."""
    for stage in stages:
        if _written(stage, "gl_ClipVertex") and _written(stage, "gl_ClipDistance"):
            raise LinkError(
                f"the {stage.stage} shader cannot write both gl_ClipVertex and gl_ClipDistance"
            )
    if len(stages) < 2 or stages[-1].stage != "fragment":
        return
    producer, fragment = stages[-2:]
    for name, sides in legacy.SIDES.items():
        colour = _active(fragment, name)
        for side in filter(None, (_written(producer, each) for each in sides)):
            differs = colour and colour.redeclared_as != side.redeclared_as
            if differs and max(producer.version, fragment.version) < 440:
                raise LinkError(f"'{side.name}' and '{name}' must have the same interpolation")


def surround(stages: list[LinkedStage], emulation: Emulation) -> None:
    """Connect the built-in varyings of stages, which come in order, and add what state does."""
    fragment = stages[-1] if stages and stages[-1].stage == "fragment" else None
    producers = [stage for stage in stages if stage is not fragment]
    last = producers[-1] if producers else None
    for stage in producers if emulation.clamp_vertex else ():
        for colour in filter(None, (_written(stage, name) for name in legacy.VERTEX_COLOURS)):
            _finish_with(stage, _read(colour), _saturated(_read(colour)))
    if len(producers) == 2:
        _feed_geometry(*producers)
    if last and emulation.clip_planes and not _written(last, "gl_ClipDistance"):
        _clip(last, emulation.clip_planes)
    if fragment:
        _FragmentInputs(last, fragment, emulation).connect()
        _test_fragments(fragment, emulation)


def _element_or_default(array: Symbol, index: int) -> ir.Expression:
    type = array.variable.type
    assert isinstance(type, Array)
    return _at(_read(array), index) if index < type.length else _UNWRITTEN


def _feed_geometry(vertex: LinkedStage, geometry: LinkedStage) -> None:
    block = geometry.blocks.get(("input", "gl_PerVertex"))
    for name, input in block.members.items() if block else ():
        if name not in legacy.PER_VERTEX or input not in geometry.active:
            continue
        type = element_of(input.variable.type)
        geometry.globals[input.name] = input
        output = _use(vertex, input.name, type, "output")
        output.written, output.interpolation = True, input.interpolation
        output.invariant = input.invariant
        if source := _written(vertex, name):
            value = _read(source)
            if isinstance(type, Array):
                parts = tuple(_element_or_default(source, i) for i in range(type.length))
                value = ir.Construct(type, NOWHERE, parts)
            _finish_with(vertex, _read(output), value)


def _clip(stage: LinkedStage, planes: int) -> None:
    """Without gl_ClipVertex the result is undefined; other drivers take gl_Position."""
    vertex = _written(stage, "gl_ClipVertex") or _written(stage, "gl_Position")
    if vertex is None:
        return
    type = Array(FLOAT, planes.bit_length())
    distances = _use(stage, "gl_ClipDistance", type, "output", "ClipDistance")
    distances.retype(max(type, distances.variable.type, key=lambda each: each.size))
    for i in range(type.length):
        if planes >> i & 1:
            distance = _op(FLOAT, "dot", _read(vertex), _at(_state(stage, "gl_ClipPlane"), i))
            _finish_with(stage, _at(_read(distances), i), distance)


class _FragmentInputs:
    """Turns each built-in varying of a fragment shader into a global, with a first value."""

    def __init__(
        self, producer: LinkedStage | None, fragment: LinkedStage, emulation: Emulation
    ) -> None:
        self.producer, self.fragment, self.emulation = producer, fragment, emulation

    def connect(self) -> None:
        for name in legacy.PER_FRAGMENT:
            if symbol := _active(self.fragment, name):
                if name in legacy.SIDES:
                    value = self.colour(symbol)
                elif name == "gl_TexCoord":
                    value = self.coordinates(symbol)
                elif source := _written(self.producer, name):
                    value = self.carry(name, _read(source), symbol)
                else:
                    value = _constant(FLOAT, 0.0)
                symbol.variable.space = "global"
                self.fragment.start.insert(0, ir.Declare(NOWHERE, symbol.variable, value))

    def carry(self, name: str, value: ir.Expression, like: Symbol) -> ir.Expression:
        """Pass a value of the producer's through a new varying, interpolated `like` another."""
        assert self.producer
        output = _use(self.producer, f"passed {name}", value.type, "output")
        input = _use(self.fragment, f"passed {name}", value.type, "input")
        for end in (output, input):
            end.interpolation, end.centroid, end.written = like.interpolation, like.centroid, True
        _finish_with(self.producer, _read(output), value)
        return _read(input)

    def colour(self, symbol: Symbol) -> ir.Expression:
        front, back = (_written(self.producer, name) for name in legacy.SIDES[symbol.name])
        sides = [side for side in (front, back if self.emulation.two_sided else None) if side]
        like = next((each for each in (symbol, *sides) if each.redeclared_as), symbol)
        if self.emulation.flat and not like.redeclared_as:
            like.interpolation = "flat"
        values = [self.carry(side.name, _read(side), like) for side in sides]
        if len(values) < 2:
            return values[0] if values else _UNWRITTEN
        facing = _use(self.fragment, "gl_FrontFacing", BOOL, "input", "FrontFacing")
        return ir.Select(VEC4, NOWHERE, _read(facing), *values)

    def coordinates(self, symbol: Symbol) -> ir.Expression:
        type, source = symbol.variable.type, _written(self.producer, "gl_TexCoord")
        assert isinstance(type, Array)
        parts = [_UNWRITTEN] * type.length
        for unit in self.units_read(symbol, type.length):
            if self.emulation.coord_replace >> unit & 1:
                point = _use(self.fragment, "gl_PointCoord", _VEC2, "input", "PointCoord")
                rest = _constant(_VEC2, 0.0, 1.0)
                parts[unit] = ir.Construct(VEC4, NOWHERE, (_read(point), rest))
            elif source and (value := _element_or_default(source, unit)) is not _UNWRITTEN:
                parts[unit] = self.carry(f"gl_TexCoord{unit}", value, symbol)
        return ir.Construct(type, NOWHERE, tuple(parts))

    def units_read(self, symbol: Symbol, length: int) -> list[int]:
        if symbol.used_length is None:
            return list(range(length))
        units = {
            int(node.index.values[0])
            for node in analysis.walk(self.fragment.bare_module())
            if isinstance(node, ir.Index) and isinstance(node.index, ir.Constant)
            if isinstance(node.base, ir.Ref) and node.base.variable is symbol.variable
        }
        return sorted(units)


def _test_fragments(stage: LinkedStage, emulation: Emulation) -> None:
    alpha: ir.Expression | None = None
    coverage = _round_point(stage) if emulation.smooth_points else None
    for symbol in stage.of("output"):
        variable, element = symbol.variable, innermost(symbol.variable.type)
        assert isinstance(element, Numeric)
        if symbol not in stage.active or variable.builtin == "FragDepth" or element.base != "float":
            continue
        colours = [_read(symbol)]
        if isinstance(variable.type, Array):
            colours = [_at(colours[0], i) for i in range(variable.type.length)]
        for colour in colours if emulation.clamp_fragment else ():
            _finish_with(stage, colour, _saturated(colour))
        if coverage and element == VEC4:
            for each in (_at(colour, 3) for colour in colours):
                _finish_with(stage, each, _op(FLOAT, "mul", each, coverage))
        if not variable.location and not variable.index and element == VEC4:
            alpha = _at(colours[0], 3)
    if emulation.alpha_test == "never":
        stage.finish.append(ir.Discard(NOWHERE))
    elif emulation.alpha_test in _RELATIONS and alpha:
        pair = [alpha, _state(stage, "gl_AlphaReference")]
        if emulation.alpha_in_bytes:
            scaled = (_op(FLOAT, "mul", _saturated(each), _constant(FLOAT, 255.0)) for each in pair)
            pair = [_op(FLOAT, "roundEven", each) for each in scaled]
        _keep_if(stage, _op(BOOL, _RELATIONS[emulation.alpha_test], *pair))
    if emulation.polygon_stipple:
        _stipple(stage)
    if emulation.line_stipple:
        _dash(stage)


def _round_point(stage: LinkedStage) -> ir.Expression:
    """Return the coverage, which falls with the squared distance over the outermost pixel."""
    point = _read(_use(stage, "gl_PointCoord", _VEC2, "input", "PointCoord"))
    spoke = _op(_VEC2, "sub", point, _constant(_VEC2, 0.5, 0.5))
    pixel = _op(FLOAT, "dFdx", _at(point, 0))
    solid = _op(FLOAT, "sub", _constant(FLOAT, 0.5), pixel)
    # A smaller disc could fall between the centres of pixels.
    radius = _op(FLOAT, "max", _constant(FLOAT, 0.5), pixel)
    inside, band = (
        _op(FLOAT, "sub", _op(FLOAT, "mul", radius, radius), squared)
        for squared in (_op(FLOAT, "dot", spoke, spoke), _op(FLOAT, "mul", solid, solid))
    )
    _keep_if(stage, _op(BOOL, "ge", inside, _constant(FLOAT, 0.0)))
    band = _op(FLOAT, "max", band, _constant(FLOAT, 1e-6))
    return _saturated(_op(FLOAT, "div", inside, band))


def _stipple(stage: LinkedStage) -> None:
    if "origin_upper_left" in str(stage.settings.get("gl_FragCoord")):
        raise LinkError("rasterpipe does not support polygon stipple with 'origin_upper_left'")
    position = _read(_use(stage, "gl_FragCoord", VEC4, "input", "FragCoord"))
    x, y = (
        _op(INT, "bitand", _op(INT, "convert", _at(position, axis)), _constant(INT, 31))
        for axis in (0, 1)
    )
    row = ir.Index(UINT, NOWHERE, _state(stage, "gl_PolygonStipple"), y)
    _keep_if(stage, _op(BOOL, "ge", _op(UINT, "shl", row, x), _constant(UINT, 1 << 31)))


def _dash(stage: LinkedStage) -> None:
    count = _read(_use(stage, "gl_LineCount", FLOAT, "input", "LineCount"))
    pattern, factor = (_at(_state(stage, "gl_LineStipple"), i) for i in (0, 1))
    step = _op(INT, "convert", _op(FLOAT, "div", count, factor))
    bit = _op(INT, "shl", _constant(INT, 1), _op(INT, "bitand", step, _constant(INT, 15)))
    chosen = _op(INT, "bitand", _op(INT, "convert", pattern), bit)
    _keep_if(stage, _op(BOOL, "ne", chosen, _constant(INT, 0)))


def _keep_if(stage: LinkedStage, condition: ir.Expression) -> None:
    failed = _op(BOOL, "not", condition)
    stage.finish.append(ir.If(NOWHERE, failed, [ir.Discard(NOWHERE)], []))
