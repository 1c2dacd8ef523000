"""PLY meshes, edges and point clouds."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.model import Map, Model, Primitive, Singles
from rasterpipe.scene.models.plain import (
    GREY,
    WHITE,
    decoded,
    finite,
    linear_colors,
    local,
    optional_picture,
    plain_model,
    top_down,
)
from rasterpipe.scene.models.ply_tables import Lists, Table, read_tables
from rasterpipe.scene.models.polygons import triangulate
from rasterpipe.scene.models.source import Source
from rasterpipe.scene.models.surfaces import compacted, repaired, singles, unindexed

_COLORS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UVS = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")


def read(data: bytes, source: Source) -> Model:
    tables, textures = read_tables(data)
    vertices = tables.get("vertex", Table(0, {}, {}, {}))
    stored = _columns(vertices, "x y z", kind=np.float64)
    if stored is None:
        raise InputError('it has no element "vertex" with the properties x, y and z')
    positions, origin = local(stored)
    normals, uvs = _columns(vertices, "nx ny nz"), _columns(vertices, *_UVS)
    colors = _colors(vertices)
    cloud = Primitive(
        positions,
        mode="points",
        material=GREY if colors is None else WHITE,
        normals=normals,
        colors=colors,
        uvs={} if uvs is None else {0: top_down(finite(uvs, "texture coordinate"))},
    )
    filled = {name: table for name, table in tables.items() if table.count}
    if "tristrips" in filled:
        raise InputError('the element "tristrips" is not supported; save it with faces')
    if "face" in filled:
        part = _textured(_faces(cloud, filled["face"], source), textures, source)
    elif "edge" in filled:
        ends = _columns(filled["edge"], "vertex1 vertex2", kind=np.float64)
        if ends is None:
            raise InputError('the element "edge" lacks vertex1 and vertex2')
        part = replace(cloud, mode="lines", indices=_checked(ends.ravel(), positions), normals=None)
    else:
        # Scanners mark a miss with NaN, and their colours already hold the light.
        hits = np.flatnonzero(np.isfinite(positions).all(axis=1)).astype(np.uint32)
        part = unindexed(replace(cloud, indices=hits, normals=normals if colors is None else None))
    part = compacted(part)
    finite(part.positions, "vertex")
    return plain_model({source.path.stem: [repaired(part)] if part.count else []}, origin, source)


def _columns(table: Table, *spellings: str, kind: Any = np.float32) -> Any:
    for names in map(str.split, spellings):
        if all(name in table.scalars for name in names):
            return np.column_stack([table.scalars[name] for name in names]).astype(kind, copy=False)
    return None


def _colors(table: Table) -> Singles | None:
    values = _columns(table, *_COLORS)
    if values is None:
        return None
    kind = next(table.types[name] for name in ("red", "diffuse_red", "r") if name in table.types)
    largest = values.max(initial=0)
    if kind.kind == "f" and largest <= 1:
        return linear_colors(values * 255)
    return linear_colors(values / 257 if kind.itemsize == 2 and largest > 255 else values)


def _checked(indices: Any, positions: Singles) -> Any:
    wrong = ~((indices >= 0) & (indices < len(positions)))
    if wrong.any():
        index = indices[wrong.argmax()]
        raise InputError(f"vertex {index:,.0f} does not exist: there are {len(positions):,}")
    return indices.astype(np.uint32)


def _faces(cloud: Primitive, faces: Table, source: Source) -> Primitive:
    lists: Mapping[str, Lists] = faces.lists
    corners = lists.get("vertex_indices") or lists.get("vertex_index")
    if corners is None:
        raise InputError('the element "face" lacks the list vertex_indices')
    indices = _checked(corners.values, cloud.positions)
    places = triangulate(cloud.positions, indices, corners.sizes, source)
    mesh = replace(cloud, mode="triangles", indices=indices[places])
    if cloud.colors is None and (colors := _colors(faces)) is not None:
        colors = np.repeat(colors, corners.sizes, axis=0)[places]
        mesh = replace(unindexed(mesh), colors=colors, material=WHITE)
    if "texcoord" in lists and np.array_equal(lists["texcoord"].sizes, 2 * corners.sizes):
        uvs = finite(lists["texcoord"].values.reshape(-1, 2), "texture coordinate")
        mesh = replace(unindexed(mesh), uvs={0: top_down(singles(uvs[places]))})
    return mesh


def _textured(mesh: Primitive, textures: list[str], source: Source) -> Primitive:
    """Apply the picture that MeshLab names in a comment."""
    if len(textures) > 1:
        source.warn("its textures are left out, as only one in a PLY file is supported")
    elif textures and mesh.uvs and (picture := optional_picture(textures[0], source)):
        return replace(mesh, material=replace(WHITE, base_color_map=Map(decoded(picture, source))))
    return mesh
