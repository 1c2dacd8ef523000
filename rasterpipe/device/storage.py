"""Memory that queued draws may hold on to."""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Hashable
from typing import Any, Protocol, TypeAlias

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rasterpipe.pipeline.formats import Format

Bytes: TypeAlias = NDArray[np.uint8]

SLACK = 64  # Kernels load whole vectors, so they may read this far past the last element.
MAX_IMAGE_BYTES = 2**31 - 1  # Offsets into an image are 32 bits wide.
_RENAME_LIMIT = 32 * 1024  # Above this size, copying costs more than flushing.

# The whole address space. Slicing it is several times quicker than any call into ctypes.
MEMORY = memoryview((ctypes.c_ubyte * 2**62).from_address(0)).cast("B")

NO_STENCIL = "no stencil"  # In `Storage.derived`: every stencil index is still zero.

stamps = itertools.count(1)
_first_byte = ctypes.c_char.from_buffer


class User(Protocol):
    """A queue that has draws waiting."""

    def flush(self) -> None: ...

    def renamed(self, size: int) -> None: ...

    def reads(self, storage: Storage, start: int, end: int) -> bool: ...


def address_of(data: bytes) -> int:
    """Return where the contents of a bytes object lie, for as long as it lives."""
    return id(data) + BYTES_HEADER


BYTES_HEADER = bytes.__basicsize__ - 1


class Storage:
    """Zeroed bytes. Before touching `array` or `address`, call `readable` or `writable`."""

    __slots__ = ("address", "array", "derived", "readers", "size", "version", "writers")

    def __init__(self, size: int) -> None:
        self.size = size
        self.readers: list[User] = []
        self.writers: list[User] = []
        self.derived: dict[Any, Any] = {}  # Results that hold until the next write.
        self.version = next(stamps)  # New whenever the bytes may move or change.
        self._allocate()

    def _allocate(self) -> None:
        whole = np.zeros(self.size + SLACK + 64, np.uint8)
        start = ctypes.addressof(_first_byte(whole.data))
        padding = -start % 64
        self.array: Bytes = whole[padding : padding + self.size]
        self.address: int = start + padding

    def readable(self) -> Bytes:
        """Finish the draws that write here, and return the bytes."""
        for user in self.writers[:]:
            user.flush()
        return self.array

    def writable(self, keep: bool = True) -> Bytes:
        """Return bytes that no queued draw will see; `keep=False` if all will be overwritten.

        This may move the storage, and leave the old copy to the draws.
        """
        if self.writers:
            self.readable()
        self.derived.clear()
        self.version = next(stamps)
        if keep and self.size > _RENAME_LIMIT:
            for user in self.readers[:]:
                user.flush()
        elif self.readers:
            self.rename(keep)
        return self.array

    def claim(self, user: User, own: Hashable) -> None:
        """Let a queue's draws write here. They keep `derived[own]` and `NO_STENCIL` true."""
        if self.writers:
            self.readable()
        tiles, no_stencil = self.derived.get(own), self.derived.get(NO_STENCIL)
        self.writable()
        self.derived[own], self.derived[NO_STENCIL] = tiles or {}, no_stencil
        self.writers.append(user)

    def writable_part(self, start: int, size: int, keep: bool = False) -> Bytes:
        """Like `writable`, for some bytes of a buffer. Appending to one that is in use is cheap."""
        if size < self.size and not self.writers:
            for user in self.readers:
                if user.reads(self, start, start + size):
                    break
            else:
                self.derived.clear()
                self.version = next(stamps)
                return self.array
        return self.writable(keep or size < self.size)

    def rename(self, keep: bool = True) -> None:
        """Move to new memory, and leave the old to the draws that read it."""
        old, readers = self.array, self.readers
        self._allocate()
        self.readers, self.version = [], next(stamps)
        if keep:
            self.array[:] = old
        for user in readers:
            user.renamed(self.size)


class Range(Struct, frozen=True):
    """Part of a buffer. Whoever uses it cuts it to the size of the storage."""

    storage: Storage
    offset: int
    size: int


class Image:
    """One mip level of a texture, or a renderbuffer: the layout that sampling and rendering share.

    Texel (x, y) of a layer and sample is at `layer * layer_pitch + sample * sample_pitch +
    y * row_pitch + x * format.size`. The slices of a 3D texture and the faces of a cube are layers.
    Width and height are padded to whole 4x4 blocks, with at least one column and one row to spare:
    bilinear filtering always reads the next texel and the next row.
    """

    def __init__(
        self, format: Format, width: int, height: int, layers: int = 1, samples: int = 1
    ) -> None:
        self.format = format
        self.width, self.height, self.layers, self.samples = width, height, layers, samples
        self.row_pitch = (width + 4 & ~3) * format.size + 63 & ~63
        if self.row_pitch % 1024 == 0:  # Or the rows of a tile would fight for few cache sets.
            self.row_pitch += 64
        self.sample_pitch = self.row_pitch * (height + 4 & ~3)
        self.layer_pitch = self.sample_pitch * samples
        if self.layer_pitch * layers > MAX_IMAGE_BYTES:
            raise MemoryError("one image may take at most 2 GiB")
        self.storage = Storage(self.layer_pitch * layers)
        if format.channel("s"):
            self.storage.derived[NO_STENCIL] = True

    def texels(self, data: Bytes, spare: int = 0) -> Bytes:
        """View the bytes as [layer, sample, y, x, byte], with `spare` more rows and columns."""
        size = self.format.size
        shape = (self.layers, self.samples, self.height + spare, self.width + spare, size)
        strides = (self.layer_pitch, self.sample_pitch, self.row_pitch, size, 1)
        return np.ndarray(shape, np.uint8, data, strides=strides)

    def repeat_edges(self) -> None:
        """Copy the first column and row past the last, so that filtering need not wrap around."""
        if "edges" not in self.storage.derived:
            texels = self.texels(self.storage.readable(), spare=1)
            texels[:, :, :, -1] = texels[:, :, :, 0]
            texels[:, :, -1] = texels[:, :, 0]
            self.storage.derived["edges"] = True
