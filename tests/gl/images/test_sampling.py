"""What shaders see of textures: completeness, bindings, sampler objects and later changes."""

import moderngl
import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from tests.gl.images.tools import ImageCalls, noise

BLACK, RED, GREEN = [0, 0, 0, 255], [255, 0, 0, 255], [0, 255, 0, 255]
FLAT, CUBE = GL.TEXTURE_2D, GL.TEXTURE_CUBE_MAP
CENTRE = "texture(t, vec2(0.5))"


def filled(color, *shape):
    return np.full((*shape, 4), color, "u1")


def test_a_texture_is_black_until_its_mipmaps_are_complete(gl):
    assert gl.look_up("sampler2D", CENTRE) == BLACK
    gl.texture(GL.RGBA8, filled(RED, 2, 4))
    gl.image(FLAT, GL.RGBA8, filled(GREEN, 1, 2), level=1)
    for internal, shape in ((GL.RGBA8, (1, 2)), (GL.RGB8, (1, 1)), (GL.RGBA8, (1, 1))):
        assert gl.look_up("sampler2D", CENTRE) == BLACK
        gl.image(FLAT, internal, filled(GREEN, *shape), level=2)
    assert gl.look_up("sampler2D", CENTRE) == RED


def test_the_base_and_last_levels_bound_the_chain(gl):
    gl.texture(GL.RGBA8, filled(RED, 8, 8))
    gl.image(FLAT, GL.RGBA8, filled(GREEN, 4, 4), level=1)
    gl.TexParameteri(FLAT, GL.TEXTURE_MAX_LEVEL, 1)
    assert gl.look_up("sampler2D", "textureLod(t, vec2(0.5), 3.0)") == GREEN
    gl.TexParameteri(FLAT, GL.TEXTURE_BASE_LEVEL, 1)
    assert gl.look_up("sampler2D", CENTRE) == GREEN
    gl.TexParameteri(FLAT, GL.TEXTURE_BASE_LEVEL, 2)
    assert gl.look_up("sampler2D", CENTRE) == BLACK


def test_an_integer_texture_needs_nearest_filters(gl):
    gl.texture(GL.RGBA8UI, filled([1, 0, 0, 1], 1, 1), GL.RGBA_INTEGER)
    gl.TexParameteri(FLAT, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    assert gl.look_up("usampler2D", CENTRE) == BLACK
    gl.TexParameteri(FLAT, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
    assert gl.look_up("usampler2D", CENTRE) == RED


def test_a_cube_needs_six_faces_alike_in_whatever_order_they_came(gl):
    gl.bind_new(CUBE)
    gl.TexParameteri(CUBE, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    first = GL.TEXTURE_CUBE_MAP_POSITIVE_X
    for face in range(6):
        gl.image(first + face, GL.RGBA8, filled(RED, *[2 + (face == 3)] * 2))
    assert gl.look_up("samplerCube", "texture(t, vec3(1, 0, 0))") == BLACK
    gl.image(first + 3, GL.RGBA8, filled(GREEN, 2, 2))
    assert gl.look_up("samplerCube", "texture(t, vec3(1, 0, 0))") == RED
    assert gl.look_up("samplerCube", "texture(t, vec3(0, -1, 0))") == GREEN


def test_a_sampler_object_replaces_the_textures_state_until_it_is_deleted(gl):
    gl.texture(GL.RGBA8, filled(RED, 2, 2))
    sampler = gl.gen("Samplers")
    gl.SamplerParameteri(sampler, GL.TEXTURE_MIN_FILTER, GL.LINEAR)
    gl.BindSampler(0, sampler)
    assert gl.look_up("sampler2D", "texture(t, vec2(2.5))") == RED
    gl.SamplerParameteri(sampler, GL.TEXTURE_WRAP_T, GL.CLAMP_TO_BORDER)
    gl.SamplerParameterfv(sampler, GL.TEXTURE_BORDER_COLOR, np.array([0, 1, 0, 1], "f4"))
    assert gl.look_up("sampler2D", "texture(t, vec2(2.5))") == GREEN
    gl.delete("Samplers", sampler)
    assert gl.look_up("sampler2D", CENTRE) == BLACK


def test_swizzles(gl):
    gl.texture(GL.RGBA8, filled([10, 20, 30, 40], 1, 1))
    gl.TexParameteriv(FLAT, GL.TEXTURE_SWIZZLE_RGBA, np.array([GL.ALPHA, GL.ONE, GL.RED, 0], "i4"))
    assert gl.look_up("sampler2D", CENTRE) == [40, 255, 10, 0]


@pytest.mark.parametrize(
    ("target", "sampler", "shape", "point", "index"),
    [
        (GL.TEXTURE_1D, "sampler1D", (4,), "0.6", (2,)),
        (GL.TEXTURE_1D_ARRAY, "sampler1DArray", (3, 4), "vec2(0.3, 2)", (2, 1)),
        (GL.TEXTURE_RECTANGLE, "sampler2DRect", (3, 5), "vec2(4.5, 1.5)", (1, 4)),
        (GL.TEXTURE_2D_ARRAY, "sampler2DArray", (3, 2, 2), "vec3(0.7, 0.2, 1)", (1, 0, 1)),
        (GL.TEXTURE_3D, "sampler3D", (4, 2, 2), "vec3(0.2, 0.7, 0.8)", (3, 1, 0)),
    ],
)
def test_each_target_is_sampled_along_its_own_axes(gl, target, sampler, shape, point, index):
    data = noise(*shape, 4)
    gl.texture(GL.RGBA8, data, target=target)
    gl.TexParameteri(target, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    gl.TexParameteri(target, GL.TEXTURE_MAG_FILTER, GL.NEAREST)
    assert gl.look_up(sampler, f"texture(t, {point})") == data[index].tolist()


def test_a_buffer_texture_follows_its_buffer(gl):
    gl.bind_new(GL.TEXTURE_BUFFER)
    gl.TexBuffer(GL.TEXTURE_BUFFER, GL.RGBA8, gl.buffer(GL.TEXTURE_BUFFER, filled(RED, 2)))
    assert gl.look_up("samplerBuffer", "texelFetch(t, 1)") == RED
    gl.BufferData(GL.TEXTURE_BUFFER, 20, filled(GREEN, 5), GL.STATIC_DRAW)
    assert gl.look_up("samplerBuffer", "texelFetch(t, 4)") == GREEN


def test_a_multisample_texture_is_fetched_whatever_its_filters(gl):
    gl.framebuffer(gl.bind_new(GL.TEXTURE_2D_MULTISAMPLE))
    gl.TexImage2DMultisample(GL.TEXTURE_2D_MULTISAMPLE, 4, GL.RGBA8, 4, 4, True)
    gl.ClearBufferfv(GL.COLOR, 0, np.array([0, 1, 0, 1], "f4"))
    assert gl.look_up("sampler2DMS", "texelFetch(t, ivec2(1), 3)") == GREEN


@pytest.mark.parametrize("change", ["whole", "part", "resize", "mipmaps", "delete"])
def test_a_queued_draw_sees_the_texture_as_it_was(gl, change):
    gl.framebuffer(gl.texture(GL.RGBA8, noise(1, 1, 4)))
    name = gl.texture(GL.RGBA8, filled(GREEN, 2, 2))
    gl.image(FLAT, GL.RGBA8, filled(RED, 1, 1), level=1)
    gl.draw("uniform sampler2D t;", "color = textureLod(t, vec2(0.5), 0.5);", (1, 1))
    {
        "whole": lambda: gl.image(FLAT, GL.RGBA8, noise(2, 2, 4)),
        "part": lambda: gl.TexSubImage2D(FLAT, 0, 1, 1, 1, 1, GL.RGBA, GL.UNSIGNED_BYTE, noise(4)),
        "resize": lambda: gl.image(FLAT, GL.RGBA8, noise(3, 3, 4)),
        "mipmaps": lambda: gl.GenerateMipmap(FLAT),
        "delete": lambda: gl.delete("Textures", name),
    }[change]()
    assert gl.pixels(1, 1).ravel().tolist() == pytest.approx([127.5, 127.5, 0, 255], abs=0.5)


def test_a_sharing_context_sees_a_texture_that_another_draws_and_redefines(gl):
    other = ImageCalls(moderngl.create_context(standalone=True, context=Loader(gl.loader)))
    name = gl.texture(GL.RGBA8, filled(RED, 1, 1))
    other.BindTexture(FLAT, name)
    assert other.look_up("sampler2D", CENTRE) == RED
    gl.TexParameteri(FLAT, GL.TEXTURE_MIN_FILTER, GL.NEAREST)
    gl.image(FLAT, GL.RGBA8, filled(RED, 3, 3))
    gl.framebuffer(name)
    gl.ClearBufferfv(GL.COLOR, 0, np.array([0, 1, 0, 1], "f4"))
    assert other.look_up("sampler2D", CENTRE) == GREEN
    other.ctx.release()
