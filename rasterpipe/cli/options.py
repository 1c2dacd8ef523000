"""Options and exit statuses that several subcommands share."""

import re
from collections.abc import Callable
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import click

from rasterpipe import settings

Command = TypeVar("Command", bound=Callable[..., Any])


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


def _parse_orbit(
    _: click.Context, __: click.Parameter, text: str | None
) -> tuple[float, float] | None:
    if text is None:
        return None
    try:
        azimuth, elevation = map(float, text.split(","))
    except ValueError:
        raise click.BadParameter(f'expected two angles, such as 30,20, not "{text}"') from None
    return azimuth, elevation


def _set_timeout(context: click.Context, _: click.Parameter, text: str | None) -> None:
    if text is not None:
        context.meta["timeout"] = limit = settings.seconds("--timeout", text.strip())
        context.find_root().with_resource(settings.time_limit(limit))


timeout_option = click.option(
    "--timeout",
    metavar="SECONDS",
    callback=_set_timeout,
    expose_value=False,
    help="Fail an input if one of its passes draws for longer than this.",
)

driver_option = click.option(
    "--driver",
    type=click.Choice(["rasterpipe", "system"]),
    default="rasterpipe",
    show_default=True,
    help="Whose OpenGL to use.",
)

# Each has the name of a field of `scene.Options`. Loading checks their values.
_SCENE_OPTIONS = (
    click.option("--size", metavar="WxH", callback=_parse_size, help="Size in pixels."),
    click.option("--samples", metavar="N", type=int, help="Samples a pixel; 1 is no smoothing."),
    click.option("--camera", metavar="NAME|N", help="Use one of the model's own cameras."),
    click.option(
        "--orbit", metavar="AZ,EL", callback=_parse_orbit, help="Look from these angles (degrees)."
    ),
    click.option("--zoom", metavar="FACTOR", type=float, help="Above 1 is closer."),
    click.option("--up", metavar="AXIS", help="The model's up axis: x, y, z, -x, -y or -z."),
    click.option("--background", metavar="COLOR", help="Such as '#203040', or transparent."),
    click.option("--environment", metavar="FILE", help="Light models with this panorama."),
    click.option("--time", metavar="SECONDS", type=float, help="The time of the first frame."),
    click.option("--frames", metavar="N", type=int, help="How many frames to draw."),
    click.option("--fps", metavar="RATE", type=float, help="Frames a second."),
    click.option("--turntable", is_flag=True, default=None, help="Go once around the model."),
    click.option("--set", metavar="KEY=VALUE", multiple=True, help="Set a scene key or uniform."),
    click.option("-I", "--include", metavar="FOLDER", multiple=True, help="Where #include looks."),
    click.option("-D", "--define", metavar="NAME[=VALUE]", multiple=True, help="Define a macro."),
    click.option("--root", metavar="FOLDER", help="Let inputs refer to files in this folder too."),
)


def scene_options(command: Command) -> Command:
    for option in reversed(_SCENE_OPTIONS):
        command = option(command)
    return command


def given(values: dict[str, Any]) -> dict[str, Any]:
    """Return the options that the user gave."""
    return {name: value for name, value in values.items() if value not in (None, ())}
