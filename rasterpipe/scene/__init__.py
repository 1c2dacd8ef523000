"""Scene files, drawn by an ordinary moderngl program on whichever context it is given."""

from rasterpipe.scene.loading import Scene, load
from rasterpipe.scene.renderer import Renderer, draw

__all__ = ["Renderer", "Scene", "draw", "load"]
