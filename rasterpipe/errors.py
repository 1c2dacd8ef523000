"""The errors for a user's mistakes, and getting an exception past a caller written in C."""

import sys
from collections.abc import Iterable
from types import FrameType


class InputError(Exception):
    """A file or an option is wrong. The message names it and is fit to show as it is."""


class ShaderError(InputError):
    """A compiler's log, whose lines already begin with a place and the word "error"."""


class CannotInstall(InputError):
    """rasterpipe cannot take the place of the system's OpenGL in this process."""


class InputWarning(UserWarning):
    """Part of an input is not drawn as its author meant, but there is still a picture."""


def carrier(error: BaseException) -> type[BaseException]:
    """Wrap an exception in a class, which is all that `PyThreadState_SetAsyncExc` takes."""
    return type("Carrier", (BaseException,), {"__new__": lambda *_: error})


def has_no_caller(error: BaseException, callback: FrameType) -> bool:
    """If no Python code on this thread could receive a callback's error, print it."""
    if callback.f_back is None:
        sys.excepthook(type(error), error, error.__traceback__)
    return callback.f_back is None


def suggest(word: str, choices: Iterable[str]) -> str:
    """Return the end of a message about an unknown word: the nearest choice, or else a list."""
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    if nearest := get_close_matches(word.lower()[:100], by_lower_case, n=1):
        return f'; did you mean "{by_lower_case[nearest[0]]}"?'
    if 0 < len(by_lower_case) <= 20:
        return f"; the choices are {', '.join(by_lower_case.values())}"
    return ""
