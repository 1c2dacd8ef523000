"""Runners for the GLSL tests of piglit, read from where Debian's package installs them."""
