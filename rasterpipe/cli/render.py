"""`rasterpipe render`."""

from pathlib import Path

import click

from rasterpipe.cli.options import FILE, driver_option, png_name, size_option


@click.command()
@click.argument("path", metavar="SCENE", type=FILE)
@click.option(
    "-o",
    "--output",
    metavar="OUT.png",
    type=FILE,
    callback=png_name,
    help="Where to write. The default is the scene's name with .png, in the current folder.",
)
@size_option
@driver_option
def render(path: Path, output: Path | None, size: tuple[int, int] | None, driver: str) -> None:
    """Draw a TOML scene to a PNG file."""
    from rasterpipe import contexts, files, images, scene

    loaded = scene.load(path, size)
    output = output or Path(f"{path.stem}.png")
    files.check_output(output, loaded.inputs)
    with contexts.opened(driver) as ctx:
        pixels = scene.draw(ctx, loaded)
    images.write_png(output, pixels)
    click.echo(f"wrote {click.format_filename(output)} ({loaded.size[0]}x{loaded.size[1]})")
