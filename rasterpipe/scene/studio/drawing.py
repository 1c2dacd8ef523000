"""A frame of models: what is drawn in which order, into what."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

import moderngl
import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene import maths
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.studio import environment
from rasterpipe.scene.studio.arrangement import Arranger, Part
from rasterpipe.scene.studio.floor import Floor
from rasterpipe.scene.studio.lighting import Lighting
from rasterpipe.scene.studio.materials import MAPS
from rasterpipe.scene.studio.painter import Painter, Pass
from rasterpipe.scene.studio.settings import Look, Shot, Subject, Surface, View
from rasterpipe.scene.studio.space import Box, translation
from rasterpipe.scene.studio.store import PREMULTIPLIED, Store, columns, singles

_ENVIRONMENT_UNIT = len(MAPS)
_LARGEST_RADIUS = 0.5e15  # Shaders square lengths, in 32 bits.
_PIXELS_PER_POINT = 240  # A point is this part of the picture's height.
_PIXELS_PER_LINE = 480
# The pass for each kind of surface, and its target's components and type.
_SURFACES = {
    "depth": (Pass(), 1, "f4"),
    "normals": (Pass(defines=("DIRECTION",), normals=True), 4, "f4"),
    "ids": (Pass(defines=("ID",)), 1, "u4"),
}


class Studio:
    """Subjects in one context. A frame depends on its `Shot` alone, never on those before it."""

    def __init__(self, ctx: moderngl.Context, subjects: Sequence[Subject], look: Look) -> None:
        self._store, self._look = Store(ctx), look
        self._names = ", ".join(dict.fromkeys(str(each.model.path) for each in subjects))
        self._arranger = Arranger(subjects)
        self._painter = Painter(self._store)
        self._lighting = Lighting(self._store, self._painter, self._names)
        self._floor = Floor(self._store, self._painter) if look.floor_shadow else None
        self._floor_state: object = None
        self._tone = (f"TONE_{look.tone_mapping.upper()}",)
        self._parts: list[Part] = []
        self._box = Box.around([])

    def release(self) -> None:
        self._store.release()

    @cached_property
    def _environment(self) -> environment.Environment:
        return environment.Environment(self._store, self._look)

    def prepare(self, shot: Shot) -> None:
        """Draw the maps that a frame needs, if they have changed. This binds other framebuffers."""
        self._arrange(shot)
        _ = self._environment
        self._lighting.update(shot, self._parts, self._box)
        if self._floor and self._floor_state != (self._parts, shot.floor):
            self._floor_state = self._parts, shot.floor
            lowest = float(self._box.low[1])
            level = lowest if shot.floor is None else min(shot.floor, lowest)
            self._floor.update(self._parts, self._box, level)

    def draw(
        self,
        shot: Shot,
        framebuffer: moderngl.Framebuffer,
        layer: Literal["opaque", "blended"] | None = None,
    ) -> None:
        """Draw a prepared shot, or one layer of it, as premultiplied sRGB over what is there."""
        ctx, view = self._store.ctx, shot.view
        lights = ("lights.glsl",) if self._lighting.defines else ()
        files = "material.glsl", "sphere.glsl", "display.glsl", *lights, "shade.frag"
        defines = environment.DEFINES + self._tone + self._lighting.defines
        shade = Pass(files, defines, color=True, normals=True)
        uniforms = self._begin(view, framebuffer) | self._lighting.uniforms
        uniforms["environment"] = _ENVIRONMENT_UNIT
        uniforms["ambience"] = self._environment.ambience(shot)
        uniforms["exposure"] = shot.exposure
        self._environment.levels.use(_ENVIRONMENT_UNIT)
        self._lighting.bind()
        if layer != "blended":
            solid = [part for part in self._parts if part.material.alpha_mode != "blend"]
            self._painter.paint(solid, shade, uniforms, moderngl.DEPTH_TEST)
            if self._look.show_environment:
                self._environment.draw_sky(shot, self._tone)
        if layer != "opaque":
            framebuffer.depth_mask = False
            ctx.blend_func, ctx.blend_equation = PREMULTIPLIED, moderngl.FUNC_ADD
            if self._floor:
                self._floor.draw(self._view_projection(view))
            clear = [part for part in self._parts if part.material.alpha_mode == "blend"]
            clear.sort(key=lambda part: float(maths.dot(view.view[2], part.box.centre)))
            self._painter.paint(clear, shade, uniforms, moderngl.DEPTH_TEST | moderngl.BLEND)
            framebuffer.depth_mask = True
        self._end()

    def surface(self, kind: Surface, shot: Shot, size: tuple[int, int]) -> np.ndarray[Any, Any]:
        """Return what is nearest at each pixel's centre, top row first, and 0 where nothing is.

        That is its distance along the camera's axis, its normal in the world, or its id.
        """
        ctx = self._store.ctx
        measure, components, dtype = _SURFACES[kind]
        self._arrange(shot)
        values = np.zeros((size[1], size[0], components), dtype)
        store = Store(ctx)
        try:
            # Zeros are uploaded, as moderngl cannot clear an integer target.
            color = store.own(ctx.texture(size, components, values, dtype=dtype))
            depth = store.own(ctx.depth_renderbuffer(size))
            store.own(ctx.framebuffer(depth_attachment=depth)).clear()
            framebuffer = store.own(ctx.framebuffer([color], depth))
            uniforms = self._begin(shot.view, framebuffer)
            uniforms["planes"] = singles([-self._moved(shot.view)[2], np.zeros(4)])
            uniforms["least_alpha"] = 1 / 255
            self._painter.paint(self._parts, measure, uniforms, moderngl.DEPTH_TEST)
            self._end()
            color.read_into(values)
        finally:
            store.release()
        return (values[::-1, :, :3] if kind == "normals" else values[::-1, :, 0]).copy()

    def _arrange(self, shot: Shot) -> None:
        parts = self._arranger.arrange(shot.moments)
        if parts != self._parts:
            self._parts, self._box = parts, Box.around(part.box.ends for part in parts)
            if not self._box.radius < _LARGEST_RADIUS:
                self._parts = []
                raise InputError(f"{self._names}: this is too large, at over 1e15 units across")
            self._painter.rearrange(self._box.centre)

    def _moved(self, view: View) -> Floats:
        return maths.product(view.view, translation(self._painter.origin))

    def _view_projection(self, view: View) -> Floats:
        return maths.product(view.projection, self._moved(view))

    def _begin(self, view: View, framebuffer: moderngl.Framebuffer) -> dict[str, Any]:
        """Set the state for drawing from a camera, and return the uniforms that describe it."""
        framebuffer.use()
        framebuffer.depth_mask = True
        self._store.ctx.depth_func = "<="
        self._store.ctx.line_width = max(round(framebuffer.height / _PIXELS_PER_LINE), 1)
        moved = self._moved(view)
        position = -maths.dot(moved[:3, :3].T, moved[:3, 3])
        return {
            "view_projection": columns(self._view_projection(view)),
            "eye": singles([*position, 1] if view.projection[3, 2] else [*moved[2, :3], 0]),
            "point_size": max(round(framebuffer.height / _PIXELS_PER_POINT), 2),
        }

    def _end(self) -> None:
        self._store.ctx.enable_only(moderngl.NOTHING)
        self._store.ctx.depth_func = "<"
        self._store.ctx.line_width = 1.0
