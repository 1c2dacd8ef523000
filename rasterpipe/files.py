"""Reading users' files with clear errors, and writing ours without losing any of theirs."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from rasterpipe.errors import InputError, suggest

PARTIAL = ".partial"
_OWN_FILES = "/proc/self/fd"


def folded(name: str) -> str:
    """Return what a disk sees that, as on macOS, ignores case and how accents are composed."""
    return unicodedata.normalize("NFC", name).casefold()


def cannot_read(path: Path, error: OSError | ValueError) -> InputError:
    """Explain a failure to open a file, and suggest a neighbour if it is missing."""
    if not isinstance(error, FileNotFoundError):
        return InputError(f"{path}: cannot read it: {getattr(error, 'strerror', None) or error}")
    hint = ""
    with suppress(OSError):
        suffix = path.suffix.lower()
        alike = [name for name in os.listdir(path.parent) if name.lower().endswith(suffix)]
        hint = suggest(path.name, alike)
    return InputError(f"{path}: no such file{hint}")


def read_text(path: Path, most_megabytes: int, errors: str = "strict") -> str:
    """Return a UTF-8 file's text, without a byte order mark and with Unix line ends."""
    limit = most_megabytes * 2**20
    not_text = InputError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    try:
        with path.open(encoding="utf-8-sig", errors=errors) as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError:
        raise not_text from None
    except (OSError, ValueError) as error:
        raise cannot_read(path, error) from None
    if "\0" in text:
        raise not_text
    if len(text) > limit:
        raise InputError(f"{path}: the file is larger than the limit of {most_megabytes} MiB")
    return text


def flaw(status: os.stat_result) -> str | None:
    """Return why a file may have been written by someone else, or None."""
    if status.st_uid != os.geteuid():
        return "it belongs to another user"
    if status.st_mode & 0o022:
        return "others can write to it (mend that with chmod go-w)"
    return None


def distrust(folder: Path) -> str | None:
    """Return why a folder cannot hold code, or None if it can. It is made if it is missing."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return flaw(folder.stat())
    except OSError as error:
        return f"it cannot be made: {error.strerror}"


class Protected:
    """Files that no output may replace, under whatever name or link it reaches them."""

    def __init__(self, inputs: Iterable[Path] = ()) -> None:
        self._by_identity: dict[tuple[int, int], Path] = {}
        self.add(inputs)

    def add(self, inputs: Iterable[Path]) -> None:
        for path in inputs:
            with suppress(OSError, ValueError):
                status = path.stat()
                self._by_identity[status.st_dev, status.st_ino] = path

    def check(self, output: Path) -> None:
        """Refuse an output that is one of the files, or that is not an ordinary file."""
        if not os.path.exists(output):
            return
        if not output.is_file():
            raise InputError(f"{output}: cannot write here, as it is not an ordinary file")
        status = output.stat()
        if source := self._by_identity.get((status.st_dev, status.st_ino)):
            raise InputError(f"{output}: writing here would overwrite the input {source}")


@contextmanager
def atomic(path: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` if the block ends well.

    It has no name until it is whole, so a killed process leaves no part of it behind. File systems
    such as NFS have no nameless files, and there it is a hidden one.
    """
    partial = f".{os.urandom(8).hex()}{PARTIAL}"
    with ExitStack() as stack:
        folder = os.open(path.parent, os.O_PATH | os.O_DIRECTORY)
        stack.callback(os.close, folder)
        stack.callback(_remove, partial, folder)
        nameless = _open_nameless(folder, mode)
        flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
        handle = os.open(partial, flags, mode, dir_fd=folder) if nameless is None else nameless
        with open(handle, "w+b") as file:
            yield file
            file.flush()
            if nameless is not None:
                os.link(f"{_OWN_FILES}/{nameless}", partial, dst_dir_fd=folder)
        os.replace(partial, path.name, src_dir_fd=folder, dst_dir_fd=folder)


def _open_nameless(folder: int, mode: int) -> int | None:
    if os.path.isdir(_OWN_FILES):
        with suppress(OSError):
            return os.open(".", os.O_RDWR | os.O_TMPFILE, mode, dir_fd=folder)
    return None


def _remove(name: str, folder: int) -> None:
    with suppress(OSError):
        os.unlink(name, dir_fd=folder)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write an output atomically, keeping its permissions. Folders are created."""
    target = Path(os.path.realpath(path))  # Write through a link, not over it.
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic(target) as file:
            yield file
            with suppress(FileNotFoundError):
                os.fchmod(file.fileno(), target.stat().st_mode)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


def write_atomically(path: Path, data: bytes) -> None:
    """Write a file so that it is either whole or as it was before."""
    with replacing(path) as file:
        file.write(data)
