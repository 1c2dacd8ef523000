"""Texture lookups, as calls to sampler routines that all programs share.

Operands and results pass through rows of lanes in memory. Results start at row 0.
"""

from __future__ import annotations

from collections.abc import Sequence

from msgspec import Struct

from rasterpipe.jit.value import Value
from rasterpipe.shader import ir
from rasterpipe.shader.builtins.textures import AXES, FORMS, Action, Level, reference_position
from rasterpipe.shader.types import Sampler

ROW_BYTES = 256
COORDINATES = 0  # Up to three axes, then the layer.
REFERENCE = 4
LEVEL = 5  # A level of detail, a bias, or the index of a sample.
OFFSETS = 6  # Up to three axes; or, for four offsets, x and y of each in turn.
GRADIENT_X, GRADIENT_Y = 9, 12
ROWS = 15


class Lookup(Struct, frozen=True, cache_hash=True):
    """The shader's half of a sampler routine's key."""

    sampler: Sampler
    action: Action = "sample"
    level: Level = "zero"
    offsets: int = 0
    component: int = 0  # The one to gather.
    results: int = 4


def _from_row(first: int, values: Sequence[Value]) -> dict[int, Value]:
    return dict(enumerate(values, first))


def plan(
    op: ir.Op, arguments: Sequence[Sequence[Value]], quads: bool
) -> tuple[Lookup, dict[int, Value]]:
    """Return the routine that `op` needs, and its operands by row. `quads`: derivatives exist."""
    form, sampler = FORMS[op.name], op.arguments[0].type
    assert isinstance(sampler, Sampler)
    rest = list(arguments[1:])
    rows: dict[int, Value] = {}
    level: Level = "zero" if form.level == "implicit" and not quads else form.level

    if form.action in ("sample", "fetch", "gather", "lod"):
        point = list(rest.pop(0))
        if form.projective:
            scale = 1.0 / point.pop()
            point = [coordinate * scale for coordinate in point]
        rows |= _from_row(COORDINATES, point[: AXES[sampler.dimension] + sampler.arrayed])
        if sampler.shadow and form.action != "lod":
            position = reference_position(sampler)
            apart = form.action == "gather" or position == len(point)
            rows[REFERENCE] = rest.pop(0)[0] if apart else point[position]

    if level == "gradient":
        rows |= _from_row(GRADIENT_X, rest.pop(0)) | _from_row(GRADIENT_Y, rest.pop(0))
    elif level == "explicit" or (form.action in ("fetch", "size") and len(rest) > form.offsets):
        number = rest.pop(0)[0]
        level = "zero" if number.constant == 0 else "explicit"
        if level == "explicit":
            rows[LEVEL] = number
    if form.offsets:
        rows |= _from_row(OFFSETS, rest.pop(0))

    component = 0
    if rest and form.action == "gather":
        component = rest[0][0].constant & 3
    elif rest:
        level, rows[LEVEL] = "bias", rest[0][0]
    return Lookup(sampler, form.action, level, form.offsets, component, op.type.size), rows
