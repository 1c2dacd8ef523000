"""From a program and its state to the keys of its kernels, without what cannot change the code."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from rasterpipe.device.bindings import TargetLayout
from rasterpipe.pipeline import work
from rasterpipe.pipeline.assemble import CORNERS, AssembleKey, shape_of
from rasterpipe.pipeline.blend import output_key
from rasterpipe.pipeline.clip import ClipKey
from rasterpipe.pipeline.depth import DepthKey, depth_key
from rasterpipe.pipeline.fragment import FragmentKey
from rasterpipe.pipeline.geometry import GeometryKey
from rasterpipe.pipeline.interpolate import InputKey
from rasterpipe.pipeline.outlines import OutlineKey
from rasterpipe.pipeline.raster import RasterKey
from rasterpipe.pipeline.records import DEPTH_SLOT
from rasterpipe.pipeline.rows import ClipVolume, Row
from rasterpipe.pipeline.samples import POSITIONS
from rasterpipe.pipeline.setup import SetupKey
from rasterpipe.pipeline.state import RenderState, Shape, Topology
from rasterpipe.pipeline.vertex import Input, VertexKey
from rasterpipe.shader.program import Program, Shader


def _kept(shader: Shader, names: Sequence[str]) -> tuple[tuple[str, int], ...]:
    """Return those of these built-ins that the shader writes, with their sizes."""
    return tuple(
        (name, shader.clip_distances if name == "ClipDistance" else 1)
        for name in names
        if name in shader.outputs
    )


class Plan:
    probe = ""  # What its shaders write to the log of a draw that is being debugged.

    def __init__(
        self, program: Program, state: RenderState, layout: TargetLayout, topology: Topology
    ) -> None:
        self.program, self.state, self.layout, self.topology = program, state, layout, topology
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
        self.has_centroid = self.multisampled and any(each.centroid for each in program.varyings)
        # Drawing to plain RGBA8 alone, llvmpipe leaves triangles near the viewport uncut, and
        # scissors to it instead. Elsewhere wide points and lines spill over it.
        names = [each and (each if state.srgb else each.linear()).name for each in layout.colors]
        self.lenient = names == ["rgba8"] and layout.depth_stencil is None and layout.samples == 1
        self.antialiased = self.shape == "line" and state.line_smooth and not self.multisampled
        reads = program.fragment.inputs if program.fragment else ()
        self.counted = self.shape == "line" and "LineCount" in reads
        self.rasterizes = state.rasterize
        self.depth = depth_key(state, layout.depth_stencil, layout.aspects)
        self.outputs = tuple(
            key
            for slot, format in enumerate(layout.colors)
            if format and program.fragment and self._is_written(slot, program.fragment)
            if (key := output_key(slot, format, state))
        )
        slots = [output.slot for output in self.outputs] + [DEPTH_SLOT] * (self.depth is not None)
        self.slots = sum(1 << slot for slot in slots)  # A bit for each attachment that it uses...
        changes_depth = self.depth is not None and (self.depth.write or self.depth.writes_stencil)
        self.written = self.slots & ~((not changes_depth) << DEPTH_SLOT)  # ...and that it changes.
        format = layout.depth_stencil
        self.depth_channel = format.channel("d") if format else None
        # With no shading, this and the window settle what a primitive does to a tile.
        unculled = replace(state, cull_front=False, cull_back=False)
        self.imprint = None if self._shades() else (unculled, self.shape)

    def _is_written(self, slot: int, shader: Shader) -> bool:
        return (slot, 0) in self.program.outputs or "FragColor" in shader.outputs

    def row(self, captures: bool) -> tuple[Row, InputKey]:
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
            self.counted,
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

    def tile_keys(self, inputs: InputKey) -> tuple[RasterKey, FragmentKey | None]:
        shader, state, depth = self.program.fragment, self.state, self.depth
        loses, early, late = self._loses_samples(), depth, None
        sets_depth = shader is not None and "FragDepth" in shader.outputs
        if depth and loses and (sets_depth or depth.write or depth.writes_stencil):
            early, late = None, depth
            # What fails now would still fail later, as writes only make these tests harder.
            hardens = not depth.stencil and depth.test not in ("notequal", "always")
            # How much that spares depends on timing, which a check's counts must not.
            if hardens and not sets_depth and self.probe != "check":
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
        return raster, FragmentKey(
            shader, inputs, self.outputs, late, loses, to_coverage, to_one, self.probe
        )

    def volume(self) -> ClipVolume:
        state = self.state
        distances = state.clip_planes & (1 << self.last_stage.clip_distances) - 1
        return ClipVolume(state.zero_to_one_depth, state.depth_clamp, distances)

    def shader_keys(
        self, inputs: tuple[Input, ...], row: Row
    ) -> tuple[VertexKey, GeometryKey | None]:
        program, layout = self.program, self.program.geometry_layout
        volume = self.volume() if self.rasterizes else None
        if program.geometry is None or layout is None:
            return VertexKey(program.vertex, inputs, row, volume, self.probe), None
        passed = [name for name in ("ClipDistance", "PointSize") if name in program.geometry.inputs]
        incoming = Row(layout.input_slots, _kept(program.vertex, passed))
        return (
            VertexKey(program.vertex, inputs, incoming, None, self.probe),
            GeometryKey(
                program.geometry,
                layout,
                incoming,
                row,
                volume,
                self.state.provoking_first,
                self.probe,
            ),
        )

    def setup_keys(self, row: Row) -> tuple[OutlineKey | None, ClipKey, SetupKey]:
        state, outlined = self.state, self.shape != self.assembled
        kind = self.depth_channel.kind if self.depth_channel else "unorm"
        varyings = enumerate(self.program.varyings[: row.varyings], 4)
        linear = tuple(slot for slot, each in varyings if each.interpolation == "noperspective")
        flagged = self.topology == "triangles_flagged" and self.program.geometry is None
        outline = OutlineKey(row.stride, kind == "float", self.shape == "point", flagged)
        return (
            outline if outlined else None,
            ClipKey.of(CORNERS[self.shape], row, linear, self.volume(), state.provoking_first),
            SetupKey(
                self.shape,
                self.positions,
                self.antialiased,
                state.provoking_first and self.shape == "triangle",
                outlined,
                kind if state.polygon_offset and self.shape == "triangle" else "",
                next(iter(row.slots("PointSize")), None),
                next(iter(row.slots("Layer")), None) if self.layout.layered else None,
                state.whole_points and self.shape == "point" and not self.multisampled,
                self.counted,
            ),
        )

    def assemble_key(self, index_size: int, restarts: bool) -> AssembleKey:
        adjacency = self.program.geometry is not None and self.topology.endswith("adjacency")
        exact = self.probe == "check" and index_size > 0
        return AssembleKey(
            self.topology, self.state.provoking_first, adjacency, index_size, restarts, exact
        )
