"""The fragment kernel: interpolate, run the shader, make the late tests, and write the targets.

The shader runs on several registers at once, which hides latency. The steps before and after it
have work enough in one, so they loop: that spills less, and is less code to compile.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from msgspec import Struct

from rasterpipe.jit.flow import Var, span
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import to_bits
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, stack, store, table
from rasterpipe.jit.types import BOOL, F32, I32, PTR, U32
from rasterpipe.jit.value import (
    TRUE,
    Float,
    Int,
    Mask,
    Pointer,
    Value,
    broadcast,
    const,
    count_ones,
    select,
)
from rasterpipe.pipeline import depth, tile
from rasterpipe.pipeline.blend import Color, OutputKey, write_color
from rasterpipe.pipeline.depth import DepthKey
from rasterpipe.pipeline.formats import BASE_TYPES
from rasterpipe.pipeline.interpolate import Batch, InputKey, make_planes
from rasterpipe.pipeline.raster import count_samples
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, PIPELINE
from rasterpipe.pipeline.rows import built_in
from rasterpipe.pipeline.shader_host import ShaderHost
from rasterpipe.pipeline.tile import TILE, QuadPixels
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import Flow, code_size
from rasterpipe.shader.lower import Lowering, Outputs
from rasterpipe.shader.program import Shader
from rasterpipe.shader.types import Sampler, locations


class FragmentKey(Struct, frozen=True):
    shader: Shader
    inputs: InputKey
    outputs: tuple[OutputKey, ...]
    depth: DepthKey | None  # If the tests wait for the shader.
    counts: bool  # Whether samples can still be lost here, so that the count is made here.
    alpha_to_coverage: bool
    alpha_to_one: bool


class _Parked(Sequence[Value]):
    """Values that one step of a batch leaves in memory for the next, which loads what it uses."""

    def __init__(self, values: Sequence[Value], place: Pointer, lanes: int, pitch: int) -> None:
        self.values, self.pitch = values, pitch
        self.stores = [
            store(place + number * pitch, broadcast(_as_number(value), lanes), weak=True)
            for number, value in enumerate(values)
        ]

    def at(self, place: Pointer, lanes: int) -> _Parked:
        """Choose the lanes that indexing loads."""
        self.place, self.lanes = place, lanes
        return self

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, number: Any) -> Any:
        if isinstance(number, slice):
            return [self[each] for each in range(len(self))[number]]
        value, stored = self.values[number], self.stores[number]
        if value.constant is not None:
            return const(value.constant, value.type)
        place = self.place + number * self.pitch
        loaded = load(place, stored.args[1].type, self.lanes, after=[stored])
        return loaded < 0 if value.type is BOOL else loaded


def _as_number(value: Value) -> Value:
    return select(value, -1, 0) if value.type is BOOL else value


def _register_count(module: ir.Module) -> int:
    """More registers for each value hide more latency, but each is as much code again."""
    size = code_size(module)
    # Long textured shaders gain nothing from four; long chains of pure arithmetic do.
    textured = any(isinstance(variable.type, Sampler) for variable in module.variables)
    if size > (1500 if textured else 6000):
        return 2 if size < 20_000 else 1
    return 2 if size < 60 and Flow().cost(module.main.body) < 60 else 4


def _color(outputs: Outputs, location: int, index: int = 0) -> Color:
    """Return what the shader gives a draw buffer; missing components are 0, 0, 0, 1."""
    given = built_in(outputs, "FragColor") if index == 0 else []
    for variable, values in outputs.items():
        if variable.location is not None and not variable.builtin and variable.index == index:
            parts = locations(variable.type)
            position, size = location - variable.location, parts[0].rows
            if 0 <= position < len(parts):
                given = values[position * size : (position + 1) * size]
    type = given[0].type if given else BASE_TYPES["float"]
    return given + [const(number, type) for number in (0, 0, 0, 1)][len(given) :]


def _sample_depth(key: FragmentKey, batch: Batch, outputs: Outputs, sample: Int) -> Float:
    if "FragDepth" in key.shader.outputs:
        return built_in(outputs, "FragDepth")[0]
    offsets = table([part - 0.5 for position in key.inputs.positions for part in position], F32)
    x, y = (load(offsets + sample * 8 + 4 * axis, F32) for axis in (0, 1))
    return batch.depth.at(batch.x + x, batch.y + y)


def _finish_sample(
    key: FragmentKey, scratch: Pointer, batch: Batch, outputs: Outputs, sample: Int, live: Mask
) -> Mask:
    """Test and write one sample of each lane; return the lanes that passed."""
    pipeline: Record = batch.pipeline
    offsets = batch.offsets

    def pixels(slot: int) -> QuadPixels:
        return QuadPixels(scratch + tile.planes_of(slot) + sample * tile.SAMPLE_PITCH, offsets)

    if key.alpha_to_coverage:
        x, y = batch.x.to(I32) & 1, batch.y.to(I32) & 1
        eighths = 8 * sample + 4 * (x ^ y) + 2 * y + 1  # A 2x2 ordered dither, as on llvmpipe.
        live &= _color(outputs, 0)[3].view(F32) > eighths.to(F32) / (8 * len(key.inputs.positions))
    if key.depth is not None:
        z = _sample_depth(key, batch, outputs, sample)
        live = depth.test_and_write(key.depth, pipeline, pixels(DEPTH_SLOT), z, live, batch.back)
    for output in key.outputs:
        colors = [_color(outputs, output.slot, index) for index in (0, 1)]
        if key.inputs.antialiased and output.format.base == "float":
            colors[0][3] = colors[0][3].view(F32) * batch.line_coverage()
        if key.alpha_to_one and output.format.base == "float":
            colors = [[*color[:3], const(1, F32)] for color in colors]
        write_color(output, pixels(output.slot), colors, pipeline.items("blend_color"), live)
    return live


def _samples(key: FragmentKey) -> Iterable[Int]:
    """Loop over the samples: unrolled if they all get the same words, which are then made once."""
    count = len(key.inputs.positions)
    if count > 1 and (key.depth or any(output.reads_target for output in key.outputs)):
        return span(0, count)
    return [const(sample, I32) for sample in range(count)]


@kernel(PTR, PTR, I32, I32)
def shade_fragments(
    key: FragmentKey, scratch: Pointer, draw_record: Pointer, primitives: Int, quads: Int
) -> None:
    module, draw = key.shader.module(), DRAW.at(draw_record, fixed=True)
    pipeline, narrow = PIPELINE.at(draw.pipeline, fixed=True), target().lanes
    lanes = min(narrow * _register_count(module), 64)
    host = ShaderHost("fragment", lanes, draw, TILE.at(scratch, fixed=True).worker)
    pitch, passed = 4 * lanes, Var(0)
    places = {v: stack(v.type.size * pitch) for v in module.variables if v.space != "uniform"}
    alive_place = stack(pitch)

    def registers(first: Int) -> Iterator[tuple[Batch, Int]]:
        for offset in span(0, const(pitch, U32), 4 * narrow):
            yield Batch(key.inputs, scratch, pipeline, first * 4 + offset // 4), offset

    make_planes(key.inputs, scratch, primitives)
    for first in span(0, quads.view(U32), lanes // 4):
        for batch, offset in registers(first):
            alive = _Parked([batch.covers()], alive_place + offset, narrow, pitch)
            inputs = {
                variable: _Parked(batch.read(variable), place + offset, narrow, pitch)
                for variable, place in places.items()
                if variable.space == "input"
            }
        shader = Lowering(module, host, alive.at(alive_place, lanes)[0])
        for variable, values in inputs.items():
            values.at(places[variable], lanes)
        results = shader.run(inputs.__getitem__)
        parked = {v: _Parked(values, places[v], lanes, pitch) for v, values in results.items()}
        kept = shader.alive.value if key.shader.discards else TRUE
        survivors = _Parked([kept], alive_place, lanes, pitch)
        for batch, offset in registers(first):
            outputs = {
                v: list(values.at(places[v] + offset, narrow)) for v, values in parked.items()
            }
            (kept,) = survivors.at(alive_place + offset, narrow)
            for sample in _samples(key):
                live = _finish_sample(
                    key, scratch, batch, outputs, sample, kept & batch.covers(sample)
                )
                passed.value += count_ones(to_bits(live)).to(I32)
    if key.counts:
        count_samples(draw, passed.value)
