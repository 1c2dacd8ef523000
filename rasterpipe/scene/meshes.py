"""Meshes and instances as arrays, named as a vertex shader's inputs."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from rasterpipe.scene import schema
from rasterpipe.scene.budget import Budget
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.maths import Floats, cross, normalize
from rasterpipe.scene.shapes import SHAPES, Indices

WHITE = (1.0, 1.0, 1.0, 1.0)

_SHAPE_KEYS = ("segments", "thickness")
_DATA_KEYS = ("positions", "normals", "uvs", "colors", "attributes", "indices", "mode")


@dataclass(frozen=True, slots=True, eq=False)
class Mesh:
    """`attributes` have one row per vertex. A `screen` mesh is in clip space already."""

    attributes: dict[str, Floats]
    indices: Indices | None
    mode: schema.Mode = "triangles"
    screen: bool = False

    @property
    def corners(self) -> int:
        return len(self.attributes["in_position"] if self.indices is None else self.indices)

    @property
    def triangles(self) -> int:
        return self.corners // 3 if self.mode == "triangles" else self.corners - 2

    def triangle_list(self) -> Indices:
        """Return three indices a triangle, whatever the mode."""
        corners = np.arange(self.corners, dtype=np.uint32) if self.indices is None else self.indices
        return _as_triangles(corners, self.mode).ravel()


@dataclass(frozen=True, slots=True, eq=False)
class Instances:
    """`attributes` have one row per instance; `varied` tells whether a standard one is set."""

    count: int
    attributes: dict[str, Floats]
    varied: bool


def build_mesh(table: schema.Mesh, key: Key, budget: Budget, finder: Finder) -> Mesh:
    if table.file is not None:
        others = schema.given(table, "shape", *_SHAPE_KEYS, *_DATA_KEYS)
        key.refuse(others, 'this cannot be used together with "file"')
        from rasterpipe.scene.conversions import mesh_of_model

        return mesh_of_model(finder.model(table.file, key), key)
    if table.shape is not None:
        key.refuse(schema.given(table, *_DATA_KEYS), 'this cannot be used together with "shape"')
        return _built_in(table.shape, schema.given(table, *_SHAPE_KEYS), key, budget)
    if table.positions is None:
        raise key.error('a mesh needs "shape", "file" or "positions"')
    key.refuse(schema.given(table, *_SHAPE_KEYS), 'this applies only to a "shape"')
    return _inline(table, table.positions, key)


def build_instances(table: int | schema.Instances, key: Key, budget: Budget) -> Instances:
    if isinstance(table, int):
        table = schema.Instances(count=table)
    lists = [table.offsets, table.scales, table.colors, *table.attributes.values()]
    count = table.count
    if count is None:
        count = next((len(rows) for rows in lists if rows is not None), 1)
    budget.spend(count, "instances", key)
    rows = _RowReader(count, "instance")
    attributes = {
        "in_offset": rows.read(table.offsets, key / "offsets", (0.0, 0.0, 0.0)),
        "in_scale": rows.read(table.scales, key / "scales", (1.0,)),
        "in_tint": rows.read_colors(table.colors, key / "colors"),
        **rows.read_named(table.attributes, key / "attributes"),
    }
    return Instances(count, attributes, varied=any(rows is not None for rows in lists))


def _built_in(name: str, options: dict[str, Any], key: Key, budget: Budget) -> Mesh:
    accepted = inspect.signature(SHAPES[name]).parameters
    key.refuse(options.keys() - accepted.keys(), f"this does not apply to a {name}")
    if "segments" in accepted:
        segments = options.get("segments", accepted["segments"].default)
        across, along = options["segments"] = (
            (segments, segments) if isinstance(segments, int) else segments
        )
        if name == "cube" and across != along:
            raise (key / "segments").error("a cube takes one number, so that its faces' edges meet")
        faces = 6 if name == "cube" else 1
        budget.spend(2 * across * along * faces, "triangles in built-in shapes", key)
    shape = SHAPES[name](**options)
    attributes = {
        "in_position": shape.positions,
        "in_normal": shape.normals,
        "in_uv": shape.uvs,
        "in_color": np.broadcast_to(WHITE, (len(shape.positions), 4)),
    }
    return Mesh(attributes, shape.indices, screen=name == "screen")


def _inline(table: schema.Mesh, points: list[list[float]], key: Key) -> Mesh:
    positions = np.array([(*point, 0.0)[:3] for point in points])
    mode = table.mode or "triangles"
    indices = None
    if table.indices is not None:
        indices = _read_indices(table.indices, len(positions), key / "indices")
    corners = np.arange(len(positions), dtype=np.uint32) if indices is None else indices
    if len(corners) < 3 or (mode == "triangles" and len(corners) % 3):
        needed = "3, or a multiple of 3" if mode == "triangles" else "at least 3"
        at = key / ("positions" if indices is None else "indices")
        raise at.error(f'the mode "{mode}" needs {needed}, but there are {len(corners)}')
    rows = _RowReader(len(positions), "position")
    attributes = {
        "in_position": positions,
        "in_normal": (
            _smooth_normals(positions, _as_triangles(corners, mode))
            if table.normals is None
            else rows.read(table.normals, key / "normals")
        ),
        "in_uv": rows.read(table.uvs, key / "uvs", (0.0, 0.0)),
        "in_color": rows.read_colors(table.colors, key / "colors"),
        **rows.read_named(table.attributes or {}, key / "attributes"),
    }
    return Mesh(attributes, indices, mode)


def _read_indices(entries: list[int | list[int]], vertices: int, key: Key) -> Indices:
    indices: list[int] = []
    for place, entry in enumerate(entries):
        group = (entry,) if isinstance(entry, int) else entry
        if max(group) >= vertices:
            problem = f"there is no vertex {max(group)}: the {vertices} positions count from 0"
            raise (key / place).error(problem)
        indices.extend(group)
    return np.array(indices, np.uint32)


def _as_triangles(corners: Indices, mode: schema.Mode) -> Indices:
    """Return three corners a row, each row with the winding that OpenGL gives it."""
    if mode == "triangles":
        return corners.reshape(-1, 3)
    triangles = np.stack([corners[:-2], corners[1:-1], corners[2:]], axis=1)
    if mode == "triangle_fan":
        triangles[:, 0] = corners[0]
    else:
        triangles[1::2] = triangles[1::2, [1, 0, 2]]
    return triangles


def _smooth_normals(positions: Floats, triangles: Indices) -> Floats:
    """Average the faces around each vertex, weighted by area."""
    a, b, c = (positions[triangles[:, corner]] for corner in range(3))
    normals = np.zeros_like(positions)
    np.add.at(normals, triangles, cross(b - a, c - a)[:, None, :])
    return normalize(normals)


@dataclass(frozen=True, slots=True)
class _RowReader:
    """Turns lists into arrays, checking that each has one entry per vertex or instance."""

    count: int
    noun: str

    def read(self, rows: list[Any] | None, key: Key, default: tuple[float, ...] = ()) -> Floats:
        if rows is None:
            return np.broadcast_to(default, (self.count, len(default)))
        if len(rows) != self.count:
            raise key.error(f"expected one entry per {self.noun}: {self.count}, not {len(rows)}")
        rows = [[row] if isinstance(row, float) else row for row in rows]
        width = len(rows[0]) if rows else 1
        for place, row in enumerate(rows):
            if len(row) != width:
                raise (key / place).error(
                    f"expected as many numbers as in the first entry: {width}"
                )
        return np.array(rows, np.float64).reshape(self.count, width)

    def read_colors(self, colors: list[Any] | None, key: Key) -> Floats:
        return self.read(colors and [schema.rgba(color) for color in colors], key, WHITE)

    def read_named(self, lists: dict[str, list[Any]], key: Key) -> dict[str, Floats]:
        return {name: self.read(rows, key / name) for name, rows in lists.items()}
