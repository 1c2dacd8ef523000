"""No output replaces an input, or another output."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from rasterpipe.errors import InputError
from rasterpipe.files import Protected, folded


class Guard:
    """Remembers whose each output file is, and which files are read."""

    def __init__(self) -> None:
        self._owners: dict[str, tuple[Path, str]] = {}
        self._protected = Protected()
        self._survey: Callable[[], Iterable[Path]] | None = None

    def begin(self, survey: Callable[[], Iterable[Path]]) -> None:
        """Start a run. `survey` loads every input to list its files, so it is put off."""
        self._protected, self._survey = Protected(), survey

    def protect(self, inputs: Iterable[Path]) -> None:
        self._protected.add(inputs)

    def claim(self, source: Path, kind: str, paths: Iterable[Path]) -> None:
        """Reserve files, including those that exist already and will be left alone."""
        for path in paths:
            owner = self._owners.setdefault(folded(os.path.realpath(path)), (source, kind))
            if owner != (source, kind):
                raise InputError(f"{path}: this is already the {owner[1]} output of {owner[0]}")

    def check(self, paths: Iterable[Path]) -> None:
        """Refuse to write over any input's files. Only a file that exists can be one."""
        for path in filter(os.path.exists, paths):
            if self._survey is not None:
                self._protected.add(self._survey())
                self._survey = None
            self._protected.check(path)
