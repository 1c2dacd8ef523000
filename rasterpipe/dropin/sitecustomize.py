"""Leads a Python's libraries to the stand-ins.

A copy lies beside them, and every Python that the command starts imports it. That may be of
another version, or lack rasterpipe, so this imports next to nothing.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from typing import Any


class Hooks:
    """An import hook that changes two modules as they are loaded."""

    def __init__(self, folder: str) -> None:
        self.stand_ins = folder
        self.changes = {"ctypes.util": self.change_find_library, "glcontext": self.change_glcontext}
        self.searching: set[str] = set()

    def change_find_library(self, module: "Any") -> None:
        """It asks ldconfig, which knows only the system's libraries."""
        original = module.find_library

        def find_library(name: str) -> "Any":
            path = os.path.join(self.stand_ins, f"lib{name}.so")
            return path if os.path.isfile(path) else original(name)

        module.find_library = find_library

    def change_glcontext(self, module: "Any") -> None:
        """The default of moderngl and zengl is X11, and no variable changes that."""
        module.default_backend = lambda: module.get_backend_by_name("egl")

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        if name not in self.changes or name in self.searching:
            return None
        from importlib.util import find_spec

        self.searching.add(name)
        try:
            spec = find_spec(name)
        finally:
            self.searching.discard(name)
        if spec and spec.loader:
            spec.loader = ChangingLoader(spec.loader, self.changes[name])  # type: ignore[assignment]
        return spec


class ChangingLoader:
    def __init__(self, loader: "Any", change: "Any") -> None:
        self.loader, self.change = loader, change

    def __getattr__(self, name: str) -> "Any":
        return getattr(self.loader, name)

    def exec_module(self, module: "Any") -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.change(module)


def activate(folder: str) -> None:
    if any(hasattr(finder, "stand_ins") for finder in sys.meta_path):
        return
    hooks = Hooks(folder)
    sys.meta_path.insert(0, hooks)
    for name, change in hooks.changes.items():
        if name in sys.modules:
            change(sys.modules[name])

    import _ctypes

    # A loaded library answers to its name ahead of every search path, even a program's own.
    for name in os.listdir(folder):
        if name.startswith("lib"):
            _ctypes.dlopen(os.path.join(folder, name), os.RTLD_LOCAL)


def start_up() -> None:
    """Activate the stand-ins, and import the module that this one hides."""
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    try:  # noqa: SIM105  (Importing contextlib would slow every Python's start.)
        activate(folder)
    except (ImportError, OSError):  # This Python has no ctypes, or is for another processor.
        pass
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)
        sys.path.insert(0, folder)  # Some programs make their children's PYTHONPATH from this.


if __name__ == "sitecustomize":
    start_up()
