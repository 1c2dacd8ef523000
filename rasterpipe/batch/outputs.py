"""What to write and where: patterns such as `out/{name}-{frame}.png`. Cheap to import."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from rasterpipe.errors import InputError, suggest

FORMATS = ("png", "jpg", "jpeg", "webp", "gif", "mp4", "npy")
MOVIES = ("gif", "mp4")
OPAQUE = ("jpg", "jpeg", "mp4")
STANDARD_OUTPUT = "-"

_FIELD = re.compile(r"\{(\w+)(?::([^{}]*))?\}")
_WIDTH = re.compile(r"0?(\d?)d?")
_DIGITS = 4


@dataclass(frozen=True, slots=True)
class Output:
    """One kind of data ("color", "depth", "normals" or "ids") in one format."""

    kind: str
    format: str
    place: str
    """A pattern, a folder or "-"."""
    is_folder: bool = False
    quality: int | None = None

    @classmethod
    def parse(
        cls,
        kind: str,
        place: str,
        format: str | None = None,
        quality: int | None = None,
        *,
        bulk: bool = False,
    ) -> Self:
        """Check a place as the user wrote it. `format` serves where that has no ending."""
        fields = _fields(place)
        ending = Path(place).suffix[1:].lower()
        is_folder = place != STANDARD_OUTPUT and (
            place.endswith("/")
            or (ending not in FORMATS and os.path.isdir(place))
            or (bulk and not ending and not fields)
        )
        if is_folder or place == STANDARD_OUTPUT:
            ending = format or "png"
        if ending not in FORMATS:
            raise InputError(
                f"{place}: an output must end in .{', .'.join(FORMATS)}, or in / for a folder"
            )
        if bulk and not is_folder and "name" not in fields:
            raise InputError(
                f"{place}: several inputs cannot share one output; "
                "give a folder, or a pattern with {name}, such as out/{name}.png"
            )
        if quality is not None and not 1 <= quality <= 100:
            raise InputError(f"the quality must be from 1 to 100, not {quality}")
        if ending == "mp4":
            need("av", "video", f"{place}: MP4")
        return cls(kind, ending, place, is_folder, quality)

    @property
    def is_stream(self) -> bool:
        return self.place == STANDARD_OUTPUT

    @property
    def is_movie(self) -> bool:
        """Whether all frames go into one GIF or video."""
        return self.format in MOVIES and "frame" not in _fields(self.place)

    def paths(self, name: str, frames: int) -> list[Path]:
        """Return the file that each frame goes into."""
        pattern = self.place
        if self.is_folder:
            numbered = frames > 1 and not self.is_movie and "frame" not in _fields(pattern)
            kind = "" if self.kind == "color" else f"-{self.kind}"
            file = f"{{name}}{kind}{'-{frame}' if numbered else ''}.{self.format}"
            pattern = os.path.join(pattern, file)
        if "frame" in _fields(pattern):
            return [_fill(pattern, name, frame) for frame in range(frames)]
        if frames > 1 and not (self.is_movie or self.is_stream):
            raise InputError(
                f"{pattern}: {frames} frames do not fit in one picture; put {{frame}} in the "
                f"name, as in out/{{frame}}.{self.format}, or write a .gif or .mp4"
            )
        return [_fill(pattern, name, 0)] * frames


def need(module: str, extra: str, feature: str) -> None:
    """Say which extra to install, before any work is done."""
    from importlib.util import find_spec

    if find_spec(module) is None:
        raise InputError(f'{feature} needs an extra: pip install "rasterpipe[{extra}]"')


def _fields(pattern: str) -> set[str]:
    found = _FIELD.findall(pattern)
    for field, width in found:
        if field not in ("name", "frame"):
            raise InputError(f"{pattern}: unknown {{{field}}}{suggest(field, ('name', 'frame'))}")
        if width and (field == "name" or not _WIDTH.fullmatch(width)):
            raise InputError(f"{pattern}: only a number of digits may follow, as in {{frame:03}}")
    return {field for field, _ in found}


def _fill(pattern: str, name: str, frame: int) -> Path:
    def value(field: re.Match[str]) -> str:
        digits = int(field[2].rstrip("d") or 1) if field[2] else _DIGITS
        return name if field[1] == "name" else str(frame).zfill(digits)

    return Path(_FIELD.sub(value, pattern))
