"""Between a scene's meshes and materials, and the studio's models."""

from dataclasses import replace
from typing import Any

import numpy as np

from rasterpipe.scene import maths, models, schema
from rasterpipe.scene.keys import Key
from rasterpipe.scene.meshes import Instances, Mesh
from rasterpipe.scene.models.model import (
    Image,
    Map,
    Material,
    Model,
    Node,
    Primitive,
    Sampler,
    Stage,
)
from rasterpipe.scene.models.plain import linear_colors, top_down
from rasterpipe.scene.models.surfaces import singles
from rasterpipe.scene.textures import Texture

_PLAIN = Material(metallic=0.0, roughness=0.5, double_sided=True)


def linear(color: Any) -> tuple[Any, ...]:
    """Return a scene's colour, which is sRGB, as light."""
    *levels, alpha = schema.rgba(color)
    return (*linear_colors(np.array([levels]) * 255)[0, :3].tolist(), alpha)


def map_of(texture: Texture, image: Image, repeat: tuple[float, float]) -> Map:
    """A model's v runs down, so `repeat` must scale it about the bottom edge."""
    settings, (across, up) = texture.settings, repeat
    mipmap = settings.filter if settings.mipmaps else None
    sampler = Sampler(settings.filter, settings.filter, mipmap, (settings.wrap, settings.wrap))
    return Map(image, sampler, transform=((across, 0.0, 0.0), (0.0, up, 1 - up)))


def model_of_mesh(mesh: Mesh, instances: Instances, key: Key) -> Model:
    """Return a model of one primitive, which holds every instance."""
    vertices, copies = mesh.attributes, instances.attributes
    count = len(vertices["in_position"])
    positions = vertices["in_position"] * copies["in_scale"][:, None] + copies["in_offset"][:, None]
    colors = (vertices["in_color"] * copies["in_tint"][:, None]).reshape(-1, 4)
    light = None
    if (colors != 1).any():
        light = linear_colors(colors[:, :3] * 255)
        light[:, 3] = colors[:, 3]
    firsts = np.arange(instances.count, dtype=np.uint32)[:, None] * np.uint32(count)
    primitive = Primitive(
        singles(positions.reshape(-1, 3)),
        (firsts + mesh.triangle_list()).ravel(),
        material=_PLAIN,
        normals=singles(np.tile(maths.normalize(vertices["in_normal"]), (instances.count, 1))),
        colors=light,
        uvs={0: top_down(np.tile(vertices["in_uv"], (instances.count, 1)))},
    )
    node = Node(primitives=(primitive,) if instances.count else ())
    return Model(key.file, (node,), (Stage("", (0,)),))


def mesh_of_model(model: Model, key: Key) -> Mesh:
    """Return the triangles of a model's first instant as one mesh, without their materials."""
    parts, indices, first = [], [], 0
    for placement in models.pose(model).placements:
        for source in placement.primitives:
            if source.mode != "triangles" or not source.count:
                continue
            posed = replace(models.deform(source, placement), material=_PLAIN)
            primitive = models.complete(posed)
            parts.append(_attributes(primitive, placement.matrix))
            count = len(primitive.positions)
            corners = np.arange(count) if primitive.indices is None else primitive.indices
            winding = -1 if maths.is_mirrored(placement.matrix[:3, :3]) else 1
            indices.append(corners.reshape(-1, 3)[:, ::winding].ravel() + first)
            first += count
    if not parts:
        raise key.error(f"{model.path} has no triangles")
    attributes = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return Mesh(attributes, np.concatenate(indices).astype(np.uint32))


def _attributes(primitive: Primitive, matrix: maths.Floats) -> dict[str, maths.Floats]:
    count, turn = len(primitive.positions), matrix[:3, :3]
    normals = maths.transformed(maths.normal_matrix(turn), primitive.normals)
    uvs = top_down(primitive.uvs[0]) if 0 in primitive.uvs else np.zeros((count, 2))
    colors = np.ones((count, 4))
    if primitive.colors is not None:
        levels = maths.srgb_table()
        colors[:] = primitive.colors
        colors[:, :3] = np.searchsorted((levels[1:] + levels[:-1]) / 2, colors[:, :3]) / 255
    return {
        "in_position": maths.transformed(turn, primitive.positions) + matrix[:3, 3],
        "in_normal": maths.normalize(normals),
        "in_uv": uvs.astype(np.float64),
        "in_color": colors,
    }
