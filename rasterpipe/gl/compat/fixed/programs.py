"""The choice of what a draw runs: the client's program, a generated one, or some of each."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, TypeAlias

from rasterpipe import glsl
from rasterpipe.gl import enums as GL
from rasterpipe.gl.compat.fixed.effects import CLIP_PLANES
from rasterpipe.gl.compat.fixed.fragment_stage import (
    SAMPLERS,
    FragmentKey,
    fragment_key,
    fragment_source,
)
from rasterpipe.gl.compat.fixed.lighting import follow_color
from rasterpipe.gl.compat.fixed.parameters import clamps, color_formats
from rasterpipe.gl.compat.fixed.state import (
    CODE,
    EVERYTHING,
    MATERIAL,
    OTHER,
    SWITCHED,
    UNITS,
    State,
)
from rasterpipe.gl.compat.fixed.uniforms import Feeder
from rasterpipe.gl.compat.fixed.vertex_stage import (
    VertexKey,
    passing_source,
    vertex_key,
    vertex_source,
)
from rasterpipe.gl.executable import NO_EXECUTABLE, Executable, Variant
from rasterpipe.gl.fixed import change
from rasterpipe.gl.translate import COMPARISONS, POLYGON_MODES, TOPOLOGIES
from rasterpipe.jit import compiler
from rasterpipe.pipeline.assemble import shape_of

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

PIXELS = -1  # The mode of bitmaps and pixel rectangles.

_PROGRAMS_KEPT = 256
_SHAPES = {mode: shape_of(topology) for mode, topology in TOPOLOGIES.items()} | {PIXELS: "pixel"}
# The client's own stage, a generated one, or one that passes on the coordinates of some units.
_Vertex: TypeAlias = "VertexKey | frozenset[int] | None"


def _emulation(ctx: Context, shape: str, drawn: str, two_sided: bool) -> glsl.Emulation:
    """`shape` is the primitives', and `drawn` is what the polygon mode makes of that."""
    state = ctx.compat.fixed
    switches, values = state.switches, state.values
    formats = color_formats(ctx)
    kinds = {format.channels[0].kind for format in formats if format}
    if state.clamps_fragments != clamps(ctx, GL.CLAMP_FRAGMENT_COLOR):
        state.clamps_fragments = not state.clamps_fragments
        state.changed |= OTHER

    alpha_test, in_bytes = None, False
    if GL.ALPHA_TEST in switches and values[GL.ALPHA_TEST_FUNC] != GL.ALWAYS:
        alpha_test = COMPARISONS[values[GL.ALPHA_TEST_FUNC]]
        if formats and (first := formats[0]):
            in_bytes = (first.channels[0].kind, first.channels[0].bits) == ("unorm", 8)
    clamping_shows = bool(kinds - {"unorm"} or (alpha_test and not in_bytes))
    planes = ctx.enabled.intersection(CLIP_PLANES) if shape != "pixel" else ()
    sprites = drawn == "point" and GL.POINT_SPRITE in switches
    return glsl.Emulation(
        alpha_test=alpha_test,
        alpha_in_bytes=in_bytes,
        clip_planes=sum([1 << plane - GL.CLIP_PLANE0 for plane in planes]),
        two_sided=two_sided and shape == "triangle",
        flat=values[GL.SHADE_MODEL] == GL.FLAT,
        clamp_vertex=clamps(ctx, GL.CLAMP_VERTEX_COLOR),
        clamp_fragment=state.clamps_fragments and clamping_shows,
        coord_replace=sum(values[u, GL.COORD_REPLACE] << u for u in UNITS) if sprites else 0,
        polygon_stipple=drawn == "triangle" and GL.POLYGON_STIPPLE in switches,
        line_stipple=drawn == "line" and GL.LINE_STIPPLE in switches,
        smooth_points=drawn == "point" and not sprites and _smooths_points(ctx),
    )


def _smooths_points(ctx: Context) -> bool:
    if GL.POINT_SMOOTH not in ctx.compat.fixed.switches:
        return False
    return GL.MULTISAMPLE not in ctx.enabled or ctx.images.draw_target().samples == 1


def _link(
    own: Executable, vertex: _Vertex, fragment: FragmentKey | None, emulation: glsl.Emulation
) -> Executable:
    shaders = []
    with compiler.LOCK:
        if vertex is not None:
            source = (
                vertex_source(vertex)
                if isinstance(vertex, VertexKey)
                else passing_source(sorted(vertex))
            )
            shaders.append(glsl.CompiledShader("vertex", source, True, "", "compatibility"))
        if fragment is not None:
            source = fragment_source(fragment)
            shaders.append(glsl.CompiledShader("fragment", source, True, "", "compatibility"))
        if own is not NO_EXECUTABLE:
            plain = not shaders and emulation == glsl.Emulation()
            return own if plain else own.variant(shaders, emulation)
        linked = glsl.link(shaders, emulation=emulation)
    assert linked.ok, linked.log
    return Executable(linked)


class Chooser:
    """Between draws that differ only in matrices and materials, it refreshes just those."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._feeders: dict[Hashable, Feeder] = {}
        self._feeder = Feeder(NO_EXECUTABLE)
        self._missed = 0  # The topics that have changed since `_feeder` was chosen.
        # What the choice rests on, besides the state.
        self._own, self._mode = NO_EXECUTABLE, PIXELS
        self._views: list[object] = []
        self._switches = state.switches.copy()

    def prepare(self, ctx: Context, mode: int) -> Executable:
        """Return what to draw with, its uniforms up to date."""
        state, own, sampled = self._state, ctx.executable, ctx.images.sampled
        views: list[object] = self._views
        if state.targets and (ctx.resources is None or state.changed & (CODE | SWITCHED)):
            views = [sampled(unit, SAMPLERS[target]) for target, unit in state.targets]
        if (
            state.changed & CODE
            or ctx.pipelines is None
            or mode != self._mode
            or own is not self._own
            or views != self._views
            or (state.changed & SWITCHED and state.switches != self._switches)
        ):
            state.changed |= CODE  # In case the choice fails.
            self._switch(ctx, self._choose(ctx, mode))
            self._own, self._mode, self._views = own, mode, views
            self._switches = state.switches.copy()
        feeder = self._feeder
        if own is not NO_EXECUTABLE:
            if isinstance(feeder.executable, Variant):
                if feeder.executable.follow():
                    ctx.resources = None
            elif own.fed_from is not state:  # Contexts share programs, but not this state.
                own.fed_from, feeder.stale = state, EVERYTHING
            if feeder.topics & MATERIAL:
                follow_color(ctx)
        if changed := state.changed | feeder.stale:
            self._missed |= state.changed
            state.changed = feeder.stale = 0
            feeder.refresh(state, changed)
        return feeder.executable

    def _switch(self, ctx: Context, chosen: Feeder) -> None:
        if chosen is not self._feeder:
            for feeder in self._feeders.values():
                if feeder is not self._feeder:
                    feeder.stale |= self._missed
            self._feeder, self._missed = chosen, 0
            ctx.resources = None

    def _choose(self, ctx: Context, mode: int) -> Feeder:
        state, own = self._state, ctx.executable
        switches, stages = state.switches, own.linked.stages
        shape: str = _SHAPES.get(mode, "triangle")
        if "geometry" in stages and (layout := own.program.geometry_layout):
            shape = shape_of(layout.output)
        drawn = POLYGON_MODES[ctx.fixed.polygon_mode][0] if shape == "triangle" else shape

        lit = "vertex" not in stages and GL.LIGHTING in switches
        fragment, units = None, list(UNITS)
        if "fragment" not in stages:
            fragment = fragment_key(ctx, lit)
            units = [stage.unit for stage in fragment.stages]
        vertex: _Vertex = None
        two_sided, attenuates = GL.VERTEX_PROGRAM_TWO_SIDE in switches, False
        if mode == PIXELS:
            vertex = frozenset(units)
        elif "vertex" not in stages:
            vertex = vertex_key(state, units, not fragment or fragment.fog != 0, drawn == "point")
            two_sided, attenuates = lit and state.values[GL.LIGHT_MODEL_TWO_SIDE], vertex.attenuates
        emulation = _emulation(ctx, shape, drawn, two_sided)
        if drawn in ("point", "pixel"):
            plain = drawn == "point" and switches.isdisjoint((GL.POINT_SMOOTH, GL.POINT_SPRITE))
            change(ctx, "whole_points", plain)
            change(ctx, "smooth_points", emulation.smooth_points)
            change(ctx, "attenuates_points", attenuates)
        state.set(GL.POINT_SIZE, (ctx.fixed.point_size, ctx.fixed.point_fade_threshold), OTHER)

        key = own, vertex, fragment, emulation if vertex else emulation.fitted(own.linked)
        feeder = self._feeders.get(key)
        if feeder is None:
            if len(self._feeders) == _PROGRAMS_KEPT:
                self._feeders.clear()
            feeder = self._feeders[key] = Feeder(_link(*key))
        return feeder
