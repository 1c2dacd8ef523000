"""Primitives: their attributes, morph targets and ways of joining vertices."""

from collections.abc import Callable, Mapping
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
from rasterpipe.scene.models.source import within
from rasterpipe.scene.models.surfaces import compacted, repaired, singles

_MODES: list[Mode] = ["points", "lines", "lines", "lines", "triangles", "triangles", "triangles"]
_LINE_LOOP, _LINE_STRIP, _TRIANGLE_STRIP, _TRIANGLE_FAN = 2, 3, 5, 6


class _Attributes:
    """Accessors by semantic, each checked to have a row for every vertex."""

    def __init__(self, accessors: Mapping[str, int], count: int) -> None:
        self._accessors = accessors
        self._count = count

    def read(self, name: str, reader: Callable[..., Any], *types: str) -> Any:
        if name not in self._accessors:
            return None
        with within(name):
            values = reader(self._accessors[name], *types)
            if len(values) != self._count:
                raise InputError(f"it has {len(values):,} elements for {self._count:,} vertices")
        return values


def read_primitive(
    primitive: schema.Primitive, material: Material, buffers: Buffers
) -> Primitive | None:
    """Return None if there is nothing to draw."""
    if "POSITION" not in primitive.attributes:
        return None
    faces = decompress(primitive, buffers)
    with within("POSITION"):
        positions = buffers.finite(primitive.attributes["POSITION"], "VEC3")
    with within("indices"):
        indices = _indices(primitive, faces, len(positions), buffers)
    if not len(positions if indices is None else indices):
        return None

    attributes = _Attributes(primitive.attributes, len(positions))
    uvs = {}
    for number in sorted({used.uv_set for used in material.maps}):
        uvs[number] = attributes.read(f"TEXCOORD_{number}", buffers.finite, "VEC2")
        if uvs[number] is None:
            buffers.source.warn(f"a mesh lacks the TEXCOORD_{number} that its material uses")
            buffers.source.spend(2 * len(positions), NUMBERS)
            uvs[number] = np.zeros((len(positions), 2), np.float32)
    if 0 not in uvs and "TEXCOORD_0" in primitive.attributes:  # For a material given later.
        uvs[0] = np.nan_to_num(attributes.read("TEXCOORD_0", buffers.floats, "VEC2"))
    normals = attributes.read("NORMAL", buffers.floats, "VEC3")
    colors = attributes.read("COLOR_0", buffers.finite, "VEC3", "VEC4")
    if colors is not None and colors.shape[1] == 3:
        colors = np.pad(colors, ((0, 0), (0, 1)), constant_values=1)
    joints, weights = _influences(primitive, attributes, buffers)
    targets = []
    for number, accessors in enumerate(primitive.targets):
        with within(f"targets[{number}]"):
            targets.append(_target(_Attributes(accessors, len(positions)), uvs, buffers))
    whole = Primitive(
        positions,
        indices,
        "triangles" if faces is not None else _MODES[primitive.mode],
        material,
        normals,
        None if normals is None else attributes.read("TANGENT", buffers.floats, "VEC4"),
        colors,
        uvs,
        joints,
        weights,
        tuple(targets),
    )
    return repaired(compacted(whole))


def _indices(
    primitive: schema.Primitive, faces: Indices | None, vertices: int, buffers: Buffers
) -> Indices | None:
    indices = faces
    if indices is None and primitive.indices is not None:
        indices = buffers.integers(primitive.indices, "SCALAR")[:, 0]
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


def _influences(
    primitive: schema.Primitive, attributes: _Attributes, buffers: Buffers
) -> tuple[Indices | None, Singles | None]:
    sets = list(takewhile(lambda n: f"JOINTS_{n}" in primitive.attributes, count()))
    if not sets:
        return None, None
    for n in sets:
        if f"WEIGHTS_{n}" not in primitive.attributes:
            raise InputError(f"it has JOINTS_{n} but no WEIGHTS_{n}")
    joints = np.hstack([attributes.read(f"JOINTS_{n}", buffers.integers, "VEC4") for n in sets])
    weights = np.hstack([attributes.read(f"WEIGHTS_{n}", buffers.finite, "VEC4") for n in sets])
    weights = np.maximum(weights, 0, dtype=np.float64)
    weights[~weights.any(axis=1), 0] = 1
    totals = weights.cumsum(axis=1)[:, -1:]  # Unlike a sum, this has one order.
    return np.where(weights > 0, joints, np.uint32(0)), singles(weights / totals)


def _target(attributes: _Attributes, uvs: Mapping[int, Singles], buffers: Buffers) -> Target:
    shifts = {n: attributes.read(f"TEXCOORD_{n}", buffers.finite, "VEC2") for n in uvs}
    return Target(
        attributes.read("POSITION", buffers.finite, "VEC3"),
        attributes.read("NORMAL", buffers.finite, "VEC3"),
        attributes.read("TANGENT", buffers.finite, "VEC3"),
        attributes.read("COLOR_0", buffers.finite, "VEC3", "VEC4"),
        {number: shift for number, shift in shifts.items() if shift is not None},
    )
