"""A folder of output that is cleared for each run, though the user may keep files there too."""

import hashlib
import os
from contextlib import suppress
from itertools import count
from pathlib import Path

from rasterpipe.errors import InputError
from rasterpipe.files import write_atomically

DEFAULT_FOLDER = "rasterpipe-report"

_IGNORE_FILE = ".gitignore"


def _record(name: str, data: bytes) -> str:
    return f"{hashlib.sha256(data).hexdigest()} {name}"


class ReportFolder:
    """Notes each file's name and checksum, and never replaces or deletes any other."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._log = path / ".rasterpipe-files"

    def add(self, stem: str, suffix: str, data: bytes) -> Path:
        """Write a new file, with a number in its name if that is taken. Processes may share."""
        try:
            with suppress(FileExistsError):
                self.path.mkdir(parents=True)
                self._write(self.path / _IGNORE_FILE, b"*\n")
            paths = (self.path / f"{stem}{f'-{n}' * (n > 1)}{suffix}" for n in count(1))
            path = next(path for path in paths if not os.path.lexists(path))
            self._write(path, data)
        except OSError as error:
            raise InputError(f"{self.path}: cannot write here: {error.strerror}") from None
        return path

    def _write(self, path: Path, data: bytes) -> None:
        with self._log.open("a", encoding="ascii") as log:  # First, in case we are killed.
            log.write(_record(path.name, data) + "\n")
        write_atomically(path, data)

    def clear(self) -> None:
        """Delete what earlier runs wrote and nobody has changed, and the folder if we made it."""
        with suppress(OSError):
            records = set(self._log.read_text(encoding="ascii", errors="replace").splitlines())
            names = {record.partition(" ")[2] for record in records}
            for path in self.path.iterdir():
                written = path.name in names and path.is_file()
                if written and _record(path.name, path.read_bytes()) in records:
                    path.unlink()
            self._log.unlink()
            if _IGNORE_FILE in names:
                self.path.rmdir()  # Fails unless it is empty.
