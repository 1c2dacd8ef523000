"""Draw calls. A steady one is three dictionary lookups; validation happens when they miss."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec.structs import astuple

from rasterpipe.device.bindings import Resources, Target
from rasterpipe.device.pipelines import Pipeline, pipeline_for
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import (
    GLError,
    invalid_enum,
    invalid_operation,
    invalid_value,
    not_negative,
)
from rasterpipe.gl.executable import NO_EXECUTABLE, Executable
from rasterpipe.gl.registry import ENTRIES, VALUES, Implementation, entry
from rasterpipe.gl.translate import TOPOLOGIES, render_state
from rasterpipe.limits import MAX_DUAL_SOURCE_DRAW_BUFFERS

if TYPE_CHECKING:
    from rasterpipe.gl.buffers import Buffer
    from rasterpipe.gl.context import Context, Pipelines
    from rasterpipe.pipeline.state import RenderState, Topology

_INDEX_SIZES = {GL.UNSIGNED_BYTE: 1, GL.UNSIGNED_SHORT: 2, GL.UNSIGNED_INT: 4}
_STATES_KEPT = 1024
_RESOURCES_KEPT = 16384
_NO_TARGET = Target((), None, 1, 1)


def _topology(mode: int) -> Topology:
    if mode not in TOPOLOGIES:
        known = {GL.QUADS: "GL_QUADS", GL.POLYGON: "GL_POLYGON", GL.PATCHES: "GL_PATCHES"}
        raise GLError(
            GL.INVALID_ENUM,
            f"mode cannot be {known.get(mode, hex(mode))}; OpenGL 3.3 core draws points, lines "
            "and triangles, and has no quads, polygons or tessellation",
        )
    return TOPOLOGIES[mode]


def _primitive(topology: str) -> str:
    """Return the list that a strip, loop or fan is a short form of, such as "lines_adjacency"."""
    return (
        topology.partition("_")[0].removesuffix("s") + "s" + "_adjacency" * topology.endswith("y")
    )


def _check_primitives(ctx: Context, executable: Executable, topology: Topology) -> None:
    layout = executable.program.geometry_layout
    if layout is not None and layout.input != _primitive(topology):
        raise invalid_operation(
            f"the geometry shader takes {layout.input}, so it cannot draw GL_{topology.upper()}"
        )
    if ctx.queries.feedback is not None:
        made = _primitive(layout.output if layout else topology).removesuffix("_adjacency")
        captured = TOPOLOGIES[ctx.queries.feedback_mode]
        if made != captured:
            raise invalid_operation(
                f"transform feedback was begun for {captured}, but this draw makes {made}"
            )


def _check_blending(state: RenderState, target: Target) -> None:
    for slot in range(MAX_DUAL_SOURCE_DRAW_BUFFERS, len(target.colors)):
        blend = state.colors[slot].blend
        if blend and target.colors[slot]:
            factors = *astuple(blend.color), *astuple(blend.alpha)
            if any("src1" in factor for factor in factors):
                raise invalid_operation(
                    f"draw buffer {slot} blends with a SRC1 factor; only the first one can"
                )


def _find_target(ctx: Context) -> Target:
    try:
        ctx.target = ctx.images.draw_target()
    except GLError:
        # Programs written for a window run transform feedback without binding a framebuffer.
        if GL.RASTERIZER_DISCARD not in ctx.enabled or VALUES[GL.DRAW_FRAMEBUFFER_BINDING](ctx):
            raise
        ctx.target = _NO_TARGET
    return ctx.target


def find_pipelines(ctx: Context) -> Pipelines:
    """Return the pipelines of the present target and state, which clients often come back to."""
    target = ctx.target
    if target is None or target is _NO_TARGET:
        target = _find_target(ctx)
    key = target.layout, astuple(ctx.fixed), frozenset(ctx.enabled)
    known = ctx.pipelines_by_state
    pipelines = known.get(key)
    if pipelines is None:
        if len(known) >= _STATES_KEPT:
            known.clear()
        pipelines = known[key] = {}
    ctx.pipelines = pipelines
    return pipelines


def make_pipeline(ctx: Context, executable: Executable, topology: Topology) -> Pipeline | None:
    """Call `find_pipelines` first."""
    target = ctx.target
    assert target is not None
    if executable is NO_EXECUTABLE:
        ctx.debug.warn("a draw call has no program, and so draws nothing; call glUseProgram")
        return None
    _check_primitives(ctx, executable, topology)
    state = render_state(ctx.fixed, ctx.enabled, target.samples)
    _check_blending(state, target)
    return pipeline_for(executable.program, state, target, topology)


def find_resources(ctx: Context, executable: Executable) -> Resources:
    key: tuple[Any, ...] = (executable,)
    for unit, type in executable.units:
        key += (ctx.images.sampled(unit, type),)
    if executable.bindings:
        blocks = ctx.indexed_buffers[GL.UNIFORM_BUFFER]
        for binding in executable.bindings:
            key += (blocks[binding],)
    resources = ctx.resources = ctx.shared.resources.get(key) or _make_resources(ctx, key)
    return resources


def _make_resources(ctx: Context, key: tuple[Any, ...]) -> Resources:
    executable, known = key[0], ctx.shared.resources
    # Samplers start at unit 0, and real programs leave those there that they do not reach.
    if conflict := executable.unit_conflict(first_unit=1):
        raise invalid_operation(conflict)
    textures = {offset: key[i] for i, (offset, _) in enumerate(executable.samplers, 1)}
    blocks = [binding.range() for binding in key[1 + len(textures) :]]
    if len(known) >= _RESOURCES_KEPT:
        known.clear()
    resources = known[key] = Resources(textures, blocks)
    return resources


def check_unmapped(ctx: Context, executable: Executable, arrays: list[Buffer]) -> None:
    blocks = [ctx.indexed_buffers[GL.UNIFORM_BUFFER][i] for i in executable.bindings]
    if ctx.queries.feedback is not None:
        blocks += ctx.indexed_buffers[GL.TRANSFORM_FEEDBACK_BUFFER]
    for buffer in (*arrays, *[block.buffer for block in blocks]):
        if buffer is not None:
            buffer.check_unmapped()


def glDrawArraysInstanced(
    ctx: Context,
    mode: int,
    first: int,
    count: int,
    instances: int,
    index_size: int = 0,
    base_vertex: int = 0,
) -> None:
    """Every draw call ends here. With an `index_size`, `first` is an offset into the indices."""
    if first | count | instances < 0:
        not_negative(first=first, count=count, instancecount=instances)
    executable = ctx.executable
    pipelines = ctx.pipelines
    if pipelines is None:
        _topology(mode)  # A bad mode is reported ahead of an incomplete framebuffer.
        pipelines = find_pipelines(ctx)
    pipeline = pipelines.get((executable, mode))
    if pipeline is None:
        pipeline = make_pipeline(ctx, executable, _topology(mode))
        if pipeline is None:
            return
        pipelines[executable, mode] = pipeline
    vertices = ctx.array.vertices.get(executable) or ctx.array.prepare(ctx, executable)
    resources = ctx.resources or find_resources(ctx, executable)
    if ctx.shared.mapped:
        check_unmapped(ctx, executable, ctx.array.buffers())
    if not (count and instances and (ctx.condition is None or ctx.condition_passes())):
        return
    if executable.depth_range is not None:
        near, far = ctx.fixed.depth_range
        struct.pack_into("3f", executable.data, executable.depth_range, near, far, far - near)
    queue = ctx.queue
    queue.set_target(ctx.target)  # type: ignore[arg-type]  # A pipeline implies a target.
    queue.draw(
        pipeline,
        vertices,
        resources,
        executable.data.tobytes(),
        first,
        count,
        instances,
        index_size,
        base_vertex,
        ctx.restart[index_size] if index_size else None,
    )


def draw_calls(
    draw: Callable[..., None], check_mode: Callable[[int], object]
) -> dict[str, Implementation]:
    """Return every draw call, given a function that is like `glDrawArraysInstanced`."""

    def elements(
        ctx: Context, mode: int, count: int, type: int, at: int, instances: int = 1, base: int = 0
    ) -> None:
        index_size = _INDEX_SIZES.get(type)
        if index_size is None:
            raise invalid_enum("type", type, _INDEX_SIZES)
        if ctx.array.indices is None and ctx.core:
            raise invalid_operation(
                "no buffer is bound to GL_ELEMENT_ARRAY_BUFFER; "
                "the core profile needs indices in one"
            )
        draw(ctx, mode, at, count, instances, index_size, base)

    def ranged(
        ctx: Context, mode: int, start: int, end: int, count: int, type: int, at: int, base: int = 0
    ) -> None:
        if end < start:
            raise invalid_value(f"end is {end}; it must not be less than start, which is {start}")
        elements(ctx, mode, count, type, at, 1, base)

    def read_counts(mode: int, pointer: int, draws: int, parameter: str) -> tuple[int, ...]:
        """Check a whole array first, since a call that fails must draw nothing."""
        values = memory.read(pointer, "i", draws)
        not_negative(**{parameter: min(values, default=0)})
        check_mode(mode)
        return values

    def many_arrays(ctx: Context, mode: int, firsts: int, counts: int, draws: int) -> None:
        starts = read_counts(mode, firsts, draws, "first")
        for first, count in zip(starts, read_counts(mode, counts, draws, "count"), strict=True):
            draw(ctx, mode, first, count, 1)

    def many_elements(
        ctx: Context, mode: int, counts: int, type: int, offsets: int, draws: int, bases: int = 0
    ) -> None:
        for count, offset, base in zip(
            read_counts(mode, counts, draws, "count"),
            memory.read(offsets, "P", draws),
            memory.read(bases, "i", draws) if bases else (0,) * draws,
            strict=True,
        ):
            elements(ctx, mode, count, type, offset, 1, base)

    return {
        "glDrawArrays": lambda ctx, mode, first, count: draw(ctx, mode, first, count, 1),
        "glDrawArraysInstanced": draw,
        "glDrawElements": elements,
        "glDrawElementsInstanced": elements,
        "glDrawElementsInstancedBaseVertex": elements,
        "glDrawElementsBaseVertex": lambda ctx, mode, count, type, at, base: elements(
            ctx, mode, count, type, at, 1, base
        ),
        "glDrawRangeElements": ranged,
        "glDrawRangeElementsBaseVertex": ranged,
        "glMultiDrawArrays": many_arrays,
        "glMultiDrawElements": many_elements,
        "glMultiDrawElementsBaseVertex": many_elements,
    }


ENTRIES.update(draw_calls(glDrawArraysInstanced, _topology))


@entry
def glFlush(ctx: Context) -> None:
    """Do nothing: whatever could observe a queued draw finishes it first."""


@entry
def glFinish(ctx: Context) -> None:
    ctx.queue.flush()
