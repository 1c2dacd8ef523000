"""`--watch`: running again when a file changes."""

import os
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import watchfiles

from rasterpipe.batch.running import Batch
from rasterpipe.batch.sources import Source, find
from rasterpipe.errors import InputError

Stamp = tuple[int, int, int] | frozenset[str] | None

_CHANGED_WHILE_READ = (0, 0, 0)
_CLOCK_REALTIME_COARSE = 5
_LOOK_ANYWAY_MS = 1000  # Network mounts send no events, and none come while a run is going on.


def changes(
    batch: Batch, paths: Sequence[Path], sources: list[Source], failed: Callable[[Source], bool]
) -> Iterator[tuple[list[Source], set[Source]]]:
    """Give all sources and those to be run: first every one, and then those that have changed."""
    stamps: dict[Source, dict[Path, Stamp]] = {}
    stale = set(sources)
    while True:
        before = {path: _stamp(path) for source in stale for path in stamps.get(source, ())}
        began = _file_time()
        yield sources, stale
        for source in stale:
            read = batch.inputs.get(source.path, [source.path])
            stamps[source] = {path: before.get(path) or _stamp(path, began) for path in read}
        for source in filter(failed, sources):
            # What it lacks may be a file that it has not read, so any new neighbour counts.
            stamps[source] |= {path.parent: _stamp(path.parent) for path in _files(stamps[source])}
        folders = {path.parent for each in stamps.values() for path in _files(each)}
        for _ in _events({*folders, *paths}):
            with suppress(InputError):
                sources = find(paths)
            if stale := {source for source in sources if _differs(stamps.get(source))}:
                break


def _file_time() -> int:
    """Return the time that a file would get now, which is up to a tick behind the usual clock."""
    return time.clock_gettime_ns(_CLOCK_REALTIME_COARSE)


def _files(stamps: dict[Path, Stamp]) -> list[Path]:
    return [path for path, stamp in stamps.items() if not isinstance(stamp, frozenset)]


def _differs(stamps: dict[Path, Stamp] | None) -> bool:
    return stamps is None or any(_stamp(path) != stamp for path, stamp in stamps.items())


def _stamp(path: Path, read_since: int | None = None) -> Stamp:
    try:
        if path.is_dir():
            return frozenset(name for name in os.listdir(path) if not name.startswith("."))
        status = path.stat()
    except (OSError, ValueError):
        return None
    if read_since is not None and read_since <= status.st_ctime_ns <= time.time_ns():
        return _CHANGED_WHILE_READ
    return status.st_ino, status.st_size, status.st_ctime_ns


def _events(paths: Collection[Path]) -> Iterator[object]:
    """Watch folders, since editors save by replacing the file."""
    return watchfiles.watch(
        *(list(filter(os.path.isdir, paths)) or [Path()]),
        watch_filter=None,
        recursive=False,
        rust_timeout=_LOOK_ANYWAY_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
