"""Completeness, attachments, draw buffers and clears."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.images.tools import enum, noise

COLOR = GL.COLOR_ATTACHMENT0
CUBE_FACES = range(GL.TEXTURE_CUBE_MAP_POSITIVE_X, GL.TEXTURE_CUBE_MAP_POSITIVE_X + 6)


def plain(internal, samples=0, size=(8, 8)):
    return lambda gl, point: gl.attach(point, gl.renderbuffer(internal, *size, samples))


def texture(internal, target=GL.TEXTURE_2D, level=0, layer=None):
    def attach(gl, point):
        shape = (4, 4, 4) if target == GL.TEXTURE_2D else (3, 4, 4, 4)
        name = gl.texture(internal, noise(*shape), target=target)
        if layer is None:
            gl.FramebufferTexture(GL.FRAMEBUFFER, point, name, level)
        else:
            gl.FramebufferTextureLayer(GL.FRAMEBUFFER, point, name, level, layer)

    return attach


def multisampled(fixed_locations):
    def attach(gl, point):
        name = gl.bind_new(GL.TEXTURE_2D_MULTISAMPLE)
        gl.TexImage2DMultisample(GL.TEXTURE_2D_MULTISAMPLE, 4, GL.RGBA8, 8, 8, fixed_locations)
        gl.FramebufferTexture(GL.FRAMEBUFFER, point, name, 0)

    return attach


RGBA, ARRAY = plain(GL.RGBA8), texture(GL.RGBA8, GL.TEXTURE_2D_ARRAY)
DEPTH, STENCIL = GL.DEPTH_ATTACHMENT, GL.STENCIL_ATTACHMENT
STATUSES = [
    ("INCOMPLETE_MISSING_ATTACHMENT", {}),
    ("COMPLETE", {COLOR: RGBA, COLOR + 3: plain(GL.R32UI, size=(3, 20))}),
    ("COMPLETE", {DEPTH: plain(GL.DEPTH_COMPONENT)}),
    ("COMPLETE", {STENCIL: plain(GL.STENCIL_INDEX8)}),
    ("COMPLETE", {GL.DEPTH_STENCIL_ATTACHMENT: plain(GL.DEPTH32F_STENCIL8)}),
    ("COMPLETE", {COLOR: plain(GL.RGBA8, 2), COLOR + 1: multisampled(True)}),
    ("COMPLETE", {COLOR: ARRAY, COLOR + 1: ARRAY}),
    ("INCOMPLETE_ATTACHMENT", {COLOR: plain(GL.RGBA8, size=(0, 4))}),
    ("INCOMPLETE_ATTACHMENT", {COLOR: plain(GL.DEPTH_COMPONENT16)}),
    ("INCOMPLETE_ATTACHMENT", {DEPTH: RGBA}),
    ("INCOMPLETE_ATTACHMENT", {STENCIL: plain(GL.DEPTH_COMPONENT24)}),
    ("INCOMPLETE_ATTACHMENT", {COLOR: texture(GL.RGBA8, level=1)}),
    ("INCOMPLETE_ATTACHMENT", {COLOR: texture(GL.COMPRESSED_RED_RGTC1)}),
    ("INCOMPLETE_ATTACHMENT", {COLOR: texture(GL.RGBA8, GL.TEXTURE_3D, layer=3)}),
    ("INCOMPLETE_MULTISAMPLE", {COLOR: RGBA, COLOR + 1: plain(GL.RGBA8, 4)}),
    ("INCOMPLETE_MULTISAMPLE", {COLOR: plain(GL.RGBA8, 4), COLOR + 1: multisampled(False)}),
    ("INCOMPLETE_LAYER_TARGETS", {COLOR: ARRAY, COLOR + 1: RGBA}),
    ("INCOMPLETE_LAYER_TARGETS", {COLOR: ARRAY, COLOR + 1: texture(GL.RGBA8, GL.TEXTURE_3D)}),
    ("UNSUPPORTED", {DEPTH: plain(GL.DEPTH_COMPONENT24), STENCIL: plain(GL.STENCIL_INDEX8)}),
]


@pytest.mark.parametrize(("status", "attachments"), STATUSES)
def test_completeness(both, status, attachments):
    def script(gl):
        gl.framebuffer()
        for point, attach in attachments.items():
            attach(gl, point)
        gl.Clear(GL.COLOR_BUFFER_BIT)
        return gl.status(), gl.GetError()

    error = GL.NO_ERROR if status == "COMPLETE" else GL.INVALID_FRAMEBUFFER_OPERATION
    ours, theirs = both(script)
    assert ours == theirs == (enum("FRAMEBUFFER_" + status), error)


def test_there_is_no_default_framebuffer(gl):
    gl.BindFramebuffer(GL.FRAMEBUFFER, 0)
    assert gl.status() == GL.FRAMEBUFFER_UNDEFINED


def test_a_framebuffer_follows_its_texture_to_a_new_size(gl):
    gl.framebuffer(gl.texture(GL.RGBA8, noise(2, 2, 4)))
    gl.draw("", "color = vec4(1);", (2, 2))
    gl.image(GL.TEXTURE_2D, GL.RGBA8, np.zeros((5, 5, 4), "u1"))
    gl.draw("", "color = vec4(0, 1, 0, 1);", (5, 5))
    assert (gl.texels() == (0, 255, 0, 255)).all()


def test_deleting_detaches_from_the_bound_framebuffer_only(gl):
    data = noise(4, 4, 4)
    name = gl.texture(GL.RGBA8, data)
    unbound = gl.framebuffer(name)
    gl.framebuffer(name)
    gl.delete("Textures", name)
    assert gl.status() == GL.FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT
    gl.BindFramebuffer(GL.FRAMEBUFFER, unbound)
    np.testing.assert_array_equal(gl.pixels(4, 4), data)


def test_drawing_reaches_only_the_attached_level_face_or_layer(gl):
    cube = gl.bind_new(GL.TEXTURE_CUBE_MAP)
    gl.TexStorage2D(GL.TEXTURE_CUBE_MAP, 2, GL.RGBA8, 8, 8)
    gl.framebuffer()
    gl.FramebufferTexture2D(GL.FRAMEBUFFER, COLOR, CUBE_FACES[3], cube, 1)
    gl.draw("", "color = vec4(1);", (8, 8))
    means = [[gl.texels(target=face, level=n).mean() for face in CUBE_FACES] for n in (0, 1)]
    assert means == [[0] * 6, [0, 0, 0, 255, 0, 0]]

    volume = gl.texture(GL.RGBA8, np.zeros((3, 4, 4, 4), "u1"), target=GL.TEXTURE_3D)
    gl.FramebufferTexture3D(GL.FRAMEBUFFER, COLOR, GL.TEXTURE_3D, volume, 0, 1)
    gl.draw("", "color = vec4(1);", (4, 4))
    assert gl.texels(target=GL.TEXTURE_3D).mean(axis=(1, 2, 3)).tolist() == [0, 255, 0]


def test_a_layered_clear_reaches_even_layers_that_another_attachment_lacks(gl):
    target = GL.TEXTURE_2D_ARRAY
    short, long = (gl.texture(GL.RGBA8, noise(n, 5, 6, 4), target=target) for n in (2, 3))
    gl.framebuffer(long, short)
    gl.ClearColor(1, 0, 1, 0)
    gl.Clear(GL.COLOR_BUFFER_BIT)
    assert (gl.texels(target=GL.TEXTURE_2D_ARRAY) == (255, 0, 255, 0)).all()


def test_clears_follow_draw_buffers_masks_and_the_scissor(both):
    def script(gl):
        formats = [
            (GL.RGBA8, GL.RGBA, "u1"),
            (GL.RGBA16F, GL.RGBA, "f4"),
            (GL.RGBA16I, GL.RGBA_INTEGER, "i2"),
            (GL.RGB32UI, GL.RGBA_INTEGER, "u4"),
            (GL.RGB5_A1, GL.RGBA, "u1"),
        ]
        gl.framebuffer(*[gl.texture(i, np.zeros((9, 70, 4), d), f) for i, f, d in formats])
        gl.DrawBuffers(5, np.array([COLOR + 1, 0, COLOR, 0, COLOR + 4], "u4"))
        gl.ClearColor(0.3, 2.5, -1, 0.5)
        gl.Clear(GL.COLOR_BUFFER_BIT)
        gl.DrawBuffers(3, np.array([COLOR + 3, COLOR + 2, COLOR], "u4"))
        gl.Enable(GL.SCISSOR_TEST)
        gl.Scissor(-3, 2, 69, 99)
        gl.ColorMaski(2, 1, 0, 1, 0)
        gl.ClearBufferuiv(GL.COLOR, 0, np.array([1, 2**32 - 1, 3, 4], "u4"))
        gl.ClearBufferiv(GL.COLOR, 1, np.array([-5, 6, -7, 8], "i4"))
        gl.ClearBufferfv(GL.COLOR, 2, np.array([0.1, 0.2, 0.9, 0.4], "f4"))
        gl.ClearBufferfv(GL.COLOR, 7, np.ones(4, "f4"))
        results = []
        for slot, (_, format, dtype) in enumerate(formats):
            gl.ReadBuffer(COLOR + slot)
            results.append(gl.pixels(70, 9, format, dtype).tolist())
        return results

    ours, theirs = both(script)
    assert ours == theirs


@pytest.mark.parametrize("internal", ["DEPTH24_STENCIL8", "DEPTH32F_STENCIL8"])
def test_depth_and_stencil_clears_follow_their_masks(gl, internal):
    def contents():
        depth, stencil = (
            gl.pixels(8, 8, GL.DEPTH_COMPONENT, "f4"),
            gl.pixels(8, 8, GL.STENCIL_INDEX),
        )
        return np.unique(depth).round(6).tolist(), np.unique(stencil).tolist()

    gl.framebuffer()
    gl.attach(GL.DEPTH_STENCIL_ATTACHMENT, gl.renderbuffer(enum(internal)))
    gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 0.25, 0x1A5)
    assert contents() == ([0.25], [0xA5])
    gl.DepthMask(False)
    gl.StencilMask(0x0F)
    gl.ClearStencil(0x33)
    gl.Clear(GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT)
    assert contents() == ([0.25], [0xA3])
    gl.DepthMask(True)
    gl.ClearBufferfv(GL.DEPTH, 0, np.array([7], "f4"))
    gl.Enable(GL.RASTERIZER_DISCARD)
    gl.ClearBufferiv(GL.STENCIL, 0, np.array([0], "i4"))
    assert contents() == ([1], [0xA3])


def test_the_stencil_of_an_image_attached_for_depth_alone_is_left_out(gl):
    gl.framebuffer(gl.texture(GL.RGBA8, np.zeros((8, 8, 4), "u1")))
    image = gl.renderbuffer(GL.DEPTH24_STENCIL8)
    gl.attach(GL.DEPTH_STENCIL_ATTACHMENT, image)
    gl.ClearBufferfi(GL.DEPTH_STENCIL, 0, 1, 9)
    gl.attach(STENCIL, 0)
    gl.Enable(GL.DEPTH_TEST)
    gl.Enable(GL.STENCIL_TEST)
    gl.StencilFunc(GL.NEVER, 0, 255)
    gl.StencilOp(GL.ZERO, GL.ZERO, GL.ZERO)
    gl.Clear(GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT)
    gl.draw("", "color = vec4(1);", (8, 8))
    assert (gl.pixels(8, 8) == 255).all()
    gl.attach(STENCIL, image)
    assert (gl.pixels(8, 8, GL.STENCIL_INDEX) == 9).all()


def test_a_clear_stays_inside_the_smallest_attachment(gl):
    small, large = (gl.texture(GL.RGBA8, np.zeros((n, n, 4), "u1")) for n in (3, 9))
    gl.framebuffer(large, small)
    gl.ClearColor(1, 1, 1, 1)
    gl.Clear(GL.COLOR_BUFFER_BIT)
    assert gl.texels()[0, :3, :3].min() == 255
    assert gl.texels().sum() == 3 * 3 * 4 * 255


@pytest.mark.parametrize(("encode", "byte"), [(False, 128), (True, 188)])
def test_an_srgb_clear_is_encoded_only_on_request(gl, encode, byte):
    gl.framebuffer(gl.texture(GL.SRGB8_ALPHA8, noise(2, 2, 4)))
    (gl.Enable if encode else gl.Disable)(GL.FRAMEBUFFER_SRGB)
    gl.ClearColor(0.5, 0.5, 0.5, 0.5)
    gl.Clear(GL.COLOR_BUFFER_BIT)
    assert gl.pixels(1, 1).ravel().tolist() == pytest.approx([byte] * 3 + [128], abs=encode)
