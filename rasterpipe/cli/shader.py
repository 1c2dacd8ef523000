"""`rasterpipe shader`: check shaders, and show what the compiler makes of them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe import settings
from rasterpipe.cli.options import FILE, Status, given, scene_options
from rasterpipe.cli.reporting import explain
from rasterpipe.errors import InputError

if TYPE_CHECKING:
    from rasterpipe.inspection.linting import Checked, Dialect
    from rasterpipe.inspection.reports import Subject

_FORMS = ("ir", "llvm", "llvm-opt", "bc", "asm", "obj")
_SUFFIXES = {".ir": "ir", ".ll": "llvm-opt", ".bc": "bc", ".s": "asm", ".o": "obj"}
_STAGES = ("vert", "geom", "frag", "vertex", "geometry", "fragment")
_FOR_SHADERS = ("include", "define", "root")  # The scene options that shader files take too.


@click.command()
@click.argument("files", nargs=-1, type=FILE)
@click.option(
    "-S", "--stage", type=click.Choice(_STAGES), metavar="vert|geom|frag", help="The files' stage."
)
@click.option("-l", "--link", is_flag=True, help="Also link the files, as one program.")
@click.option(
    "--profile",
    type=click.Choice(["core", "compatibility"]),
    help="The context's; by default core.",
)
@click.option("-k", "--kernel", metavar="N|NAME|STAGE|all", multiple=True, help="Choose kernels.")
@click.option("--emit", type=click.Choice(_FORMS), help="Write the code in this form.")
@click.option("-o", "--output", type=FILE, help="Where the code goes; by default standard output.")
@click.option(
    "--cpu", metavar="NAME", help="Such as x86-64-v4 or neoverse-n1; by default this one."
)
@click.option("-O", "level", type=click.IntRange(0, 3), metavar="0-3", help="Optimisation level.")
@click.option("--passes", metavar="A,B,C", help="Run these passes in place of the level's.")
@click.option("--load", type=FILE, multiple=True, help="A Python file that registers passes.")
@click.option("--list-passes", is_flag=True, help="List the passes, and stop.")
@click.option("--print-after-all", is_flag=True, help="Show the code after each pass.")
@click.option("--stats", is_flag=True, help="Count instructions by kind, and time each pass.")
@scene_options
def shader(files: Sequence[Path], load: Sequence[Path], list_passes: bool, **options: Any) -> int:
    """Check shaders, or show the kernels of shaders, a scene or a model.

    Shaders that have no errors or warnings print nothing.
    """
    if load or list_passes:
        from rasterpipe.inspection import catalogue

        for path in load:
            catalogue.load(path)
        if list_passes:
            for entry in catalogue.everything().values():
                click.echo(f"{entry.name:23} {entry.layer:6}{entry.summary}".rstrip())
            return Status.FINE
    if not files:
        raise click.UsageError("give shader files, a scene or a model")
    return _run(files, load, **options)


def _run(
    files: Sequence[Path],
    loaded: Sequence[Path],
    *,
    stage: str | None,
    link: bool,
    profile: Any,
    kernel: Sequence[str],
    emit: str | None,
    output: Path | None,
    cpu: str | None,
    level: int | None,
    passes: str | None,
    print_after_all: bool,
    stats: bool,
    **options: Any,
) -> int:
    from rasterpipe.inspection import linting

    options, form = given(options), _form(emit, output)
    is_scene = _is_scene(files, options, bool(stage or profile or link))
    dialect = linting.Dialect(
        linting.STAGES.get(stage or ""),
        profile or "core",
        **{name: options[name] for name in _FOR_SHADERS if name in options},
    )
    tuned = cpu is not None or level is not None or passes is not None or loaded
    if not (is_scene or form or kernel or print_after_all or stats or tuned):
        checked = _check_all(files, dialect)
        if checked and link:
            linting.link(checked)
        return Status.FINE if checked else Status.BAD_INPUT

    from rasterpipe.inspection import catalogue, following, reports
    from rasterpipe.jit import cpus

    level = settings.opt_level() if level is None else level
    names = None if passes is None else passes.replace(",", " ").split()
    recipe = following.Recipe(cpus.named(cpu or "native"), level, catalogue.schedule(level, names))
    with catalogue.running(recipe.passes):
        if is_scene:
            subject = reports.of_scene(files[0], options)
        elif checked := _check_all(files, dialect):
            subject = reports.of_shaders(checked)
        else:
            return Status.BAD_INPUT
    for warning in subject.warnings:
        click.echo(f"warning: {warning}", err=True)
    path = None if output is None or str(output) == "-" else output
    request = reports.Request(kernel, form, print_after_all, stats)
    is_streaming = form is not None and path is None
    code = reports.show(subject, recipe, request, lambda text: click.echo(text, err=is_streaming))
    _write(code, path, subject, loaded)
    return Status.FINE


def _form(emit: str | None, output: Path | None) -> str | None:
    if output is not None and emit is None:
        if output.suffix.lower() not in _SUFFIXES:
            raise click.UsageError(f"give --emit, or end the output in {', '.join(_SUFFIXES)}")
        return _SUFFIXES[output.suffix.lower()]
    if emit in ("bc", "obj") and output is None and sys.stdout.isatty():
        raise click.UsageError(f"--emit {emit} is not text: give -o FILE")
    return emit


def _is_scene(files: Sequence[Path], options: dict[str, Any], has_shader_options: bool) -> bool:
    from rasterpipe.scene.options import MODEL_SUFFIXES, SCENE_SUFFIXES

    if not any(path.suffix.lower() in SCENE_SUFFIXES + MODEL_SUFFIXES for path in files):
        for name in sorted(options.keys() - _FOR_SHADERS):
            raise click.UsageError(f"--{name} is for a scene or a model")
        return False
    if len(files) > 1:
        raise click.UsageError("give one scene or model, by itself")
    if has_shader_options:
        raise click.UsageError("--stage, --link and --profile are for shader files")
    return True


def _check_all(files: Sequence[Path], dialect: Dialect) -> list[Checked]:
    """Report on every file. Return them if all compile, and otherwise none."""
    from rasterpipe.inspection import linting

    checked = []
    for path in files:
        try:
            checked.append(linting.check(path, dialect))
            message = checked[-1].warnings
        except InputError as error:
            _, message = explain(error)
        if message:
            click.echo(click.format_filename(message), err=True)
    return checked if len(checked) == len(files) else []


def _write(code: bytes, path: Path | None, subject: Subject, loaded: Sequence[Path]) -> None:
    from rasterpipe import files

    if path is not None:
        files.Protected([*subject.files, *loaded]).check(path)
        files.write_atomically(path, code)
    elif code:
        click.echo(code, nl=False)
