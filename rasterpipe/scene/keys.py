"""Places in a scene file, for error messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from rasterpipe.errors import InputError, ShaderError


@dataclass(frozen=True, slots=True)
class Key:
    """A file and a path within it. `key / "objects" / 0 / "mesh"` reads `objects[0].mesh`.

    A `bare` file is a model or a shader, which stands for a scene that nobody wrote.
    """

    file: Path
    path: str = ""
    bare: bool = False

    def __truediv__(self, step: str | int) -> "Key":
        if isinstance(step, int):
            return Key(self.file, f"{self.path}[{step}]", self.bare)
        return Key(self.file, f"{self.path}.{step}" if self.path else step, self.bare)

    def __str__(self) -> str:
        return f"{self.file}: {self.path}" if self.path else str(self.file)

    def error(self, message: str) -> InputError:
        return InputError(f"{self}: {message}")

    def refuse(self, names: Iterable[str], reason: str) -> None:
        """Raise for the first of these keys below this one: nothing would read it."""
        for name in names:
            raise (self / name).error(reason)

    def locate(self, name: str) -> Path:
        """Return the file that the scene names here. Windows' separators work everywhere."""
        return self.file.parent / name.replace("\\", "/")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put this place in front of an error about something that it refers to."""
        try:
            yield
        except InputError as error:
            if self.bare or isinstance(error, ShaderError):
                raise
            raise self.error(str(error)) from None
