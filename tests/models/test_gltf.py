"""glTF files give the values that the specification says."""

import math
import pickle
import struct
import sys

import DracoPy
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from rasterpipe.scene.models import bounds, pose, source
from rasterpipe.scene.models.model import Sampler
from tests.models.building import TRIANGLE, data_uri, everything, picture


def test_every_container_gives_the_same(file, part):
    file.shape()
    outside = file.text(uri="my%20data.bin")
    for primitive in (
        part(file),
        part(file.gltf(), "a.gltf"),
        part(b"\xef\xbb\xbf" + file.gltf().replace(b"\n", b"\r\n"), "A.GLTF"),
        part(file.glb(), "misnamed.gltf"),
        part(file.gltf().replace(b'"count": 3', b'"count": 3.0'), "a.gltf"),
        part(outside, "a.gltf", {"My Data.BIN": file.binary}),
    ):
        assert_array_equal(primitive.positions, TRIANGLE)


def test_packed_data_is_not_copied(file, part):
    indices = file.accessor([0, 1, 2], "u4")
    file.shape()
    file.json["meshes"][0]["primitives"][0]["indices"] = indices
    primitive = part(file)
    assert not primitive.positions.flags.writeable
    assert not primitive.indices.flags.writeable


def test_interleaved_accessors_need_no_padding_at_the_end(file, part):
    rows = b"".join(struct.pack("<3f3Bx", *corner, 255, 51, 0) for corner in TRIANGLE)[:-1]
    common = {"bufferView": file.view(rows, byteStride=16), "count": 3, "type": "VEC3"}
    colors = file.add("accessors", componentType=5121, byteOffset=12, normalized=True, **common)
    file.shape(file.add("accessors", componentType=5126, **common), None, {"COLOR_0": colors})
    primitive = part(file)
    assert_array_equal(primitive.positions, TRIANGLE)
    assert_allclose(primitive.colors, [[1, 0.2, 0, 1]] * 3)
    assert primitive.positions.flags.c_contiguous


@pytest.mark.parametrize(
    ("kind", "stored", "normalized", "expected"),
    [
        ("i1", [-128, -127, 127], True, [-1, -1, 1]),
        ("u1", [0, 51, 255], True, [0, 0.2, 1]),
        ("i2", [-32768, 0, 32767], True, [-1, 0, 1]),
        ("u2", [0, 13107, 65535], True, [0, 0.2, 1]),
        ("i2", [-300, 0, 7], False, [-300, 0, 7]),
    ],
)
def test_quantized_positions(file, part, kind, stored, normalized, expected):
    file.shape(file.accessor([stored], kind, normalized=normalized), mode=0)
    assert_allclose(part(file).positions, [expected])


@pytest.mark.parametrize("base", [TRIANGLE, None])
def test_sparse_accessors(file, part, base):
    sparse = {
        "count": 1,
        "indices": {"bufferView": file.view(b"--\1\0"), "byteOffset": 2, "componentType": 5123},
        "values": {"bufferView": file.view(struct.pack("<3f", 7, 8, 9))},
    }
    accessor = file.accessor(TRIANGLE, sparse=sparse)
    if base is None:
        del file.json["accessors"][accessor]["bufferView"]
    file.shape(accessor)
    assert_array_equal(part(file).positions, [[0, 0, 0], [7, 8, 9], [0, base is not None, 0]])


@pytest.mark.parametrize("indexed", [False, True])
@pytest.mark.parametrize(
    ("mode", "name", "corners"),
    [
        (0, "points", "012345"),
        (1, "lines", "01 23 45"),
        (2, "lines", "01 12 23 34 45 50"),
        (3, "lines", "01 12 23 34 45"),
        (4, "triangles", "012 345"),
        (5, "triangles", "012 132 234 354"),
        (6, "triangles", "120 230 340 450"),
    ],
)
def test_primitive_modes(file, part, mode, name, corners, indexed):
    along = range(5, -1, -1) if indexed else range(6)
    file.shape([[x, 0, 0] for x in along], list(along) if indexed else None, mode=mode)
    primitive = part(file)
    x = primitive.positions[:, 0]
    x = x if primitive.indices is None else x[primitive.indices]
    assert (primitive.mode, x.tolist()) == (name, list(map(int, corners.replace(" ", ""))))


def test_unused_vertices_do_not_count_in_bounds(file, read):
    file.shape([[99, 99, 99], *TRIANGLE], [1, 2, 3, 3, 2, 1])
    assert_array_equal(bounds(pose(read(file))), [[0, 0, 0], [1, 1, 0]])


def test_materials(file, part):
    uses = [{"index": file.texture(picture((n, 0, 0)))} for n in range(5)]
    material = file.add(
        "materials",
        pbrMetallicRoughness={
            "baseColorFactor": [0.1, 0.2, 0.3, 0.4],
            "metallicFactor": 0,
            "baseColorTexture": uses[0],
            "metallicRoughnessTexture": uses[1],
        },
        normalTexture={**uses[2], "scale": 2},
        occlusionTexture={**uses[3], "strength": 0.5},
        emissiveTexture=uses[4],
        emissiveFactor=[1, 0.5, 0],
        alphaMode="MASK",
        doubleSided=True,
        extensions={"KHR_materials_emissive_strength": {"emissiveStrength": 4}},
    )
    file.shape(attributes={"TEXCOORD_0": [[0, 0]] * 3}, material=material)
    found = part(file).material
    assert [used.image.pixels[0, 0, 0] for used in found.maps] == [0, 1, 2, 3, 4]
    assert (found.base_color, found.metallic, found.roughness) == ((0.1, 0.2, 0.3, 0.4), 0, 1)
    assert (found.normal_scale, found.occlusion_strength, found.emissive) == (2, 0.5, (4, 2, 0))
    assert (found.alpha_mode, found.alpha_cutoff, found.double_sided) == ("mask", 0.5, True)


def test_samplers_and_texture_transform(file, part):
    # The extension's own example, which shows the lower left quarter, turned.
    transform = {"offset": [0, 1], "rotation": math.pi / 2, "scale": [0.5, 0.5], "texCoord": 1}
    use = {"index": file.texture(), "extensions": {"KHR_texture_transform": transform}}
    file.textured(use, extensions={"KHR_materials_unlit": {}})
    sampler = file.add("samplers", magFilter=9728, minFilter=9985, wrapS=33071, wrapT=33648)
    file.json["textures"][0]["sampler"] = sampler
    primitive = part(file)
    used = primitive.material.base_color_map
    assert primitive.material.unlit
    assert used.sampler == Sampler("nearest", "linear", "nearest", ("clamp", "mirror"))
    assert_allclose(used.transform, [[0, 0.5, 0], [-0.5, 0, 1]], atol=1e-12)
    assert_array_equal(primitive.uvs[used.uv_set], [[1, 1]] * 3)


def test_webp_comes_before_its_fallback(file, part):
    file.textured({"index": file.texture(uri="absent.png")})
    webp = file.add("images", uri=data_uri(picture((1, 2, 3), format="WEBP", lossless=True)))
    file.json["textures"][0]["extensions"] = {"EXT_texture_webp": {"source": webp}}
    assert part(file).material.base_color_map.image.pixels[0, 0].tolist() == [1, 2, 3, 255]


def test_a_textures_exif_orientation_is_ignored(file, part):
    exif = Image.Exif()
    exif[0x0112] = 6
    file.textured({"index": file.texture(picture((0, 0, 0), (4, 2), "JPEG", exif=exif))})
    assert part(file).material.base_color_map.image.pixels.shape == (2, 4, 4)


def test_unused_images_are_listed_but_not_opened(file, read):
    file.shape()
    file.texture(uri="spare.png")
    model = read(file, beside={"spare.png": b"damaged"})
    assert [path.name for path in model.files] == ["model.glb", "spare.png"]


def test_extensions(file, read, refusal):
    file.shape()
    file.json["extensionsUsed"] = ["KHR_materials_sheen", "KHR_mesh_quantization"]
    (warning,) = read(file).warnings
    assert "model.glb" in warning and "KHR_materials_sheen" in warning
    file.json["extensionsRequired"] = file.json["extensionsUsed"]
    assert refusal(file).endswith("not supported: KHR_materials_sheen")


def test_cameras_and_lights_ignore_scale(file, read):
    model = read(everything())
    (camera, view), (light, place) = *pose(model).cameras, *pose(model).lights
    assert (camera.fov, camera.near, camera.far) == (pytest.approx(math.degrees(1)), 0.1, 9)
    assert (light.kind, light.range, light.cos_inner) == ("spot", 3, 1)
    assert light.cos_outer == pytest.approx(math.cos(1))
    assert_array_equal([view, place], [np.identity(4)] * 2)

    box = {"xmag": 3, "ymag": 2, "znear": 0, "zfar": 5}
    file.add("nodes", name="top", camera=file.add("cameras", type="orthographic", orthographic=box))
    ((camera, _),) = pose(read(file)).cameras
    assert (camera.name, camera.height, camera.aspect, camera.fov) == ("top", 4, 1.5, None)


def test_a_model_can_be_sent_to_another_process(read):
    model = read(everything())
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(bounds(pose(copy, 0.5)), bounds(pose(model, 0.5)))


@pytest.fixture
def compressed(file):
    weights = np.array([[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255]], np.uint8)
    data = DracoPy.encode(
        np.array(TRIANGLE, np.float32),
        np.array([[0, 1, 2]]),
        preserve_order=True,
        generic_attributes={7: weights},
    )
    position = next(a["unique_id"] for a in DracoPy.decode(data).attributes if a["unique_id"] != 7)
    draco = {"bufferView": file.view(data), "attributes": {"POSITION": position, "COLOR_0": 7}}
    colors = file.add("accessors", componentType=5121, normalized=True, count=3, type="VEC4")
    file.shape(
        file.add("accessors", componentType=5126, count=3, type="VEC3"),
        attributes={"COLOR_0": colors},
        extensions={"KHR_draco_mesh_compression": draco},
    )
    file.json["extensionsRequired"] = ["KHR_draco_mesh_compression"]
    return file


def test_draco(compressed, part):
    primitive = part(compressed)
    assert_allclose(primitive.positions[primitive.indices], TRIANGLE, atol=1e-3)
    assert_array_equal(primitive.colors[primitive.indices, :3], np.identity(3))


def test_damaged_draco(compressed, refusal):
    compressed.json["bufferViews"][0]["byteLength"] = 20
    assert "Draco data is damaged" in refusal(compressed)


def test_draco_without_its_extra(compressed, refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    assert "rasterpipe[draco]" in refusal(compressed)


def test_parts_that_share_vertices_take_only_their_own(file, read, monkeypatch):
    monkeypatch.setitem(source.LIMITS, "numbers in vertices and key frames", 4000)
    shared = file.accessor([[x, 0, 0] for x in range(900)])
    for first in range(50):
        file.shape(shared, [first + 2, first, first + 1])
    (last,) = read(file).nodes[-1].primitives
    assert (len(last.positions), last.positions[last.indices, 0].tolist()) == (3, [51, 49, 50])
