"""Finding the files that a file names, as its author meant them and only where it may look."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read, folded

_URL = re.compile(r"//|[a-z][a-z0-9+.-]+://|(https?|ftp|file):", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)
_LONGEST = 4096


class MissingFile(InputError):
    """A reference is allowed, but there is no such file."""


class References:
    """References from `origin` may reach its folder, the working directory and `roots`."""

    def __init__(self, origin: Path, roots: Iterable[Path] = ()) -> None:
        self.origin = origin
        self._found = {origin: None}
        self._listings: dict[Path, dict[str, list[str]]] = {}
        folders = (origin.parent, Path(), *roots)
        self._allowed = [Path(os.path.realpath(folder)) for folder in folders]

    @property
    def files(self) -> list[Path]:
        """`origin`, and each file found so far."""
        return list(self._found)

    def find(self, reference: str, folder: Path | None = None, *, escaped: bool = False) -> Path:
        """Return the ordinary file that `reference` names, from `folder` or else the origin's.

        Backslashes, percent-escapes and letter case are forgiven. `escaped` says that the format
        asks for escapes, so that "a%20b" is first taken as "a b". The caller's message should
        name the file that holds the reference.
        """
        folder = folder or self.origin.parent
        names = _spellings(reference, escaped)
        if path := self._search(names, folder):
            return path
        if not all(self._allows(self._match(folder, name) or folder / name) for name in names):
            raise InputError(
                f'"{reference}" is outside the folder of {self.origin.name} and the working '
                "directory; allow its folder with --root"
            )
        raise MissingFile(str(cannot_read(folder / names[0], FileNotFoundError())))

    def note(self, reference: str, folder: Path | None = None, *, escaped: bool = False) -> None:
        """List a file that is named but perhaps not needed, so that no output overwrites it."""
        with suppress(InputError):
            self._search(_spellings(reference, escaped), folder or self.origin.parent)

    def _search(self, names: list[str], folder: Path) -> Path | None:
        for name in _candidates(names):
            path = self._match(folder, name)
            if path is not None and self._allows(path) and os.path.exists(path):
                if not path.is_file():
                    raise InputError(f'"{name}" is not an ordinary file')
                self._found[path] = None
                return path
        return None

    def _allows(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return any(real.is_relative_to(root) for root in self._allowed)

    def _match(self, path: Path, name: str) -> Path | None:
        """Follow `name` from `path`, taking another letter case where the exact one is missing."""
        for part in Path(name).parts:
            if not os.path.lexists(path / part):
                alike = self._listing(path).get(folded(part), [])
                if not alike:
                    return None
                if len(alike) > 1 and self._allows(path):
                    raise InputError(f'"{name}" could mean {" or ".join(sorted(alike))}')
                part = min(alike)
            path /= part
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            with suppress(OSError):
                for entry in os.listdir(folder):
                    listing.setdefault(folded(entry), []).append(entry)
        return self._listings[folder]


def _spellings(reference: str, escaped: bool) -> list[str]:
    if len(reference) > _LONGEST or re.search("[\0\ud800-\udfff]", unquote(reference)):
        raise InputError(f"{reference[:60]!r} is not a file name")
    spellings = [unquote(reference), reference] if escaped else [reference, unquote(reference)]
    names = [spelling.replace("\\", "/") for spelling in dict.fromkeys(spellings)]
    if any(map(_URL.match, names)):
        raise InputError(f'"{reference}" is a URL, and only local files are read')
    return names


def _candidates(names: list[str]) -> Iterator[str]:
    """Yield the names, then ever shorter ends of any that is a path on the author's machine."""
    yield from names
    for name in names:
        if _ABSOLUTE.match(name):
            parts = name.split("/")[1:]
            yield from ("/".join(parts[start:]) for start in range(len(parts))[-8:] if parts[start])
