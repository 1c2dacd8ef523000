"""Redraw the README's picture: `python -m tools.poster MODELS`.

MODELS is a folder with WaterBottle and MetalRoughSpheresNoTextures, from Khronos's glTF samples.
"""

import sys
from pathlib import Path

from PIL import Image

import rasterpipe
from tools.references import ROOT, SCENES

MODELS = ("WaterBottle", "MetalRoughSpheresNoTextures")
SHOWN = ("still-life", "dunes", "comets", "arcade", "planet", "dahlia", "mountains")
COLUMNS = 3
WIDTH, HEIGHT = 480, 270
SUPERSAMPLING = 3


def main(folder: Path) -> None:
    paths = [next(folder.rglob(f"{name}.gl*")) for name in MODELS]
    paths += [SCENES[name] for name in SHOWN]
    poster = Image.new("RGB", (WIDTH * COLUMNS, HEIGHT * len(paths) // COLUMNS))
    size = WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING
    for number, path in enumerate(paths):
        row, column = divmod(number, COLUMNS)
        picture = Image.fromarray(rasterpipe.render(path, size=size))
        poster.paste(picture.reduce(SUPERSAMPLING), (column * WIDTH, row * HEIGHT))
    poster.save(ROOT / "docs" / "gallery.jpg", quality=90, subsampling=0)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
