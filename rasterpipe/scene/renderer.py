"""A loaded scene's frames, each the same whichever were drawn before it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from numbers import Integral
from typing import Self

import moderngl

from rasterpipe.errors import InputError, suggest
from rasterpipe.images import Pixels
from rasterpipe.scene import uniforms
from rasterpipe.scene.draws import Resources
from rasterpipe.scene.loading import Scene
from rasterpipe.scene.options import OUTPUTS
from rasterpipe.scene.owning import Owner
from rasterpipe.scene.painting import Array, Painter
from rasterpipe.scene.schema import MOST_FRAMES
from rasterpipe.scene.targets import Target


def draw(ctx: moderngl.Context, scene: Scene, frame: int = 0) -> Pixels:
    """Draw one frame, and release all that it took."""
    with Renderer(ctx, scene) as renderer:
        return renderer.render(frame)


class Renderer:
    """A scene's programs, buffers and textures in one context, until it is closed."""

    def __init__(self, ctx: moderngl.Context, scene: Scene) -> None:
        self._ctx, self._scene = ctx, scene
        self._held: int | None = None  # The frame that the passes hold.
        self._owner = Owner(ctx)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _prepare(self) -> None:
        ctx, own, layers = self._ctx, self._owner.own, self._scene.layers
        depths = {each.name for layer in layers for each in layer.reads if each.depth}
        self._targets = {
            layer.name: Target(ctx, own, layer, depth_is_read=layer.name in depths)
            for layer in layers
        }
        self._targets[""].framebuffer.use()
        _ = ctx.error  # Forget what is not the scene's.
        resources = Resources(ctx, own, self._targets)
        self._painters = [
            Painter(resources, own, layer, camera)
            for layer, camera in zip(layers, self._scene.cameras, strict=True)
        ]
        programs = dict(pair for each in self._painters for pair in each.programs.items())
        uniforms.check_names(layers[-1].shared, programs)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._owner.release()

    def render(self, frame: int = 0) -> Pixels:
        """Return a frame as RGBA bytes, top row first."""
        return self.outputs(frame, ["color"])["color"]

    def render_within(self, scope: AbstractContextManager[object], frame: int) -> Pixels:
        """Like `render`. All the frame's draws are within the scope, and none of earlier ones."""
        self._catch_up(frame)
        with scope:
            self._run_passes(frame)
            return self.render(frame)

    def outputs(self, frame: int = 0, names: Iterable[str] = OUTPUTS) -> dict[str, Array]:
        """Return a frame's "color", "depth", "normals" or "ids", each top row first.

        Where there is nothing, the depth is infinite, and the normal and the id are 0.
        """
        if not isinstance(frame, Integral) or frame < 0:
            raise InputError(f"a frame's number is a whole number from 0, not {frame!r}")
        if self._held != frame:
            self._catch_up(int(frame))
            self._run_passes(int(frame))
        results = {name: self._output(name, int(frame)) for name in names}
        if (error := self._ctx.error) != "GL_NO_ERROR":
            raise self._scene.key.error(f"the driver refused to draw this scene: {error}")
        return results

    def _output(self, name: str, frame: int) -> Array:
        if name not in OUTPUTS:
            raise InputError(f'there is no output "{name}"{suggest(name, OUTPUTS)}')
        if name == "color":
            self._paint(self._painters[-1:], frame)
            return self._targets[""].read()
        for painter in reversed(self._painters):
            if painter.layer.has_geometry:
                return painter.surface(name, self._scene.clock.instant(frame), self._scene.size)
        raise self._scene.key.error(f"a shader alone has no {name}: that takes models or meshes")

    def _catch_up(self, frame: int) -> None:
        """Draw the frames before this one, if there is feedback.

        It runs on from the frame that is held, or else again from time 0.
        """
        scene, passes = self._scene, self._painters[:-1]
        if scene.remembered and scene.clock.first_step + frame >= MOST_FRAMES:
            raise scene.key.error(f"feedback runs for at most {MOST_FRAMES:,} frames from time 0")
        held, self._held = self._held, None  # An interruption leaves no frame whole.
        if scene.remembered:
            if held is None or held >= frame:
                held = -scene.clock.first_step - 1
                for name in scene.remembered:
                    self._targets[name].forget()
            for earlier in range(held + 1, frame):
                self._paint(
                    [each for each in passes if each.layer.name in scene.remembered], earlier
                )

    def _run_passes(self, frame: int) -> None:
        self._paint(self._painters[:-1], frame)
        self._held = frame

    def _paint(self, painters: Iterable[Painter], frame: int) -> None:
        instant = self._scene.clock.instant(frame)
        for painter in painters:
            painter.paint(instant, self._targets[painter.layer.name])
