"""One image of a texture or renderbuffer, as OpenGL sees it."""

from __future__ import annotations

import numpy as np
from msgspec import Struct, structs

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels, Size
from rasterpipe.device.storage import Bytes, Image
from rasterpipe.gl.errors import invalid_operation, invalid_value, out_of_memory
from rasterpipe.gl.images.internal import Internal
from rasterpipe.limits import MAX_TEXTURE_SIZE
from rasterpipe.pipeline.pixels.rgtc import BLOCK_SIDE

MAX_SIZE = MAX_TEXTURE_SIZE
MAX_3D_SIZE = 2048
MAX_LAYERS = 2048
MAX_SAMPLES = 8

ORIGIN = (0, 0, 0)


class Level(Struct, eq=False):
    """`size` has OpenGL's axes. The six faces of a cube are layers of one shared `image`."""

    internal: Internal
    size: Size
    samples: int = 0
    fixed_locations: bool = True
    image: Image | None = None  # None if it is empty, or only a proxy.
    face: int = 0
    rows_are_layers: bool = False  # As in a 1D array.
    blocks: Bytes | None = None  # The compressed form, if it has one.

    @property
    def stored_size(self) -> Size:
        width, height, _ = self.size
        return (width, 1, height) if self.rows_are_layers else self.size

    def is_like(self, other: Level) -> bool:
        same_samples = (self.samples, self.fixed_locations) == (
            other.samples,
            other.fixed_locations,
        )
        return self.internal == other.internal and self.size == other.size and same_samples

    def allocate(self, faces: int = 1) -> None:
        """Make the image, unless it is empty or shares another's."""
        width, height, layers = self.stored_size
        if 0 in self.size:
            return
        format = self.internal.format
        try:
            if self.image is None:
                self.image = Image(format, width, height, layers * faces, max(self.samples, 1))
            if self.internal.compressed:
                self.blocks = np.zeros(pixels.block_shape(format, self.size), np.uint8)
        except MemoryError:
            raise out_of_memory(f"an image of {width}x{height}x{layers * faces}") from None

    def readable(self, origin: Size = ORIGIN) -> Pixels:
        assert self.image is not None
        whole = pixels.readable(self.image, layer=self.face)
        if self.rows_are_layers:
            whole = structs.replace(whole, row_pitch=whole.layer_pitch)
        return whole.at(*origin)

    def writable(self, origin: Size, size: Size, keep: bool = False) -> Pixels:
        """Return the place of a box that will be overwritten, all but the channels to `keep`."""
        assert self.image is not None
        is_whole = size == self.size and self.image.layers == self.stored_size[2]
        self.image.storage.writable(keep or not is_whole)
        return self.readable(origin)

    def check_box(self, origin: Size, size: Size) -> None:
        for axis, start, length, whole in zip("xyz", origin, size, self.size, strict=True):
            if length < 0 or start < 0 or start + length > whole:
                raise invalid_value(
                    f"{axis} runs from {start} to {start + length}; keep it within 0 to {whole}"
                )
        if self.internal.compressed:
            for start, length, whole in zip(origin[:2], size, self.size, strict=False):
                if start % BLOCK_SIDE or (length % BLOCK_SIDE and start + length != whole):
                    raise invalid_operation("a compressed image changes in whole 4x4 blocks only")

    def blocks_of(self, origin: Size, size: Size) -> Bytes:
        assert self.blocks is not None
        z, y, x = pixels.block_shape(self.internal.format, origin)
        layers, rows, row_bytes = pixels.block_shape(self.internal.format, size)
        return self.blocks[z : z + layers, y : y + rows, x : x + row_bytes]

    def written(self, origin: Size, size: Size) -> None:
        """Call this after writing texels, so that a compressed image reads as its blocks do."""
        if self.blocks is not None:
            texels, blocks = self.readable(origin), self.blocks_of(origin, size)
            pixels.compress(texels, size, blocks)
            pixels.decompress(blocks, texels)


def granted_samples(samples: int) -> int:
    """Return the next count that exists."""
    if samples > MAX_SAMPLES:
        raise invalid_operation(f"{samples} samples are too many; use at most {MAX_SAMPLES}")
    return 0 if samples == 0 else 4 if samples <= 4 else 8
