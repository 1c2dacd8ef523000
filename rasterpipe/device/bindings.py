"""What a draw reads and writes. These are built once, and packed again only when storage moves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from rasterpipe.device.storage import Image, Range, Storage, address_of, stamps
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.records import ATTRIBUTE, DEPTH_SLOT, FEEDBACK, NEED
from rasterpipe.pipeline.state import AttributeFormat
from rasterpipe.pipeline.vertex import Input, attribute_size
from rasterpipe.shader.program import Program

if TYPE_CHECKING:
    from rasterpipe.device.texture import SampledTexture
    from rasterpipe.pipeline.shader_host import Need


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
        self.serial = next(stamps)
        self.storages = {surface.image.storage for surface in surfaces if surface}


class Attribute(Struct, frozen=True):
    format: AttributeFormat
    storage: Storage
    offset: int
    stride: int
    divisor: int

    def pack(self) -> bytes:
        start = min(self.offset, self.storage.size)
        room = min(self.storage.size - start, 2**32 - 1)
        spare = room - attribute_size(self.format)
        count = 0 if spare < 0 else spare // self.stride + 1 if self.stride else 2**32 - 1
        address = self.storage.address + start
        return ATTRIBUTE.struct.pack(address, self.stride, count, room, self.divisor)


_INPUTS: dict[tuple[Input, ...], tuple[Input, ...]] = {}  # So that equal ones are the same object.


class Vertices:
    def __init__(
        self, program: Program, attributes: Sequence[Attribute], indices: Storage | None
    ) -> None:
        self.attributes, self.indices = attributes, indices
        inputs = tuple(
            Input(location, attribute.format, attribute.divisor > 0)
            for location, attribute in zip(program.attributes, attributes, strict=True)
        )
        self.inputs = _INPUTS.setdefault(inputs, inputs)
        self.storages = {attribute.storage for attribute in attributes} | {indices} - {None}
        self.packed = Packed()

    def pack(self) -> bytes:
        return b"".join([attribute.pack() for attribute in self.attributes])


class Packed:
    """A packed table, with all that it points to. It is current while `stamp` is the queue's."""

    __slots__ = ("address", "held", "stamp", "versions")

    def __init__(self) -> None:
        self.stamp = self.address = 0
        self.versions: list[int] | None = None  # Of the storages, when it was packed.
        self.held: list[Any] = []


class Needs:
    """What the kernels of a pipeline read, in the order of their NEED records."""

    def __init__(self, entries: tuple[tuple[Need, int], ...]) -> None:
        self.entries = entries


class Resources:
    def __init__(
        self, textures: Mapping[int, SampledTexture], blocks: Sequence[Range | None]
    ) -> None:
        self.textures, self.blocks = textures, blocks
        self.packed: dict[Needs, Packed] = {}

    def storages(self, needs: Needs) -> list[Storage]:
        found: list[Storage] = []
        for (index, lookup), _ in needs.entries:
            if lookup is not None:
                found += self.textures[index].storages
            elif block := self._block(index):
                found.append(block.storage)
        return found

    def _block(self, index: int) -> Range | None:
        return self.blocks[index] if index < len(self.blocks) else None

    def pack(self, needs: Needs, held: list[Any]) -> bytes:
        """Return the table; `held` gets what it points to, other than storage."""
        table = []
        for (index, lookup), size in needs.entries:
            if lookup is None:
                table.append(NEED.struct.pack(_block_address(self._block(index), size, held), 0))
            else:
                texture = self.textures[index]
                descriptor, routine = texture.descriptor(), texture.routine(lookup)
                held += descriptor, routine
                table.append(NEED.struct.pack(address_of(descriptor), routine.address))
        return b"".join(table)


def _block_address(block: Range | None, size: int, held: list[Any]) -> int:
    """A range that is shorter than the shader reads is copied, and padded with zeros."""
    given = b""
    if block is not None:
        if min(block.size, block.storage.size - block.offset) >= size:
            return block.storage.address + block.offset
        given = block.storage.array[block.offset : block.offset + block.size].tobytes()
    held.append(given.ljust(size, b"\0"))
    return address_of(held[-1])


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
