"""The fragment kernel: interpolate, run the shader, make the late tests, and write the targets."""

from __future__ import annotations

from msgspec import Struct

from rasterpipe.jit.flow import Var, span
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import to_bits
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, table
from rasterpipe.jit.types import F32, I32, PTR
from rasterpipe.jit.value import Float, Int, Mask, Pointer, const, count_ones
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
from rasterpipe.shader.analysis import Flow
from rasterpipe.shader.lower import Lowering, Outputs
from rasterpipe.shader.program import Shader
from rasterpipe.shader.types import locations


class FragmentKey(Struct, frozen=True):
    shader: Shader
    inputs: InputKey
    outputs: tuple[OutputKey, ...]
    depth: DepthKey | None  # If the tests wait for the shader.
    counts: bool  # Whether samples can still be lost here, so that the count is made here.
    alpha_to_coverage: bool
    alpha_to_one: bool


def _lane_count(module: ir.Module) -> int:
    """Several registers for each value hide latency, but each is as much code again."""
    cost = Flow().cost(module.main.body)
    return target().lanes * (2 if cost < 60 else 4)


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
    offsets = batch.offsets()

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
        if key.alpha_to_one and output.format.base == "float":
            colors = [[*color[:3], const(1, F32)] for color in colors]
        write_color(output, pixels(output.slot), colors, pipeline.items("blend_color"), live)
    return live


@kernel(PTR, PTR, I32, I32)
def shade_fragments(
    key: FragmentKey, scratch: Pointer, draw_record: Pointer, primitives: Int, quads: Int
) -> None:
    module, draw = key.shader.module(), DRAW.at(draw_record, fixed=True)
    pipeline, lanes = PIPELINE.at(draw.pipeline, fixed=True), _lane_count(module)
    host = ShaderHost("fragment", lanes, draw, TILE.at(scratch, fixed=True).worker)
    make_planes(key.inputs, scratch, primitives)
    samples, passed = len(key.inputs.positions), Var(0)
    for first in span(0, quads, lanes // 4):
        batch = Batch(key.inputs, scratch, pipeline, first, lanes // 4)
        shader = Lowering(module, host, alive=batch.covers())
        outputs = shader.run(batch.read)
        for sample in span(0, samples) if samples > 1 else [const(0, I32)]:
            live = shader.alive.value & batch.covers(sample)
            live = _finish_sample(key, scratch, batch, outputs, sample, live)
            passed.value += count_ones(to_bits(live)).to(I32)
    if key.counts:
        count_samples(draw, passed.value)
