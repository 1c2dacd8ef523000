"""A picture of where two pictures differ."""

import numpy as np

from rasterpipe.compare.difference import Mask, Tolerance, channel_errors, pixel_errors
from rasterpipe.images import Pixels

WITHIN_THRESHOLD = (40, 90, 200, 255)
MASKED = (30, 110, 60, 255)


def diff_picture(a: Pixels, b: Pixels, tolerance: Tolerance, mask: Mask | None = None) -> Pixels:
    """Show `a` in dim grey, with tolerated differences in blue and the rest from red to yellow."""
    worst = pixel_errors(channel_errors(a, b))
    picture = np.full_like(a, 255)
    picture[..., :3] = a[..., :3].sum(axis=-1, keepdims=True, dtype=np.uint16) // 10
    picture[worst > 0] = WITHIN_THRESHOLD
    differing = worst > tolerance.threshold
    picture[differing] = (255, 0, 0, 255)
    picture[differing, 1] = worst[differing]
    if mask is not None:
        picture[mask] = MASKED
    return picture
