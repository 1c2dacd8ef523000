"""Which goldens no test uses.

A golden is given the benefit of the doubt: it counts as unused only if the test that it is named
after passed without it, or is known not to exist.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path


class Ledger:
    """Sets of paths as strings, since pytest-xdist's workers send theirs to the controller."""

    def __init__(self) -> None:
        self.folders: set[str] = set()  # Of the test files that were collected.
        self.tests: set[str] = set()  # How the goldens of each test in those files begin.
        self.passed: set[str] = set()
        self.classes: set[str] = set()  # The same for classes, whose tests are known once opened.
        self.opened: set[str] = set()
        self.used: set[str] = set()

    def export(self) -> dict[str, list[str]]:
        return {name: list(paths) for name, paths in vars(self).items()}

    def merge(self, exported: dict[str, list[str]]) -> None:
        for name, paths in exported.items():
            vars(self)[name].update(paths)

    def unused(self) -> list[Path]:
        unfinished = self.tests - self.passed
        unopened = tuple(self.classes - self.opened)

        def may_be_needed(path: str) -> bool:
            starts = (path[:end] for end, letter in enumerate(path) if letter == ".")
            return (
                path in self.used or path.startswith(unopened) or not unfinished.isdisjoint(starts)
            )

        folders = set(map(Path, self.folders))
        found = [path for path in _pictures(folders) if not may_be_needed(str(path))]
        for goldens in {folder.parent for folder in folders}:
            found += _pictures(_without_test_file(goldens))
        return sorted(found)


def _pictures(folders: Iterable[Path]) -> Iterator[Path]:
    return (path for folder in folders for path in folder.glob("[!.]*.png"))


def _without_test_file(goldens: Path) -> Iterator[Path]:
    stems = {path.stem for path in goldens.parent.glob("*") if path.is_file()}
    return (folder for folder in goldens.glob("*") if folder.name not in stems)
