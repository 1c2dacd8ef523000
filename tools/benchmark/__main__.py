"""Time the same moderngl frames (clear, draw, read back) on rasterpipe and on both llvmpipes."""

import json
import statistics
import sys
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import click

from rasterpipe.images import write_png
from tools import mesa
from tools.benchmark import registry, timing
from tools.drivers import DRIVERS, DriverProcess

ROW = "{:<22}{:>12}{:>12}{:>12}{:>8}{:>10}  {}"


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("filters", metavar="[GROUP | NAME | 'PATTERN*']...", nargs=-1)
@click.option("--list", "only_list", is_flag=True, help="Print the workloads' names.")
@click.option("-d", "--driver", "drivers", multiple=True, type=click.Choice(DRIVERS))
@click.option("--rounds", default=5, show_default=True, help="Turns that each driver gets.")
@click.option("--seconds", default=0.2, show_default=True, help="The length of a turn.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of the table.")
@click.option(
    "--loop",
    metavar="SECONDS",
    type=float,
    help="Only draw, in this process and on one driver, for a profiler to watch.",
)
@click.option("--save", type=Path, metavar="FOLDER", help="With --loop, write the pictures here.")
def main(
    filters: tuple[str, ...],
    only_list: bool,
    drivers: tuple[str, ...],
    rounds: int,
    seconds: float,
    as_json: bool,
    loop: float | None,
    save: Path | None,
) -> None:
    try:
        workloads = registry.select(filters or (["*"] if only_list else ["core"]))
    except LookupError as error:
        raise click.UsageError(f"{error}; see --list") from None
    names = [each.name for each in workloads]
    if only_list:
        for each in workloads:
            print(f"{each.group}  {each.name:<22}{each.size[0]}x{each.size[1]}")
    elif loop is not None:
        if len(drivers) > 1:
            raise click.UsageError("--loop takes one driver")
        for name in names:
            _loop(name, drivers[0] if drivers else timing.OURS, loop, save)
    else:
        results = _compare(names, drivers or DRIVERS, rounds, seconds, as_json)
        sys.exit(any(result.problem for result in results))


def _loop(name: str, driver: str, seconds: float, save: Path | None) -> None:
    player = timing.Player(driver, name)
    picture = player.first_picture()
    if save:
        write_png(save / f"{name}-{driver}.png", picture)
    times = player.play(seconds)
    print(f"{name}: median {statistics.median(times):.3f} ms, least {min(times):.3f} ms")
    player.ctx.release()


def _compare(
    names: list[str], drivers: tuple[str, ...], rounds: int, seconds: float, as_json: bool
) -> list[timing.Result]:
    progress = sys.stderr if as_json else sys.stdout
    results = []
    with ExitStack() as stack:
        try:
            processes = {driver: stack.enter_context(DriverProcess(driver)) for driver in drivers}
        except mesa.MesaMissing as error:
            raise click.ClickException(str(error)) from None
        renderers = {driver: process(timing.renderer) for driver, process in processes.items()}
        for driver, renderer in renderers.items():
            print(f"{driver}: {renderer}", file=progress)
        print(
            ROW.format("\nms per frame".ljust(23), *DRIVERS, "ratio", "differ", ""), file=progress
        )
        for name in names:
            results.append(timing.run(name, processes, rounds, seconds))
            print(_row(results[-1]), file=progress, flush=True)
    ratios = [result.ratio for result in results if result.ratio and not result.problem]
    mean = statistics.geometric_mean(ratios) if ratios else None
    if mean:
        scope = f"{len(ratios)} of {len(results)} workloads"
        print(
            f"\ngeometric mean {mean:.2f}x, least {min(ratios):.2f}x, over {scope}", file=progress
        )
    if as_json:
        rows = [asdict(result) | {"ratio": result.ratio} for result in results]
        report = {"renderers": renderers, "workloads": rows, "geometric_mean": mean}
        print(json.dumps(report, indent=2))
    return results


def _row(result: timing.Result) -> str:
    def cell(value: float | None, template: str) -> str:
        return "-" if value is None else template.format(value)

    times = (cell(result.ms.get(driver), "{:.2f}") for driver in DRIVERS)
    ratio, differing = cell(result.ratio, "{:.2f}x"), cell(result.differing_percent, "{:.3f}%")
    return ROW.format(result.name, *times, ratio, differing, result.problem or "").rstrip()


if __name__ == "__main__":
    main()
