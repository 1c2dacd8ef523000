"""Time the programs of `tools.clients`: steady frames, and from launch to the first frame."""

import compileall
import json
import pstats
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click

from tools import mesa
from tools.benchmark.timing import Result
from tools.clients.catalogue import CHECKOUT, CLIENTS
from tools.clients.judging import judge, percent
from tools.clients.process import OURS, SIZE, ClientFailed, Process
from tools.drivers import DRIVERS

CASES = {name: (name, SIZE) for name, client in CLIENTS.items() if client.can_run}
CASES["mujoco-84"] = "mujoco", (84, 84)
WARM_UP_FRAMES = 2
ROW = "{:<26}{:>12}{:>12}{:>12}{:>8}  {}"


def _first_frame(case: str, driver: str, caches: Path) -> tuple[Process, float]:
    """Launch the program, and return it with the milliseconds until it had drawn a frame."""
    name, size = CASES[case]
    folder = str(caches / driver)
    start = time.perf_counter()
    process = Process(name, driver, size, RASTERPIPE_CACHE_DIR=folder, MESA_SHADER_CACHE_DIR=folder)
    process.call("draw", 1)
    return process, 1000 * (time.perf_counter() - start)


def measure(case: str, drivers: tuple[str, ...], rounds: int, seconds: float) -> list[Result]:
    """The drivers take turns, so that a machine whose speed drifts treats them alike."""
    steady, cold, warm = (Result(f"{case}, {kind}") for kind in ("steady", "cold", "warm"))
    with Process(CASES[case][0], drivers[0]):  # This brings the client's files into memory.
        pass
    with tempfile.TemporaryDirectory() as caches, ExitStack() as stack:
        processes = {}
        for driver in drivers:
            process, cold.ms[driver] = _first_frame(case, driver, Path(caches))
            with process:  # Its caches are complete only when it has ended.
                pass
            process, warm.ms[driver] = _first_frame(case, driver, Path(caches))
            processes[driver] = stack.enter_context(process)
            process.call("draw", WARM_UP_FRAMES)
        frames = {driver: process.arrays() for driver, process in processes.items()}
        times: dict[str, list[float]] = {driver: [] for driver in drivers}
        for _ in range(rounds):
            for driver, process in processes.items():
                times[driver] += process.call("play", seconds)
    steady.ms = {driver: statistics.median(ms) for driver, ms in times.items()}
    if OURS in frames and "new" in frames:
        differences = judge(frames[OURS], frames["new"]).values()
        steady.differing_percent = max(map(percent, differences))
        if not all(difference.passed for difference in differences):
            steady.problem = "the picture differs from the newer llvmpipe's"
    return [steady, cold, warm]


def _loop(case: str, driver: str, seconds: float, profile: Path | None) -> None:
    name, size = CASES[case]
    with Process(name, driver, size) as process:
        process.call("draw", WARM_UP_FRAMES)
        if profile:
            count = process.call("profile", seconds, str(profile.absolute()))
            print(f"{case}: {count} frames")
            pstats.Stats(str(profile)).sort_stats("tottime").print_stats(40)
        else:
            times = process.call("play", seconds)
            print(f"{case}: median {statistics.median(times):.2f} ms, least {min(times):.2f} ms")


def _row(result: Result) -> str:
    cells = (f"{result.ms[driver]:.2f}" if driver in result.ms else "-" for driver in DRIVERS)
    ratio = f"{result.ratio:.2f}x" if result.ratio else "-"
    return ROW.format(result.name, *cells, ratio, result.problem or "").rstrip()


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("cases", metavar="[CLIENT]...", nargs=-1, type=click.Choice(list(CASES)))
@click.option("-d", "--driver", "drivers", multiple=True, type=click.Choice(DRIVERS))
@click.option("--rounds", default=4, show_default=True, type=click.IntRange(1))
@click.option("--seconds", default=0.25, show_default=True, help="The length of a turn.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option("--loop", metavar="SECONDS", type=float, help="Only draw, for a profiler to watch.")
@click.option("--profile", type=Path, metavar="FILE", help="With --loop, run cProfile into this.")
def main(
    cases: tuple[str, ...],
    drivers: tuple[str, ...],
    rounds: int,
    seconds: float,
    as_json: bool,
    loop: float | None,
    profile: Path | None,
) -> None:
    progress = sys.stderr if as_json else sys.stdout
    results = []
    compileall.compile_dir(CHECKOUT / "rasterpipe", quiet=1)  # As an installed package is.
    if loop is None:
        print("In ms; the ratio is the faster llvmpipe's time over ours.", file=progress)
        print(ROW.format("", *DRIVERS, "ratio", "").rstrip(), file=progress)
    for case in cases or CASES:
        try:
            if loop is not None:
                for driver in drivers or (OURS,):
                    _loop(case, driver, loop, profile)
                continue
            rows = measure(case, drivers or DRIVERS, rounds, seconds)
        except mesa.MesaMissing as error:
            raise click.ClickException(str(error)) from None
        except ClientFailed as error:
            rows = [Result(case, problem=str(error))]
        print(*map(_row, rows), sep="\n", file=progress, flush=True)
        results += rows
    if as_json:
        print(json.dumps([asdict(each) | {"ratio": each.ratio} for each in results], indent=2))
    sys.exit(any(result.problem for result in results))


if __name__ == "__main__":
    main()
