"""Whether a frame of ours matches llvmpipe's."""

from pathlib import Path
from typing import Any

import numpy as np

from rasterpipe.compare import Difference, Tolerance, diff_picture, measure
from rasterpipe.images import Pixels, write_png
from tools.clients.process import Arrays, ClientFailed

TOLERANCE = Tolerance(threshold=4, allowed_percent=0.5)


def picture(array: Any, reference: Any) -> Pixels:
    """Show colours as they are, distances by their inverse, and labels in distinct colours."""
    pixels = np.full((*array.shape[:2], 4), 255, np.uint8)
    if array.dtype == np.uint8:
        pixels[..., : array.shape[2]] = array
    elif array.dtype.kind == "f":
        nearness = reference[reference > 0].min() / np.where(array > 0, array, np.inf)
        pixels[..., :3] = np.rint(255 * np.minimum(nearness, 1))[..., None]
    else:  # Three digits in base 32, so that any two labels are at least 8 levels apart.
        digits = ((array[..., None].astype(np.int64) + 1) * 11_587 >> [0, 5, 10]) % 32
        pixels[..., :3] = 8 * digits
    return pixels


def judge(ours: Arrays, theirs: Arrays, stem: Path | None = None) -> dict[str, Difference]:
    """Measure each array. With `stem`, write both pictures and their difference side by side."""
    differences = {}
    for name, reference in theirs.items():
        if (reference == reference[0, 0]).all():
            raise ClientFailed(f"llvmpipe's {name} is blank, so a match would prove nothing")
        a, b = picture(ours[name], reference), picture(reference, reference)
        differences[name] = measure(a, b, TOLERANCE)
        if stem:
            row = np.hstack([a, b, diff_picture(a, b, TOLERANCE)])
            write_png(stem.with_name(f"{stem.name}-{name}.png"), row)
    return differences


def percent(difference: Difference) -> float:
    return 100 * difference.differing / difference.pixels
