"""A draw call that is held for a moment, so that it can be looked at and run with probes."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from rasterpipe.device.bindings import Resources, Target, Vertices
from rasterpipe.device.pipelines import Pipeline
from rasterpipe.device.queue import Queue

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.executable import Executable


@lru_cache(256)
def probed(pipeline: Pipeline, probe: str) -> Pipeline:
    """Return a pipeline that draws the same, with shaders that also write to a log."""
    copy = Pipeline(pipeline.program, pipeline.state, pipeline.layout, pipeline.topology)
    copy.probe = probe
    return copy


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

    def record(self, queue: Queue, pipeline: Pipeline) -> None:
        Queue.draw(queue, pipeline, self.vertices, self.resources, self.uniforms, *self.extent)
