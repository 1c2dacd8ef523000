"""What to draw and how: plain values, which need no context. Colours are linear unless said."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from rasterpipe.scene.maths import Floats

if TYPE_CHECKING:
    from rasterpipe.scene.models.model import Model, Pose

Vec3 = tuple[float, float, float]
Radiance = np.ndarray[tuple[int, ...], np.dtype[np.float32]]
ToneMapping = Literal["neutral", "aces", "none"]
Surface = Literal["depth", "normals", "ids"]

BACKGROUND = (170 / 255, 175 / 255, 184 / 255, 1.0)  # As stored in a picture: sRGB.


@dataclass(frozen=True, eq=False)
class Subject:
    """A model on the stage. Subjects that hold the same model share its buffers and textures."""

    model: Model
    # Fields of `models.Material` that replace those of each of the model's materials.
    material: Mapping[str, Any] = field(default_factory=dict)
    casts_shadows: bool = True


@dataclass(frozen=True, slots=True)
class Light:
    """A light in world space, in glTF's units. A spot's angles are degrees from its axis."""

    kind: Literal["directional", "point", "spot"] = "directional"
    color: Vec3 = (1.0, 1.0, 1.0)
    intensity: float = 1.0
    position: Vec3 = (0.0, 0.0, 0.0)
    direction: Vec3 = (0.0, 0.0, -1.0)  # The way the light travels.
    range: float | None = None
    inner_angle: float = 0.0
    outer_angle: float = 45.0
    shadows: bool = False


@dataclass(frozen=True, eq=False)
class Look:
    """What stays the same in every frame, since shaders and maps are made from it."""

    # A panorama (height, width, 3), top row first and +y up; None is the built-in studio.
    environment: Radiance | None = None
    show_environment: bool = False  # As the background.
    tone_mapping: ToneMapping = "neutral"
    floor_shadow: bool = False  # A soft shadow on an invisible floor under the subjects.


@dataclass(frozen=True, slots=True, eq=False)
class View:
    """A camera: from world space to its own, and from there to clip space."""

    view: Floats
    projection: Floats


@dataclass(frozen=True, slots=True, eq=False)
class Moment:
    """One subject in one frame."""

    pose: Pose
    matrix: Floats | None = None  # From the model's space to the world's.
    material: Mapping[str, Any] = field(default_factory=dict)  # Animated factors; no textures.


@dataclass(frozen=True, slots=True, eq=False)
class Shot:
    """All that may change between frames. The models' own lights are added to `lights`."""

    view: View
    moments: tuple[Moment, ...]  # One for each subject.
    lights: tuple[Light, ...] = ()
    environment_intensity: float = 1.0
    environment_rotation: float = 0.0  # Degrees about +y.
    exposure: float = 1.0  # A factor.
    floor: float | None = None  # Its height; it is never above the subjects' lowest point.
