"""`rasterpipe compare`."""

from __future__ import annotations

import math
import os
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe.cli.options import FILE, Status, given, png_name, scene_options, timeout_option

if TYPE_CHECKING:
    from rasterpipe.compare import Tolerance
    from rasterpipe.compare.frames import Picture
    from rasterpipe.report import ReportFolder


@click.command()
@click.argument("first", metavar="INPUT | EXPECTED", type=FILE)
@click.argument("second", metavar="[ACTUAL]", type=FILE, required=False)
@click.option(
    "--threshold",
    metavar="LEVELS",
    type=click.IntRange(0, 255),
    help="A pixel differs if a channel is off by more than this. Default: the scene's, or 2.",
)
@click.option(
    "--allowed-percent",
    metavar="PERCENT",
    type=click.FloatRange(0, 100),
    help="The share of pixels that may differ. Default: the scene's, or 0.1.",
)
@click.option(
    "--diff", metavar="OUT.png", type=FILE, callback=png_name, help="Draw where they differ."
)
@click.option(
    "--report",
    metavar="FOLDER",
    type=FILE,
    help="Where to write report.html on failure. Default for two folders: rasterpipe-report.",
)
@scene_options
@timeout_option
def compare(
    first: Path,
    second: Path | None,
    diff: Path | None,
    report: Path | None,
    threshold: int | None,
    allowed_percent: float | None,
    **options: Any,
) -> Status:
    """Compare two pictures or folders, or any input on rasterpipe and on the system's driver.

    Of several frames, all are compared and the worst is reported.
    """
    from rasterpipe.cli import folders
    from rasterpipe.compare import Tolerance, measure
    from rasterpipe.compare.frames import FrameCountsDiffer, from_files
    from rasterpipe.files import Protected
    from rasterpipe.images import SUFFIXES
    from rasterpipe.report import DEFAULT_FOLDER

    limits = given({"threshold": threshold, "allowed_percent": allowed_percent})
    if math.isnan(allowed_percent or 0):
        raise click.UsageError("--allowed-percent must be a number from 0 to 100")
    if second is not None:
        for name in given(options):
            raise click.UsageError(f"--{name} applies to a scene, not to two pictures")
        if os.path.isdir(first) or os.path.isdir(second):
            if diff is not None:
                raise click.UsageError("--diff is for one pair; the report has a diff of each")
            if os.path.isfile(first) or os.path.isfile(second):
                raise click.UsageError("give two pictures or two folders, not one of each")
            output = report or Path(DEFAULT_FOLDER)
            return folders.compare_folders(first, second, Tolerance(**limits), output)
        inputs, pairs = [first, second], from_files(first, second)
    elif os.path.isdir(first):
        raise click.UsageError("give a second folder to compare with")
    elif first.suffix.lower() in SUFFIXES:
        raise click.UsageError("give a second picture to compare with, or a scene file")
    else:
        from rasterpipe import scene
        from rasterpipe.batch.drivers import from_both_drivers
        from rasterpipe.scene import schema

        loaded = scene.load(first, scene.Options(**given(options)))
        for warning in loaded.warnings:
            click.echo(f"warning: {warning}", err=True)
        limits = schema.given(loaded.compare, "threshold", "allowed_percent") | limits
        inputs, pairs = list(loaded.inputs), from_both_drivers(loaded)

    if diff is not None:
        Protected(inputs).check(diff)
    folder = folders.fresh_report(report, inputs) if report else None
    tolerance = Tolerance(**limits)

    def badness(pair: tuple[Picture, Picture]) -> tuple[float, int]:
        if pair[0].pixels.shape != pair[1].pixels.shape:
            return math.inf, 0
        difference = measure(pair[0].pixels, pair[1].pixels, tolerance)
        return difference.differing, difference.largest

    try:
        with closing(pairs):
            worst = max(pairs, key=badness)
    except FrameCountsDiffer as error:
        click.echo(click.format_filename(f"FAIL: {error}"))
        return Status.PICTURES_DIFFER
    return _conclude(*worst, tolerance, diff, folder)


def _conclude(
    a: Picture, b: Picture, tolerance: Tolerance, diff: Path | None, report: ReportFolder | None
) -> Status:
    from rasterpipe.cli.folders import finish_report
    from rasterpipe.compare import diff_picture, measure
    from rasterpipe.compare.verdict import judge
    from rasterpipe.images import write_png

    for letter, picture in (("A", a), ("B", b)):
        height, width, _ = picture.pixels.shape
        click.echo(f"{letter}: {click.format_filename(picture.name)}, {width}x{height}")
    same_size = a.pixels.shape == b.pixels.shape
    if same_size:
        click.echo(measure(a.pixels, b.pixels, tolerance))
    if same_size and diff is not None:
        write_png(diff, diff_picture(a.pixels, b.pixels, tolerance))
        click.echo(f"wrote {click.format_filename(diff)}")
    failure = judge(a.pixels, b.pixels, tolerance)
    if failure is None:
        click.echo("PASS: the pictures match")
        return Status.FINE
    if failure.slip:
        click.echo(f"about B: {failure.slip}")
    if report is not None:
        finish_report(report, [failure.save(report, f"{a.name} against {b.name}")], compared=1)
    click.echo("FAIL: the pictures differ" if same_size else "FAIL: the sizes differ")
    return Status.PICTURES_DIFFER
