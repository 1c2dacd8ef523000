"""Moving a tile between an image and its planes, and clearing it on the way in."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from rasterpipe.jit.flow import span, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import join, shuffle, split, vector
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import I32, PTR, U32, UNSIGNED, Type
from rasterpipe.jit.value import Int, Mask, Pointer, broadcast, minimum, select
from rasterpipe.pipeline import tile
from rasterpipe.pipeline.records import SURFACE, TILE_SIZE, WAVE
from rasterpipe.pipeline.tile import LANE_X, LANE_Y, TILE

_ROW_MAJOR = [y * 4 + x for x, y in zip(LANE_X, LANE_Y, strict=True)]


class SurfaceKey(Struct, frozen=True):
    size: int  # Bytes in a texel.
    samples: int

    @property
    def words(self) -> int:
        return max(self.size // 4, 1)

    @property
    def word_type(self) -> Type:
        return UNSIGNED[8 * min(self.size, 4)]


class _Block(Struct):
    x: Int
    y: Int
    rows: list[Pointer]  # In the image.
    planes: list[Pointer]


def _extent(scratch: Pointer) -> tuple[Int, Int, Int, Int]:
    """Return the tile's lowest x and y, then those just past it or past the target."""
    state = TILE.at(scratch)
    wave, x, y = WAVE.at(state.arena), state.x, state.y
    return x, y, minimum(x + TILE_SIZE, wave.width), minimum(y + TILE_SIZE, wave.height)


def _blocks(key: SurfaceKey, scratch: Pointer, surface: Record, layer: Int) -> Iterator[_Block]:
    left, bottom, right, top = _extent(scratch)
    pitch = surface.row_pitch
    for sample in span(0, key.samples):
        image = surface.texels + layer * surface.layer_pitch + sample * surface.sample_pitch
        planes = scratch + surface.planes + sample * tile.SAMPLE_PITCH
        for y in span(bottom, top, 4):
            rows = [image + (y + row) * pitch for row in range(4)]
            first = planes + ((y - bottom) * 4 - (left >> 2)) * tile.BLOCK_BYTES
            for x in span(left, right, 4):
                start = first + x * (tile.BLOCK_BYTES // 4)
                words = [start + word * tile.WORD_PITCH for word in range(key.words)]
                yield _Block(x, y, [row + x * key.size for row in rows], words)


def is_cleared(scratch: Pointer, surface: Record) -> Mask:
    """Return whether a clear is due in any of this tile."""
    left, bottom, right, top = _extent(scratch)
    x0, y0, x1, y1 = surface.items("clear_rect")
    due = WAVE.at(TILE.at(scratch).arena).clears != 0
    return due & (x0 < right) & (y0 < top) & (x1 >= left) & (y1 >= bottom)


@kernel(PTR, PTR, I32)
def load_tile(key: SurfaceKey, scratch: Pointer, surface_record: Pointer, layer: Int) -> None:
    surface = SURFACE.at(surface_record, fixed=True)
    left, bottom, right, top = _extent(scratch)
    x0, y0, x1, y1 = surface.items("clear_rect")
    values, keeps = (surface.items(name)[: key.words] for name in ("clear_value", "clear_keep"))
    cleared = is_cleared(scratch, surface)
    # Whole blocks are stored, so pixels that share one with the target's edge must be kept too.
    whole = cleared & (x0 <= left) & (y0 <= bottom) & (x1 >= right - 1) & (y1 >= top - 1)
    whole &= (surface.is_larger == 0) | ((right | top) & 3 == 0)
    for keep in keeps:
        whole &= keep == 0
    with when(whole) as replaced:
        for block in _blocks(key, scratch, surface, layer):
            for plane, value in zip(block.planes, values, strict=True):
                store(plane, broadcast(value, 16))
        replaced.otherwise()
        for block in _blocks(key, scratch, surface, layer):
            texels = join([load(row, key.word_type, 4 * key.words) for row in block.rows])
            for word, plane in enumerate(block.planes):
                store(plane, shuffle(texels, [n * key.words + word for n in _ROW_MAJOR]).to(U32))
            with when(cleared, rare=True):
                x, y = block.x + vector(LANE_X), block.y + vector(LANE_Y)
                inside = (x - x0) | (y - y0) | (x1 - x) | (y1 - y) >= 0
                for plane, value, keep in zip(block.planes, values, keeps, strict=True):
                    old = load(plane, U32, 16)
                    store(plane, select(inside, old & keep | value, old))


@kernel(PTR, PTR, I32)
def store_tile(key: SurfaceKey, scratch: Pointer, surface_record: Pointer, layer: Int) -> None:
    order = [word * 16 + _ROW_MAJOR.index(n) for n in range(16) for word in range(key.words)]
    for block in _blocks(key, scratch, SURFACE.at(surface_record, fixed=True), layer):
        words = join([load(plane, U32, 16) for plane in block.planes])
        texels = shuffle(words, order).to(key.word_type)
        for row, part in zip(block.rows, split(texels, 4 * key.words), strict=True):
            store(row, part)
