"""What each rendering thread owns, as kernels see it."""

from __future__ import annotations

from rasterpipe.jit.layout import Layout
from rasterpipe.jit.memory import call
from rasterpipe.jit.types import I32, I64, PTR
from rasterpipe.jit.value import Mask, Pointer

WORKER = Layout(
    pool=PTR,
    poll=PTR,
    is_caller=I32,
    scratch=PTR,  # For the pipeline's own use.
    arrays=PTR,  # For the local arrays of shaders.
    lanes=I64,  # How many it has shaded fragments in...
    fragments=I64,  # ...and how many of those held a pixel to draw.
)


def cancelled(worker: Pointer) -> Mask:
    """Return whether to give up. On the calling thread, this is also when Ctrl-C is noticed."""
    return call(WORKER.at(worker).poll, I32, worker, weak=True) != 0


class Areas:
    """Hands out named offsets into scratch memory, each on its own cache lines."""

    def __init__(self, start: int = 0) -> None:
        self.size = start

    def take(self, size: int) -> int:
        offset = self.size
        self.size += size + 127 & ~63  # With room for a vector that is stored across the end.
        return offset
