"""A triangle's facing and polygon offset, and the lines and points of polygon modes."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from rasterpipe.jit.flow import Var, span, when
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load
from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import Float, Int, Mask, Pointer, const, maximum, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.planes import Basis, Plane
from rasterpipe.pipeline.work import Work, stage


def facing(pipeline: Record, counter_clockwise: Mask) -> tuple[Mask, Mask]:
    """Return whether triangles face back, and whether they are culled."""
    back = counter_clockwise != (pipeline.front_is_ccw != 0)
    front_culled, back_culled = pipeline.items("culls")
    return back, select(back, back_culled, front_culled) != 0


def depth_offset(pipeline: Record, depth: Plane, zs: Sequence[Float], floating: bool) -> Float:
    """Polygon offset. For fixed-point depth, the pipeline's units are already in steps."""
    units = pipeline.offset_units
    if floating:
        largest = maximum(maximum(abs(zs[0]), abs(zs[1])), abs(zs[2]))
        units *= maximum((largest.view(I32) & 0x7F800000) - (23 << 23), 0).view(F32)
    return units + maximum(abs(depth.per_x), abs(depth.per_y)) * pipeline.offset_factor


class OutlineKey(Struct, frozen=True):
    stride: int
    float_depth: bool
    points: bool
    flagged: bool = False  # Whether the topology is "triangles_flagged".


@stage
def outline(key: OutlineKey, scratch: Pointer) -> Int:
    """Replace each triangle that is not culled by its edges, which also serve as its corners."""
    work, made = Work(scratch), Var(0)
    output, pipeline = work.next_list(), work.pipeline
    for index in span(0, work.state.count):
        slots = [work.list.load(corner, index) for corner in range(3)]
        x, y, _, w = (
            [load(scratch + area + slot * 4, F32) for slot in slots] for area in job.CLIP_POSITION
        )
        # This has the sign of the visible part's area, even if a vertex is behind the eye.
        volume = sum(
            (w[a] * (x[b] * y[c] - x[c] * y[b]) for a, b, c in ((1, 2, 0), (2, 0, 1))),
            w[0] * (x[1] * y[2] - x[2] * y[1]),
        )
        back, culled = facing(pipeline, volume * pipeline.y_direction > 0.0)
        with when(~culled):
            rows = [work.arena + work.state.rows + slot * key.stride for slot in slots]
            xs, ys, zs = ([load(row + 4 * axis, F32) for row in rows] for axis in range(3))
            depth = Basis("triangle", False, xs, ys).plane(zs)
            offset = depth_offset(pipeline, depth, zs, key.float_depth)
            offset = select(abs(offset) < float("inf"), offset, 0.0)
            provoking = work.list.load(job.PROVOKING, index)
            id = work.list.load(job.ID, index) | select(back, job.BACK_FACING, 0)
            edges = work.list.load(job.EDGES, index) if key.flagged else const(0b111, I32)
            for start in (0, 1, 2) if key.points else (2, 0, 1):
                end = (start + 1) % 3
                output.put(made.value, [slots[start], slots[end], offset], provoking, id)
                made.value += edges >> start & 1
    work.state.count = made.value
    return job.SUCCESS
