"""Fixed-function state: the calls that set it, and the values that `glGet` returns for it."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec import Struct

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory, translate
from rasterpipe.gl.errors import below, choose, invalid_value, not_negative, one_of
from rasterpipe.gl.registry import (
    ENTRIES,
    INDEXED_VALUES,
    VALUES,
    Answer,
    Bits,
    Normalized,
    constants,
    entry,
)
from rasterpipe.limits import MAX_DRAW_BUFFERS, MAX_WIDTH

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

MAX_VIEWPORT_SIZE = 16384
VIEWPORT_BOUNDS = (-32768, 32767)

_ALL_BITS = 2**32 - 1
_FACES = {GL.FRONT: (0,), GL.BACK: (1,), GL.FRONT_AND_BACK: (0, 1)}
_ORIGINS = (GL.LOWER_LEFT, GL.UPPER_LEFT)
_HINTS = (
    GL.FRAGMENT_SHADER_DERIVATIVE_HINT,
    GL.LINE_SMOOTH_HINT,
    GL.POLYGON_SMOOTH_HINT,
    GL.TEXTURE_COMPRESSION_HINT,
)


class Stencil(NamedTuple):
    function: int = GL.ALWAYS
    reference: int = 0
    value_mask: int = _ALL_BITS
    fail: int = GL.KEEP
    depth_fail: int = GL.KEEP
    passed: int = GL.KEEP
    write_mask: int = _ALL_BITS


class Fixed(Struct):
    """The state as the client gave it. Every field is hashable, so that together they are a key."""

    depth_range: tuple[float, float] = (0.0, 1.0)
    clip_origin: int = GL.LOWER_LEFT
    clip_depth_mode: int = GL.NEGATIVE_ONE_TO_ONE
    restart_index: int = 0

    front_face: int = GL.CCW
    cull_face: int = GL.BACK
    polygon_mode: int = GL.FILL
    back_polygon_mode: int | None = None  # If it differs, as the compatibility profile allows.
    polygon_offset: tuple[float, float] = (0.0, 0.0)
    provoking_vertex: int = GL.LAST_VERTEX_CONVENTION
    line_width: float = 1.0
    point_size: float = 1.0
    point_size_range: tuple[float, float] = (0.0, MAX_WIDTH)
    attenuates_points: bool = False  # A generated vertex shader sizes them.
    whole_points: bool = False  # They are neither sprites nor smooth.
    smooth_points: bool = False  # They are at least two pixels wide, as in llvmpipe.
    point_origin: int = GL.UPPER_LEFT
    point_fade_threshold: float = 1.0

    sample_coverage: tuple[float, bool] = (1.0, False)
    sample_mask: int = _ALL_BITS

    depth_function: int = GL.LESS
    depth_write: bool = True
    stencil: tuple[Stencil, ...] = (Stencil(), Stencil())

    # One for each draw buffer.
    blending: tuple[bool, ...] = (False,) * MAX_DRAW_BUFFERS
    blend_equations: tuple[tuple[int, int], ...] = ((GL.FUNC_ADD, GL.FUNC_ADD),) * MAX_DRAW_BUFFERS
    blend_factors: tuple[tuple[int, ...], ...] = ((GL.ONE, GL.ZERO) * 2,) * MAX_DRAW_BUFFERS
    color_masks: tuple[str, ...] = ("rgba",) * MAX_DRAW_BUFFERS

    blend_color: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    logic_op: int = GL.COPY
    hints: tuple[int, ...] = (GL.DONT_CARE,) * len(_HINTS)


def change(ctx: Context, field: str, value: object) -> None:
    if getattr(ctx.fixed, field) != value:
        setattr(ctx.fixed, field, value)
        ctx.pipelines = None


def change_item(ctx: Context, field: str, index: int | None, value: object) -> None:
    """Change one item of a tuple, or all of them."""
    items = getattr(ctx.fixed, field)
    if index is None:
        change(ctx, field, (value,) * len(items))
    else:
        below("index", index, len(items))
        if items[index] != value:
            change(ctx, field, (*items[:index], value, *items[index + 1 :]))


def _positive(parameter: str, value: float) -> float:
    if not value > 0:
        raise invalid_value(f"{parameter} is {value}; it must be above 0")
    return value


def update_window(ctx: Context) -> None:
    ctx.queue.set_window(ctx.viewport, ctx.scissor if GL.SCISSOR_TEST in ctx.enabled else None)


@entry
def glViewport(ctx: Context, x: int, y: int, width: int, height: int) -> None:
    if ctx.viewport != (x, y, width, height):
        not_negative(width=width, height=height)
        low, high = VIEWPORT_BOUNDS
        corner = min(max(x, low), high), min(max(y, low), high)
        size = min(width, MAX_VIEWPORT_SIZE), min(height, MAX_VIEWPORT_SIZE)
        ctx.viewport = corner + size
        update_window(ctx)


@entry
def glScissor(ctx: Context, x: int, y: int, width: int, height: int) -> None:
    if width | height < 0:
        not_negative(width=width, height=height)
    ctx.scissor = x, y, width, height
    update_window(ctx)


@entry
def glDepthRange(ctx: Context, near: float, far: float) -> None:
    change(ctx, "depth_range", (translate.clamp(near), translate.clamp(far)))


@entry
def glClipControl(ctx: Context, origin: int, depth: int) -> None:
    one_of("depth", depth, (GL.NEGATIVE_ONE_TO_ONE, GL.ZERO_TO_ONE))
    change(ctx, "clip_origin", one_of("origin", origin, _ORIGINS))
    change(ctx, "clip_depth_mode", depth)


@entry
def glFrontFace(ctx: Context, mode: int) -> None:
    change(ctx, "front_face", one_of("mode", mode, (GL.CW, GL.CCW)))


@entry
def glCullFace(ctx: Context, mode: int) -> None:
    change(ctx, "cull_face", one_of("mode", mode, _FACES))


@entry
def glPolygonMode(ctx: Context, face: int, mode: int) -> None:
    one_of("face", face, (GL.FRONT_AND_BACK,))
    change(ctx, "polygon_mode", one_of("mode", mode, translate.POLYGON_MODES))


@entry
def glPolygonOffset(ctx: Context, factor: float, units: float) -> None:
    change(ctx, "polygon_offset", (factor, units))


@entry
def glProvokingVertex(ctx: Context, mode: int) -> None:
    conventions = (GL.FIRST_VERTEX_CONVENTION, GL.LAST_VERTEX_CONVENTION)
    change(ctx, "provoking_vertex", one_of("mode", mode, conventions))


@entry
def glLineWidth(ctx: Context, width: float) -> None:
    change(ctx, "line_width", _positive("width", width))


@entry
def glPointSize(ctx: Context, size: float) -> None:
    change(ctx, "point_size", _positive("size", size))


@entry
def glPointParameterf(ctx: Context, name: int, value: float) -> None:
    one_of("pname", name, (GL.POINT_FADE_THRESHOLD_SIZE, GL.POINT_SPRITE_COORD_ORIGIN))
    if name == GL.POINT_FADE_THRESHOLD_SIZE:
        if not value >= 0:
            raise invalid_value(f"the threshold is {value}; it must not be negative")
        change(ctx, "point_fade_threshold", float(value))
    elif value in _ORIGINS:
        change(ctx, "point_origin", int(value))
    else:
        raise invalid_value(f"the origin is {value}; use GL_LOWER_LEFT or GL_UPPER_LEFT")


@entry
def glPointParameterfv(ctx: Context, name: int, value: int) -> None:
    glPointParameterf(ctx, name, *memory.read(value, "f"))


@entry
def glPointParameteriv(ctx: Context, name: int, value: int) -> None:
    glPointParameterf(ctx, name, *memory.read(value, "i"))


ENTRIES["glPointParameteri"] = glPointParameterf


@entry
def glSampleCoverage(ctx: Context, value: float, invert: int) -> None:
    change(ctx, "sample_coverage", (translate.clamp(value), invert != 0))


@entry
def glSampleMaski(ctx: Context, word: int, mask: int) -> None:
    below("maskNumber", word, 1)
    change(ctx, "sample_mask", mask)


@entry
def glDepthFunc(ctx: Context, function: int) -> None:
    change(ctx, "depth_function", one_of("func", function, translate.COMPARISONS))


@entry
def glDepthMask(ctx: Context, flag: int) -> None:
    change(ctx, "depth_write", flag != 0)


def _change_stencil(ctx: Context, face: int, **fields: int) -> None:
    for side in choose("face", face, _FACES):
        change_item(ctx, "stencil", side, ctx.fixed.stencil[side]._replace(**fields))


@entry
def glStencilFuncSeparate(
    ctx: Context, face: int, function: int, reference: int, mask: int
) -> None:
    one_of("func", function, translate.COMPARISONS)
    _change_stencil(ctx, face, function=function, reference=reference, value_mask=mask)


@entry
def glStencilOpSeparate(ctx: Context, face: int, fail: int, depth_fail: int, passed: int) -> None:
    for operation in (fail, depth_fail, passed):
        one_of("an operation", operation, translate.STENCIL_OPS)
    _change_stencil(ctx, face, fail=fail, depth_fail=depth_fail, passed=passed)


@entry
def glStencilMaskSeparate(ctx: Context, face: int, mask: int) -> None:
    _change_stencil(ctx, face, write_mask=mask)


@entry
def glBlendEquationSeparatei(ctx: Context, buffer: int | None, color: int, alpha: int) -> None:
    for mode in (color, alpha):
        one_of("mode", mode, translate.BLEND_OPS)
    change_item(ctx, "blend_equations", buffer, (color, alpha))


@entry
def glBlendEquationi(ctx: Context, buffer: int | None, mode: int) -> None:
    glBlendEquationSeparatei(ctx, buffer, mode, mode)


@entry
def glBlendFuncSeparatei(ctx: Context, buffer: int | None, *factors: int) -> None:
    for factor in factors:
        one_of("a blend factor", factor, translate.BLEND_FACTORS)
    change_item(ctx, "blend_factors", buffer, factors)


@entry
def glBlendFunci(ctx: Context, buffer: int | None, source: int, destination: int) -> None:
    glBlendFuncSeparatei(ctx, buffer, source, destination, source, destination)


@entry
def glColorMaski(ctx: Context, buffer: int | None, r: int, g: int, b: int, a: int) -> None:
    mask = "r" * (r != 0) + "g" * (g != 0) + "b" * (b != 0) + "a" * (a != 0)
    change_item(ctx, "color_masks", buffer, mask)


@entry
def glBlendColor(ctx: Context, *color: float) -> None:
    change(ctx, "blend_color", color)


@entry
def glLogicOp(ctx: Context, operation: int) -> None:
    change(ctx, "logic_op", one_of("opcode", operation, range(GL.CLEAR, GL.SET + 1)))


@entry
def glHint(ctx: Context, target: int, mode: int) -> None:
    one_of("mode", mode, (GL.FASTEST, GL.NICEST, GL.DONT_CARE))
    change_item(ctx, "hints", _HINTS.index(one_of("target", target, _HINTS)), mode)


def _declare_general(name: str, suffix: str, everything: int | None) -> None:
    """Declare the call that sets both faces, or all draw buffers, by the one that sets one."""
    particular = ENTRIES[name + suffix]
    ENTRIES[name] = lambda ctx, *arguments: particular(ctx, everything, *arguments)


for _name in ("Func", "Op", "Mask"):
    _declare_general(f"glStencil{_name}", "Separate", GL.FRONT_AND_BACK)
for _name in ("BlendEquation", "BlendEquationSeparate", "BlendFunc", "BlendFuncSeparate"):
    _declare_general(f"gl{_name}", "i", None)
_declare_general("glColorMask", "i", None)


def _declare_value(
    name: int, field: str, part: Callable[[Any], Answer] = lambda value: value
) -> None:
    read = attrgetter(field)
    VALUES[name] = lambda ctx: part(read(ctx.fixed))


def declare_per_buffer(name: int, field: str, part: Callable[[Any], Answer]) -> None:
    def indexed(ctx: Context, index: int) -> Answer:
        below("index", index, MAX_DRAW_BUFFERS)
        return part(getattr(ctx.fixed, field)[index])

    INDEXED_VALUES[name] = indexed
    VALUES[name] = lambda ctx: indexed(ctx, 0)


def _declare_stencil(prefix: str, side: int) -> None:
    parts: dict[str, Callable[[Stencil], Answer]] = {
        "FUNC": attrgetter("function"),
        "FAIL": attrgetter("fail"),
        "PASS_DEPTH_FAIL": attrgetter("depth_fail"),
        "PASS_DEPTH_PASS": attrgetter("passed"),
        "REF": lambda face: min(max(face.reference, 0), 255),
        "VALUE_MASK": lambda face: Bits(face.value_mask),
        "WRITEMASK": lambda face: Bits(face.write_mask),
    }

    def declare(name: int, part: Callable[[Stencil], Answer]) -> None:
        VALUES[name] = lambda ctx: part(ctx.fixed.stencil[side])

    for name, part in parts.items():
        declare(getattr(GL, prefix + name), part)


def _sample_mask(ctx: Context, word: int) -> Bits:
    below("index", word, 1)
    return Bits(ctx.fixed.sample_mask)


def _declare_values() -> None:
    VALUES[GL.VIEWPORT], VALUES[GL.SCISSOR_BOX] = attrgetter("viewport"), attrgetter("scissor")
    plain = {
        GL.CLIP_ORIGIN: "clip_origin",
        GL.CLIP_DEPTH_MODE: "clip_depth_mode",
        GL.FRONT_FACE: "front_face",
        GL.CULL_FACE_MODE: "cull_face",
        GL.PROVOKING_VERTEX: "provoking_vertex",
        GL.LINE_WIDTH: "line_width",
        GL.POINT_SIZE: "point_size",
        GL.POINT_SPRITE_COORD_ORIGIN: "point_origin",
        GL.POINT_FADE_THRESHOLD_SIZE: "point_fade_threshold",
        GL.DEPTH_FUNC: "depth_function",
        GL.DEPTH_WRITEMASK: "depth_write",
        GL.LOGIC_OP_MODE: "logic_op",
    }
    for name, field in plain.items():
        _declare_value(name, field)
    tuples = {
        "polygon_offset": (GL.POLYGON_OFFSET_FACTOR, GL.POLYGON_OFFSET_UNITS),
        "sample_coverage": (GL.SAMPLE_COVERAGE_VALUE, GL.SAMPLE_COVERAGE_INVERT),
        "hints": _HINTS,
    }
    for field, names in tuples.items():
        for index, name in enumerate(names):
            _declare_value(name, field, itemgetter(index))
    for name, field in {GL.DEPTH_RANGE: "depth_range", GL.BLEND_COLOR: "blend_color"}.items():
        _declare_value(name, field, lambda values: tuple(map(Normalized, values)))
    _declare_value(GL.PRIMITIVE_RESTART_INDEX, "restart_index", Bits)
    _declare_value(GL.POLYGON_MODE, "polygon_mode", lambda mode: (mode, mode))
    _declare_stencil("STENCIL_", 0)
    _declare_stencil("STENCIL_BACK_", 1)
    INDEXED_VALUES[GL.SAMPLE_MASK_VALUE] = _sample_mask

    per_buffer = {
        "blend_equations": (GL.BLEND_EQUATION_RGB, GL.BLEND_EQUATION_ALPHA),
        "blend_factors": (
            GL.BLEND_SRC_RGB,
            GL.BLEND_DST_RGB,
            GL.BLEND_SRC_ALPHA,
            GL.BLEND_DST_ALPHA,
        ),
    }
    for field, names in per_buffer.items():
        for index, name in enumerate(names):
            declare_per_buffer(name, field, itemgetter(index))
    VALUES[GL.BLEND_SRC], VALUES[GL.BLEND_DST] = VALUES[GL.BLEND_SRC_RGB], VALUES[GL.BLEND_DST_RGB]
    declare_per_buffer(
        GL.COLOR_WRITEMASK, "color_masks", lambda mask: tuple(c in mask for c in "rgba")
    )


_declare_values()
constants(
    {
        GL.MAX_VIEWPORT_DIMS: (MAX_VIEWPORT_SIZE, MAX_VIEWPORT_SIZE),
        GL.POINT_SIZE_RANGE: (1.0, MAX_WIDTH),
        GL.POINT_SIZE_GRANULARITY: 1 / 256,
        GL.ALIASED_LINE_WIDTH_RANGE: (1.0, MAX_WIDTH),
        GL.SMOOTH_LINE_WIDTH_RANGE: (1.0, MAX_WIDTH),
        GL.SMOOTH_LINE_WIDTH_GRANULARITY: 1.0,
        GL.MAX_SAMPLE_MASK_WORDS: 1,
        GL.SUBPIXEL_BITS: 8,
    }
)
