"""Running recorded draws: in waves, each as much geometry as fits the arena and then the tiles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from rasterpipe.device import workers
from rasterpipe.device.bindings import Surface, Target
from rasterpipe.device.storage import address_of
from rasterpipe.jit.system import Pages
from rasterpipe.pipeline import tile, work
from rasterpipe.pipeline.binning import run_job, sort_into_bins
from rasterpipe.pipeline.records import DEPTH_SLOT, JOB, MAX_WAVE_JOBS, SURFACE, TILE_SIZE, WAVE
from rasterpipe.pipeline.replay import replay
from rasterpipe.pipeline.surfaces import SurfaceKey, load_tile, store_tile
from rasterpipe.pipeline.tiles import draw_tile

# A wave's geometry should stay in the cache, yet outweigh bringing every tile in and out again.
_MIN_BUDGET, _MAX_BUDGET = 24 * 2**20, 256 * 2**20
_SLACK_PER_THREAD = 4 * 2**20
_MAX_ARENA = 2**31 - 2**20  # Refs are 32 bits wide.
_ARENA_START = WAVE.size + 4 * MAX_WAVE_JOBS + 63 & ~63
_NO_RECT = (0, 0, -1, -1)

_arena: Pages | None = None  # Shared by all contexts, under the workers' lock.


class Clear(Struct):
    bounds: tuple[int, int, int, int]
    words: Sequence[int]
    bits: Sequence[int]  # Which are set.


class Frame(Struct):
    """What a queue has recorded for one target."""

    draws: list[bytes] = []
    jobs: list[bytes] = []
    clears: dict[int, Clear] = {}  # By slot. They come before every draw.
    held: list[Any] = []  # All that the records point to.
    slots: int = 0  # A bit for each attachment that a draw uses.
    arrays: int = 0
    counters: Sequence[Any] = ()  # If jobs must run in order: the arrays that they add to.


def _surface_record(target: Target, slot: int, surface: Surface, frame: Frame) -> bytes:
    image = surface.image
    key = SurfaceKey(image.format.size, image.samples)
    load, store = load_tile.compile(key), store_tile.compile(key)
    frame.held += load, store
    bounds, values, keeps = _NO_RECT, [0] * 4, [0] * 4
    if clear := frame.clears.get(slot):
        bounds = clear.bounds
        for word, (value, bits) in enumerate(zip(clear.words, clear.bits, strict=True)):
            values[word], keeps[word] = value & bits, ~bits & 0xFFFFFFFF
    return SURFACE.struct.pack(
        load.address,
        store.address,
        image.storage.address + surface.layer * image.layer_pitch,
        image.row_pitch,
        image.sample_pitch,
        image.layer_pitch,
        tile.planes_of(slot),
        image.width > target.width or image.height > target.height,
        frame.slots >> slot & 1,
        *bounds,
        *values,
        *keeps,
    )


def _arena_of(size: int) -> Pages:
    global _arena
    if size > _MAX_ARENA:
        raise MemoryError("a small group of primitives needs more than 2 GiB to rasterize")
    if _arena is None or _arena.size < size:
        _arena = Pages(size)
    return _arena


def render(target: Target, frame: Frame) -> None:
    used = [
        (slot, surface)
        for slot, surface in (*enumerate(target.colors), (DEPTH_SLOT, target.depth_stencil))
        if surface and (frame.slots >> slot & 1 or slot in frame.clears)
    ]
    surfaces = b"".join([_surface_record(target, slot, surface, frame) for slot, surface in used])
    draws, jobs = b"".join(frame.draws), b"".join(frame.jobs)
    columns, rows = -(-target.width // TILE_SIZE), -(-target.height // TILE_SIZE)
    size = sum([surface.image.layer_pitch for _, surface in used]) * target.layers
    budget = min(max(2 * size, _MIN_BUDGET), _MAX_BUDGET)
    capacity = min(budget + _SLACK_PER_THREAD * workers.thread_count(), _MAX_ARENA)
    sort = sort_into_bins.compile().address if jobs else 0
    shade = replay.compile(target.samples).address if jobs else 0
    with workers.LOCK:
        workers.reserve("scratch", max(work.SCRATCH_BYTES, tile.SCRATCH_BYTES))
        workers.reserve("arrays", frame.arrays)
        done, count, clears = 0, min(len(frame.jobs), MAX_WAVE_JOBS), True
        while count or clears:
            arena = _arena_of(capacity)
            arena.buffer[: WAVE.size] = WAVE.struct.pack(
                *(_ARENA_START, budget, arena.size - 64, sort, shade, address_of(draws)),
                *(address_of(jobs) + done * JOB.size, address_of(surfaces), len(used), 0, count),
                *(clears, target.width, target.height, columns, rows, target.layers),
            )
            finished = _run_jobs(arena, count, frame.counters) if count else 0
            if count and not finished:  # Try the first job alone, and then with more room.
                count, capacity = 1, 2 * arena.size if count == 1 else capacity
                continue
            workers.run(draw_tile.compile(), arena.address, columns * rows * target.layers)
            done, clears = done + finished, False
            count = min(len(frame.jobs) - done, MAX_WAVE_JOBS)


def _run_jobs(arena: Pages, count: int, counters: Sequence[Any]) -> int:
    """Return how many jobs, from the first on, found room."""
    code = run_job.compile()
    if not counters:
        workers.run(code, arena.address, count)
        return int(WAVE.read(arena.buffer, "finished"))
    for number in range(count):
        before = [counter.copy() for counter in counters]
        WAVE.write(arena.buffer, "first_job", number)
        workers.run(code, arena.address, 1)
        if WAVE.read(arena.buffer, "finished") == number:
            for counter, saved in zip(counters, before, strict=True):
                counter[:] = saved
            return number
    return count
