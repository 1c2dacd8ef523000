"""OBJ with MTL, STL and PLY."""

import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from rasterpipe.scene.models import bounds, complete, pose
from rasterpipe.scene.models.plain import linear_colors
from rasterpipe.scene.models.polygons import triangulate
from rasterpipe.scene.models.source import Source
from rasterpipe.scene.models.surfaces import unindexed
from tests.models.building import TRIANGLE, picture
from tests.models.samples import CORNERS, MTL, OBJ, STL, binary_stl, ply

SAVED = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "spaces": lambda text: text.replace("\n", " \t\n"),
    "unfinished line": str.rstrip,
}
FACE = "mtllib a.mtl\nusemtl m\n" + CORNERS + "vt 0 0\nf 1/1 2/1 3/1\n"


def corners(primitive):
    return unindexed(primitive).positions.tolist()


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_text_as_people_save_it(read, part, save):
    beside = {"My Materials.MTL": save(MTL), "maps/Wood Grain.png": picture()}
    model = read(save(OBJ), "a.obj", beside)
    lid, wire = (unindexed(node.primitives[0]) for node in model.nodes)
    assert [node.name for node in model.nodes] == ["the lid", "wire"]
    assert not model.warnings
    assert corners(lid) == TRIANGLE
    assert lid.uvs[0].tolist() == [[0, 1], [1, 1], [0, 0.75]]
    assert lid.normals.tolist() == [[0, 0, 1]] * 3
    assert lid.material.base_color_map.transform == ((2, 0, 0.5), (0, 3, -2))
    assert (wire.mode, corners(wire)) == ("lines", [TRIANGLE[n] for n in (0, 1, 1, 2)])
    assert corners(part(save(STL), "a.stl")) == TRIANGLE
    assert corners(part(save(ply("ascii").decode()), "a.ply")) == TRIANGLE


def test_smoothing_groups(part):
    roof = CORNERS + "v 0 0 1\ns {}\nf 1 2 3\ns {}\nf 2 1 4\n"
    half = 0.5**0.5
    assert_allclose(complete(part(roof.format(1, 1), "a.obj")).normals[0], [0, half, half])
    for groups in ((1, 2), ("off", "off"), (0, 1)):
        normals = complete(part(roof.format(*groups), "a.obj")).normals
        assert normals.tolist() == [[0, 0, 1]] * 3 + [[0, 1, 0]] * 3


def test_obj_vertex_colours_and_point_clouds(part):
    cloud = part("v 0 0 0 1 0 0\nv 1 2 3 0 0.2 1\n", "a.obj")
    assert cloud.mode == "points"
    assert_allclose(cloud.colors, [[1, 0, 0, 1], [0, 0.0331, 1, 1]], atol=1e-4)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("Kd 0.1 0.2 0.3\nd 0.5", {"base_color": (0.1, 0.2, 0.3, 0.5), "alpha_mode": "blend"}),
        ("kd 0.5\nTr 0.25", {"base_color": (0.5, 0.5, 0.5, 0.75)}),
        ("Tr 1", {"alpha_mode": "opaque"}),
        ("Ns 510\nKe 1 2 3", {"roughness": 0.25, "metallic": 0, "emissive": (1, 2, 3)}),
        ("Ns 510\nPr 0.75\nPm 1", {"roughness": 0.75, "metallic": 1}),
        ("Kd 0 0 0\nmap_Kd clear.png", {"base_color": (1, 1, 1, 1), "alpha_mode": "mask"}),
    ],
)
def test_material_values(part, lines, expected):
    beside = {"a.mtl": f"newmtl m\n{lines}", "clear.png": picture((0, 0, 0, 0))}
    material = part(FACE, "a.obj", beside).material
    assert {name: getattr(material, name) for name in expected} == expected


def test_material_maps(read):
    beside = {"red.png": picture(), "grey.png": picture((64, 64, 64), (4, 4))}
    beside["blue #1.png"] = picture((128, 128, 255))
    lines = "newmtl m\nmap_Kd red.png\nmap_d grey.png\nmap_Pr grey.png\nbump -bm 1 "
    model = read(FACE, "a.obj", {**beside, "a.mtl": lines + "blue #1.png # Normals."})
    material = model.nodes[0].primitives[0].material
    pixels = [used.image.pixels[0, 0].tolist() for used in material.maps]
    assert pixels == [[255, 0, 0, 64], [255, 64, 255, 255], [128, 128, 255, 255]]
    (warning,) = read(FACE, "a.obj", {"a.mtl": lines + "grey.png"}).warnings
    assert "height map" in warning


@pytest.mark.parametrize(
    ("beside", "named"),
    [({}, "a.mtl"), ({"a.mtl": "newmtl x"}, "'m'"), ({"a.mtl": "newmtl m\nmap_Kd b.png"}, "b.png")],
)
def test_missing_materials_and_textures_are_warnings(read, beside, named):
    (warning,) = read(FACE, "a.obj", beside).warnings
    assert named in warning


@given(st.lists(st.integers(1, 5), min_size=4, max_size=24), st.integers(0, 2), st.booleans())
def test_concave_faces_are_covered_exactly(radii, axis, backwards):
    angles = np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    star = np.column_stack([radii * np.cos(angles), radii * np.sin(angles), 0 * angles])
    points = np.roll(star[::-1] if backwards else star, axis, axis=1).astype(np.float32)
    places = triangulate(points, np.arange(len(radii)), np.array([len(radii)]), Source(Path(), ()))
    a, b, c = points[places].reshape(-1, 3, 3).transpose(1, 0, 2)
    area = np.linalg.norm(np.cross(points, np.roll(points, -1, axis=0)).sum(axis=0))
    assert np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() == pytest.approx(area, rel=1e-4)


def test_binary_stl_may_begin_with_solid(read):
    model = read(binary_stl(b"solid part"), "a.stl")
    assert (corners(model.nodes[0].primitives[0]), model.up) == (TRIANGLE, "z")


@pytest.mark.parametrize("format", ["ascii", "binary_little_endian", "binary_big_endian"])
@pytest.mark.parametrize(
    ("faces", "triangles"), [([[0, 1, 2]] * 2, 2), ([[0, 1, 2], [0, 1, 3, 2], [0, 1]], 3)]
)
def test_ply_meshes(part, format, faces, triangles):
    mesh = part(ply(format, faces), "a.ply")
    assert (mesh.mode, mesh.count, corners(mesh)[:3]) == ("triangles", triangles, TRIANGLE)
    assert mesh.colors[0].tolist() == [1, 0, 0, 1]


def test_ply_point_clouds_drop_misses(part):
    cloud = part(ply("ascii", []).replace(b"1 1 0", b"nan nan nan"), "a.ply")
    assert (cloud.mode, corners(cloud), len(cloud.colors)) == ("points", TRIANGLE, 3)


def test_ply_face_colours_edges_and_textures(part):
    def text(header, rows):
        vertices = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n"
        return f"ply\nformat ascii 1.0\n{vertices}{header}end_header\n0 0 0\n1 0 0\n0 1 0\n{rows}"

    face = "element face 1\nproperty list uchar int vertex_index\n"
    colored = face + "".join(f"property float {name}\n" for name in ("red", "green", "blue"))
    assert part(text(colored, "3 0 1 2 0 1 0"), "a.ply").colors.tolist() == [[0, 1, 0, 1]] * 3
    edge = "element edge 1\nproperty int vertex1\nproperty int vertex2\n"
    assert corners(part(text(edge, "2 1"), "a.ply")) == [[0, 1, 0], [1, 0, 0]]
    mapped = face + "property list uchar float texcoord\ncomment TextureFile a b.png\n"
    mesh = part(text(mapped, "3 0 1 2 6 0 0 1 0 0 1"), "a.ply", {"a b.png": picture()})
    assert_array_equal(mesh.uvs[0], [[0, 1], [1, 1], [0, 0]])
    assert mesh.material.base_color_map


def test_colours_follow_the_srgb_curve():
    coded = np.arange(256) / 255
    exact = np.where(coded <= 0.04045, coded / 12.92, ((coded + 0.055) / 1.055) ** 2.4)
    assert_allclose(linear_colors(np.outer(range(256), [1, 1, 1]))[:, 0], exact, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "contents", "cause"),
    [
        ("a.obj", "", "no faces, lines or points"),
        ("a.obj", CORNERS + "f 1 2", "line 4: cannot understand 'f 1 2'"),
        ("a.obj", CORNERS + "f 1 2 -4", "line 4"),
        ("a.obj", "v 0,5 1 2", "line 1"),
        ("a.obj", CORNERS + "f 1 2 4", "'4' names a vertex that does not exist: there are 3"),
        ("a.obj", CORNERS + "f 1 2 0", "'0' names a vertex"),
        ("a.obj", CORNERS + "f 1 2 3/1", "names a texture coordinate"),
        ("a.obj", "v 0 nan 0", "vertex 1 of 1 is infinite or NaN"),
        ("a.obj", CORNERS.encode("utf-16"), "save it as UTF-8"),
        ("a.stl", binary_stl()[:-1], "cut short"),
        ("a.stl", bytes(80) + struct.pack("<I", 2**32 - 1), "4,294,967,295 triangles need"),
        ("a.stl", STL[:-20], "cut short"),
        ("a.stl", STL.replace("vertex 0 1 0", ""), "1 facets need 3 vertices, not 2"),
        ("a.stl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.ply", ply("binary_big_endian")[:-1], "cut short"),
        ("a.ply", ply("ascii")[:50], "end_header"),
        ("a.ply", ply("ascii").replace(b"vertex 4", b"vertex 99999999999"), "cut short"),
        ("a.ply", ply("ascii") + b"3 0 1 2", "4 more numbers"),
        ("a.ply", ply("ascii", [[0, 1, 4]]), "vertex 4 does not exist"),
        ("a.ply", ply("ascii").replace(b"float y", b"real y"), "line 5"),
        ("a.fbx", "", ".glb, .gltf, .obj, .ply, .stl"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(refusal, name, contents, cause):
    assert cause in refusal(contents, name)


def test_map_coordinates_keep_their_detail(read):
    model = read("v 500000 5000000.01 0\nv 500001 5000000.02 0\n", "a.obj")
    low, high = bounds(pose(model))
    assert_allclose([low[1], high[1]], [5000000.01, 5000000.02], rtol=0, atol=1e-6)


def test_unknown_statements_are_warnings(read):
    beside = {"a.mtl": "newmtl m\nillum 2\nKd\u00a01 0 0"}
    in_obj, in_mtl = read(FACE + "vp 0 0\nF 1 2 3", "a.obj", beside).warnings
    assert "unknown statement 'F'" in in_obj
    assert "line 3 of a.mtl" in in_mtl
