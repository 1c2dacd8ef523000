"""A loaded scene for Python programs and notebooks."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from rasterpipe import scene
from rasterpipe.batch.formats import Array
from rasterpipe.batch.job import Job
from rasterpipe.batch.outputs import Output
from rasterpipe.batch.painter import Painter, here
from rasterpipe.batch.running import Batch
from rasterpipe.batch.sources import Source
from rasterpipe.errors import InputError, InputWarning, suggest
from rasterpipe.floats import default_mode
from rasterpipe.images import Pixels, encode_png
from rasterpipe.scene.options import OUTPUTS, Options

_MOST_SHOWN_FRAMES = 300


class OpenScene:
    """An input that is loaded, compiled and uploaded once, and then draws any number of frames.

    It is a sequence of its frames. Use it from one thread, and close it or use `with`.
    """

    def __init__(self, path: str | os.PathLike[str], driver: str, options: dict[str, Any]) -> None:
        self._painter = Painter(driver)
        known = [each.name for each in fields(Options)]
        for name in options.keys() - known:
            raise InputError(f'unknown option "{name}"{suggest(name, known)}')
        self._loaded = scene.load(path, Options(**options))
        self.path = Path(path)
        self.size: tuple[int, int] = self._loaded.size
        self.fps: float = self._loaded.fps
        for message in self._loaded.warnings:
            warnings.warn(message, InputWarning, stacklevel=3)
        self._painter.hold(self._loaded)

    def render(self, frame: int = 0) -> Pixels:
        """Return RGBA bytes, shaped (height, width, 4), top row first."""
        return self.outputs(frame, "color")["color"]

    def outputs(self, frame: int = 0, *kinds: str) -> dict[str, Array]:
        """Return arrays by name: "color", "depth", "normals" and "ids", or those asked for."""
        return self._painter.draw(self._loaded, frame, kinds or OUTPUTS)

    def save(
        self, path: str | os.PathLike[str], kind: str = "color", *, quality: int | None = None
    ) -> list[Path]:
        """Write all frames as the command's `-o` does, and return the files."""
        if kind not in OUTPUTS:
            raise InputError(f'unknown output "{kind}"{suggest(str(kind), OUTPUTS)}')
        report = _Raising(self._loaded.warnings)
        with default_mode(), here(self._painter) as workers:
            Batch(
                options=Options(),
                outputs=[Output.parse(kind, os.fspath(path), quality=quality)],
                workers=workers,
                report=report,
                load=lambda *_: self._loaded,
            ).run([Source(self.path, self.path.stem)])
        return report.written

    def close(self) -> None:
        """Release the context. Drawing again opens a new one."""
        self._painter.close()

    def __len__(self) -> int:
        return self._loaded.frames

    def __iter__(self) -> Iterator[Pixels]:
        return map(self.render, range(len(self)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        width, height = self.size
        return f"<{self.path}: {width}x{height}, {len(self)} frame{'s' * (len(self) > 1)}>"

    def _repr_png_(self) -> bytes:
        return encode_png(self.render())

    @default_mode()
    def _repr_html_(self) -> str | None:
        """Notebooks prefer this to the PNG, so an animation plays."""
        from base64 import b64encode

        from rasterpipe.batch.movies import gif_bytes

        if len(self) == 1:
            return None
        frames = map(self.render, range(min(len(self), _MOST_SHOWN_FRAMES)))
        data = b64encode(gif_bytes(frames, self.size, self.fps)).decode()
        return f'<img src="data:image/gif;base64,{data}">'


class _Raising:
    """A report for a single source, whose failure is the caller's."""

    def __init__(self, already_given: tuple[str, ...]) -> None:
        self._already_given = already_given
        self.written: list[Path] = []

    def warn(self, message: str) -> None:
        if message not in self._already_given:
            warnings.warn(message, InputWarning, stacklevel=5)

    def advanced(self, source: Source, done: int, frames: int) -> None:
        pass

    def finished(self, source: Source, job: Job) -> None:
        (paths,) = job.paths.values()
        self.written = list(dict.fromkeys(paths.values()))

    def skipped(self, source: Source) -> None:
        pass

    def failed(self, source: Source, error: Exception) -> None:
        raise error
