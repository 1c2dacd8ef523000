"""Loading, drawing and writing, overlapped. A bad input is reported, and the rest go on."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Protocol

from rasterpipe import scene, settings
from rasterpipe.batch.guard import Guard
from rasterpipe.batch.job import Job, is_made
from rasterpipe.batch.outputs import OPAQUE, Output
from rasterpipe.batch.painter import Awaited, Wanted, Workers
from rasterpipe.batch.sources import Source
from rasterpipe.contexts import NoDriver
from rasterpipe.scene.options import SCENE_SUFFIXES, Options

_MOST_LOADERS = 8


class Report(Protocol):
    """Each source ends in just one of `finished`, `skipped` and `failed`."""

    def warn(self, message: str) -> None: ...

    def advanced(self, source: Source, done: int, frames: int) -> None: ...

    def finished(self, source: Source, job: Job) -> None: ...

    def skipped(self, source: Source) -> None: ...

    def failed(self, source: Source, error: Exception) -> None: ...


@dataclass(slots=True)
class _Progress:
    source: Source
    job: Job | None = None
    done: int = 0
    failed: bool = False


@dataclass(slots=True, kw_only=True)
class Batch:
    options: Options
    outputs: Sequence[Output]
    workers: Workers
    report: Report
    skip_existing: bool = False
    load: Callable[[Path, Options], scene.Scene]
    inputs: dict[Path, Collection[Path]] = field(default_factory=dict)
    """The files that each source has read, as far as is known."""
    _guard: Guard = field(default_factory=Guard)
    _tasks: deque[tuple[_Progress, Sequence[Wanted], Awaited]] = field(default_factory=deque)

    def run(self, sources: Sequence[Source], only: Collection[Source] | None = None) -> None:
        """Render the sources, or only some of them while the others' files stay protected."""
        chosen = [source for source in sources if only is None or source in only]
        for source in chosen:
            self.inputs.pop(source.path, None)
        self._guard.begin(partial(self._survey, sources))
        to_load = [source for source in chosen if not self._skip_unloaded(source)]
        started: list[_Progress] = []
        try:
            for source, loading in self._loaded_ahead(to_load):
                started = [each for each in started if each.job is not None]
                started.append(_Progress(source))
                with self._reporting(started[-1]):
                    self._start(started[-1], loading())
            self._collect(leave=0)
        finally:
            self._tasks.clear()
            for progress in started:
                if progress.job is not None:
                    progress.job.abandon()

    def _start(self, progress: _Progress, loaded: scene.Scene) -> None:
        source = progress.source
        self._guard.protect(loaded.inputs)
        for warning in loaded.warnings:
            self.report.warn(warning)
        job = Job(source, loaded, self.outputs, self._guard, self.skip_existing)
        if not job.wanted:
            self.report.skipped(source)
            return
        for output in job.paths:
            if loaded.transparent and output.kind == "color" and output.format in OPAQUE:
                reason = f".{output.format} has no transparency, so the background is white"
                self.report.warn(f"{source.path}: {reason}")
            if output.is_movie and loaded.frames == 1:
                advice = "give --frames or --turntable for more"
                self.report.warn(f"{source.path}: the .{output.format} has one frame; {advice}")
        progress.job = job
        submit = self.workers.accept(loaded)
        share = -(-len(job.wanted) // self.workers.capacity())
        step = min(self.workers.frames_per_task, share)
        for first in range(0, len(job.wanted), step):
            frames = job.wanted[first : first + step]
            self._tasks.append((progress, frames, submit(frames)))
            self._collect(leave=self.workers.capacity() * self.workers.tasks_per_worker)
            if progress.failed:
                break

    def _collect(self, leave: int) -> None:
        while len(self._tasks) > leave:
            progress, frames, result = self._tasks.popleft()
            if (job := progress.job) is None:
                continue
            with self._reporting(progress):
                for wanted, encoded in zip(frames, result(), strict=True):
                    job.write(wanted, encoded)
                    progress.done += 1
                    self.report.advanced(progress.source, progress.done, len(job.wanted))
                if progress.done == len(job.wanted):
                    progress.job = None
                    self.report.finished(progress.source, job)

    @contextmanager
    def _reporting(self, progress: _Progress) -> Iterator[None]:
        try:
            yield
        except (NoDriver, settings.SettingError):
            raise
        except Exception as error:
            job, progress.job, progress.failed = progress.job, None, True
            if job is not None:
                job.abandon()
            self.report.failed(progress.source, error)

    def _skip_unloaded(self, source: Source) -> bool:
        """Resume quickly: a model or shader is one picture unless the options say otherwise."""
        options = self.options
        moves = options.frames or options.turntable or options.set
        if not self.skip_existing or moves or source.path.suffix.lower() in SCENE_SUFFIXES:
            return False
        paths = {output: output.paths(source.name, 1) for output in self.outputs}
        if any(output.is_stream or not is_made(path) for output, (path,) in paths.items()):
            return False
        with self._reporting(_Progress(source)):
            for output in self.outputs:
                self._guard.claim(source.path, output.kind, paths[output])
            self.report.skipped(source)
        return True

    def _load(self, source: Source) -> scene.Scene:
        read: Iterable[Path] = ()
        try:
            loaded = self.load(source.path, self.options)
            read = loaded.inputs
        except Exception as error:
            read = getattr(error, "inputs", ())
            raise
        finally:
            self.inputs[source.path] = {source.path, *read}
        return loaded

    def _loaded_ahead(
        self, sources: Sequence[Source]
    ) -> Iterator[tuple[Source, Callable[[], scene.Scene]]]:
        """Give each source with a function that waits for it, while the next few are loading."""
        if len(sources) == 1:
            yield sources[0], partial(self._load, sources[0])
            return
        ahead = min(self.workers.capacity(), settings.threads(), _MOST_LOADERS)
        loading: deque[tuple[Source, Callable[[], scene.Scene]]] = deque()
        with ThreadPoolExecutor(ahead, "rasterpipe-loader") as loaders:
            for source in sources:
                loading.append((source, loaders.submit(self._load, source).result))
                if len(loading) > ahead:
                    yield loading.popleft()
            while loading:
                yield loading.popleft()

    def _survey(self, sources: Sequence[Source]) -> set[Path]:
        """Return every file that any source reads. Faults are reported when its turn comes."""
        unknown = [source for source in sources if source.path not in self.inputs]
        for _, loading in self._loaded_ahead(unknown):
            with suppress(Exception):
                loading()
        return {path for source in sources for path in self.inputs[source.path]}
