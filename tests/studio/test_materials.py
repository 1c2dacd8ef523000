"""Materials against answers that can be worked out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from rasterpipe.scene.models.model import Material, Node, Primitive, Sampler, Target
from rasterpipe.scene.studio import Look, Shot, Studio, Subject
from tests.studio import sets
from tests.studio.sets import ball, photograph, picture, singles, square, srgb

RED, GREEN, BLUE, WHITE = (255, 0, 0, 255), (0, 255, 0, 255), (0, 0, 255, 255), (255,) * 4


def measure(ctx, kind, *items):
    subject = sets.model(*items)
    studio = Studio(ctx, [Subject(subject)], Look())
    values = studio.surface(kind, Shot(sets.FRONT, (sets.moment(subject),)), (16, 16))
    assert ctx.error == "GL_NO_ERROR"
    return values


@pytest.mark.parametrize(("metallic", "roughness"), [(0, 0.1), (0, 1), (1, 0), (1, 0.5), (1, 1)])
def test_a_white_ball_vanishes_in_a_white_room(ctx, metallic, roughness):
    pixels = photograph(ctx, ball(metallic=metallic, roughness=roughness), exposure=0.5)
    assert pixels[4:12, 4:12, :3] == pytest.approx(srgb(0.5), abs=1.5)


def test_an_unlit_picture_is_shown_upright_and_as_stored(ctx):
    rows = [[RED, (200, 100, 30, 255)], [BLUE, (10, 128, 250, 255)]]
    pixels = photograph(ctx, square(unlit=True, base_color_map=picture(rows)), look=Look())
    assert pixels[4::8, 4::8] == pytest.approx(np.array(rows), abs=1)


def test_factor_vertex_colour_and_map_multiply_as_light(ctx):
    grey = picture([[(188, 188, 188, 255)]])  # Half the light.
    shape = square(unlit=True, base_color=(0.5, 1, 1, 1), base_color_map=grey)
    pixels = photograph(ctx, replace(shape, colors=singles([[1, 0.25, 1, 1]] * 4)))
    assert pixels[8, 8, :3] == pytest.approx(srgb([0.25, 0.125, 0.5]), abs=1.5)


@pytest.mark.parametrize(
    ("wrap", "expected"), [("repeat", "rgrg"), ("clamp", "rggg"), ("mirror", "rggr")]
)
def test_wrapping_under_a_transform(ctx, wrap, expected):
    sampler = replace(sets.NEAREST, wrap=(wrap, "repeat"))
    twice = picture([[RED, GREEN]], sampler, transform=((2, 0, 0), (0, 1, 0)))
    pixels = photograph(ctx, square(unlit=True, base_color_map=twice))
    assert "".join("rg"[pixel[:3].argmax()] for pixel in pixels[8, 2::4]) == expected


def test_emission_has_its_own_coordinates_and_needs_no_light(ctx):
    glow = picture([[RED, (0, 188, 0, 255)]], uv_set=1)
    shape = square(base_color_map=picture([[WHITE]]), emissive=(1, 1, 1), emissive_map=glow)
    shape = replace(shape, uvs={0: shape.uvs[0], 1: singles([[0.75, 0.5]] * 4)})
    pixels = photograph(ctx, shape, environment_intensity=0)
    assert pixels[8, 2] == pytest.approx([0, 188, 0, 255], abs=1)


@pytest.mark.parametrize("shared", [False, True])
def test_occlusion_is_linear_and_red(ctx, shared):
    data = picture([[(51, 255, 0, 255)]])
    maps = {"occlusion_map": data, "metallic_roughness_map": data if shared else None}
    pixels = photograph(ctx, square(occlusion_strength=0.5, **maps))
    assert pixels[8, 8, :3] == pytest.approx(srgb(0.6), abs=1.5)


def test_roughness_is_green_and_metalness_is_blue(ctx):
    data = picture([[(0, 51, 204, 255)]])
    mapped = photograph(ctx, ball(metallic_roughness_map=data), look=Look())
    assert mapped == pytest.approx(
        photograph(ctx, ball(roughness=0.2, metallic=0.8), look=Look()), abs=1
    )


@pytest.mark.parametrize(
    ("mode", "alphas"), [("opaque", [255, 255]), ("mask", [0, 255]), ("blend", [51, 204])]
)
def test_alpha_modes(ctx, mode, alphas):
    veil = picture([[(255, 255, 255, 51), (255, 255, 255, 204)]])
    shape = square(unlit=True, alpha_mode=mode, base_color_map=veil)
    assert photograph(ctx, shape)[8, 4::8].tolist() == [[alpha] * 4 for alpha in alphas]
    assert measure(ctx, "ids", shape)[8, 4::8].tolist() == [int(alpha > 0) for alpha in alphas]


def test_blended_parts_are_drawn_from_back_to_front(ctx):
    near = square(z=1, unlit=True, alpha_mode="blend", base_color=(1, 0, 0, 0.6))
    far = square(z=0, unlit=True, alpha_mode="blend", base_color=(0, 1, 0, 1))
    for order in (near, far), (far, near):
        assert photograph(ctx, *order)[8, 8].tolist() == [153, 102, 0, 255]


@pytest.mark.parametrize(
    ("scale", "double_sided", "normal"),
    [
        ((-1, 1, 1), False, 1),
        ((1, 1, -1), False, 0),
        ((-1, 1, -1), False, 0),
        ((-1, 1, -1), True, 1),
        ((1, 1, -1), True, 1),
    ],
)
def test_sides_and_mirrors(ctx, scale, double_sided, normal):
    node = Node(scale=scale, primitives=(square(double_sided=double_sided),))
    assert measure(ctx, "normals", node)[8, 8] == pytest.approx([0, 0, normal], abs=1e-5)


@pytest.mark.parametrize(("scale", "x"), [((1, 1, 1), 1), ((-1, 1, 1), -1)])
def test_a_normal_map_has_red_rightward_and_green_upward(ctx, scale, x):
    shape = square(normal_map=picture([[(204, 166, 255, 255)]]), normal_scale=0.5)
    expected = np.array([0.3 * x, 0.151, 1])
    normal = measure(ctx, "normals", Node(scale=scale, primitives=(shape,)))[8, 8]
    assert normal == pytest.approx(expected / np.linalg.norm(expected), abs=0.005)


def test_a_normal_map_is_filtered_in_finer_steps_than_its_own(ctx):
    step = picture([[(128, 128, 255, 255), (129, 128, 255, 255)]], Sampler(wrap=("clamp",) * 2))
    across = measure(ctx, "normals", square(normal_map=step))[8, 4:12, 0]
    assert np.diff(across) == pytest.approx(2 / 255 / 8, rel=0.01)


def test_normals_follow_uneven_scales_and_missing_ones_are_flat(ctx):
    slope = Primitive(singles([[-1, -1, 1], [1, -1, -1], [0, 2, 0]]))
    for shape in slope, replace(slope, normals=singles([[0.7071, 0, 0.7071]] * 3)):
        normal = measure(ctx, "normals", Node(scale=(1, 1, 0.75), primitives=(shape,)))[8, 8]
        assert normal == pytest.approx([0.6, 0, 0.8], abs=1e-4)


def test_depth_and_ids(ctx):
    items = square(0.75), square(0.25, z=2)
    assert measure(ctx, "depth", *items)[8, [0, 3, 8]] == pytest.approx([0, 5, 3])
    assert measure(ctx, "ids", *items)[8, [0, 3, 8]].tolist() == [0, 1, 2]


def test_points_and_lines_without_normals_show_their_colour(ctx):
    green = Material(base_color=(0, 1, 0, 1))
    point = Primitive(singles([[-0.5, 0.5, 0]]), mode="points", material=green)
    line = Primitive(singles([[-1, -0.55, 0], [1, -0.55, 0]]), mode="lines", material=green)
    pixels = photograph(ctx, point, line, environment_intensity=0)
    assert pixels[4, 4].tolist() == pixels[12, 8].tolist() == list(GREEN)
    assert np.count_nonzero(pixels[..., 3]) == 4 + 16


def test_a_frame_does_not_depend_on_the_ones_before(ctx):
    shape = replace(square(0.25), targets=(Target(singles([[0.5, 0, 0]] * 4)),))
    subject = sets.model(Node(primitives=(shape,), weights=(0.0,)))
    studio, rest = Studio(ctx, [Subject(subject)], Look()), sets.moment(subject)

    def frame(weight, **material):
        placement = replace(rest.pose.placements[0], weights=(weight,))
        now = replace(rest, pose=replace(rest.pose, placements=(placement,)), material=material)
        return sets.expose(ctx, studio, Shot(sets.FRONT, (now,)))

    first, moved, black = frame(0.0), frame(1.0), frame(0.0, base_color=(0, 0, 0, 1))
    assert (moved[..., 3] == np.roll(first[..., 3], 4, axis=1)).all()
    assert black[8, 8, 0] < 40 < 200 < first[8, 8, 0]
    assert (frame(0.0) == first).all()
    assert (frame(1.0) == moved).all()
