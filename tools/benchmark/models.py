"""Time whole processes that turn a model into PNG files, with warm caches.

The same command runs on rasterpipe and on both llvmpipes. pyrender runs on the newer one.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

from tools import mesa
from tools.drivers import DRIVERS

WIDTH, HEIGHT = 1280, 720
ROW = "{:<12}{:>10}{:>10}{:>10}"


def _command(contender: str, model: Path, frames: int, folder: Path, pyrender: str) -> list[str]:
    if contender == "pyrender":
        script = Path(__file__).with_name("pyrender_frames.py")
        return [pyrender, *map(str, ("-P", script, model, folder, frames, WIDTH, HEIGHT))]
    words = [str(model), "--size", f"{WIDTH}x{HEIGHT}", "-o", f"{folder}/{{frame}}.png", "--quiet"]
    words += ["--turntable", "--frames", str(frames)] * (frames > 1)
    words += ["--driver", "system"] * (contender != "rasterpipe")
    return [sys.executable, "-m", "rasterpipe", "render", *words]


def measure(contender: str, model: Path, frames: int, pyrender: str) -> float:
    """Return the seconds from launch to exit."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    if contender != "rasterpipe":
        environment |= mesa.environment("old" if contender == "old" else "new")
    with tempfile.TemporaryDirectory() as name:
        command = _command(contender, model, frames, Path(name), pyrender)
        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True)
        seconds = time.perf_counter() - start
        if len(os.listdir(name)) != frames:
            raise click.ClickException(f"{contender} did not write {frames} files")
    return seconds


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("model", type=click.Path(exists=True, path_type=Path))
@click.option("--frames", default=60, show_default=True, help="More than 1 makes a turntable.")
@click.option("-d", "--driver", "drivers", multiple=True, type=click.Choice(DRIVERS))
@click.option("--pyrender", metavar="PYTHON", default="", help="An interpreter that has pyrender.")
@click.option("--rounds", default=3, show_default=True, type=click.IntRange(1))
def main(model: Path, frames: int, drivers: tuple[str, ...], pyrender: str, rounds: int) -> None:
    contenders = [*(drivers or DRIVERS), *["pyrender"] * bool(pyrender)]
    try:
        for contender in contenders:  # Fill the caches of shaders and bytecode.
            measure(contender, model, min(frames, 2), pyrender)
        runs = [[measure(c, model, frames, pyrender) for c in contenders] for _ in range(rounds)]
    except (mesa.MesaMissing, subprocess.CalledProcessError) as error:
        raise click.ClickException(str(error)) from None
    print(f"{model.name}, {frames} frames of {WIDTH}x{HEIGHT}; seconds in {rounds} rounds")
    print(ROW.format("", "median", "least", "most"))
    for contender, times in zip(contenders, zip(*runs, strict=True), strict=True):
        cells = (f"{pick(times):.2f}" for pick in (statistics.median, min, max))
        print(ROW.format(contender, *cells))


if __name__ == "__main__":
    main()
