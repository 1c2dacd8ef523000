"""Named pictures in pairs, from the frames of two files."""

from collections.abc import Generator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from rasterpipe.images import Pixels, read_frames


@dataclass(frozen=True, slots=True)
class Picture:
    name: str
    pixels: Pixels


class FrameCountsDiffer(Exception):
    """One of two files is a longer animation than the other."""


def from_files(first: Path, second: Path) -> Generator[tuple[Picture, Picture], None, None]:
    """Pair the frames of two files; most have only one."""
    names = str(first), str(second)
    for frame, (a, b) in enumerate(zip_longest(read_frames(first), read_frames(second))):
        if a is None or b is None:
            raise FrameCountsDiffer(f"{names[b is None]} has no frame {frame}, but the other does")
        which = f", frame {frame}" * (frame > 0)
        yield Picture(names[0] + which, a), Picture(names[1] + which, b)
