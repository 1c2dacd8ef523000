"""The viewport and the scissor. They come with each draw, as programs change them so often."""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.layout import Record
from rasterpipe.jit.types import F32
from rasterpipe.jit.value import Float, Int, fma, maximum, minimum, select
from rasterpipe.pipeline.records import PIPELINE


def to_window(draw: Record, position: Sequence[Float], fused: bool = True) -> list[Float]:
    """Return window x, y, z and 1/w. The reference fuses this, but not for clipped vertices."""
    pipeline = PIPELINE.at(draw.pipeline, fixed=True)
    x, y, width, height = (side.to(F32) for side in draw.items("viewport"))
    scales = width / 2, height / 2 * pipeline.y_direction, pipeline.depth_scale
    offsets = x + width / 2, y + height / 2, pipeline.depth_offset
    q = 1.0 / position[3]
    window = [
        fma(clip * q, scale, offset) if fused else clip * q * scale + offset
        for clip, scale, offset in zip(position, scales, offsets, strict=False)
    ]
    return [*window, q]


def pixel_bounds(draw: Record) -> list[Int]:
    """Return the lowest x and y that the draw may touch, then the highest."""
    pipeline = PIPELINE.at(draw.pipeline, fixed=True)
    viewport, scissor, confined = (
        draw.items("viewport"),
        draw.items("scissor"),
        pipeline.confined != 0,
    )
    low, high = [], []
    for axis, size in enumerate(pipeline.items("size")):
        start = select(confined, maximum(viewport[axis], 0), 0)
        end = select(confined, minimum(viewport[axis] + viewport[axis + 2], size), size)
        low.append(maximum(start, scissor[axis]))
        high.append(minimum(end, scissor[axis + 2]) - 1)
    return low + high
