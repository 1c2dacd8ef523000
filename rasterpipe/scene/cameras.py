"""The camera at each instant: placed by hand, framing the models, or one of theirs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rasterpipe.scene import maths, schema
from rasterpipe.scene.animation import Instant, Moving
from rasterpipe.scene.keys import Key
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.uniforms import Value, values_of

if TYPE_CHECKING:
    from rasterpipe.scene.casting import Actor, Cast
    from rasterpipe.scene.objects import Object

DEFAULT_POSITION = (3.0, 2.2, 4.0)

_BY_HAND = ("target", "up", "projection", "fov", "height", "near", "far")


@dataclass(frozen=True, slots=True, eq=False)
class View:
    view: Floats
    projection: Floats
    position: Any

    @classmethod
    def of(cls, view: Floats, projection: Floats) -> View:
        return cls(view, projection, -maths.dot(view[:3, :3].T, view[:3, 3]))

    def turned(self, degrees: float, pivot: Any) -> View:
        """Carry the camera around the upright axis through `pivot`."""
        if degrees == 0:
            return self
        back = maths.rotation((0, -degrees, 0))
        motion = maths.affine(back, pivot - maths.transformed(back, pivot))
        return View.of(maths.product(self.view, motion), self.projection)

    def uniforms(self, key: Key) -> dict[str, Value]:
        return values_of(
            key,
            u_view=self.view,
            u_projection=self.projection,
            u_view_projection=maths.product(self.projection, self.view),
            u_camera=self.position,
        )


class Camera:
    """One that is placed by hand."""

    def __init__(self, table: schema.Camera, key: Key, aspect: float) -> None:
        self.key, self._table, self._aspect = key, Moving(table, key), aspect

    def at(self, instant: Instant) -> View:
        table = self._table.at(instant.time)
        view = self._view(table, instant)
        zoomed = view.projection * np.array([[table.zoom], [table.zoom], [1], [1]])
        return View(view.view, zoomed, view.position)

    def _view(self, table: Any, instant: Instant) -> View:
        position = table.position or DEFAULT_POSITION
        offset = np.subtract(table.target, position)
        distance = float(np.sqrt(maths.dot(offset, offset)))
        if distance == 0:
            raise (self.key / "target").error("this is the camera's own position")
        if table.far <= table.near:
            problem = f'this must be greater than "near", which is {table.near}'
            raise (self.key / "far").error(problem)
        up = table.up
        if table.orbit is not None:
            azimuth, elevation = table.orbit
            _, up, back = maths.rotation((-elevation, azimuth, 0)).T
            position = table.target + distance * back
        if table.projection == "perspective":
            only = "this applies only to an orthographic camera"
            self.key.refuse(schema.given(table, "height"), only)
            projection = maths.perspective(table.fov, self._aspect, table.near, table.far)
        else:
            height = table.height or 2 * distance * maths.half_height(table.fov)
            projection = maths.orthographic(height, self._aspect, table.near, table.far)
        view = View(maths.look_at(position, table.target, up), projection, position)
        return view.turned(instant.turn, table.target)


class _FramingCamera(Camera):
    """It frames the whole of every motion, so that it does not depend on the frames drawn."""

    def frame(self, casts: Sequence[Cast], objects: Sequence[Object], turntable: bool) -> None:
        from rasterpipe.scene.casting import outlines

        self._moments = [moment for cast in casts for moment in cast.careers()]
        self._moments += [moment for item in objects for moment in outlines(item)]
        self._swept = turntable or "orbit" in self._table.tracks
        self._first = self._framing(self._table.at(0).orbit)

    def _framing(self, orbit: Any) -> Any:
        from rasterpipe.scene.studio import Framing

        return Framing.of(self._moments, self._aspect, orbit, turntable=self._swept)

    def _view(self, table: Any, instant: Instant) -> View:
        framing, turn = self._first, instant.turn
        if table.orbit is not None:
            if table.orbit[1] != framing.elevation:
                framing = self._framing(table.orbit)
            turn += table.orbit[0] - framing.azimuth
        view = framing.view(turn)
        return View.of(view.view, view.projection)


class _ModelsCamera(Camera):
    def choose(self, actors: Sequence[Actor], turntable: bool) -> None:
        """Take the first model that has a camera of that name, or else the first that has any."""
        from rasterpipe.scene.studio import Framing

        def rank(actor: Actor) -> tuple[bool, bool]:
            names = [camera.name for camera, _ in actor.first_pose.cameras]
            return self._table.at(0).name in names, bool(names)

        self._actor = max(actors, key=rank)
        self._pivot = Framing.of(self._actor.career(), 1.0).centre if turntable else None

    def _view(self, table: Any, instant: Instant) -> View:
        from rasterpipe.scene.studio import file_view

        model, moment = self._actor.subject.model, self._actor.moment(instant.time)
        with (self.key / "name").blamed():
            view = file_view(model, moment, table.name, self._aspect)
        return View.of(view.view, view.projection).turned(instant.turn, self._pivot)


def build_camera(
    table: schema.Camera,
    key: Key,
    aspect: float,
    casts: Sequence[Cast],
    objects: Sequence[Object],
    *,
    turntable: bool,
) -> Camera:
    """`casts` and `objects` are those of all the layers that look through it."""
    if table.name is not None:
        unused = schema.changed(table, "position", "orbit", *_BY_HAND)
        key.refuse(unused, "this cannot be used together with a model's own camera")
        if not casts:
            raise (key / "name").error("there is no model to take a camera from")
        chosen = _ModelsCamera(table, key, aspect)
        chosen.choose([actor for cast in casts for actor in cast.actors], turntable)
        return chosen
    if table.position is None and casts:
        problem = 'this needs a "position"; without one, the camera frames the scene by itself'
        key.refuse(schema.changed(table, *_BY_HAND), problem)
        framing = _FramingCamera(table, key, aspect)
        framing.frame(casts, objects, turntable)
        return framing
    return Camera(table, key, aspect)
