"""Running parts of a draw again, for one pixel of a copy of its target."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from rasterpipe import glsl
from rasterpipe.debugging.draws import Draw, blank_like
from rasterpipe.debugging.trace import Trace
from rasterpipe.device.bindings import Counter, Surface
from rasterpipe.device.frame import jobs_of
from rasterpipe.device.pipelines import Pipeline
from rasterpipe.device.queue import Queue
from rasterpipe.device.storage import Bytes
from rasterpipe.jit.compiler import LOCK, Code
from rasterpipe.pipeline.fragment import FragmentKey
from rasterpipe.pipeline.interpolate import InputKey
from rasterpipe.pipeline.raster import RasterKey
from rasterpipe.pipeline.rows import Row
from rasterpipe.pipeline.witness import WITNESS, sieve
from rasterpipe.shader.program import Shader

_WITNESS = np.dtype(
    {
        "names": list(WITNESS.types),
        "formats": [f"{WITNESS.counts.get(n, '')}{t.code}" for n, t in WITNESS.types.items()],
        "offsets": list(WITNESS.offsets.values()),
    }
)


class _Sieved(Pipeline):
    def setup_stages(self, row: Row) -> list[Code]:
        return [*super().setup_stages(row), sieve.compile()]


class _Traced(_Sieved):
    """Every test waits for the shader, so that nothing is dropped unseen."""

    probe = "trace"

    def _shades(self) -> bool:
        return True

    def tile_keys(self, inputs: InputKey) -> tuple[RasterKey, FragmentKey | None]:
        raster, fragment = super().tile_keys(inputs)
        assert fragment is not None
        untested = replace(raster, depth=None, counts=False, deepens=False)
        return untested, replace(fragment, depth=self.depth, counts=True)


@cache
def _empty_shader() -> Shader | None:
    source = "#version 330\nvoid main() {}"
    with LOCK:
        shaders = glsl.compile_shader("vertex", source), glsl.compile_shader("fragment", source)
        program = glsl.link(shaders).program
    assert program is not None
    return program.fragment


@lru_cache(256)
def covering(real: Pipeline, clips: bool) -> Pipeline:
    """Return a pipeline that only counts samples, and loses none to culling or to any test."""
    state = replace(
        real.state,
        rasterize=True,
        cull_front=False,
        cull_back=False,
        sample_mask=0xFF,
        depth_test=None,
        stencil=None,
    )
    if not clips:
        state = replace(state, depth_clamp=True, clip_planes=0)
    return _Sieved(replace(real.program, fragment=None), state, real.layout, real.topology)


@lru_cache(256)
def traced(real: Pipeline, sample_mask: int) -> Pipeline:
    """Return a pipeline that draws what the real one does, and logs how."""
    program = replace(real.program, fragment=real.program.fragment or _empty_shader())
    state = replace(real.state, sample_mask=sample_mask, cull_front=False, cull_back=False)
    return _Traced(program, state, real.layout, real.topology)


class Bench(Queue):
    """`witness` is the header of the trace's log; see `pipeline.witness`."""

    def __init__(self) -> None:
        super().__init__()
        self.trace, self._counter = Trace(), Counter()
        self.witness: Any = self.trace.array[: _WITNESS.itemsize].view(_WITNESS)[0]
        self.set_queries(self._counter, None, None, self.trace.address)

    @property
    def surfaces(self) -> dict[int, Surface]:
        return self._target.surfaces

    def take(self, draw: Draw, x: int, y: int) -> range:
        """Get ready to run a draw at a pixel, and return its primitives in one instance."""
        self._draw, self._pixel, real = draw, (x, y), draw.target
        if (real.layout, real.layers) != (self._target.layout, self._target.layers):
            self.set_target(blank_like(real))
        self.set_window(draw.ctx.viewport, (x, y, 1, 1))
        for slot, surface in real.surfaces.items():
            self.pixel(self.surfaces[slot])[:] = self.pixel(surface)
        pipeline = covering(draw.pipeline, clips=True)
        prepared = self._prepare(None, pipeline, draw.vertices, draw.resources, *draw.extent)
        self.discard()
        return range(prepared[2] if prepared else 0)

    def pixel(self, surface: Surface) -> Bytes:
        """View the pixel's bytes as [layer, sample, byte]."""
        (x, y), image = self._pixel, surface.image
        layers = slice(surface.layer, surface.layer + self._target.layers)
        return image.texels(image.storage.readable())[layers, :, y, x]

    def run(self, pipeline: Pipeline, primitives: range, instances: range, piece: int = -1) -> int:
        """Return how many samples pass. A `piece` keeps just one of the primitives that are set up.

        Clipping, polygon modes and geometry shaders each make several out of one.
        """
        self.trace.array[: _WITNESS.itemsize] = 0
        self.witness["wanted"], self._counter.cell[0] = piece, 0
        self._draw.record(self, pipeline)
        self._frame.jobs = [jobs_of(0, primitives, instances, max(pipeline.chunk, 1))]
        self._open_job = 1
        self.flush()
        return self._counter.value
