"""A software OpenGL driver that JIT-compiles shaders to SIMD code.

Importing this package loads nothing heavy; each function imports what it needs.

PYTEST_DONT_REWRITE: or pytest warns a program that imports this before `pytest.main()`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rasterpipe.errors import InputError, InputWarning

if TYPE_CHECKING:
    from collections.abc import Collection
    from contextlib import AbstractContextManager
    from os import PathLike

    import moderngl

    from rasterpipe.batch.opened import OpenScene
    from rasterpipe.debugging.report import Report
    from rasterpipe.device.counters import Counters
    from rasterpipe.images import Pixels

__all__ = [
    "InputError",
    "InputWarning",
    "counters",
    "create_context",
    "debug",
    "install",
    "load",
    "render",
]


def create_context(*, profile: str = "core") -> moderngl.Context:
    """Return a new `moderngl.Context` that runs on this driver, and on nothing of the system's.

    `profile="compatibility"` adds OpenGL's fixed functions and GLSL's older built-ins.
    """
    from rasterpipe.floats import default_mode

    with default_mode():
        from rasterpipe import gl

        return gl.create_context(profile)


def install() -> None:
    """Make rasterpipe the OpenGL and EGL of this process, and of the Pythons that it starts.

    Call it before importing any library that uses OpenGL. If the system's is already loaded, this
    raises `InputError`.
    """
    from rasterpipe import dropin

    dropin.install()


def counters() -> Counters:
    """Return this process's time per stage, lanes filled and kernels compiled, so far."""
    from rasterpipe.floats import default_mode

    with default_mode():
        from rasterpipe.device import counters

        return counters.read()


def debug(
    ctx: moderngl.Context | None = None,
    *,
    pixel: tuple[int, int] | None = None,
    size: tuple[int, int] | None = None,
    runs: Collection[int] | None = None,
    check: bool = False,
    heatmap: bool = False,
) -> AbstractContextManager[Report]:
    """Look into the draws that a `with` block makes in one context or, by default, in any.

    `pixel` counts from the top left of each framebuffer. With a `size`, it is a pixel of a picture
    of that size, and is followed through every framebuffer of that shape. `runs` are the numbers of
    the fragments whose shader runs to print.
    """
    from rasterpipe.floats import default_mode

    with default_mode():
        from rasterpipe.debugging.report import Report

        return Report(pixel, size, None, runs, check, heatmap).recording(ctx)


def load(path: str | PathLike[str], *, driver: str = "rasterpipe", **options: Any) -> OpenScene:
    """Load a scene file, a model or a fragment shader, to draw any number of frames of it.

    The options are the command's, such as `size=(640, 360)` or `turntable=True`.
    `driver="system"` draws on the system's OpenGL. A mistake raises `InputError`.
    """
    from rasterpipe.floats import default_mode

    with default_mode():
        from rasterpipe.batch.opened import OpenScene

        return OpenScene(path, driver, options)


def render(
    path: str | PathLike[str], *, frame: int = 0, driver: str = "rasterpipe", **options: Any
) -> Pixels:
    """Draw one frame and return RGBA bytes, shaped (height, width, 4), top row first.

    It takes the inputs and options that `load` does.
    """
    from rasterpipe.floats import default_mode

    with default_mode():
        from rasterpipe.batch.opened import OpenScene

        with OpenScene(path, driver, options) as scene:
            return scene.render(frame)
