"""Where every draw of this profile ends: the state picks a program, and the queue takes it."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Mapping
from typing import TYPE_CHECKING

from msgspec.structs import replace

from rasterpipe.device.bindings import AMONG_UNIFORMS, Attribute, Vertices
from rasterpipe.device.pipelines import Pipeline, pipeline_for
from rasterpipe.gl import draw, fixed
from rasterpipe.gl import enums as GL
from rasterpipe.gl.arrays import PROGRAMS_PER_ARRAY
from rasterpipe.gl.compat.current import LOCATIONS
from rasterpipe.gl.compat.fixed.programs import PIXELS
from rasterpipe.gl.compat.registry import VALUES, constants, entry
from rasterpipe.gl.current import CURRENT_FORMATS
from rasterpipe.gl.errors import one_of
from rasterpipe.gl.translate import POLYGON_MODES, TOPOLOGIES
from rasterpipe.pipeline.state import AttributeFormat

if TYPE_CHECKING:
    from rasterpipe.device.storage import Storage
    from rasterpipe.gl.compat.meshes import Mesh
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.executable import Executable
    from rasterpipe.pipeline.state import Topology

FLAGGED_TRIANGLES = GL.QUADS  # Real quads never come this far.
MOST_CARRIED = 2**14  # Bytes.
_SLACK = bytes(32)  # Attributes are fetched as whole vectors.
UNTYPED = AttributeFormat()  # Copies of current values, which are whatever the program reads.
_TOPOLOGIES: dict[int, Topology] = {
    **TOPOLOGIES,
    FLAGGED_TRIANGLES: "triangles_flagged",
    PIXELS: "points",
}
# The points that stand for pixels have their depth for z, and cover one pixel each.
_UNTRANSFORMED = {
    "depth_range": (0.0, 1.0),
    "zero_to_one_depth": True,
    "upper_left_origin": False,
    "depth_clamp": False,
    "clip_planes": 0,
    "point_size": 1.0,
    "program_point_size": False,
}


class Source:
    """Arrays by location, and their indices. A location without one reads its current value.

    An array that is AMONG_UNIFORMS lies in the bytes that each draw carries. That spares a small
    draw from making storage and describing it, which costs far more than copying.
    """

    def __init__(self, attributes: Mapping[int, Attribute], indices: Storage | None) -> None:
        self.attributes, self.indices = attributes, indices
        self.vertices: dict[Executable, Vertices] = {}
        self.meshes: dict[Hashable, Mesh] = {}  # Quads and polygons drawn from these arrays.

    def prepare(self, executable: Executable) -> Vertices:
        attributes = []
        for location in executable.program.attributes:
            attribute = self.attributes.get(location)
            format = CURRENT_FORMATS[executable.attribute_base(location)]
            if attribute is None:
                offset = len(executable.data) + 16 * location
                attribute = Attribute(format, AMONG_UNIFORMS, offset, 0, 0)
            elif attribute.storage is AMONG_UNIFORMS:
                offset = len(executable.data) + 16 * LOCATIONS + attribute.offset
                attribute = replace(attribute, offset=offset)
            if attribute.format is UNTYPED:
                attribute = replace(attribute, format=format)
            attributes.append(attribute)
        if len(self.vertices) >= PROGRAMS_PER_ARRAY:
            self.vertices.clear()
        vertices = Vertices(executable.program, attributes, self.indices)
        self.vertices[executable] = vertices
        return vertices


def find_pipeline(ctx: Context, executable: Executable, mode: int) -> Pipeline | None:
    pipelines = ctx.pipelines
    if pipelines is None:
        pipelines = draw.find_pipelines(ctx)
    pipeline = pipelines.get((executable, mode))
    if pipeline is None and (pipeline := draw.make_pipeline(ctx, executable, _TOPOLOGIES[mode])):
        if mode == PIXELS and ctx.target is not None:
            state = replace(pipeline.state, **_UNTRANSFORMED)
            pipeline = pipeline_for(executable.program, state, ctx.target, "points")
        pipelines[executable, mode] = pipeline
    return pipeline


def submit(
    ctx: Context,
    mode: int,
    source: Source,
    first: int,
    count: int,
    instances: int = 1,
    index_size: int = 0,
    base_vertex: int = 0,
    restart: int | None = None,
    carried: bytes = b"",
) -> None:
    """The arguments are those of `Queue.draw`."""
    compat = ctx.compat
    if ctx.fixed.back_polygon_mode is not None:
        arguments = first, count, instances, index_size, base_vertex, restart, carried
        return _each_face(ctx, mode, source, arguments)
    executable = compat.prepare(ctx, mode)
    pipeline = find_pipeline(ctx, executable, mode)
    if pipeline is None:
        return
    resources = ctx.resources or draw.find_resources(ctx, executable)
    if ctx.shared.mapped:
        draw.check_unmapped(ctx, executable, [])
    if not (count and instances and (ctx.condition is None or ctx.condition_passes())):
        return
    if executable.depth_range is not None:
        near, far = ctx.fixed.depth_range
        struct.pack_into("3f", executable.data, executable.depth_range, near, far, far - near)
    ctx.queue.set_target(ctx.target)  # type: ignore[arg-type]  # A pipeline implies a target.
    ctx.queue.draw(
        pipeline,
        source.vertices.get(executable) or source.prepare(executable),
        resources,
        b"".join((executable.data, compat.current, carried, _SLACK)),
        first,
        count,
        instances,
        index_size,
        base_vertex,
        restart,
    )


def _each_face(
    ctx: Context,
    mode: int,
    source: Source,
    arguments: tuple[int, int, int, int, int, int | None, bytes],
) -> None:
    """Polygons have one mode for each draw, so draw those that face back, then the others."""
    state, enabled = ctx.fixed, ctx.enabled
    passes = [(state, enabled)]
    if _TOPOLOGIES[mode].startswith("triangle"):
        culled = state.cull_face if GL.CULL_FACE in enabled else None
        faces = (
            (GL.BACK, state.back_polygon_mode, GL.FRONT),
            (GL.FRONT, state.polygon_mode, GL.BACK),
        )
        passes = [
            (replace(state, polygon_mode=shape, cull_face=other), enabled | {GL.CULL_FACE})
            for face, shape, other in faces
            if culled not in (face, GL.FRONT_AND_BACK)
        ]
    try:
        for each, ctx.enabled in passes:
            ctx.fixed, ctx.pipelines = replace(each, back_polygon_mode=None), None
            submit(ctx, mode, source, *arguments)
    finally:
        ctx.fixed, ctx.enabled, ctx.pipelines = state, enabled, None


def is_outlining(ctx: Context) -> bool:
    return ctx.fixed.polygon_mode != GL.FILL or ctx.fixed.back_polygon_mode is not None


def _polygon_modes(ctx: Context) -> tuple[int, int]:
    return ctx.fixed.polygon_mode, ctx.fixed.back_polygon_mode or ctx.fixed.polygon_mode


@entry
def glPolygonMode(ctx: Context, face: int, mode: int) -> None:
    one_of("face", face, (GL.FRONT, GL.BACK, GL.FRONT_AND_BACK))
    one_of("mode", mode, POLYGON_MODES)
    front, back = _polygon_modes(ctx)
    front, back = front if face == GL.BACK else mode, back if face == GL.FRONT else mode
    fixed.change(ctx, "polygon_mode", front)
    fixed.change(ctx, "back_polygon_mode", None if back == front else back)


VALUES[GL.POLYGON_MODE] = _polygon_modes
constants({GL.QUADS_FOLLOW_PROVOKING_VERTEX_CONVENTION: False})
