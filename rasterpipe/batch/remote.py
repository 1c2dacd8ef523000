"""What a worker process runs, whether it belongs to `--jobs` or to a Dask cluster."""

import os
import pickle
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from pathlib import Path

from rasterpipe import scene, settings
from rasterpipe.batch.painter import Awaited, Encoded, Here, Painter, Wanted
from rasterpipe.contexts import NoDriver

FRAMES_PER_TASK = 4
TASKS_PER_WORKER = 3


@cache
def _version() -> str:
    return version("rasterpipe")


@dataclass(frozen=True, slots=True, weakref_slot=True)
class Label:
    """Names a packed scene, so that a worker unpacks and uploads it only once."""

    driver: str
    token: str = field(default_factory=lambda: os.urandom(16).hex())
    version: str = field(default_factory=_version)
    timeout: float | None = field(default_factory=settings.timeout)


def pack(loaded: scene.Scene) -> bytes:
    return pickle.dumps(loaded, pickle.HIGHEST_PROTOCOL)


class _Worker:
    """A context belongs to one thread, whichever threads the tasks arrive on."""

    def __init__(self) -> None:
        self.thread = ThreadPoolExecutor(1, "rasterpipe-painter")
        self._encoders = ThreadPoolExecutor(FRAMES_PER_TASK, "rasterpipe-encoder")
        self._held: tuple[Label, Painter, scene.Scene] | None = None

    def submit(self, label: Label, packed: bytes | Path, frames: Sequence[Wanted]) -> Awaited:
        if self._held is None or self._held[0] != label:
            if self._held is not None:
                self._held[1].close()
            loaded = pickle.loads(packed.read_bytes() if isinstance(packed, Path) else packed)
            self._held = label, Painter(label.driver), loaded
        _, painter, loaded = self._held
        with settings.time_limit(label.timeout):
            return Here(painter, self._encoders, FRAMES_PER_TASK).accept(loaded)(frames)


_WORKER = _Worker()  # Its threads start with the first task.


def render_frames(label: Label, packed: bytes | Path, frames: Sequence[Wanted]) -> Encoded:
    if label.version != _version():
        raise NoDriver(f"a worker has rasterpipe {_version()}, but this is {label.version}")
    return _WORKER.thread.submit(_WORKER.submit, label, packed, frames).result()()
