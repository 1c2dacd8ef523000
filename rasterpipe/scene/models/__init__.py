"""Model files as one plain `Model`, and that model posed at a time."""

from rasterpipe.scene.models.posing import bounds, deform, duration, pose
from rasterpipe.scene.models.reading import read_model
from rasterpipe.scene.models.surfaces import complete

__all__ = ["bounds", "complete", "deform", "duration", "pose", "read_model"]
