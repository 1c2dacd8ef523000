"""Primitive assembly: from a range of a draw to a list of primitives and the vertices to shade."""

from __future__ import annotations

from typing import Any

from msgspec import Struct

from rasterpipe.jit.flow import Var, loop, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import lane_index, reduce
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import gather, load, store
from rasterpipe.jit.types import I32, U32, UNSIGNED
from rasterpipe.jit.value import FALSE, Int, Pointer, broadcast, const, maximum, minimum, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.records import RUN
from rasterpipe.pipeline.state import Shape, Topology
from rasterpipe.pipeline.work import Work, stage

# The vertices that the first primitive takes, and that each further one adds.
STRIDES: dict[Topology, tuple[int, int]] = {
    "points": (1, 1),
    "lines": (2, 2),
    "line_strip": (2, 1),
    "line_loop": (2, 1),
    "triangles": (3, 3),
    "triangle_strip": (3, 1),
    "triangle_fan": (3, 1),
    "lines_adjacency": (4, 4),
    "line_strip_adjacency": (4, 1),
    "triangles_adjacency": (6, 6),
    "triangle_strip_adjacency": (6, 2),
    "triangles_flagged": (4, 4),
}
CORNERS: dict[Shape, int] = {"point": 1, "line": 2, "triangle": 3}


def shape_of(topology: str) -> Shape:
    return next(shape for shape in CORNERS if topology.startswith(shape))


def primitive_count(topology: Topology, vertices: Any) -> Any:
    """Return how many primitives the vertices make: for a number, or an array of them."""
    first, step = STRIDES[topology]
    closing = topology == "line_loop"
    return (vertices >= first) * ((vertices - first) // step + 1 + closing)


class AssembleKey(Struct, frozen=True):
    topology: Topology
    provoking_first: bool
    adjacency: bool  # Whether to keep the neighbours, for a geometry shader.
    index_size: int
    restarts: bool
    exact: bool = False  # Whether to shade no vertex that the indices leave out.


def corner_positions(key: AssembleKey, primitive: Int, vertices: Int) -> list[Int]:
    """Return where in a run of `vertices` each corner is. The provoking one is first or last."""
    count, step = STRIDES[key.topology]
    start = primitive * step
    corners = [start + corner for corner in range(count)]
    odd = primitive & 1 != 0
    match key.topology:
        case "line_loop":
            corners[1] = select(corners[1] == vertices, 0, corners[1])
        case "triangle_fan":
            hub = start & 0
            corners = [*corners[1:], hub] if key.provoking_first else [hub, *corners[1:]]
        case "triangle_strip":
            turned = (0, 2, 1) if key.provoking_first else (1, 0, 2)
            corners = [select(odd, corners[a], corners[b]) for b, a in enumerate(turned)]
        case "triangles_flagged":
            return corners[:3]
        case "triangle_strip_adjacency":  # OpenGL 3.3, table 2.4.
            before = select(primitive == 0, start + 1, start - 2)
            after = select(start + 8 > vertices, start + 5, start + 6)
            even_order = [start, before, start + 2, after, start + 4, start + 3]
            odd_order = [start + 2, before, start, start + 3, start + 4, after]
            if key.provoking_first:
                odd_order = odd_order[2:] + odd_order[:2]
            corners = [select(odd, a, b) for a, b in zip(odd_order, even_order, strict=True)]
    if key.adjacency or count < 4:
        return corners
    return corners[1:3] if count == 4 else corners[::2]


def _find_run(draw: Record, primitive: Int) -> tuple[Int, Int, Int]:
    """Search for the run that holds each primitive; return the fields of its RUN."""

    def field(name: str, index: Int) -> Int:
        return gather(draw.runs + RUN.offsets[name], index * RUN.size, I32)

    found, left = Var(primitive & 0), Var(draw.run_count)
    with loop() as search:
        search.exit_if(left.value <= 1)
        half = left.value >> 1
        middle = found.value + half
        found.value = select(field("first_primitive", middle) <= primitive, middle, found.value)
        left.value -= half
    run = found.value
    return field("first_primitive", run), field("start", run), field("count", run)


def _vertex_numbers(key: AssembleKey, draw: Record, primitive: Int) -> list[Int]:
    skipped, start, count = const(0, I32), const(0, I32), draw.count
    if key.restarts:
        skipped, start, count = _find_run(draw, primitive)
    numbers = [(start + p).view(U32) for p in corner_positions(key, primitive - skipped, count)]
    if key.index_size:
        type = UNSIGNED[8 * key.index_size]
        numbers = [gather(draw.indices, n * key.index_size, type).to(U32) for n in numbers]
    return [number + draw.first for number in numbers]


@stage
def assemble(key: AssembleKey, scratch: Pointer) -> Int:
    work, lanes = Work(scratch), target().lanes
    state, primitives = work.state, work.list
    count, first = state.count, state.first_primitive
    low, high = Var(const(-1, U32)), Var(const(0, U32))
    for index in span(0, count, lanes):
        primitive = first + minimum(index + lane_index(lanes), count - 1)
        numbers = _vertex_numbers(key, work.draw, primitive)
        for column, number in enumerate(numbers):
            primitives.store(column, index, broadcast(number, lanes))
            low.value, high.value = minimum(low.value, number), maximum(high.value, number)
        if key.topology == "triangles_flagged":
            flags = gather(work.draw.indices + 12, primitive * 16, I32)
            primitives.store(job.EDGES, index, flags)
            primitive = flags >> 3
        primitives.store(job.ID, index, primitive)
    corners = len(numbers)
    lowest = reduce(minimum, low.value)
    spread = reduce(maximum, high.value) - lowest
    # Shading a whole range needs no search, and is worth a few vertices that nothing uses.
    worthwhile = (
        minimum(count + (count >> 2) + 32, count * 6) if key.index_size else count * corners
    )
    is_dense = FALSE if key.exact else spread < worthwhile.view(U32)
    state.scattered = (~is_dense).to(I32)
    with when(is_dense) as dense:
        state.vertices = vertices = spread.view(I32) + 1
        for slot in span(0, vertices, lanes):
            offset = minimum(slot + lane_index(lanes), vertices - 1)
            store(scratch + job.VERTEX_IDS + slot * 4, lowest + offset.view(U32))
        for corner in span(0, corners):
            for index in span(0, count, lanes):
                primitives.store(corner, index, primitives.load(corner, index, lanes, U32) - lowest)
        dense.otherwise()
        _share_vertices(work, corners)
    provoking = 0 if key.provoking_first else corners - 1
    for index in span(0, count, lanes):
        primitives.store(job.PROVOKING, index, primitives.load(provoking, index, lanes))
    _repeat_instances(work, corners, [job.ID, *[job.EDGES] * key.topology.endswith("flagged")])
    return job.SUCCESS


def _share_vertices(work: Work, corners: int) -> None:
    """Give each vertex number a slot, through a cache that needs no clearing: hits are checked."""
    ids, used = work.scratch + job.VERTEX_IDS, Var(0)
    count = work.state.count
    for corner in span(0, corners):
        for index in span(0, count):
            number = work.list.load(corner, index)
            entry = work.scratch + job.RECENT_SLOTS + (number & (job.VERTEX_CACHE - 1)) * 4
            guess = minimum(load(entry, U32), job.MAX_VERTICES).view(I32)
            new = ((guess >= used.value) | (load(ids + guess * 4, I32) != number)).to(I32)
            slot = guess + (used.value - guess) * new  # LLVM would make a select a branch.
            store(ids + used.value * 4, number)
            used.value += new
            store(entry, slot)
            work.list.store(corner, index, slot)
    work.state.vertices = used.value


def _repeat_instances(work: Work, corners: int, unchanged: list[int]) -> None:
    """Copy the first instance's vertices and primitives for the others, so that they fill lanes."""
    state, lanes = work.state, target().lanes
    count, vertices, instances = state.count, state.vertices, state.instances
    ids = work.scratch + job.VERTEX_IDS
    for instance in span(0, instances):
        start = instance * vertices
        for slot in span(0, vertices, lanes):
            store(ids + (start + slot) * 4, load(ids + slot * 4, I32, lanes))
            number = broadcast(state.first_instance + instance, lanes)
            store(work.scratch + job.INSTANCE_IDS + (start + slot) * 4, number)
    for instance in span(1, instances):
        for index in span(0, count, lanes):
            for column in [*range(corners), job.PROVOKING, *unchanged]:
                value = work.list.load(column, index, lanes)
                moved = value if column in unchanged else value + instance * vertices
                work.list.store(column, instance * count + index, moved)
    state.count, state.vertices = count * instances, vertices * instances
