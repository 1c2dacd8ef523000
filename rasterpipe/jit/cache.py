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
from typing import TypeVar

from rasterpipe import settings

T = TypeVar("T")

MAX_BYTES = 512 * 2**20
_SUFFIX = ".entry"
_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def _source_digest() -> bytes:
    """Cover every source file that shapes an entry, so that no version reads another's."""
    digest = hashlib.sha256(sys.implementation.cache_tag.encode())
    package = Path(__file__).parent.parent
    digest.update((package / "limits.py").read_bytes())
    for layer in ("jit", "shader", "glsl", "pipeline", "device"):
        for path in sorted((package / layer).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.digest()


@cache
def _trusted(folder: Path) -> bool:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = folder.stat()
    except OSError:
        return False
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def remember(identity: str, make: Callable[[], T]) -> T:
    """Return what `make` gave for this identity before, in any process, or else call it."""
    folder = settings.cache_dir()
    if not _trusted(folder):
        return make()
    key = hashlib.sha256(_source_digest() + identity.encode(errors="surrogatepass"))
    path = folder / (key.hexdigest()[:40] + _SUFFIX)

    def checksum(payload: bytes) -> bytes:
        return hashlib.sha256(key.digest() + payload).digest()

    with contextlib.suppress(OSError):
        entry = path.read_bytes()
        if entry[:_DIGEST_SIZE] == checksum(entry[_DIGEST_SIZE:]):
            found: T = pickle.loads(entry[_DIGEST_SIZE:])
            return found
    made = make()
    payload = pickle.dumps(made, pickle.HIGHEST_PROTOCOL)
    _write(path, checksum(payload) + payload)
    if key.digest()[0] == 0:  # One write in 256 pays for looking at the whole folder.
        trim(folder, MAX_BYTES)
    return made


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
