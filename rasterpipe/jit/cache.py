"""The disk cache of object code and linked programs.

It holds code that we run, so only a folder that belongs to the user, and that nobody else can
write to, is trusted. An entry is checksummed and written atomically. A cache that is damaged,
full or read-only costs time and nothing else.
"""

from __future__ import annotations

import hashlib
import os
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from rasterpipe import files, settings
from rasterpipe.files import distrust, flaw

T = TypeVar("T")

MAX_BYTES = 512 * 2**20
_SUFFIX = ".entry"
_OWN_NAME = re.compile(rf"[0-9a-f]{{40}}\{_SUFFIX}|\.[0-9a-f]{{16}}\{files.PARTIAL}")
_BLOCK = 4096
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
        with suppress(OSError):
            with open(os.open(self._path, os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                # The open file is judged too, since a folder can be swapped or change its mode.
                status = os.fstat(file.fileno())
                if distrust(self._folder) or flaw(status) or status.st_size > MAX_BYTES:
                    return None
                checksum, payload = file.read(_DIGEST_SIZE), file.read()
            if payload and checksum == self._checksum(payload):
                with suppress(pickle.UnpicklingError, ImportError, AttributeError, TypeError):
                    return pickle.loads(payload)  # It may name what another NumPy had.
        return None

    def store(self, value: object) -> None:
        if distrust(self._folder):
            return
        payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        with suppress(OSError), files.atomic(self._path, 0o600) as file:
            file.write(self._checksum(payload) + payload)
        # Each write has a chance, by its size, of paying for a look at the whole folder.
        if int.from_bytes(self._key[:4]) % (MAX_BYTES // 128) < len(payload) + _BLOCK:
            trim(self._folder, MAX_BYTES)


def remember(identity: str, make: Callable[[], T]) -> T:
    """Return what `make` gave for this identity before, in any process, or else call it."""
    entry = Entry(identity)
    found: tuple[T] | None = entry.load()
    if found is None:
        found = (make(),)
        entry.store(found)
    return found[0]


def contents(folder: Path) -> dict[Path, os.stat_result]:
    """Return the cache's own files. The folder may hold others, which are the user's."""
    found = {}
    with suppress(OSError):
        for name in filter(_OWN_NAME.fullmatch, os.listdir(folder)):
            with suppress(OSError):  # Another process may be trimming.
                found[folder / name] = (folder / name).lstat()
    return found


def size(status: os.stat_result) -> int:
    """Return the room that an entry takes on disk."""
    return max(-(-status.st_size // _BLOCK), 1) * _BLOCK


def trim(folder: Path, limit: int) -> None:
    """Delete the entries that were used longest ago, until the rest fit in `limit` bytes."""
    for path, status in sorted(contents(folder).items(), key=lambda item: -item[1].st_atime):
        limit -= size(status)
        if limit < 0:
            with suppress(OSError):
                path.unlink()
