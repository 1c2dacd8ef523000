"""A draw call that is held for a moment, so that it can be looked at and run with probes."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from rasterpipe.device.bindings import Resources, Surface, Target, Vertices
from rasterpipe.device.pipelines import Pipeline
from rasterpipe.device.queue import Queue
from rasterpipe.device.storage import Image

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.executable import Executable


@lru_cache(256)
def probed(pipeline: Pipeline, probe: str) -> Pipeline:
    """Return a pipeline that draws the same, with shaders that also write to a log."""
    copy = Pipeline(pipeline.program, pipeline.state, pipeline.layout, pipeline.topology)
    copy.probe = probe
    return copy


def blank_like(target: Target) -> Target:
    """The system gives memory only to the few pages of it that are ever touched."""

    def blank(surface: Surface | None) -> Surface | None:
        size = target.width, target.height, target.layers, target.samples
        return surface and Surface(Image(surface.image.format, *size))

    return Target(
        [blank(surface) for surface in target.colors],
        blank(target.depth_stencil),
        *(target.width, target.height, target.layers, target.samples),
        target.layout.aspects,
    )


class Draw:
    """It holds only during the call. An observer may set `probe` and `log` before it is drawn."""

    probe = ""
    log = 0

    def __init__(
        self,
        ctx: Context,
        number: int,
        name: str,
        target: Target,
        pipeline: Pipeline,
        vertices: Vertices,
        resources: Resources,
        uniforms: bytes,
        *extent: Any,
    ) -> None:
        self.ctx, self.number, self.name = ctx, number, name
        self.target, self.pipeline = target, pipeline
        self.vertices, self.resources, self.uniforms = vertices, resources, uniforms
        self.extent = extent  # The rest of the arguments of `Queue.draw`.

    @cached_property
    def executable(self) -> Executable:
        """With fixed functions, this is not the program in use but one that is made from it."""
        known = self.ctx.shared.resources.items()
        return next((key[0] for key, each in known if each is self.resources), self.ctx.executable)

    @property
    def instances(self) -> int:
        return int(self.extent[2])

    def record(self, queue: Queue, pipeline: Pipeline) -> None:
        Queue.draw(queue, pipeline, self.vertices, self.resources, self.uniforms, *self.extent)

    def rehearse(self, queue: Queue, probe: str, log: int) -> None:
        """Draw with a probe to a copy of the target; `queue` has the window to draw with."""
        copy, side = blank_like(self.target), queue.hand_over(Queue())
        for slot, source in self.target.surfaces.items():
            image, goal = source.image, copy.surfaces[slot].image
            texels = image.texels(image.storage.readable())[source.layer :][: goal.layers]
            goal.texels(goal.storage.writable())[:] = texels[:, :, : goal.height, : goal.width]
        side.set_target(copy)
        side.set_queries(None, None, None, log)
        self.record(side, probed(self.pipeline, probe))
        side.flush()
