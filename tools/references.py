"""Redraw the gallery's reference pictures on the newer llvmpipe.

python -m tools.references [SCENE_NAME...]
"""

import sys
from pathlib import Path

from PIL import Image

from rasterpipe import scene
from tools import mesa
from tools.drivers import open_context

ROOT = Path(__file__).resolve().parent.parent
SCENES = {path.stem: path for path in sorted((ROOT / "scenes").glob("*.toml"))}
FOLDER = ROOT / "tests" / "reference"
SIZE = (320, 180)


def main(names: list[str]) -> None:
    if unknown := set(names) - SCENES.keys():
        sys.exit(f"error: no such scene: {', '.join(sorted(unknown))}")
    try:
        ctx = open_context("new")
    except mesa.MesaMissing as error:
        sys.exit(f"error: {error}")
    print(f"{ctx.info['GL_RENDERER']}, {ctx.info['GL_VERSION']}")
    for name in names or SCENES:
        path = FOLDER / f"{name}.png"
        Image.fromarray(scene.draw(ctx, scene.load(SCENES[name], scene.Options(size=SIZE)))).save(
            path, optimize=True
        )
        print(f"wrote {path.relative_to(ROOT)}")


if __name__ == "__main__":
    main(sys.argv[1:])
