"""How time and memory grow: with threads, with ten times the work, and beside llvmpipe."""

import os
import re
import statistics
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import click

import rasterpipe
from rasterpipe import settings
from tools.benchmark import registry, timing
from tools.benchmark.registry import Workload
from tools.benchmark.stage import FULL_HD
from tools.benchmark.workloads import blending, meshes
from tools.drivers import DRIVERS, DriverProcess

LARGE = ("mesh-2m", "overdraw", "pbr-4k", "raymarch", "sprites", "trilinear-4k")
_ROUNDS = 5


def _sized(set_up: Any, size: tuple[int, int] = FULL_HD, **parameters: Any) -> Workload:
    return Workload("", "", size, partial(set_up, **parameters))


TENFOLD = {
    "2M to 20M triangles": (
        _sized(meshes.large_mesh, segments=(4000, 250)),
        _sized(meshes.large_mesh, segments=(12500, 800)),
    ),
    "4,000 to 40,000 draws": (
        _sized(meshes.small_draws, count=4000),
        _sized(meshes.small_draws, count=40_000),
    ),
    "20,000 to 200,000 sprites": (
        _sized(blending.sprites, count=20_000, radii=(6, 16)),
        _sized(blending.sprites, count=200_000, radii=(6, 16)),
    ),
    "2M to 20M pixels": (_sized(meshes.pbr), _sized(meshes.pbr, (6072, 3415))),
}


def _megabytes(field: str) -> float:
    found = re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())
    assert found is not None
    return int(found[1]) / 1024


def _start(driver: str, workload: Workload) -> tuple[float, float]:
    """Return the process's size once set up, and its peak while it draws, in MiB."""
    timing.players.append(timing.Player(driver, workload))
    Path("/proc/self/clear_refs").write_text("5")  # Forget the peak of building the meshes.
    before = _megabytes("VmRSS")
    timing.players[0].first_picture()
    return before, _megabytes("VmHWM")


def _play() -> tuple[float, float]:
    """Return a frame's milliseconds, and the share of them outside the parallel loops."""
    before = rasterpipe.counters()
    times = timing.players[0].play(0.3)
    parallel = 1000 * sum((rasterpipe.counters() - before).seconds.values())
    return statistics.median(times), 1 - parallel / sum(times)


def _process(threads: int, workload: Workload) -> tuple[DriverProcess, float]:
    """Return a process that is ready to draw, and how many MiB drawing added to it."""
    process = DriverProcess(timing.OURS)
    with mock.patch.dict(os.environ, RASTERPIPE_THREADS=str(threads)):
        before, peak = process.call(_start, timing.OURS, workload)
    return process, peak - before


def _in_turns(*processes: DriverProcess) -> list[list[float]]:
    """Return the medians of `_play` for each process, and end it."""
    rounds = [[process.call(_play) for process in processes] for _ in range(_ROUNDS)]
    for process in processes:
        process.__exit__()
    return [
        list(map(statistics.median, zip(*each, strict=True))) for each in zip(*rounds, strict=True)
    ]


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="Compare one thread with all, on the large workloads.")
@click.argument("filters", nargs=-1)
def threads(filters: tuple[str, ...]) -> None:
    count = settings.threads()
    print(f"{'ms per frame':<22}{'1 thread':>12}{f'{count} threads':>12}{'ratio':>8}{'serial':>8}")
    for workload in registry.select(filters or LARGE):
        (alone, _), (together, serial) = _in_turns(*(_process(n, workload)[0] for n in (1, count)))
        print(
            f"{workload.name:<22}{alone:12.1f}{together:12.1f}{alone / together:7.2f}x{serial:8.1%}"
        )


@main.command(help="Time ten times the triangles, draws and pixels.")
def tenfold() -> None:
    print(f"{'':<28}{'ms':>8}{'ms, 10x':>10}{'ratio':>8}{'MiB added by drawing, 10x':>28}")
    for name, pair in TENFOLD.items():
        (small, _), (large, added) = (_process(settings.threads(), workload) for workload in pair)
        (short, _), (long, _) = _in_turns(small, large)
        print(f"{name:<28}{short:8.1f}{long:10.1f}{long / short:7.1f}x{added:28.0f}")


@main.command(help="Compare each driver's peak memory while it draws, in a new process.")
@click.argument("filters", nargs=-1)
def memory(filters: tuple[str, ...]) -> None:
    print(f"{'peak MiB':<22}" + "".join(f"{driver:>12}" for driver in DRIVERS) + f"{'ratio':>8}")
    for workload in registry.select(filters or ["*"]):
        peaks = {}
        for driver in DRIVERS:
            with DriverProcess(driver) as process:
                peaks[driver] = process.call(_start, driver, workload)[1]
        cells = "".join(f"{peak:12.0f}" for peak in peaks.values())
        ratio = peaks.pop(timing.OURS) / min(peaks.values())
        print(f"{workload.name:<22}{cells}{ratio:7.2f}x", flush=True)


if __name__ == "__main__":
    main()
