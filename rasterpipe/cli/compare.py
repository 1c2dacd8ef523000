"""`rasterpipe compare`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rasterpipe.cli.options import FILE, Status, png_name, size_option

if TYPE_CHECKING:
    from rasterpipe.cli.pictures import Picture

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".tga")


@click.command()
@click.argument("first", metavar="SCENE | A.png", type=FILE)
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
@size_option
def compare(
    first: Path,
    second: Path | None,
    diff: Path | None,
    size: tuple[int, int] | None,
    **options: Any,
) -> Status:
    """Compare a scene on rasterpipe and on the system's driver, or compare two pictures."""
    from rasterpipe import files
    from rasterpipe.cli import pictures

    tolerance = {name: value for name, value in options.items() if value is not None}
    if math.isnan(tolerance.get("allowed_percent", 0)):
        raise click.UsageError("--allowed-percent must be a number from 0 to 100")
    if second is not None:
        if size is not None:
            raise click.UsageError("--size applies to a scene, not to two pictures")
        if diff is not None:
            files.check_output(diff, [first, second])
        return _report(pictures.from_file(first), pictures.from_file(second), tolerance, diff)
    if first.suffix.lower() in PICTURE_SUFFIXES:
        raise click.UsageError("give a second picture to compare with, or a scene file")

    from rasterpipe import scene
    from rasterpipe.scene.schema import given

    loaded = scene.load(first, size)
    if diff is not None:
        files.check_output(diff, loaded.inputs)
    tolerance = given(loaded.compare, "threshold", "allowed_percent") | tolerance
    return _report(*pictures.from_both_drivers(loaded), tolerance, diff)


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
