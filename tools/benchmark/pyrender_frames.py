"""Draw a model with pyrender: `PYTHON pyrender_frames.py MODEL FOLDER FRAMES WIDTH HEIGHT`.

pyrender pins old packages, so this runs in a virtual environment of its own, made with
`pip install pyrender "numpy<2" pillow`. It is pyrender at its quickest that still looks lit: three
directional lights, no shadows, its own 4x anti-aliasing, and PNGs at level 1 on other threads.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

FIELD_OF_VIEW = np.radians(30)


def main(model: str, folder: Path, frames: int, width: int, height: int) -> None:
    os.environ |= {"PYOPENGL_PLATFORM": "egl", "PYGLET_HEADLESS": "True"}
    import pyrender
    import trimesh
    from trimesh.transformations import euler_matrix, translation_matrix

    def around(azimuth: float, elevation: float) -> Any:
        return euler_matrix(-np.radians(elevation), np.radians(azimuth), 0)

    scene = pyrender.Scene.from_trimesh_scene(
        trimesh.load(model, force="scene", process=False), ambient_light=[0.3] * 3
    )
    for angles in ((40, 45), (-60, 20), (180, 30)):
        scene.add(pyrender.DirectionalLight(intensity=2.0), pose=around(*angles))
    radius = scene.scale / 2
    centre = translation_matrix(scene.centroid)
    back = translation_matrix([0, 0, radius / np.sin(FIELD_OF_VIEW / 2)])
    camera = scene.add(pyrender.PerspectiveCamera(FIELD_OF_VIEW, radius, 8 * radius))
    renderer = pyrender.OffscreenRenderer(width, height)
    with ThreadPoolExecutor(2) as encoders:
        for frame in range(frames):
            scene.set_pose(camera, centre @ around(30 + 360 * frame / frames, 20) @ back)
            color, _ = renderer.render(scene)
            encoders.submit(Image.fromarray(color).save, folder / f"{frame}.png", compress_level=1)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), *map(int, sys.argv[3:]))
