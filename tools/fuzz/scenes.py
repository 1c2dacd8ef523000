"""Scene files: the manual's and the gallery's, with keys invented from the schema or damaged."""

import copy
import json
import re
import tomllib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

from msgspec import inspect as kinds

from rasterpipe.scene.schema import SceneFile
from tests.models.building import everything, picture
from tests.models.samples import STL
from tools.fuzz import damage
from tools.fuzz.case import PROJECT, Files, Fuzzer, Outcome, attempt_scene, samples
from tools.fuzz.inventing import Inventor

_SHADER = """#include "part.glsl"
uniform float u_speed; uniform ivec2 u_cell; uniform uint u_count; uniform bool u_on;
uniform vec3 u_tints[2]; uniform mat2 u_turn; uniform sampler2D u_picture;
struct Lamp { vec4 tint; float reach[2]; }; uniform Lamp u_lamp;
in vec2 v_uv; out vec4 color;
void main() {
    color = texture(u_picture, u_turn * v_uv + vec2(u_cell)) * u_lamp.tint * u_lamp.reach[1];
    color.rgb += u_tints[int(u_on)] * twice(u_speed) + float(u_count);
}
"""
_PROPS = {
    "paint.frag": _SHADER.encode(),
    "part.glsl": b"#pragma once\nfloat twice(float x) { return 2.0 * x; }\n",
    "toy.frag": b"void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p * iTime); }\n",
    "wood.png": picture(),
    "sky.hdr": b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n" + b"\x80\x70\x60\x81" * 8,
    "statue.obj": b"v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 2 3\nf 1 3 4\n",
    "part.stl": STL.encode(),
    "rig.glb": everything().glb(),
}
_SEED = """
uniforms = { u_picture = "wood.png", u_speed = 2, u_cell = [1, 2], u_count = 3, u_on = true }
shader = "paint.frag"
passes = [{ name = "stage", shader = "toy.frag", uniforms.iChannel0 = "stage" }]
models = [{ file = "rig.glb", animation = 0 }]
[[objects]]
mesh = { positions = [[0, 0], [1, 0], [0, 1]], indices = [0, 1, 2], uvs = [[0, 0], [1, 0], [0, 1]] }
shader = "paint.frag"
instances = { offsets = [[0, 0, 0], [1, 0, 0]], scales = [1, 2] }
uniforms.u_tints = { 0s = ["#f80", "#04a"], 2s = [[0, 0, 1], [1, 0, 0]] }
uniforms.u_turn = [[1, 0], [0, 1]]
uniforms.u_lamp = { tint = "#fff8", reach = [1, 2] }
"""
_MODELS = ("statue.obj", "part.stl", "rig.glb")
_NAMES = ("stage", "stage.depth", "marble", "kite", "tiles")
# The texts that mean something under a key, by the end of its name.
_TEXTS = {
    ("color", "colors", "emissive", "background"): ("#f80", "#0000", "#12345678", "transparent"),
    ("texture",): ("wood.png", "checker", "noise", "gradient", "random", *_NAMES[:3]),
    ("mesh",): ("screen", "cube", "quad", "triangle", "cone", "kite", *_MODELS),
    ("shader",): ("lit", "unlit", "normals", "paint.frag", "toy.frag"),
    ("file",): (*_MODELS, "wood.png", "sky.hdr"),
    ("vertex", "fragment", "include"): ("paint.frag", "toy.frag", "part.glsl", "."),
    ("source",): (_SHADER, "void main() {}", '#include "toy.frag"'),
    ("name", "material", ""): _NAMES,
}
_UNIFORMS = (*re.findall(r"u_\w+", _SHADER), "u_color", "u_repeat", "u_model", "iChannel0")
_TIMES = ("0s", "1s", "0.000000001s", "2.5s", "999999999s", "0", "30")


class Scenes(Fuzzer):
    draw_share = 0.15

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        manual = (PROJECT / "docs" / "scenes.md").read_text(encoding="utf-8")
        texts = [_SEED] * 4 + re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)
        self._seeds = [tomllib.loads(text) for text in texts]
        self._seeds += map(_read, samples([PROJECT / "scenes", *folders], ".toml"))
        self._schema = kinds.type_info(SceneFile)

    def make(self, chance: Random) -> Files:
        tree = copy.deepcopy(chance.choice(self._seeds))
        inventor = Inventor(chance, partial(_free, chance))
        for _ in damage.how_many(chance):
            if chance.random() < 0.6:
                inventor.add_to(tree, self._schema)
            else:
                damage.alter(chance, tree)
        if chance.random() < 0.5:
            name, text = "case.json", json.dumps(tree, indent=1)
        else:
            name, text = "case.toml", "".join(f'"{key}" = {_toml(tree[key])}\n' for key in tree)
        named = [prop for prop in _PROPS if prop in text]
        files = {name: text.encode(), **{prop: _PROPS[prop] for prop in [*named, "part.glsl"]}}
        if chance.random() < 0.15:
            victim = chance.choice([name, *named])
            files[victim] = damage.edit(chance, files[victim])
        return files

    def attempt(self, inputs: Sequence[Path], draw: bool) -> Outcome:
        return attempt_scene(inputs[0], draw)


def _read(path: Path) -> dict[str, Any]:
    """Read a scene so that it finds its files from any folder."""
    tree = tomllib.loads(path.read_text(encoding="utf-8"))
    for parent, key in damage.slots(tree):
        value = parent[key]
        if isinstance(value, str) and len(value) < 100 and (path.parent / value).is_file():
            parent[key] = str((path.parent / value).resolve())
    return tree


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f'"{key}" = {_toml(value[key])}' for key in value) + " }"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return "1979-05-27" if value is None else json.dumps(value)


def _free(chance: Random, name: str, kind: kinds.Type) -> Any:
    def value() -> Any:
        numbers = chance.choices((0, 1, 0.5, *damage.NUMBERS), k=chance.choice((2, 3, 3, 3, 4)))
        return chance.choice((numbers, numbers, numbers[0], "#f80", [numbers] * 2, *_NAMES[:1]))

    def frames() -> dict[str, Any]:
        first = value()
        keys = {time: copy.deepcopy(first) for time in chance.sample(_TIMES, 2)}
        damage.alter(chance, keys)
        return keys | chance.choice(({}, {"loop": True}, {"ease": "smooth"}, {"ease": "step"}))

    if not isinstance(kind, kinds.DictType):
        return chance.choice(next(texts for ends, texts in _TEXTS.items() if name.endswith(ends)))
    if name == "uniforms":
        return {"u_picture": "wood.png", chance.choice(_UNIFORMS): chance.choice((value, frames))()}
    if isinstance(kind.value_type, kinds.AnyType):
        return frames()
    inventor = Inventor(chance, partial(_free, chance))
    return {chance.choice(("in_uv", "in_tint", *_NAMES)): inventor.invent(kind.value_type, "")}
