"""The history of a pixel, as data."""

from __future__ import annotations

from typing import Literal, TypeAlias

from msgspec import Struct

from rasterpipe.debugging.trace import ShaderRun

Color: TypeAlias = tuple[float, ...]


class Texel(Struct, frozen=True):
    """One sample of a framebuffer. Channels of eight normalised bits are bytes, as in a PNG."""

    colors: dict[int, Color]  # By draw buffer.
    depth: float | None = None
    stencil: int | None = None


class Sample(Struct):
    """What became of one sample that a primitive covers."""

    number: int
    rejected_by: str | None
    why: str
    depth: float | None  # The primitive's.
    before: Texel
    after: Texel


class Fragment(Struct):
    """One primitive at the pixel. `rejected_by` is None if any of its samples passed every test.

    It has `samples`, `colors` and perhaps a `run` only if it got as far as the fragment stage.
    """

    number: int
    shape: str
    primitive: int  # Of the draw's own: a geometry shader's output counts as its input.
    instance: int
    layer: int
    back_facing: bool
    rejected_by: str | None
    why: str
    colors: dict[int, Color] = {}  # The shader's, by draw buffer.
    samples: list[Sample] = []
    run: ShaderRun | None = None


class Event(Struct):
    """A call that reached the pixel. `before` and `after` have a texel for each sample."""

    kind: Literal["clear", "draw", "blit"]
    name: str
    framebuffer: str
    size: tuple[int, int]
    pixel: tuple[int, int]  # In that framebuffer, from the top left.
    before: list[Texel]
    after: list[Texel]
    note: str = ""
    fragments: list[Fragment] = []
