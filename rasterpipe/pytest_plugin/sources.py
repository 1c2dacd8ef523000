"""From whatever a test hands over to RGBA bytes with the top row first."""

import operator
import os
from contextlib import ExitStack, closing
from itertools import islice
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray
from PIL import Image

import rasterpipe
from rasterpipe.compare.difference import Mask
from rasterpipe.errors import InputError
from rasterpipe.images import SUFFIXES, Pixels, check_size, read_frames, to_rgba

# moderngl's names for a channel's type; those not listed are NumPy's too.
_NUMPY_TYPES = {"f1": "u1", "nu1": "u1", "nu2": "u2"}
_SIGNED_NORMALISED = ("ni1", "ni2")


def pixels_of(source: object, options: dict[str, Any]) -> Pixels:
    if isinstance(source, str | os.PathLike):
        source = Path(source)
        if source.suffix.lower() not in SUFFIXES:
            return rasterpipe.render(source, **options)
    known = {"attachment"} if isinstance(source, moderngl.Framebuffer) else set()
    for name in options.keys() - known:
        raise InputError(f'"{name}" is not an option for a {type(source).__name__}')
    if isinstance(source, Path):
        return read_still(source)
    if isinstance(source, moderngl.Framebuffer | moderngl.Texture | moderngl.Renderbuffer):
        return _from_array(_read_back(source, **options)[::-1])
    if isinstance(source, Image.Image) and source.mode != "F":
        check_size(*source.size)
        return to_rgba(source)
    if hasattr(source, "__array__") or hasattr(source, "__array_interface__"):
        return _from_array(np.asarray(source))
    raise InputError(
        f"cannot take a picture from a {type(source).__name__}; give a moderngl framebuffer or "
        "2D texture, an array, a Pillow image or a path"
    )


def read_still(path: Path) -> Pixels:
    with closing(read_frames(path)) as frames:
        first, *others = islice(frames, 2)
    if others:
        raise InputError(f"{path}: this has several frames; check each as a picture of its own")
    return first


def mask_of(source: Any, picture: Pixels) -> Mask:
    """Return which of the picture's pixels to leave out."""
    height, width, _ = picture.shape
    if isinstance(source, list | tuple):
        mask = np.zeros((height, width), np.bool_)
        for rectangle in [source] if source and np.isscalar(source[0]) else source:
            mask[_slices(rectangle)] = True
    else:
        pixels = pixels_of(source, {})
        mask = pixels[..., :3].any(axis=-1) & (pixels[..., 3] > 0)
    if mask.shape != (height, width):
        size = f"{mask.shape[1]}x{mask.shape[0]}"
        raise InputError(f"the mask is {size}, but the picture is {width}x{height}")
    if mask.all():
        raise InputError("the mask covers the whole picture, so nothing would be checked")
    return mask


def _slices(rectangle: Any) -> tuple[slice, slice]:
    try:
        x, y, width, height = map(operator.index, rectangle)
    except (TypeError, ValueError):
        width = height = x = y = -1
    if min(x, y, width, height) < 0:
        raise InputError(
            f"a mask's rectangle is (x, y, width, height) in whole pixels from 0, not {rectangle!r}"
        )
    return slice(y, y + height), slice(x, x + width)


def _from_array(array: NDArray[Any]) -> Pixels:
    values = array[..., None] if array.ndim == 2 else array
    if values.ndim != 3 or not 1 <= values.shape[2] <= 4:
        raise InputError(
            f"a picture's shape is (height, width) or (height, width, 1 to 4), not {array.shape}"
        )
    height, width, channels = values.shape
    check_size(width, height)
    levels = _levels(values)
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., :3] = levels[..., : 3 if channels > 2 else 1]
    if channels in (2, 4):
        pixels[..., 3] = levels[..., -1]
    return pixels


def _levels(values: NDArray[Any]) -> NDArray[Any]:
    """Scale to 0..255. Clipping would hide differences, so what does not fit is refused."""
    kind = values.dtype.kind
    if kind not in "buif":
        raise InputError(f"a picture's values must be real numbers, not {values.dtype}")
    if (kind, values.itemsize) == ("u", 2):
        if 0 < values.max() < 256:
            raise InputError(
                "white is 65535 in uint16, so this picture would be black; convert it to uint8"
            )
        return np.asarray(values >> 8)
    if np.isnan(values).any():
        raise InputError(f"{np.isnan(values).sum()} of the picture's values are NaN")
    white = 1 if kind in "bf" else 255
    least, most = float(values.min()), float(values.max())
    if least * 255 / white < -0.5 or most * 255 / white >= 255.5:
        raise InputError(
            f"the picture's values run from {least:g} to {most:g}, but a golden holds 0 to "
            f"{white} of {values.dtype}; give an array that is scaled or clipped to that"
        )
    levels: NDArray[Any] = np.rint(values * np.float64(255)) if white == 1 else values
    return levels


def _read_back(source: Any, attachment: int = 0) -> NDArray[Any]:
    """Return a framebuffer's, texture's or renderbuffer's values, bottom row first."""
    if _is_released(source) or _is_released(source.ctx):
        raise InputError(f"the {type(source).__name__} or its context has been released")
    width, height = source.size
    if isinstance(source, moderngl.Framebuffer):
        if source.color_attachments is None:  # A window's, or one that other code made.
            data = source.read(components=4, attachment=attachment)
            return np.frombuffer(data, np.uint8).reshape(height, width, 4)
        parts = source.color_attachments or [*filter(None, [source.depth_attachment])]
        if attachment not in range(len(parts)):
            raise InputError(f"the framebuffer has no attachment {attachment!r}")
        return _read_back(parts[attachment])
    if source.dtype in _SIGNED_NORMALISED:
        raise InputError(f'a golden cannot hold the signed values of dtype "{source.dtype}"')
    readable = isinstance(source, moderngl.Texture) and not source.samples
    data = source.read() if readable else _resolve(source)
    dtype = _NUMPY_TYPES.get(source.dtype, source.dtype)
    values = np.frombuffer(data, dtype).reshape(height, width, source.components)
    if source.dtype in ("u2", "nu2"):  # Plain integers, and fractions of 65535.
        values = values.astype(np.int32) >> (8 if source.dtype == "nu2" else 0)
    if source.components == 2:  # Red and green, where an array's two are grey and alpha.
        return np.dstack([values, np.zeros_like(values[..., 0])])
    return values


def _resolve(source: Any) -> bytes:
    """Copy to a plain texture, which averages the samples, and leave the context as it was."""
    ctx = source.ctx
    with ExitStack() as made:

        def temporary(thing: Any) -> Any:
            made.callback(thing.release)
            return thing

        def framebuffer(image: Any) -> Any:
            if not image.depth:
                return temporary(ctx.framebuffer(image))
            # moderngl copies depth only along with a colour attachment.
            color = temporary(ctx.renderbuffer(image.size, 1, samples=image.samples))
            return temporary(ctx.framebuffer(color, image))

        if source.depth:
            plain = temporary(ctx.depth_texture(source.size))
        else:
            plain = temporary(ctx.texture(source.size, source.components, dtype=source.dtype))
        origin, target = framebuffer(source), framebuffer(plain)
        if ctx.fbo is not None and not _is_released(ctx.fbo):
            made.callback(ctx.fbo.use)
        target.use()  # Or the scissor of the framebuffer in use would cut the copy.
        ctx.copy_framebuffer(target, origin)
        return bytes(plain.read())


def _is_released(thing: Any) -> bool:
    return type(thing.mglo).__name__ == "InvalidObject"
