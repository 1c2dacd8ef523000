"""Custom passes over the shader IR. docs/inspecting.md is the guide."""

from __future__ import annotations

import re
from typing import TypeVar

from rasterpipe.errors import InputError
from rasterpipe.inspection import catalogue
from rasterpipe.shader import custom, ir, types
from rasterpipe.shader.analysis import walk
from rasterpipe.shader.custom import PassError
from rasterpipe.shader.printer import show
from rasterpipe.shader.rewriting import dead_code, fold, rewrite

__all__ = [
    "PassError",
    "dead_code",
    "fold",
    "ir",
    "register",
    "rewrite",
    "show",
    "types",
    "unregister",
    "walk",
]

Function = TypeVar("Function", bound=custom.Function)


def register(function: Function, name: str | None = None) -> Function:
    """Run `function(module)` on each stage of the shaders that are compiled from now on.

    It changes the module in place. Its name is the function's, with hyphens for underscores, and
    it replaces any earlier pass of that name. This works as a decorator.
    """
    if not callable(function):
        raise InputError(f"a pass is a function of a module, not {function!r}")
    name = name or _name_of(function)
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InputError(f'"{name}" cannot name a pass: give name= in letters, digits and hyphens')
    if name in catalogue.BUILT_IN and catalogue.BUILT_IN[name].function is not function:
        raise InputError(f'"{name}" is a built-in pass: give yours another name')
    custom.registered[name] = custom.Pass(name, function)
    return function


def unregister(which: custom.Function | str) -> None:
    """Stop running a pass, given its name or its function. Compiled shaders keep its effect."""
    names = [name for name, each in custom.registered.items() if which in (name, each.function)]
    if not names:
        name = which if isinstance(which, str) else _name_of(which)
        raise InputError(f'the pass "{name}" is not registered')
    for name in names:
        del custom.registered[name]


def _name_of(function: custom.Function) -> str:
    return getattr(function, "__name__", type(function).__name__).strip("_").replace("_", "-")
