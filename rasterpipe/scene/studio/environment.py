"""The light from all around, blurred for each roughness by our own shaders."""

import math
from typing import Any

import moderngl
import numpy as np

from rasterpipe.scene import maths
from rasterpipe.scene.studio.settings import Look, Radiance, Shot
from rasterpipe.scene.studio.store import Defines, Store, columns, singles

_SURROUNDINGS = 512
_TILE, _SMALLEST_TILE = 256, 32
# The number of samples at each level of roughness.
_SAMPLES = (1, 16, 48, 96, 96, 96)
_ROUGHEST = len(_SAMPLES) - 1
_PANORAMA_EFFORT = 6  # A photograph may hold the sun, where the studio has only broad lights.
_LARGEST_HALF = 65000.0

DEFINES: Defines = (f"TILE {_TILE}", f"SMALLEST_TILE {_SMALLEST_TILE}", f"ROUGHEST {_ROUGHEST}")


class Environment:
    """`levels` holds a square map for each roughness. The last is a cosine lobe: matte light."""

    def __init__(self, store: Store, look: Look) -> None:
        self._store, self._look = store, look
        self._defines: Defines = () if look.environment is None else ("PANORAMA",)
        store.ctx.enable_only(moderngl.NOTHING)
        surroundings, framebuffer = store.target((_SURROUNDINGS, _SURROUNDINGS), 4)
        self._sky, level = surroundings, 0
        if look.environment is not None:
            self._sky = self._upload(look.environment)
            self._sky.use(0)
            level = (self._sky.width // (2 * _SURROUNDINGS + 1)).bit_length()
        framebuffer.use()
        store.square(("sphere.glsl", "surroundings.frag"), self._defines, level=level)
        surroundings.build_mipmaps()
        self.levels = self._blur(surroundings)

    def _upload(self, panorama: Radiance) -> Any:
        height, width, _ = panorama.shape
        data = np.minimum(panorama, _LARGEST_HALF, dtype=np.float32, order="C")
        texture = self._store.own(self._store.ctx.texture((width, height), 3, data, dtype="f4"))
        texture.build_mipmaps()
        texture.repeat_y = False
        return texture

    def _blur(self, surroundings: Any) -> Any:
        levels, framebuffer = self._store.target((_TILE * len(_SAMPLES), _TILE), 4)
        framebuffer.use()
        surroundings.use(0)
        effort = 1 if self._look.environment is None else _PANORAMA_EFFORT
        for level, samples in enumerate(_SAMPLES):
            size = max(_TILE >> level, _SMALLEST_TILE)
            # The inverse of the shader's level = roughness * (1.6 - 0.6 * roughness).
            roughness = (1.6 - math.sqrt(2.56 - 2.4 * level / _ROUGHEST)) / 1.2
            framebuffer.viewport = level * _TILE, 0, size, size
            self._store.square(
                ("sphere.glsl", "blur.frag"),
                size=size,
                alpha=max(roughness * roughness, 1e-4),
                samples=samples * effort if level else 1,
            )
        return levels

    def ambience(self, shot: Shot) -> bytes:
        """Return the turn and the intensity. The built-in studio's lights go with the camera."""
        sine, cosine = map(float, maths.sincos(shot.environment_rotation / 360))
        right_x, _, right_z = shot.view.view[0, :3]
        if self._look.environment is None and (right_x or right_z):
            along, _, across = maths.normalize(np.array([right_x, 0.0, -right_z]))
            cosine, sine = cosine * along - sine * across, sine * along + cosine * across
        return singles([cosine, sine, shot.environment_intensity])

    def draw_sky(self, shot: Shot, tone: Defines) -> None:
        projection = shot.view.projection
        # An orthographic camera sees one direction only, so it is given a modest angle.
        across, up = projection[0, 0], projection[1, 1]
        if not projection[3, 2]:
            across, up = 3 * across / up, 3
        rays = maths.product(shot.view.view[:3, :3].T, np.diag([1 / across, 1 / up, -1]))
        self._store.ctx.enable_only(moderngl.DEPTH_TEST)
        self._sky.use(0)
        self._store.square(
            ("sphere.glsl", "display.glsl", "sky.frag"),
            self._defines + tone,
            placement=columns(maths.affine(np.identity(3), (0, 0, 1))),
            rays=columns(rays),
            ambience=self.ambience(shot),
            exposure=shot.exposure,
        )
