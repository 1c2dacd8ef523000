"""Lights, materials, the light model and the shade model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat import current
from rasterpipe.gl.compat.fixed.maths import floats, transform
from rasterpipe.gl.compat.fixed.parameters import (
    BLACK,
    WHITE,
    Parameter,
    choice,
    color,
    declare_getters,
    declare_setters,
    declare_state,
)
from rasterpipe.gl.compat.fixed.state import CODE, LIGHTING, LIGHTS, MATERIAL, State, declare
from rasterpipe.gl.compat.registry import entry
from rasterpipe.gl.errors import choose, one_of

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

SIDES = (GL.FRONT, GL.BACK)
_FACES = {GL.FRONT: (GL.FRONT,), GL.BACK: (GL.BACK,), GL.FRONT_AND_BACK: SIDES}
_DARK_GREY = (0.2, 0.2, 0.2, 1.0)

_LIGHT = {
    GL.AMBIENT: color(BLACK),
    GL.DIFFUSE: color(BLACK),
    GL.SPECULAR: color(BLACK),
    GL.POSITION: Parameter((0.0, 0.0, 1.0, 0.0)),
    GL.SPOT_DIRECTION: Parameter((0.0, 0.0, -1.0)),
    GL.SPOT_EXPONENT: Parameter(0.0, low=0, high=128),
    GL.SPOT_CUTOFF: Parameter(180.0, low=0, high=90, also=(180,)),
    GL.CONSTANT_ATTENUATION: Parameter(1.0, low=0),
    GL.LINEAR_ATTENUATION: Parameter(0.0, low=0),
    GL.QUADRATIC_ATTENUATION: Parameter(0.0, low=0),
}
_MATERIAL = {
    GL.EMISSION: color(BLACK),
    GL.AMBIENT: color(_DARK_GREY),
    GL.DIFFUSE: color((0.8, 0.8, 0.8, 1.0)),
    GL.SPECULAR: color(BLACK),
    GL.SHININESS: Parameter(0.0, low=0, high=128),
    GL.COLOR_INDEXES: Parameter((0.0, 1.0, 1.0)),
}
_MODEL = {
    GL.LIGHT_MODEL_AMBIENT: color(_DARK_GREY, LIGHTING),
    GL.LIGHT_MODEL_LOCAL_VIEWER: Parameter(False, CODE),
    GL.LIGHT_MODEL_TWO_SIDE: Parameter(False, CODE),
    GL.LIGHT_MODEL_COLOR_CONTROL: choice(GL.SINGLE_COLOR, GL.SEPARATE_SPECULAR_COLOR),
}
_SHADING = {
    GL.SHADE_MODEL: choice(GL.SMOOTH, GL.FLAT),
    GL.COLOR_MATERIAL_FACE: choice(GL.FRONT_AND_BACK, *SIDES),
    GL.COLOR_MATERIAL_PARAMETER: choice(
        GL.AMBIENT_AND_DIFFUSE, GL.EMISSION, GL.AMBIENT, GL.DIFFUSE, GL.SPECULAR
    ),
}
# The values that a face and a name stand for.
_PARTS = {name: (name,) for name in _MATERIAL} | {GL.AMBIENT_AND_DIFFUSE: (GL.AMBIENT, GL.DIFFUSE)}
_MATERIAL_KEYS = {
    face: {
        name: tuple((side, part) for side in sides for part in parts)
        for name, parts in _PARTS.items()
    }
    for face, sides in _FACES.items()
}


def _store_light(ctx: Context, name: int, value: Any, light: int) -> None:
    state = ctx.compat.fixed
    one_of("light", light, LIGHTS)
    if name == GL.POSITION:
        value = tuple(floats(transform(state.modelview.top, value)))
    elif name == GL.SPOT_DIRECTION:
        value = tuple(floats(transform(state.modelview.top, (*value, 0.0))[:3]))
    state.set((light, name), value, LIGHTING)


def _load_light(ctx: Context, name: int, light: int) -> Any:
    return ctx.compat.fixed.values[one_of("light", light, LIGHTS), name]


def tracked(state: State) -> tuple[tuple[int, int], ...]:
    """Return the sides and names of the material's colours that follow the vertex colour."""
    if GL.COLOR_MATERIAL not in state.switches:
        return ()
    values = state.values
    return _MATERIAL_KEYS[values[GL.COLOR_MATERIAL_FACE]][values[GL.COLOR_MATERIAL_PARAMETER]]


def follow_color(ctx: Context) -> None:
    """Bring the tracked colours up to date. glColor does not, so whoever reads them must."""
    state = ctx.compat.fixed
    for key in tracked(state):
        state.set(key, current.value(ctx, current.COLOR), MATERIAL)


def _store_material(ctx: Context, name: int, value: Any, face: int) -> None:
    state = ctx.compat.fixed
    for key in (_MATERIAL_KEYS.get(face) or choose("face", face, _MATERIAL_KEYS))[name]:
        state.values[key] = value
    state.changed |= MATERIAL


def _load_material(ctx: Context, name: int, face: int) -> Any:
    follow_color(ctx)
    return ctx.compat.fixed.values[one_of("face", face, SIDES), name]


_store_shading = declare_state(_SHADING, GL.LIGHTING_BIT)


@entry
def glColorMaterial(ctx: Context, face: int, mode: int) -> None:
    one_of("face", face, _FACES)
    one_of("mode", mode, _SHADING[GL.COLOR_MATERIAL_PARAMETER].choices)
    follow_color(ctx)
    _store_shading(ctx, GL.COLOR_MATERIAL_FACE, face)
    _store_shading(ctx, GL.COLOR_MATERIAL_PARAMETER, mode)


@entry
def glShadeModel(ctx: Context, mode: int) -> None:
    _store_shading(ctx, GL.SHADE_MODEL, one_of("mode", mode, (GL.SMOOTH, GL.FLAT)))


for _owners, _table in ((LIGHTS, _LIGHT), (SIDES, _MATERIAL)):
    for _owner in _owners:
        for _name, _parameter in _table.items():
            declare((_owner, _name), _parameter.default, GL.LIGHTING_BIT)
for _name in (GL.DIFFUSE, GL.SPECULAR):
    declare((GL.LIGHT0, _name), WHITE, GL.LIGHTING_BIT)
declare_setters("glLight", _LIGHT, _store_light)
declare_getters("glGetLight", _LIGHT, _load_light)
declare_setters("glMaterial", _MATERIAL | {GL.AMBIENT_AND_DIFFUSE: color(BLACK)}, _store_material)
declare_getters("glGetMaterial", _MATERIAL, _load_material)
declare_setters("glLightModel", _MODEL, declare_state(_MODEL, GL.LIGHTING_BIT))
