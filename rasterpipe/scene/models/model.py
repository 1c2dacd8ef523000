"""What every reader produces: plain, checked data in glTF's conventions.

+y is up. Matrices multiply column vectors and are stored by rows. Colours are linear, except in
images. Texture coordinates start at an image's top left corner, which is its first pixel. Every
index is in range and every number is finite. Arrays may be read-only, and shared.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from rasterpipe.images import Pixels
from rasterpipe.scene.maths import Floats

Singles = np.ndarray[tuple[int, ...], np.dtype[np.float32]]
Indices = np.ndarray[tuple[int, ...], np.dtype[np.uint32]]

Color = tuple[float, float, float]
Filter = Literal["nearest", "linear"]
Wrap = Literal["repeat", "clamp", "mirror"]
Mode = Literal["points", "lines", "triangles"]

CORNERS: Mapping[Mode, int] = {"points": 1, "lines": 2, "triangles": 3}


@dataclass(frozen=True, slots=True, eq=False)
class Image:
    """RGBA bytes, top row first. Maps that use the same picture share one `Image`."""

    name: str
    pixels: Pixels


@dataclass(frozen=True, slots=True)
class Sampler:
    magnify: Filter = "linear"
    minify: Filter = "linear"
    mipmap: Filter | None = "linear"
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")


@dataclass(frozen=True, slots=True)
class Map:
    """A material's use of an image. It is sampled at `transform` (two rows) times (u, v, 1)."""

    image: Image
    sampler: Sampler = Sampler()
    uv_set: int = 0
    transform: tuple[tuple[float, float, float], tuple[float, float, float]] = (
        (1.0, 0.0, 0.0),
        (0.0, 1.0, 0.0),
    )


@dataclass(frozen=True, slots=True, eq=False)
class Material:
    """Metal-rough, with glTF's defaults. `emissive` includes the emissive strength."""

    name: str = ""
    base_color: tuple[float, float, float, float] = (1.0, 1.0, 1.0, 1.0)
    metallic: float = 1.0
    roughness: float = 1.0
    emissive: Color = (0.0, 0.0, 0.0)
    base_color_map: Map | None = None  # sRGB, and linear alpha.
    metallic_roughness_map: Map | None = None  # Roughness in green, metalness in blue.
    normal_map: Map | None = None
    occlusion_map: Map | None = None  # Red.
    emissive_map: Map | None = None  # sRGB.
    normal_scale: float = 1.0
    occlusion_strength: float = 1.0
    alpha_mode: Literal["opaque", "mask", "blend"] = "opaque"
    alpha_cutoff: float = 0.5
    double_sided: bool = False
    unlit: bool = False

    @property
    def maps(self) -> list[Map]:
        slots = (
            self.base_color_map,
            self.metallic_roughness_map,
            self.normal_map,
            self.occlusion_map,
            self.emissive_map,
        )
        return [slot for slot in slots if slot is not None]


@dataclass(frozen=True, slots=True, eq=False)
class Primitive:
    """Vertices with one material. Arrays are contiguous, with a row for each vertex.

    Strips, fans and loops have become lists. Each map's `uv_set` is in `uvs`.
    """

    positions: Singles  # 3 columns.
    indices: Indices | None = None  # Flat. None takes the vertices in order.
    mode: Mode = "triangles"
    material: Material = field(default_factory=Material)
    normals: Singles | None = None  # 3 columns.
    tangents: Singles | None = None  # 4: the bitangent is cross(normal, xyz) * w.
    colors: Singles | None = None  # 4.
    uvs: Mapping[int, Singles] = field(default_factory=dict)  # 2, by set.
    joints: Indices | None = None  # 4 or a multiple.
    weights: Singles | None = None  # As `joints`; each row sums to 1.
    targets: tuple["Target", ...] = ()

    @property
    def count(self) -> int:
        """The number of points, lines or triangles."""
        return len(self.positions if self.indices is None else self.indices) // CORNERS[self.mode]


@dataclass(frozen=True, slots=True, eq=False)
class Target:
    """A morph target: displacements of a primitive's arrays. Tangents have 3 columns."""

    positions: Singles | None = None
    normals: Singles | None = None
    tangents: Singles | None = None
    colors: Singles | None = None
    uvs: Mapping[int, Singles] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Camera:
    """It looks down its node's -z. It has `fov` (vertical, in degrees) or else `height`."""

    name: str
    near: float
    far: float | None  # None is infinite.
    aspect: float | None = None
    fov: float | None = None
    height: float | None = None  # The whole height of an orthographic view.


@dataclass(frozen=True, slots=True)
class Light:
    """It shines down its node's -z. `intensity` is in lux if directional, or else candela."""

    name: str
    kind: Literal["directional", "point", "spot"]
    color: Color
    intensity: float
    range: float | None
    cos_inner: float  # Cosines of a spot's half angles.
    cos_outer: float


@dataclass(frozen=True, slots=True, eq=False)
class Skin:
    joints: tuple[int, ...]  # Indices of nodes.
    inverse_binds: Floats  # (joints, 4, 4).


@dataclass(frozen=True, slots=True, eq=False)
class Node:
    """Placed by `matrix`, or else by translation, rotation (x, y, z, w) and scale."""

    name: str = ""
    children: tuple[int, ...] = ()
    matrix: Floats | None = None
    translation: tuple[float, ...] = (0.0, 0.0, 0.0)
    rotation: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, ...] = (1.0, 1.0, 1.0)
    primitives: tuple[Primitive, ...] = ()
    weights: tuple[float, ...] = ()  # One for each morph target.
    skin: Skin | None = None
    camera: Camera | None = None
    light: Light | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Channel:
    """Key frames of one property. Cubic `values` are (keys, 3, n): in tangent, value, out."""

    node: int
    property: Literal["translation", "rotation", "scale", "weights"]
    interpolation: Literal["step", "linear", "cubic"]
    times: Floats
    values: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Animation:
    name: str
    channels: tuple[Channel, ...]
    duration: float


@dataclass(frozen=True, slots=True)
class Stage:
    """One of a file's scenes: the nodes at the top of its trees."""

    name: str
    roots: tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    """`files` is all that was read, `path` first. `up` is the format's custom, for the viewer."""

    path: Path
    nodes: tuple[Node, ...]
    scenes: tuple[Stage, ...]
    default_scene: int = 0
    animations: tuple[Animation, ...] = ()
    files: tuple[Path, ...] = ()
    warnings: tuple[str, ...] = ()
    up: Literal["y", "z"] = "y"


@dataclass(frozen=True, slots=True, eq=False)
class Placement:
    """A node's primitives at one time.

    A skinned node's `joints` (n, 4, 4) apply first, and its `matrix` at most mirrors.
    """

    node: int
    primitives: tuple[Primitive, ...]
    matrix: Floats
    weights: tuple[float, ...] = ()
    joints: Floats | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Pose:
    """A scene at one time, in the order of its nodes. Matrices lead to the world.

    Those of cameras and lights only turn and move.
    """

    placements: tuple[Placement, ...]
    cameras: tuple[tuple[Camera, Floats], ...]
    lights: tuple[tuple[Light, Floats], ...]
