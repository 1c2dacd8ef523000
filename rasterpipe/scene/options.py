"""What the caller may ask of any input, and which inputs there are."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

SCENE_SUFFIXES = (".toml", ".json")
MODEL_SUFFIXES = (".glb", ".gltf", ".obj", ".stl", ".ply")
SHADER_SUFFIXES = (".frag", ".glsl")
SUFFIXES = SCENE_SUFFIXES + MODEL_SUFFIXES + SHADER_SUFFIXES

OUTPUTS = ("color", "depth", "normals", "ids")


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """Each value replaces the input's own; None leaves that as it is. `load` checks them all.

    Paths are relative to the working directory.
    """

    size: tuple[int, int] | None = None
    samples: int | None = None
    camera: str | int | None = None
    """A camera of the model, by name or number."""
    orbit: tuple[float, float] | None = None
    """Azimuth and elevation, in degrees."""
    zoom: float | None = None
    up: str | None = None
    """The models' up axis: "x", "y" or "z", with or without a minus."""
    background: str | Sequence[float] | None = None
    """A colour as in a scene file, or "transparent"."""
    environment: str | PathLike[str] | None = None
    time: float | None = None
    """Of the first frame, in seconds."""
    frames: int | None = None
    fps: float | None = None
    turntable: bool | None = None
    set: Sequence[str] | Mapping[str, Any] = ()
    """Scene keys: texts such as "camera.fov=30", or a mapping such as {"camera.fov": 30}."""
    include: Sequence[str | PathLike[str]] = ()
    """Folders in which `#include` looks."""
    define: Sequence[str] = ()
    """Macros for the user's shaders, each "NAME" or "NAME=VALUE"."""
    root: str | PathLike[str] | None = None
    """A further folder that the input may refer to."""
