"""Drawing and encoding frames in this process."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Protocol

import moderngl

from rasterpipe import contexts, floats, scene, settings
from rasterpipe.batch.formats import Array, encode
from rasterpipe.batch.outputs import Output

Wanted = tuple[int, tuple[Output, ...]]
"""A frame's number, and the outputs to make of it."""
Encoded = list[list[bytes]]
"""For each frame that was wanted, the bytes of each of its outputs."""
Awaited = Callable[[], Encoded]
Submit = Callable[[Sequence[Wanted]], Awaited]

_MOST_ENCODERS = 8


class Workers(Protocol):
    """Where frames are drawn: here, in other processes or on a cluster."""

    frames_per_task: int
    tasks_per_worker: int
    """How many to keep waiting. Results are taken in order, so a slow one holds up the rest."""

    def capacity(self) -> int:
        """Return how many tasks can be worked on at once."""

    def accept(self, loaded: scene.Scene) -> Submit:
        """Return a function that starts work on frames of this scene."""


class Painter:
    """A context that keeps the last scene it drew, so that further frames upload nothing."""

    def __init__(self, driver: str) -> None:
        _keep_freed_frames()
        self._driver = driver
        self._resources = ExitStack()
        self._held: tuple[scene.Scene, moderngl.Context, scene.Renderer] | None = None

    @floats.default_mode()
    def draw(self, loaded: scene.Scene, frame: int, kinds: Sequence[str]) -> dict[str, Array]:
        try:
            ctx, renderer = self.hold(loaded)
            with ctx:  # The program may have made another context current since.
                return dict(renderer.outputs(frame, tuple(dict.fromkeys(kinds))))
        except BaseException:
            self.close()  # An interrupt or a timeout loses the context.
            raise

    def hold(self, loaded: scene.Scene) -> tuple[moderngl.Context, scene.Renderer]:
        if self._held is None or self._held[0] is not loaded:
            self.close()
            with ExitStack() as resources:
                ctx = resources.enter_context(contexts.opened(self._driver))
                renderer = scene.Renderer(ctx, loaded)
                resources.callback(_release, ctx, renderer)
                self._held, self._resources = (loaded, ctx, renderer), resources.pop_all()
        return self._held[1:]

    def close(self) -> None:
        self._held = None
        self._resources.close()


def _keep_freed_frames() -> None:
    """Stop glibc from returning each frame's memory to the system, only to fault it in again.

    It keeps up to twice the largest block that was freed, if that is under 32 MiB (see the dynamic
    threshold in mallopt(3)). This block is never touched, so it costs nothing.
    """
    bytes(31 * 2**20)


def _release(ctx: moderngl.Context, renderer: scene.Renderer) -> None:
    with ctx:
        renderer.close()


class Here:
    """Draws on the calling thread, while other threads encode the frames before."""

    frames_per_task = 1
    tasks_per_worker = 1

    def __init__(self, painter: Painter, encoders: ThreadPoolExecutor, count: int) -> None:
        self._painter, self._encoders, self._count = painter, encoders, count

    def capacity(self) -> int:
        return self._count

    def accept(self, loaded: scene.Scene) -> Submit:
        def submit(frames: Sequence[Wanted]) -> Awaited:
            futures = []
            for frame, outputs in frames:
                arrays = self._painter.draw(loaded, frame, [output.kind for output in outputs])
                futures.append(self._encoders.submit(_encode_all, outputs, arrays))
            return lambda: [future.result() for future in futures]

        return submit


def _encode_all(outputs: Sequence[Output], arrays: dict[str, Array]) -> list[bytes]:
    return [encode(output, arrays[output.kind]) for output in outputs]


@contextmanager
def here(painter: Painter) -> Iterator[Workers]:
    count = min(settings.threads(), _MOST_ENCODERS)
    encoders = ThreadPoolExecutor(count, "rasterpipe-encoder")
    try:
        yield Here(painter, encoders, count)
    finally:
        encoders.shutdown(cancel_futures=True)
