"""`rasterpipe run`: a command whose OpenGL is rasterpipe."""

import os
import signal
import sys
from contextlib import suppress

import click

from rasterpipe import dropin

_CANNOT_EXECUTE, _NOT_FOUND = 126, 127  # As in a shell.


def leave_stand_ins() -> None:
    """If this process is under `rasterpipe run`, start it again where it can load the system's."""
    if dropin.FOLDER in os.environ:
        os.execve(sys.executable, sys.orig_argv, dropin.without_stand_ins(os.environ))


def _undo_locale_coercion() -> None:
    """In the C locale, Python sets LC_CTYPE for itself (PEP 538)."""
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
        os.environb.pop(b"LC_CTYPE", None)
        if b"LC_CTYPE" in given:
            os.environb[b"LC_CTYPE"] = given[b"LC_CTYPE"]


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run_command(command: tuple[str, ...]) -> int:
    """Run a command, and have its Python programs draw on rasterpipe.

    \b
        rasterpipe run -- python draw.py
        rasterpipe run -- pytest

    The command takes this one's place, so signals and the exit status are its own.
    """
    _undo_locale_coercion()
    variables = dropin.environment()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, which is inherited.
        signal.signal(number, signal.SIG_DFL)
    name = click.format_filename(command[0])
    try:
        os.execvpe(command[0], command, variables)
    except (FileNotFoundError, ValueError):
        status, problem = _NOT_FOUND, "command not found"
    except OSError as error:
        status, problem = _CANNOT_EXECUTE, f"cannot run it: {error.strerror}"
    advice = f"; for a script, use `rasterpipe run -- python {name}`" * name.endswith(".py")
    click.echo(f"error: {name}: {problem}{advice}", err=True)
    return status
