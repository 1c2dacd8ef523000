"""The geometry shader stage: one input primitive in each lane."""

from __future__ import annotations

from msgspec import Struct

from rasterpipe.jit.flow import Var, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import lane_index, reduce
from rasterpipe.jit.memory import atomic, load, load_rows, scalars, stack, store, store_column
from rasterpipe.jit.types import I32, I64, PTR, U32
from rasterpipe.jit.value import Int, Mask, Pointer, Value, broadcast, const, minimum, select
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.assemble import CORNERS, STRIDES, shape_of
from rasterpipe.pipeline.records import QUERIES
from rasterpipe.pipeline.rows import ClipVolume, Row, store_vertices
from rasterpipe.pipeline.shader_host import ShaderHost
from rasterpipe.pipeline.work import Columns, Work, stage
from rasterpipe.shader import ir
from rasterpipe.shader.cells import lane_types_of
from rasterpipe.shader.lower import Outputs
from rasterpipe.shader.program import GeometryLayout, Shader

# The vertex stage has finished with this area. It gets each vertex's position in its strip.
_STRIP_POSITIONS = job.VERTEX_IDS


class GeometryKey(Struct, frozen=True):
    shader: Shader
    layout: GeometryLayout
    incoming: Row
    row: Row
    volume: ClipVolume | None
    provoking_first: bool
    probe: str = ""


class _Emitter:
    """Each lane fills its own `max_vertices` slots; a lane that emits nothing writes a spare."""

    def __init__(self, key: GeometryKey, work: Work, rows: Int, first: Int, spare: Int) -> None:
        self.key, self.work, self.rows, self.first, self.spare = key, work, rows, first, spare
        self.emitted, self.in_strip, self.outside = Var(0), Var(0), Var(0)

    def vertex(self, outputs: Outputs, where: Mask) -> None:
        key, work, lanes = self.key, self.work, self.first.lanes
        where &= self.emitted.value < key.layout.max_vertices
        slot = select(where, self.first + self.emitted.value, self.spare)
        starts = [work.arena + ref for ref in scalars(self.rows + slot * key.row.stride)]
        offsets = (slot - lane_index(lanes)) * 4
        code = store_vertices(work, key.row, key.volume, outputs, starts, offsets)
        positions = broadcast(self.in_strip.value, lanes)
        store_column(work.scratch + _STRIP_POSITIONS, offsets, positions)
        self.outside.value |= select(where, code, 0)
        self.emitted.value += where.to(I32)
        self.in_strip.value += where.to(I32)

    def end_primitive(self, where: Mask) -> None:
        self.in_strip.value = select(where, 0, self.in_strip.value)


class _Inputs:
    def __init__(self, key: GeometryKey, work: Work, index: Int, real: Mask) -> None:
        self.row = key.incoming

        def column(number: int) -> Int:
            """Idle lanes repeat a real primitive."""
            every = work.list.load(number, index, real.lanes)
            return select(real, every, work.list.load(number, index))

        self.id = column(job.ID)
        self.vertices = []
        for corner in range(STRIDES[key.layout.input][0]):
            refs = scalars(work.state.rows + column(corner) * self.row.stride)
            starts = [work.arena + ref for ref in refs]
            self.vertices.append(
                [
                    word
                    for offset in range(0, self.row.stride, 16)
                    for word in load_rows([start + offset for start in starts], U32)
                ]
            )

    def read(self, variable: ir.Variable) -> list[Value]:
        if variable.builtin == "PrimitiveID":
            return [self.id]
        size = variable.type.size // len(self.vertices)
        slots = (
            range(4) if variable.builtin == "Position" else self.row.slots(variable.builtin or "")
        )
        if variable.location is not None:
            slots = range(4 + variable.location, 4 + variable.location + size)
        words = [
            vertex[slots[component]] if component < len(slots) else const(0, U32)
            for vertex in self.vertices
            for component in range(size)
        ]
        return list(map(Value.view, words, lane_types_of(variable.type)))


@stage
def shade_primitives(key: GeometryKey, scratch: Pointer) -> Int:
    work, lanes = Work(scratch), target().lanes
    state, most = work.state, max(key.layout.max_vertices, 1)
    count, spare = state.count, state.count * most + lanes
    rows = work.allocate((spare + 1) * key.row.stride)
    host = ShaderHost("geometry", lanes, work.draw, state.worker)
    module, output = key.shader.module(), work.next_list()
    made, outside, emitted = Var(0), Var(0), stack(4 * lanes)
    for index in span(0, count, lanes):
        primitive = index + lane_index(lanes)
        real = primitive < count
        emitter = _Emitter(key, work, rows, primitive * most, spare)
        inputs = _Inputs(key, work, index, real)
        who = const(0, I32), inputs.id
        host.lowering(module, key.probe, real, who, emitter).run(inputs.read)
        outside.value |= emitter.outside.value
        store(emitted, broadcast(emitter.emitted.value, lanes))
        for lane in span(0, minimum(count - index, lanes)):
            first = (index + lane) * most
            for slot in span(first, first + load(emitted + lane * 4, I32)):
                _end_primitive_at(key, work, output, made, rows, slot)
    state.rows, state.count = rows, made.value
    state.outside = reduce(Value.__or__, broadcast(outside.value, lanes))
    generated = QUERIES.at(work.draw.queries).generated
    with when(generated != const(0, PTR)):
        atomic("add", generated, made.value.to(I64))
    return job.SUCCESS


def _end_primitive_at(
    key: GeometryKey, work: Work, output: Columns, made: Var, rows: Int, slot: Int
) -> None:
    """List the primitive whose last vertex is `slot`, if its strip is long enough by then."""
    count = CORNERS[shape_of(key.layout.output)]
    position = load(work.scratch + _STRIP_POSITIONS + slot * 4, I32)
    corners = [slot - back for back in reversed(range(count))]
    if count == 3:
        a, b = (1, 2) if key.provoking_first else (0, 1)
        corners[a], corners[b] = corners[a] + (position & 1), corners[b] - (position & 1)
    provoking = corners[0 if key.provoking_first else -1]
    with when(position >= count - 1):
        id = const(0, I32)
        for id_slot in key.row.slots("PrimitiveID"):
            id = load(work.arena + rows + provoking * key.row.stride + 4 * id_slot, I32)
        output.put(made.value, corners, provoking, id)
        made.value += 1
