"""The raster position: one transformed vertex, where bitmaps and pixel rectangles are drawn."""

from __future__ import annotations

import copy
import math
import struct
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rasterpipe import glsl
from rasterpipe.device.bindings import Feedback, Resources, Target
from rasterpipe.device.pipelines import pipeline_for
from rasterpipe.device.queue import Queue
from rasterpipe.device.storage import Range, Storage
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat import current
from rasterpipe.gl.compat.current import COLOR, FOG_COORD, SECONDARY_COLOR, TEX_COORD0
from rasterpipe.gl.compat.drawing import Source
from rasterpipe.gl.compat.fixed import attributes
from rasterpipe.gl.compat.fixed.effects import CLIP_PLANES
from rasterpipe.gl.compat.fixed.maths import IDENTITY, saturated, transform
from rasterpipe.gl.compat.fixed.state import EVERYTHING, UNITS
from rasterpipe.gl.compat.fixed.switches import GENERATORS
from rasterpipe.gl.compat.fixed.uniforms import Feeder
from rasterpipe.gl.compat.fixed.vertex_stage import VertexKey, vertex_key, vertex_source
from rasterpipe.gl.compat.registry import ENTRIES, VALUES
from rasterpipe.gl.current import CODES
from rasterpipe.gl.errors import invalid_operation
from rasterpipe.gl.executable import Executable
from rasterpipe.gl.registry import Normalized
from rasterpipe.gl.translate import clamp
from rasterpipe.jit import compiler
from rasterpipe.pipeline.state import RenderState

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_SHADED = {COLOR: "gl_FrontColor", SECONDARY_COLOR: "gl_FrontSecondaryColor"} | {
    TEX_COORD0 + unit: f"gl_TexCoord[{unit}]" for unit in UNITS
}
_GENERATING = frozenset((switch, unit) for switch in GENERATORS for unit in UNITS)


class Raster:
    def __init__(self) -> None:
        self.position: Sequence[float] = 0.0, 0.0, 0.0, 1.0  # In the window, with the clip w.
        self.is_valid = True
        self.values = current.initial_values()  # Its colours and coordinates.
        self.distance = 0.0

    def value(self, location: int) -> tuple[float, ...]:
        return struct.unpack_from("4f", self.values, 16 * location)

    def set(self, location: int, values: Sequence[float]) -> None:
        self.values[16 * location : 16 * location + 4 * len(values)] = memory.pack("f", values)

    def place(self, ctx: Context, position: Sequence[float], eye: Sequence[float]) -> None:
        """Take the current values as they are. Fog goes by depth, as it does for polygons."""
        self.move_to(position)
        self.is_valid, self.values = True, bytearray(ctx.compat.current)
        self.distance = self.value(FOG_COORD)[0]
        if ctx.compat.fixed.values[GL.FOG_COORD_SRC] != GL.FOG_COORD:
            self.distance = math.sqrt(eye[0] * eye[0] + eye[1] * eye[1] + eye[2] * eye[2])
            self.set(FOG_COORD, [abs(eye[2])])
        for location in (COLOR, SECONDARY_COLOR):
            self.set(location, saturated(self.value(location)))

    def move_to(self, position: Sequence[float]) -> None:
        self.position = struct.unpack("4f", memory.pack("f", position))


@lru_cache(16)
def _capturing(key: VertexKey) -> glsl.Linked:
    with compiler.LOCK:
        shader = glsl.CompiledShader("vertex", vertex_source(key), True, "", "compatibility")
        return glsl.link([shader], feedback_varyings=list(_SHADED.values()))


def _shade(ctx: Context, raster: Raster, vertex: Sequence[float]) -> None:
    """Light the vertex and generate its coordinates, with the shader that draws would run."""
    state = ctx.compat.fixed
    executable = Executable(_capturing(vertex_key(state, UNITS, fogs=False, points=False)))
    Feeder(executable).refresh(state, EVERYTHING)
    target, results = Target((), None, 1, 1), Storage(16 * len(_SHADED))
    pipeline = pipeline_for(executable.program, RenderState(rasterize=False), target, "points")
    data = b"".join([executable.data, memory.pack("f", vertex), ctx.compat.current[16:]])
    queue = Queue()
    queue.set_target(target)
    queue.set_queries(None, None, Feedback([Range(results, 0, results.size)]))
    queue.draw(pipeline, Source({}, None).prepare(executable), Resources({}, []), data, 0, 1, 1)
    queue.flush()
    for index, location in enumerate(_SHADED):
        values = struct.unpack_from("4f", results.readable().data, 16 * index)
        raster.set(location, values if location >= TEX_COORD0 else saturated(values))


def _is_visible(ctx: Context, eye: Sequence[float], clip: Sequence[float]) -> bool:
    x, y, z, w = clip
    near = 0.0 if ctx.fixed.clip_depth_mode == GL.ZERO_TO_ONE else -w
    if not (abs(x) <= w and abs(y) <= w and (near <= z <= w or GL.DEPTH_CLAMP in ctx.enabled)):
        return False
    planes = [ctx.compat.fixed.values[name] for name in ctx.enabled.intersection(CLIP_PLANES)]
    return all(sum(map(float.__mul__, map(float, eye), plane)) >= 0 for plane in planes)


def _depth(ctx: Context, z: float) -> float:
    near, far = ctx.fixed.depth_range
    return near + clamp(z) * (far - near)


def _raster_position(ctx: Context, x: float, y: float, z: float = 0.0, w: float = 1.0) -> None:
    if ctx.executable.linked.stages & {"vertex", "geometry"}:
        raise invalid_operation(
            "rasterpipe does not run a vertex shader for glRasterPos; use glWindowPos, or "
            "glUseProgram(0) first"
        )
    state, raster, vertex = ctx.compat.fixed, ctx.compat.raster, (x, y, z, w)
    eye = transform(state.modelview.top, vertex)
    clip = transform(state.projection.top, eye)
    if not _is_visible(ctx, eye, clip):
        raster.is_valid = False
        return
    x, y, z = (each / (clip[3] or 1.0) for each in clip[:3])
    left, bottom, width, height = ctx.viewport
    y = -y if ctx.fixed.clip_origin == GL.UPPER_LEFT else y
    z = z if ctx.fixed.clip_depth_mode == GL.ZERO_TO_ONE else (z + 1) / 2
    window = left + (x + 1) * width / 2, bottom + (y + 1) * height / 2, _depth(ctx, z), clip[3]
    raster.place(ctx, window, eye)
    if GL.LIGHTING in state.switches or not _GENERATING.isdisjoint(state.switches):
        return _shade(ctx, raster, vertex)
    for location, stack in enumerate(state.texture_matrices, TEX_COORD0):
        if stack.top is not IDENTITY:
            raster.set(location, transform(stack.top, raster.value(location)))


def _window_position(ctx: Context, x: float, y: float, z: float = 0.0) -> None:
    ctx.compat.raster.place(ctx, (x, y, _depth(ctx, z), 1.0), (0.0,) * 3)


def _save_current(ctx: Context) -> Callable[[], None]:
    values, raster = bytes(ctx.compat.current), copy.deepcopy(ctx.compat.raster)

    def restore() -> None:
        ctx.compat.current[:], ctx.compat.raster = values, raster

    return restore


def _declare_forms(stem: str, function: Callable[..., None], counts: Sequence[int]) -> None:
    for count in counts:
        for suffix in "sifd":
            ENTRIES[f"{stem}{count}{suffix}"] = function
            ENTRIES[f"{stem}{count}{suffix}v"] = current.from_pointer(
                function, CODES[suffix], count
            )


def _color(ctx: Context, location: int) -> tuple[float, ...]:
    return tuple(map(Normalized, ctx.compat.raster.value(location)))


_declare_forms("glRasterPos", _raster_position, (2, 3, 4))
_declare_forms("glWindowPos", _window_position, (2, 3))
attributes.GROUPS.append((GL.CURRENT_BIT, _save_current))
VALUES.update(
    {
        GL.CURRENT_RASTER_POSITION: lambda ctx: tuple(ctx.compat.raster.position),
        GL.CURRENT_RASTER_POSITION_VALID: lambda ctx: ctx.compat.raster.is_valid,
        GL.CURRENT_RASTER_DISTANCE: lambda ctx: ctx.compat.raster.distance,
        GL.CURRENT_RASTER_COLOR: lambda ctx: _color(ctx, COLOR),
        GL.CURRENT_RASTER_SECONDARY_COLOR: lambda ctx: _color(ctx, SECONDARY_COLOR),
        GL.CURRENT_RASTER_INDEX: lambda ctx: 1.0,
        GL.CURRENT_RASTER_TEXTURE_COORDS: lambda ctx: ctx.compat.raster.value(
            TEX_COORD0 + min(ctx.images.active_unit, UNITS[-1])
        ),
    }
)
