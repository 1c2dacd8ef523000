"""The numbers and the verdict."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rasterpipe.images import Pixels

Mask = np.ndarray[tuple[int, ...], np.dtype[np.bool_]]


@dataclass(frozen=True, slots=True)
class Tolerance:
    """A pixel differs if any channel is off by more than `threshold` levels of 255."""

    threshold: int = 2
    allowed_percent: float = 0.1


@dataclass(frozen=True, slots=True)
class Difference:
    """`unequal` counts the pixels with any difference, `differing` those past the threshold."""

    tolerance: Tolerance
    pixels: int
    unequal: int
    differing: int
    largest: int
    largest_at: tuple[int, int]
    psnr: float

    @property
    def passed(self) -> bool:
        # In decimal, so that exactly the allowed share passes however the float was rounded.
        return 100 * self.differing <= Fraction(str(self.tolerance.allowed_percent)) * self.pixels

    def __str__(self) -> str:
        threshold, allowed = self.tolerance.threshold, self.tolerance.allowed_percent
        where = f" at x={self.largest_at[0]}, y={self.largest_at[1]}" if self.largest else ""
        share = 100 * self.differing / max(self.pixels, 1)
        return (
            f"pixels that differ by more than {threshold}: {self.differing} of {self.pixels} "
            f"({share:.4f}%; {allowed:g}% allowed)\n"
            f"pixels that differ at all: {self.unequal}\n"
            f"largest difference: {self.largest}{where}\n"
            f"PSNR: {self.psnr:.2f} dB"
        )


def channel_errors(a: Pixels, b: Pixels, mask: Mask | None = None) -> Pixels:
    if a.shape != b.shape:
        raise ValueError(f"the pictures' shapes differ: {a.shape} and {b.shape}")
    errors: Pixels = np.maximum(a, b) - np.minimum(a, b)
    if mask is not None:
        errors[mask] = 0
    return errors


def pixel_errors(errors: Pixels) -> Pixels:
    """Return each pixel's largest error; NumPy's `max` is slow along so short an axis."""
    red, green, blue, alpha = np.moveaxis(errors, -1, 0)
    worst: Pixels = np.maximum(np.maximum(red, green), np.maximum(blue, alpha))
    return worst


def measure(
    a: Pixels, b: Pixels, tolerance: Tolerance | None = None, mask: Mask | None = None
) -> Difference:
    """Compare two RGBA pictures of one size, except where `mask` is true.

    PSNR leaves alpha out if both are opaque.
    """
    tolerance = tolerance or Tolerance()
    errors = channel_errors(a, b, mask)
    worst = pixel_errors(errors)
    pixels = worst.size - (0 if mask is None else int(np.count_nonzero(mask)))
    y, x = np.unravel_index(worst.argmax(), worst.shape)
    channels = 3 if min(a[..., 3].min(), b[..., 3].min()) == 255 else 4
    squares = int(np.square(errors, dtype=np.uint16).sum(dtype=np.uint64))
    return Difference(
        tolerance,
        pixels=pixels,
        unequal=int(np.count_nonzero(worst)),
        differing=int(np.count_nonzero(worst > tolerance.threshold)),
        largest=int(worst[y, x]),
        largest_at=(int(x), int(y)),
        psnr=10 * math.log10(255**2 * pixels * channels / squares) if squares else math.inf,
    )
