"""Cameras."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rasterpipe.errors import InputError
from rasterpipe.scene.models.model import Camera, Node, Primitive
from rasterpipe.scene.studio import Framing, Look, file_view, upright
from tests.studio import sets


def on_screen(view, points):
    clip = np.c_[points, np.ones(len(points))] @ (view.projection @ view.view).T
    return clip[:, :3] / clip[:, 3:]


def framing(points, *arguments, **options):
    subject = sets.model(Primitive(points, mode="points"))
    return Framing.of([sets.moment(subject)], *arguments, **options)


@settings(max_examples=60)
@given(
    seed=st.integers(0, 999),
    sides=st.tuples(*[st.sampled_from([0, 0.01, 1, 30])] * 3),
    scale=st.sampled_from([1e-4, 1, 1e5]),
    aspect=st.sampled_from([0.4, 1, 16 / 9]),
    orbit=st.none() | st.tuples(st.floats(-360, 360), st.floats(-90, 90)),
    turn=st.none() | st.floats(0, 360),
)
def test_everything_is_in_the_picture(seed, sides, scale, aspect, orbit, turn):
    points = sets.singles((np.random.default_rng(seed).random((20, 3)) * sides + 3) * scale)
    view = framing(points, aspect, orbit, turntable=turn is not None).view(turn or 0)
    assert (np.abs(on_screen(view, points)) < [0.85, 0.85, 1]).all()


def test_the_subject_fills_the_picture_and_zoom_magnifies():
    points = sets.ball().positions
    plain, zoomed = (on_screen(framing(points, 2, zoom=zoom).view(), points) for zoom in (1, 3))
    assert [plain[:, 1].min(), plain[:, 1].max()] == pytest.approx([-0.84, 0.84], abs=0.001)
    assert zoomed[:, :2] == pytest.approx(3 * plain[:, :2])


def test_azimuth_goes_toward_x_and_elevation_upward():
    points = sets.ball().positions
    assert framing(points, 1, (90, 0)).view().view[2, :3] == pytest.approx([1, 0, 0])
    assert framing(points, 1, (0, 90)).view().view[2, :3] == pytest.approx([0, 1, 0])


@pytest.mark.parametrize("sign", ["", "-"])
@pytest.mark.parametrize("axis", "xyz")
def test_any_axis_can_be_up(sign, axis):
    assert upright(sign + axis)[1, "xyz".index(axis)] == float(f"{sign}1")


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e6, 0), (1, 1e7)])
def test_size_and_place_do_not_change_the_picture(ctx, scale, offset):
    def draw(**place):
        node = Node(primitives=(sets.ball(roughness=0.4),), **place)
        subject = sets.model(node)
        view = Framing.of([sets.moment(subject)], 1).view()
        return sets.photograph(ctx, node, look=Look(floor_shadow=True), view=view, size=(32, 32))

    assert draw(scale=(scale,) * 3, translation=(offset,) * 3) == pytest.approx(draw(), abs=2)


def test_an_empty_model_is_blank_and_a_vast_one_is_refused(ctx):
    empty = sets.model(Node())
    view = Framing.of([sets.moment(empty)], 1).view()
    assert not sets.photograph(ctx, Node(), look=Look(floor_shadow=True), view=view).any()
    with pytest.raises(InputError, match=r"made\.glb: this is too large"):
        sets.photograph(ctx, Node(scale=(1e20,) * 3, primitives=(sets.ball(),)))


def test_a_files_cameras_by_name_and_number():
    wide = Node(translation=(0, 0, 2), camera=Camera("wide", 0.5, None, fov=90))
    flat = Node(translation=(1, 0, 2), camera=Camera("", 1, 3, height=4))
    subject = sets.model(wide, flat)
    now, point = sets.moment(subject), [[2, 1, 0]]
    assert on_screen(file_view(subject, now, "wide", 2), point)[0] == pytest.approx([0.5] * 3)
    assert on_screen(file_view(subject, now, 1, 1), point)[0] == pytest.approx([0.5, 0.5, 0])
    with pytest.raises(InputError, match='no camera "wife"; did you mean "wide"'):
        file_view(subject, now, "wife", 1)
