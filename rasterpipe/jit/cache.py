"""The disk cache of object code and linked programs.

It holds code that we run, so only a folder that belongs to the user, and that nobody else can
write to, is trusted. An entry is checksummed and written atomically. A cache that is damaged,
full or read-only costs time and nothing else.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from rasterpipe import settings

T = TypeVar("T")

MAX_BYTES = 512 * 2**20
_SUFFIX = ".entry"
_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def _source_digest() -> bytes:
    """Cover every source file that shapes an entry, so that no version reads another's."""
    digest = hashlib.sha256(sys.implementation.cache_tag.encode())
    package = os.path.dirname(os.path.dirname(__file__))
    paths = [f"{package}/limits.py"]
    for layer in ("jit", "shader", "glsl", "pipeline", "device"):
        for folder, inner, names in os.walk(f"{package}/{layer}"):
            inner[:] = [name for name in inner if name != "__pycache__"]
            paths += [f"{folder}/{name}" for name in names if name.endswith(".py")]
    for path in sorted(paths):
        with open(path, "rb", buffering=0) as file:
            digest.update(file.read())
    return digest.digest()


@cache
def _trusted(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return False
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


class Entry:
    """The place in the cache for one identity."""

    def __init__(self, identity: str) -> None:
        self._folder = settings.cache_dir()
        key = hashlib.sha256(_source_digest() + identity.encode(errors="surrogatepass"))
        self._key = key.digest()
        self._path = self._folder / (key.hexdigest()[:40] + _SUFFIX)

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._key + payload).digest()

    def load(self) -> Any:
        """Return what any process stored here, or None."""
        if _trusted(self._folder):
            with contextlib.suppress(OSError):
                entry = self._path.read_bytes()
                if entry[:_DIGEST_SIZE] == self._checksum(entry[_DIGEST_SIZE:]):
                    return pickle.loads(entry[_DIGEST_SIZE:])
        return None

    def store(self, value: object) -> None:
        if _trusted(self._folder):
            payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
            _write(self._path, self._checksum(payload) + payload)
            if self._key[0] == 0:  # One write in 256 pays for looking at the whole folder.
                trim(self._folder, MAX_BYTES)


def remember(identity: str, make: Callable[[], T]) -> T:
    """Return what `make` gave for this identity before, in any process, or else call it."""
    entry = Entry(identity)
    found: tuple[T] | None = entry.load()
    if found is None:
        found = (make(),)
        entry.store(found)
    return found[0]


def _write(path: Path, entry: bytes) -> None:
    partial = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}{_SUFFIX}")
    try:
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(entry)
        partial.replace(path)
    except OSError:
        with contextlib.suppress(OSError):
            partial.unlink()


def trim(folder: Path, limit: int) -> None:
    """Delete the entries that were used longest ago, until the rest fit in `limit` bytes."""
    with contextlib.suppress(OSError):  # Another process may be trimming too.
        entries = [(path.stat(), path) for path in folder.glob(f"*{_SUFFIX}")]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_atime):
            limit -= status.st_size
            if limit < 0:
                path.unlink()
