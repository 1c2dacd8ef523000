"""One input's output files: which are still to be made, and writing them."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from rasterpipe import files, scene
from rasterpipe.batch import movies
from rasterpipe.batch.guard import Guard
from rasterpipe.batch.outputs import MOVIES, Output
from rasterpipe.batch.painter import Wanted
from rasterpipe.batch.sources import Source
from rasterpipe.errors import InputError


def is_made(path: Path) -> bool:
    """We write files whole or not at all, but a power cut can leave an empty one."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


class Job:
    """Takes encoded frames in order. A movie appears only when its last frame is in."""

    def __init__(
        self,
        source: Source,
        loaded: scene.Scene,
        outputs: Sequence[Output],
        guard: Guard,
        skip_existing: bool,
    ) -> None:
        self.size, self._fps = loaded.size, loaded.fps
        self.paths: dict[Output, dict[int, Path]] = {}
        """For each output, the frames to make and the files that they go into."""
        for output in outputs:
            movies.check(output, loaded.frames, loaded.fps)
            paths = dict(enumerate(output.paths(source.name, loaded.frames)))
            if not output.is_stream:
                guard.claim(source.path, output.kind, dict.fromkeys(paths.values()))
                if skip_existing:
                    paths = {frame: path for frame, path in paths.items() if not is_made(path)}
                guard.check(dict.fromkeys(paths.values()))
            if paths:
                self.paths[output] = paths
        frames = sorted({frame for paths in self.paths.values() for frame in paths})
        self.wanted: list[Wanted] = [
            (frame, tuple(output for output, paths in self.paths.items() if frame in paths))
            for frame in frames
        ]
        self._movies: dict[Output, Callable[[bytes], object]] = {}
        self._open = ExitStack()

    def write(self, wanted: Wanted, encoded: Sequence[bytes]) -> None:
        frame, outputs = wanted
        # Going through the stack lets an open movie explain an error, and remove its partial file.
        with self._open:
            for output, data in zip(outputs, encoded, strict=True):
                if output.is_movie:
                    if output not in self._movies:
                        self._movies[output] = self._open.enter_context(self._sink(output, frame))
                    self._movies[output](data)
                else:
                    with self._sink(output, frame) as add:
                        add(data)
            if frame != self.wanted[-1][0]:
                self._open = self._open.pop_all()

    def abandon(self) -> None:
        """Leave unfinished movies unwritten."""
        self._open.__exit__(GeneratorExit, GeneratorExit(), None)

    @contextmanager
    def _sink(self, output: Output, frame: int) -> Iterator[Callable[[bytes], object]]:
        path = self.paths[output][frame]
        with _standard_output() if output.is_stream else files.replacing(path) as file:
            if output.format in MOVIES:
                with movies.writing(output, file, self.size, self._fps) as add:
                    yield add
            else:
                yield file.write


@contextmanager
def _standard_output() -> Iterator[BinaryIO]:
    """Give a file in which a video can seek, and pass it on only when it is whole."""
    import tempfile

    try:
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None
