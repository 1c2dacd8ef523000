"""Lights, shadows, surroundings and tone mapping."""

from dataclasses import replace

import numpy as np
import pytest

from rasterpipe.errors import InputError
from rasterpipe.scene import maths
from rasterpipe.scene.models.model import Light as ModelLight
from rasterpipe.scene.models.model import Node, Sampler
from rasterpipe.scene.studio import Framing, Light, Look, View, read_environment
from tests.studio import sets
from tests.studio.sets import ball, photograph, picture, square, srgb

HEAD_ON = (0.96 + 0.01) / np.pi  # What a rough white surface returns, lit and seen squarely.


def lit(ctx, *items, lights=(), **settings):
    return photograph(ctx, *items, lights=lights, environment_intensity=0, **settings)[..., 0]


@pytest.mark.parametrize(
    ("light", "lux"),
    [
        (Light(intensity=2), 2),
        (Light("point", intensity=8, position=(0, 0, 2)), 2),
        (Light("point", intensity=8, position=(0, 0, 2), range=2.5), 2 * (1 - 0.8**4)),
        (Light("spot", intensity=8, position=(0, 0, 2), inner_angle=10), 2),
        (Light("spot", intensity=8, position=(0, 0, 2), direction=(1, 0, -0.9)), 0),
        (Light(direction=(0, 0, 1)), 0),
    ],
)
def test_lights_have_gltf_units(ctx, light, lux):
    pixels = lit(ctx, square(), lights=(light,), size=(15, 15))
    assert pixels[7, 7] == pytest.approx(srgb(lux * HEAD_ON), abs=1)


def test_a_models_own_light_shines(ctx):
    lamp = Node(translation=(0, 0, 2), light=ModelLight("", "point", (1, 1, 1), 8, None, 1, 0))
    assert lit(ctx, square(), lamp, size=(15, 15))[7, 7] == pytest.approx(srgb(2 * HEAD_ON), abs=1)


@pytest.mark.parametrize(
    "light",
    [
        Light(intensity=2, direction=(-1, 0, -1)),
        Light("point", intensity=80, position=(4, 0, 4)),
        Light("point", intensity=4, position=(0.8, 0, 0.8)),
        Light("spot", intensity=4, position=(0.8, 0, 0.8), direction=(-1, 0, -1), outer_angle=55),
    ],
)
def test_a_shadow_falls_behind_its_caster_and_nowhere_else(ctx, light):
    items = square(), Node(translation=(0.5, 0, 0.5), primitives=(square(0.07),))
    plain = lit(ctx, *items, lights=(light,), size=(32, 32))
    shaded = lit(ctx, *items, lights=(replace(light, shadows=True),), size=(32, 32))
    assert shaded[16, 16] == 0 < plain[16, 16]
    shaded[12:20, 12:20] = plain[12:20, 12:20]
    assert (shaded == plain).all()


@pytest.mark.parametrize("turn", [(0, 90, 0), (0, -90, 0), (90, 0, 0), (-90, 0, 0), (0, 180, 0)])
def test_a_point_light_casts_shadows_every_way(ctx, turn):
    matrix = maths.affine(maths.rotation(turn), 0)
    caster = replace(square(0.05), positions=square(0.05).positions + np.float32([0.2, 0.1, 0.5]))
    nodes = [Node(matrix=matrix, primitives=(each,)) for each in (square(), caster)]
    light = Light("point", intensity=2, position=tuple(matrix[:3, 2]), shadows=True)
    view = View(maths.product(sets.FRONT.view, matrix.T), sets.FRONT.projection)
    pixels = lit(ctx, *nodes, lights=(light,), view=view, size=(40, 40))
    assert np.argwhere(pixels == 0).mean(axis=0) == pytest.approx([15.5, 27.5], abs=0.5)


def test_too_many_lights_are_refused(ctx):
    with pytest.raises(InputError, match="the limits are 128 and 8"):
        lit(ctx, square(), lights=(Light(shadows=True),) * 9)


def test_a_panorama_is_upright_and_turns(ctx):
    quarters = np.zeros((32, 64, 3), np.float32)
    quarters[:16, :, 1] = 1  # Green above.
    quarters[:, 32:, 0] = 1  # Red toward +x.
    look = Look(quarters, show_environment=True, tone_mapping="none")
    mirror = Node(scale=(0.6,) * 3, primitives=(ball(roughness=0),))
    pixels = photograph(ctx, mirror, look=look, size=(32, 32))[..., :2] > 127
    expected = [[[False, True], [True, True]], [[False, False], [True, False]]]
    assert pixels[1::29, 1::29].tolist() == pixels[12:20:7, 12:20:7].tolist() == expected
    turned = photograph(ctx, mirror, look=look, environment_rotation=90)
    assert turned[15, [0, 15], 0].tolist() == [255, 255]  # +x has come round to -z.


def test_half_a_sky_lights_a_wall_by_half(ctx):
    sky = np.zeros((32, 64, 3), np.float32)
    sky[:16] = 1
    pixels = photograph(ctx, square(), look=Look(sky, tone_mapping="none"))
    assert pixels[8, 8, :3] == pytest.approx(srgb(0.5), abs=3)


def test_neutral_tone_mapping_keeps_colours_and_compresses_highlights(ctx):
    def shown(*emissive):
        pixels = photograph(ctx, square(emissive=emissive), look=Look(), environment_intensity=0)
        return pixels[8, 8, :3]

    assert shown(0.54, 0.24, 0.14) == pytest.approx(srgb([0.5, 0.2, 0.1]), abs=1)
    assert shown(1, 1, 1)[0] < shown(2, 2, 2)[0] < 255


def test_the_floor_is_darkest_under_the_subject(ctx):
    subject = sets.model(ball())
    view = Framing.of([sets.moment(subject)], 1, orbit=(0, 20), zoom=0.6).view()
    bare, floored = (
        photograph(ctx, ball(), look=Look(floor_shadow=floor), view=view, size=(64, 64))
        for floor in (False, True)
    )
    shadow = (floored - bare)[..., 3]
    row, column = np.unravel_index(shadow.argmax(), shadow.shape)
    assert shadow.max() > 60
    assert row > 42
    assert abs(column - 32) <= 6
    assert not shadow[:24].any()
    assert (floored[..., :3] == bare[..., :3]).all()


def still_life(ctx):
    noise = np.random.default_rng(1).integers(96, 256, (16, 16, 4))
    names = "base_color_map", "metallic_roughness_map", "normal_map", "occlusion_map"
    items = (
        ball(**dict.fromkeys(names, picture(noise, Sampler()))),
        Node(translation=(2, 0, 0), primitives=(replace(ball(roughness=0.2), normals=None),)),
        square(z=1.2, alpha_mode="blend", double_sided=True, base_color=(1, 0.2, 0.2, 0.4)),
    )
    subject = sets.model(*items)
    view = Framing.of([sets.moment(subject)], 4 / 3).view()
    lights = Light(direction=(1, -1, -0.3), shadows=True), Light("point", position=(1, 2, 2))
    look = Look(floor_shadow=True)
    return photograph(ctx, *items, look=look, view=view, lights=lights, size=(240, 180), samples=4)


def test_llvmpipe_draws_the_same(ctx, reference):
    ours = still_life(ctx)
    assert (ours[..., 3] == 255).mean() > 0.2
    assert (np.abs(ours - reference(still_life)).max(axis=-1) > 2).mean() <= 0.001


HEADER = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n"
RUNS = bytes([2, 2, 0, 8, 136, 128, 8, *range(0, 256, 32), 136, 0, 132, 129, 132, 131])


def test_radiance_rows_may_be_plain_or_runs(tmp_path):
    path = tmp_path / "Sky é.HDR"
    path.write_bytes(HEADER + b"-Y 2 +X 8\n" + RUNS + bytes([64, 32, 16, 128]) * 8)
    light = read_environment(path)
    assert light[0, [0, 7]].tolist() == [[1, 0, 0], [4, 7, 0]]
    assert light[1].tolist() == [[0.25, 0.125, 0.0625]] * 8


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"hello", "not a Radiance"),
        (HEADER + b"-Y 99999 +X 99999\n", "too large"),
        (HEADER + b"-Y 1 +X 8\n" + RUNS[:4] + bytes([255, 1]), "damaged"),
        *((HEADER + b"-Y 1 +X 8\n" + RUNS[:length], "cut short") for length in (0, 5, 9, 20)),
    ],
)
def test_a_bad_radiance_file_is_named(tmp_path, data, cause):
    path = tmp_path / "sky.hdr"
    path.write_bytes(data)
    with pytest.raises(InputError, match=f"sky.hdr: .*{cause}"):
        read_environment(path)


def test_an_ordinary_panorama_is_decoded_from_srgb(tmp_path):
    from PIL import Image

    Image.fromarray(np.arange(256, dtype=np.uint8)[None]).save(tmp_path / "sky.png")
    assert srgb(read_environment(tmp_path / "sky.png")[0, :, 0]) == pytest.approx(
        np.arange(256), abs=0.01
    )
