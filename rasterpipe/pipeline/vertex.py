"""The vertex stage: fetch attributes, run the shader, and store the rows."""

from __future__ import annotations

from functools import cache

from msgspec import Struct

from rasterpipe.jit import types
from rasterpipe.jit.flow import Var, span, when
from rasterpipe.jit.graph import target
from rasterpipe.jit.lanes import lane_index, reduce, shuffle
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, load_rows, prefetch, scalars
from rasterpipe.jit.types import F32, F64, I32, I64, U32
from rasterpipe.jit.value import Int, Pointer, Value, broadcast, const, select
from rasterpipe.pipeline import formats
from rasterpipe.pipeline import work as job
from rasterpipe.pipeline.records import ATTRIBUTE
from rasterpipe.pipeline.rows import ClipVolume, Row, store_vertices
from rasterpipe.pipeline.shader_host import ShaderHost
from rasterpipe.pipeline.state import AttributeFormat
from rasterpipe.pipeline.work import Work, stage
from rasterpipe.shader import ir
from rasterpipe.shader.cells import LANE_TYPES
from rasterpipe.shader.program import Shader
from rasterpipe.shader.types import locations

_FETCH_AHEAD = 32  # Vertices.


class Input(Struct, frozen=True):
    location: int
    format: AttributeFormat
    per_instance: bool


class VertexKey(Struct, frozen=True):
    shader: Shader
    inputs: tuple[Input, ...]
    row: Row
    volume: ClipVolume | None  # None if nothing is rasterized straight from this stage.
    probe: str = ""


def _widths(format: AttributeFormat) -> list[int]:
    if format.type.endswith("2_10_10_10"):
        return [10, 10, 10, 2]
    return [getattr(types, format.type.upper()).bits] * format.count


@cache
def attribute_size(format: AttributeFormat) -> int:
    return sum(_widths(format)) // 8


def fetch(format: AttributeFormat, attribute: Record, uniforms: Pointer, index: Int) -> list[Value]:
    """Return four components. Past the end of the buffer they are read from its zero padding."""
    offsets = select(index < attribute.count, index * attribute.stride, attribute.zeros)
    data = attribute.data + (uniforms.to(I64) & attribute.relative)
    starts = [data + offset for offset in scalars(offsets)]
    words = load_rows(starts, U32)
    if format.type == "f64":
        words += load_rows([start + 16 for start in starts], U32)
        lanes = index.lanes
        order = [lane + half * lanes for lane in range(lanes) for half in (0, 1)]
        pairs = [shuffle(words[2 * k], order, words[2 * k + 1]) for k in range(format.count)]
        defaults = [const(number, F32) for number in (0, 0, 0, 1)]
        return [pair.view(F64).to(F32) for pair in pairs] + defaults[format.count :]
    kinds: dict[tuple[str, bool], formats.Kind] = {
        ("i", True): "snorm",
        ("i", False): "sint",
        ("u", True): "unorm",
        ("u", False): "uint",
    }
    kind = kinds.get((format.type[0], format.read_as == "normalized"), "float")
    layout = formats.packed(kind, _widths(format), "bgra" if format.bgra else "rgba")
    components = formats.decode(layout, words)
    return components if format.read_as == "integer" else [value.to(F32) for value in components]


def _attribute(work: Work, position: int) -> Record:
    return ATTRIBUTE.at(work.draw.attributes + position * ATTRIBUTE.size, fixed=True)


def _fetch_ahead(key: VertexKey, work: Work, first: Int, count: int) -> None:
    """The processor cannot guess scattered vertices. A prefetch of a wild address is harmless."""
    for slot in span(first, first + count):
        number = load(work.scratch + job.VERTEX_IDS + slot * 4, U32)
        for position, input in enumerate(key.inputs):
            if not input.per_instance:
                attribute = _attribute(work, position)
                prefetch(attribute.data + number * attribute.stride)


@stage
def shade_vertices(key: VertexKey, scratch: Pointer) -> Int:
    work, lanes = Work(scratch), target().lanes
    state, stride = work.state, key.row.stride
    count = state.vertices
    state.rows = rows = work.allocate((count + lanes) * stride)
    host = ShaderHost("vertex", lanes, work.draw, state.worker)
    module, outside = key.shader.module(), Var(0)
    for slot in span(0, count, lanes):
        real = slot + lane_index(lanes) < count
        with when(state.scattered != 0):
            _fetch_ahead(key, work, slot + _FETCH_AHEAD, lanes)

        def numbers(area: int, slot: Int = slot, real: Value = real) -> Int:
            """Idle lanes repeat a real vertex, so that they run no loop that it does not."""
            start = scratch + area + slot * 4
            return select(real, load(start, U32, lanes), load(start, U32))

        built_ins = {"VertexID": numbers(job.VERTEX_IDS), "InstanceID": numbers(job.INSTANCE_IDS)}
        fetched, beyond = {}, {}
        for position, input in enumerate(key.inputs):
            attribute = _attribute(work, position)
            index = built_ins["VertexID"]
            if input.per_instance:
                index = built_ins["InstanceID"] // attribute.divisor
            fetched[input.location] = fetch(input.format, attribute, work.draw.uniforms, index)
            if key.probe:
                beyond[input.location] = index >= attribute.count
        inputs = _Inputs(built_ins, fetched)
        who = built_ins["InstanceID"], built_ins["VertexID"]
        outputs = host.lowering(module, key.probe, real, who, beyond=beyond).run(inputs.read)
        starts = [work.arena + rows + slot * stride + lane * stride for lane in range(lanes)]
        outside.value |= store_vertices(work, key.row, key.volume, outputs, starts, slot * 4)
    state.outside = reduce(Value.__or__, broadcast(outside.value, lanes))
    return job.SUCCESS


class _Inputs(Struct):
    built_ins: dict[str, Int]
    fetched: dict[int, list[Value]]

    def read(self, variable: ir.Variable) -> list[Value]:
        if variable.builtin:
            return [self.built_ins[variable.builtin].view(I32)]
        assert variable.location is not None
        return [
            value.view(LANE_TYPES[column.base])
            for location, column in enumerate(locations(variable.type), variable.location)
            for value in self.fetched[location][: column.rows]
        ]
