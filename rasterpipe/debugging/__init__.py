"""Seeing inside a draw: the history of a pixel, checks of shaders, and heatmaps."""
