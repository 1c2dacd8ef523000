"""Run a program for each client on the newer llvmpipe and under `rasterpipe run`, and compare.

Under `rasterpipe run`, the system's GL and X11 libraries cannot be loaded. Of every picture, 99.5%
of the pixels must be within 4 levels of llvmpipe's.
"""

import os
import sys
from pathlib import Path

import click

from tools import mesa
from tools.clients.catalogue import CLIENTS
from tools.clients.judging import judge, percent
from tools.clients.process import OURS, Arrays, ClientFailed, Process, launch
from tools.drivers import DRIVERS

FRAMES = 3  # Later frames reuse and update what the first one made.


def last_frame(name: str, driver: str) -> Arrays:
    with Process(name, driver) as process:
        process.call("draw", FRAMES)
        return process.arrays()


def check(name: str, folder: Path) -> bool:
    if not CLIENTS[name].can_run:
        print(f"{name:<30}skipped: it needs an older Python", flush=True)
        return True
    try:
        differences = judge(last_frame(name, OURS), last_frame(name, "new"), folder / name)
    except ClientFailed as error:
        print(f"{name:<30}FAILED: {error}", flush=True)
        return False
    for kind, difference in differences.items():
        verdict = "" if difference.passed else "  FAILED"
        print(f"{name:<16}{kind:<14}{100 - percent(difference):8.3f}%{verdict}", flush=True)
    return all(difference.passed for difference in differences.values())


@click.command(help=__doc__, context_settings={"help_option_names": ["-h", "--help"]})
@click.argument("names", metavar="[CLIENT]...", nargs=-1, type=click.Choice(list(CLIENTS)))
@click.option("--save", type=Path, default="build/clients", show_default=True, metavar="FOLDER")
@click.option("--script", type=Path, help="Only run this file, in one client's environment.")
@click.option("-d", "--driver", type=click.Choice(DRIVERS), default=OURS, help="For --script.")
def main(names: tuple[str, ...], save: Path, script: Path | None, driver: str) -> None:
    try:
        if script:
            if len(names) != 1:
                raise click.UsageError("--script takes one client")
            command, environment = launch(names[0], driver)
            os.execve(command[0], [*command, str(script)], environment)
        passed = [check(name, save) for name in names or CLIENTS]
    except mesa.MesaMissing as error:
        raise click.ClickException(str(error)) from None
    print(f"rasterpipe's pictures, llvmpipe's and their differences are in {save}")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
