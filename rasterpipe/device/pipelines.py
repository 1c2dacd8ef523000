"""From a program and its state to kernel keys, and to the record that names the kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from rasterpipe.device.bindings import Needs, Target, TargetLayout, Vertices
from rasterpipe.device.storage import address_of
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.folding import represent
from rasterpipe.jit.types import F32
from rasterpipe.pipeline import work
from rasterpipe.pipeline.assemble import CORNERS, AssembleKey, assemble, shape_of
from rasterpipe.pipeline.blend import output_key
from rasterpipe.pipeline.clip import ClipKey, clip
from rasterpipe.pipeline.depth import DepthKey, depth_key
from rasterpipe.pipeline.feedback import FeedbackKey, capture
from rasterpipe.pipeline.fragment import FragmentKey, shade_fragments
from rasterpipe.pipeline.geometry import GeometryKey, shade_primitives
from rasterpipe.pipeline.interpolate import InputKey
from rasterpipe.pipeline.outlines import OutlineKey, outline
from rasterpipe.pipeline.raster import RasterKey, rasterize
from rasterpipe.pipeline.records import DEPTH_SLOT, NEED, PIPELINE, SHADER_STAGES
from rasterpipe.pipeline.rows import MAX_POINT_SIZE, ClipVolume, Row
from rasterpipe.pipeline.samples import POSITIONS
from rasterpipe.pipeline.setup import SetupKey, set_up
from rasterpipe.pipeline.state import RenderState, Shape, StencilFace, Topology
from rasterpipe.pipeline.vertex import Input, VertexKey, shade_vertices
from rasterpipe.shader.program import Program, Shader

_MAX_LINE_WIDTH = 255.0
_needs = lru_cache(1024)(Needs)


class Variant(Struct):
    """A pipeline with its kernels, for one vertex format, index size and use of feedback."""

    address: int
    assemble: int
    needs: Needs
    arrays: int  # Bytes of local arrays, for each worker.
    held: list[Any]


def _kept(shader: Shader, names: Sequence[str]) -> tuple[tuple[str, int], ...]:
    """Return those of these built-ins that the shader writes, with their sizes."""
    return tuple(
        (name, shader.clip_distances if name == "ClipDistance" else 1)
        for name in names
        if name in shader.outputs
    )


class Pipeline:
    def __init__(
        self, program: Program, state: RenderState, layout: TargetLayout, topology: Topology
    ) -> None:
        self.program, self.state, self.layout, self.topology = program, state, layout, topology
        self.variants: dict[tuple[int, int, bool, bool], Variant] = {}
        geometry = program.geometry_layout
        self.last_stage = program.geometry or program.vertex
        self.assembled = shape_of(geometry.output if geometry else topology)
        self.shape: Shape = state.polygon_mode if self.assembled == "triangle" else self.assembled
        growth = max(geometry.max_vertices, 1) if geometry else 1
        self.weight = growth * (3 if self.shape != self.assembled else 1)  # Of one primitive.
        self.chunk = work.CHUNK // self.weight
        self.multisampled = state.multisample and layout.samples > 1
        self.positions = POSITIONS[layout.samples if self.multisampled else 1]
        self.positions *= layout.samples // len(self.positions)
        # Drawing to plain RGBA8 alone, llvmpipe leaves triangles near the viewport uncut, and
        # scissors to it instead. Elsewhere wide points and lines spill over it.
        names = [each and (each if state.srgb else each.linear()).name for each in layout.colors]
        self.lenient = names == ["rgba8"] and layout.depth_stencil is None and layout.samples == 1
        self.antialiased = self.shape == "line" and state.line_smooth and not self.multisampled
        self.rasterizes = state.rasterize
        self.depth = depth_key(state, layout.depth_stencil, layout.aspects)
        self.outputs = tuple(
            key
            for slot, format in enumerate(layout.colors)
            if format and program.fragment and self._is_written(slot, program.fragment)
            if (key := output_key(slot, format, state))
        )
        slots = [output.slot for output in self.outputs] + [DEPTH_SLOT] * (self.depth is not None)
        self.slots = sum(1 << slot for slot in slots)

    def _is_written(self, slot: int, shader: Shader) -> bool:
        return (slot, 0) in self.program.outputs or "FragColor" in shader.outputs

    def _row(self, captures: bool) -> tuple[Row, InputKey]:
        """The built-ins that the fragment stage reads come first, so that it ignores the rest."""
        program, state = self.program, self.state
        reads = program.fragment.inputs if program.fragment else frozenset()
        sized = self.shape == "point" and state.program_point_size
        shaded: list[str] = [name for name in ("ClipDistance", "Layer") if name in reads]
        shaded += ["PointSize"] * (sized and "PointCoord" in reads)
        wanted = {
            "ClipDistance": state.clip_planes,
            "Layer": self.layout.layered,
            "PointSize": sized,
            "PrimitiveID": "PrimitiveID" in reads,
        }
        others = [name for name, needed in wanted.items() if needed and name not in shaded]
        inputs = InputKey(
            self.shape,
            self.positions,
            self.antialiased,
            program.varyings,
            _kept(self.last_stage, shaded),
            state.point_origin_upper_left and "PointCoord" in reads,
            program.origin_upper_left,
            program.pixel_center_integer,
        )
        built_ins = _kept(self.last_stage, shaded + others)
        varyings = len(program.varyings) if self.rasterizes and self._shades() else 0
        return Row(varyings, built_ins, program.captures if captures else ()), inputs

    def _loses_samples(self) -> bool:
        """Whether running the fragment shader can change which samples pass."""
        shader = self.program.fragment
        if shader is None:
            return False
        sets_depth = "FragDepth" in shader.outputs and self.depth is not None
        return shader.discards or sets_depth or (self.multisampled and self.state.alpha_to_coverage)

    def _shades(self) -> bool:
        return bool(self.outputs) or self._loses_samples()

    def _tile_keys(self, inputs: InputKey) -> tuple[RasterKey, FragmentKey | None]:
        shader, state, depth = self.program.fragment, self.state, self.depth
        loses, early, late = self._loses_samples(), depth, None
        sets_depth = shader is not None and "FragDepth" in shader.outputs
        if depth and loses and (sets_depth or depth.write or depth.writes_stencil):
            early, late = None, depth
            # What fails now would still fail later, as writes only make these tests harder.
            if not sets_depth and not depth.stencil and depth.test not in ("notequal", "always"):
                early = DepthKey(depth.format, depth.test, False, None)
        deepens = (
            depth is not None and depth.write and depth.test not in ("less", "lequal", "equal")
        )
        raster = RasterKey(
            self.shape != "triangle", self.positions, early, self._shades(), not loses, deepens
        )
        if shader is None or not raster.logs:
            return raster, None
        to_coverage, to_one = (
            self.multisampled and wanted for wanted in (state.alpha_to_coverage, state.alpha_to_one)
        )
        return raster, FragmentKey(shader, inputs, self.outputs, late, loses, to_coverage, to_one)

    def _shader_stages(
        self, inputs: tuple[Input, ...], row: Row, volume: ClipVolume | None
    ) -> dict[str, Code]:
        program = self.program
        if program.geometry is None or program.geometry_layout is None:
            return {
                "vertex": shade_vertices.compile(VertexKey(program.vertex, inputs, row, volume))
            }
        layout = program.geometry_layout
        passed = [name for name in ("ClipDistance", "PointSize") if name in program.geometry.inputs]
        incoming = Row(layout.input_slots, _kept(program.vertex, passed))
        key = GeometryKey(
            program.geometry, layout, incoming, row, volume, self.state.provoking_first
        )
        return {
            "vertex": shade_vertices.compile(VertexKey(program.vertex, inputs, incoming, None)),
            "geometry": shade_primitives.compile(key),
        }

    def _setup_stages(self, row: Row, volume: ClipVolume) -> list[Code]:
        state, stages = self.state, []
        format = self.layout.depth_stencil
        channel = format.channel("d") if format else None
        kind = channel.kind if channel else "unorm"
        outlined = self.shape != self.assembled
        if outlined:
            outline_key = OutlineKey(row.stride, kind == "float", self.shape == "point")
            stages.append(outline.compile(outline_key))
        varyings = enumerate(self.program.varyings[: row.varyings], 4)
        linear = tuple(slot for slot, each in varyings if each.interpolation == "noperspective")
        clip_key = ClipKey.of(CORNERS[self.shape], row, linear, volume, state.provoking_first)
        setup_key = SetupKey(
            self.shape,
            self.positions,
            self.antialiased,
            state.provoking_first and self.shape == "triangle",
            outlined,
            kind if state.polygon_offset and self.shape == "triangle" else "",
            next(iter(row.slots("PointSize")), None),
            next(iter(row.slots("Layer")), None) if self.layout.layered else None,
        )
        return [*stages, clip.compile(clip_key), set_up.compile(setup_key)]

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
        program, state = self.program, self.state
        row, fragment_inputs = self._row(captures)
        distances = state.clip_planes & (1 << self.last_stage.clip_distances) - 1
        volume = ClipVolume(state.zero_to_one_depth, state.depth_clamp, distances)
        raster, fragment = self._tile_keys(fragment_inputs)
        if self.rasterizes and fragment is not None:
            shade_fragments.compile(fragment)  # It takes longest, so the others compile meanwhile.
        shaders = self._shader_stages(inputs, row, volume if self.rasterizes else None)
        stages, fields = list(shaders.values()), self._data()
        if captures:
            key = FeedbackKey(row, program.capture_strides, CORNERS[self.assembled])
            stages.append(capture.compile(key))
        held: list[Any] = []
        if self.rasterizes:
            stages += self._setup_stages(row, volume)
            held.append(rasterize.compile(raster))
            fields["raster"] = held[0].address
            if fragment is not None:
                shaders["fragment"] = shade = shade_fragments.compile(fragment)
                fields |= self._replay_fields(fragment, shade)
        entries: list[Any] = []
        fields["needs"] = []
        for stage in SHADER_STAGES:
            fields["needs"].append(len(entries) * NEED.size)
            entries += shaders[stage].notes["needs"].items() if stage in shaders else ()
        record = PIPELINE.pack(
            stages=[code.address for code in stages], stride=row.stride, **fields
        )
        adjacency = program.geometry is not None and self.topology.endswith("adjacency")
        first = assemble.compile(
            AssembleKey(self.topology, state.provoking_first, adjacency, index_size, restarts)
        )
        arrays = max(code.notes["arrays"] for code in shaders.values())
        held += record, first, stages, shaders
        return Variant(address_of(record), first.address, _needs(tuple(entries)), arrays, held)

    def _replay_fields(self, key: FragmentKey, shade: Code) -> dict[str, Any]:
        targets = sum(format is not None for format in self.layout.colors)
        replaced = sum(output.replaces for output in key.outputs)
        # A centroid depends on all the samples covered, even those that later pixels hide.
        centroid = self.multisampled and any(each.centroid for each in self.program.varyings)
        immediate = key.counts or centroid
        return {
            "shade": shade.address,
            "batch": shade.notes["lanes"] // 4,
            "covers": replaced == targets and not immediate,
            "reads_target": key.depth is not None or any(o.reads_target for o in key.outputs),
            "immediate": immediate,
        }

    def _offset_units(self) -> float:
        """For fixed-point depth the reference adds half a step, or doubles an outline's units."""
        units = self.state.polygon_offset[1] if self.state.polygon_offset else 0.0
        format = self.layout.depth_stencil
        channel = format.channel("d") if format else None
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
        line_width = min(max(state.line_width, 1.0), _MAX_LINE_WIDTH)
        return {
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
            "point_size": min(max(state.point_size, 1.0), MAX_POINT_SIZE),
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
