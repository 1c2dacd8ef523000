"""Small files to draw, and ways to look at the result."""

from pathlib import Path

import numpy as np
import pytest

import rasterpipe

RED, GREEN, BLUE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255)
BLACK, WHITE = (0, 0, 0, 255), (255, 255, 255, 255)

# The picture spans -1 to 1 each way.
FLAT = 'camera = { projection = "orthographic", position = [0, 0, 5], height = 2 }\n'
ON_BLACK = FLAT + 'background = "#000"\n'

TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_sky(name):
    """Write a Radiance panorama that is blue above and red below."""
    rows = bytes([20, 20, 200, 128]) * 8 + bytes([200, 20, 20, 128]) * 8
    Path(name).write_bytes(b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 4 +X 4\n" + rows)
    return Path(name)


def refusal(path, **options):
    with pytest.raises(rasterpipe.InputError) as caught:
        rasterpipe.render(path, **{"size": (4, 4)} | options)
    return str(caught.value)


def quarters(pixels):
    """Return a pixel from the top left, the top right, the bottom left and the bottom right."""
    return [tuple(pixels[y, x]) for y in (3, 12) for x in (3, 12)]


def only_color(pixels):
    (color,) = np.unique(pixels.reshape(-1, 4), axis=0)
    return tuple(color)
