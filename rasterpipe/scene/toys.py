"""The scene that a bare fragment shader stands for, with the buffers and channels that it asks for.

glslViewer draws a file again for each `BUFFER_n` or `DOUBLE_BUFFER_n` that it tests. VS Code's
Shader Toy extension takes lines such as `#iChannel0 "file://wood.png"`, which may also name
another shader, or "self".
"""

import os
import re
from pathlib import Path
from typing import Any

from rasterpipe.errors import InputError, ShaderError
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.options import SHADER_SUFFIXES
from rasterpipe.scene.sources import CHANNEL, read_glsl, without_comments

MOST_SHADERS = 32

_BUFFER = re.compile(r"(?:\bifdef[ \t]+|\bdefined[ \t(]+)((DOUBLE_)?BUFFER_(\d\d?))\b")


def scene_of_shader(path: Path, finder: Finder) -> dict[str, Any]:
    text = read_glsl(path)
    shader = {"fragment": path.name}
    channels = _Channels(path, finder)
    uniforms, passes = channels.of(path, text), channels.passes
    tested = set(_BUFFER.findall(without_comments(text)))
    for macro, double, number in sorted(tested, key=lambda found: (found[1], int(found[2]))):
        name = f"u_doubleBuffer{number}" if double else f"u_buffer{number}"
        if re.search(rf"\b{name}\b", without_comments(text)):
            passes.append({"name": name, "shader": shader | {"defines": {macro: True}}})
            uniforms[name] = name
    scene = {"shader": shader, "uniforms": uniforms, "passes": passes, "background": "#000000"}
    if channels.first_is_read:  # Only a pass is kept from frame to frame.
        passes.append({"name": "shader0", "shader": shader})
        scene["shader"], uniforms["u_texture"] = "unlit", "shader0"
    return scene


class _Channels:
    """Makes a pass of each shader that a channel names, after those that it reads in turn."""

    def __init__(self, first: Path, finder: Finder) -> None:
        self._first, self._finder = first, finder
        self._numbers = {os.path.realpath(first): 0}
        self.passes: list[dict[str, Any]] = []
        self.first_is_read = False

    def of(self, path: Path, text: str) -> dict[str, str]:
        textures = {}
        both = zip(text.split("\n"), without_comments(text).split("\n"), strict=True)
        for number, (written, code) in enumerate(both, 1):
            if code.lstrip().startswith("#") and (found := CHANNEL.match(written)):
                try:
                    textures[found[1]] = self._texture(found[2], path)
                except ShaderError:
                    raise
                except InputError as error:
                    raise ShaderError(f"{path}:{number}:1: error: {error}") from None
        return textures

    def _texture(self, name: str, reader: Path) -> str:
        path = reader
        if name != "self":
            path = self._finder.find_near(
                name.removeprefix("file://"), self._first, [reader.parent]
            )
            if path.suffix.lower() not in SHADER_SUFFIXES:
                return os.path.abspath(path)
        real = os.path.realpath(path)
        if real not in self._numbers:
            if len(self._numbers) == MOST_SHADERS:
                raise InputError(f"channels can join at most {MOST_SHADERS} shaders")
            self._numbers[real] = number = len(self._numbers)
            table = {"name": f"shader{number}", "shader": {"fragment": os.path.abspath(path)}}
            uniforms = self.of(path, read_glsl(path))
            self.passes.append(table | {"uniforms": uniforms})
        self.first_is_read |= self._numbers[real] == 0
        return f"shader{self._numbers[real]}"
