"""A draw sees everything as it was when issued, and the next one sees every change."""

import ctypes

import moderngl
import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from rasterpipe.jit import compiler
from tests.gl.raw import Raw
from tests.gl.stage import GREEN, Stage, as_bytes, assert_alike, rectangle

SUM = """
    uniform float plain; uniform Block { float in_block; };
    uniform sampler2D image; uniform samplerBuffer texels;
    in vec4 shade; out vec4 result;
    void main() {
        result.rg = vec2(plain + shade.r, in_block);
        result.ba = vec2(texture(image, vec2(0)).r, texelFetch(texels, 0).r);
    }"""


def rewrite(gl, target, data, way):
    if way == "sub":
        gl.BufferSubData(target, 0, data.nbytes, data)
    elif way in ("data", "resize"):
        size = gl.get("GetBufferParameteriv", target, GL.BUFFER_SIZE) + 16 * (way == "resize")
        gl.BufferData(target, size, data.tobytes().ljust(size, b"\0"), GL.STREAM_DRAW)
    else:
        bits = GL.MAP_WRITE_BIT | (GL.MAP_INVALIDATE_BUFFER_BIT if way == "invalidate" else 0)
        ctypes.memmove(gl.MapBufferRange(target, 0, data.nbytes, bits), data.tobytes(), data.nbytes)
        gl.UnmapBuffer(target)


@pytest.mark.parametrize("padding", [0, 100_000], ids=["small", "large"])
@pytest.mark.parametrize("way", ["sub", "data", "resize", "map", "invalidate"])
def test_rewriting_everything_between_draws(ctx, way, padding):
    stage = Stage(ctx, 4, formats=[GL.RGBA32F])
    gl = stage.gl
    stage.use(fragment=SUM)
    stage.load(np.zeros((12 + padding // 4, 4)))
    targets = GL.ELEMENT_ARRAY_BUFFER, GL.UNIFORM_BUFFER, GL.TEXTURE_BUFFER
    names = [stage.buffer(target, np.zeros(8 + padding, "f4")) for target in targets]
    gl.BindBufferBase(GL.UNIFORM_BUFFER, 0, names[1])
    image = ctx.texture((1, 1), 1, dtype="f4")
    image.use(0)
    gl.ActiveTexture(GL.TEXTURE1)
    gl.BindTexture(GL.TEXTURE_BUFFER, gl.gen("Textures"))
    gl.TexBuffer(GL.TEXTURE_BUFFER, GL.R32F, names[2])
    gl.Uniform1i(stage.location("texels"), 1)
    for column in range(4):
        positions, first = np.zeros((12, 4), "f4"), 6 * (column % 2)
        positions[first : first + 6] = rectangle(column / 2 - 1, right=column / 2 - 0.5)
        rewrite(gl, GL.ARRAY_BUFFER, positions, way)
        rewrite(gl, GL.ELEMENT_ARRAY_BUFFER, np.arange(first, first + 6, dtype="u4"), way)
        rewrite(gl, GL.UNIFORM_BUFFER, np.array([20 + column], "f4"), way)
        rewrite(gl, GL.TEXTURE_BUFFER, np.array([40 + column], "f4"), way)
        image.write(np.array([30 + column], "f4"))
        gl.Uniform1f(stage.location("plain"), 2 * column)
        gl.VertexAttrib1f(1, 10 - column)
        gl.DrawElements(GL.TRIANGLES, 6, GL.UNSIGNED_INT, None)
    for name in (*names, gl.get("GetIntegerv", GL.ARRAY_BUFFER_BINDING)):
        gl.delete("Buffers", name)
    image.release()
    gl.DeleteProgram(stage.program)
    gl.UseProgram(0)
    wanted = np.broadcast_to(np.arange(4)[:, None] + [10, 20, 30, 40], (4, 4, 4))
    assert_alike(stage.pixels(type=GL.FLOAT), wanted, levels=1e-5)


def shuffled_frame(ctx, seed):
    """Change one random thing before each small draw, so that a stale cache would show."""
    stage, random = Stage(ctx, 16), np.random.default_rng(seed)
    gl = stage.gl
    fragment = """uniform Block {{ float level; }}; uniform sampler2D image; uniform float plain;
        in vec4 shade; out vec4 result;
        void main() {{ result = vec4(shade.r, level, texture(image, vec2(1.2)).r, plain + {}); }}"""
    programs = [stage.use(fragment=fragment.format(bias)) for bias in (0.0, 0.2)]
    corners = [(0.3, 0.3), (0.9, 0.3), (0.3, 0.9)]  # A triangle around each pixel's centre.
    positions = [(x + dx, y + dy) for y in range(16) for x in range(16) for dx, dy in corners]
    positions = np.array(positions) / 8 - 1
    arrays = [stage.load(positions, np.full((768, 4), value)) for value in (0.2, 0.6)]
    shades = [stage.buffer(GL.ARRAY_BUFFER, np.full(3072, value, "f4")) for value in (0.4, 0.8)]
    block = stage.buffer(GL.UNIFORM_BUFFER, np.repeat(np.array([0.2, 0.4, 0.8], "f4"), 4))
    textures = [ctx.texture((2, 1), 1, bytes([value, value + 9])) for value in (50, 150)]
    for index in (0, 1):
        gl.BindBufferRange(GL.UNIFORM_BUFFER, index, block, 16 * index, 16)
        textures[index].filter = GL.NEAREST, GL.NEAREST
        textures[index].use(index)

    def current():
        return gl.get("GetIntegerv", GL.CURRENT_PROGRAM)

    def point_at(buffer):
        gl.BindBuffer(GL.ARRAY_BUFFER, buffer)
        gl.VertexAttribPointer(1, 4, GL.FLOAT, False, 0, None)

    changes = [
        lambda i: gl.UseProgram(programs[i]),
        lambda i: gl.LinkProgram(programs[i]),
        lambda i: gl.BindVertexArray(arrays[i]),
        lambda i: point_at(shades[i]),
        lambda i: (gl.EnableVertexAttribArray, gl.DisableVertexAttribArray)[i](1),
        lambda i: gl.VertexAttrib1f(1, 0.2 + 0.8 * i),
        lambda i: gl.Uniform1f(gl.GetUniformLocation(current(), "plain"), 0.4 * i + 0.2),
        lambda i: gl.Uniform1i(gl.GetUniformLocation(current(), "image"), i),
        lambda i: gl.UniformBlockBinding(current(), 0, i),
        lambda i: gl.BindBufferRange(GL.UNIFORM_BUFFER, 0, block, 32 * i, 16),
        lambda i: textures[i].use(0),
        lambda i: setattr(textures[0], "repeat_x", bool(i)),
        lambda i: gl.ColorMask(True, i, True, True),
        lambda i: (gl.Enable, gl.Disable)[i](GL.CULL_FACE),
        lambda i: gl.FrontFace((GL.CW, GL.CCW)[i]),
    ]
    for pixel in range(256):
        changes[random.integers(len(changes))](int(random.integers(2)))
        gl.DrawArrays(GL.POINTS if pixel % 2 else GL.TRIANGLES, 3 * pixel, 3 - 2 * (pixel % 2))
    return stage.pixels()


@pytest.mark.parametrize("seed", range(3))
def test_every_change_reaches_the_next_draw(ctx, reference, seed):
    assert_alike(shuffled_frame(ctx, seed), reference(shuffled_frame, seed))


def test_new_values_compile_nothing(ctx):
    def frame(size, value):
        stage = Stage(ctx, size)
        stage.gl.Enable(GL.BLEND)
        stage.gl.Enable(GL.SCISSOR_TEST)
        stage.gl.Scissor(0, 0, size // 2, size)
        stage.gl.BlendColor(value, 0, 0, 0)
        stage.gl.DepthRange(value, 1)
        stage.draw(rectangle(), (value, 0, 0, 1))
        stage.pixels()
        return compiler.compiled.total()

    assert frame(32, 0.25) == frame(48, 0.5)


def test_a_sharing_context_sees_queued_draws_and_outlives_the_first(ctx):
    first = moderngl.create_context(standalone=True, context=Loader(Raw(ctx).loader))
    stage = Stage(first, 4)
    point = GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0
    name = stage.gl.get(
        "GetFramebufferAttachmentParameteriv", *point, GL.FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
    )
    second = Stage(ctx, 4)
    second.gl.FramebufferRenderbuffer(*point, GL.RENDERBUFFER, name)
    stage.draw(rectangle(), (1, 0, 0, 1))
    assert second.colours() == [[255, 0, 0, 255]]
    stage.draw(rectangle(), GREEN)
    first.release()
    assert second.colours() == [as_bytes(GREEN)]
    assert second.gl.IsProgram(stage.program)
