"""The values of the built-in uniforms, and of those that generated shaders declare."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable
from functools import lru_cache, partial, reduce
from itertools import chain
from operator import or_
from typing import TYPE_CHECKING, Any, TypeAlias

from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed import maths
from rasterpipe.gl.compat.fixed.effects import CLIP_PLANES
from rasterpipe.gl.compat.fixed.maths import Matrix, Vector, inverse, normalized, transposed
from rasterpipe.gl.compat.fixed.state import (
    COORDINATES,
    EVERYTHING,
    LIGHTING,
    LIGHTS,
    MATERIAL,
    MODELVIEW,
    OTHER,
    PLANES,
    PROJECTION,
    TEXTURE_MATRIX,
    UNITS,
    State,
)

if TYPE_CHECKING:
    from rasterpipe.gl.executable import Executable

Source: TypeAlias = "Callable[[State], Vector]"

# By name: the topics that a uniform depends on, and its floats.
SOURCES: dict[str, tuple[int, Source]] = {}

_COLORS = (GL.AMBIENT, GL.DIFFUSE, GL.SPECULAR)
_ATTENUATIONS = (GL.CONSTANT_ATTENUATION, GL.LINEAR_ATTENUATION, GL.QUADRATIC_ATTENUATION)
_FORMS: dict[str, Callable[[Matrix], Matrix]] = {
    "Inverse": inverse,
    "Transpose": transposed,
    "InverseTranspose": lambda matrix: transposed(inverse(matrix)),
}


def _joined(parts: Iterable[Iterable[float]]) -> list[float]:
    return list(chain.from_iterable(parts))


def _gathered(*keys: Any) -> Source:
    return lambda state: _joined([state.values[key] for key in keys])


def _clamped(state: State, color: Vector) -> Vector:
    return maths.saturated(color) if state.clamps_fragments else color


def _times(a: Vector, b: Vector) -> list[float]:
    return [x * y for x, y in zip(a, b, strict=True)]


def _declare_matrix(name: str, topics: int, matrices: Callable[[State], list[Matrix]]) -> None:
    def formed(form: Callable[[Matrix], Matrix], state: State) -> Vector:
        return _joined(map(form, matrices(state)))

    for suffix, form in _FORMS.items():
        SOURCES[f"gl_{name}Matrix{suffix}"] = topics, partial(formed, form)


def _combined(state: State) -> Matrix:
    return maths.product(state.projection.top, state.modelview.top)


def _texture_matrices(state: State) -> list[Matrix]:
    return [stack.top for stack in state.texture_matrices]


def _material(side: int, state: State) -> Vector:
    values = state.values
    return [
        *values[side, GL.EMISSION],
        *values[side, GL.AMBIENT],
        *values[side, GL.DIFFUSE],
        *values[side, GL.SPECULAR],
        values[side, GL.SHININESS],
    ]


def _scene_color(side: int, state: State) -> Vector:
    values = state.values
    ambient = _times(values[side, GL.AMBIENT], values[GL.LIGHT_MODEL_AMBIENT])
    color = [values[side, GL.EMISSION][i] + ambient[i] for i in range(3)]
    return *color, values[side, GL.DIFFUSE][3]


def _light_products(side: int, state: State) -> Vector:
    values = state.values
    return _joined(
        _times((*values[light, name][:3], 1.0), values[side, name])
        for light in LIGHTS
        for name in _COLORS
    )


@lru_cache(64)
def _cosine(cutoff: float) -> float:
    return maths.sincos(cutoff)[1]


def _light_sources(state: State) -> Vector:
    values = state.values
    result: list[float] = []
    for light in LIGHTS:
        x, y, z = normalized(*values[light, GL.POSITION][:3])
        cutoff = values[light, GL.SPOT_CUTOFF]
        result += _joined(values[light, name] for name in (*_COLORS, GL.POSITION))
        result += *normalized(x, y, z + 1), 1.0, *values[light, GL.SPOT_DIRECTION]
        result += values[light, GL.SPOT_EXPONENT], cutoff, _cosine(cutoff)
        result += [values[light, name] for name in _ATTENUATIONS]
    return result


def _shining(state: State) -> list[int]:
    return [light for light in LIGHTS if light in state.switches]


def _shining_lights(state: State) -> Vector:
    """Six vectors for each: three colours, the position, the cone, and how it falls off."""
    values = state.values
    result: list[float] = []
    for light in _shining(state):
        x, y, z, w = values[light, GL.POSITION]
        for name in _COLORS:
            result += values[light, name]
        result += (x / w, y / w, z / w, 1.0) if w else (*normalized(x, y, z), 0.0)
        result += normalized(*values[light, GL.SPOT_DIRECTION])
        result.append(_cosine(values[light, GL.SPOT_CUTOFF]))
        result += [values[light, name] for name in (*_ATTENUATIONS, GL.SPOT_EXPONENT)]
    return result


def _fog(state: State) -> Vector:
    values = state.values
    start, end = values[GL.FOG_START], values[GL.FOG_END]
    scale = 1 / (end - start or 1.0)
    return *_clamped(state, values[GL.FOG_COLOR]), values[GL.FOG_DENSITY], start, end, scale


def _point(state: State) -> Vector:
    values, (size, threshold) = state.values, state.values[GL.POINT_SIZE]
    limits = values[GL.POINT_SIZE_MIN], values[GL.POINT_SIZE_MAX]
    return size, *limits, threshold, *values[GL.POINT_DISTANCE_ATTENUATION]


def _environment_color(unit: int, state: State) -> Vector:
    return _clamped(state, state.values[unit, GL.TEXTURE_ENV_COLOR])


def _declare_unit(unit: int) -> None:
    SOURCES[f"rp__matrix{unit}"] = TEXTURE_MATRIX, lambda state: state.texture_matrices[unit].top
    SOURCES[f"rp__color{unit}"] = OTHER, partial(_environment_color, unit)
    for space, name in {"object": GL.OBJECT_PLANE, "eye": GL.EYE_PLANE}.items():
        planes = _gathered(*[(unit, coordinate, name) for coordinate in COORDINATES])
        SOURCES[f"rp__{space}_planes{unit}"] = PLANES, planes


SOURCES |= {
    "gl_ModelViewMatrix": (MODELVIEW, lambda state: state.modelview.top),
    "gl_ProjectionMatrix": (PROJECTION, lambda state: state.projection.top),
    "gl_ModelViewProjectionMatrix": (MODELVIEW | PROJECTION, _combined),
    "gl_TextureMatrix": (TEXTURE_MATRIX, lambda state: _joined(_texture_matrices(state))),
    "gl_NormalMatrix": (MODELVIEW, lambda state: maths.normal_matrix(state.modelview.top)),
    "gl_NormalScale": (MODELVIEW, lambda state: [maths.normal_scale(state.modelview.top)]),
    "gl_LightSource": (LIGHTING, _light_sources),
    "gl_LightModel": (LIGHTING, lambda state: state.values[GL.LIGHT_MODEL_AMBIENT]),
    "rp__lights": (LIGHTING, _shining_lights),
    "rp__light_count": (LIGHTING, lambda state: [len(_shining(state))]),
    "gl_ClipPlane": (OTHER, _gathered(*CLIP_PLANES)),
    "gl_Fog": (OTHER, _fog),
    "gl_Point": (OTHER, _point),
    "gl_AlphaReference": (OTHER, lambda state: _clamped(state, [state.values[GL.ALPHA_TEST_REF]])),
    "gl_LineStipple": (
        OTHER,
        lambda state: [state.values[GL.LINE_STIPPLE_PATTERN], state.values[GL.LINE_STIPPLE_REPEAT]],
    ),
    "gl_PolygonStipple": (OTHER, lambda state: array("f", state.values[GL.POLYGON_STIPPLE])),
    "gl_TextureEnvColor": (
        OTHER,
        lambda state: _joined(_environment_color(unit, state) for unit in UNITS),
    ),
}
_declare_matrix("ModelView", MODELVIEW, lambda state: [state.modelview.top])
_declare_matrix("Projection", PROJECTION, lambda state: [state.projection.top])
_declare_matrix("ModelViewProjection", MODELVIEW | PROJECTION, lambda state: [_combined(state)])
_declare_matrix("Texture", TEXTURE_MATRIX, _texture_matrices)
for _name, _side in {"Front": GL.FRONT, "Back": GL.BACK}.items():
    SOURCES[f"gl_{_name}Material"] = MATERIAL, partial(_material, _side)
    SOURCES[f"gl_{_name}LightModelProduct"] = MATERIAL | LIGHTING, partial(_scene_color, _side)
    SOURCES[f"gl_{_name}LightProduct"] = MATERIAL | LIGHTING, partial(_light_products, _side)
for _name, _coordinate in zip("STRQ", COORDINATES, strict=True):
    for _space, _plane in {"Object": GL.OBJECT_PLANE, "Eye": GL.EYE_PLANE}.items():
        _keys = [(unit, _coordinate, _plane) for unit in UNITS]
        SOURCES[f"gl_{_space}Plane{_name}"] = PLANES, _gathered(*_keys)
for _unit in UNITS:
    _declare_unit(_unit)


class Feeder:
    """Keeps an executable's uniforms in step with the state."""

    def __init__(self, executable: Executable) -> None:
        self.executable = executable
        self.stale = EVERYTHING  # What changed while another executable was drawing.
        self._words = executable.data.cast("f")
        offsets = dict(executable.linked.state)
        for uniform in executable.linked.uniforms:
            name = uniform.name.removesuffix("[0]")
            if name.startswith("rp__sampler"):
                executable.data.cast("I")[uniform.offset // 4] = int(name[-1])
                executable.read_units()
            elif name.startswith("rp__") and name in SOURCES:
                offsets[name] = uniform.offset
        self._feeds = [(*SOURCES[name], offset // 4) for name, offset in offsets.items()]
        self.topics = reduce(or_, [topics for topics, _, _ in self._feeds], 0)

    def refresh(self, state: State, changed: int) -> None:
        for topics, source, start in self._feeds:
            if topics & changed:
                values = source(state)
                if type(values) is not array:
                    values = array("f", values)
                self._words[start : start + len(values)] = values
