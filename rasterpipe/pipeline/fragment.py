"""The fragment kernel: interpolate, run the shader, make the late tests, and write the targets.

The shader runs on several registers at once, which hides latency. The steps before and after it
have work enough in one, so they loop: that spills less, and is less code to compile.
"""

from __future__ import annotations

from collections.abc import Iterable

from msgspec import Struct

from rasterpipe.jit.flow import Var, span
from rasterpipe.jit.graph import target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import to_bits
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import load, table
from rasterpipe.jit.types import F32, I32, PTR, U32
from rasterpipe.jit.value import (
    TRUE,
    Float,
    Int,
    Mask,
    Pointer,
    broadcast,
    const,
    count_ones,
)
from rasterpipe.pipeline import depth
from rasterpipe.pipeline.blend import Color, OutputKey, write_color
from rasterpipe.pipeline.depth import DepthKey
from rasterpipe.pipeline.formats import BASE_TYPES
from rasterpipe.pipeline.interpolate import InputKey, make_planes
from rasterpipe.pipeline.parked import Parked
from rasterpipe.pipeline.quads import Batch, Quads
from rasterpipe.pipeline.raster import count_samples
from rasterpipe.pipeline.records import DEPTH_SLOT, DRAW, PIPELINE
from rasterpipe.pipeline.rows import built_in
from rasterpipe.pipeline.shader_host import ShaderHost
from rasterpipe.pipeline.tile import TILE
from rasterpipe.pipeline.witness import tell, tell_hurdles, witness_of
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import code_size
from rasterpipe.shader.lower import Outputs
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
    probe: str = ""  # What it writes to the draw's log.


def _register_count(module: ir.Module) -> int:
    """More registers for each value hide more latency, but each is as much code again."""
    size = code_size(module)
    # Long textured shaders gain nothing from four; long chains of pure arithmetic do.
    textured = any(isinstance(variable.type, Sampler) for variable in module.variables)
    if size > (1500 if textured else 6000):
        return 2 if size < 20_000 else 1
    return 4 if size > 50 else 8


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


def _sample_depth(key: FragmentKey, quads: Quads, outputs: Outputs, sample: Int) -> Float:
    if "FragDepth" in key.shader.outputs:
        return built_in(outputs, "FragDepth")[0]
    offsets = table([part - 0.5 for position in key.inputs.positions for part in position], F32)
    x, y = (load(offsets + sample * 8 + 4 * axis, F32) for axis in (0, 1))
    return quads.depth.at(quads.x + x, quads.y + y)


def _alpha_covers(key: FragmentKey, quads: Quads, outputs: Outputs, sample: Int) -> Mask:
    x, y = quads.x.to(I32) & 1, quads.y.to(I32) & 1
    eighths = 8 * sample + 4 * (x ^ y) + 2 * y + 1  # A 2x2 ordered dither, as on llvmpipe.
    return _color(outputs, 0)[3].view(F32) > eighths.to(F32) / (8 * len(key.inputs.positions))


def _tell_of_sample(
    key: FragmentKey, witness: Record, quads: Quads, outputs: Outputs, sample: Int, kept: Mask
) -> None:
    """Log what `_finish_sample` is about to find, by making its tests without their writes."""
    covered, z = quads.covers(sample), _sample_depth(key, quads, outputs, sample)
    passes = [kept, _alpha_covers(key, quads, outputs, sample) if key.alpha_to_coverage else TRUE]
    if key.depth is None:
        passes += TRUE, TRUE
    else:
        pixels = quads.pixels(DEPTH_SLOT, sample)
        for test in key.depth.tests_alone():
            passes.append(depth.test_and_write(test, quads.pipeline, pixels, z, TRUE, quads.back))
        if channel := key.depth.format.channel("d"):
            stored = depth.quantize(channel, quads.pipeline, z)
            tell(witness.address("depths", sample), stored, covered)
    tell_hurdles(witness, sample, covered, passes)
    for output in key.outputs:
        for number, value in enumerate(_color(outputs, output.slot), 4 * output.slot):
            tell(witness.address("colors", number), value, covered)


def _finish_sample(
    key: FragmentKey, quads: Quads, outputs: Outputs, sample: Int, live: Mask
) -> Mask:
    """Test and write one sample of each lane; return the lanes that passed."""
    pipeline = quads.pipeline
    if key.alpha_to_coverage:
        live &= _alpha_covers(key, quads, outputs, sample)
    if key.depth is not None:
        z = _sample_depth(key, quads, outputs, sample)
        live = depth.test_and_write(
            key.depth, pipeline, quads.pixels(DEPTH_SLOT, sample), z, live, quads.back
        )
    for output in key.outputs:
        colors = [_color(outputs, output.slot, index) for index in (0, 1)]
        if key.inputs.antialiased and output.format.base == "float":
            colors[0][3] = colors[0][3].view(F32) * quads.line_coverage()
        if key.alpha_to_one and output.format.base == "float":
            colors = [[*color[:3], const(1, F32)] for color in colors]
        write_color(
            output, quads.pixels(output.slot, sample), colors, pipeline.items("blend_color"), live
        )
    return live


def _samples(key: FragmentKey) -> Iterable[Int]:
    """Loop over the samples: unrolled if they all get the same words, which are then made once."""
    count = len(key.inputs.positions)
    if count > 1 and (key.depth or any(output.reads_target for output in key.outputs)):
        return span(0, count)
    return [const(sample, I32) for sample in range(count)]


@kernel(PTR, PTR, I32, I32)
def shade_fragments(
    key: FragmentKey, scratch: Pointer, draw_record: Pointer, primitives: Int, count: Int
) -> None:
    module, draw = key.shader.module(), DRAW.at(draw_record, fixed=True)
    pipeline, narrow = PIPELINE.at(draw.pipeline, fixed=True), target().lanes
    lanes = narrow if key.probe else min(narrow * _register_count(module), 64)
    host = ShaderHost("fragment", lanes, draw, TILE.at(scratch, fixed=True).worker)
    parked = {v: Parked(v.type.size, lanes) for v in module.variables if v.space != "uniform"}
    covered, kept, passed = Parked(1, lanes), Parked(1, lanes), Var(0)
    pixels = Parked(2, lanes) if key.probe else None

    def interpolate(quads: Quads, offset: Int) -> None:
        covered.put([quads.covers()], narrow, offset)
        if pixels:
            pixels.put([quads.y.to(I32), quads.x.to(I32)], narrow, offset)
        for variable, values in parked.items():
            if variable.space == "input":
                values.put(quads.read(variable), narrow, offset)

    def finish(quads: Quads, offset: Int) -> None:
        outputs = {v: list(parked[v].get(narrow, offset)) for v in parked if v.space == "output"}
        for sample in _samples(key):
            live = kept.get(narrow, offset)[0]
            if key.probe == "trace":
                _tell_of_sample(key, witness_of(draw), quads, outputs, sample, live)
            live &= quads.covers(sample)
            live = broadcast(_finish_sample(key, quads, outputs, sample, live), narrow)
            passed.value += count_ones(to_bits(live)).to(I32)

    make_planes(key.inputs, scratch, primitives)
    has_inputs = any(
        variable.location is not None for variable in parked if variable.space == "input"
    )
    is_plain = len(key.inputs.positions) == 1 and not key.counts
    for first in span(0, count.view(U32), lanes // 4):
        batch = Batch(key.inputs, scratch, pipeline, first, lanes // 4)
        batch.for_each_register(interpolate, one_primitive=has_inputs)
        who = pixels.get(lanes) if pixels else ()
        shader = host.lowering(module, key.probe, covered.get(lanes)[0], who)
        for variable, values in shader.run(lambda variable: parked[variable].get(lanes)).items():
            parked[variable].put(values, lanes)
        kept.put([shader.alive.value if key.shader.discards else TRUE], lanes)
        batch.for_each_register(finish, solid=is_plain)
    if key.counts:
        count_samples(draw, passed.value)
