"""Every pass by name, and which of them run."""

from __future__ import annotations

import runpy
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from rasterpipe import files
from rasterpipe.errors import InputError, suggest
from rasterpipe.jit import modules, passes
from rasterpipe.shader import custom, ir, rewriting

Layer = Literal["ir", "graph", "llvm"]


class Entry(Struct, frozen=True):
    name: str
    layer: Layer
    summary: str
    function: Callable[[Any], object] | None = None  # LLVM's are known by their names.


def _entry(name: str, layer: Layer, function: Callable[[Any], object]) -> Entry:
    summary = (function.__doc__ or "").strip().partition("\n")[0]
    return Entry(name, layer, summary.removesuffix("."), function)


BUILT_IN = {
    entry.name: entry
    for entry in (
        *(_entry(name, "ir", function) for name, function in rewriting.PASSES.items()),
        *(_entry(name, "graph", function) for name, function in passes.PASSES.items()),
        *(Entry(name, "llvm", f"LLVM's whole pipeline for -{name}") for name in modules.PIPELINES),
        *(Entry(name, "llvm", summary) for name, (_, summary) in modules.PASSES.items()),
    )
}


def everything() -> dict[str, Entry]:
    own = {name: _entry(name, "ir", each.function) for name, each in custom.registered.items()}
    return own | BUILT_IN


def schedule(level: int, names: Sequence[str] | None) -> list[Entry]:
    """Return the passes that rendering runs at a level, or else those named and those required."""
    known = everything()
    if names is None:
        names = [*custom.registered, *passes.PASSES, *({f"O{level}"} & set(modules.PIPELINES))]
    for name in names:
        if name not in known:
            hint = suggest(name, known) or "; --list-passes shows them all"
            raise InputError(f'there is no pass "{name}"{hint}')
    # Those on the graph build on each other, so each runs once and in its place.
    on_graph = [name for name in passes.PASSES if name in names or name in passes.REQUIRED]
    return [known[name] for name in (*on_graph, *(n for n in names if n not in on_graph))]


@contextmanager
def running(entries: Sequence[Entry]) -> Iterator[None]:
    """Give shaders just the IR passes among these, of which one may run more than once."""
    before = custom.registered
    custom.registered = {
        str(position): custom.Pass(entry.name, _blamed(entry.name, entry.function))
        for position, entry in enumerate(entries)
        if entry.layer == "ir" and entry.function
    }
    try:
        yield
    finally:
        custom.registered = before


def _blamed(name: str, function: custom.Function) -> custom.Function:
    """An exception in the user's pass is bad input, and no fault of ours."""

    def run(module: ir.Module) -> object:
        try:
            return function(module)
        except Exception as error:
            raise custom.PassError(f'the pass "{name}" failed:\n{_users_part(error)}') from None

    return function if name in BUILT_IN else run


def load(path: Path) -> None:
    """Run a Python file for the passes that it registers."""
    try:
        path.open("rb").close()
    except OSError as error:
        raise files.cannot_read(path, error) from None
    before = dict(custom.registered)
    try:
        runpy.run_path(str(path))
    except Exception as error:
        raise InputError(f"{path}: it failed to load:\n{_users_part(error)}") from None
    if custom.registered == before:
        raise InputError(f"{path}: it registers no pass; call rasterpipe.passes.register")


def _users_part(error: BaseException) -> str:
    """Return a traceback without the frames that lead to the user's code."""
    report, package = traceback.TracebackException.from_exception(error), Path(__file__).parents[1]
    while report.stack and report.stack[0].filename.startswith((f"{package}/", "<frozen")):
        del report.stack[0]
    return "".join(report.format()).rstrip()
