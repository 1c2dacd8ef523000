"""Lookups with known answers, above all those that the differential test has to leave out."""

import itertools

import numpy as np
import pytest

from rasterpipe.device.storage import Range, Storage
from rasterpipe.device.texture import SampledBuffer, SampledTexture, SamplerState, missing_texture
from rasterpipe.pipeline.formats import FORMATS
from rasterpipe.shader.lookups import GRADIENT_X, GRADIENT_Y, LEVEL, OFFSETS, Lookup
from rasterpipe.shader.types import Sampler
from tests.sampler.calls import LANES, image, look_up
from tools.differential.case import WHOLE_TARGET

FLAT, CUBE = Sampler("2D"), Sampler("Cube")
CLAMPED = ("clamp_to_edge",) * 3
LINEAR = SamplerState("linear", "linear", wrap=CLAMPED, seamless=True)
TRILINEAR = SamplerState("linear", "linear", "linear", seamless=True)


def numbered_levels(width, height, layers=1):
    """Each texel holds its level, plus a hundred times its layer."""
    sizes = [(max(height >> n, 1), max(width >> n, 1)) for n in range(width.bit_length())]
    base = 100 * np.arange(layers).reshape(-1, 1, 1)
    return [image("r32f", (base + np.full(size, n)).astype("f4")) for n, size in enumerate(sizes)]


@pytest.mark.parametrize(("a", "b"), [(0, 255), (255, 0), (7, 71), (200, 72), (3, 4), (9, 6)])
def test_bytes_blend_with_a_step_that_is_rounded_to_even(a, b):
    texture = SampledTexture([image("r8", np.array([[[a, b]]], "u1"))], LINEAR)
    for weights in np.arange(256).reshape(-1, LANES):
        red = look_up(texture, Lookup(FLAT), {0: 0.25 + weights / 512})[0]
        assert (np.rint(red * 255) == a + np.rint((b - a) * weights / 256)).all()


@pytest.mark.parametrize("size", [16383, 16384])
def test_the_widest_textures_wrap_around(size):
    row = np.zeros((1, 1, size), "u1")
    row[..., 0], row[..., -1] = 100, 200
    texture = SampledTexture([image("r8", row)], SamplerState("linear", "linear"))
    red = look_up(texture, Lookup(FLAT), {0: [0.0, 0.5 / size, 1 - 0.5 / size, 0.5]})[0, :4]
    assert np.rint(red * 255).tolist() == [150, 100, 200, 0]


def test_each_lane_has_its_own_level_and_layer():
    texture = SampledTexture(numbered_levels(37, 1, layers=3), TRILINEAR)
    lod, layer = np.random.default_rng(0).uniform(-1, 7, (2, LANES)).astype("f4")
    lookup = Lookup(Sampler("1D", arrayed=True), level="explicit")
    red = look_up(texture, lookup, {1: layer, LEVEL: lod})[0]
    np.testing.assert_allclose(red, lod.clip(0, 5) + 100 * np.rint(layer).clip(0, 2), 1e-6)


def test_an_integer_texture_without_a_mipmap_filter_reads_its_base():
    levels = [image("r32i", np.full((1, size, size), size, "i4")) for size in (2, 1)]
    lookup = Lookup(Sampler("2D", "int"), level="explicit")
    assert (look_up(SampledTexture(levels), lookup, {LEVEL: 1.0}, "i4")[0] == 2).all()


def test_a_rectangle_is_minified_from_one_texel_a_pixel():
    state = SamplerState("linear", "nearest", wrap=CLAMPED)
    ramp = image("r32f", np.arange(8, dtype="f4").reshape(1, 1, 8))
    lookup = Lookup(Sampler("2DRect"), level="gradient")
    texture = SampledTexture([ramp], state, normalized=False)
    assert look_up(texture, lookup, {0: 3.25, GRADIENT_X: [0.9, 1.1]})[0, :2].tolist() == [3, 2.75]


def test_a_seamless_cube_averages_two_faces_at_an_edge_and_three_at_a_corner():
    faces = 4.0 ** np.arange(6)
    texture = SampledTexture([image("r32f", np.tile(faces, (4, 4, 1)).T.astype("f4"))], LINEAR)
    directions = np.array([d for d in itertools.product((-1.0, 0.0, 1.0), repeat=3) if any(d)])
    touched = np.stack([directions > 0, directions < 0], 2).reshape(-1, 6)
    red = look_up(texture, Lookup(CUBE), dict(enumerate(directions.T)))[0, : len(directions)]
    np.testing.assert_allclose(red, touched @ faces / touched.sum(1), 1e-6)


def test_a_cube_array_has_six_layers_for_each_element():
    texture = SampledTexture(numbered_levels(2, 2, layers=12), TRILINEAR)
    sampler = Sampler("Cube", arrayed=True)
    assert look_up(texture, Lookup(sampler), {1: -1.0, 3: [0.0, 9.0]})[0, :2].tolist() == [300, 900]
    assert look_up(texture, Lookup(sampler, "size", results=3), {}, "i4")[:, 0].tolist() == [2] * 3


def test_a_cubes_level_of_detail_follows_the_projection():
    texture = SampledTexture(numbered_levels(64, 64, layers=6), TRILINEAR)
    rows = {0: [0, 0.5, 0, 0.5], 2: 2.0}  # An eighth of the face from one pixel to the next.
    assert look_up(texture, Lookup(CUBE, "lod", "implicit", results=2), rows)[:, 0].tolist() == [
        3,
        3,
    ]


def test_anisotropic_taps_read_the_level_of_the_minor_axis():
    state = SamplerState("linear", "linear", "linear", anisotropy=4, seamless=True)
    flat, cube = (SampledTexture(numbered_levels(64, 64, layers), state) for layers in (1, 6))
    rows = {2: -0.5, GRADIENT_X: np.array([2, 4, 8, 32]) / 64, GRADIENT_Y + 1: 2 / 64}
    assert look_up(flat, Lookup(FLAT, level="gradient"), rows)[0, :4].tolist() == [1, 1, 1, 3]
    red = look_up(cube, Lookup(CUBE, level="gradient"), rows)[0, :4]
    assert red.tolist() == [501, 501, 501, 503]


def test_gathering_with_four_offsets_takes_one_texel_for_each():
    texture = SampledTexture([image("r32f", np.arange(64, dtype="f4").reshape(1, 8, 8))])
    offsets = dict(enumerate([0, 0, 1, 0, -3, 2, 5, -4], OFFSETS))
    texels = look_up(texture, Lookup(FLAT, "gather", offsets=4), {0: 0.5, 1: 0.5} | offsets)
    assert texels[:, 0].tolist() == [27, 28, 40, 56]


def test_an_infinite_texel_does_not_reach_lanes_that_give_it_no_weight():
    levels = [image("r32f", np.full((1, n, n), value, "f4")) for n, value in ((2, 1), (1, np.inf))]
    texture = SampledTexture(levels, SamplerState(mip_filter="linear"))
    red = look_up(texture, Lookup(FLAT, level="explicit"), {LEVEL: [0.0, 0.5, 1.0]})[0, :3]
    assert red.tolist() == [1, np.inf, np.inf]


def test_a_buffer_texture_ends_with_its_range():
    storage = Storage(64)
    storage.array.view("f4")[:] = np.arange(16)
    texture = SampledBuffer(Range(storage, 16, 20), FORMATS["rg32f"])
    texels = look_up(texture, Lookup(Sampler("Buffer"), "fetch"), {0: [-1, 0, 1, 2]})
    assert texels[:2, :4].T.tolist() == [[0, 0], [4, 5], [6, 7], [0, 0]]


@pytest.mark.parametrize("sampler", [FLAT, CUBE, Sampler("3D")], ids=str)
def test_a_missing_texture_is_opaque_black(sampler):
    texels = look_up(missing_texture(), Lookup(sampler, level="implicit"), {2: [-1.0, 5.0]})
    assert (texels.T == [0, 0, 0, 1]).all()


def test_repeating_follows_uploads_and_drawing(ctx):
    """The copy of the first column that lies past the last must never go stale."""
    texture = ctx.texture((3, 3), 1, bytes([0, 0, 100] * 3))
    target, canvas = ctx.simple_framebuffer((1, 1)), ctx.framebuffer(texture)
    program = ctx.program(
        WHOLE_TARGET,
        "#version 330\nuniform sampler2D t; out vec4 c; void main() { c = texture(t, vec2(0)); }",
    )

    def at_the_corner():
        target.use()
        texture.use()
        ctx.vertex_array(program, []).render(vertices=3)
        return target.read()[0]

    assert at_the_corner() == 50
    texture.write(bytes([200] * 3), viewport=(0, 0, 1, 3))
    assert at_the_corner() == 150
    canvas.clear(20 / 255, viewport=(0, 0, 1, 3))
    assert at_the_corner() == 60
