"""The `RASTERPIPE_*` environment variables."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

MAX_THREADS = 256

_time_limit: ContextVar[float | None] = ContextVar("time_limit", default=None)


class SettingError(ValueError):
    """An environment variable holds a value that cannot be used."""


def _text(name: str) -> str:
    return os.environ.get(name, "").strip()


def usable_cpus(
    cgroups: Path = Path("/sys/fs/cgroup"), own: Path = Path("/proc/self/cgroup")
) -> int:
    """Return the smaller of the CPU affinity and the tightest cgroup quota, rounded up."""
    count = len(os.sched_getaffinity(0))
    for line in _words(own):
        _, controllers, path = [*line.split(":", 2), "", ""][:3]
        if controllers and "cpu" not in controllers.split(","):
            continue
        # A container may see its own group as the root, so every level up to it counts.
        group = Path(path.lstrip("/"))
        for folder in (cgroups / controllers / level for level in (group, *group.parents)):
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            limit = [word for name in names for word in _words(folder / name)]
            if len(limit) == 2 and limit[0].isdecimal():  # No quota reads "max" or "-1".
                count = min(count, -(-int(limit[0]) // int(limit[1])))
    return max(count, 1)


def _words(path: Path) -> list[str]:
    try:
        return path.read_text(errors="replace").split()
    except OSError:
        return []


def threads() -> int:
    """Return how many threads render, the caller's included."""
    text = _text("RASTERPIPE_THREADS")
    if not text:
        return min(usable_cpus(), MAX_THREADS)
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MAX_THREADS):
        raise SettingError(f"RASTERPIPE_THREADS must be from 1 to {MAX_THREADS}, not {text!r}")
    return int(text)


def vector_bits() -> int | None:
    """Return the vector width that was asked for, or None for the CPU's widest."""
    text = _text("RASTERPIPE_VECTOR_BITS")
    if text not in ("", "128", "256", "512"):
        raise SettingError(f"RASTERPIPE_VECTOR_BITS must be 128, 256 or 512, not {text!r}")
    return int(text) if text else None


def opt_level() -> int:
    """Return how hard LLVM works on a kernel. Levels 2 and 3 run its optimiser."""
    text = _text("RASTERPIPE_OPT_LEVEL")
    if text not in ("", "0", "1", "2", "3"):
        raise SettingError(f"RASTERPIPE_OPT_LEVEL must be 0, 1, 2 or 3, not {text!r}")
    return int(text or 1)


def seconds(name: str, text: str) -> float:
    if not (len(text) < 10 and text.replace(".", "", 1).isdecimal() and float(text) > 0):
        raise SettingError(f"{name} must be a number of seconds above 0, not {text!r}")
    return float(text)


def timeout() -> float | None:
    """Return how many seconds the draws queued for one target may take, or None for no limit."""
    if limit := _time_limit.get():
        return limit
    text = _text("RASTERPIPE_TIMEOUT")
    return seconds("RASTERPIPE_TIMEOUT", text) if text else None


@contextmanager
def time_limit(limit: float | None) -> Iterator[None]:
    """Override RASTERPIPE_TIMEOUT on this thread, unless the limit is None."""
    token = _time_limit.set(limit)
    try:
        yield
    finally:
        _time_limit.reset(token)


def perf_map() -> bool:
    """Return whether to tell Linux's `perf` the names of the kernels."""
    return _text("RASTERPIPE_PERF_MAP") not in ("", "0")


def cache_dir() -> Path:
    if text := _text("RASTERPIPE_CACHE_DIR"):
        return Path(text).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("rasterpipe")
