"""Redraw the README's picture: `python -m tools.poster`."""

from PIL import Image

import rasterpipe
from tools.references import ROOT, SCENES

ROWS = (("arcade", "dahlia", "mountains"), ("planet", "rose-window", "iridescence"))
WIDTH, HEIGHT = 480, 270
SUPERSAMPLING = 3


def main() -> None:
    poster = Image.new("RGB", (WIDTH * len(ROWS[0]), HEIGHT * len(ROWS)))
    size = WIDTH * SUPERSAMPLING, HEIGHT * SUPERSAMPLING
    for row, names in enumerate(ROWS):
        for column, name in enumerate(names):
            picture = Image.fromarray(rasterpipe.render(SCENES[name], size=size))
            poster.paste(picture.reduce(SUPERSAMPLING), (column * WIDTH, row * HEIGHT))
    poster.save(ROOT / "docs" / "gallery.jpg", quality=90, subsampling=0)


if __name__ == "__main__":
    main()
