"""Pictures as arrays of bytes, shaped (height, width, 4) with the top row first, and as files."""

from __future__ import annotations

import io
import struct
import threading
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read, write_atomically

if TYPE_CHECKING:
    from PIL.Image import Image
    from PIL.ImageFile import ImageFile

Pixels = np.ndarray[tuple[int, ...], np.dtype[np.uint8]]

MOST_SIDE = 16384
MOST_PIXELS = 8192 * 8192
SIZE_LIMIT = f"at most {MOST_SIDE} pixels a side and {MOST_PIXELS:,} in all"
FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "TGA")
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff", ".tga")

_DEFLATE_LEVEL = 0  # At ISA-L's levels 1 and 2 the bytes differ from one thread to another.
_UP_FILTER = 2
_RGBA = 6
_WARNING_FILTERS = threading.Lock()  # They belong to the whole process.


class NotFetched(InputError):
    """The file only stands for a picture that is stored elsewhere."""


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
        return to_rgba(image)


def read_frames(path: Path) -> Generator[Pixels, None, None]:
    """Decode every frame, upright. Checksums are checked, so damage is not taken for change."""
    from PIL import ImageOps, ImageSequence

    with _open(path) as image:
        image.verify()
    with _open(path) as image:
        for frame in ImageSequence.Iterator(image):
            check_size(*frame.size)
            ImageOps.exif_transpose(frame, in_place=True)
            yield to_rgba(frame)


def to_rgba(image: Image) -> Pixels:
    """Return the pixels of a Pillow image of any mode with 8 or 16 bits."""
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
            _scale_transparent_grey(image)
            yield image
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except UnidentifiedImageError:
        raise _not_a_picture(path) from None
    except Image.DecompressionBombError:
        raise InputError(f"{path}: the picture is too large: {SIZE_LIMIT}") from None
    except SyntaxError as error:  # Pillow's name for a damaged chunk.
        raise InputError(f"{path}: cannot read it: {error}") from None
    except (OSError, ValueError) as error:
        raise cannot_read(Path(str(path)), error) from None


def _scale_transparent_grey(image: ImageFile) -> None:
    """Older Pillows widen a PNG's greys of under 8 bits, but not the one that is transparent."""
    if image.format == "PNG" and image.tile:
        most = {"1": 1, "L;2": 3, "L;4": 15}.get(str(image.tile[0][3]))
        if most and 0 < image.info.get("transparency", 0) <= most:
            image.info["transparency"] *= 255 // most


def _not_a_picture(path: Path | BinaryIO) -> InputError:
    """Name the cause where it is one of the things that happen to files in a repository."""
    start = None
    if isinstance(path, Path) and path.is_file():
        with path.open("rb") as file:
            start = file.read(64)
    if start == b"":
        return InputError(f"{path}: this is not a picture: the file is empty")
    if start and b"version https://git-lfs." in start:
        return NotFetched(
            f"{path}: this is a Git LFS pointer, not the picture; run `git lfs pull`, "
            "or give actions/checkout `lfs: true`"
        )
    if start and start.startswith((b"\x89PNG\n\x1a", b"\x89PNG\r\n\x1a\r", b"\x89PNG\r\r")):
        return InputError(
            f"{path}: this PNG's line ends were converted as if it were text; "
            "put `*.png binary` in .gitattributes and add the picture again"
        )
    if start and start.startswith(b"\x89PNG"):
        return InputError(f"{path}: this PNG is damaged")
    return InputError(f"{path}: this is not a picture ({', '.join(FORMATS)})")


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


def encode_small_png(pixels: Pixels) -> bytes:
    """Encode slowly and well, for a file that is kept in a repository or put in a page."""
    from PIL import Image

    file = io.BytesIO()
    opaque = pixels[..., 3].min() == 255
    Image.fromarray(pixels[..., :3] if opaque else pixels).save(file, "PNG")
    return file.getvalue()


def write_png(path: Path, pixels: Pixels) -> None:
    write_atomically(path, encode_png(pixels))
