"""Primitives: their attributes, morph targets and ways of joining vertices."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.gltf import schema
from rasterpipe.scene.models.gltf.buffers import NUMBERS, Buffers
from rasterpipe.scene.models.gltf.draco import decompress
from rasterpipe.scene.models.model import (
    CORNERS,
    Indices,
    Material,
    Mode,
    Primitive,
    Singles,
    Target,
)
from rasterpipe.scene.models.source import each, within
from rasterpipe.scene.models.surfaces import repaired, singles, used_vertices

_MODES: list[Mode] = ["points", "lines", "lines", "lines", "triangles", "triangles", "triangles"]
_LINE_LOOP, _LINE_STRIP, _TRIANGLE_STRIP, _TRIANGLE_FAN = 2, 3, 5, 6


@dataclass(frozen=True, slots=True)
class _Attributes:
    """Accessors by semantic. Each has `count` elements, of which `rows` (or all) are wanted."""

    accessors: Mapping[str, int]
    buffers: Buffers
    count: int
    rows: Indices | None

    def read(self, name: str, reader: Callable[..., Any], *types: str) -> Any:
        if name not in self.accessors:
            return None
        with within(name):
            values = reader(self.accessors[name], *types)
            if len(values) != self.count:
                raise InputError(f"it has {len(values):,} elements for {self.count:,} vertices")
            values = values if self.rows is None else values.take(self.rows, axis=0)
            self.buffers.source.spend(values.size, NUMBERS)
        return values

    def finite(self, name: str, *types: str) -> Any:
        return self.read(name, self.buffers.finite, *types)

    def floats(self, name: str, *types: str) -> Any:
        return self.read(name, self.buffers.floats, *types)


def read_primitive(
    primitive: schema.Primitive, material: Material, buffers: Buffers
) -> Primitive | None:
    """Return None if there is nothing to draw."""
    if "POSITION" not in primitive.attributes:
        return None
    faces = decompress(primitive, buffers)
    with within("POSITION"):
        vertices = len(buffers.finite(primitive.attributes["POSITION"], "VEC3"))
    with within("indices"):
        rows, indices = used_vertices(_indices(primitive, faces, vertices, buffers), vertices)
    attributes = _Attributes(primitive.attributes, buffers, vertices, rows)
    positions = attributes.finite("POSITION", "VEC3")
    if not len(positions):
        return None

    uvs = _texture_coordinates(attributes, material, len(positions))
    normals = attributes.floats("NORMAL", "VEC3")
    colors = attributes.finite("COLOR_0", "VEC3", "VEC4")
    if colors is not None and colors.shape[1] == 3:
        colors = np.pad(colors, ((0, 0), (0, 1)), constant_values=1)
    joints, weights = _influences(attributes)
    whole = Primitive(
        positions,
        indices,
        "triangles" if faces is not None else _MODES[primitive.mode],
        material,
        normals,
        None if normals is None else attributes.floats("TANGENT", "VEC4"),
        colors,
        uvs,
        joints,
        weights,
        each(
            "targets", primitive.targets, lambda t: _target(replace(attributes, accessors=t), uvs)
        ),
    )
    return repaired(whole)


def _texture_coordinates(
    attributes: _Attributes, material: Material, vertices: int
) -> dict[int, Singles]:
    """Return the sets that the material uses, and the first, for a material that is given later."""
    needed = {used.uv_set for used in material.maps}
    sets = {}
    for number in sorted(needed | {0}):
        uvs = attributes.floats(f"TEXCOORD_{number}", "VEC2")
        if uvs is not None:  # Exporters leave NaN at faces that were never unwrapped.
            sets[number] = uvs if np.isfinite(uvs).all() else np.nan_to_num(uvs, posinf=0, neginf=0)
        elif number in needed:
            attributes.buffers.source.warn(f"a mesh lacks the TEXCOORD_{number} that it uses")
            sets[number] = np.zeros((vertices, 2), np.float32)
    return sets


def _indices(
    primitive: schema.Primitive, faces: Indices | None, vertices: int, buffers: Buffers
) -> Indices | None:
    indices = faces
    if indices is None and primitive.indices is not None:
        indices = buffers.integers(primitive.indices, "SCALAR")[:, 0]
        buffers.source.spend(len(indices), NUMBERS)
    if indices is not None and len(indices) and indices.max() >= vertices:
        raise InputError(f"vertex {indices.max():,} does not exist: there are {vertices:,}")
    if faces is not None:
        return faces
    length = vertices if indices is None else len(indices)
    if primitive.mode in (_LINE_LOOP, _LINE_STRIP, _TRIANGLE_STRIP, _TRIANGLE_FAN):
        buffers.source.spend(3 * length, NUMBERS)
        listed = _listed(primitive.mode, length)
        return listed if indices is None else indices[listed]
    mode = _MODES[primitive.mode]
    if length % CORNERS[mode]:
        raise InputError(f"{length:,} vertices do not make whole {mode}")
    return indices


def _listed(mode: int, length: int) -> Indices:
    """Return the corners of a strip, loop or fan as a list."""
    i = np.arange(length, dtype=np.uint32)
    if mode == _LINE_LOOP and length > 1:
        corners = [i, np.roll(i, -1)]
    elif mode in (_LINE_LOOP, _LINE_STRIP):
        corners = [i[:-1], i[1:]]
    elif mode == _TRIANGLE_STRIP:
        i = i[:-2]
        corners = [i, i + 1 + i % 2, i + 2 - i % 2]
    else:
        corners = [i[1:-1], i[2:], np.zeros_like(i[2:])]
    return np.stack(corners, axis=1).astype(np.uint32).ravel()


def _influences(attributes: _Attributes) -> tuple[Indices | None, Singles | None]:
    sets = list(takewhile(lambda n: f"JOINTS_{n}" in attributes.accessors, count()))
    if not sets:
        return None, None
    for n in sets:
        if f"WEIGHTS_{n}" not in attributes.accessors:
            raise InputError(f"it has JOINTS_{n} but no WEIGHTS_{n}")
    integers = attributes.buffers.integers
    joints = np.hstack([attributes.read(f"JOINTS_{n}", integers, "VEC4") for n in sets])
    weights = np.hstack([attributes.finite(f"WEIGHTS_{n}", "VEC4") for n in sets])
    weights = np.maximum(weights, 0, dtype=np.float64)
    weights[~weights.any(axis=1), 0] = 1
    totals = weights.cumsum(axis=1)[:, -1:]  # Unlike a sum, this has one order.
    return np.where(weights > 0, joints, np.uint32(0)), singles(weights / totals)


def _target(attributes: _Attributes, uvs: Mapping[int, Singles]) -> Target:
    shifts = {number: attributes.finite(f"TEXCOORD_{number}", "VEC2") for number in uvs}
    return Target(
        attributes.finite("POSITION", "VEC3"),
        attributes.finite("NORMAL", "VEC3"),
        attributes.finite("TANGENT", "VEC3"),
        attributes.finite("COLOR_0", "VEC3", "VEC4"),
        {number: shift for number, shift in shifts.items() if shift is not None},
    )
