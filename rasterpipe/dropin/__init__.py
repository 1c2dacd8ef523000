"""Running unchanged programs: libraries that stand in for the system's, and the way to them.

| Module | Job |
|---|---|
| `exports`, `machine`, `elf` | the stand-ins' names, their code, and their file format |
| `folder` | where they are written |
| `launch` | starting a command with them |
| `sitecustomize` | leading a Python's libraries to them |
| `bootstrap`, `early` | from their first call to a running driver |
"""

from __future__ import annotations

import os
from collections.abc import Mapping

from rasterpipe.errors import CannotInstall

FOLDER = "RASTERPIPE_STAND_INS"  # The variable that is set wherever they are in use.

HEADLESS_SWITCHES = {
    "ARCADE_HEADLESS": "True",
    "MUJOCO_GL": "egl",
    "PYGLET_HEADLESS": "True",
    "PYOPENGL_PLATFORM": "egl",
    "PYVISTA_OFF_SCREEN": "true",
    "VTK_DEFAULT_OPENGL_WINDOW": "vtkEGLRenderWindow",
}
_SEARCH_PATHS = "LD_LIBRARY_PATH", "PYTHONPATH"
# Clients open the files that these name, which would be the system's.
_LIBRARY_CHOICES = "EGL_LIBRARY", "GLCONTEXT_LINUX_LIBEGL", "GLCONTEXT_LINUX_LIBGL", "VISPY_GL_LIB"


def without_stand_ins(variables: Mapping[str, str]) -> dict[str, str]:
    """Return an environment in which programs find the system's driver."""
    result = dict(variables)
    if folder := result.pop(FOLDER, None):
        for name in _SEARCH_PATHS:
            kept = [entry for entry in result.pop(name, folder).split(":") if entry != folder]
            if kept:
                result[name] = ":".join(kept)
    return result


def _with_stand_ins(variables: Mapping[str, str], folder: str) -> dict[str, str]:
    result = without_stand_ins(variables) | {FOLDER: folder}
    for name in _SEARCH_PATHS:  # An empty entry would mean the working directory.
        result[name] = f"{folder}:{result[name]}" if result.get(name) else folder
    for name, value in HEADLESS_SWITCHES.items():
        result[name] = result.get(name) or value
    return {name: value for name, value in result.items() if name not in _LIBRARY_CHOICES}


def _loaded_libraries() -> dict[str, bool]:
    """Return the OpenGL libraries in this process, and whether each is a stand-in."""
    import ctypes

    from rasterpipe.dropin import exports

    found = {}
    for name in exports.LIBRARIES:
        try:
            found[name] = hasattr(ctypes.CDLL(name, os.RTLD_NOLOAD), exports.SLOTS_SYMBOL)
        except OSError:
            continue
    return found


def is_installed() -> bool:
    return FOLDER in os.environ or any(_loaded_libraries().values())


def _refuse_system_driver() -> None:
    for name, is_ours in _loaded_libraries().items():
        if not is_ours:
            raise CannotInstall(
                f"the system's OpenGL ({name}) is already loaded, and would do the drawing; call "
                "rasterpipe.install() before the import that loads it, or use `rasterpipe run`"
            )


def environment() -> dict[str, str]:
    """Return the variables for a command that is to draw on rasterpipe."""
    from rasterpipe.dropin import exports, folder

    drivers = tuple(name for name in exports.LIBRARIES if name.endswith(".so"))
    for path in os.environ.get("LD_PRELOAD", "").replace(":", " ").split():
        if "/" in path and os.path.basename(path).startswith(drivers):
            raise CannotInstall(f"LD_PRELOAD loads {path}, which would do the drawing; remove it")
    return _with_stand_ins(os.environ, folder.prepare())


def install() -> None:
    from rasterpipe.dropin import sitecustomize

    _refuse_system_driver()
    variables = environment()
    sitecustomize.activate(variables[FOLDER])
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
