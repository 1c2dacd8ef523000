"""Putting a command in this process's place, with or without the stand-ins."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress

from rasterpipe import dropin
from rasterpipe.errors import CannotInstall

_BAD_INPUT, _CANNOT_EXECUTE, _NOT_FOUND = 2, 126, 127  # The last two are a shell's.
_RESTARTED = "RASTERPIPE_RESTARTED"


def _undo_start_up() -> None:
    """A command would inherit the signals that Python ignores, and the LC_CTYPE that it may set."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    with suppress(OSError), open("/proc/self/environ", "rb") as file:
        given = dict(entry.partition(b"=")[::2] for entry in file.read().split(b"\0"))
        os.environb.pop(b"LC_CTYPE", None)
        if b"LC_CTYPE" in given:
            os.environb[b"LC_CTYPE"] = given[b"LC_CTYPE"]


def execute(command: Sequence[str]) -> int:
    """Become the command, or else say why not and return an exit status."""
    _undo_start_up()
    name = command[0]
    advice = f"; for a script, use `rasterpipe run -- python {name}`" * name.endswith(".py")
    try:
        os.execvpe(name, list(command), dropin.environment())
    except CannotInstall as error:
        status, problem = _BAD_INPUT, str(error)
    except (FileNotFoundError, ValueError):
        status, problem = _NOT_FOUND, f"{name}: command not found{advice}"
    except OSError as error:
        status, problem = _CANNOT_EXECUTE, f"{name}: cannot run it: {error.strerror}{advice}"
    print(f"error: {problem}", file=sys.stderr)
    return status


def leave_stand_ins() -> None:
    """If this process is under `rasterpipe run`, start it again where it can load the system's."""
    has_tried = os.environ.pop(_RESTARTED, None)  # The user's start-up code may call `install`.
    if dropin.FOLDER in os.environ and not has_tried:
        variables = dropin.without_stand_ins(os.environ) | {_RESTARTED: "1"}
        os.execve(sys.executable, sys.orig_argv, variables)
