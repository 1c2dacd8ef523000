"""Where modules declare what the compatibility profile adds to the core, or does differently."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rasterpipe.gl import registry
from rasterpipe.gl.registry import Answer, F, Implementation

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

ENTRIES: dict[str, Implementation] = {}
VALUES: dict[int, Callable[[Context], Answer]] = {}
# What glEnable and glDisable call for a switch that is not fixed-function state. `VALUES` reads it.
OTHER_SWITCHES: dict[int, Callable[[Context, int, bool], None]] = {}


def entry(function: F) -> F:
    """Declare the entry point that the function is named after."""
    ENTRIES[function.__name__] = function
    return function


def constants(values: Mapping[int, Answer]) -> None:
    registry.constants(values, VALUES)
