"""Model files: glTF by its fields and binary data, and OBJ, STL and PLY by words and bytes."""

import base64
import copy
import json
import re
import struct
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any
from urllib.parse import unquote

import numpy as np
from msgspec import inspect as kinds

from rasterpipe.errors import InputError
from rasterpipe.scene.models import bounds, complete, deform, pose, read_model
from rasterpipe.scene.models.gltf.schema import Document
from tests.models import samples as small
from tests.models.building import Gltf, everything, picture
from tools.fuzz import damage
from tools.fuzz.case import Files, Fuzzer, Outcome, attempt_scene, samples
from tools.fuzz.inventing import Inventor

_ATTRIBUTES = "POSITION NORMAL TANGENT TEXCOORD_0 TEXCOORD_1 COLOR_0 JOINTS_0 WEIGHTS_0 JOINTS_1"
_TEXTS = ("", "a.bin", "a%00", "data:,", "data:;base64,A", "translation", "weights", "VEC3", "é")
_MOST_BYTES = 500_000


class _Models(Fuzzer):
    draw_share = 0.1

    def attempt(self, inputs: Sequence[Path], draw: bool) -> Outcome:
        """A model that is read keeps `Model`'s promises, and one that is not is named."""
        try:
            posed = pose(read_model(inputs[0]), 0.4)
        except InputError as error:
            assert re.search(rf"{inputs[0].name}: \S+ \S", str(error)), error
            return "refused"
        assert np.isfinite(bounds(posed)).all()
        for placement in posed.placements:
            for primitive in placement.primitives:
                assert np.isfinite(primitive.positions).all()
                whole = complete(deform(primitive, placement))
                arrays = [whole.normals, whole.tangents, whole.colors, *whole.uvs.values()]
                assert all(each is None or len(each) == len(whole.positions) for each in arrays)
                assert whole.indices is None or whole.indices.max() < len(whole.positions)
                assert all(used.uv_set in whole.uvs for used in whole.material.maps)
        if posed.cameras:
            attempt_scene(inputs[0], draw, camera=0)
        return attempt_scene(inputs[0], draw)


class Gltfs(_Models):
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        others = [_packed(path) for path in samples(folders, ".gltf", ".glb")]
        others = [file for file in others if len(file.binary) < _MOST_BYTES]
        self._seeds = [everything()] * (1 + len(others)) + others
        self._schema = kinds.type_info(Document)

    def make(self, chance: Random) -> Files:
        file = copy.deepcopy(chance.choice(self._seeds))
        for _ in damage.how_many(chance):
            match chance.randrange(3):
                case 0:
                    Inventor(chance, partial(_free, chance)).add_to(file.json, self._schema)
                case 1:
                    damage.alter(chance, file.json)
                case 2:
                    file.binary = damage.overwrite(chance, file.binary)
        name, data = (
            ("case.glb", file.glb()) if chance.random() < 0.8 else ("case.gltf", file.gltf())
        )
        return {name: damage.edit(chance, data) if chance.random() < 0.05 else data}


def _free(chance: Random, name: str, kind: kinds.Type) -> Any:
    if isinstance(kind, kinds.DictType):
        return {key: chance.randrange(10) for key in chance.sample(_ATTRIBUTES.split(), 2)}
    return chance.choice(_TEXTS)


def _packed(path: Path) -> Gltf:
    """Read a file with its buffers as one, and a tiny picture for each that lies beside it."""
    file, data = Gltf(), path.read_bytes()
    chunk = b""
    if data.startswith(b"glTF"):
        end = 20 + struct.unpack_from("<I", data, 12)[0]
        data, chunk = data[20:end], data[end + 8 :]
    file.json, starts = json.loads(data), []
    for buffer in file.json.pop("buffers", []):
        if (uri := buffer.get("uri", "")).startswith("data:"):
            chunk = base64.b64decode(uri.partition(",")[2])
        elif uri:
            chunk = (path.parent / unquote(uri)).read_bytes()
        starts.append(len(file.binary))
        file.binary += chunk + bytes(-len(chunk) % 4)
    for view in file.json.get("bufferViews", []):
        view.update(buffer=0, byteOffset=view.get("byteOffset", 0) + starts[view["buffer"]])
    for image in file.json.get("images", []):
        if image.pop("uri", None):
            image["bufferView"] = file.view(picture())
    return file


class Meshes(_Models):
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        faces = [[0, 1, 2], [0, 1, 3, 2]]
        beside = {"my materials.mtl": small.MTL.encode(), "maps/wood grain.png": picture()}
        concave = "v 2 2 0\nv 0.5 0.3 1 1 0 0\nusemtl Old Wood\nf 1 2 4 5 3\np 1 -1\n"
        self._seeds: list[Files] = [
            {"case.obj": small.OBJ.encode(), **beside},
            {"case.obj": (small.OBJ + concave).encode(), **beside},
            {"case.stl": small.STL.encode()},
            {"case.stl": small.binary_stl()},
            {"case.ply": small.ply("ascii", faces)},
            {"case.ply": small.ply("binary_little_endian", faces)},
            {"case.ply": small.ply("binary_big_endian")},
        ]
        for path in samples(folders, ".obj", ".stl", ".ply"):
            self._seeds.append({f"case{path.suffix}": path.read_bytes()})

    def make(self, chance: Random) -> Files:
        files = dict(chance.choice(self._seeds))
        for _ in damage.how_many(chance):
            name = chance.choice(list(files))
            files[name] = damage.edit(chance, files[name])
        return files
