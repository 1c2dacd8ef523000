"""A software OpenGL driver that JIT-compiles shaders to SIMD code."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import moderngl


def create_context() -> moderngl.Context:
    """Return a new `moderngl.Context` that runs on this driver, and on nothing of the system's."""
    from rasterpipe import gl

    return gl.create_context()
