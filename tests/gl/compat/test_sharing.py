"""Contexts that share objects, of which at least one has the compatibility profile."""

from types import SimpleNamespace

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from tests.gl.raw import Raw

VERTEX = "void main() { gl_Position = ftransform(); }"
FRAGMENT = "void main() { gl_FragColor = gl_Fog.color; }"
RED, GREEN = [255, 0, 0, 255], [0, 255, 0, 255]


@pytest.fixture
def join():
    """`join(profile)` returns the calls of a new context in one share group."""
    loaders = []

    def join(profile="compatibility"):
        loaders.append(Loader(loaders[0] if loaders else None, profile))
        return Raw(SimpleNamespace(mglo=SimpleNamespace(_context=loaders[-1])))

    yield join
    for loader in loaders:
        loader.release()


def texture(gl, internal=GL.RGBA8, format=GL.RGBA, texel=(0, 0, 0, 0)):
    name = gl.gen("Textures")
    gl.BindTexture(GL.TEXTURE_2D, name)
    gl.TexImage2D(GL.TEXTURE_2D, 0, internal, 1, 1, 0, format, GL.FLOAT, np.array(texel, "f4"))
    return name


def aim(gl, name):
    gl.BindFramebuffer(GL.FRAMEBUFFER, gl.gen("Framebuffers"))
    gl.FramebufferTexture(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, name, 0)
    gl.Viewport(0, 0, 1, 1)


def pixel(gl):
    return gl.get("ReadPixels", 0, 0, 1, 1, GL.RGBA, GL.UNSIGNED_BYTE, dtype="u1", count=4)


def test_vertices_that_are_held_back_are_drawn_before_their_context_goes(join):
    reader, writer = join(), join()
    name = texture(reader)
    aim(reader, name)
    aim(writer, name)
    writer.Color3f(1, 0, 0)
    writer.Rectf(-1, -1, 1, 1)
    writer.loader.release()
    assert pixel(reader) == RED


def test_a_program_reads_the_state_of_the_context_that_draws(join):
    first, second = join(), join()
    program = first.link(VERTEX, FRAGMENT)
    for gl, color in (first, RED), (second, GREEN):
        aim(gl, texture(gl))
        gl.ClampColor(GL.CLAMP_VERTEX_COLOR, GL.FALSE)  # Then the state adds nothing to it.
        gl.Fogfv(GL.FOG_COLOR, np.array(color, "f4") / 255)
        gl.UseProgram(program)
        gl.Rectf(-1, -1, 1, 1)
        assert pixel(gl) == color
    second.loader.release()
    first.Rectf(-1, -1, 1, 1)
    assert pixel(first) == RED


def test_fixed_function_samples_a_depth_texture_of_a_core_context(join):
    core, gl = join("core"), join()
    depth = texture(core, GL.DEPTH_COMPONENT24, GL.DEPTH_COMPONENT, [1])
    aim(gl, texture(gl))
    gl.BindTexture(GL.TEXTURE_2D, depth)
    gl.Enable(GL.TEXTURE_2D)
    gl.Rectf(-1, -1, 1, 1)
    assert pixel(gl) == RED
    gl.TexParameteri(GL.TEXTURE_2D, GL.DEPTH_TEXTURE_MODE, GL.LUMINANCE)
    gl.Rectf(-1, -1, 1, 1)
    assert (pixel(gl), gl.GetError()) == ([255] * 4, GL.NO_ERROR)
    core.TexParameteri(GL.TEXTURE_2D, GL.DEPTH_TEXTURE_MODE, GL.ALPHA)
    assert core.GetError() == GL.INVALID_ENUM
    core.get("GetTexParameteriv", GL.TEXTURE_2D, GL.TEXTURE_RESIDENT)
    assert core.GetError() == GL.INVALID_ENUM


def test_a_deleted_program_goes_with_the_last_context_that_uses_it(join):
    first, second = join(), join()
    program = first.link(VERTEX, FRAGMENT)
    second.UseProgram(program)
    first.DeleteProgram(program)
    assert first.IsProgram(program)
    second.loader.release()
    assert not first.IsProgram(program)
