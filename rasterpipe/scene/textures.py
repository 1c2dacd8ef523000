"""Textures as pixels and sampling state, from image files or built-in patterns."""

from dataclasses import dataclass

import numpy as np

from rasterpipe.images import Pixels, check_size, image_size, read_image
from rasterpipe.scene import schema
from rasterpipe.scene.budget import Budget
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.patterns import PATTERNS, SEEDED

_PATTERN_KEYS = ("pattern", "size", "cells", "colors", "seed")
_DEFAULT_SIZE = (256, 256)
_DEFAULT_CELLS = 8
_DEFAULT_COLORS: list[str | list[float]] = ["#f2f2f2", "#404040"]
_GREYS: list[str | list[float]] = ["#000000", "#ffffff"]
_SHADES = 4096


@dataclass(frozen=True, slots=True, eq=False)
class Texture:
    """`pixels` has the bottom row first, as OpenGL wants it."""

    pixels: Pixels
    settings: schema.Texture

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]


@dataclass(frozen=True, slots=True)
class Buffer:
    """The colours or the depths that a pass has drawn, as a texture."""

    name: str
    size: tuple[int, int]
    depth: bool = False


def build_texture(table: schema.Texture, key: Key, budget: Budget, finder: Finder) -> Texture:
    if table.file is not None:
        key.refuse(schema.given(table, *_PATTERN_KEYS), 'this cannot be used together with "file"')
        path = finder.find(table.file, key)
        with key.blamed():
            width, height = image_size(path)
        budget.spend(width * height, "texture pixels", key)
        with key.blamed():
            return Texture(read_image(path)[::-1], table)
    if table.pattern is None:
        raise key.error('a texture needs either "file" or "pattern"')
    if table.pattern not in SEEDED:
        key.refuse(schema.given(table, "seed"), f"this applies only to {', '.join(SEEDED)}")
    if table.pattern == "gradient":
        key.refuse(schema.given(table, "cells"), "this does not apply to a gradient")
    width, height = table.size or _DEFAULT_SIZE
    with (key / "size").blamed():
        check_size(width, height)
    budget.spend(width * height, "texture pixels", key)
    cells = table.cells or (width if table.pattern == "random" else _DEFAULT_CELLS)
    x, y = ((np.arange(side) + 0.5) * cells / side for side in (width, height))
    shades = PATTERNS[table.pattern](x[None, :], y[:, None], cells, table.seed or 0)
    steps = np.rint(np.asarray(shades, np.float64) * _SHADES).astype(np.uint16)
    palette = _palette(table.colors or (_GREYS if table.pattern == "random" else _DEFAULT_COLORS))
    return Texture(palette[np.broadcast_to(steps, (height, width))], table)


def _palette(colors: list[str | list[float]]) -> Pixels:
    """Return a ramp through evenly spaced colours, with an entry for each step of shade."""
    stops = np.array([schema.rgba(color) for color in colors])
    place = np.arange(_SHADES + 1) * (len(stops) - 1) / _SHADES
    below = np.minimum(place.astype(np.int64), len(stops) - 2)
    ramp = stops[below] + (stops[below + 1] - stops[below]) * (place - below)[:, None]
    palette: Pixels = np.rint(ramp * 255).astype(np.uint8)
    return palette
