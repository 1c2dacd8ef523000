"""The `rasterpipe` command. Each subcommand imports what it needs only when it runs."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from rasterpipe.cli.cache import cache
from rasterpipe.cli.compare import compare
from rasterpipe.cli.debug import debug
from rasterpipe.cli.info import info
from rasterpipe.cli.options import Status
from rasterpipe.cli.render import render
from rasterpipe.cli.reporting import explain
from rasterpipe.cli.run import run_command
from rasterpipe.cli.shader import shader


@click.group(
    commands=[render, run_command, compare, debug, shader, info, cache],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="rasterpipe", message="%(package)s %(version)s")
def command() -> None:
    """A software OpenGL driver that renders without a GPU, a display or system libraries.

    The exit status is 0 if all is well, 1 if pictures differ or a check finds a fault, and 2 for
    bad input.
    """


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Run the command as the whole of a process."""
    words = sys.argv[1:] if arguments is None else arguments
    if "run" in words[:1]:  # The user's command would inherit what is set below.
        sys.exit(run(arguments))
    if arguments is None and {"compare", "system", "--driver=system"}.intersection(words):
        from rasterpipe.dropin.launch import leave_stand_ins

        leave_stand_ins()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Remove partial files then, too.
    # A tenth of a short run would go on idle BLAS threads, and on searching modules for garbage.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(20_000)
    status = run(arguments)
    gc.freeze()
    sys.exit(status)


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. Only a failed comparison or check gives 1."""
    try:
        return int(command.main(arguments, "rasterpipe", standalone_mode=False) or Status.FINE)
    except click.ClickException as error:
        error.show()
        return Status.BAD_INPUT
    except click.Abort:
        return Status.INTERRUPTED
    except Exception as error:
        status, message = explain(error)
        click.echo(message, err=True)
        return status
