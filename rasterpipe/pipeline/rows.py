"""A shaded vertex in memory: its row of 32-bit slots, and how a shader's outputs get there."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from rasterpipe.jit.memory import as_rows, store, store_column
from rasterpipe.jit.types import F32, I32
from rasterpipe.jit.value import Float, Int, Pointer, Value, broadcast, clamp, const, select
from rasterpipe.limits import MAX_WIDTH
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.formats import float_bits
from rasterpipe.pipeline.window import to_window
from rasterpipe.pipeline.work import Work
from rasterpipe.shader.cells import as_word
from rasterpipe.shader.lower import Outputs
from rasterpipe.shader.program import Capture

FRUSTUM_PLANES = 6


class Row(Struct, frozen=True):
    """Slots 0 to 3 hold window x, y, z and 1/w; on the way to a geometry shader, clip x, y, z, w.

    The varyings follow, then the built-ins that a later stage reads, then what feedback captures.
    """

    varyings: int
    built_ins: tuple[tuple[str, int], ...] = ()  # Each name, with its number of components.
    captures: tuple[Capture, ...] = ()

    def slots(self, built_in: str) -> range:
        """Return where a built-in lies, which is nowhere if the row does not keep it."""
        start = 4 + self.varyings
        for name, size in self.built_ins:
            if name == built_in:
                return range(start, start + size)
            start += size
        return range(start, start)

    @property
    def first_capture(self) -> int:
        return self.slots("").start

    @property
    def stride(self) -> int:
        return 4 * (self.first_capture + sum(capture.count for capture in self.captures) + 3 & ~3)


class ClipVolume(Struct, frozen=True):
    """Planes are numbered +x, -x, +y, -y, near, far, and then by clip distance."""

    zero_to_one_depth: bool = False
    depth_clamp: bool = False
    distances: int = 0  # A bit for each that clips.

    def frustum(self, position: Sequence[Float], extent: Float) -> dict[int, Float]:
        """Return how far inside each plane a position is."""
        x, y, z, w = position
        reach = w * extent
        inside = {0: reach - x, 1: reach + x, 2: reach - y, 3: reach + y}
        if not self.depth_clamp:
            inside |= {4: z if self.zero_to_one_depth else w + z, 5: w - z}
        return inside


def built_in(outputs: Outputs, name: str) -> list[Value]:
    return next((values for variable, values in outputs.items() if variable.builtin == name), [])


def _row_slots(row: Row, outputs: Outputs) -> list[Value]:
    slots = [const(0, F32)] * (row.stride // 4)
    slots[:4] = built_in(outputs, "Position") or slots[:4]
    for variable, values in outputs.items():
        if variable.builtin:
            for slot, value in zip(row.slots(variable.builtin), values, strict=False):
                slots[slot] = value
        elif variable.location is not None:
            for slot, value in zip(range(variable.location, row.varyings), values, strict=False):
                slots[4 + slot] = value
    by_name = {variable.name: values for variable, values in outputs.items()}
    captured = [
        float_bits(value) if value.type is F32 else value
        for capture in row.captures
        for value in by_name[capture.variable][capture.first : capture.first + capture.count]
    ]
    slots[row.first_capture : row.first_capture + len(captured)] = captured
    return slots


def store_vertices(
    work: Work,
    row: Row,
    volume: ClipVolume | None,
    outputs: Outputs,
    starts: Sequence[Pointer],
    column_offsets: Int,
) -> Int:
    """Store a row at each of `starts`; return the clip planes that each vertex is beyond.

    With a volume, rows hold window positions. Clip positions and codes go to the job's columns,
    at offsets as for `store_column`.
    """
    lanes, slots, code = len(starts), _row_slots(row, outputs), const(0, I32)
    if volume is not None:
        position = slots[:4]
        inside = volume.frustum(position, work.pipeline.extent)
        for plane, slot in enumerate(row.slots("ClipDistance")):
            if volume.distances >> plane & 1:
                inside[FRUSTUM_PLANES + plane] = slots[slot]
        for plane, distance in inside.items():
            code |= select(distance >= 0.0, 0, 1 << plane)
        for area, value in zip(
            [job.CLIP_CODES, *job.CLIP_POSITION], [code, *position], strict=True
        ):
            store_column(work.scratch + area, column_offsets, broadcast(value, lanes))
        slots[:4] = to_window(work.draw, position)
        for slot in row.slots("PointSize"):
            slots[slot] = clamp(slots[slot], 1.0, MAX_WIDTH)
    words = [broadcast(as_word(value).view(F32), lanes) for value in slots]
    for first in range(0, len(words), 4):
        for start, part in zip(starts, as_rows(words[first : first + 4]), strict=True):
            store(start + 4 * first, part)
    return code
