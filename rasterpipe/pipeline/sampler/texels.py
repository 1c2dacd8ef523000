"""Loading texels. Hardware gathers are no faster than scalar loads, so the loads are made wide."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from rasterpipe.jit.encodings import from_small_float
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import in_quads, join
from rasterpipe.jit.memory import load, load_rows, scalars, store
from rasterpipe.jit.types import F16, F32, F64, U16, U32, UNSIGNED
from rasterpipe.jit.value import Float, Int, Pointer, Value, broadcast
from rasterpipe.pipeline.formats import Format

Words: TypeAlias = list[Value]  # A texel for each lane, as it is stored.


def _load_words(pointers: Sequence[Pointer], count: int) -> Words:
    if count == 1:
        return [join([load(pointer, U32) for pointer in pointers])]
    if count == 2:
        doubles = [load(pointer, F64) for pointer in pointers]  # x86 merges these as it loads.
        early = join([each for lane, each in enumerate(doubles) if lane % 4 < 2]).view(U32)
        late = join([each for lane, each in enumerate(doubles) if lane % 4 >= 2]).view(U32)
        return [in_quads(early, (0, 2, 4, 6), late), in_quads(early, (1, 3, 5, 7), late)]
    rows = [load_rows([p + start for p in pointers], U32) for start in range(0, 4 * count, 16)]
    return [word for row in rows for word in row]


def _at(base: Pointer, offsets: Sequence[Int]) -> list[Pointer]:
    return [base + offset.view(U32) for offset in offsets]


def each_lane(offsets: Int) -> list[Int]:
    return scalars(broadcast(offsets, target().lanes))


def copy_texels(format: Format, base: Pointer, offsets: Int, place: Pointer) -> None:
    """Copy each lane's texel to every second slot from `place` on."""
    type, count = UNSIGNED[8 * min(format.size, 8)], -(-format.size // 8)
    for lane, offset in enumerate(each_lane(offsets)):
        store(place + 2 * lane * format.size, load(base + offset.view(U32), type, count))


def load_texel(format: Format, base: Pointer, offsets: Sequence[Int]) -> Words:
    """Takes a scalar offset for each lane. A texel of under four bytes brings what follows it."""
    return _load_words(_at(base, offsets), format.words)


def load_pair(format: Format, base: Pointer, offsets: Sequence[Int]) -> list[Words]:
    """Load the texel at each offset, and the one to its right."""
    words = _load_words(_at(base, offsets), max(format.size // 2, 1))
    if format.size < 4:
        words.append(words[0] >> 8 * format.size)
    return [words[: format.words], words[format.words :]]


def load_wide_pairs(format: Format, base: Pointer, offsets: Sequence[Int]) -> list[Float]:
    """For four floats or halves a texel: return each lane's pair of texels as eight floats."""
    if format.size == 8 and not target().has_half:
        return [from_small_float(load(at, U16, 8).to(U32), 16) for at in _at(base, offsets)]
    type = F16 if format.size == 8 else F32
    return [load(pointer, type, 8).to(F32) for pointer in _at(base, offsets)]
