"""Damaged glTF files get an error that names the cause."""

import copy
import math
import struct
import zlib

import numpy as np
import pytest

from rasterpipe.scene.models import pose, source
from tests.models.building import everything, picture

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def change(document, place, value):
    *steps, last = [int(step) if step.isdigit() else step for step in place.split(".")]
    for step in steps:
        document = document[step]
    document[last] = value


@pytest.mark.parametrize(
    ("place", "value", "cause"),
    [
        ("asset.version", "1.0", "this is glTF 1.0"),
        ("asset.minVersion", "2.1", "this is glTF 2.1"),
        ("accessors.3.count", 10**12, "1,000,000,000,000 elements need"),
        ("accessors.3.count", -1, "$.accessors[3].count"),
        ("accessors.3.type", "VEC2", "POSITION: accessors[3]: its type is VEC2, not VEC3"),
        ("accessors.3.count", 2, "vertex 2 does not exist: there are 2"),
        ("accessors.4.count", 2, "NORMAL: it has 2 elements for 3 vertices"),
        ("accessors.0.count", 10**9, "elements with no data"),
        ("accessors.0.count", 2, "sparse: it replaces element 2 of only 2"),
        ("bufferViews.0.byteLength", 10**6, "bufferViews[0] ends at byte 1,000,000"),
        ("bufferViews.0.byteLength", 45, "images[0]: "),
        ("bufferViews.5.byteStride", 4, "overlap at a byteStride of 4"),
        ("buffers", [{"byteLength": 10**6}], "the binary chunk is cut short"),
        ("buffers", [{"byteLength": 9, "uri": "lost.bin"}], "lost.bin: no such file"),
        ("images.0", {"uri": "lost.png"}, "lost.png: no such file"),
        ("nodes.2.children", [1], "the nodes form a cycle"),
        ("nodes.0.children", [0], "nodes[0] is its own ancestor"),
        ("nodes.0.children", [2], "a child of both nodes[0] and nodes[1]"),
        ("nodes.0.mesh", 4, "meshes[4] does not exist: the file has 1"),
        ("nodes.0.weights", [1, 1], "2 weights for 1 morph targets"),
        ("skins.0.joints", [1], "uses joint 1 of a skin with 1"),
        ("skins.0.joints", [0, 1, 2], "2 inverse bind matrices for 3 joints"),
        ("animations.0.samplers.0.interpolation", "CUBICSPLINE", "need 24 numbers, not 8"),
        ("animations.0.channels.0.target.node", 1, "which has a matrix"),
        ("cameras.0.perspective.zfar", 0.1, "znear < zfar"),
        ("cameras.0.perspective.yfov", 5e-324, "a yfov other than 0"),
        ("scene", 1, "scenes[1] does not exist"),
    ],
)
def test_inconsistent_files(refusal, place, value, cause):
    file = everything()
    change(file.json, place, value)
    assert cause in refusal(file)


def test_damaged_containers(refusal):
    whole = everything().glb()
    for length in (6, 30, len(whole) - 1):
        assert "cut short" in refusal(whole[:length])
    assert "not a GLB file" in refusal(b"<html>")
    assert "not valid JSON" in refusal(everything().gltf()[:-9], "a.gltf")
    assert "nested too deeply" in refusal('{"extras":' + "[" * 10**5, "a.gltf")


def test_positions_must_be_finite(file, refusal):
    file.shape([[0, 0, math.inf]], mode=0)
    assert "infinite or NaN" in refusal(file)


def test_image_bombs_are_refused_by_their_headers(file, refusal):
    def claiming(side):
        png = picture()
        header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
        return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]

    many = copy.deepcopy(file)
    file.textured({"index": file.texture(claiming(60000))})
    assert "too large" in refusal(file)
    for _ in range(9):
        many.textured({"index": many.texture(claiming(8192))})
    assert "texture pixels" in refusal(many)


@pytest.mark.parametrize("what", sorted(set(source.LIMITS) - {"steps to split concave faces"}))
def test_limits(refusal, monkeypatch, what):
    monkeypatch.setitem(source.LIMITS, what, 2)
    assert f"{what}; a model's limit is 2" in refusal(everything())


def test_a_huge_concave_face_is_refused(refusal):
    comb = "".join(f"v {x} {1 + x % 2} 0\n" for x in range(20000)) + "v 0 -9 0\n"
    face = "f " + " ".join(map(str, range(1, 20002)))
    assert "concave faces" in refusal(comb + face, "a.obj")


def test_what_a_file_shares_is_held_once(read):
    file = everything()
    nodes, channels = file.json["nodes"], file.json["animations"][0]["channels"]
    del nodes[0]["weights"]
    file.json["scenes"][0]["nodes"].append(file.add("nodes", **nodes[0]))
    channels.append({"sampler": 0, "target": {"node": 3, "path": "rotation"}})
    model = read(file)
    first, second = model.animations[0].channels
    assert np.shares_memory(first.times, second.times)
    assert np.shares_memory(first.values, second.values)
    assert model.nodes[0].weights is model.nodes[3].weights
    first, second = pose(model).placements
    assert first.joints is second.joints
