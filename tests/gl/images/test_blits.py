"""Blits, resolves, copies into textures, and mipmap generation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rasterpipe.device.blits import Span
from rasterpipe.gl import enums as GL
from tests.gl.images.tools import difference, enum, noise

READ, DRAW, COLOR = GL.READ_FRAMEBUFFER, GL.DRAW_FRAMEBUFFER, GL.COLOR_ATTACHMENT0
DEPTH_STENCIL = (GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8)


def blit(gl, source, destination, filter=GL.NEAREST, formats=("RGBA8", "RGBA8"), scissor=None):
    gl.framebuffer(gl.texture(enum(formats[0]), noise(16, 32, 4)), target=READ)
    gl.framebuffer(gl.texture(enum(formats[1]), noise(40, 100, 4, seed=1)), target=DRAW)
    if scissor:
        gl.Enable(GL.SCISSOR_TEST)
        gl.Scissor(*scissor)
    gl.BlitFramebuffer(*source, *destination, GL.COLOR_BUFFER_BIT, filter)
    return gl.texels()


@pytest.mark.parametrize(
    ("source", "destination", "scissor"),
    [
        ((0, 0, 32, 16), (5, 3, 37, 19), None),
        ((0, 16, 32, 0), (5, 3, 37, 19), None),
        ((0, 0, 32, 16), (37, 19, 5, 3), (7, 0, 20, 11)),
        ((-4, -2, 36, 20), (70, 25, 110, 47), None),
        ((0, 0, 32, 16), (0, 0, 96, 32), (3, 5, 80, 20)),
        ((30, 0, 0, 15), (1, 1, 11, 6), None),
        ((3, 3, 3, 9), (0, 0, 9, 9), None),
    ],
)
def test_nearest_blits_flip_scale_and_clip(both, source, destination, scissor):
    np.testing.assert_array_equal(
        *both(blit, source, destination, GL.NEAREST, ("RGBA8",) * 2, scissor)
    )


@pytest.mark.parametrize("destination", [(0, 0, 64, 32), (16, 8, 0, 0), (2, 1, 99, 38)])
def test_linear_blits(both, destination):
    assert difference(*both(blit, (0, 0, 32, 16), destination, GL.LINEAR)) <= 1


@pytest.mark.parametrize("formats", [("RG8", "RGBA16F"), ("RGBA16F", "RGB8"), ("RGBA8", "RGBA16")])
def test_blits_convert(both, formats):
    np.testing.assert_array_equal(*both(blit, (0, 0, 32, 16), (0, 0, 32, 16), GL.NEAREST, formats))


@pytest.mark.parametrize("enabled", [False, True])
@pytest.mark.parametrize("formats", [("SRGB8_ALPHA8", "RGBA8"), ("RGBA8", "SRGB8_ALPHA8")])
def test_blits_apply_the_srgb_curve_on_request(both, formats, enabled):
    def script(gl):
        (gl.Enable if enabled else gl.Disable)(GL.FRAMEBUFFER_SRGB)
        return blit(gl, (0, 0, 32, 16), (0, 0, 32, 16), formats=formats)

    assert difference(*both(script)) <= enabled


@given(*[st.integers(-40, 40)] * 4)
@settings(max_examples=300)
def test_clipping_keeps_the_pixels_whose_centres_come_from_inside(a, b, c, d):
    span = Span.clipped((a, b), (c, d), 16, range(20))
    kept = range(span.first, span.first + span.count) if span else ()
    for x in range(-40, 40):
        within = a != b and max(min(c, d), 0) <= x < min(max(c, d), 20)
        centre = a + (x + 0.5 - c) * (b - a) / (d - c) if within else -1
        if centre not in (0, 16):
            assert (x in kept) == (0 < centre < 16)
        if x in kept:
            assert span.start + (x - span.first + 0.5) * span.step == pytest.approx(centre)


def test_an_overlapping_blit_reads_the_old_pixels(gl):
    data = noise(40, 40, 4)
    gl.framebuffer(gl.texture(GL.RGBA8, data))
    gl.BlitFramebuffer(0, 0, 30, 30, 3, 5, 33, 35, GL.COLOR_BUFFER_BIT, GL.NEAREST)
    np.testing.assert_array_equal(gl.pixels(30, 30, at=(3, 5)), data[:30, :30])


@pytest.mark.parametrize(
    ("mask", "bits"), [("DEPTH", 0xFFFFFF00), ("STENCIL", 0xFF), ("DEPTH STENCIL", 2**32 - 1)]
)
def test_depth_and_stencil_are_blitted_separately(gl, mask, bits):
    old, new = noise(6, 11, 1, dtype="u4"), noise(6, 11, 1, dtype="u4", seed=1)
    for target, data in ((READ, new), (DRAW, old)):
        name = gl.texture(GL.DEPTH24_STENCIL8, data, *DEPTH_STENCIL)
        gl.framebuffer(name, target=target, point=GL.DEPTH_STENCIL_ATTACHMENT)
    buffers = sum(enum(f"{name}_BUFFER_BIT") for name in mask.split())
    gl.BlitFramebuffer(0, 0, 11, 6, 0, 0, 11, 6, buffers, GL.NEAREST)
    result = gl.texels(GL.DEPTH_STENCIL, "u4", GL.UNSIGNED_INT_24_8)[0]
    np.testing.assert_array_equal(result, new & bits | old & (2**32 - 1 - bits))


@pytest.mark.parametrize(
    ("internal", "samples", "flip"),
    [("RGBA8", 4, False), ("RGBA8", 8, True), ("RGBA16F", 4, False), ("R32F", 4, False)],
)
def test_resolving_averages_samples_as_llvmpipe_does(both, internal, samples, flip):
    def script(gl):
        gl.framebuffer()
        gl.attach(COLOR, gl.renderbuffer(enum(internal), 45, 9, samples))
        gl.Enable(GL.SAMPLE_MASK)
        for sample in range(samples):  # The left half differs in each sample.
            values = noise(9, 45, 4, seed=sample)
            values[:, 24:] = noise(9, 21, 4)
            gl.texture(GL.RGBA8, values)
            gl.TexParameteri(GL.TEXTURE_2D, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
            gl.SampleMaski(0, 1 << sample)
            fetch = "color = texelFetch(t, ivec2(gl_FragCoord.xy), 0);"
            gl.draw("uniform sampler2D t;", fetch, (45, 9))
        gl.framebuffer(gl.texture(enum(internal), noise(9, 45, 4)), target=DRAW)
        corners = (45, 9, 0, 0) if flip else (0, 0, 45, 9)
        gl.BlitFramebuffer(0, 0, 45, 9, *corners, GL.COLOR_BUFFER_BIT, GL.LINEAR)
        return gl.texels(dtype="u1" if internal == "RGBA8" else "f4")

    np.testing.assert_array_equal(*both(script))


def test_pixels_survive_a_trip_through_multisampled_framebuffers(gl):
    data = noise(8, 8, 4)
    previous = gl.framebuffer(gl.texture(GL.RGBA8, data))
    for samples in (4, 4, 0):
        following = gl.framebuffer()
        gl.attach(COLOR, gl.renderbuffer(GL.RGBA8, samples=samples))
        gl.BindFramebuffer(READ, previous)
        gl.BlitFramebuffer(0, 0, 8, 8, 0, 0, 8, 8, GL.COLOR_BUFFER_BIT, GL.NEAREST)
        previous = following
    gl.BindFramebuffer(READ, previous)
    np.testing.assert_array_equal(gl.pixels(8, 8), data)


def test_copies_into_textures_convert_and_clip(both):
    def script(gl):
        gl.framebuffer(gl.texture(GL.RGBA8, noise(9, 12, 4)))
        gl.bind_new()
        gl.CopyTexImage2D(GL.TEXTURE_2D, 0, GL.RG16, 2, 1, 10, 7, 0)
        gl.CopyTexSubImage2D(GL.TEXTURE_2D, 0, 1, 2, -2, 6, 8, 5)
        gl.bind_new(GL.TEXTURE_1D)
        gl.CopyTexImage1D(GL.TEXTURE_1D, 0, GL.RGB, 1, 4, 9, 0)
        gl.CopyTexSubImage1D(GL.TEXTURE_1D, 0, 3, 0, 0, 4)
        gl.bind_new(GL.TEXTURE_1D_ARRAY)
        gl.CopyTexImage2D(GL.TEXTURE_1D_ARRAY, 0, GL.RGBA, 0, 0, 5, 6, 0)
        gl.texture(GL.RGBA8, noise(3, 4, 5, 4), target=GL.TEXTURE_3D)
        gl.CopyTexSubImage3D(GL.TEXTURE_3D, 0, 1, 0, 2, 3, 3, 4, 3)
        targets = (GL.TEXTURE_2D, GL.TEXTURE_1D, GL.TEXTURE_1D_ARRAY, GL.TEXTURE_3D)
        return [gl.texels(target=target).tolist() for target in targets]

    ours, theirs = both(script)
    assert ours == theirs


def test_depth_is_copied_into_a_depth_texture(gl):
    data = noise(4, 4, 1, dtype="u2")
    name = gl.texture(GL.DEPTH_COMPONENT16, data, GL.DEPTH_COMPONENT)
    gl.framebuffer(name, point=GL.DEPTH_ATTACHMENT)
    gl.bind_new()
    gl.CopyTexImage2D(GL.TEXTURE_2D, 0, GL.DEPTH_COMPONENT32F, 0, 0, 4, 4, 0)
    np.testing.assert_array_equal(gl.texels(GL.DEPTH_COMPONENT, "u2")[0], data)


def mipmaps(gl, internal, shape, target="TEXTURE_2D", dtype="u1"):
    """Return the texels of all levels, and their sizes."""
    target = enum(target)
    gl.texture(enum(internal), noise(*shape, 4), target=target)
    gl.GenerateMipmap(target)
    numbers = [number for number in range(12) if gl.level("WIDTH", target, number)]
    levels = [gl.texels(dtype=dtype, target=target, level=number) for number in numbers]
    return np.concatenate([level.ravel() for level in levels]), [level.shape for level in levels]


@pytest.mark.parametrize(
    ("internal", "shape", "target"),
    [
        ("RGBA8", (256, 512), "TEXTURE_2D"),
        ("RGB8", (64, 8), "TEXTURE_2D"),
        ("R8", (32, 64), "TEXTURE_2D"),
        ("RG8", (3, 16, 16), "TEXTURE_2D_ARRAY"),
        ("RGBA8", (64,), "TEXTURE_1D"),
        ("RGBA8", (5, 32), "TEXTURE_1D_ARRAY"),
        ("RGBA8", (8, 4, 16), "TEXTURE_3D"),
    ],
)
def test_mipmaps_of_even_sizes_are_exact(both, internal, shape, target):
    (ours, our_sizes), (theirs, their_sizes) = both(mipmaps, internal, shape, target)
    assert our_sizes == their_sizes
    np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("internal", "shape", "dtype", "tolerance"),
    [
        ("RGBA8", (21, 150), "u1", 1),
        ("SRGB8_ALPHA8", (12, 20), "u1", 1),
        ("RGBA16F", (12, 20), "f4", 2**-10),
        ("RGB32F", (16, 16), "f4", 0),
        ("RGBA16", (16, 16), "u2", 1),
    ],
)
def test_other_mipmaps_are_within_a_step(both, internal, shape, dtype, tolerance):
    (ours, _), (theirs, _) = both(mipmaps, internal, shape, "TEXTURE_2D", dtype)
    assert difference(ours, theirs) <= tolerance


def test_mipmaps_keep_between_the_base_and_the_last_level(gl):
    gl.bind_new(GL.TEXTURE_CUBE_MAP)
    faces = range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_POSITIVE_X + 6)
    for shade, face in enumerate(faces):
        gl.image(face, GL.RGBA8, np.full((16, 16, 4), shade, "u1"), level=1)
    gl.TexParameteri(GL.TEXTURE_CUBE_MAP, GL.TEXTURE_BASE_LEVEL, 1)
    gl.TexParameteri(GL.TEXTURE_CUBE_MAP, GL.TEXTURE_MAX_LEVEL, 3)
    gl.GenerateMipmap(GL.TEXTURE_CUBE_MAP)
    assert [gl.level("WIDTH", faces[5], number) for number in range(5)] == [0, 16, 8, 4, 0]
    assert [gl.texels(target=face, level=3).mean() for face in faces] == list(range(6))
