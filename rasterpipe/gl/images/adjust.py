"""What the compatibility profile does to pixels on their way: scale, bias, and summed luminance."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels, Size
from rasterpipe.gl.errors import invalid_operation
from rasterpipe.pipeline.formats import FORMATS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

UNCHANGED = (1.0,) * 5 + (0.0,) * 5  # The scales of red, green, blue, alpha and depth; the biases.


def as_floats(ctx: Context, source: Pixels, size: Size) -> NDArray[np.float32]:
    """Return [layer, y, x, channel] of colours or depths, scaled and biased."""
    is_depth = source.format.channel("d") is not None
    format, channels = (
        (FORMATS["d32f"], slice(4, 5)) if is_depth else (FORMATS["rgba32f"], slice(4))
    )
    values = np.empty((*size[::-1], format.words), np.float32)
    pixels.transfer(source, _box(values), size)
    if ctx.images.adjustment is not None:
        scale, bias = np.array(ctx.images.adjustment, np.float32).reshape(2, 5)[:, channels]
        with np.errstate(all="ignore"):
            values = values * scale + bias
    return values


def _box(values: NDArray[np.float32]) -> Pixels:
    format = FORMATS["d32f" if values.shape[3] == 1 else "rgba32f"]
    return pixels.tight(format, values.reshape(*values.shape[:2], -1).view(np.uint8))


def adjusted(
    ctx: Context, source: Pixels, size: Size, summed: bool = False
) -> tuple[Pixels, object]:
    """Return the pixels to go on with, and what keeps them alive."""
    adjustment, format = ctx.images.adjustment, source.format
    if format.channel("s") and format.channel("d") and adjustment:
        if adjustment[4::5] != UNCHANGED[4::5]:
            raise invalid_operation("rasterpipe has no depth scale or bias for images with stencil")
        return source, None
    if not (adjustment or summed) or format.base != "float":
        return source, None
    values = as_floats(ctx, source, size)
    if summed:
        values[..., 0] += values[..., 1] + values[..., 2]
    return _box(values), values
