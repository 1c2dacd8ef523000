"""`rasterpipe compare`."""

from __future__ import annotations

import math
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe.cli.options import FILE, Status, given, png_name, scene_options

if TYPE_CHECKING:
    from rasterpipe.cli.pictures import Picture

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".tga")


@click.command()
@click.argument("first", metavar="INPUT | A.png", type=FILE)
@click.argument("second", metavar="[B.png]", type=FILE, required=False)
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
@scene_options
def compare(
    first: Path,
    second: Path | None,
    diff: Path | None,
    threshold: int | None,
    allowed_percent: float | None,
    **options: Any,
) -> Status:
    """Compare any input on rasterpipe and on the system's driver, or compare two pictures.

    Of several frames, all are compared and the worst is reported.
    """
    from rasterpipe.cli import pictures
    from rasterpipe.files import Protected

    limits = given({"threshold": threshold, "allowed_percent": allowed_percent})
    if math.isnan(allowed_percent or 0):
        raise click.UsageError("--allowed-percent must be a number from 0 to 100")
    if second is not None:
        for name in given(options):
            raise click.UsageError(f"--{name} applies to a scene, not to two pictures")
        if diff is not None:
            Protected([first, second]).check(diff)
        return _report(pictures.from_file(first), pictures.from_file(second), limits, diff)
    if first.suffix.lower() in PICTURE_SUFFIXES:
        raise click.UsageError("give a second picture to compare with, or a scene file")

    from rasterpipe import scene
    from rasterpipe.compare import Tolerance, measure
    from rasterpipe.scene import schema

    loaded = scene.load(first, scene.Options(**given(options)))
    for warning in loaded.warnings:
        click.echo(f"warning: {warning}", err=True)
    if diff is not None:
        Protected(loaded.inputs).check(diff)
    limits = schema.given(loaded.compare, "threshold", "allowed_percent") | limits

    def badness(pair: tuple[Picture, Picture]) -> tuple[int, int]:
        difference = measure(pair[0].pixels, pair[1].pixels, Tolerance(**limits))
        return difference.differing, difference.largest

    with closing(pictures.from_both_drivers(loaded)) as pairs:
        worst = max(pairs, key=badness)
    return _report(*worst, limits, diff)


def _report(a: Picture, b: Picture, limits: dict[str, Any], diff: Path | None) -> Status:
    from rasterpipe.compare import Tolerance, diff_picture, measure
    from rasterpipe.images import write_png

    for letter, picture in (("A", a), ("B", b)):
        height, width, _ = picture.pixels.shape
        click.echo(f"{letter}: {picture.name}, {width}x{height}")
    if a.pixels.shape != b.pixels.shape:
        click.echo("FAIL: the sizes differ")
        return Status.PICTURES_DIFFER
    tolerance = Tolerance(**limits)
    difference = measure(a.pixels, b.pixels, tolerance)
    click.echo(difference)
    if diff is not None:
        write_png(diff, diff_picture(a.pixels, b.pixels, tolerance))
        click.echo(f"wrote {click.format_filename(diff)}")
    click.echo("PASS: the pictures match" if difference.passed else "FAIL: the pictures differ")
    return Status.FINE if difference.passed else Status.PICTURES_DIFFER
