"""Running recorded draws: in waves, each as much geometry as fits the arena and then the tiles."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from msgspec import Struct

from rasterpipe import settings
from rasterpipe.device import workers
from rasterpipe.device.bindings import Surface, Target
from rasterpipe.device.clears import NO_CLEAR, Clear
from rasterpipe.device.storage import Storage, address_of
from rasterpipe.jit import compiler
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.system import Pages
from rasterpipe.pipeline import tile, work
from rasterpipe.pipeline.binning import run_job, sort_into_bins
from rasterpipe.pipeline.records import (
    DRAW,
    JOB,
    MAX_WAVE_JOBS,
    MEMO_BYTES,
    REMEMBERED,
    SURFACE,
    TILE_SIZE,
    WAVE,
)
from rasterpipe.pipeline.replay import replay
from rasterpipe.pipeline.surfaces import SurfaceKey, load_tile, store_tile
from rasterpipe.pipeline.tiles import draw_tile

# A wave's geometry should stay in the cache, yet outweigh bringing every tile in and out again.
_MIN_BUDGET, _MAX_BUDGET = 24 * 2**20, 256 * 2**20
_SLACK_PER_THREAD = 4 * 2**20
_JOBS_PER_THREAD = 128  # Of tiles: enough to share uneven work out.
_MAX_ARENA = 2**31 - 2**20  # Refs are 32 bits wide.
_SCRATCH_BYTES = max(work.SCRATCH_BYTES, tile.SCRATCH_BYTES)
_ARENA_START = WAVE.size + 4 * MAX_WAVE_JOBS + 63 & ~63


class Frame(Struct):
    """What a queue has recorded for one target."""

    draws: list[bytes] = []
    jobs: list[Iterable[bytes]] = []  # Those of a large draw are made as the waves need them.
    clears: dict[int, Clear] = {}  # By slot. They come before every draw.
    held: list[Any] = []  # All that the records point to.
    awaited: list[Code] = []  # Of that, the code that may not have been compiled yet.
    slots: int = 0  # A bit for each attachment that a draw uses.
    imprints: set[Hashable] = set()  # Those of the pipelines, and None if samples are counted.
    arrays: int = 0
    counters: Sequence[Any] = ()  # If jobs must run in order: the arrays that they add to.


def jobs_of(draw: int, primitives: range, instances: range, chunk: int) -> Iterator[bytes]:
    """Cut part of a draw into jobs of at most `chunk` primitives."""
    together = max(chunk // len(primitives), 1)
    for instance in instances[::together]:
        copies = min(together, instances.stop - instance)
        for first in primitives[::chunk]:
            count = min(chunk, primitives.stop - first)
            yield JOB.struct.pack(draw, draw + 1, first, count, instance, copies)


class _Attachment:
    """How tiles reach one surface. It is kept with the storage, until something else writes it."""

    def __init__(self, target: Target, slot: int, surface: Surface) -> None:
        image = surface.image
        key = SurfaceKey(image.format.size, image.samples)
        self.kernels = load_tile.compile(key), store_tile.compile(key)
        self.start = surface.layer * image.layer_pitch
        self.size = image.layer_pitch * target.layers
        is_larger = image.width > target.width or image.height > target.height
        pitches = image.row_pitch, image.sample_pitch, image.layer_pitch
        self.layout = (*pitches, tile.planes_of(slot), is_larger)
        self.everywhere = (0, 0, target.width - 1, target.height - 1)
        self.blank_tiles = Storage(math.prod(target.tile_counts))
        self.blank = NO_CLEAR  # The clear that those tiles hold.
        self.memos: Storage | None = None
        self.recipe: Hashable = None  # How the primitives in the memos were drawn.

    def _memos_for(self, recipe: Hashable) -> int:
        if recipe != self.recipe:
            self.recipe, known = recipe, self.blank_tiles.array
            known[known == REMEMBERED] = 0
        self.memos = self.memos or Storage(self.blank_tiles.size * MEMO_BYTES)
        return self.memos.address

    def record(self, storage: Storage, drawn: int, clear: Clear, recipe: Hashable) -> bytes:
        blanks = clear.bounds == self.everywhere and not any(clear.keeps)
        if blanks and clear != self.blank:
            self.blank = clear
            self.blank_tiles.array[:] = 0
        memos = self._memos_for(recipe) if blanks and drawn and recipe else 0
        load, store = self.kernels
        return SURFACE.struct.pack(
            *(load.address, store.address, storage.address + self.start, *self.layout, drawn),
            *(self.blank_tiles.address, blanks, memos, *clear.bounds, *clear.values, *clear.keeps),
        )


def _recipe(frame: Frame) -> Hashable:
    """Return what all the draws do with a primitive, if that is one thing and needs no shader."""
    if len(frame.imprints) != 1 or None in frame.imprints:
        return None
    windows = {draw[DRAW.offsets["viewport"] :] for draw in frame.draws}
    return (*frame.imprints, *windows) if len(windows) == 1 else None


def _surface_records(target: Target, frame: Frame) -> tuple[list[bytes], int]:
    """Return a SURFACE for each attachment that the frame changes, and their size in bytes."""
    records, size, recipe = [], 0, _recipe(frame)
    for slot, surface in target.surfaces.items():
        drawn = frame.slots & 1 << slot
        if drawn or slot in frame.clears:
            storage = surface.image.storage
            known = storage.derived.setdefault(target.serial, {})
            attachment = known.get(slot) or known.setdefault(
                slot, _Attachment(target, slot, surface)
            )
            frame.held.append(attachment)
            frame.awaited += attachment.kernels
            records.append(
                attachment.record(storage, drawn, frame.clears.get(slot, NO_CLEAR), recipe)
            )
            size += attachment.size
    return records, size


def _arena_of(pool: workers.Pool, size: int) -> Pages:
    if size > _MAX_ARENA:
        raise MemoryError("a small group of primitives needs more than 2 GiB to rasterize")
    if pool.arena is None or pool.arena.size < size:
        pool.arena = None
        pool.arena = Pages(size, huge=True)
    return pool.arena


def trim() -> None:
    """Keep only the working memory that a small frame needs."""
    workers.trim(_MIN_BUDGET + _SLACK_PER_THREAD * workers.thread_count())


@lru_cache(256)
def _cleared_tiles(counts: tuple[int, int, int], *areas: tuple[int, ...]) -> tuple[int, int]:
    """Return a range of tiles that holds the bounds of every clear."""
    columns, rows, layers = counts
    first, end = columns * rows * layers, 0
    for bounds in areas:
        left, bottom, right, top = (side // TILE_SIZE for side in bounds)
        first = min(first, bottom * columns + left)
        end = max(end, ((layers - 1) * rows + top) * columns + right + 1)
    return first, end


def render(target: Target, frame: Frame) -> None:
    used, size = _surface_records(target, frame)
    surfaces, draws = b"".join(used), b"".join(frame.draws)
    budget = min(max(2 * size, _MIN_BUDGET), _MAX_BUDGET)
    tiles = draw_tile.compile()
    geometry = []
    if draws:
        geometry = [sort_into_bins.compile(), replay.compile(target.samples), run_job.compile()]
    if compiler.unfinished:
        compiler.finish([*frame.awaited, tiles, *geometry])
    sort, shade = (geometry[0].address, geometry[1].address) if draws else (0, 0)
    cleared = _cleared_tiles(target.tile_counts, *[each.bounds for each in frame.clears.values()])

    def run_waves(pool: workers.Pool) -> None:
        capacity = min(budget + _SLACK_PER_THREAD * pool.threads, _MAX_ARENA)
        later = chain.from_iterable(frame.jobs)
        waiting = list(islice(later, MAX_WAVE_JOBS))
        count, clears = len(waiting), True
        pool.reserve("scratch", _SCRATCH_BYTES)
        pool.reserve("arrays", frame.arrays)
        while count or clears:
            arena, jobs = _arena_of(pool, capacity), b"".join(waiting)
            arena.buffer[: WAVE.size] = WAVE.struct.pack(
                *(_ARENA_START, budget, arena.size - 64, sort, shade, address_of(draws)),
                *(address_of(jobs), address_of(surfaces), len(used), 0, count),
                *(cleared if clears else (2**31 - 1, 0)),
                *(1, clears, target.width, target.height, *target.tile_counts),
            )
            finished = _run_jobs(pool, geometry[2], count, frame.counters) if count else 0
            if count and not finished:  # Try the first job alone, and then with more room.
                count, capacity = 1, 2 * arena.size if count == 1 else capacity
                continue
            first, end = WAVE.read(arena.buffer, "first_tile"), WAVE.read(arena.buffer, "end_tile")
            if first < end:
                run = min((end - first) // (_JOBS_PER_THREAD * pool.threads) + 1, 16)
                if run > 1:
                    WAVE.write(arena.buffer, "tile_run", run)
                pool.run(tiles, arena.address, -((first - end) // run))
            waiting = [*waiting[finished:], *islice(later, finished)]
            count, clears = len(waiting), False

    workers.employ(run_waves, settings.timeout())


def _run_jobs(pool: workers.Pool, code: Code, count: int, counters: Sequence[Any]) -> int:
    """Return how many jobs, from the first on, found room."""
    arena = pool.arena
    assert arena is not None
    if not counters:
        pool.run(code, arena.address, count)
        return int(WAVE.read(arena.buffer, "finished"))
    for number in range(count):
        before = [counter.copy() for counter in counters]
        WAVE.write(arena.buffer, "first_job", number)
        pool.run(code, arena.address, 1)
        if WAVE.read(arena.buffer, "finished") == number:
            for counter, saved in zip(counters, before, strict=True):
                counter[:] = saved
            return number
    return count
