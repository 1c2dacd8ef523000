"""Time whole processes, with empty and with warm caches, on rasterpipe and on both llvmpipes."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tools import mesa
from tools.benchmark.startup_jobs import JOBS
from tools.drivers import DRIVERS

ROW = "{:<26}{:>12}{:>12}{:>12}{:>8}"
CACHES = ("cold", "warm")
COMMANDS = {"info": ["info"], "render": ["render", "scenes/shapes.toml", "-o", "{}/shapes.png"]}
NAMES = [*JOBS, *COMMANDS]


def _arguments(job: str, driver: str, folder: str) -> list[str]:
    if job in JOBS:
        return ["tools.benchmark.startup_jobs", job, driver]
    words = [word.format(folder) for word in COMMANDS[job]]
    return ["rasterpipe", *words, "--driver", driver if driver == "rasterpipe" else "system"]


def measure(job: str, driver: str, bytecode: str) -> dict[str, float]:
    """Return the milliseconds of a run with new cache folders, and of a second run after it."""
    environment = os.environ | ({} if driver == "rasterpipe" else mesa.environment(driver))
    environment |= {"PYTHONPYCACHEPREFIX": bytecode, "PYTHONDONTWRITEBYTECODE": ""}
    times = {}
    with tempfile.TemporaryDirectory() as folder:
        environment |= {"RASTERPIPE_CACHE_DIR": folder, "MESA_SHADER_CACHE_DIR": folder}
        command = [sys.executable, "-m", *_arguments(job, driver, folder)]
        for cache in CACHES:
            start = time.perf_counter()
            printed = subprocess.check_output(
                command, env=environment, cwd=Path(__file__).parents[2]
            )
            whole = time.perf_counter() - start
            times[cache] = 1000 * (float(printed) if printed and job in JOBS else whole)
    return times


def rounds_of(job: str, drivers: tuple[str, ...], count: int) -> list[dict[str, dict[str, float]]]:
    """A first round is thrown away. It leaves the bytecode that an installed package has."""
    with tempfile.TemporaryDirectory() as bytecode:
        runs = [{d: measure(job, d, bytecode) for d in drivers} for _ in range(count + 1)]
    return runs[1:]


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("jobs", nargs=-1, type=click.Choice(NAMES))
@click.option("-d", "--driver", "drivers", multiple=True, type=click.Choice(DRIVERS))
@click.option("--rounds", default=5, show_default=True, type=click.IntRange(1))
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
def main(jobs: tuple[str, ...], drivers: tuple[str, ...], rounds: int, as_json: bool) -> None:
    drivers = drivers or DRIVERS
    progress = sys.stderr if as_json else sys.stdout
    print("Median ms; the ratio is our time over the faster llvmpipe's.", file=progress)
    print(ROW.format("", *DRIVERS, "ratio"), file=progress)
    report = []
    for job in jobs or NAMES:
        try:
            runs = rounds_of(job, drivers, rounds)
        except (mesa.MesaMissing, subprocess.CalledProcessError) as error:
            raise click.ClickException(str(error)) from None
        for cache in CACHES:
            ms = {d: statistics.median(run[d][cache] for run in runs) for d in drivers}
            others = [ms[driver] for driver in ms if driver != "rasterpipe"]
            ratio = ms["rasterpipe"] / min(others) if others and "rasterpipe" in ms else None
            report.append({"job": job, "cache": cache, "ms": ms, "ratio": ratio})
            cells = (f"{ms[driver]:.0f}" if driver in ms else "-" for driver in DRIVERS)
            row = ROW.format(f"{job}, {cache}", *cells, f"{ratio:.2f}x" if ratio else "-")
            print(row, file=progress, flush=True)
    if as_json:
        print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()
