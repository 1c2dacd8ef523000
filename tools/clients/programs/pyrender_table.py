"""pyrender: metal, plastic and glass on a wooden table, with two lights that cast shadows."""

from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import pyrender
import trimesh
from trimesh.transformations import translation_matrix

from . import shapes


def table() -> Any:
    vertices, corners = shapes.land(6, 0, 1)
    wood = pyrender.MetallicRoughnessMaterial(
        baseColorTexture=shapes.planks(512), metallicFactor=0.0, roughnessFactor=0.7
    )
    top = pyrender.Primitive(
        vertices[:, :3],
        vertices[:, 3:6],
        texcoord_0=vertices[:, 6:],
        indices=corners,
        material=wood,
    )
    return pyrender.Mesh([top])


def ornament(number: int) -> Any:
    shape = (
        trimesh.creation.icosphere(4, 0.4),
        trimesh.creation.box((0.6, 0.8, 0.6)),
        trimesh.creation.torus(0.28, 0.12, 64, 32),
    )[number % 3]
    glass = number == 7
    material = pyrender.MetallicRoughnessMaterial(
        baseColorFactor=[*(0.55 + 0.4 * np.cos(number + np.arange(3) * 2.1)), 0.5 if glass else 1],
        metallicFactor=0.8 * (number % 2),
        roughnessFactor=0.3 + 0.05 * number,
        alphaMode="BLEND" if glass else "OPAQUE",
    )
    return pyrender.Mesh.from_trimesh(shape, material, smooth=number % 3 != 1)


def pose(eye: Any) -> Any:
    return np.linalg.inv(shapes.look_at(eye))


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    scene = pyrender.Scene(bg_color=[0.1, 0.12, 0.16, 1], ambient_light=[0.08] * 3)
    scene.add(table())
    for number in range(9):
        row, column = divmod(number, 3)
        place = (1.4 * (row - 1), 0.4, 1.4 * ((column + row) % 3 - 1))
        scene.add(ornament(number), pose=translation_matrix(place))
    scene.add(pyrender.DirectionalLight(intensity=2.0), pose=pose((-3, 5, 2)))
    spot = pyrender.SpotLight([1, 0.8, 0.6], 40.0, innerConeAngle=0.3, outerConeAngle=0.6)
    scene.add(spot, pose=pose((3, 4, -2)))
    scene.add(pyrender.PointLight([0.5, 0.6, 1], 4.0), pose=translation_matrix((0, 2, 2)))
    camera = scene.add(pyrender.PerspectiveCamera(np.radians(45)))
    renderer = pyrender.OffscreenRenderer(width, height)
    flags = pyrender.RenderFlags.SHADOWS_DIRECTIONAL | pyrender.RenderFlags.SHADOWS_SPOT
    try:
        for frame in count():
            scene.set_pose(camera, pose(shapes.orbit(frame, 4.6, 3.4)))
            color, depth = renderer.render(scene, flags)
            yield {"color": color, "depth": depth}
    finally:
        renderer.delete()
