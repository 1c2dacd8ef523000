"""Transforms, animation, morphs, skins, and the normals and tangents that are made."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rasterpipe.errors import InputError
from rasterpipe.scene.models import bounds, complete, deform, duration, pose, posing
from tests.models.building import TRIANGLE


def about_z(degrees):
    return [0, 0, math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)]


def matrix(model, *arguments, **options):
    return pose(model, *arguments, **options).placements[0].matrix


def deformed(model, time=0.0):
    placement = pose(model, time).placements[0]
    return deform(placement.primitives[0], placement)


def test_scale_then_rotation_then_translation_then_the_parent(file, read):
    file.add(
        "nodes", mesh=file.mesh(), scale=[2, 1, 1], rotation=about_z(90), translation=[0, 0, 3]
    )
    file.add("nodes", children=[0], matrix=[-1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 5, 0, 0, 1])
    assert_allclose(bounds(pose(read(file))), [[5, 0, 3], [6, 2, 3]], atol=1e-12)


def test_a_huge_model_is_bounded_by_the_boxes_of_its_parts(file, read, monkeypatch):
    file.add("nodes", mesh=file.mesh(), rotation=about_z(45))
    posed = pose(read(file))
    assert bounds(posed)[1][1] == pytest.approx(math.sqrt(0.5))
    monkeypatch.setattr(posing, "_MOST_EXACT_VERTICES", 2)
    assert bounds(posed)[1][1] == pytest.approx(math.sqrt(2))


def test_a_deep_chain_of_nodes(file, read):
    for index in range(3000):
        file.add("nodes", children=[index + 1], translation=[1, 0, 0])
    file.shape()
    assert matrix(read(file))[0, 3] == 3000


def test_scenes_by_default_name_or_number(file, read):
    for name in ("day", "night"):
        file.json["scene"] = file.add("scenes", name=name, nodes=[file.shape()])
    model = read(file)
    chosen = [pose(model, scene=choice).placements for choice in (None, "day", 0, "1")]
    assert [[placement.node for placement in found] for found in chosen] == [[1], [0], [0], [1]]
    with pytest.raises(InputError, match='no scene "nigth"; did you mean "night"'):
        pose(model, scene="nigth")


@pytest.mark.parametrize(
    ("interpolation", "keys", "expected"),
    [
        ("STEP", [2, 6], [2, 2, 2, 6, 2]),
        ("LINEAR", [2, 6], [2, 2, 3, 6, 3]),
        # x = 2 + s**3 / 2 for s = time - 1, which has slopes of 0 and 6 at the keys.
        ("CUBICSPLINE", [9, 2, 0, 6, 6, 9], [2, 2, 2.0625, 6, 2.0625]),
    ],
)
def test_interpolation_holds_before_the_start_and_loops(file, read, interpolation, keys, expected):
    file.animate(file.shape(), "translation", [1, 3], [[x, 0, 0] for x in keys], interpolation)
    model = read(file)
    assert duration(model) == 3
    assert [matrix(model, time)[0, 3] for time in (0, 1, 1.5, 3, 4.5)] == expected


@pytest.mark.parametrize(("end", "way"), [(0, 0), (1e-3, 1e-3), (120, 120), (179, 179), (280, -80)])
def test_rotation_is_steady_and_takes_the_short_way(file, read, end, way):
    file.animate(file.shape(), "rotation", [0, 1], [about_z(0), about_z(end)])
    model = read(file)
    for time in (0.1, 0.25, 0.9):
        x, y = matrix(model, time)[:2, 0]
        assert math.degrees(math.atan2(y, x)) == pytest.approx(way * time, rel=1e-6)
        assert math.hypot(x, y) == pytest.approx(1)


def test_animations_play_together_unless_they_are_rivals(file, read):
    node = file.shape()
    file.animate(node, "translation", [0, 1], [[1, 0, 0]] * 2, name="walk")
    file.animate(node, "translation", [0, 9], [[2, 0, 0]] * 2, name="run")
    file.animate(node, "scale", [0, 2], [[3, 3, 3]] * 2)
    model = read(file)
    assert (duration(model), duration(model, "run")) == (2, 9)
    assert matrix(model)[0].tolist() == [3, 0, 0, 1]
    assert matrix(model, animation="run")[0].tolist() == [1, 0, 0, 2]


def test_morph_weights_come_from_mesh_then_node_then_animation(file, read):
    shifts = [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3]
    node = file.shape(targets=[file.attributes(POSITION=shift) for shift in shifts])
    assert deformed(read(file)).positions[0].tolist() == [0, 0, 0]
    file.json["meshes"][0]["weights"] = [1, 2]
    assert deformed(read(file)).positions[0].tolist() == [1, 0, 2]
    file.json["nodes"][0]["weights"] = [3, 0]
    assert deformed(read(file)).positions[0].tolist() == [3, 0, 0]
    file.animate(node, "weights", [0, 1], [0, 4, 2, 8])
    assert deformed(read(file), 0.5).positions[0].tolist() == [1, 0, 6]


def test_skins_blend_joints_and_ignore_their_nodes_transform(file, read):
    attributes = {
        "NORMAL": [[1, 0, 0]] * 3,
        "JOINTS_0": file.accessor([[0, 200, 0, 0]] * 3, "u1"),
        "WEIGHTS_0": [[1, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]],
        "JOINTS_1": file.accessor([[1, 0, 0, 0]] * 3, "u2"),
        "WEIGHTS_1": [[0, 0, 0, 0], [1, 0, 0, 0], [1, 0, 0, 0]],
    }
    back = np.identity(4)
    back[3, 0] = -2  # Stored by columns.
    skin = file.add(
        "skins", joints=[1, 2], inverseBindMatrices=file.accessor([np.identity(4), back])
    )
    file.add("nodes", mesh=file.mesh(attributes=attributes), skin=skin, translation=[9, 9, 9])
    file.add("nodes", children=[2])
    file.add("nodes", translation=[2, 0, 0], rotation=about_z(90))
    model = read(file)
    bent = deformed(model)
    assert_array_equal(matrix(model), np.identity(4))
    assert_allclose(bent.positions, [[0, 0, 0], [2, -1, 0], [0.5, -0.5, 0]], atol=1e-6)
    assert_allclose(bent.normals, [[1, 0, 0], [0, 1, 0], [0.5**0.5] * 2 + [0]], atol=1e-6)


def test_missing_normals_are_flat_and_follow_morphs(file, read):
    lift = file.attributes(POSITION=[[0, 0, 0], [0, 0, 0], [0, -1, 1], [0, 0, 0]])
    file.shape([*TRIANGLE, [0, -1, 0]], [0, 1, 2, 1, 0, 3], targets=[lift])
    file.json["nodes"][0]["weights"] = [1]
    assert_array_equal(complete(deformed(read(file))).normals, [[0, -1, 0]] * 3 + [[0, 0, 1]] * 3)


def test_normals_without_a_direction_are_replaced(file, part):
    file.shape(attributes={"NORMAL": [[0, 1, 0], [0, 0, 0], [math.nan, 0, 0]]})
    assert_array_equal(part(file).normals, [[0, 1, 0], [0, 0, 1], [0, 0, 1]])


def test_tangents_point_along_u_and_split_at_a_mirror(file, part):
    material = file.add("materials", normalTexture={"index": file.texture()})
    attributes = {"NORMAL": [[0, 0, 1]] * 4, "TEXCOORD_0": [[0, 1], [1, 1], [0, 0], [1, 1]]}
    file.shape([*TRIANGLE, [-1, 0, 0]], [0, 1, 2, 0, 2, 3], attributes, material=material)
    whole = complete(part(file))
    assert_array_equal(whole.tangents[whole.indices], [[1, 0, 0, 1]] * 3 + [[-1, 0, 0, -1]] * 3)
    assert complete(whole) is whole


def test_tangents_exist_even_where_the_texture_has_no_extent(file, part):
    file.shape(material=file.add("materials", normalTexture={"index": file.texture()}))
    whole = complete(part(file))
    assert_allclose(np.linalg.norm(whole.tangents[:, :3], axis=1), 1)
    assert not (whole.tangents[:, :3] * whole.normals).sum(axis=1).any()


def test_a_skin_under_a_mirror_keeps_its_front(file, read):
    attributes = {"JOINTS_0": file.accessor([[0] * 4] * 3, "u1"), "WEIGHTS_0": [[1, 0, 0, 0]] * 3}
    file.add("nodes", mesh=file.mesh(attributes=attributes), skin=file.add("skins", joints=[1]))
    file.add("nodes", children=[0], scale=[-2, 1, 1])
    model = read(file)
    assert_array_equal(bounds(pose(model)), [[-2, 0, 0], [0, 1, 0]])
    assert np.linalg.det(matrix(model)) == -1
    assert complete(deformed(model)).normals[0].tolist() == [0, 0, 1]
