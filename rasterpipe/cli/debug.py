"""`rasterpipe debug`."""

from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe.cli.options import FILE, Status, given, png_name, scene_options, timeout_option

if TYPE_CHECKING:
    from rasterpipe.debugging.report import Report


def _parse_pixel(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*", text):
        return int(match[1]), int(match[2])
    raise click.BadParameter(f'expected two whole numbers, such as 320,180, not "{text}"')


@click.command()
@click.argument("path", metavar="INPUT", type=FILE)
@click.option(
    "--pixel",
    metavar="X,Y",
    callback=_parse_pixel,
    help="Give this pixel's history. 0,0 is the top left, as in the PNG.",
)
@click.option(
    "--run",
    "runs",
    metavar="N",
    type=click.IntRange(0),
    multiple=True,
    help="Show the shader's run for fragment #N, or 0 for none. Default: the last one written.",
)
@click.option("--check", is_flag=True, help="Find what makes shaders differ between GPUs.")
@click.option(
    "--heatmap",
    type=click.Choice(["overdraw", "cost"]),
    help="Draw the fragments shaded, or the shader operations, at each pixel.",
)
@click.option(
    "-o",
    "--output",
    metavar="PNG",
    type=FILE,
    callback=png_name,
    help="Where the heatmap goes. Default: NAME.overdraw.png or NAME.cost.png.",
)
@click.option("--json", "as_json", is_flag=True, help="Print everything, as JSON.")
@click.option("--frame", metavar="N", type=click.IntRange(0), default=0, help="Which frame.")
@scene_options
@timeout_option
def debug(
    path: Path,
    pixel: tuple[int, int] | None,
    runs: tuple[int, ...],
    check: bool,
    heatmap: str | None,
    output: Path | None,
    as_json: bool,
    frame: int,
    **options: Any,
) -> Status:
    """Tell why a pixel has its colour, check shaders as they run, or see where the time goes.

    The input is a scene file, a model or a fragment shader. The exit status is 1 if --check finds
    anything.
    """
    if not (pixel or check or heatmap):
        raise click.UsageError("give --pixel X,Y, --check or --heatmap")
    if runs and not pixel:
        raise click.UsageError("--run needs --pixel")
    if output and not heatmap:
        raise click.UsageError("--output needs --heatmap")

    import json

    from rasterpipe import contexts, scene
    from rasterpipe.debugging.report import Report
    from rasterpipe.files import Protected

    loaded = scene.load(path, scene.Options(**given(options)))
    for message in loaded.warnings:
        click.echo(f"warning: {message}", err=True)
    output = output or Path(f"{path.stem}.{heatmap}.png")
    if heatmap:
        Protected(loaded.inputs).check(output)
    labels = [label for layer in loaded.layers for label in layer.labels]
    report = Report(pixel, loaded.size, labels, runs or None, check, heatmap is not None)
    with contexts.opened("rasterpipe") as ctx, scene.Renderer(ctx, loaded) as renderer:
        picture = renderer.render_within(report.recording(ctx), frame)
    data, lines = report.data() if as_json else {}, list(report.lines())
    if pixel:
        _check_runs(report, runs)
        data["color"] = color = picture[pixel[::-1]].tolist()
        lines.insert(0, f"pixel {pixel[0]},{pixel[1]} is {tuple(color)}, #{bytes(color).hex()}")
    if heatmap:
        data["heatmap"], summary = _save_heatmap(report, heatmap, output)
        lines.append(summary)
    click.echo(json.dumps(data, indent=1) if as_json else "\n".join(lines))
    return Status.PICTURES_DIFFER if check and report.findings else Status.FINE


def _check_runs(report: Report, runs: tuple[int, ...]) -> None:
    shaded = {fragment.number for fragment in report.fragments if fragment.run}
    for number in sorted(set(runs) - shaded - {0}):
        click.echo(f"warning: no shader ran for a fragment #{number}", err=True)


def _save_heatmap(report: Report, kind: str, path: Path) -> tuple[dict[str, Any], str]:
    """Return its figures, and a line that gives them."""
    from rasterpipe.debugging.heat import UNITS

    report.save_heatmap(kind, path)
    heat = report.heatmap(kind)
    y, x = divmod(int(heat.argmax()), heat.shape[1])
    mean, most = float(heat.mean()), float(heat.max())
    figures = {"kind": kind, "file": str(path), "mean": mean, "most": most, "pixel": [x, y]}
    summary = f"{mean:,.2f} {UNITS[kind]} per pixel; the most is {most:,.0f}, at {x},{y}"
    return figures, f"{path}: {summary}"
