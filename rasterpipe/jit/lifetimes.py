"""Freeing native things after their owners have gone, with no finalizer written in Python.

Python drops what is raised in a finalizer, so a Ctrl-C that fell there would be lost. And the
collector of cycles runs them in any order, though an LLVM module must go before its context.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import Any

_actions: dict[int, tuple[weakref.ref[Any], tuple[Callable[[], object], ...]]] = {}
_gone: list[weakref.ref[Any]] = []


def after(owner: object, *actions: Callable[[], object]) -> None:
    """Have the first `tidy` after the owner's end call these, in order."""
    reference = weakref.ref(owner, _gone.append)
    _actions[id(reference)] = reference, actions


def tidy() -> None:
    """Hold the compiler's lock."""
    while _gone:
        key = id(_gone.pop())
        for action in _actions[key][1]:
            action()
        del _actions[key]
