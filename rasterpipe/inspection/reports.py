"""What is said about kernels: listings, statistics, and their code after each pass."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from rasterpipe import scene
from rasterpipe.errors import InputError
from rasterpipe.inspection import following, kernels, linting
from rasterpipe.inspection.following import Journey, Recipe, Snapshot
from rasterpipe.inspection.kernels import Used
from rasterpipe.shader.program import Shader


class Subject(Struct, frozen=True):
    """What is looked at. `shaders` are those of shader files, which may have no kernel."""

    kernels: list[Used]
    files: set[Path]
    warnings: Sequence[str] = ()
    shaders: dict[str, Shader] = field(default_factory=dict)


def of_scene(path: Path, options: dict[str, Any]) -> Subject:
    loaded = scene.load(path, scene.Options(**options))
    return Subject(kernels.of_scene(loaded), set(loaded.inputs), loaded.warnings)


def of_shaders(checked: Sequence[linting.Checked]) -> Subject:
    program, stages = linting.link(checked), {each.shader.stage for each in checked}
    order = [stage for stage in ("vertex", "geometry", "fragment") if stage in stages]
    return Subject(
        kernels.of_program(program, stages),
        {file for each in checked for file in each.files},
        shaders={stage: getattr(program, stage) for stage in order},
    )


def journeys(
    chosen: Sequence[Used], recipe: Recipe, watch: Callable[[Used, Snapshot], None] | None = None
) -> Iterator[Journey]:
    """Kernels of one name get their numbers too, so that they can share a module."""
    if not chosen:
        raise InputError("there is no kernel to show: no shader here has any effect")
    names = [used.name for used in chosen]
    for used in chosen:
        symbol = used.name if names.count(used.name) == 1 else f"{used.name}_{used.number}"
        yield Journey(used, recipe, symbol, watch and partial(watch, used))


def listing(chosen: Sequence[Used], recipe: Recipe) -> Iterator[str]:
    target = recipe.target
    yield f"{len(chosen)} kernels for {target.cpu}, {target.bits}-bit vectors, -O{recipe.level}"
    yield f"{'#':>3}  {'name':17}{'stage':10}{'bytes':>7}  specialised on"
    for journey in journeys(chosen, recipe):
        used = journey.used
        yield f"{used.number:3}  {used.name:17}{used.stage:10}{journey.size():7}  {used.state}"


def statistics(used: Used, snapshots: Sequence[Snapshot]) -> Iterator[str]:
    """A layer's first step has its counts by kind, and each later step has what it changed."""
    yield f"{used}: {used.state}".removesuffix(": ")
    width = max(len(each.name) for each in snapshots) + 2
    yield f"  {'layer':9}{'pass':{width}}{'ms':>8}{'total':>8}  by kind"
    for previous, each in zip([None, *snapshots], snapshots, strict=False):
        if previous and previous.layer == each.layer:
            changes = each.counts.copy()
            changes.subtract(previous.counts)
            kinds = [f"{kind} {change:+}" for kind, change in _by_size(changes) if change]
        else:
            kinds = [f"{kind} {count}" for kind, count in _by_size(each.counts)]
        time = "" if each.seconds is None else f"{each.seconds * 1000:.1f}"
        row = f"  {each.layer:9}{each.name:{width}}{time:>8}{each.counts.total():8}"
        yield f"{row}  {', '.join(kinds) or 'no change'}"


def _by_size(counts: dict[str, int]) -> list[tuple[str, int]]:
    return sorted(counts.items(), key=lambda item: (-abs(item[1]), item[0]))


class Request(Struct, frozen=True):
    """What to show of the chosen kernels."""

    kernels: Sequence[str]
    form: Any  # "ir", a `Form` or None.
    print_after_all: bool
    stats: bool


def show(subject: Subject, recipe: Recipe, request: Request, say: Callable[[str], None]) -> bytes:
    """Say what was asked about the kernels, and return their code in the form that was asked."""
    is_watched = request.print_after_all or request.stats
    if not (request.form or is_watched):
        for line in listing(kernels.choose(subject.kernels, request.kernels or ["all"]), recipe):
            say(line.rstrip())
        return b""
    chosen = kernels.choose(subject.kernels, request.kernels)
    chosen = chosen or [used for used in subject.kernels if used.shader]
    seen: list[Snapshot] = []

    def watch(used: Used, snapshot: Snapshot) -> None:
        seen.append(snapshot)
        if request.print_after_all:
            say(f"; *** {used}, after {snapshot.name} ({snapshot.layer}) ***\n{snapshot.text()}")

    made = []
    if is_watched or request.form != "ir":
        for journey in journeys(chosen, recipe, watch if is_watched else None):
            made.append(journey)
            if is_watched and journey.assembly and request.stats:
                say("\n".join(statistics(journey.used, seen)) + "\n")
            seen.clear()
    if request.form == "ir":
        own = [] if request.kernels else list(subject.shaders.values())
        return following.shader_text(own or [each.shader for each in chosen if each.shader])
    return following.output(made, request.form) if request.form else b""
