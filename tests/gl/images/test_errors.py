"""Error codes and queries, against the specification and against llvmpipe."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.images.random_calls import Calls, replay
from tests.gl.images.tools import enum, noise

FLAT, CUBE, FB = GL.TEXTURE_2D, GL.TEXTURE_CUBE_MAP, GL.FRAMEBUFFER
FACE, COLOR = GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.COLOR_ATTACHMENT0
DATA = np.zeros(4096, "u1")
BYTES = (GL.RGBA, GL.UNSIGNED_BYTE, DATA)
RGTC = GL.COMPRESSED_RED_RGTC1
RECTANGLES = (0, 0, 4, 4, 0, 0, 4, 4)
TEXTURE = "the bound 8x8 RGBA8 texture, which is attached to the bound framebuffer"

# Each call has one fault.
FAULTS = {
    "INVALID_ENUM": [
        ("ActiveTexture", GL.TEXTURE0 + 5000),
        ("BindTexture", FACE, 0),
        ("TexImage2D", CUBE, 0, GL.RGBA8, 4, 4, 0, *BYTES),
        ("TexImage2D", FLAT, 0, GL.RGBA8, 4, 4, 0, GL.RGBA8, GL.UNSIGNED_BYTE, DATA),
        ("TexImage2D", FLAT, 0, GL.DEPTH_STENCIL, 4, 4, 0, GL.DEPTH_STENCIL, GL.FLOAT, DATA),
        ("TexImage2D", FLAT, 0, GL.RGBA8UI, 4, 4, 0, GL.RGBA_INTEGER, GL.FLOAT, DATA),
        ("TexImage1D", GL.TEXTURE_1D, 0, RGTC, 4, 0, *BYTES),
        ("TexImage2DMultisample", GL.TEXTURE_2D_MULTISAMPLE, 4, RGTC, 4, 4, 1),
        ("TexStorage2D", FLAT, 1, GL.RGBA, 4, 4),
        ("CompressedTexImage2D", FLAT, 0, GL.COMPRESSED_RED, 4, 4, 0, 8, DATA),
        ("TexParameteri", FLAT, GL.TEXTURE_MAG_FILTER, GL.LINEAR_MIPMAP_LINEAR),
        ("TexParameteri", FLAT, GL.TEXTURE_BORDER_COLOR, 0),
        ("TexParameteri", GL.TEXTURE_RECTANGLE, GL.TEXTURE_WRAP_S, GL.REPEAT),
        ("TexParameteri", GL.TEXTURE_2D_MULTISAMPLE, GL.TEXTURE_MIN_FILTER, GL.NEAREST),
        ("TexBuffer", GL.TEXTURE_BUFFER, GL.RGB8, 0),
        ("GenerateMipmap", GL.TEXTURE_RECTANGLE),
        ("GetTexImage", GL.PROXY_TEXTURE_2D, 0, *BYTES),
        ("FramebufferTexture", FB, GL.BACK, TEXTURE, 0),
        ("DrawBuffers", 1, np.array([GL.FRONT], "u4")),
        ("ClearBufferuiv", GL.DEPTH, 0, DATA),
        ("BlitFramebuffer", *RECTANGLES, GL.COLOR_BUFFER_BIT, GL.LINEAR_MIPMAP_LINEAR),
        ("ClampColor", GL.CLAMP_VERTEX_COLOR, 0),
    ],
    "INVALID_VALUE": [
        ("GenTextures", -1, DATA),
        ("TexImage2D", FLAT, 15, GL.RGBA8, 1, 1, 0, *BYTES),
        ("TexImage2D", FLAT, 0, GL.LUMINANCE, 4, 4, 0, *BYTES),
        ("TexImage2D", FLAT, 0, GL.RGBA8, 4, 4, 1, *BYTES),
        ("TexImage2D", FLAT, 1, GL.RGBA8, 8193, 1, 0, *BYTES),
        ("TexImage2D", FACE, 0, GL.RGBA8, 4, 2, 0, *BYTES),
        ("TexImage2D", GL.TEXTURE_RECTANGLE, 1, GL.RGBA8, 4, 4, 0, *BYTES),
        ("TexSubImage2D", FLAT, 0, 5, 0, 4, 4, *BYTES),
        ("CopyTexSubImage2D", FLAT, 0, 0, -1, 0, 0, 4, 4),
        ("CompressedTexImage2D", FLAT, 0, RGTC, 5, 4, 0, 8, DATA),
        ("TexImage2DMultisample", GL.TEXTURE_2D_MULTISAMPLE, 0, GL.RGBA8, 4, 4, 1),
        ("TexParameteri", FLAT, GL.TEXTURE_BASE_LEVEL, -1),
        ("TexParameterf", FLAT, GL.TEXTURE_MAX_ANISOTROPY, 0.5),
        ("BindSampler", 5000, 0),
        ("RenderbufferStorage", GL.RENDERBUFFER, GL.RGBA8, 16385, 1),
        ("FramebufferTexture", FB, COLOR, 9999, 0),
        ("FramebufferTexture2D", FB, COLOR, FLAT, TEXTURE, -1),
        ("DrawBuffers", 9, DATA),
        ("Clear", 1),
        ("ClearBufferfv", GL.DEPTH, 1, DATA),
        ("ReadPixels", 0, 0, -1, 1, *BYTES),
        ("PixelStorei", GL.PACK_ALIGNMENT, 3),
        ("GetMultisamplefv", GL.SAMPLE_POSITION, 1, DATA),
    ],
    "INVALID_OPERATION": [
        ("BindTexture", CUBE, TEXTURE),
        ("BindTexture", FLAT, 9999),
        ("BindFramebuffer", FB, 9999),
        ("BindRenderbuffer", GL.RENDERBUFFER, 9999),
        ("SamplerParameteri", 9999, GL.TEXTURE_MIN_LOD, 0),
        ("TexImage2D", FLAT, 0, GL.RGBA8UI, 4, 4, 0, *BYTES),
        ("TexImage2D", FLAT, 0, GL.DEPTH_COMPONENT, 4, 4, 0, *BYTES),
        ("TexImage2D", FLAT, 0, GL.RGBA8, 4, 4, 0, GL.RGBA, GL.UNSIGNED_SHORT_5_6_5, DATA),
        ("TexSubImage2D", FLAT, 1, 0, 0, 1, 1, *BYTES),
        ("TexStorage2D", FLAT, 4, GL.RGBA8, 4, 4),
        ("TexImage2DMultisample", GL.TEXTURE_2D_MULTISAMPLE, 9, GL.RGBA8, 4, 4, 1),
        ("CopyTexImage2D", FLAT, 1, GL.DEPTH_COMPONENT, 0, 0, 4, 4, 0),
        ("CopyTexImage2D", FLAT, 1, GL.R8I, 0, 0, 4, 4, 0),
        ("CompressedTexSubImage2D", FLAT, 0, 0, 0, 4, 4, RGTC, 8, DATA),
        ("GetCompressedTexImage", FLAT, 0, DATA),
        ("GetTexImage", FLAT, 0, GL.DEPTH_COMPONENT, GL.FLOAT, DATA),
        ("GenerateMipmap", CUBE),
        ("FramebufferTexture2D", FB, COLOR, FACE, TEXTURE, 0),
        ("FramebufferTextureLayer", FB, COLOR, TEXTURE, 0, 0),
        ("FramebufferTexture", FB, GL.COLOR_ATTACHMENT8, TEXTURE, 0),
        (
            "GetFramebufferAttachmentParameteriv",
            FB,
            COLOR + 1,
            GL.FRAMEBUFFER_ATTACHMENT_RED_SIZE,
            DATA,
        ),
        ("DrawBuffer", GL.BACK),
        ("DrawBuffers", 2, np.array([COLOR, COLOR], "u4")),
        ("ReadPixels", 0, 0, 1, 1, GL.RGBA_INTEGER, GL.INT, DATA),
        ("ReadPixels", 0, 0, 1, 1, GL.DEPTH_COMPONENT, GL.FLOAT, DATA),
        ("BlitFramebuffer", *RECTANGLES, GL.DEPTH_BUFFER_BIT, GL.LINEAR),
    ],
}


@pytest.mark.parametrize("error", FAULTS)
def test_a_fault_gives_its_error_and_changes_nothing(both, error):
    def script(gl):
        name = gl.texture(GL.RGBA8, noise(8, 8, 4))
        gl.framebuffer(name)
        gl.renderbuffer(GL.RGBA8)
        errors = []
        for call, *arguments in FAULTS[error]:
            getattr(gl, call)(*[name if isinstance(each, str) else each for each in arguments])
            errors.append((call, gl.GetError()))
        np.testing.assert_array_equal(gl.pixels(8, 8), noise(8, 8, 4))
        return errors

    ours, theirs = both(script)
    assert ours == theirs == [(call, enum(error)) for call, *_ in FAULTS[error]]


@pytest.mark.parametrize("seed", range(20))
def test_random_calls_are_refused_and_answered_as_by_llvmpipe(both, seed):
    calls = Calls(seed).sequence(200)
    for call, ours, theirs in zip(calls, *both(replay, calls), strict=True):
        assert (bool(ours[0]), *ours[1:]) == (bool(theirs[0]), *theirs[1:]), call


def test_a_multisampled_framebuffer_must_be_resolved_unscaled_before_it_is_read(gl):
    gl.framebuffer()
    gl.attach(COLOR, gl.renderbuffer(GL.RGBA8, samples=2))
    assert gl.get("GetIntegerv", GL.SAMPLES) == 4
    position = gl.get("GetMultisamplefv", GL.SAMPLE_POSITION, 1, dtype="f4", count=2)
    assert position == [0.875, 0.375]
    gl.pixels(1, 1)
    assert gl.GetError() == GL.INVALID_OPERATION
    gl.framebuffer(gl.texture(GL.RGBA8, noise(8, 8, 4)), target=GL.DRAW_FRAMEBUFFER)
    gl.BlitFramebuffer(0, 0, 8, 8, 0, 0, 4, 4, GL.COLOR_BUFFER_BIT, GL.LINEAR)
    assert gl.GetError() == GL.INVALID_OPERATION


def test_an_image_too_large_for_memory_is_an_error_and_its_proxy_says_so(gl):
    gl.texture(GL.RGBA8, noise(2, 2, 4))
    for target in (GL.PROXY_TEXTURE_2D, FLAT):
        gl.TexImage2D(target, 0, GL.RGBA32F, 16384, 16384, 0, GL.RGBA, GL.FLOAT, None)
    assert gl.GetError() == GL.OUT_OF_MEMORY
    assert (gl.level("WIDTH", GL.PROXY_TEXTURE_2D), gl.level("WIDTH")) == (0, 2)


def test_border_colours_keep_their_type(gl):
    gl.TexParameterIiv(FLAT, GL.TEXTURE_BORDER_COLOR, np.array([-1, 2, 3, 2**31 - 1], "i4"))
    assert gl.get("GetTexParameterIiv", FLAT, GL.TEXTURE_BORDER_COLOR, count=4)[::3] == [
        -1,
        2**31 - 1,
    ]
    gl.TexParameteriv(FLAT, GL.TEXTURE_BORDER_COLOR, np.array([2**31 - 1, 0, 2**30, 0], "i4"))
    color = gl.get("GetTexParameterfv", FLAT, GL.TEXTURE_BORDER_COLOR, dtype="f4", count=4)
    assert color == [1, 0, 0.5, 0]
