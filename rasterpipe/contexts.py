"""Contexts by driver name. The system's driver is used only when it is asked for."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl

from rasterpipe import dropin
from rasterpipe.errors import InputError, suggest

ADVICE = """\
no system OpenGL driver was found. To get Mesa's llvmpipe:
  Debian, Ubuntu: apt-get install libegl1 libegl-mesa0 libgl1-mesa-dri libgl1
  Fedora:         dnf install mesa-libEGL mesa-libGL mesa-dri-drivers"""


class NoDriver(InputError):
    """The driver cannot be had at all, so there is no use in trying the next file."""


def _own_context() -> moderngl.Context:
    from rasterpipe import gl

    return gl.create_context()


def _system_context() -> moderngl.Context:
    """Open a headless context through EGL, or else on the platform's window system."""
    if dropin.is_installed():
        raise NoDriver(
            "the system's OpenGL is out of reach, since rasterpipe stands in for it here; "
            "do this without `rasterpipe run`, `rasterpipe.install()` or `pytest --rasterpipe`"
        )
    backends: dict[str, dict[str, Any]] = {"EGL": {"backend": "egl"}, "window system": {}}
    reasons = []
    for name, settings in backends.items():
        try:
            return moderngl.create_context(standalone=True, **settings)
        except Exception as error:  # glcontext raises nothing more specific.
            reasons.append(f"{name}: {error}")
    raise NoDriver(f"{ADVICE}\n({'; '.join(reasons)})")


_FACTORIES = {"rasterpipe": _own_context, "system": _system_context}


@contextmanager
def opened(driver: str) -> Iterator[moderngl.Context]:
    """Give a context on "rasterpipe" or "system", and release it afterwards."""
    if driver not in _FACTORIES:
        raise InputError(f'unknown driver "{driver}"{suggest(str(driver), _FACTORIES)}')
    ctx = _FACTORIES[driver]()
    try:
        yield ctx
    finally:
        ctx.release()
