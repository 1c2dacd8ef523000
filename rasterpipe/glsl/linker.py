"""From checked shaders to a program."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import cast

from rasterpipe.glsl import ports, surround, varyings
from rasterpipe.glsl.diagnostics import LinkError
from rasterpipe.glsl.emulation import Emulation
from rasterpipe.glsl.reflection import Linked
from rasterpipe.glsl.stages import LinkedStage
from rasterpipe.glsl.symbols import Unit
from rasterpipe.glsl.uniforms import Uniforms
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import pack
from rasterpipe.shader.program import GeometryLayout, InputPrimitive, OutputPrimitive, Program
from rasterpipe.shader.types import VOID


def link_units(
    units: list[Unit],
    attribute_bindings: Mapping[str, int],
    output_bindings: Mapping[str, tuple[int, int]],
    feedback_varyings: Sequence[str],
    interleaved: bool,
    emulation: Emulation | None,
) -> Linked:
    _check_company(units)
    vertex, geometry, fragment = (
        LinkedStage(own) if (own := [unit for unit in units if unit.stage == name]) else None
        for name in ("vertex", "geometry", "fragment")
    )
    last = geometry or vertex
    if vertex and not vertex.es and vertex.version < 140 and not _writes_position(vertex):
        raise LinkError("before GLSL 1.40, the vertex shader must write gl_Position")
    if feedback_varyings and last is None:
        raise LinkError("transform feedback needs a vertex shader")

    stages = [stage for stage in (vertex, geometry, fragment) if stage]
    attributes = ports.link_attributes(vertex, attribute_bindings) if vertex else ()
    outputs = ports.link_outputs(fragment, output_bindings) if fragment else ()
    legacy_varyings = surround.varyings_in_use(stages)
    if emulation is None:
        surround.check(stages)
    surround.surround(stages, emulation or Emulation())
    uniforms = Uniforms(stages)
    for stage in filter(None, (vertex, geometry)):
        varyings.check_locations(stage, "output")
    strict = emulation is None
    geometry_slots = len(varyings.connect(vertex, geometry, strict)) if geometry else 0
    slots = varyings.connect(last, fragment, strict) if fragment else ()
    feedback = varyings.Feedback(last, feedback_varyings, interleaved) if last else None
    written = {s.name for s in fragment.active if s.variable.space == "output"} if fragment else ()
    conventions = str(fragment.settings.get("gl_FragCoord")) if fragment else ""

    program = Program(
        vertex=pack(vertex.module() if vertex else _idle_vertex_stage()),
        geometry=pack(geometry.module()) if geometry else None,
        fragment=pack(fragment.module()) if fragment else None,
        varyings=slots,
        attributes=tuple(sorted({i for each in attributes for i in ports.locations(each)})),
        outputs=frozenset(
            (i, each.index)
            for each in outputs
            if each.name in written
            for i in ports.locations(each)
        ),
        geometry_layout=_geometry_layout(geometry, geometry_slots) if geometry else None,
        captures=tuple(feedback.captures) if feedback else (),
        capture_strides=tuple(feedback.strides) if feedback else (),
        origin_upper_left="origin_upper_left" in conventions,
        pixel_center_integer="pixel_center_integer" in conventions,
    )
    return Linked(
        log="",
        program=program,
        attributes=attributes,
        outputs=outputs,
        feedback=tuple(feedback.ports) if feedback else (),
        uniforms=tuple(uniforms.uniforms),
        blocks=tuple(uniforms.blocks),
        defaults=bytes(uniforms.defaults),
        depth_range=uniforms.depth_range,
        stages=frozenset(stage.stage for stage in stages),
        state=uniforms.state,
        legacy_varyings=legacy_varyings,
    )


def _check_company(units: list[Unit]) -> None:
    stages = {unit.stage for unit in units}
    if "geometry" in stages and "vertex" not in stages:
        raise LinkError("a geometry shader needs a vertex shader")
    if any(unit.dialect.es for unit in units):
        versions = sorted({str(unit.dialect) for unit in units})
        if len(versions) > 1:
            raise LinkError(f"{' and '.join(versions)} cannot be linked together")
        if len(stages) < 2:
            raise LinkError("GLSL ES needs both a vertex and a fragment shader")


def _writes_position(stage: LinkedStage) -> bool:
    return "gl_Position" in stage.globals and stage.globals["gl_Position"].written


def _idle_vertex_stage() -> ir.Module:
    """A fragment shader may be linked alone. Its program draws nothing."""
    return ir.Module("vertex", [], ir.Function("main", [], VOID, [], ir.NOWHERE))


def _geometry_layout(stage: LinkedStage, input_slots: int) -> GeometryLayout:
    settings = stage.settings
    return GeometryLayout(
        cast(InputPrimitive, settings["input primitive"]),
        cast(OutputPrimitive, settings["output primitive"]),
        int(settings["max_vertices"]),
        input_slots,
    )
