"""Texture environments, and the generation of texture coordinates."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.maths import IDENTITY, plane_in_eye_space
from rasterpipe.gl.compat.fixed.parameters import (
    FRAGMENT_COLOR,
    ZERO,
    Parameter,
    active_unit,
    choice,
    declare_getters,
    declare_setters,
)
from rasterpipe.gl.compat.fixed.state import CODE, COORDINATES, PLANES, UNITS, declare
from rasterpipe.gl.errors import choose, invalid_enum, invalid_value, name_of, one_of

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_FUNCTIONS = (GL.MODULATE, GL.REPLACE, GL.ADD, GL.ADD_SIGNED, GL.INTERPOLATE, GL.SUBTRACT)
_SOURCES = (
    GL.TEXTURE,
    GL.PREVIOUS,
    GL.CONSTANT,
    GL.PRIMARY_COLOR,
    *[GL.TEXTURE0 + unit for unit in UNITS],
)
_ALPHAS = (GL.SRC_ALPHA, GL.ONE_MINUS_SRC_ALPHA)
_OPERANDS = (GL.SRC_COLOR, GL.ONE_MINUS_SRC_COLOR, *_ALPHAS)
_SCALE = Parameter(1.0, CODE, low=1, high=4)

_ENVIRONMENT = {
    GL.TEXTURE_ENV_MODE: choice(GL.MODULATE, GL.REPLACE, GL.DECAL, GL.BLEND, GL.ADD, GL.COMBINE),
    GL.TEXTURE_ENV_COLOR: FRAGMENT_COLOR,
    GL.COMBINE_RGB: choice(*_FUNCTIONS, GL.DOT3_RGB, GL.DOT3_RGBA),
    GL.COMBINE_ALPHA: choice(*_FUNCTIONS),
    GL.RGB_SCALE: _SCALE,
    GL.ALPHA_SCALE: _SCALE,
    GL.TEXTURE_LOD_BIAS: Parameter(0.0),
    GL.COORD_REPLACE: Parameter(False, CODE),
}
for _index, _operand in enumerate((GL.SRC_COLOR, GL.SRC_COLOR, GL.SRC_ALPHA)):
    _ENVIRONMENT |= {
        GL.SRC0_RGB + _index: Parameter(_SOURCES[_index], CODE, _SOURCES),
        GL.SRC0_ALPHA + _index: Parameter(_SOURCES[_index], CODE, _SOURCES),
        GL.OPERAND0_RGB + _index: Parameter(_operand, CODE, _OPERANDS),
        GL.OPERAND0_ALPHA + _index: choice(*_ALPHAS),
    }
_TARGETS = {GL.TEXTURE_LOD_BIAS: GL.TEXTURE_FILTER_CONTROL, GL.COORD_REPLACE: GL.POINT_SPRITE}

_LINEAR = (GL.EYE_LINEAR, GL.OBJECT_LINEAR)
_MODES = {
    GL.S: (*_LINEAR, GL.NORMAL_MAP, GL.REFLECTION_MAP, GL.SPHERE_MAP),
    GL.T: (*_LINEAR, GL.NORMAL_MAP, GL.REFLECTION_MAP, GL.SPHERE_MAP),
    GL.R: (*_LINEAR, GL.NORMAL_MAP, GL.REFLECTION_MAP),
    GL.Q: _LINEAR,
}
_GENERATION = {
    GL.TEXTURE_GEN_MODE: choice(*_MODES[GL.S]),
    GL.OBJECT_PLANE: Parameter(ZERO, PLANES),
    GL.EYE_PLANE: Parameter(ZERO, PLANES),
}


def _check_target(name: int, target: int) -> None:
    wanted = _TARGETS.get(name, GL.TEXTURE_ENV)
    if target != wanted:
        raise invalid_enum(f"for {name_of(name)}, target", target, [wanted])


def _store_environment(ctx: Context, name: int, value: Any, target: int) -> None:
    """Every unit has a bias. The later ones take the rest without an error, as in llvmpipe."""
    images, parameter = ctx.images, _ENVIRONMENT[name]
    _check_target(name, target)
    if parameter is _SCALE and value not in (1, 2, 4):
        raise invalid_value(f"{name_of(name)} is {value}; it must be 1, 2 or 4")
    if name == GL.TEXTURE_LOD_BIAS:
        images.lod_biases = images.lod_biases | {images.active_unit: value}
        ctx.resources = None
    elif images.active_unit in UNITS:
        ctx.compat.fixed.set((images.active_unit, name), value, parameter.topics)


def _load_environment(ctx: Context, name: int, target: int) -> Any:
    _check_target(name, target)
    if name == GL.TEXTURE_LOD_BIAS:
        return ctx.images.lod_biases.get(ctx.images.active_unit, 0.0)
    return ctx.compat.fixed.values.get((ctx.images.active_unit, name), _ENVIRONMENT[name].default)


def _store_generation(ctx: Context, name: int, value: Any, coordinate: int) -> None:
    state, modes = ctx.compat.fixed, choose("coord", coordinate, _MODES)
    if name == GL.TEXTURE_GEN_MODE:
        one_of("for this coordinate, the mode", value, modes)
    elif name == GL.EYE_PLANE:
        value = plane_in_eye_space(state.modelview.top, value)
    state.set((active_unit(ctx), coordinate, name), value, _GENERATION[name].topics)


def _load_generation(ctx: Context, name: int, coordinate: int) -> Any:
    return ctx.compat.fixed.values[active_unit(ctx), one_of("coord", coordinate, _MODES), name]


def _declare_unit(unit: int) -> None:
    for name, parameter in _ENVIRONMENT.items():
        bit = GL.POINT_BIT if name == GL.COORD_REPLACE else GL.TEXTURE_BIT
        declare((unit, name), parameter.default, bit)
    for axis, coordinate in enumerate(COORDINATES):
        declare((unit, coordinate, GL.TEXTURE_GEN_MODE), GL.EYE_LINEAR, GL.TEXTURE_BIT)
        plane = tuple(IDENTITY[axis::4]) if axis < 2 else ZERO
        for name in (GL.OBJECT_PLANE, GL.EYE_PLANE):
            declare((unit, coordinate, name), plane, GL.TEXTURE_BIT)


for _unit in UNITS:
    _declare_unit(_unit)
declare_setters("glTexEnv", _ENVIRONMENT, _store_environment)
declare_getters("glGetTexEnv", _ENVIRONMENT, _load_environment)
declare_setters("glTexGen", _GENERATION, _store_generation, "ifd")
declare_getters("glGetTexGen", _GENERATION, _load_generation, "ifd")
