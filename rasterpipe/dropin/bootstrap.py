"""The script that the stand-ins carry, and run in whichever Python first calls them.

That may be of another version, or lack rasterpipe, so this uses little of the language.
"""

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class Lender:
    """Finds the driver's packages in the environment of the `rasterpipe` command."""

    def __init__(self, homes: "dict[str, str]") -> None:
        self.homes = homes

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        from importlib.machinery import PathFinder

        return PathFinder.find_spec(name, [self.homes[name]]) if name in self.homes else None


def main(stamp: int, extension_suffix: str, homes: "dict[str, str]") -> None:
    from importlib.machinery import EXTENSION_SUFFIXES
    from importlib.util import find_spec

    if hasattr(sys, "_rasterpipe_is_missing"):
        return
    if find_spec("rasterpipe") is None and extension_suffix in EXTENSION_SUFFIXES:
        sys.meta_path.append(Lender(homes))  # Last, so that the program's own packages win.
    try:
        from rasterpipe.dropin.early import connect

        connect(stamp)
    except ImportError as error:
        vars(sys)["_rasterpipe_is_missing"] = True
        sys.stderr.write(
            f"rasterpipe: this Python has no OpenGL, as it cannot use the driver ({error}). "
            f"Install the same version of rasterpipe for {sys.executable}\n"
        )
