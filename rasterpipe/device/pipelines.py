"""A planned draw with its kernels compiled, and the record that names them."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

from msgspec import Struct

from rasterpipe.device.bindings import Needs, Target, TargetLayout, Vertices
from rasterpipe.device.plan import Plan
from rasterpipe.device.storage import address_of
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.folding import represent
from rasterpipe.jit.types import F32
from rasterpipe.limits import MAX_WIDTH
from rasterpipe.pipeline.assemble import CORNERS, assemble
from rasterpipe.pipeline.clip import clip
from rasterpipe.pipeline.feedback import FeedbackKey, capture
from rasterpipe.pipeline.fragment import FragmentKey, shade_fragments
from rasterpipe.pipeline.geometry import shade_primitives
from rasterpipe.pipeline.outlines import outline
from rasterpipe.pipeline.raster import rasterize
from rasterpipe.pipeline.records import NEED, PIPELINE, SHADER_STAGES
from rasterpipe.pipeline.rows import Row
from rasterpipe.pipeline.setup import set_up
from rasterpipe.pipeline.state import RenderState, StencilFace, Topology
from rasterpipe.pipeline.vertex import Input, shade_vertices
from rasterpipe.shader.program import Program

_needs = lru_cache(1024)(Needs)


class Variant(Struct):
    """A pipeline with its kernels, for one vertex format, index size and use of feedback."""

    address: int
    assemble: int
    needs: Needs
    arrays: int  # Bytes of local arrays, for each worker.
    codes: list[Code]
    held: list[Any]


class Pipeline(Plan):
    def __init__(
        self, program: Program, state: RenderState, layout: TargetLayout, topology: Topology
    ) -> None:
        super().__init__(program, state, layout, topology)
        self.variants: dict[tuple[int, int, bool, bool], Variant] = {}

    def variant(
        self, vertices: Vertices, index_size: int, restarts: bool, captures: bool
    ) -> Variant:
        key = id(vertices.inputs), index_size, restarts, captures
        if key not in self.variants:
            self.variants[key] = self._compile(vertices.inputs, index_size, restarts, captures)
        return self.variants[key]

    def _compile(
        self, inputs: tuple[Input, ...], index_size: int, restarts: bool, captures: bool
    ) -> Variant:
        row, fragment_inputs = self.row(captures)
        raster, fragment = self.tile_keys(fragment_inputs)
        fields, shaders = self._data(), {}
        if self.rasterizes and fragment:  # It takes longest, so the others compile meanwhile.
            shaders["fragment"] = shade_fragments.compile(fragment)
            fields |= self._replay_fields(fragment, shaders["fragment"])
        vertex, geometry = self.shader_keys(inputs, row)
        shaders["vertex"] = shade_vertices.compile(vertex)
        stages = [shaders["vertex"]]
        if geometry:
            shaders["geometry"] = shade_primitives.compile(geometry)
            stages.append(shaders["geometry"])
        if captures:
            key = FeedbackKey(row, self.program.capture_strides, CORNERS[self.assembled])
            stages.append(capture.compile(key))
        codes = list(shaders.values())
        if self.rasterizes:
            stages += self.setup_stages(row)
            codes.append(rasterize.compile(raster))
            fields["raster"] = codes[-1].address
        entries: list[Any] = []
        fields["needs"] = []
        for stage in SHADER_STAGES:
            fields["needs"].append(len(entries) * NEED.size)
            entries += shaders[stage].notes["needs"].items() if stage in shaders else ()
        record = PIPELINE.pack(
            stages=[code.address for code in stages], stride=row.stride, **fields
        )
        first = assemble.compile(self.assemble_key(index_size, restarts))
        arrays = max(code.notes["arrays"] for code in shaders.values())
        codes += *stages, first
        held = [record, inputs]  # A variant is found by the `id` of its inputs.
        return Variant(
            address_of(record), first.address, _needs(tuple(entries)), arrays, codes, held
        )

    def setup_stages(self, row: Row) -> list[Code]:
        steps = zip((outline, clip, set_up), self.setup_keys(row), strict=True)
        return [kernel.compile(key) for kernel, key in steps if key]

    def _replay_fields(self, key: FragmentKey, shade: Code) -> dict[str, Any]:
        targets = sum(format is not None for format in self.layout.colors)
        replaced = sum(output.replaces for output in key.outputs)
        # A centroid depends on all the samples covered, even those that later pixels hide.
        immediate = key.counts or self.has_centroid
        return {
            "shade": shade.address,
            "batch": shade.notes["lanes"] // 4,
            "covers": replaced == targets and not (immediate or self.probe),
            "reads_target": key.depth is not None or any(o.reads_target for o in key.outputs),
            "immediate": immediate,
        }

    def _offset_units(self) -> float:
        """For fixed-point depth the reference adds half a step, or doubles an outline's units."""
        units = self.state.polygon_offset[1] if self.state.polygon_offset else 0.0
        channel = self.depth_channel
        if channel is None or channel.kind == "float" or not units:
            return units if channel else 0.0
        if self.shape != self.assembled:
            return 2 * units / channel.ones
        return (units + math.copysign(0.5, units)) / channel.ones

    def _data(self) -> dict[str, Any]:
        state, layout = self.state, self.layout
        near, far = (represent(end, F32) for end in state.depth_range)  # As llvmpipe keeps them.
        depth = (
            (far - near, near) if state.zero_to_one_depth else ((far - near) / 2, (near + far) / 2)
        )
        faces = state.stencil or (StencilFace(),) * 2
        line_width = min(max(state.line_width, 1.0), MAX_WIDTH)
        return {
            "written": self.written,
            "y_direction": -1.0 if state.upper_left_origin else 1.0,
            "depth_scale": depth[0],
            "depth_offset": depth[1],
            "extent": 2.0 if self.lenient and self.shape == "triangle" else 1.0,
            "size": (layout.width, layout.height),
            "confined": self.lenient or self.shape == "triangle",
            "depth_limits": (min(near, far), max(near, far)) if state.depth_clamp else (0.0, 1.0),
            "front_is_ccw": state.front_is_ccw != state.upper_left_origin,
            "culls": (state.cull_front, state.cull_back),
            "shape_is_triangle": self.shape == "triangle",
            "offset_factor": state.polygon_offset[0] if state.polygon_offset else 0.0,
            "offset_units": self._offset_units(),
            "line_width": line_width
            if self.multisampled or self.antialiased
            else round(line_width),
            "point_size": min(max(state.point_size, 1.0), MAX_WIDTH),
            "sample_mask": state.sample_mask & 0xFF if self.multisampled else 0xFF,
            "stencil_reference": [face.reference for face in faces],
            "stencil_test_mask": [face.test_mask for face in faces],
            "stencil_write_mask": [face.write_mask for face in faces],
            "blend_color": state.blend_color,
        }


_pipeline = lru_cache(1024)(Pipeline)


def pipeline_for(
    program: Program, state: RenderState, target: Target, topology: Topology
) -> Pipeline:
    return _pipeline(program, state, target.layout, topology)
