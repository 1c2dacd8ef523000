"""The fragment shader that does what the state asks: OpenGL 2.1, sections 3.8.13 to 3.12."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from rasterpipe.device.texture import missing_texture
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.state import State
from rasterpipe.gl.compat.fixed.switches import TARGETS
from rasterpipe.gl.images.textures import KINDS
from rasterpipe.shader.types import Sampler

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

SAMPLERS = {target: Sampler(KINDS[target].dimension) for target in TARGETS}


class Combiner(NamedTuple):
    function: int
    arguments: tuple[tuple[int, int], ...]  # Sources, with their operands.
    scale: float = 1.0


class Stage(NamedTuple):
    unit: int
    target: int
    depth_mode: int  # What becomes of the result of a comparison; 0 if none is made.
    color: Combiner
    alpha: Combiner


class FragmentKey(NamedTuple):
    stages: tuple[Stage, ...]
    sums: bool
    fog: int


# Each function, and how many arguments it takes.
_DOT3 = "vec3(4.0 * dot({0} - 0.5, {1} - 0.5))", 2
_FUNCTIONS = {
    GL.REPLACE: ("{0}", 1),
    GL.MODULATE: ("{0} * {1}", 2),
    GL.ADD: ("{0} + {1}", 2),
    GL.ADD_SIGNED: ("{0} + {1} - 0.5", 2),
    GL.INTERPOLATE: ("mix({1}, {0}, {2})", 3),
    GL.SUBTRACT: ("{0} - {1}", 2),
    GL.DOT3_RGB: _DOT3,
    GL.DOT3_RGBA: _DOT3,
}
_IN_RANGE = (GL.REPLACE, GL.MODULATE, GL.INTERPOLATE)  # If their arguments are.
_OPERANDS = {
    GL.SRC_COLOR: "{}",
    GL.ONE_MINUS_SRC_COLOR: "(1.0 - {})",
    GL.SRC_ALPHA: "{}.aaaa",
    GL.ONE_MINUS_SRC_ALPHA: "(1.0 - {}.aaaa)",
}
_DEPTH_MODES = {
    GL.LUMINANCE: "vec4(vec3({}), 1.0)",
    GL.INTENSITY: "vec4({})",
    GL.ALPHA: "vec4(vec3(0.0), {})",
    GL.RED: "vec4({}, 0.0, 0.0, 1.0)",
}
_CLEARNESS = {
    GL.LINEAR: "(gl_Fog.end - gl_FogFragCoord) * gl_Fog.scale",
    GL.EXP: "exp(-gl_Fog.density * gl_FogFragCoord)",
    GL.EXP2: "exp(-(gl_Fog.density * gl_FogFragCoord) * (gl_Fog.density * gl_FogFragCoord))",
}


def _combiner(function: int, *sources: int) -> Combiner:
    return Combiner(function, tuple((source, GL.SRC_COLOR) for source in sources))


def _classic(mode: int, base: int) -> tuple[Combiner, Combiner]:
    """Put a mode that is older than GL_COMBINE in its terms: tables 3.22 and 3.23."""
    kept, replaced = _combiner(GL.REPLACE, GL.PREVIOUS), _combiner(GL.REPLACE, GL.TEXTURE)
    modulated = _combiner(GL.MODULATE, GL.TEXTURE, GL.PREVIOUS)
    if mode == GL.DECAL:
        decal = Combiner(GL.INTERPOLATE, (*modulated.arguments, (GL.TEXTURE, GL.SRC_ALPHA)))
        return decal if base in (GL.RGB, GL.RGBA) else kept, kept
    color = {
        GL.REPLACE: replaced,
        GL.MODULATE: modulated,
        GL.BLEND: _combiner(GL.INTERPOLATE, GL.CONSTANT, GL.PREVIOUS, GL.TEXTURE),
        GL.ADD: _combiner(GL.ADD, GL.TEXTURE, GL.PREVIOUS),
    }[mode]
    alpha = color if mode == GL.REPLACE or base == GL.INTENSITY else modulated
    if mode == GL.REPLACE and base in (GL.RGB, GL.LUMINANCE):
        alpha = kept
    return kept if base == GL.ALPHA else color, alpha


_CLASSIC = {
    (mode, base): _classic(mode, base)
    for mode in (GL.REPLACE, GL.MODULATE, GL.DECAL, GL.BLEND, GL.ADD)
    for base in (GL.ALPHA, GL.LUMINANCE, GL.LUMINANCE_ALPHA, GL.INTENSITY, GL.RGB, GL.RGBA)
}


def _combiners(state: State, unit: int, base: int) -> tuple[Combiner, Combiner]:
    values = state.values

    def given(name: int, source: int, operand: int, scale: int) -> Combiner:
        function = values[unit, name]
        arguments = [(values[unit, source + i], values[unit, operand + i]) for i in range(3)]
        return Combiner(function, tuple(arguments[: _FUNCTIONS[function][1]]), values[unit, scale])

    return _CLASSIC.get((values[unit, GL.TEXTURE_ENV_MODE], base)) or (
        given(GL.COMBINE_RGB, GL.SRC0_RGB, GL.OPERAND0_RGB, GL.RGB_SCALE),
        given(GL.COMBINE_ALPHA, GL.SRC0_ALPHA, GL.OPERAND0_ALPHA, GL.ALPHA_SCALE),
    )


def _stage(ctx: Context, target: int, unit: int) -> Stage | None:
    images, state = ctx.images, ctx.compat.fixed
    texture = images.bound[target][unit]
    if images.sampled(unit, SAMPLERS[target]) is missing_texture():
        return None
    internal = texture.levels[0, texture.level_range().start].internal
    depth_mode = 0
    if internal.is_color:
        base = internal.base or (GL.RGBA if len(internal.format.channels) == 4 else GL.RGB)
    else:
        mode = int(texture.parameters[GL.DEPTH_TEXTURE_MODE])
        base = GL.RGB if mode == GL.RED else mode
        if (images.unit_samplers[unit] or texture).parameters[GL.TEXTURE_COMPARE_MODE]:
            depth_mode = mode
    return Stage(unit, target, depth_mode, *_combiners(state, unit, base))


def fragment_key(ctx: Context, lit: bool) -> FragmentKey:
    state = ctx.compat.fixed
    stages: dict[int, Stage] = {}
    for unit in sorted({unit for _, unit in state.targets}):
        for target in TARGETS:
            if (target, unit) in state.targets and (stage := _stage(ctx, target, unit)):
                stages[unit] = stage
                break
    sums = GL.COLOR_SUM in state.switches
    if lit:
        sums = state.values[GL.LIGHT_MODEL_COLOR_CONTROL] == GL.SEPARATE_SPECULAR_COLOR
    fog = state.values[GL.FOG_MODE] if GL.FOG in state.switches else 0
    return FragmentKey(tuple(stages.values()), sums, fog)


def _lookup(stage: Stage) -> str:
    unit = stage.unit
    call, coordinates = "textureProj", f"gl_TexCoord[{unit}]"
    if stage.target == GL.TEXTURE_CUBE_MAP:
        call, coordinates = "texture", coordinates + ("" if stage.depth_mode else ".stp")
    texel = f"{call}(rp__sampler{unit}, {coordinates})"
    return f"vec4 texel{unit} = {_DEPTH_MODES.get(stage.depth_mode, '{}').format(texel)};"


def _combined(key: FragmentKey, unit: int, combiner: Combiner, part: str) -> str:
    sources = {
        GL.TEXTURE: f"texel{unit}",
        GL.PREVIOUS: "color",
        GL.CONSTANT: f"rp__color{unit}",
        GL.PRIMARY_COLOR: "gl_Color",
        **{GL.TEXTURE0 + stage.unit: f"texel{stage.unit}" for stage in key.stages},
    }
    arguments = [
        f"{_OPERANDS[operand].format(sources.get(source, 'vec4(0.0)'))}.{part}"
        for source, operand in combiner.arguments
    ]
    result = _FUNCTIONS[combiner.function][0].format(*arguments)
    if combiner.function in _IN_RANGE and combiner.scale == 1:
        return result
    return f"clamp(({result}) * {combiner.scale}, 0.0, 1.0)"


def fragment_source(key: FragmentKey) -> str:
    head = ["#version 150 compatibility"]
    body = ["vec4 color = gl_Color;", *map(_lookup, key.stages)]
    for stage in key.stages:
        unit, kind = stage.unit, KINDS[stage.target].dimension + "Shadow" * bool(stage.depth_mode)
        head.append(f"uniform sampler{kind} rp__sampler{unit};")
        head.append(f"uniform vec4 rp__color{unit};")
        color = _combined(key, unit, stage.color, "rgb")
        alpha = _combined(key, unit, stage.alpha, "a")
        if stage.color.function == GL.DOT3_RGBA:
            scaled = stage.color._replace(scale=stage.alpha.scale)
            alpha = f"{_combined(key, unit, scaled, 'rgb')}.r"
        body.append(f"color = vec4({color}, {alpha});")
    if key.sums:
        body.append("color.rgb += gl_SecondaryColor.rgb;")
    if key.fog:
        body.append(f"float clearness = clamp({_CLEARNESS[key.fog]}, 0.0, 1.0);")
        body.append("color.rgb = mix(gl_Fog.color.rgb, color.rgb, clearness);")
    return "\n".join([*head, "void main() {", *body, "gl_FragColor = color;", "}"])
