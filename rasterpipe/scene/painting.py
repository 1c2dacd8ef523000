"""One layer as moderngl calls: its objects, and the studio's models among them."""

import re
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from rasterpipe.scene import dialects, state, uniforms
from rasterpipe.scene.animation import Instant
from rasterpipe.scene.cameras import Camera, View
from rasterpipe.scene.draws import Draw, Frame, Resources
from rasterpipe.scene.layers import Layer
from rasterpipe.scene.objects import Object
from rasterpipe.scene.owning import Own
from rasterpipe.scene.shaders import built_in
from rasterpipe.scene.targets import Target

Array = np.ndarray[Any, Any]


class Painter:
    def __init__(self, resources: Resources, own: Own, layer: Layer, camera: Camera) -> None:
        self.layer, self._camera = layer, camera
        self._resources, self._own, self._ctx = resources, own, resources.ctx
        self._draws = []
        for item in layer.objects:
            uniforms.check_names(item.uniforms, {item.shader: resources.program(item.shader)})
            self._draws.append(Draw(resources, item, layer.values(item)))
        self.programs = {item.shader: resources.program(item.shader) for item in layer.objects}
        uniforms.check_names(layer.uniforms, self.programs)
        self._measures: Any = None  # The framebuffer for `surface`, once it is needed.
        self._studio: Any = None
        if layer.cast:
            from rasterpipe.scene.studio import Studio

            subjects = [actor.subject for actor in layer.cast.actors]
            self._studio = own(Studio(self._ctx, subjects, layer.cast.look))

    def paint(self, instant: Instant, target: Target) -> None:
        """Solid models go before the first object that blends, and clear ones after the last."""
        layer, framebuffer = self.layer, target.framebuffer
        view = self._camera.at(instant)
        frame = self._frame(instant, view)
        shot = layer.cast and layer.cast.shot(instant, view.view, view.projection)
        if shot:
            with layer.key.blamed():
                self._studio.prepare(shot)
        *color, alpha = layer.background
        framebuffer.use()
        state.reset(self._ctx, framebuffer)
        framebuffer.clear(
            *(level * (alpha if layer.premultiplied else 1) for level in color), alpha
        )
        solid = list(takewhile(lambda draw: not draw.item.state.blend, self._draws))
        for draws, models in ((solid, "opaque"), (self._draws[len(solid) :], "blended")):
            for draw in draws:
                draw.submit(frame, framebuffer)
            state.reset(self._ctx, framebuffer)
            if shot:
                self._studio.draw(shot, framebuffer, models)
        target.finish()

    def _frame(self, instant: Instant, view: View) -> Frame:
        key, size = self._camera.key, self.layer.size
        provided = view.uniforms(key) | uniforms.values_of(key, u_resolution=size)
        return Frame(instant.time, provided, dialects.offers(instant, size))

    def surface(self, kind: str, instant: Instant, size: tuple[int, int]) -> Array:
        """Return "depth", "normals" or "ids" for what is nearest at each pixel's centre."""
        view, cast = self._camera.at(instant), self.layer.cast
        shot = cast and cast.shot(instant, view.view, view.projection)
        found = []  # Pairs of depths and values; a depth of 0 is nothing.
        if shot:
            values = self._studio.surface(kind, shot, size)
            alone = kind == "depth" or not self._surface_draws
            found.append((values if alone else self._studio.surface("depth", shot, size), values))
        if self._surface_draws or not shot:
            first_id = 1 + sum(len(each.pose.placements) for each in shot.moments) if shot else 1
            found.append(self._objects_surface(kind, instant, view, size, first_id))
        depths, values = found[0]
        if len(found) == 2:
            others, their_values = found[1]
            nearer = (others != 0) & ((depths == 0) | (others < depths))
            values[nearer] = their_values[nearer]
        return np.where(values == 0, np.float32(np.inf), values) if kind == "depth" else values

    @cached_property
    def _surface_draws(self) -> list[Draw]:
        """The objects that store their depth, each with its own vertex shader and ours."""

        def measuring(item: Object) -> Object:
            normals = re.search(r"\bout\s+vec3\s+v_normal\b", item.shader.vertex.code)
            fragment = built_in("surface.frag", "NORMALS" if normals else "")
            shader = replace(item.shader, fragment=fragment)
            return replace(item, shader=shader, state=replace(item.state, blend=None))

        return [
            Draw(self._resources, measuring(item), self.layer.values(item))
            for item in self.layer.objects
            if item.state.depth_test != "off" and item.state.depth_write and not item.mesh.screen
        ]

    def _objects_surface(
        self, kind: str, instant: Instant, view: View, size: tuple[int, int], first_id: int
    ) -> tuple[Array, Array]:
        ctx = self._ctx
        if self._measures is None:
            color, depth = ctx.renderbuffer(size, dtype="f4"), ctx.depth_renderbuffer(size)
            self._measures = self._own(ctx.framebuffer([self._own(color)], self._own(depth)))
        framebuffer = self._measures
        framebuffer.use()
        state.reset(ctx, framebuffer)
        framebuffer.clear()
        frame, projection = self._frame(instant, view), view.projection
        for number, draw in enumerate(self._surface_draws, first_id):
            offers = {
                "u_surface_depth": (projection[2, 2], projection[2, 3], -projection[3, 2]),
                "u_surface_id": (number if kind == "ids" else 0,),
            }
            draw.submit(replace(frame, offers={**frame.offers, **offers}), framebuffer)
        state.reset(ctx, framebuffer)
        bottom_up = np.empty((size[1], size[0], 4), np.float32)
        framebuffer.read_into(bottom_up, components=4, dtype="f4")
        drawn = bottom_up[::-1]
        if kind == "ids":
            return drawn[..., 3], drawn[..., 0].astype(np.uint32)
        return drawn[..., 3], drawn[..., 3 if kind == "depth" else slice(3)].copy()
