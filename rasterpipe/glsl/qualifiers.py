"""Qualifiers: their order, their layout values, and where each is allowed."""

from __future__ import annotations

from collections.abc import Collection

from msgspec import Struct

from rasterpipe.glsl import syntax
from rasterpipe.glsl.context import Context
from rasterpipe.glsl.diagnostics import CompileError, suggestion, unsupported
from rasterpipe.glsl.dialect import Feature
from rasterpipe.glsl.expressions import constant_integer
from rasterpipe.glsl.symbols import VERTEX_COUNTS
from rasterpipe.glsl.syntax import CATEGORIES
from rasterpipe.glsl.tokens import Token
from rasterpipe.shader.ir import Span

_ORDER = ("precise", "invariant", "interpolation", "centroid", "const", "storage", "precision")

PACKINGS = ("shared", "packed", "std140")
MATRIX_ORDERS = ("row_major", "column_major")
COORD_CONVENTIONS = ("origin_upper_left", "pixel_center_integer")
DEPTH_PROMISES = ("depth_any", "depth_greater", "depth_less", "depth_unchanged")
OUTPUT_PRIMITIVES = ("points", "line_strip", "triangle_strip")
_FLAGS = (
    *PACKINGS,
    *MATRIX_ORDERS,
    *COORD_CONVENTIONS,
    *DEPTH_PROMISES,
    *OUTPUT_PRIMITIVES,
    *VERTEX_COUNTS,
)
_VALUED = ("location", "index", "binding", "max_vertices", "offset", "align")
_UNSUPPORTED = {
    "local_size_x local_size_y local_size_z": "compute shaders",
    "vertices quads isolines equal_spacing cw ccw point_mode": "tessellation",
    "std430": "storage buffers",
    "early_fragment_tests rgba32f rgba16f rgba8 r32f r32i r32ui": "image load and store",
    "invocations stream component xfb_buffer xfb_offset xfb_stride": "OpenGL 4",
    "set push_constant constant_id input_attachment_index": "Vulkan's GLSL",
}


class Qualifiers(Struct):
    words: dict[str, Token]  # By category.
    layout: dict[str, int]  # A flag has the value 1.
    spans: dict[str, Span]  # Of the entries in `layout`.

    def word(self, category: str) -> str:
        return self.words[category].text if category in self.words else ""

    def allow(self, where: str, categories: Collection[str], layout: Collection[str] = ()) -> None:
        """Refuse every qualifier but these."""
        for category, token in self.words.items():
            if category != "layout" and category not in categories:
                raise CompileError(token.span, f"'{token.text}' is not allowed on {where}")
        for name in self.layout:
            if name not in layout:
                raise CompileError(self.spans[name], f"layout '{name}' is not allowed on {where}")

    def require(self, ctx: Context, name: str, feature: Feature) -> None:
        if name in self.layout:
            ctx.dialect.require(feature, self.spans[name])


def read(ctx: Context, written: syntax.Qualifiers) -> Qualifiers:
    result = Qualifiers({}, {}, {})
    rank = 0
    for token in written.words:
        category = CATEGORIES[token.text]
        earlier = result.words.setdefault(category, token)
        if category == "layout":
            in_order = earlier is token and rank < _ORDER.index("centroid")
        elif earlier is not token:
            raise CompileError(token.span, f"'{token.text}' cannot join '{earlier.text}'")
        else:
            in_order, rank = _ORDER.index(category) >= rank, _ORDER.index(category)
        if not in_order:
            ctx.dialect.require(Feature.FREE_QUALIFIER_ORDER, token.span)
    for token, value in written.layout:
        name = token.text if ctx.dialect.es else token.text.lower()
        result.layout = overridden(result.layout, {name: _layout_value(ctx, token, name, value)})
        result.spans[name] = token.span
    return result


def overridden(layout: dict[str, int], later: dict[str, int]) -> dict[str, int]:
    """Return `layout` with `later` applied, where one packing or matrix order replaces another."""
    groups = [group for group in (PACKINGS, MATRIX_ORDERS) if not later.keys().isdisjoint(group)]
    return {k: v for k, v in layout.items() if not any(k in group for group in groups)} | later


def _layout_value(ctx: Context, token: Token, name: str, node: syntax.Expression | None) -> int:
    if name in _FLAGS:
        if node is not None:
            raise CompileError(token.span, f"layout '{name}' takes no value")
        return 1
    if name not in _VALUED:
        for names, feature in _UNSUPPORTED.items():
            if name in names.split():
                raise unsupported(token.span, name, feature)
        hint = suggestion(name, (*_FLAGS, *_VALUED))
        raise CompileError(token.span, f"there is no layout qualifier '{token.text}'{hint}")
    if node is None:
        raise CompileError(token.span, f"layout '{name}' needs a value, as in '{name} = 0'")
    if not isinstance(node, syntax.Literal):
        ctx.dialect.require(Feature.LAYOUT_EXPRESSIONS, node.span)
    value = int(constant_integer(ctx, node, f"layout '{name}'").values[0])
    if value < 0:
        raise CompileError(node.span, f"layout '{name}' cannot be negative")
    return value
