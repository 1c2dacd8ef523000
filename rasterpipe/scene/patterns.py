"""The built-in texture patterns. Each maps a place, counted in cells, to a shade from 0 to 1.

`x` is a row and `y` a column. All but the gradient tile, given an even number of cells.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rasterpipe.scene.maths import Floats

_NOISE_OCTAVES = 5


def checker(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    return (np.floor(x) + np.floor(y)) % 2


def stripes(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    return np.floor(x) % 2


def grid(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    return np.minimum(_from_border(x), _from_border(y)) < 1 / 32


def dots(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    dx, dy = x % 1 - 0.5, y % 1 - 0.5
    return np.clip((0.32 - np.sqrt(dx * dx + dy * dy)) * 32, 0, 1)


def bricks(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    """Mortar has shade 0, and each brick its own shade from 0.6 to 1."""
    course = np.floor(2 * y)
    x = x + course % 2 / 2
    mortar = np.minimum(_from_border(x), _from_border(2 * y) / 2) < 1 / 32
    return np.where(mortar, 0, 0.6 + 0.4 * _random(np.floor(x) % cells, course, seed))


def noise(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    """Value noise in several octaves, stretched to fill the range."""
    total: Any = 0.0
    for octave in range(_NOISE_OCTAVES):
        times = 1 << octave
        total = total + _value_noise(x * times, y * times, cells * times, seed + octave) / times
    return (total - total.min()) / (np.ptp(total) or 1.0)


def random(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    """An unrelated shade in each cell."""
    return _random(np.floor(x) % cells, np.floor(y) % cells, seed)


def gradient(x: Floats, y: Floats, cells: int, seed: int) -> Any:
    return x / cells


PATTERNS: dict[str, Callable[[Floats, Floats, int, int], Any]] = {
    pattern.__name__: pattern
    for pattern in (checker, grid, stripes, dots, bricks, noise, random, gradient)
}
SEEDED = ("bricks", "noise", "random")


def _from_border(x: Floats) -> Any:
    return np.abs(x - np.rint(x))


def _random(x: Any, y: Any, seed: int) -> Any:
    """Hash whole numbers to [0, 1). NumPy's generators do not promise to keep their streams."""
    h = x.astype(np.uint32) * np.uint32(0x9E3779B1) + y.astype(np.uint32) * np.uint32(0x7FEB352D)
    h = h + np.uint32(seed * 0x632BE5AB % 2**32)
    for shift in (16, 13, 16):
        h = (h ^ (h >> np.uint32(shift))) * np.uint32(0x2C1B3C6D)
    return h / 2**32


def _value_noise(x: Floats, y: Floats, period: int, seed: int) -> Any:
    left, bottom = np.floor(x), np.floor(y)
    s, t = (f * f * (3 - 2 * f) for f in (x - left, y - bottom))

    def along(row: Any) -> Any:
        a, b = (_random((left + step) % period, row % period, seed) for step in (0, 1))
        return a + (b - a) * s

    # Interpolate each row of the lattice once, however many rows of pixels share it.
    rows, shared = np.unique(bottom.ravel(), return_inverse=True)
    low, high = (along(rows[:, None] + step)[shared] for step in (0, 1))
    return low + (high - low) * t
