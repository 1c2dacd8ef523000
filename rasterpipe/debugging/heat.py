"""Heatmaps: how many fragments are shaded at each pixel, and how much work their shaders do."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
from numpy.typing import NDArray

from rasterpipe.debugging.names import framebuffer_name
from rasterpipe.debugging.session import Observer
from rasterpipe.errors import InputError, suggest

if TYPE_CHECKING:
    from rasterpipe.debugging.draws import Draw
    from rasterpipe.images import Pixels

Heat: TypeAlias = NDArray[np.float64]
Size: TypeAlias = tuple[int, int]

# In the order of a pixel's counts in the log.
UNITS = {"overdraw": "fragments shaded", "cost": "shader operations"}

# From cold to hot, each lighter than the last, so that the order shows in grey too.
_RAMP = [(0, 0, 0), (40, 24, 130), (150, 36, 130), (230, 90, 50), (250, 185, 40), (255, 255, 220)]
_SCALE_HEIGHT, _LEAST_WIDTH, _MARGIN = 48, 240, 8


def has_shape_of(size: Size, picture: Size) -> bool:
    """Return whether it is the picture scaled, to within a pixel's rounding."""
    return abs(size[0] * picture[1] - size[1] * picture[0]) < max(*picture, *size)


class Meter(Observer):
    """`wanted` is given a framebuffer's name and size."""

    def __init__(self, wanted: Callable[[str, Size], bool]) -> None:
        self._wanted = wanted
        self._counts: dict[Size, NDArray[np.uint32]] = {}  # The last drawn to comes last.

    def before(self, draw: Draw) -> None:
        size = width, height = draw.target.width, draw.target.height
        name = framebuffer_name(draw.ctx.images.draw_framebuffer)
        if draw.target.surfaces and self._wanted(name, size):
            counts = self._counts.pop(size, None)
            if counts is None:
                counts = np.zeros((height, width, len(UNITS)), np.uint32)
            self._counts[size] = counts
            draw.probe, draw.log = "cost", counts.ctypes.data

    def heat(self, kind: str, picture: Size | None) -> Heat:
        """Work in a smaller or larger framebuffer is shared among the pixels that it stands for."""
        if kind not in UNITS:
            raise InputError(f'unknown heatmap "{kind}"{suggest(str(kind), UNITS)}')
        if picture is None and not self._counts:
            raise InputError("nothing was drawn, so there is no heatmap")
        picture = picture or list(self._counts)[-1]
        total = np.zeros(picture[::-1])
        for size, counts in self._counts.items():
            if has_shape_of(size, picture):
                values = counts[::-1, :, list(UNITS).index(kind)].astype(np.float64)
                total += _spread(_spread(values, picture[1]).T, picture[0]).T
        return total


def _spread(values: Heat, rows: int) -> Heat:
    """Change the number of rows, keeping the sum."""
    whole, part = np.divmod(np.arange(rows + 1) * len(values), rows)
    padded = np.pad(values, ((0, 1), (0, 0)))
    sums = np.cumsum(padded, axis=0) - padded
    return np.diff(sums[whole] + padded[whole] * (part / rows)[:, None], axis=0)


def _colored(levels: Heat) -> Pixels:
    stops = np.linspace(0, 1, len(_RAMP))
    channels = [np.interp(levels, stops, channel) for channel in zip(*_RAMP, strict=True)]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def heat_picture(heat: Heat, kind: str) -> Pixels:
    """Return RGBA pixels: the map, where it is in the picture, with its scale beneath."""
    from PIL import Image, ImageDraw

    (height, width), top = heat.shape, max(int(np.ceil(heat.max())), 1)
    picture = Image.new("RGBA", (max(width, _LEAST_WIDTH), height + _SCALE_HEIGHT), "#303030")
    picture.paste(Image.fromarray(_colored(heat / top)))
    length, pen = picture.width - 2 * _MARGIN, ImageDraw.Draw(picture)
    stepped = top <= 8  # Then each number gets a patch of its own colour.
    levels = np.arange(length) * (top + 1) // length / top if stepped else np.linspace(0, 1, length)
    picture.paste(Image.fromarray(_colored(np.tile(levels, (10, 1)))), (_MARGIN, height + 20))
    pen.text((_MARGIN, height + 4), f"{UNITS[kind]} per pixel", "white")
    for value in range(top + 1) if stepped else [round(top * n / 4) for n in range(5)]:
        share, text = (value + 0.5) / (top + 1) if stepped else value / top, f"{value:,}"
        left = _MARGIN + share * (length - pen.textlength(text))
        pen.text((left, height + 33), text, "white")
    return np.array(picture)
