"""Function tables: a list with an implementation for each of OpenGL's entry points.

A context has one at a time, so a profile or a mode such as compiling a list costs no test per call.
"""

from __future__ import annotations

from collections.abc import Mapping

from rasterpipe.gl import (  # noqa: F401  (Importing a module declares its entry points.)
    context,
    draw,
    feedback,
    get,
    introspection,
    switches,
    uniforms,
    unsupported,
)
from rasterpipe.gl.registry import ENTRIES, Implementation, Table
from rasterpipe.gl.signatures import REMOVED, SIGNATURES

NAMES = list(SIGNATURES)
INDICES = {name: index for index, name in enumerate(NAMES)}


def changed(table: Table, functions: Mapping[str, Implementation]) -> Table:
    """Return a copy of a table with other functions for some names."""
    copy = table.copy()
    for name, function in functions.items():
        copy[INDICES[name]] = function
    return copy


CORE_FUNCTIONS = unsupported.REFUSALS | ENTRIES
OFFERED = REMOVED.union(CORE_FUNCTIONS)  # What a loader has an address for.
CORE = changed(
    [unsupported.LATER] * len(NAMES),
    dict.fromkeys(REMOVED, unsupported.NOT_IN_CORE) | CORE_FUNCTIONS,
)
