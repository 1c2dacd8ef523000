"""What the command says while it renders: files written, errors, and progress on a terminal."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rasterpipe.cli.options import Status
from rasterpipe.errors import InputError, ShaderError
from rasterpipe.settings import SettingError

if TYPE_CHECKING:
    from rich.progress import Progress

    from rasterpipe.batch.job import Job
    from rasterpipe.batch.sources import Source


def explain(error: Exception, path: Path | None = None) -> tuple[Status, str]:
    """Return an error's exit status and message. Among many inputs, `path` says whose it is."""
    whose = f"{path}: " if path is not None and str(path) not in str(error) else ""
    if isinstance(error, ShaderError):
        return Status.BAD_INPUT, f"{error}\nerror: {whose}a shader failed" if whose else str(error)
    if isinstance(error, InputError | SettingError | TimeoutError):
        return Status.BAD_INPUT, f"error: {whose}{error}"
    import traceback

    trace = "".join(traceback.format_exception(error)).rstrip()
    return Status.FAULT, f"{trace}\nerror: {path}: a fault in rasterpipe" if path else trace


class Terminal:
    """The report of a batch. When pictures go to standard output, words go to standard error."""

    def __init__(self, *, bulk: bool, streaming: bool, quiet: bool) -> None:
        self._bulk, self._streaming, self._quiet = bulk, streaming, quiet
        self._bar: Progress | None = None
        self._sources = 0
        self._counts: Counter[str] = Counter()
        self.failures: dict[Source, Status] = {}

    @contextmanager
    def running(self, sources: set[Source]) -> Iterator[None]:
        self._sources, self._counts = len(sources), Counter(rendered=0, skipped=0, failed=0)
        for source in sources:
            self.failures.pop(source, None)
        try:
            yield
        finally:
            if self._bar is not None:
                self._bar.stop()
                self._bar = None
        if self._bulk:
            self.say(", ".join(f"{count} {word}" for word, count in self._counts.items()))

    def say(self, message: str) -> None:
        if not self._quiet:
            self._print(message, err=self._streaming)

    def warn(self, message: str) -> None:
        self._print(f"warning: {message}", err=True)

    def advanced(self, source: Source, done: int, frames: int) -> None:
        if self._quiet or not sys.stderr.isatty() or self._sources * frames == 1:
            return
        if self._bar is None:
            self._bar = _progress_bar(self._sources)
        ended = self._counts.total()
        parts = [f"file {ended + 1}/{self._sources}"] * self._bulk
        parts += [f"frame {done}/{frames}"] * (frames > 1)
        (task,) = self._bar.task_ids
        self._bar.update(task, completed=ended + done / frames, description=", ".join(parts))

    def finished(self, source: Source, job: Job) -> None:
        self._counts["rendered"] += 1
        for output, paths in job.paths.items():
            first, *rest = dict.fromkeys(paths.values())
            names = "standard output" if output.is_stream else str(first)
            names += f" to {rest[-1]}" if rest else ""
            frames = f"{len(paths)} frames, " if len(paths) > 1 else ""
            self.say(f"wrote {names} ({frames}{job.size[0]}x{job.size[1]})")

    def skipped(self, source: Source) -> None:
        self._counts["skipped"] += 1
        if not self._bulk:
            self.say(f"skipped {source.path}: its output exists")

    def failed(self, source: Source, error: Exception) -> None:
        self._counts["failed"] += 1
        self.failures[source], message = explain(error, source.path if self._bulk else None)
        self._print(message, err=True)

    def _print(self, message: str, err: bool) -> None:
        message = click.format_filename(message)  # A file's name need not be valid text.
        if self._bar is not None and (err or sys.stdout.isatty()):
            self._bar.console.out(message, highlight=False)  # Above the bar.
        else:
            try:
                click.echo(message, err=err)
            except BrokenPipeError:  # A reader such as `head` has had enough; the work goes on.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2 if err else 1)


def _progress_bar(total: int) -> Progress:
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(
        console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
    )
    bar.add_task("", total=total)
    bar.start()
    return bar
