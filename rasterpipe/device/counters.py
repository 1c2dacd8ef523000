"""What the driver has done in this process, for finding out where a frame's time goes."""

from __future__ import annotations

from msgspec import Struct

from rasterpipe.device import workers
from rasterpipe.jit import compiler

_STAGES = {"run_job": "geometry", "draw_tile": "tiles"}


class Counters(Struct, frozen=True):
    """Totals over all contexts. Subtract an earlier reading to get those of one frame."""

    seconds: dict[str, float]  # Wall time in "geometry", "tiles" and "transfers".
    fragment_lanes: int  # Lanes that fragment shaders ran in...
    fragments: int  # ...and those of them that held a pixel to draw.
    kernels_compiled: int  # Not counting those that came from the disk cache.

    @property
    def lane_fill(self) -> float:
        return self.fragments / self.fragment_lanes if self.fragment_lanes else 0.0

    def __sub__(self, earlier: Counters) -> Counters:
        return Counters(
            {stage: time - earlier.seconds[stage] for stage, time in self.seconds.items()},
            self.fragment_lanes - earlier.fragment_lanes,
            self.fragments - earlier.fragments,
            self.kernels_compiled - earlier.kernels_compiled,
        )


def read() -> Counters:
    seconds = dict.fromkeys((*_STAGES.values(), "transfers"), 0.0)
    for kernel, time in list(workers.seconds.items()):
        seconds[_STAGES.get(kernel, "transfers")] += time
    lanes, fragments = workers.total("lanes"), workers.total("fragments")
    return Counters(seconds, lanes, fragments, compiler.compiled.total())
