"""Reading a panorama as linear light: Radiance's .hdr format, or an ordinary picture."""

import re
from pathlib import Path

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.files import cannot_read
from rasterpipe.images import Pixels, check_size, read_image
from rasterpipe.scene.maths import srgb_table
from rasterpipe.scene.studio.settings import Radiance

_MOST_BYTES = 2**29
_HEADER = re.compile(
    rb"#\?.{0,65536}?\r?\n\r?\n([-+])Y (\d{1,9}) ([-+])X (\d{1,9})\r?\n", re.DOTALL
)


def read_environment(path: Path) -> Radiance:
    if path.suffix.lower() == ".exr":
        raise InputError(f"{path}: OpenEXR is not supported; save it as Radiance .hdr")
    if path.suffix.lower() not in (".hdr", ".pic"):
        return srgb_table()[read_image(path)[..., :3]]
    try:
        with path.open("rb") as file:
            return _decode(file.read(_MOST_BYTES))
    except OSError as error:
        raise cannot_read(path, error) from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _decode(data: bytes) -> Radiance:
    header = _HEADER.match(data)
    if header is None:
        raise InputError("this is not a Radiance picture that is stored in rows")
    if b"32-bit_rle_xyze" in header[0]:
        raise InputError("XYZ colours are not supported; save it as RGB")
    height, width = int(header[2]), int(header[4])
    check_size(width, height)
    rows, at = [], header.end()
    for _ in range(height):
        row, at = _scanline(data, at, width)
        rows.append(row)
    rgbe = np.array(rows)[:: 1 if header[1] == b"-" else -1, :: 1 if header[3] == b"+" else -1]
    scales = np.ldexp(np.float32(1), np.arange(256, dtype=np.int32) - 136)
    scales[0] = 0
    return np.asarray(rgbe[..., :3] * scales[rgbe[..., 3:]], np.float32)


def _scanline(data: bytes, at: int, width: int) -> tuple[Pixels, int]:
    """Return a row of pixels and where it ends. It is plain, or else runs of each channel."""
    size = 4 * width
    damaged = InputError("the picture is cut short or damaged")
    if width < 8 or data[at : at + 4] != bytes([2, 2, width >> 8, width & 255]):
        if len(data) < at + size:
            raise damaged
        return np.frombuffer(data, np.uint8, size, at).reshape(width, 4), at + size
    at += 4
    channels = bytearray()
    while len(channels) < size:
        count = data[at] if at < len(data) else 0
        if count > 128:
            channels += data[at + 1 : at + 2] * (count - 128)
            at += 2
        elif count:
            channels += data[at + 1 : at + 1 + count]
            at += 1 + count
        else:
            raise damaged
    if len(channels) > size:
        raise damaged
    return np.frombuffer(channels, np.uint8).reshape(4, width).T, at
