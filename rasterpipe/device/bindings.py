"""What a draw reads and writes. These are built once, and packed again only when storage moves."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from rasterpipe.device.storage import Image, Range, Storage, address_of, stamps
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.records import ATTRIBUTE, DEPTH_SLOT, FEEDBACK, NEED, TILE_SIZE
from rasterpipe.pipeline.state import AttributeFormat
from rasterpipe.pipeline.vertex import Input, attribute_size
from rasterpipe.shader.program import Program

if TYPE_CHECKING:
    from rasterpipe.device.texture import SampledTexture
    from rasterpipe.pipeline.shader_host import Need
    from rasterpipe.shader.lookups import Lookup

_LARGEST_COPIED_BLOCK = 2048
_NO_BLOCK = Range(Storage(0), 0, 0)
# Stands for the bytes of each draw's uniforms, where current values and small arrays may lie.
AMONG_UNIFORMS = Storage(0)


class Surface(Struct, frozen=True):
    image: Image
    layer: int = 0


class TargetLayout(Struct, frozen=True, cache_hash=True):
    """All that a pipeline depends on."""

    colors: tuple[Format | None, ...]
    depth_stencil: Format | None
    aspects: str  # Which of its channels, "d" and "s", are attached.
    width: int
    height: int
    layered: bool
    samples: int


class Target:
    def __init__(
        self,
        colors: Sequence[Surface | None],
        depth_stencil: Surface | None,
        width: int,
        height: int,
        layers: int = 1,
        samples: int = 1,
        aspects: str = "ds",
    ) -> None:
        self.colors, self.depth_stencil = tuple(colors), depth_stencil
        self.width, self.height, self.layers, self.samples = width, height, layers, samples
        surfaces = (*self.colors, depth_stencil)
        *formats, depth = (surface.image.format if surface else None for surface in surfaces)
        attached = "".join(name for name in aspects if depth and depth.channel(name))
        self.layout = TargetLayout(
            tuple(formats), depth, attached, width, height, layers > 1, samples
        )
        slots = (*range(len(self.colors)), DEPTH_SLOT)
        self.surfaces = {slot: each for slot, each in zip(slots, surfaces, strict=True) if each}
        self.tile_counts = -(-width // TILE_SIZE), -(-height // TILE_SIZE), layers
        self.serial = next(stamps)
        self.storages = {surface.image.storage for surface in surfaces if surface}


class Attribute(Struct, frozen=True):
    format: AttributeFormat
    storage: Storage
    offset: int
    stride: int
    divisor: int

    def pack(self) -> bytes:
        if self.storage is AMONG_UNIFORMS:
            return ATTRIBUTE.struct.pack(self.offset % 2**64, -1, self.stride, 2**32 - 1, 0, 0)
        start = min(self.offset, self.storage.size)
        room = min(self.storage.size - start, 2**32 - 1)
        spare = room - attribute_size(self.format)
        count = 0 if spare < 0 else spare // self.stride + 1 if self.stride else 2**32 - 1
        address = self.storage.address + start
        return ATTRIBUTE.struct.pack(address % 2**64, 0, self.stride, count, room, self.divisor)


@lru_cache(1024)
def _interned(inputs: tuple[Input, ...]) -> tuple[Input, ...]:
    """Make equal ones the same object."""
    return inputs


class Vertices:
    def __init__(
        self, program: Program, attributes: Sequence[Attribute], indices: Storage | None
    ) -> None:
        self.attributes, self.indices = attributes, indices
        inputs = tuple(
            Input(location, attribute.format, attribute.divisor > 0)
            for location, attribute in zip(program.attributes, attributes, strict=True)
        )
        self.inputs = _interned(inputs)
        storages = [each.storage for each in attributes if each.storage is not AMONG_UNIFORMS]
        self.packed = Packed([*storages, indices] if indices else storages)

    def pack(self) -> bytes:
        return b"".join([attribute.pack() for attribute in self.attributes])


class Packed:
    """A packed table, with all that it points to. It is current while `stamp` is the queue's."""

    __slots__ = ("address", "held", "stamp", "storages", "versions")

    def __init__(self, storages: Iterable[Storage]) -> None:
        self.storages = tuple(dict.fromkeys(storages))
        self.stamp = self.address = 0
        self.versions: list[int] | None = None  # Of the storages, when it was packed.
        self.held: list[Any] = []


class Needs:
    """What the kernels of a pipeline read, in the order of their NEED records."""

    def __init__(self, entries: tuple[tuple[Need, int], ...]) -> None:
        self.entries = entries


class Table(Packed):
    """The NEED records of one pipeline.

    A uniform block that is small, or shorter than the shader reads, is copied with each draw and
    put before its default block. Programs often rewrite small ones, which then costs nothing.
    """

    __slots__ = ("copied_bytes", "copies", "entries", "ranges")

    def __init__(self, resources: Resources, needs: Needs) -> None:
        self.copies: list[tuple[Storage, slice, bytes]] = []  # Each with its padding.
        self.ranges: list[Range] = []  # All else that the needs reach.
        self.entries: list[Range | int | tuple[SampledTexture, Lookup]] = []
        self.copied_bytes = 0
        for (index, lookup), size in needs.entries:
            if lookup is not None:
                texture = resources.textures[index]
                self.ranges += [Range(each, 0, each.size) for each in texture.storages]
                self.entries.append((texture, lookup))
                continue
            block = (
                resources.blocks[index] if index < len(resources.blocks) else None
            ) or _NO_BLOCK
            present = max(min(size, block.size, block.storage.size - block.offset), 0)
            if present == size > _LARGEST_COPIED_BLOCK:
                self.ranges.append(block)
                self.entries.append(block)
            else:
                part = slice(block.offset, block.offset + present)
                self.copies.append((block.storage, part, bytes(size - present)))
                self.entries.append(self.copied_bytes)
                self.copied_bytes += size
        super().__init__([part.storage for part in self.ranges])

    def pack(self, held: list[Any]) -> bytes:
        """Return the records; `held` gets what they point to, other than storage."""
        records = []
        for entry in self.entries:
            if isinstance(entry, int):
                records.append(NEED.struct.pack(entry - self.copied_bytes, -1, 0))
            elif isinstance(entry, Range):
                records.append(NEED.struct.pack(entry.storage.address + entry.offset, 0, 0))
            else:
                descriptor, routine = entry[0].descriptor(), entry[0].routine(entry[1])
                held += descriptor, routine
                records.append(NEED.struct.pack(address_of(descriptor), 0, routine.address))
        return b"".join(records)

    def with_copies(self, uniforms: bytes) -> bytes:
        parts: list[Any] = []
        for storage, part, padding in self.copies:
            parts += storage.array[part], padding
        return b"".join([*parts, uniforms])


class Resources:
    def __init__(
        self, textures: Mapping[int, SampledTexture], blocks: Sequence[Range | None]
    ) -> None:
        self.textures, self.blocks = textures, blocks
        self.tables: dict[Needs, Table] = {}


class Counter:
    def __init__(self) -> None:
        self.cell = np.zeros(1, np.int64)
        self.address: int = self.cell.ctypes.data

    @property
    def value(self) -> int:
        return int(self.cell[0])


class Feedback:
    def __init__(self, ranges: Sequence[Range]) -> None:
        self.ranges = ranges
        self.record = Storage(FEEDBACK.size)

    @property
    def written(self) -> int:
        return int(FEEDBACK.read(self.record.array, "written"))

    def prepare(self) -> None:
        """Make the buffers safe to write, and tell the kernel where they are now."""
        for part in self.ranges:
            part.storage.writable()
        for buffer, part in enumerate(self.ranges):
            size = max(min(part.size, part.storage.size - part.offset), 0)
            FEEDBACK.write(self.record.array, "size", size, 8 * buffer)
            FEEDBACK.write(
                self.record.array, "buffer", part.storage.address + part.offset, 8 * buffer
            )
