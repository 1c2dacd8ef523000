"""A tile while it is drawn: where its parts lie in the worker's scratch.

A tile is 16x16 *blocks*, a block is 2x2 *quads*, and a quad is 2x2 pixels, each in row order. An
attachment is held as *planes*: one for each sample and each 32-bit word of its texel.

Rasterizing appends to the *log*: the blocks that each primitive covers and passes the early tests
in. Shading replays it, so fragments come in order and lanes fill across primitives.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from rasterpipe import limits
from rasterpipe.jit.lanes import join, split
from rasterpipe.jit.layout import Layout
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import I32, PTR, U32
from rasterpipe.jit.value import Int, Mask, Operand, Pointer, Value, broadcast, select
from rasterpipe.pipeline.records import DEPTH_SLOT, TILE_SIZE
from rasterpipe.pipeline.worker import Areas

BLOCKS = (TILE_SIZE // 4) ** 2
BLOCK_BYTES, QUAD_BYTES = 64, 16
# Where each of a block's sixteen lanes lies in it.
LANE_X = [lane & 1 | lane >> 1 & 2 for lane in range(16)]
LANE_Y = [lane >> 1 & 1 | lane >> 2 & 2 for lane in range(16)]

MAX_JOINED = 1024  # Primitives taken from the bins at a time.
RASTER_BATCH = 64  # Primitives in one call.
LOG_LIMIT = 8192  # Entries after which the log is replayed.
MAX_QUADS = 512  # In one call of a fragment kernel...
MAX_SHADED_PRIMITIVES = 48  # ...which come from at most this many primitives.
PLANES_BYTES = 3 * 4 * (limits.MAX_VARYING_COMPONENTS + 32)  # For one of those.

TILE = Layout(
    worker=PTR,
    arena=PTR,
    x=I32,  # Of its lowest pixel.
    y=I32,
    written=I32,  # A bit for each attachment that the draws so far may have changed.
    log_end=I32,  # An offset into the log.
    unseen=I32,  # Blocks whose depth was written since DEEPEST was measured.
)
# A mask word holds two samples, sixteen bits each.
ENTRY = Layout(primitive=I32, tag=I32, mask=(U32, 4))
# The tag: the block in the low byte, this flag, and the draw in the high half.
COVERS = 1 << 8

_AREAS = Areas(128)
# For each block, and then for each 4x4 blocks, a depth that no sample there is beyond.
DEEPEST = _AREAS.take(4 * (BLOCKS + 64))
JOINED = _AREAS.take(4 * (MAX_JOINED + 64))
PREPARED = _AREAS.take(4 * RASTER_BATCH * 64)
CANDIDATES = _AREAS.take(2 * RASTER_BATCH * BLOCKS)
COVERED = _AREAS.take(16 * BLOCKS)
QUEUED = _AREAS.take(4 * BLOCKS)
QUAD_OFFSETS, QUAD_MASKS, QUAD_PRIMITIVES = (_AREAS.take(4 * (MAX_QUADS + 64)) for _ in range(3))
SHADED_PRIMITIVES = _AREAS.take(4 * MAX_SHADED_PRIMITIVES)
PLANES = _AREAS.take(PLANES_BYTES * MAX_SHADED_PRIMITIVES)
LOG = _AREAS.take(ENTRY.size * (LOG_LIMIT + RASTER_BATCH * BLOCKS + 1))
SAMPLE_PITCH = BLOCKS * BLOCK_BYTES + 320  # The odd amount spreads planes over the cache's sets.
WORD_PITCH = 8 * SAMPLE_PITCH
_ATTACHMENTS = [_AREAS.take(4 * WORD_PITCH + 1024) for _ in range(DEPTH_SLOT + 1)]
SCRATCH_BYTES = _AREAS.size


def planes_of(slot: int) -> int:
    return _ATTACHMENTS[slot]


def mask_words(samples: int) -> int:
    return (samples + 1) // 2


def entry_size(samples: int) -> int:
    return ENTRY.offsets["mask"] + 4 * mask_words(samples)


def quad_mask_shift(sample: Operand) -> Operand:
    """Return where a sample's four bits lie in the mask of a quad."""
    assert not isinstance(sample, float)
    return (sample & 1) << 4 | (sample >> 1) << 2


class Pixels(Protocol):
    """Some pixels of one sample of one attachment."""

    def load(self, word: int) -> Int: ...

    def store(self, word: int, value: Int, where: Mask, bits: Operand = 0xFFFFFFFF) -> None: ...


def _merge(old: Int, new: Int, where: Mask, bits: Operand) -> Int:
    if isinstance(bits, int) and bits == 0xFFFFFFFF:
        return select(where, new, old)
    return select(where, old ^ ((old ^ new) & bits), old)


class BlockPixels:
    """Pixels that follow each other in a plane."""

    def __init__(self, start: Pointer, lanes: int = 16) -> None:
        self.start, self.lanes = start, lanes
        self.words: dict[int, Int] = {}

    def load(self, word: int) -> Int:
        if word not in self.words:
            self.words[word] = load(self.start + word * WORD_PITCH, U32, self.lanes)
        return self.words[word]

    def store(self, word: int, value: Int, where: Mask, bits: Operand = 0xFFFFFFFF) -> None:
        self.words[word] = _merge(self.load(word), value, where, bits)
        store(self.start + word * WORD_PITCH, self.words[word])


class QuadPixels:
    """Quads from anywhere in the tile. One may come twice, so they are stored one at a time."""

    def __init__(self, start: Pointer, offsets: Sequence[Int]) -> None:
        self.starts = [start + offset for offset in offsets]

    def load(self, word: int) -> Int:
        return join([load(start + word * WORD_PITCH, U32, 4) for start in self.starts])

    def store(self, word: int, value: Int, where: Mask, bits: Operand = 0xFFFFFFFF) -> None:
        def quads(each: Value) -> list[Value]:
            return split(broadcast(each, 4 * len(self.starts)), 4)

        parts = zip(self.starts, quads(value), quads(where), strict=True)
        for number, (start, new, chosen) in enumerate(parts):
            own_bits: Operand = quads(bits)[number] if isinstance(bits, Value) else bits
            place = start + word * WORD_PITCH
            store(place, _merge(load(place, U32, 4), new, chosen, own_bits))
