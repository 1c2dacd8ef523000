"""Scenes, models and shaders, drawn by an ordinary moderngl program on any context."""

from rasterpipe.scene.loading import Scene, load
from rasterpipe.scene.options import OUTPUTS, SUFFIXES, Options
from rasterpipe.scene.renderer import Renderer, draw

__all__ = ["OUTPUTS", "SUFFIXES", "Options", "Renderer", "Scene", "draw", "load"]
