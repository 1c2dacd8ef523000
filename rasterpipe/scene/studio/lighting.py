"""Punctual lights as uniforms, and their shadow maps."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import moderngl
import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene import maths
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.studio.arrangement import Part
from rasterpipe.scene.studio.framing import perspective
from rasterpipe.scene.studio.painter import Painter, Pass
from rasterpipe.scene.studio.settings import Light, Shot
from rasterpipe.scene.studio.space import Box, placed, translation
from rasterpipe.scene.studio.store import Defines, Store, columns, singles

MOST_LIGHTS = 128
MOST_SHADOWS = 8
FIRST_SHADOW_UNIT = 6

_MOST = 1e18  # Its square fits a float.
_MAP_SIDE, _FACE_SIDE = 2048, 1024
_FACE_SLOPE = 1.01  # Faces overlap, so that filtering stays within one.
_WIDEST_ANGLE = 60.0  # Degrees from its axis that a single view may cover.


@lru_cache(maxsize=4 * MOST_LIGHTS)
def _cosine(degrees: float) -> float:
    return float(maths.sincos(degrees / 360)[1])


def _row(light: Any, position: Any, direction: Any, cosines: tuple[float, float]) -> list[float]:
    """Return one of lights.glsl's `lights`, for a light of a scene's or of a model's."""
    axis = maths.normalize(np.asarray(direction, np.float64))
    inner, outer = cosines
    scale = 1 / max(inner - outer, 1e-3)
    cone = (scale, -outer * scale) if light.kind == "spot" else (0, 1)
    distant = light.kind == "directional"
    place = (*-axis, 0) if distant else (*position, 1)
    reach = 0 if distant or not light.range else 1 / max(light.range * light.range, 1 / _MOST)
    color = (min(light.intensity * level, _MOST) for level in light.color)
    return [*place, *color, reach, *axis, 0, *cone, 0, 0]


class Lighting:
    """The `defines` and `uniforms` with which parts are lit, as of the last `update`."""

    def __init__(self, store: Store, painter: Painter, names: str) -> None:
        self._store, self._painter, self._names = store, painter, names
        self._targets: dict[tuple[int, bool], Any] = {}
        self._shadows: dict[int, tuple[Any, Any, Floats, list[float]]] = {}
        self._maps: list[moderngl.Texture] = []
        self.defines: Defines = ()
        self.uniforms: dict[str, bytes] = {}

    def update(self, shot: Shot, parts: list[Part], box: Box) -> None:
        shadowed = [light for light in shot.lights if light.shadows]
        origin, rows = self._painter.origin, []
        for light in sorted(shot.lights, key=lambda each: not each.shadows):
            cosines = _cosine(light.inner_angle), _cosine(light.outer_angle)
            rows.append(_row(light, light.position - origin, light.direction, cosines))
        for moment in shot.moments:
            for own, matrix in moment.pose.lights:
                _, _, back, position = placed(moment, matrix)[:3].T
                rows.append(_row(own, position - origin, -back, (own.cos_inner, own.cos_outer)))
        if len(rows) > MOST_LIGHTS or len(shadowed) > MOST_SHADOWS:
            raise InputError(
                f"{self._names}: there are {len(rows)} lights, {len(shadowed)} with shadows; "
                f"the limits are {MOST_LIGHTS} and {MOST_SHADOWS}"
            )
        count = len(shadowed)
        for number, light in enumerate(shadowed):
            if number not in self._shadows or self._shadows[number][0] != (light, parts):
                self._shadows[number] = (light, parts), *self._cast(number, light, parts, box)
        shadows = [self._shadows[number] for number in range(count)]
        self._maps = [texture for _, texture, _, _ in shadows]
        each = " ".join(f"SHADOWED({number})" for number in range(count))
        lit = f"LIGHTS {len(rows)}", f"FIRST_UNSHADOWED {count}", f"EACH_SHADOWED {each}"
        self.defines = (lit if rows else ()) + ((f"SHADOWS {count}",) if count else ())
        self.uniforms = {
            "lights": singles(rows),
            "shadow_maps": (FIRST_SHADOW_UNIT + np.arange(count, dtype=np.int32)).tobytes(),
            "shadow_matrices": b"".join(columns(matrix) for _, _, matrix, _ in shadows),
            "shadow_shapes": singles([shape for *_, shape in shadows]),
        }

    def bind(self) -> None:
        for unit, texture in enumerate(self._maps, FIRST_SHADOW_UNIT):
            texture.use(unit)

    def _cast(
        self, number: int, light: Light, parts: Sequence[Part], box: Box
    ) -> tuple[Any, Floats, list[float]]:
        """Draw a shadow map, and return it with its matrix and its shape."""
        position = light.position - self._painter.origin
        views, projection, slope = _light_views(light, position, 1.02 * box.radius)
        cube = len(views) > 1
        side = _FACE_SIDE if cube else _MAP_SIDE
        framebuffer = self._target(number, cube)
        framebuffer.use()
        framebuffer.clear()
        casters = [part for part in parts if part.casts_shadows]
        for face, view in enumerate(views):
            framebuffer.viewport = face % 3 * side, face // 3 * side, side, side
            matrix = maths.product(projection, view)
            uniforms = {"view_projection": columns(matrix), "least_alpha": 0.5}
            self._painter.paint(casters, Pass(), uniforms, moderngl.DEPTH_TEST, cull=False)
        shape = [2 * slope / side, 1 / framebuffer.width, 1 / framebuffer.height, float(cube)]
        return framebuffer.depth_attachment, projection if cube else matrix, shape

    def _target(self, number: int, cube: bool) -> Any:
        if (number, cube) not in self._targets:
            ctx, own = self._store.ctx, self._store.own
            size = (3 * _FACE_SIDE, 2 * _FACE_SIDE) if cube else (_MAP_SIDE, _MAP_SIDE)
            texture = own(ctx.depth_texture(size))
            texture.filter = moderngl.LINEAR, moderngl.LINEAR
            texture.repeat_x = texture.repeat_y = False
            self._targets[number, cube] = own(ctx.framebuffer(depth_attachment=texture))
        return self._targets[number, cube]


def _light_views(
    light: Light, position: Floats, radius: float
) -> tuple[list[Floats], Floats, float]:
    """Return one view or six of a ball at the origin, their projection, and half their height."""
    given = np.array(light.direction)
    direction = given if maths.dot(given, given) > 0 else (0, 0, -1)
    if light.kind == "directional":
        return [_aim(direction)], maths.orthographic(2 * radius, 1, -radius, radius), radius
    distance = math.sqrt(maths.dot(position, position))
    choices = []  # A single view, if it is narrow enough, is sharper than a cube.
    if light.kind == "spot" and light.outer_angle <= _WIDEST_ANGLE:
        choices.append((maths.half_height(2 * light.outer_angle + 1), [_aim(direction)]))
    if radius < distance * _cosine(90 - _WIDEST_ANGLE):
        tangent = math.sqrt(distance * distance - radius * radius)
        choices.append((radius / tangent, [_aim(-position)]))
    slope, aims = min(choices or [(_FACE_SLOPE, _cube_faces())], key=lambda choice: choice[0])
    # At a cube's corners, depth is only 1 / sqrt(3) of distance.
    near = max((distance - radius) / 2, radius / 200)
    views = [maths.product(aim, translation(-position)) for aim in aims]
    return views, perspective(slope, 1, near, distance + radius), slope


def _aim(direction: Any) -> Floats:
    return maths.look_at((0, 0, 0), direction, (0, 1, 0))


def _cube_faces() -> list[Floats]:
    """Return views down -x, -y, -z, +x, +y and +z, turned as lights.glsl expects them."""
    toward_minus = [np.identity(3)[order] for order in ([1, 2, 0], [2, 0, 1], [0, 1, 2])]
    toward_plus = [axes * [[-1], [1], [-1]] for axes in toward_minus]
    return [maths.affine(axes, 0.0) for axes in toward_minus + toward_plus]
