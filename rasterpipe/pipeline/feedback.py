"""Transform feedback. Jobs with this stage run one after another, so that they append in order."""

from __future__ import annotations

from msgspec import Struct

from rasterpipe.jit.flow import span
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import I64, U32
from rasterpipe.jit.value import Int, Pointer, minimum
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.records import FEEDBACK, QUERIES
from rasterpipe.pipeline.rows import Row
from rasterpipe.pipeline.work import Work, stage


class FeedbackKey(Struct, frozen=True):
    row: Row
    strides: tuple[int, ...]
    corners: int


@stage
def capture(key: FeedbackKey, scratch: Pointer) -> Int:
    work = Work(scratch)
    feedback = FEEDBACK.at(QUERIES.at(work.draw.queries).feedback)
    strides = {buffer: stride for buffer, stride in enumerate(key.strides) if stride}
    used = {buffer: feedback.item("used", buffer) for buffer in strides}
    count = work.state.count.to(I64)
    for buffer, stride in strides.items():  # Only primitives that fit whole are written.
        count = minimum(
            count, (feedback.item("size", buffer) - used[buffer]) // (stride * key.corners)
        )
    for index in span(0, count):
        for corner in span(0, key.corners):
            vertex = index * key.corners + corner.to(I64)
            row = work.arena + work.state.rows + work.list.load(corner, index) * key.row.stride
            slot = key.row.first_capture
            for item in key.row.captures:
                start = feedback.item("buffer", item.buffer) + used[item.buffer]
                value = load(row + 4 * slot, U32, item.count)
                store(start + vertex * strides[item.buffer] + item.offset, value)
                slot += item.count
    for buffer, stride in strides.items():
        store(feedback.address("used", buffer), used[buffer] + count * (stride * key.corners))
    feedback.written += count
    return job.SUCCESS
