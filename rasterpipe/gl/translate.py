"""From OpenGL's enums and fixed-function state to the pipeline's terms."""

from __future__ import annotations

from collections.abc import Set
from functools import lru_cache
from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.limits import MAX_CLIP_DISTANCES, MAX_WIDTH
from rasterpipe.pipeline.state import (
    Blend,
    BlendFactor,
    BlendOp,
    ColorState,
    Compare,
    Equation,
    RenderState,
    Shape,
    StencilFace,
    StencilOp,
    Topology,
)

if TYPE_CHECKING:
    from rasterpipe.gl.fixed import Fixed, Stencil


TOPOLOGIES: dict[int, Topology] = {
    GL.POINTS: "points",
    GL.LINES: "lines",
    GL.LINE_LOOP: "line_loop",
    GL.LINE_STRIP: "line_strip",
    GL.TRIANGLES: "triangles",
    GL.TRIANGLE_STRIP: "triangle_strip",
    GL.TRIANGLE_FAN: "triangle_fan",
    GL.LINES_ADJACENCY: "lines_adjacency",
    GL.LINE_STRIP_ADJACENCY: "line_strip_adjacency",
    GL.TRIANGLES_ADJACENCY: "triangles_adjacency",
    GL.TRIANGLE_STRIP_ADJACENCY: "triangle_strip_adjacency",
}
COMPARISONS: dict[int, Compare] = {
    GL.NEVER: "never",
    GL.LESS: "less",
    GL.EQUAL: "equal",
    GL.LEQUAL: "lequal",
    GL.GREATER: "greater",
    GL.NOTEQUAL: "notequal",
    GL.GEQUAL: "gequal",
    GL.ALWAYS: "always",
}
STENCIL_OPS: dict[int, StencilOp] = {
    GL.KEEP: "keep",
    GL.ZERO: "zero",
    GL.REPLACE: "replace",
    GL.INCR: "incr",
    GL.DECR: "decr",
    GL.INVERT: "invert",
    GL.INCR_WRAP: "incr_wrap",
    GL.DECR_WRAP: "decr_wrap",
}
BLEND_OPS: dict[int, BlendOp] = {
    GL.FUNC_ADD: "add",
    GL.FUNC_SUBTRACT: "subtract",
    GL.FUNC_REVERSE_SUBTRACT: "reverse_subtract",
    GL.MIN: "min",
    GL.MAX: "max",
}
_FACTOR_NAMES = [
    f"{complement}{source}_{part}"
    for complement in ("", "one_minus_")
    for source in ("src", "src1", "dst", "constant")
    for part in ("color", "alpha")
]
BLEND_FACTORS: dict[int, BlendFactor] = {GL.ONE: "one_minus_zero"} | {
    getattr(GL, name.upper()): name for name in ("zero", "src_alpha_saturate", *_FACTOR_NAMES)
}
# What each polygon mode draws, and the switch that offsets it.
POLYGON_MODES: dict[int, tuple[Shape, int]] = {
    GL.POINT: ("point", GL.POLYGON_OFFSET_POINT),
    GL.LINE: ("line", GL.POLYGON_OFFSET_LINE),
    GL.FILL: ("triangle", GL.POLYGON_OFFSET_FILL),
}


def clamp(value: float) -> float:
    """Clamp to [0, 1]; NaN becomes 0."""
    return min(1.0, max(0.0, value))


@lru_cache(256)
def _color_state(
    blending: bool, equations: tuple[int, int], factors: tuple[int, ...], mask: str
) -> ColorState:
    if not blending:
        return ColorState(None, mask)
    names = [BLEND_FACTORS[factor] for factor in factors]
    color = Equation(BLEND_OPS[equations[0]], *names[:2])
    alpha = Equation(BLEND_OPS[equations[1]], *names[2:])
    return ColorState(Blend(color, alpha), mask)


def _stencil_face(face: Stencil) -> StencilFace:
    return StencilFace(
        test=COMPARISONS[face.function],
        fail=STENCIL_OPS[face.fail],
        depth_fail=STENCIL_OPS[face.depth_fail],
        passed=STENCIL_OPS[face.passed],
        reference=min(max(face.reference, 0), 255),
        test_mask=face.value_mask & 255,
        write_mask=face.write_mask & 255,
    )


def _sample_mask(fixed: Fixed, enabled: Set[int], samples: int) -> int:
    mask = fixed.sample_mask & 0xFF if GL.SAMPLE_MASK in enabled else 0xFF
    if GL.SAMPLE_COVERAGE in enabled:
        share, inverted = fixed.sample_coverage
        covered = (1 << int(share * samples)) - 1
        mask &= ~covered if inverted else covered
    return mask


def render_state(fixed: Fixed, enabled: Set[int], samples: int) -> RenderState:
    shape, offset_switch = POLYGON_MODES[fixed.polygon_mode]
    culled = fixed.cull_face if GL.CULL_FACE in enabled else None
    multisample = GL.MULTISAMPLE in enabled
    sampled = multisample and samples > 1
    stencil = None
    if GL.STENCIL_TEST in enabled:
        stencil = _stencil_face(fixed.stencil[0]), _stencil_face(fixed.stencil[1])
    smallest, largest = fixed.point_size_range
    point_size = min(max(fixed.point_size, smallest), largest, MAX_WIDTH)
    per_buffer = fixed.blending, fixed.blend_equations, fixed.blend_factors, fixed.color_masks
    return RenderState(
        depth_range=fixed.depth_range,
        upper_left_origin=fixed.clip_origin == GL.UPPER_LEFT,
        zero_to_one_depth=fixed.clip_depth_mode == GL.ZERO_TO_ONE,
        depth_clamp=GL.DEPTH_CLAMP in enabled,
        clip_planes=sum(
            [1 << i for i in range(MAX_CLIP_DISTANCES) if GL.CLIP_DISTANCE0 + i in enabled]
        ),
        rasterize=GL.RASTERIZER_DISCARD not in enabled,
        front_is_ccw=fixed.front_face == GL.CCW,
        cull_front=culled in (GL.FRONT, GL.FRONT_AND_BACK),
        cull_back=culled in (GL.BACK, GL.FRONT_AND_BACK),
        polygon_mode=shape,
        polygon_offset=fixed.polygon_offset if offset_switch in enabled else None,
        provoking_first=fixed.provoking_vertex == GL.FIRST_VERTEX_CONVENTION,
        line_width=min(fixed.line_width, MAX_WIDTH),
        line_smooth=GL.LINE_SMOOTH in enabled,
        point_size=max(point_size, 2.0) if fixed.smooth_points else point_size,
        program_point_size=GL.PROGRAM_POINT_SIZE in enabled or fixed.attenuates_points,
        whole_points=fixed.whole_points,
        point_origin_upper_left=fixed.point_origin == GL.UPPER_LEFT,
        multisample=multisample,
        sample_mask=_sample_mask(fixed, enabled, samples) if sampled else 0xFF,
        alpha_to_coverage=sampled and GL.SAMPLE_ALPHA_TO_COVERAGE in enabled,
        alpha_to_one=sampled and GL.SAMPLE_ALPHA_TO_ONE in enabled,
        depth_test=COMPARISONS[fixed.depth_function] if GL.DEPTH_TEST in enabled else None,
        depth_write=fixed.depth_write,
        stencil=stencil,
        colors=tuple(map(_color_state, *per_buffer)),
        blend_color=fixed.blend_color,
        logic_op=fixed.logic_op - GL.CLEAR if GL.COLOR_LOGIC_OP in enabled else None,
        srgb=GL.FRAMEBUFFER_SRGB in enabled,
    )
