"""Models as moderngl calls: materials, lights, surroundings and cameras."""

from rasterpipe.scene.studio.drawing import Studio
from rasterpipe.scene.studio.framing import Framing, file_view, upright
from rasterpipe.scene.studio.panoramas import read_environment
from rasterpipe.scene.studio.settings import (
    BACKGROUND,
    Light,
    Look,
    Moment,
    Shot,
    Subject,
    View,
)

__all__ = [
    "BACKGROUND",
    "Framing",
    "Light",
    "Look",
    "Moment",
    "Shot",
    "Studio",
    "Subject",
    "View",
    "file_view",
    "read_environment",
    "upright",
]
