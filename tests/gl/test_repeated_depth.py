"""Tiles of a depth map that are drawn as before are left alone, which must never show."""

import numpy as np
import pytest

from rasterpipe.device import frame
from rasterpipe.device.storage import Image
from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

SIDE = 200


def passes(ctx, seed):
    """Return the depth and stencil after each of many passes, with a small change before each."""
    gl, random, images = Raw(ctx), np.random.default_rng(seed), []
    gl.BindFramebuffer(GL.FRAMEBUFFER, gl.gen("Framebuffers"))
    gl.BindTexture(GL.TEXTURE_2D, texture := gl.gen("Textures"))
    gl.TexStorage2D(GL.TEXTURE_2D, 1, GL.DEPTH24_STENCIL8, SIDE, SIDE)
    gl.FramebufferTexture(GL.FRAMEBUFFER, GL.DEPTH_STENCIL_ATTACHMENT, texture, 0)
    gl.DrawBuffer(GL.NONE)
    gl.ReadBuffer(GL.NONE)
    gl.Viewport(0, 0, SIDE, SIDE)
    gl.Enable(GL.DEPTH_TEST)
    gl.StencilOp(GL.KEEP, GL.KEEP, GL.INCR)
    vertices = random.uniform(-1, 1, (12, 3)).astype("f4")
    gl.VertexPointer(3, GL.FLOAT, 0, vertices)
    gl.EnableClientState(GL.VERTEX_ARRAY)
    format = GL.DEPTH_STENCIL, GL.UNSIGNED_INT_24_8
    changes = [
        lambda: vertices.put(random.integers(vertices.size), random.uniform(-1, 1)),
        lambda: gl.DepthFunc(int(random.choice([GL.LESS, GL.GREATER, GL.ALWAYS]))),
        lambda: gl.ClearDepth(random.random()),
        lambda: gl.Scissor(*random.integers(0, SIDE // 2, 2).tolist(), SIDE, SIDE),
        lambda: gl.DrawArrays(GL.TRIANGLES, 1, 3),
        lambda: gl.Clear(GL.DEPTH_BUFFER_BIT),
    ]
    stencil_changes = [
        lambda: gl.Enable(GL.STENCIL_TEST),
        lambda: gl.ClearBufferiv(GL.STENCIL, 0, np.array([5], "i4")),
        lambda: gl.TexSubImage2D(GL.TEXTURE_2D, 0, 9, 9, 1, 1, *format, b"\7\7\7\7"),
    ]
    for step in range(60):
        (stencil_changes[seed] if step == 50 else random.choice(changes))()
        gl.Finish()
        gl.Clear(GL.DEPTH_BUFFER_BIT)
        gl.Enable(GL.SCISSOR_TEST)
        gl.DrawArrays(GL.TRIANGLES, 0, len(vertices))
        gl.Disable(GL.SCISSOR_TEST)
        images.append(np.zeros((SIDE, SIDE), "u4"))
        gl.ReadPixels(0, 0, SIDE, SIDE, *format, images[-1])
    assert gl.GetError() == 0
    gl.Disable(GL.STENCIL_TEST)
    return np.array(images)


@pytest.mark.parametrize("seed", range(3))
def test_remembering_tiles_changes_no_byte(compatible, monkeypatch, seed):
    gl, make = Raw(compatible), Image.__init__

    def from_the_start():
        gl.Scissor(0, 0, SIDE, SIDE)
        gl.DepthFunc(GL.LESS)
        gl.ClearDepth(1)
        return passes(compatible, seed)

    def make_unknown(image, *arguments):
        make(image, *arguments)
        image.storage.derived.clear()

    remembered = from_the_start()
    monkeypatch.setattr(frame, "_recipe", lambda frame: None)
    monkeypatch.setattr(Image, "__init__", make_unknown)
    np.testing.assert_array_equal(remembered, from_the_start())
    assert (remembered[-1] & 255).any()
