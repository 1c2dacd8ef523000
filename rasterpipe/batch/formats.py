"""One frame of one output, as the bytes of its format."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.images import Pixels, encode_png

if TYPE_CHECKING:
    from PIL.Image import Image

    from rasterpipe.batch.outputs import Output

Array = np.ndarray[tuple[int, ...], np.dtype[Any]]

QUALITY = 90
_MOST_WEBP_SIDE = 16383
_FARTHEST_GREY = 55
_ODD_MULTIPLIER = 0x9E3779  # Being odd, it gives each id below 2**24 a colour of its own.


def encode(output: Output, values: Array) -> bytes:
    """Return a whole file, or what `movies` needs to add this frame to one."""
    file = io.BytesIO()
    if output.format == "npy":
        np.save(file, np.ascontiguousarray(values))
        return file.getvalue()
    pixels = as_picture(output.kind, values)
    if output.format == "png":
        return encode_png(pixels)
    if output.format in ("gif", "mp4"):
        from rasterpipe.batch import movies

        return movies.prepare(output.format, pixels)

    from PIL import Image

    quality = output.quality or QUALITY
    if output.format == "webp":
        if max(pixels.shape) > _MOST_WEBP_SIDE:
            raise InputError(f"a WebP picture has at most {_MOST_WEBP_SIDE} pixels a side")
        lossless = quality == 100 or output.kind == "ids"
        Image.fromarray(pixels).save(file, "WEBP", quality=quality, lossless=lossless)
    else:
        on_white(pixels).save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def on_white(pixels: Pixels) -> Image:
    """Return the picture for a format that has no alpha."""
    from PIL import Image

    image = Image.fromarray(pixels)
    if pixels[..., 3].min() < 255:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image)
    return image.convert("RGB")


def as_picture(kind: str, values: Array) -> Pixels:
    """Show depth, normals or ids as opaque colours, with black where nothing was drawn."""
    if kind == "color":
        return values
    pixels = np.full((*values.shape[:2], 4), 255, np.uint8)
    pixels[..., :3] = {"depth": _greys, "normals": _directions, "ids": _labels}[kind](values)
    return pixels


def _greys(depth: Array) -> Array:
    drawn = np.isfinite(depth)
    grey = np.zeros(depth.shape, np.uint8)
    if drawn.any():
        behind = depth[drawn] - depth[drawn].min()
        grey[drawn] = np.rint(255 - behind / (behind.max() or 1) * (255 - _FARTHEST_GREY))
    return grey[..., None]


def _directions(normals: Array) -> Array:
    levels = np.rint(np.clip(np.nan_to_num(normals), -1, 1) * 127.5 + 127.5)
    return np.where(normals.any(axis=2, keepdims=True), levels, 0)


def _labels(ids: Array) -> Array:
    mixed = ids.astype(np.uint32) * np.uint32(_ODD_MULTIPLIER)
    return np.dstack([mixed >> shift & 255 for shift in (16, 8, 0)])
