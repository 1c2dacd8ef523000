"""Shader sources, and compiling them so that errors point at the user's own text."""

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import moderngl

from rasterpipe.errors import ShaderError
from rasterpipe.scene import dialects, schema
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.sources import MOST_MEGABYTES, Includer, Source, read_glsl

BUILT_IN = ("lit", "unlit", "normals")

_BANNER = re.compile(r"GLSL (?:Compiler|Linker) failed\s+(\w+)\n=+\n")
_MACRO = re.compile(r"[A-Za-z_]\w*(\([\w, ]*\))?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Shader:
    """A vertex and a fragment shader. Equal ones share a program."""

    vertex: Source
    fragment: Source
    key: Key = field(compare=False)

    def declares(self, uniform: str) -> bool:
        """Tell from the text whether a name such as `lights[0].color` could be a uniform."""
        if uniform in dialects.SHADERTOY and dialects.is_shadertoy(self.fragment):
            return True
        name, *steps = re.split(r"[.\[\]]+", uniform)
        members = {step for step in steps if step.isidentifier()}
        stages = self.vertex, self.fragment
        return any(name in stage.uniform_words and members <= stage.words for stage in stages)

    def mentions(self, uniform: str) -> bool:
        """Tell whether the text could read a uniform, however it is declared."""
        name = re.split(r"[.\[]", uniform)[0]
        return name in self.vertex.words or name in self.fragment.words

    def declared_length(self, uniform: str) -> int | None:
        """Return an array uniform's length: 0 if it is no array, None if it is not a literal."""
        name = re.escape(uniform.rpartition(".")[2])
        found = re.search(rf"\b{name}\s*\[([^\[\]]*)\]", self.vertex.code + self.fragment.code)
        if found is None:
            return 0
        return int(found[1]) if re.fullmatch(r"\s*[1-9]\d{0,8}\s*", found[1]) else None

    def compile(self, ctx: moderngl.Context) -> moderngl.Program:
        stages = {"vertex_shader": self.vertex, "fragment_shader": self.fragment}
        try:
            return ctx.program(
                vertex_shader=self.vertex.for_driver(), fragment_shader=self.fragment.for_driver()
            )
        except moderngl.Error as error:
            message = str(error)
        banner = _BANNER.match(message)
        log = (message[banner.end() :] if banner else message).rstrip()
        if banner and (failed := stages.get(banner[1])):
            raise failed.explain(log)
        if "main" not in self.fragment.words:
            raise ShaderError(f"{self.fragment.name}: error: there is no main() or mainImage()")
        raise self.key.error(f"{self.vertex.name} and {self.fragment.name} do not link:\n{log}")


@dataclass(frozen=True, slots=True)
class Stages:
    """What a scene says of a shader. A stage that it leaves out gets a built-in one."""

    key: Key
    vertex: Source | None = None
    fragment: Source | None = None
    built_in: str = "lit"

    def complete(self, *, screen: bool, alone: bool, instanced: bool, textured: bool) -> Shader:
        """A shader that stands `alone` is a layer's own, with no object."""
        fragment = self.fragment or built_in(f"{self.built_in}.frag", "TEXTURED" * textured)
        embedded = dialects.is_embedded(fragment)
        if self.vertex:
            vertex = self.vertex
        elif screen and (embedded or (alone and self.fragment)):
            vertex = built_in("picture.vert", version=fragment.version if embedded else None)
        else:
            vertex = built_in("screen.vert" if screen else "mesh.vert", "INSTANCED" * instanced)
        return Shader(vertex, fragment, self.key)


@dataclass(frozen=True, slots=True)
class StageReader:
    """Reads the user's shaders. `folders` are for `#include`; `macros` are the whole scene's."""

    finder: Finder
    folders: Sequence[Path]
    macros: Mapping[str, str]

    def read(self, table: schema.Shader, key: Key) -> Stages:
        macros = {**self.macros, **read_macros(table.defines, key / "defines")}
        vertex = self._stage("vertex", table.vertex, table.vertex_source, key)
        fragment = self._stage("fragment", table.fragment, table.fragment_source, key)
        return Stages(
            key,
            vertex and dialects.with_macros(vertex, macros),
            fragment and dialects.with_main(dialects.with_macros(fragment, macros)),
        )

    def _stage(self, stage: str, file: str | None, text: str | None, key: Key) -> Source | None:
        inline = key / f"{stage}_source"
        if file is None:
            if text is None:
                return None
            if len(text) > MOST_MEGABYTES * 2**20 or "\0" in text:
                raise inline.error(f"expected text of at most {MOST_MEGABYTES} MiB")
            text = re.sub(r"\r\n?", "\n", text)
            return Includer(key.file, self.folders, self.finder).expand(text, str(inline))
        if text is not None:
            raise inline.error(f'this cannot be used together with "{stage}"')
        if "\n" in file:
            raise (key / stage).error(f'expected a file name; GLSL text goes in "{stage}_source"')
        path = self.finder.find(file, key)
        with key.blamed():
            text = read_glsl(path)
        return Includer(path, self.folders, self.finder).expand(text, str(path))


def read_macros(table: schema.Macros, key: Key) -> dict[str, str]:
    """Return each macro's text. True is 1, and false leaves it undefined."""
    macros = {}
    for name, value in table.items():
        if not _MACRO.fullmatch(name):
            raise key.error(f'"{name}" is not a name for a macro')
        if isinstance(value, int) and value.bit_length() > sys.float_info.max_exp:
            raise (key / name).error("this number is too large for any type of GLSL")
        if re.search(r"[\0\r\n]|/\*|\\$", str(value)):
            raise (key / name).error("a macro's text must be one line, with no comment")
        if value is not False:
            macros[name] = "1" if value is True else str(value)
    return macros


@cache
def built_in(name: str, macro: str = "", version: str | None = None) -> Source:
    text = (Path(__file__).parent / "glsl" / name).read_text(encoding="utf-8")
    source = Source.of(text, f"the built-in {name}")
    return dialects.with_macros(source, {macro: "1"} if macro else {}, version)
