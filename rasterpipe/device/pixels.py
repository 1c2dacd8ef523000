"""Moving boxes of pixels between images and plain memory, at once and on all cores."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
from msgspec import Struct

from rasterpipe.device import workers
from rasterpipe.device.storage import MEMORY, Bytes, Image, address_of
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.kernel import VARIANTS_IN_MEMORY, Kernel
from rasterpipe.pipeline.formats import Format
from rasterpipe.pipeline.pixels import rgtc
from rasterpipe.pipeline.pixels.convert import Conversion, convert_rows, copy_rows
from rasterpipe.pipeline.pixels.rows import JOB, STRETCH

Size: TypeAlias = tuple[int, int, int]  # Width, height and layers.

_FROM_ADDRESS_1 = MEMORY[1:]  # NumPy takes a buffer at address 0 for no buffer at all.
_TASK_TEXELS = 16384  # Enough work to be worth handing to another thread.
_PARALLEL_COPY_BYTES = 512 * 1024


class Pixels(Struct, frozen=True):
    """Where a box of pixels starts, and its pitches in bytes. It keeps no memory alive."""

    format: Format
    address: int
    row_pitch: int
    layer_pitch: int = 0
    sample_pitch: int = 0

    def at(self, x: int, y: int, layer: int = 0, sample: int = 0) -> Pixels:
        offset = x * self.format.size + y * self.row_pitch
        offset += layer * self.layer_pitch + sample * self.sample_pitch
        return Pixels(
            self.format, self.address + offset, self.row_pitch, self.layer_pitch, self.sample_pitch
        )

    def array(self, size: Size) -> Bytes:
        """View the box as [layer, y, byte]."""
        width, height, layers = size
        shape = (layers, height, width * self.format.size)
        strides = (self.layer_pitch, self.row_pitch, 1)
        return np.ndarray(shape, np.uint8, _FROM_ADDRESS_1, self.address - 1, strides)


class Stretch(Struct, frozen=True):
    """Along each axis, coordinate c of the destination is `start + c * step` in the source."""

    source_size: Size
    start: tuple[float, float, float] = (0.0, 0.0, 0.0)
    step: tuple[float, float, float] = (1.0, 1.0, 1.0)
    routine: int = 0  # The address of a sampler routine, if one reads the source.


def readable(image: Image, x: int = 0, y: int = 0, layer: int = 0) -> Pixels:
    """Return an image's pixels as they are stored, with no sRGB curve.

    To copy within one image, ask for `writable` first, since that may move it.
    """
    storage, format = image.storage, image.format.linear()
    if storage.writers:
        storage.readable()
    address = storage.address + layer * image.layer_pitch + y * image.row_pitch + x * format.size
    return Pixels(format, address, image.row_pitch, image.layer_pitch, image.sample_pitch)


def writable(image: Image, x: int = 0, y: int = 0, layer: int = 0, keep: bool = True) -> Pixels:
    image.storage.writable(keep)
    return readable(image, x, y, layer)


def tight(format: Format, array: Bytes) -> Pixels:
    """Describe a contiguous [layer, y, byte] array, which the caller keeps alive."""
    return Pixels(format, array.ctypes.data, array.shape[2], array.shape[1] * array.shape[2])


def run_rows(
    code: Code,
    source: Pixels,
    destination: Pixels,
    size: Size,
    stretch: Stretch | None = None,
    texels_per_task: int = _TASK_TEXELS,
) -> None:
    """Run one of the kernels of `pipeline.pixels` over the destination."""
    width, height, layers = size
    rows, rows_per_task = height * layers, texels_per_task // width + 1
    job = JOB.struct.pack(
        source.address,
        source.row_pitch,
        source.layer_pitch,
        source.sample_pitch,
        destination.address,
        destination.row_pitch,
        destination.layer_pitch,
        width,
        height,
        rows,
        rows_per_task,
    )
    if stretch is not None:
        job += STRETCH.struct.pack(
            stretch.routine, *stretch.source_size, *stretch.start, *stretch.step
        )
    workers.run(code, address_of(job), -(-rows // rows_per_task))


def _copy(source: Pixels, destination: Pixels, size: Size) -> None:
    width, height, layers = size
    row = width * source.format.size
    total = row * height * layers
    if total >= _PARALLEL_COPY_BYTES:
        bytewise = (row, height, layers)
        run_rows(copy_rows.compile(), source, destination, bytewise, None, 8 * _TASK_TEXELS)
    elif layers == 1 and row == source.row_pitch == destination.row_pitch:
        origin, goal = source.address, destination.address
        MEMORY[goal : goal + total] = MEMORY[origin : origin + total]
    else:
        destination.array(size)[...] = source.array(size)


@lru_cache(VARIANTS_IN_MEMORY)
def _converter(old: Format, new: Format, *options: Any) -> Code | None:
    """Return the kernel for a `Conversion`, or None if a copy will do."""
    key = Conversion(old, new, *options)
    plain = not (key.keep or key.clamp or key.stretch) and key.samples == 1
    if plain and (old.channels, old.size, old.srgb) == (new.channels, new.size, new.srgb):
        return None
    return convert_rows.compile(key)


def transfer(
    source: Pixels,
    destination: Pixels,
    size: Size,
    keep: str = "",
    clamp: bool = False,
    nearest: bool = True,
    samples: int = 1,
    stretch: Stretch | None = None,
) -> None:
    """Copy a box that is not empty into the destination's format. `Conversion` has the options."""
    stretches = stretch is not None
    code = _converter(source.format, destination.format, keep, clamp, nearest, samples, stretches)
    if code is None:
        _copy(source, destination, size)
    else:
        run_rows(code, source, destination, size, stretch)


def block_shape(format: Format, size: Size) -> Size:
    """Return the shape of the [layer, y, byte] array that holds a box as RGTC blocks."""
    across, down = (-(-side // rgtc.BLOCK_SIDE) for side in size[:2])
    return size[2], down, across * format.size * rgtc.BLOCK_BYTES


def _run_blocks(kernel: Kernel, blocks: Bytes, texels: Pixels) -> None:
    format, pitch = texels.format, texels.row_pitch
    packed = Pixels(format, blocks.ctypes.data, blocks.strides[1], blocks.strides[0], pitch)
    plain = Pixels(format, texels.address, pitch * rgtc.BLOCK_SIDE, texels.layer_pitch, pitch)
    size = (blocks.shape[2] // (format.size * rgtc.BLOCK_BYTES), blocks.shape[1], blocks.shape[0])
    source, destination = (plain, packed) if kernel is rgtc.compress else (packed, plain)
    run_rows(kernel.compile(format), source, destination, size, None, _TASK_TEXELS // 16)


def decompress(blocks: Bytes, texels: Pixels) -> None:
    """Decode RGTC blocks into an image, whose padding takes what lies past its edges."""
    _run_blocks(rgtc.decompress, blocks, texels)


def compress(texels: Pixels, size: Size, blocks: Bytes) -> None:
    """Encode part of an image as RGTC blocks."""
    width, height, layers = size
    padded = (width + -width % rgtc.BLOCK_SIDE, height + -height % rgtc.BLOCK_SIDE, layers)
    # Repeat the edges into the padding, so that it does not widen the range of their blocks.
    whole = texels.array(padded).reshape(layers, padded[1], padded[0], -1)
    whole[:, :, width:] = whole[:, :, width - 1 : width]
    whole[:, height:] = whole[:, height - 1 : height]
    _run_blocks(rgtc.compress, blocks, texels)
