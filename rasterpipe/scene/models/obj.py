"""Wavefront OBJ: objects of faces, lines and points."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.model import Material, Mode, Model, Primitive
from rasterpipe.scene.models.mtl import read_materials, statements
from rasterpipe.scene.models.plain import (
    GREY,
    WHITE,
    finite,
    linear_colors,
    local,
    plain_model,
    top_down,
)
from rasterpipe.scene.models.polygons import triangulate
from rasterpipe.scene.models.source import Source, show
from rasterpipe.scene.models.surfaces import Integers, repaired, smooth_normals, unindexed

_MODES: dict[bytes, Mode] = {b"f": "triangles", b"l": "lines", b"p": "points"}
_KINDS = ("vertex", "texture coordinate", "normal")
_IGNORED = frozenset(
    b"vp cstype deg bmat step curv2 parm trim hole scrv sp end con mg bevel c_interp d_interp lod "
    b"maplib usemap shadow_obj trace_obj ctech stech".split()
)
_NO_COLOR = (-1.0, -1.0, -1.0)


@dataclass(slots=True)
class _Part:
    """The elements of one object, material and mode. Corners are numbers of distinct "v/vt/vn"."""

    corners: "array[int]" = field(default_factory=lambda: array("q"))
    sizes: "array[int]" = field(default_factory=lambda: array("q"))
    smoothing: "array[int]" = field(default_factory=lambda: array("q"))


class _Statements:
    """All that a file says, gathered in one pass."""

    def __init__(self, data: bytes, source: Source) -> None:
        self.positions, self.colors, self.uvs, self.normals = (array("d") for _ in range(4))
        self.corners: dict[bytes, int] = defaultdict(count().__next__)
        self.parts: dict[tuple[bytes, bytes, bytes], _Part] = defaultdict(_Part)
        self.libraries: list[bytes] = []
        self._source = source
        self._object = self._material = b""
        self._groups = {b"off": 0, b"0": 0}
        self._smoothing = 0
        for number, line, words in statements(data):
            try:
                self._take(line, words)
            except (ValueError, IndexError):
                raise InputError(f"line {number}: cannot understand {show(line)}") from None

    def _take(self, line: bytes, words: list[bytes]) -> None:
        keyword = words[0]
        if keyword in _MODES:
            corners = words[1:] if b"-" not in line else list(map(self._absolute, words[1:]))
            if keyword == b"f" and len(corners) < 3:
                raise ValueError
            part = self.parts[self._object, self._material, keyword]
            part.corners.extend(map(self.corners.__getitem__, corners))
            part.sizes.append(len(corners))
            part.smoothing.append(self._smoothing)
        elif keyword == b"v":
            self.positions.extend((float(words[1]), float(words[2]), float(words[3])))
            self.colors.extend(map(float, words[4:7]) if len(words) >= 7 else _NO_COLOR)
        elif keyword == b"vt":
            self.uvs.extend((float(words[1]), float(words[2]) if len(words) > 2 else 0.0))
        elif keyword == b"vn":
            self.normals.extend((float(words[1]), float(words[2]), float(words[3])))
        elif keyword in (b"o", b"g"):
            self._object = b" ".join(words[1:])
        elif keyword == b"usemtl":
            self._material = b" ".join(words[1:])
        elif keyword == b"s":
            self._smoothing = self._groups.setdefault(
                b"".join(words[1:]).lower(), len(self._groups)
            )
        elif keyword == b"mtllib":
            self.libraries.append(line.split(None, 1)[1].strip())
        elif keyword in (b"curv", b"surf"):
            self._source.warn("free-form curves and surfaces are not supported, and are left out")
        elif keyword not in _IGNORED:
            self._source.warn(f"the unknown statement {show(keyword)} is ignored")

    def _absolute(self, corner: bytes) -> bytes:
        """Negative numbers count back from the latest."""
        counts = (len(self.positions) // 3, len(self.uvs) // 2, len(self.normals) // 3)
        numbers = corner.split(b"/")
        for place, number in enumerate(numbers):
            if number.startswith(b"-"):
                if not 0 < -int(number) <= counts[place]:
                    raise ValueError
                numbers[place] = b"%d" % (counts[place] + 1 + int(number))
        return b"/".join(numbers)


class _Vertices:
    """The file's lists as arrays. Row 0 of each stands for a number that a corner leaves out."""

    def __init__(self, said: _Statements) -> None:
        positions, self.origin = local(np.reshape(said.positions, (-1, 3)))
        self.positions = _padded(finite(positions, "vertex"))
        self.uvs = _padded(top_down(finite(np.reshape(said.uvs, (-1, 2)), "texture coordinate")))
        self.normals = _padded(np.reshape(said.normals, (-1, 3)).astype(np.float32))
        colors = _padded(np.nan_to_num(np.reshape(said.colors, (-1, 3))))
        self.colored = colors[:, 0] >= 0
        scaled = colors * (255 if colors.max() <= 1 else 1)
        self.colors = linear_colors(np.where(self.colored[:, None], scaled, 255))

        numbers = array("q")
        for corner in said.corners:
            try:
                position, uv, normal, *_ = (corner + b"//").split(b"/")
                numbers.extend((int(position), int(uv or 0), int(normal or 0)))
            except (ValueError, OverflowError):
                raise InputError(f"cannot understand the corner {show(corner)}") from None
        self.corners = np.array(numbers, np.int64).reshape(-1, 3)
        lengths = np.array([len(self.positions), len(self.uvs), len(self.normals)]) - 1
        for row, column in np.argwhere((self.corners < (1, 0, 0)) | (self.corners > lengths))[:1]:
            raise InputError(
                f"the corner {show(list(said.corners)[row])} names a {_KINDS[column]} that does "
                f"not exist: there are {lengths[column]:,}"
            )


def read(data: bytes, source: Source) -> Model:
    said = _Statements(data, source)
    source.spend(len(said.parts), "nodes and parts")
    vertices = _Vertices(said)
    if not said.parts and len(vertices.positions) > 1:  # A point cloud.
        colors = vertices.colors[1:] if vertices.colored[1:].any() else None
        material = GREY if colors is None else WHITE
        cloud = Primitive(vertices.positions[1:], None, "points", material, colors=colors)
        return plain_model({source.path.stem: [cloud]}, vertices.origin, source)
    materials = read_materials(said.libraries, [name for _, name, _ in said.parts], source)
    objects = defaultdict(list)
    for (name, material_name, keyword), part in said.parts.items():
        primitive = _primitive(
            part, _MODES[keyword], materials.get(material_name), vertices, source
        )
        if primitive.count:
            objects[name.decode(errors="replace") or source.path.stem].append(primitive)
    return plain_model(objects, vertices.origin, source)


def _padded(rows: Any) -> Any:
    return np.pad(rows, ((1, 0), (0, 0)))


def _primitive(
    part: _Part, mode: Mode, material: Material | None, vertices: _Vertices, source: Source
) -> Primitive:
    corners, sizes = np.array(part.corners, np.int64), np.array(part.sizes, np.int64)
    places: Integers = np.arange(len(corners))
    if mode == "triangles":
        places = triangulate(vertices.positions, vertices.corners[corners, 0], sizes, source)
    elif mode == "lines":
        starts = np.setdiff1d(places, np.cumsum(sizes) - 1)
        places = np.column_stack([starts, starts + 1]).ravel()
    used, indices = np.unique(corners[places], return_inverse=True)
    position, uv, normal = vertices.corners[used].T

    colored = vertices.colored[position].any()
    material = material or (WHITE if colored else GREY)
    if material.maps and not uv.any():
        source.warn(f'faces without texture coordinates leave out the maps of "{material.name}"')
        material = replace(material, base_color_map=None, metallic_roughness_map=None)
        material = replace(material, normal_map=None, emissive_map=None)
    primitive = Primitive(
        vertices.positions[position],
        indices.astype(np.uint32),
        mode,
        material,
        normals=vertices.normals[normal] if normal.any() else None,
        colors=vertices.colors[position] if colored else None,
        uvs={0: vertices.uvs[uv]} if uv.any() else {},
    )
    if mode == "triangles" and not normal.all() and (normal.any() or any(part.smoothing)):
        smoothing = np.repeat(np.array(part.smoothing, np.int64), sizes)[places]
        primitive = _smoothed(unindexed(primitive), position[indices], normal[indices], smoothing)
    return repaired(primitive)


def _smoothed(soup: Primitive, position: Integers, normal: Integers, group: Integers) -> Primitive:
    """Fill in normals, shared by the corners at one vertex in one smoothing group other than 0."""
    alone = -1 - np.arange(len(group))
    keys = np.where(group > 0, group.astype(np.int64) * 2**32 + position, alone)
    distinct, shared = np.unique(keys, return_inverse=True)
    normals = smooth_normals(soup.positions, shared, len(distinct))[shared]
    if soup.normals is not None:
        normals = np.where(normal[:, None] > 0, soup.normals, normals)
    return replace(soup, normals=normals)
