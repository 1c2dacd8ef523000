"""Pictures as arrays of bytes, shaped (height, width, 4) with the top row first, and as files."""

from __future__ import annotations

import struct
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read, write_atomically

if TYPE_CHECKING:
    from PIL.Image import Image

Pixels = np.ndarray[tuple[int, ...], np.dtype[np.uint8]]

MOST_SIDE = 16384
MOST_PIXELS = 8192 * 8192
SIZE_LIMIT = f"at most {MOST_SIDE} pixels a side and {MOST_PIXELS:,} in all"
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "TGA")

_DEFLATE_LEVEL = 0  # At ISA-L's levels 1 and 2 the bytes differ from one thread to another.
_UP_FILTER = 2
_RGBA = 6
_WARNING_FILTERS = threading.Lock()  # They belong to the whole process.


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise InputError(f"a picture of {width}x{height} is empty")
    if max(width, height) > MOST_SIDE or width * height > MOST_PIXELS:
        raise InputError(f"a picture of {width}x{height} is too large: {SIZE_LIMIT}")


def image_size(path: Path | BinaryIO) -> tuple[int, int]:
    """Return the stored width and height, without decoding."""
    with _open(path) as image:
        return image.size


def read_image(path: Path | BinaryIO, upright: bool = True) -> Pixels:
    """Decode to RGBA, by default turned as a viewer would show it. 16 bits keep their top 8.

    Errors name an open file by its `str`.
    """
    from PIL import ImageOps

    with _open(path) as image:
        if upright:
            ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PNG"):
            values = np.asarray(image)  # Pillow's own conversion would clip these at 255.
            opaque = values != image.info.get("transparency", -1)
            return np.dstack([values >> 8] * 3 + [opaque * 255]).astype(np.uint8)
        if image.mode in ("I", "F"):
            raise InputError("32-bit channels are not supported; save it with 8 or 16 bits")
        return np.asarray(image.convert("RGBA"))


@contextmanager
def _open(path: Path | BinaryIO) -> Iterator[Image]:
    from PIL import Image, UnidentifiedImageError

    try:
        with _WARNING_FILTERS, warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # Our limit is lower.
            image = Image.open(path, formats=FORMATS)
        with image:
            check_size(*image.size)
            yield image
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnidentifiedImageError:
        raise InputError(f"{path}: this is not a picture ({', '.join(FORMATS)})") from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: the picture is too large: {SIZE_LIMIT}") from None
    except SyntaxError as error:  # Pillow's name for a damaged chunk.
        raise InputError(f"{path}: cannot read it: {error}") from None
    except (OSError, ValueError) as error:
        raise cannot_read(Path(str(path)), error) from None


def encode_png(pixels: Pixels) -> bytes:
    """Encode with one fixed filter and ISA-L's deflate; Pillow would take longer than rendering."""
    from isal import isal_zlib

    def chunk(kind: bytes, data: bytes) -> list[bytes]:
        checksum = isal_zlib.crc32(data, isal_zlib.crc32(kind))
        return [struct.pack(">I", len(data)), kind, data, struct.pack(">I", checksum)]

    height, width, _ = pixels.shape
    rows = pixels.reshape(height, width * 4)
    filtered = np.empty((height, 1 + width * 4), np.uint8)
    filtered[:, 0] = _UP_FILTER
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    return b"".join(
        [
            b"\x89PNG\r\n\x1a\n",
            *chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, _RGBA, 0, 0, 0)),
            *chunk(b"IDAT", isal_zlib.compress(filtered.data, _DEFLATE_LEVEL)),
            *chunk(b"IEND", b""),
        ]
    )


def write_png(path: Path, pixels: Pixels) -> None:
    write_atomically(path, encode_png(pixels))
