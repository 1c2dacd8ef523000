"""The `gl_` variables and constants. A shader gets each one when it first names it."""

from __future__ import annotations

import re

from msgspec import Struct

from rasterpipe import limits
from rasterpipe.glsl import legacy
from rasterpipe.glsl.diagnostics import CompileError, unsupported
from rasterpipe.glsl.dialect import NEVER, Dialect, Since
from rasterpipe.glsl.symbols import VERTEX_COUNTS, Block, Symbol, Unit
from rasterpipe.shader import ir
from rasterpipe.shader.ir import NOWHERE
from rasterpipe.shader.types import BOOL, FLOAT, INT, Array, Field, Numeric, Structure, Type

_VEC4 = Numeric("float", 4)
_ALWAYS = (110, 100)
_DEPTH_RANGE = Structure(
    "gl_DepthRangeParameters", tuple(Field(name, FLOAT) for name in ("near", "far", "diff"))
)


class _Builtin(Struct):
    builtin: str | None  # Its name in the IR.
    type: Type
    outputs: tuple[ir.Stage, ...] = ()  # The stages that write it...
    inputs: tuple[ir.Stage, ...] = ()  # ...and those that read it.
    since: Since = _ALWAYS
    until: tuple[int, int] = (NEVER, NEVER)  # The first versions without it.


_V: tuple[ir.Stage, ...] = ("vertex",)
_G: tuple[ir.Stage, ...] = ("geometry",)
_F: tuple[ir.Stage, ...] = ("fragment",)
_VARIABLES = {
    "gl_VertexID": _Builtin("VertexID", INT, (), _V, (130, 300)),
    "gl_InstanceID": _Builtin("InstanceID", INT, (), _V, (140, 300, "GL_ARB_draw_instanced")),
    "gl_InstanceIDARB": _Builtin(
        "InstanceID", INT, (), _V, (NEVER, NEVER, "GL_ARB_draw_instanced")
    ),
    "gl_Position": _Builtin("Position", _VEC4, _V + _G),
    "gl_PointSize": _Builtin("PointSize", FLOAT, _V + _G),
    "gl_ClipDistance": _Builtin("ClipDistance", Array(FLOAT, 0), _V + _G, _F, (130, NEVER)),
    "gl_PrimitiveIDIn": _Builtin("PrimitiveID", INT, (), _G),
    "gl_PrimitiveID": _Builtin("PrimitiveID", INT, _G, _F, (150, NEVER)),
    "gl_Layer": _Builtin("Layer", INT, _G, _F, (150, NEVER)),
    "gl_FragCoord": _Builtin("FragCoord", _VEC4, (), _F),
    "gl_FrontFacing": _Builtin("FrontFacing", BOOL, (), _F),
    "gl_PointCoord": _Builtin("PointCoord", Numeric("float", 2), (), _F),
    "gl_FragDepth": _Builtin("FragDepth", FLOAT, _F, (), (110, 300)),
    "gl_FragDepthEXT": _Builtin("FragDepth", FLOAT, _F, (), (NEVER, NEVER, "GL_EXT_frag_depth")),
    "gl_FragColor": _Builtin("FragColor", _VEC4, _F, until=(420, 300)),
    "gl_FragData": _Builtin(None, Array(_VEC4, limits.MAX_DRAW_BUFFERS), _F, until=(420, 300)),
}
_CORE_PER_VERTEX = {
    name: _VARIABLES[name].type for name in ("gl_Position", "gl_PointSize", "gl_ClipDistance")
}
PER_VERTEX = _CORE_PER_VERTEX | legacy.PER_VERTEX

_VARYINGS, _UNIFORMS = limits.MAX_VARYING_COMPONENTS, limits.MAX_UNIFORM_COMPONENTS
_CONSTANTS: dict[str, tuple[int, Since]] = {
    "gl_MaxVertexAttribs": (limits.MAX_VERTEX_ATTRIBS, _ALWAYS),
    "gl_MaxDrawBuffers": (limits.MAX_DRAW_BUFFERS, _ALWAYS),
    "gl_MaxClipDistances": (limits.MAX_CLIP_DISTANCES, (130, NEVER)),
    "gl_MaxTextureImageUnits": (limits.MAX_TEXTURE_IMAGE_UNITS, _ALWAYS),
    "gl_MaxVertexTextureImageUnits": (limits.MAX_TEXTURE_IMAGE_UNITS, _ALWAYS),
    "gl_MaxGeometryTextureImageUnits": (limits.MAX_TEXTURE_IMAGE_UNITS, (150, NEVER)),
    "gl_MaxCombinedTextureImageUnits": (limits.MAX_COMBINED_TEXTURE_IMAGE_UNITS, _ALWAYS),
    "gl_MinProgramTexelOffset": (limits.MIN_PROGRAM_TEXEL_OFFSET, (130, 300)),
    "gl_MaxProgramTexelOffset": (limits.MAX_PROGRAM_TEXEL_OFFSET, (130, 300)),
    "gl_MaxVertexUniformComponents": (_UNIFORMS, (110, NEVER)),
    "gl_MaxGeometryUniformComponents": (_UNIFORMS, (150, NEVER)),
    "gl_MaxFragmentUniformComponents": (_UNIFORMS, (110, NEVER)),
    "gl_MaxVertexUniformVectors": (_UNIFORMS // 4, (410, 100)),
    "gl_MaxFragmentUniformVectors": (_UNIFORMS // 4, (410, 100)),
    "gl_MaxVaryingFloats": (_VARYINGS, (110, NEVER)),
    "gl_MaxVaryingComponents": (_VARYINGS, (130, NEVER)),
    "gl_MaxVaryingVectors": (_VARYINGS // 4, (410, 100)),
    "gl_MaxVertexOutputVectors": (_VARYINGS // 4, (NEVER, 300)),
    "gl_MaxFragmentInputVectors": (_VARYINGS // 4, (NEVER, 300)),
    "gl_MaxVertexOutputComponents": (_VARYINGS, (150, NEVER)),
    "gl_MaxGeometryInputComponents": (_VARYINGS, (150, NEVER)),
    "gl_MaxGeometryOutputComponents": (_VARYINGS, (150, NEVER)),
    "gl_MaxGeometryVaryingComponents": (_VARYINGS, (150, NEVER)),
    "gl_MaxFragmentInputComponents": (_VARYINGS, (150, NEVER)),
    "gl_MaxGeometryOutputVertices": (limits.MAX_GEOMETRY_OUTPUT_VERTICES, (150, NEVER)),
    "gl_MaxGeometryTotalOutputComponents": (
        limits.MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS,
        (150, NEVER),
    ),
}
NAMES = (*_VARIABLES, *_CONSTANTS, "gl_in", "gl_DepthRange")

# Patterns for the variables and functions of features that this driver lacks.
_UNSUPPORTED = {
    "per-sample shading": r"gl_(Sample\w+|NumSamples)|interpolateAt\w+",
    "compute shaders": r"gl_(\w*WorkGroup\w*|\w+Invocation\w+)|\w*[bB]arrier\w*",
    "tessellation": r"gl_(Tess\w+|PatchVerticesIn)",
    "image load and store": r"image(Load|Store|Size|Samples|Atomic\w+)",
    "atomic counters and storage buffers": r"atomic[A-Z]\w+",
    "double precision": r"(un)?packDouble2x32",
    "OpenGL 4": (
        r"gl_(InvocationID|ViewportIndex|CullDistance|HelperInvocation|DrawID|BaseVertex"
        r"|BaseInstance)|EmitStreamVertex|EndStreamPrimitive"
    ),
}


def precisions(stage: ir.Stage) -> dict[str, str]:
    """Return the default precisions of GLSL ES."""
    given = {"sampler2D": "lowp", "samplerCube": "lowp", "int": "mediump"}
    return given if stage == "fragment" else given | {"float": "highp", "int": "highp"}


def per_vertex(dialect: Dialect) -> dict[str, Type]:
    """Return the members that gl_PerVertex has unless it is redeclared."""
    return PER_VERTEX if dialect.compatibility else _CORE_PER_VERTEX


def declare(unit: Unit, name: str) -> Symbol | Block | Structure | None:
    """Add a built-in to `unit`, if its stage and version have one of this name."""
    dialect = unit.dialect
    if name == _DEPTH_RANGE.name:
        return _DEPTH_RANGE
    if name == "gl_in" and unit.stage == "geometry":
        return declare_inputs(unit, per_vertex(dialect))
    if dialect.compatibility and name in legacy.NAMES:
        return _declare_legacy(unit, name)
    if name in _CONSTANTS and dialect.since(*_CONSTANTS[name][1]):
        return _constant(name, _CONSTANTS[name][0])
    if name == "gl_DepthRange":
        variable = ir.Variable(name, _DEPTH_RANGE, "uniform", NOWHERE, "DepthRange")
        return unit.globals.setdefault(name, Symbol(variable, "a uniform"))
    row = _VARIABLES.get(name)
    if row is None or not dialect.since(*row.since) or _is_gone(dialect, row):
        return None
    if unit.stage in row.inputs:
        symbol = Symbol(ir.Variable(name, row.type, "input", NOWHERE, row.builtin), "an input")
    elif unit.stage in row.outputs and not _left_out(unit, name):
        symbol = Symbol(ir.Variable(name, row.type, "output", NOWHERE, row.builtin))
    else:
        return None
    return unit.globals.setdefault(name, symbol)


def _constant(name: str, number: int) -> Symbol:
    value = ir.Constant(INT, NOWHERE, (number,))
    return Symbol(ir.Variable(name, INT, "global", NOWHERE), "a constant", value)


def _is_gone(dialect: Dialect, row: _Builtin) -> bool:
    return dialect.since(*row.until) and not dialect.compatibility


def _declare_legacy(unit: Unit, name: str) -> Symbol | Structure | None:
    """To the IR these are ordinary variables; `surround` gives the varyings their meaning."""
    if name in legacy.CONSTANTS:
        return _constant(name, legacy.CONSTANTS[name])
    if name in legacy.UNIFORMS:
        symbol = Symbol(ir.Variable(name, legacy.UNIFORMS[name], "uniform", NOWHERE), "a uniform")
    elif name in legacy.ATTRIBUTES and unit.stage == "vertex":
        symbol = Symbol(
            ir.Variable(name, legacy.ATTRIBUTE_TYPES[name], "input", NOWHERE), "an input"
        )
        symbol.variable.location = legacy.ATTRIBUTES[name]
    elif name in legacy.PER_FRAGMENT and unit.stage == "fragment":
        symbol = Symbol(ir.Variable(name, legacy.PER_FRAGMENT[name], "input", NOWHERE), "an input")
    elif name in legacy.PER_VERTEX and unit.stage != "fragment" and not _left_out(unit, name):
        symbol = Symbol(ir.Variable(name, legacy.PER_VERTEX[name], "output", NOWHERE))
    else:
        return legacy.STRUCTURES.get(name)
    return unit.globals.setdefault(name, symbol)


def declare_inputs(unit: Unit, members: dict[str, Type]) -> Block:
    """Add `gl_in`, with these members, to a geometry shader."""
    block = unit.blocks["input", "gl_PerVertex"] = Block("gl_PerVertex", "input", "gl_in", True)
    length = VERTEX_COUNTS.get(str(unit.settings.get("input primitive")), 0)
    for name, type in members.items():
        builtin = _VARIABLES[name].builtin if name in _VARIABLES else None
        variable = ir.Variable(f"gl_in.{name}", Array(type, length), "input", NOWHERE, builtin)
        block.members[name] = Symbol(variable, "an input", block=block)
    return block


def _left_out(unit: Unit, name: str) -> bool:
    return name in PER_VERTEX and name not in unit.per_vertex.get("output", PER_VERTEX)


def _remedy(unit: Unit) -> str:
    if unit.dialect.es:
        return ", which GLSL ES lacks"
    directive = f" and '#version {unit.dialect.version} compatibility'" * unit.dialect.since(150)
    return f", and needs a compatibility context{directive}"


def explain_absence(unit: Unit, name: str, span: ir.Span) -> CompileError | None:
    """Say why a name that GLSL knows is of no use in this shader."""
    if name in legacy.NAMES and not unit.dialect.compatibility:
        return CompileError(span, f"'{name}' belongs to the compatibility profile{_remedy(unit)}")
    if _left_out(unit, name):
        return CompileError(span, f"the redeclaration of gl_PerVertex leaves out '{name}'")
    if name in legacy.NAMES:
        return CompileError(span, f"'{name}' does not exist in a {unit.stage} shader")
    if name in _CONSTANTS:
        return unit.dialect.lacks(span, f"'{name}'", *_CONSTANTS[name][1])
    if row := _VARIABLES.get(name):
        if unit.stage not in row.inputs + row.outputs:
            return CompileError(span, f"'{name}' does not exist in a {unit.stage} shader")
        if _is_gone(unit.dialect, row):
            return CompileError(span, f"{unit.dialect} has no '{name}'; declare an 'out' variable")
        return unit.dialect.lacks(span, f"'{name}'", *row.since)
    for feature, pattern in _UNSUPPORTED.items():
        if len(name) < 100 and re.fullmatch(pattern, name):
            return unsupported(span, name, feature)
    return None
