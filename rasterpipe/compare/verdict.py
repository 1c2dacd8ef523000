"""Why a picture is not the expected one, in words and as files for a report."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rasterpipe.compare.difference import Mask, Tolerance, measure
from rasterpipe.compare.picture import diff_picture
from rasterpipe.images import Pixels, encode_small_png
from rasterpipe.report import Finding, ReportFolder

# Common slips, each with what undoes it.
_SLIPS: dict[str, Callable[[Pixels], Pixels]] = {
    "it is only upside down (OpenGL's first row is the bottom one)": np.flipud,
    "it is only flipped from left to right": np.fliplr,
    "it is only turned by half a turn": lambda pixels: np.rot90(pixels, 2),
    "it is only turned clockwise": np.rot90,
    "it is only turned anticlockwise": lambda pixels: np.rot90(pixels, -1),
    "only its rows and columns are swapped": lambda pixels: pixels.swapaxes(0, 1),
    "only its red and blue are swapped": lambda pixels: pixels[..., [2, 1, 0, 3]],
}


@dataclass(frozen=True, slots=True)
class Failure:
    """A comparison that failed. A picture is absent if it is missing or cannot be read."""

    headline: str
    details: str = ""
    expected: Pixels | None = None
    actual: Pixels | None = None
    diff: Pixels | None = None
    slip: str | None = None

    def save(self, folder: ReportFolder, title: str) -> Finding:
        """Write the pictures, under a name that is safe on any disk and is this title's alone."""
        digest = hashlib.sha256(title.encode(errors="backslashreplace")).hexdigest()[:8]
        words = re.findall(r"\w+", title, re.ASCII)
        stem = "-".join([*words, digest])[-120:].lstrip("-")
        pictures = {"expected": self.expected, "actual": self.actual, "diff": self.diff}
        names = {
            role: folder.add(stem, f".{role}.png", encode_small_png(pixels)).name
            for role, pixels in pictures.items()
            if pixels is not None
        }
        return Finding(title, self.headline, self.details, names)


def judge(
    expected: Pixels, actual: Pixels, tolerance: Tolerance, mask: Mask | None = None
) -> Failure | None:
    """Return None if the pictures match. `mask` has the size of `actual`."""
    if expected.shape == actual.shape:
        difference = measure(expected, actual, tolerance, mask)
        if difference.passed:
            return None
        verb = "differs" if difference.differing == 1 else "differ"
        headline = f"{difference.differing} of {difference.pixels} pixels {verb}"
        details = str(difference)
        diff = diff_picture(expected, actual, tolerance, mask)
    else:
        headline = f"the size is {_size(actual)}, but {_size(expected)} is expected"
        details, mask = "", None
        height, width, _ = map(min, expected.shape, actual.shape)
        diff = diff_picture(expected[:height, :width], actual[:height, :width], tolerance)
    if slip := _find_slip(expected, actual, tolerance, mask):
        headline += f": {slip}"
    return Failure(headline, details, expected, actual, diff, slip)


def _find_slip(
    expected: Pixels, actual: Pixels, tolerance: Tolerance, mask: Mask | None = None
) -> str | None:
    """Name the one simple mistake, if there is one, without which the pictures would match."""

    def matches(mended: Pixels) -> bool:
        return mended.shape == expected.shape and measure(expected, mended, tolerance, mask).passed

    for slip, undo in _SLIPS.items():
        if matches(undo(actual)):
            return slip
    if expected.shape != actual.shape:
        return None
    if matches(np.dstack([actual[..., :3], expected[..., 3]])):
        return "only its alpha differs"
    if matches(np.where((expected[..., 3:] | actual[..., 3:]) == 0, expected, actual)):
        return "only the colours of wholly transparent pixels differ (PNG optimisers change those)"
    return None


def _size(pixels: Pixels) -> str:
    return f"{pixels.shape[1]}x{pixels.shape[0]}"
