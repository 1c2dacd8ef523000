import io
import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from rasterpipe import InputError
from rasterpipe.files import write_atomically
from rasterpipe.images import encode_png, read_image

NOISE = np.random.default_rng(0).integers(0, 256, (40, 30, 4), np.uint8)


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9), st.just(4))))
def test_pillow_reads_back_what_we_encode(pixels):
    for view in (pixels, pixels[::-1, ::-1]):
        Image.open(io.BytesIO(encode_png(view))).verify()
        assert np.array_equal(Image.open(io.BytesIO(encode_png(view))), view)


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_every_mode_becomes_rgba(tmp_path, mode, suffix):
    path = tmp_path / f"a.{suffix}"
    Image.new("RGB", (2, 1), (102, 102, 102)).convert(mode).save(path)
    assert read_image(path).tolist() == [[[102, 102, 102, 255]] * 2]


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
def test_a_progressive_jpeg_under_the_wrong_name(tmp_path, mode):
    Image.new("RGB", (8, 8), (102,) * 3).convert(mode).save(
        tmp_path / "a.PNG", "JPEG", progressive=True
    )
    assert read_image(tmp_path / "a.PNG")[0, 0].tolist() == [102, 102, 102, 255]


def test_sixteen_bit_grey_is_scaled_and_not_clipped(tmp_path):
    Image.fromarray(np.array([[0x8080, 0xFFFF]], np.uint16)).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").tolist() == [[[128, 128, 128, 255], [255] * 4]]


def test_a_photo_is_turned_as_its_camera_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(NOISE).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(read_image(tmp_path / "a.png"), np.rot90(NOISE, -1))


def test_a_cut_off_file_is_an_error(tmp_path):
    (tmp_path / "a.png").write_bytes(encode_png(NOISE)[:2000])
    with pytest.raises(InputError, match=r"a\.png: cannot read it: .*truncated"):
        read_image(tmp_path / "a.png")


@pytest.mark.parametrize("side", [9000, 12000, 60000])
def test_a_huge_picture_is_refused_from_its_header(tmp_path, side):
    data = bytearray(encode_png(NOISE))
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="too large"):
        read_image(tmp_path / "a.png")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def interrupt(*names, **folders):
        raise KeyboardInterrupt

    (tmp_path / "a.png").write_bytes(b"old")
    monkeypatch.setattr(os, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_atomically(tmp_path / "a.png", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.png": b"old"}


def test_replacing_a_file_keeps_its_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.png", tmp_path / "link.png"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_bytes()) == (True, b"new")
    assert os.stat(real).st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("depth", "kind", "row", "clear", "pixels"),
    [
        (1, 0, b"\x40", b"\0\1", [[0, 0, 0, 255], [255, 255, 255, 0]]),
        (2, 0, b"\x10", b"\0\1", [[0, 0, 0, 255], [85, 85, 85, 0]]),
        (4, 0, b"\x01", b"\0\1", [[0, 0, 0, 255], [17, 17, 17, 0]]),
        (16, 2, b"\1\1\2\2\3\3" + b"\4" * 6, b"\1\1\2\2\3\3", [[1, 2, 3, 0], [4, 4, 4, 255]]),
    ],
)
def test_the_forms_that_png_optimisers_choose(tmp_path, depth, kind, row, clear, pixels):
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", 2, 1, depth, kind, 0, 0, 0),
        b"tRNS" + clear,
        b"IDAT" + zlib.compress(b"\0" + row),
        b"IEND",
    ]
    body = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(body))
    assert read_image(tmp_path / "a.png").tolist() == [pixels]
