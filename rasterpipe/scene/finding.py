"""Finding the files that a scene names, and remembering them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rasterpipe.errors import InputError
from rasterpipe.scene.keys import Key

if TYPE_CHECKING:
    from rasterpipe.scene.models.model import Model


class Finder:
    """`files` are those read or looked for, and `warnings` what was passed over in them.

    A scene file may name any file. Models and shaders, which people take from strangers, reach
    only their own folder, the scene's, the working directory and `roots`.
    """

    def __init__(self, scene: Path, roots: Iterable[Path]) -> None:
        self.roots = [scene.parent, *roots]
        self.files = {scene}
        self.warnings: list[str] = []
        self._models: dict[Path, Model] = {}

    def find(self, name: str, key: Key) -> Path:
        """Return the file that the scene names at `key`, as its author meant it."""
        path = key.locate(name)
        self.files.add(path)
        if key.bare and name == key.file.name:
            return key.file
        if not os.path.isfile(path):
            from rasterpipe.scene.models.references import References

            with key.blamed():
                path = References(key.file, [Path("/")]).find(name)
            self.files.add(path)
        return path

    def find_near(self, name: str, shader: Path, folders: Sequence[Path]) -> Path:
        """Return the file that a shader names, from the first of `folders` that has it."""
        from rasterpipe.scene.models.references import References

        references = References(shader, [*folders[1:], *self.roots])
        errors = []
        for folder in folders:
            try:
                path = references.find(name, folder)
            except InputError as error:
                errors.append(error)
                self.files.add(folder / name)  # It would be read if it appeared.
            else:
                self.files.add(path)
                return path
        raise errors[0]

    def model(self, name: str, key: Key) -> Model:
        """Read a model, once however often it is named."""
        from rasterpipe.scene.models import read_model

        path = self.find(name, key)
        if path not in self._models:
            with key.blamed():
                model = self._models[path] = read_model(path, self.roots)
            self.files.update(model.files)
            self.warnings += model.warnings
        return self._models[path]
