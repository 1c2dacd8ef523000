"""Options and exit statuses that several subcommands share."""

import re
from enum import IntEnum
from pathlib import Path

import click


class Status(IntEnum):
    FINE = 0
    PICTURES_DIFFER = 1
    BAD_INPUT = 2
    FAULT = 3
    INTERRUPTED = 130


# Files are checked where they are opened, which can say more about what is wrong.
FILE = click.Path(path_type=Path, readable=False)


def _parse_size(_: click.Context, __: click.Parameter, text: str | None) -> tuple[int, int] | None:
    if text is None:
        return None
    if match := re.fullmatch(r"\s*(\d{1,9})\s*[xX\u00d7]\s*(\d{1,9})\s*", text):
        return int(match[1]), int(match[2])
    raise click.BadParameter(f'expected WIDTHxHEIGHT, such as 1280x720, not "{text}"')


def png_name(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    if path is not None and path.suffix.lower() != ".png":
        raise click.BadParameter(f'only PNG is written, so "{path}" must end in .png')
    return path


size_option = click.option(
    "--size", metavar="WxH", callback=_parse_size, help="Size in pixels, in place of the scene's."
)
driver_option = click.option(
    "--driver",
    type=click.Choice(["rasterpipe", "system"]),
    default="rasterpipe",
    show_default=True,
    help="Whose OpenGL to use.",
)
