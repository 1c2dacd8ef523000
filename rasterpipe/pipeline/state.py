"""Fixed-function state, in the terms that the kernels use."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Literal, TypeAlias

from msgspec import Struct

from rasterpipe.jit.value import FALSE, TRUE, Mask, Value

Compare: TypeAlias = Literal[
    "never", "less", "equal", "lequal", "greater", "notequal", "gequal", "always"
]
COMPARE: dict[Compare, Callable[[Value, Value], Mask]] = {
    "never": lambda new, stored: FALSE,
    "less": operator.lt,
    "equal": operator.eq,
    "lequal": operator.le,
    "greater": operator.gt,
    "notequal": operator.ne,
    "gequal": operator.ge,
    "always": lambda new, stored: TRUE,
}

Topology: TypeAlias = Literal[
    "points",
    "lines",
    "line_strip",
    "line_loop",
    "triangles",
    "triangle_strip",
    "triangle_fan",
    "lines_adjacency",
    "line_strip_adjacency",
    "triangles_adjacency",
    "triangle_strip_adjacency",
    "triangles_flagged",  # A fourth 32-bit index: 8 times its ID, and a bit for each outlined edge.
]
Shape: TypeAlias = Literal["point", "line", "triangle"]
StencilOp: TypeAlias = Literal[
    "keep", "zero", "replace", "incr", "decr", "invert", "incr_wrap", "decr_wrap"
]
BlendOp: TypeAlias = Literal["add", "subtract", "reverse_subtract", "min", "max"]
# "zero", "src_alpha_saturate", or SOURCE_color or SOURCE_alpha for the sources src, src1, dst and
# constant. "one" is "one_minus_zero", and "one_minus_" may stand before the others too.
BlendFactor: TypeAlias = str
Rect: TypeAlias = tuple[int, int, int, int]  # x, y, width, height; y = 0 is the first row stored.


class Equation(Struct, frozen=True):
    op: BlendOp = "add"
    source: BlendFactor = "one_minus_zero"
    destination: BlendFactor = "zero"


class Blend(Struct, frozen=True):
    color: Equation = Equation()
    alpha: Equation = Equation()


class ColorState(Struct, frozen=True):
    """How one render target is written."""

    blend: Blend | None = None
    mask: str = "rgba"  # The channels that are written.


class StencilFace(Struct, frozen=True):
    test: Compare = "always"
    fail: StencilOp = "keep"
    depth_fail: StencilOp = "keep"
    passed: StencilOp = "keep"
    reference: int = 0  # These three are from 0 to 255.
    test_mask: int = 255
    write_mask: int = 255


class AttributeFormat(Struct, frozen=True):
    """`type` is the name of a `jit.types` lane type, or "i2_10_10_10" or "u2_10_10_10"."""

    type: str = "f32"
    count: int = 4
    read_as: Literal["float", "normalized", "integer"] = "float"
    bgra: bool = False


class RenderState(Struct, frozen=True, cache_hash=True):
    """A draw's fixed-function state, but for viewport and scissor. The target may lack parts."""

    depth_range: tuple[float, float] = (0.0, 1.0)
    upper_left_origin: bool = False  # Clip control; it also turns the winding around.
    zero_to_one_depth: bool = False
    depth_clamp: bool = False
    clip_planes: int = 0  # A bit for each enabled clip distance.
    rasterize: bool = True

    front_is_ccw: bool = True
    cull_front: bool = False
    cull_back: bool = False
    polygon_mode: Shape = "triangle"
    polygon_offset: tuple[float, float] | None = None  # Factor and units, if on for this mode.
    provoking_first: bool = False
    line_width: float = 1.0
    line_smooth: bool = False
    point_size: float = 1.0
    program_point_size: bool = False
    whole_points: bool = False  # Sizes are rounded, as they are for points that are not sprites.
    point_origin_upper_left: bool = True

    multisample: bool = True
    sample_mask: int = 0xFF  # The sample mask and the sample coverage, combined.
    alpha_to_coverage: bool = False
    alpha_to_one: bool = False

    depth_test: Compare | None = None
    depth_write: bool = True
    stencil: tuple[StencilFace, StencilFace] | None = None  # Front and back.

    colors: tuple[ColorState, ...] = (ColorState(),) * 8
    blend_color: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    logic_op: int | None = None  # A truth table: bit 2 * (1 - source) + (1 - destination).
    srgb: bool = False  # Whether sRGB targets are encoded, and decoded for blending.
