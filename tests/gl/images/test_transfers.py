"""Uploads and read-back: formats, layouts, pixel buffers and compression."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rasterpipe
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import name_of
from rasterpipe.gl.images.internal import COMPRESSED_FORMATS, TEXTURE_FORMATS
from tests.gl.images.tools import TYPES, ImageCalls, difference, enum, noise

FLAT, VOLUME = GL.TEXTURE_2D, GL.TEXTURE_3D
SIZED_COLORS = [
    name
    for name, internal in TEXTURE_FORMATS.items()
    if internal.sized and internal.is_color and not internal.compressed
]
PACKED = {
    "u1": (GL.RGB, "BYTE_3_3_2 BYTE_2_3_3_REV"),
    "u2": (GL.RGB, "SHORT_5_6_5 SHORT_5_6_5_REV"),
    "<u2": (GL.BGRA, "SHORT_4_4_4_4 SHORT_4_4_4_4_REV SHORT_5_5_5_1 SHORT_1_5_5_5_REV"),
    "u4": (GL.RGBA, "INT_8_8_8_8 INT_8_8_8_8_REV INT_10_10_10_2 INT_2_10_10_10_REV"),
    "<u4": (GL.RGB, "INT_10F_11F_11F_REV INT_5_9_9_9_REV"),
}
CLIENT_FORMATS = [(GL.BGR, dtype, None) for dtype in ("u1", "i1", "u2", "i2", "f2", "f4")] + [
    (format, dtype, enum("UNSIGNED_" + name))
    for dtype, (format, names) in PACKED.items()
    for name in names.split()
]


@pytest.mark.parametrize("internal", SIZED_COLORS, ids=name_of)
def test_every_colour_format_stores_what_llvmpipes_does(both, internal):
    integer = TEXTURE_FORMATS[internal].is_integer
    format, dtype = (GL.RGBA_INTEGER, "i4") if integer else (GL.RGBA, "f4")
    # Halves hold these floats exactly: llvmpipe's rounding to them varies with the client format.
    data = (
        noise(3, 37, 4, dtype="i4") >> np.arange(37)[:, None] % 32
        if integer
        else noise(3, 37, 4, dtype="f2")
    )

    def script(gl):
        gl.texture(internal, data.astype(dtype), format)
        bits = [gl.level(f"{name}_SIZE") for name in ("RED", "GREEN", "BLUE", "ALPHA")]
        return gl.texels(format, dtype).tolist(), bits, gl.level("RED_TYPE")

    ours, theirs = both(script)
    assert ours == theirs


@pytest.mark.parametrize(("format", "dtype", "type"), CLIENT_FORMATS)
def test_every_client_type_converts_both_ways_as_on_llvmpipe(both, format, dtype, type):
    def script(gl):
        gl.texture(GL.RGBA8, noise(5, 19, 1 if type else 3, dtype=dtype), format, type)
        uploaded = gl.texels()
        gl.framebuffer(gl.texture(GL.RGBA8, noise(5, 19, 4)))
        return uploaded.tolist(), gl.pixels(19, 5, format, dtype, type).tolist()

    ours, theirs = both(script)
    assert ours == theirs


@pytest.mark.parametrize(
    ("internal", "dtype", "bits"),
    [("RGBA", "u1", 8), ("RGBA", "u2", 16), ("RGBA", "f4", 8), ("COMPRESSED_RGBA", "u1", 8)],
)
def test_an_unsized_format_takes_its_precision_from_the_data(gl, internal, dtype, bits):
    gl.texture(enum(internal), noise(2, 2, 4, dtype=dtype))
    assert (gl.level("RED_SIZE"), gl.level("INTERNAL_FORMAT")) == (bits, GL.RGBA)


@pytest.mark.parametrize("dtype", ["u2", "u4", "f4"])
def test_depth_is_read_as_on_llvmpipe(both, dtype):
    def script(gl):
        data = noise(9, 33, 1, dtype="u4")
        name = gl.texture(GL.DEPTH24_STENCIL8, data, GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8)
        gl.framebuffer(name, point=GL.DEPTH_STENCIL_ATTACHMENT)
        return [gl.pixels(33, 9, part, dtype) for part in (GL.DEPTH_COMPONENT, GL.STENCIL_INDEX)]

    np.testing.assert_array_equal(*both(script))


def test_depth_survives_a_round_trip_through_floats_and_leaves_the_stencil(gl):
    data = noise(16, 256, 1, dtype="u4")
    gl.texture(GL.DEPTH24_STENCIL8, data, GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8)
    floats = gl.texels(GL.DEPTH_COMPONENT, "f4")
    gl.TexSubImage2D(FLAT, 0, 0, 0, 256, 16, GL.DEPTH_COMPONENT, GL.FLOAT, floats)
    np.testing.assert_array_equal(gl.texels(GL.DEPTH_STENCIL, "u4", GL.UNSIGNED_INT_24_8)[0], data)


def test_float_depth_is_clamped_and_packed_beside_its_stencil(gl):
    data = np.array([[(-1, 3), (0.25, 0x104), (2, 5)]], "f4,u4").view("u8")[..., None]
    type = GL.FLOAT_32_UNSIGNED_INT_24_8_REV
    gl.texture(GL.DEPTH32F_STENCIL8, data, GL.DEPTH_STENCIL, type)
    result = gl.texels(GL.DEPTH_STENCIL, "u8", type).view("f4,u4").ravel()
    assert result.tolist() == [(0, 3), (0.25, 4), (1, 5)]


@pytest.mark.parametrize("mode", ["TRUE", "FALSE", "FIXED_ONLY"])
@pytest.mark.parametrize("internal", ["RGBA32F", "RGBA8_SNORM"])
def test_read_colours_are_clamped_on_request(both, internal, mode):
    def script(gl):
        gl.framebuffer(gl.texture(enum(internal), noise(4, 9, 4, dtype="f4")))
        gl.ClampColor(GL.CLAMP_READ_COLOR, enum(mode))
        return gl.pixels(9, 4, dtype="f4")

    np.testing.assert_array_equal(*both(script))


LAYOUTS = st.fixed_dictionaries(
    {
        "ALIGNMENT": st.sampled_from([1, 2, 4, 8]),
        "ROW_LENGTH": st.sampled_from([0, 23]),
        "IMAGE_HEIGHT": st.sampled_from([0, 7]),
        "SKIP_PIXELS": st.integers(0, 3),
        "SKIP_ROWS": st.integers(0, 2),
        "SKIP_IMAGES": st.integers(0, 2),
    }
)


@given(LAYOUTS, LAYOUTS, st.integers(1, 19), st.sampled_from(["u1", "u2"]), st.booleans())
@settings(max_examples=30)
def test_layouts_touch_the_same_bytes_as_on_llvmpipe(reference, unpack, pack, width, dtype, volume):
    def script(ctx):
        gl = ImageCalls(ctx)
        for direction, layout in (("UNPACK", unpack), ("PACK", pack)):
            for name, value in layout.items():
                gl.PixelStorei(enum(f"{direction}_{name}"), value)
        target, size = (VOLUME, (width, 4, 2)) if volume else (FLAT, (width, 4))
        upload = gl.TexImage3D if volume else gl.TexImage2D
        upload(target, 0, GL.RGBA16, *size, 0, GL.RGB, TYPES[dtype], noise(8000))
        memory = noise(8000, seed=1)
        gl.GetTexImage(target, 0, GL.RGB, TYPES[dtype], memory)
        return memory

    ctx = rasterpipe.create_context()
    np.testing.assert_array_equal(script(ctx), reference(script))
    ctx.release()


@pytest.mark.parametrize("direction", ["PACK", "UNPACK"])
def test_bytes_are_swapped_within_each_element(gl, direction):
    data = noise(3, 5, 3, dtype="u2")
    gl.PixelStorei(enum(f"{direction}_SWAP_BYTES"), True)
    gl.texture(GL.RGBA16, data, GL.RGB)
    np.testing.assert_array_equal(gl.texels(GL.RGB, "u2")[0], data.byteswap())


@pytest.mark.parametrize("components", [3, 4])
def test_a_frame_large_enough_for_all_threads_comes_back_whole(ctx, components):
    data = noise(601, 803, components).tobytes()
    framebuffer = ctx.framebuffer(ctx.texture((803, 601), components, data))
    assert framebuffer.read(components=components) == data


def test_pixels_outside_the_framebuffer_are_left_alone(gl):
    data = noise(4, 5, 4)
    gl.framebuffer(gl.texture(GL.RGBA8, data))
    expected = np.pad(data[:, :, :3], ((2, 3), (1, 4), (0, 0)))
    np.testing.assert_array_equal(gl.pixels(10, 9, GL.RGB, at=(-1, -2)), expected)
    assert not gl.pixels(3, 3, at=(2**31 - 2, 0)).any()


def test_a_sub_image_changes_its_box_alone(gl):
    data, part = noise(4, 6, 7, 4), noise(2, 3, 5, 3, seed=1)
    gl.texture(GL.RGBA8, data, target=VOLUME)
    gl.TexSubImage3D(VOLUME, 0, 2, 1, 1, 5, 3, 2, GL.RGB, GL.UNSIGNED_BYTE, part)
    data[1:3, 1:4, 2:7] = np.pad(part, [(0, 0)] * 3 + [(0, 1)], constant_values=255)
    np.testing.assert_array_equal(gl.texels(target=VOLUME), data)


def test_pixels_pass_through_pixel_buffers(gl):
    data = noise(3, 5, 4)
    gl.framebuffer(gl.texture(GL.RGBA8, data))
    name = gl.buffer(GL.PIXEL_PACK_BUFFER, np.zeros(8 + data.size, "u1"))
    gl.ReadPixels(0, 0, 5, 3, GL.BGRA, GL.UNSIGNED_BYTE, 8)
    gl.BindBuffer(GL.PIXEL_PACK_BUFFER, 0)
    gl.BindBuffer(GL.PIXEL_UNPACK_BUFFER, name)
    gl.TexImage2D(FLAT, 0, GL.RGBA8, 5, 3, 0, GL.RGBA, GL.UNSIGNED_BYTE, 8)
    np.testing.assert_array_equal(gl.texels()[0], data[..., [2, 1, 0, 3]])

    past_the_end, misaligned = (5, 3, GL.UNSIGNED_BYTE, 9), (1, 1, GL.FLOAT, 2)
    for width, height, type, offset in (past_the_end, misaligned):
        gl.TexSubImage2D(FLAT, 0, 0, 0, width, height, GL.RGBA, type, offset)
        assert gl.GetError() == GL.INVALID_OPERATION
    gl.MapBuffer(GL.PIXEL_UNPACK_BUFFER, GL.READ_ONLY)
    gl.TexSubImage2D(FLAT, 0, 0, 0, 1, 1, GL.RGBA, GL.UNSIGNED_BYTE, 0)
    assert gl.GetError() == GL.INVALID_OPERATION


@pytest.mark.parametrize("internal", COMPRESSED_FORMATS, ids=name_of)
def test_compressed_blocks_decode_as_on_llvmpipe_and_come_back_unchanged(both, internal):
    target, block = GL.TEXTURE_2D_ARRAY, 8 * TEXTURE_FORMATS[internal].format.size
    blocks, patch = noise(2, 3, 5, block), noise(block, seed=1)

    def script(gl):
        gl.bind_new(target)
        gl.CompressedTexImage3D(target, 0, internal, 18, 11, 2, 0, blocks.size, blocks)
        gl.CompressedTexSubImage3D(target, 0, 16, 4, 1, 2, 4, 1, internal, block, patch)
        back = np.zeros(gl.level("COMPRESSED_IMAGE_SIZE", target), "u1")
        gl.GetCompressedTexImage(target, 0, back)
        return gl.texels(dtype="f4", target=target), back

    (ours, back), (theirs, _) = both(script)
    assert difference(ours, theirs) < 1e-6
    blocks[1, 1, 4] = patch
    np.testing.assert_array_equal(back, blocks.ravel())


@pytest.mark.parametrize(("name", "dtype"), [("RG", "u1"), ("SIGNED_RG", "i1")])
def test_compressing_keeps_each_texel_within_half_a_step_of_its_block(gl, name, dtype):
    data = noise(7, 10, 2, dtype=dtype) // 4 + np.array(60 if dtype == "u1" else -60, dtype)
    gl.texture(enum(f"COMPRESSED_{name}_RGTC2"), data, GL.RG)
    assert difference(gl.texels(GL.RG, dtype)[0], data) <= 64 / 14 + 1
    gl.GenerateMipmap(FLAT)
    assert gl.level("COMPRESSED_IMAGE_SIZE", level=1) == 32
    assert abs(gl.texels(GL.RG, dtype, level=1).mean() - data.mean()) < 4
