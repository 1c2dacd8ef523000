"""GIFs and videos, written a frame at a time so that memory does not grow with their length."""

import io
import struct
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from itertools import count
from typing import BinaryIO

import numpy as np

from rasterpipe.batch.formats import QUALITY, on_white
from rasterpipe.batch.outputs import Output
from rasterpipe.errors import InputError
from rasterpipe.images import Pixels

Add = Callable[[bytes], None]

_FASTEST_GIF = 50  # Browsers slow any shorter delay than 2/100 s down to 1/10 s.
_CLEAR = 255  # The palette entry that is transparent.
_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_RESTORE_BACKGROUND = 2 << 2
_BT709, _SRGB_CURVE, _LIMITED_RANGE = 1, 13, 1


def check(output: Output, frames: int, fps: float) -> None:
    if output.format == "gif" and output.is_movie and frames > 1 and fps > _FASTEST_GIF:
        raise InputError(f"a GIF cannot play {fps:g} frames a second; use --fps {_FASTEST_GIF}")


def prepare(format: str, pixels: Pixels) -> bytes:
    """Do all of a frame's encoding that does not depend on other frames."""
    return _gif_image(pixels) if format == "gif" else _video_picture(pixels)


def writing(
    output: Output, file: BinaryIO, size: tuple[int, int], fps: float
) -> AbstractContextManager[Add]:
    """Give a function that takes the prepared frames, in order."""
    if output.format == "gif":
        return _gif(file, size, fps)
    return _mp4(file, size, fps, output.quality or QUALITY)


def _gif_image(pixels: Pixels) -> bytes:
    """Return a byte that tells whether any pixel is clear, then an image with its own palette."""
    from PIL import GifImagePlugin, Image

    # Median cut would give rare colours, such as highlights, the wrong hue.
    image = Image.fromarray(pixels).convert("RGB")
    settled = 1 + image.width * image.height // 10  # Refine until fewer pixels than this change.
    image = image.quantize(_CLEAR, Image.Quantize.MAXCOVERAGE, kmeans=settled)
    image.putpalette(bytes(image.getpalette() or []).ljust(3 * 256, b"\0"))
    clear = pixels[..., 3] < 128
    image.paste(_CLEAR, mask=Image.fromarray(clear))
    blocks = GifImagePlugin.getdata(image, include_color_table=True)
    return b"".join([bytes([bool(clear.any())]), *blocks])


@contextmanager
def _gif(file: BinaryIO, size: tuple[int, int], fps: float) -> Iterator[Add]:
    numbers = count()

    def add(prepared: bytes) -> None:
        # Delays are whole hundredths of a second. Rounding the times keeps the total right.
        number = next(numbers)
        delay = min(round((number + 1) * 100 / fps) - round(number * 100 / fps), 0xFFFF)
        flags = _RESTORE_BACKGROUND | prepared[0]
        file.write(b"!\xf9\x04" + struct.pack("<BHBx", flags, delay, _CLEAR) + prepared[1:])

    file.write(b"GIF89a" + struct.pack("<HHBxx", *size, 0x70) + _LOOP_FOREVER)
    yield add
    file.write(b";")


def _video_picture(pixels: Pixels) -> bytes:
    """Return RGB with even sides, which players need, by repeating the last row or column."""
    height, width, _ = pixels.shape
    if height % 2 or width % 2:
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
    return on_white(pixels).tobytes()


@contextmanager
def _mp4(file: BinaryIO, size: tuple[int, int], fps: float, quality: int) -> Iterator[Add]:
    import av

    width, height = (side + side % 2 for side in size)
    rate = Fraction(fps).limit_denominator(1001) or Fraction(1, 1001)
    numbers = count()
    try:
        with av.open(file, "w", format="mp4") as container:
            settings = {"crf": str(round(51 - 0.37 * quality)), "preset": "veryfast"}
            stream = container.add_stream("libx264", rate=rate, options=settings)
            codec = stream.codec_context
            codec.width, codec.height, codec.pix_fmt = width, height, "yuv420p"
            codec.colorspace, codec.color_primaries = _BT709, _BT709
            codec.color_trc, codec.color_range = _SRGB_CURVE, _LIMITED_RANGE
            codec.thread_type = "FRAME"  # The encoder then works while the next frames are drawn.

            def add(prepared: bytes) -> None:
                rgb = np.frombuffer(prepared, np.uint8).reshape(height, width, 3)
                frame = av.VideoFrame.from_ndarray(rgb, format="rgb24")
                frame = frame.reformat(format="yuv420p", dst_colorspace="ITU709")
                frame.pts = next(numbers)
                container.mux(stream.encode(frame))

            yield add
            container.mux(stream.encode(None))
    except av.FFmpegError as error:
        raise InputError(f"cannot encode a video of {width}x{height}: {error.strerror}") from None


def gif_bytes(frames: Iterator[Pixels], size: tuple[int, int], fps: float) -> bytes:
    """Return a whole GIF, slowed down if it has to be."""
    file = io.BytesIO()
    with _gif(file, size, min(fps, _FASTEST_GIF)) as add:
        for pixels in frames:
            add(_gif_image(pixels))
    return file.getvalue()
