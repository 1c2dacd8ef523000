"""A software OpenGL driver that JIT-compiles shaders to SIMD code.

Importing this package loads nothing heavy; each function imports what it needs.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.errors import InputError

if TYPE_CHECKING:
    from os import PathLike

    import moderngl

    from rasterpipe.device.counters import Counters
    from rasterpipe.images import Pixels

__all__ = ["InputError", "counters", "create_context", "render"]


def create_context() -> moderngl.Context:
    """Return a new `moderngl.Context` that runs on this driver, and on nothing of the system's."""
    from rasterpipe import gl

    return gl.create_context()


def counters() -> Counters:
    """Return this process's time per stage, lanes filled and kernels compiled, so far."""
    from rasterpipe.device import counters

    return counters.read()


def render(
    path: str | PathLike[str], *, size: tuple[int, int] | None = None, driver: str = "rasterpipe"
) -> Pixels:
    """Draw a scene file and return RGBA bytes, shaped (height, width, 4), top row first.

    `size` is (width, height) and replaces the scene's own. `driver="system"` draws on the
    system's OpenGL instead. A mistake in the scene or the options raises `InputError`.
    """
    from rasterpipe import contexts, scene

    loaded = scene.load(path, size)
    with contexts.opened(driver) as ctx:
        return scene.draw(ctx, loaded)
