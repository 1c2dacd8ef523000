"""Damaged shaders, scenes and models, each of which must be drawn or clearly refused."""
