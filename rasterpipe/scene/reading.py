"""Any kind of input as a checked `SceneFile`. A model or a shader stands for a scene of one key."""

import json
import re
import tomllib
from collections import Counter
from pathlib import Path
from typing import Any

from rasterpipe.errors import InputError
from rasterpipe.files import read_text
from rasterpipe.scene.checking import convert, show
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.options import (
    MODEL_SUFFIXES,
    SCENE_SUFFIXES,
    SHADER_SUFFIXES,
    SUFFIXES,
    Options,
)
from rasterpipe.scene.overrides import override
from rasterpipe.scene.schema import VERSION, SceneFile
from rasterpipe.scene.toys import scene_of_shader

MOST_MEGABYTES = 16

_MOST_KEY_PARTS = 100  # tomllib takes quadratic time over a dotted key.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


def root_of(path: Path) -> Key:
    return Key(path, bare=path.suffix.lower() in MODEL_SUFFIXES + SHADER_SUFFIXES)


def read(root: Key, options: Options, finder: Finder) -> SceneFile:
    data = _data(root, finder)
    version = data.get("version")
    if isinstance(version, int) and version > VERSION:  # Before any key of that version offends.
        message = f"this release reads scene formats up to {VERSION}, not {show(version)}"
        raise (root / "version").error(f"{message}; upgrade rasterpipe")
    override(data, options, root)
    file: SceneFile = convert(data, SceneFile, root)
    return file


def _data(root: Key, finder: Finder) -> dict[str, Any]:
    suffix = root.file.suffix.lower()
    if suffix in MODEL_SUFFIXES:
        return {"models": [{"file": root.file.name}]}
    if suffix in SHADER_SUFFIXES:
        return scene_of_shader(root.file, finder)
    try:
        return _parse(root, "JSON" if suffix == ".json" else "TOML")
    except InputError:
        if suffix in SCENE_SUFFIXES or not root.file.is_file():
            raise
        known = ", ".join(SUFFIXES)
        raise root.error(f"this is not a scene, a model or a shader ({known})") from None


def _parse(root: Key, language: str) -> dict[str, Any]:
    text = read_text(root.file, MOST_MEGABYTES)
    try:
        data = _parse_toml(text) if language == "TOML" else _parse_json(text)
    except ValueError as error:
        raise root.error(f"this is not valid {language}: {error}") from None
    except RecursionError:
        raise root.error("lists or tables are nested too deeply") from None
    if not isinstance(data, dict):
        raise root.error(f"expected a table of scene keys, not {show(data)}")
    return data


def _parse_toml(text: str) -> Any:
    for key in re.findall(f"(?:{_KEY_PART}){{3,}}+", text):
        if len(re.findall(_KEY_PART, key)) >= _MOST_KEY_PARTS:
            raise ValueError(f"a dotted key has more parts than the limit of {_MOST_KEY_PARTS}")
    return tomllib.loads(text)


def _parse_json(text: str) -> Any:
    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(entries := dict(pairs)) < len(pairs):
            ((name, _),) = Counter(name for name, _ in pairs).most_common(1)
            raise ValueError(f"the key {show(name)} is given twice")
        return entries

    data = json.loads(text, object_pairs_hook=table)
    if "\\u" in text:
        json.dumps(data, ensure_ascii=False).encode()  # Refuses half of a surrogate pair.
    return data
