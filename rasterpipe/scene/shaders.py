"""Shader sources, and compiling them so that errors point at the user's own text."""

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import moderngl

from rasterpipe.errors import ShaderError
from rasterpipe.files import read_text
from rasterpipe.scene import schema
from rasterpipe.scene.keys import Key

BUILT_IN = ("lit", "unlit", "normals")
MOST_MEGABYTES = 1

_DEFAULT_VERSION = "#version 330 core"
_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_BANNER = re.compile(r"GLSL (?:Compiler|Linker) failed\s+(\w+)\n=+\n")
# Ours is "0:LINE:COLUMN:", and Mesa's is "0:LINE(COLUMN):".
_PLACE = re.compile(r"^0:(\d+)[:(](\d+)\)?:", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    """GLSL text under the name that errors should give it."""

    text: str
    name: str
    file: Path | None = None
    defines: tuple[str, ...] = ()

    @cached_property
    def code(self) -> str:
        """The text without comments."""
        return _COMMENT.sub(" ", self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code))

    @cached_property
    def uniform_words(self) -> frozenset[str]:
        """The words of the uniform declarations, less the members of any struct in them."""
        declarations = re.findall(r"\buniform\b([^;{]*)(?:\{[^{}]*\}([^;{]*))?", self.code)
        return frozenset(re.findall(r"\w+", " ".join(map(" ".join, declarations))))

    @cached_property
    def header(self) -> str:
        """The lines that go in front of a text that has no version of its own."""
        if re.search(r"#[ \t]*version\b", self.code):
            return ""
        lines = [_DEFAULT_VERSION, *(f"#define {name}" for name in self.defines)]
        return "".join(f"{line}\n" for line in lines)

    def for_driver(self) -> str:
        """Keep moderngl from acting on `#include`, and from stripping leading blank lines."""
        text = self.header + self.text.replace("#include", "# include")
        return text if text.partition("\n")[0].strip() else f"//{text}"

    def relabel(self, log: str) -> str:
        """Put this source's name and line numbers into a driver's log."""
        added = self.header.count("\n")
        return _PLACE.sub(lambda at: f"{self.name}:{max(int(at[1]) - added, 1)}:{at[2]}:", log)


@dataclass(frozen=True, slots=True)
class Shader:
    """A vertex and a fragment shader. Equal ones share a program."""

    vertex: Source
    fragment: Source
    key: Key = field(compare=False)

    def declares(self, uniform: str) -> bool:
        """Tell from the text whether a name such as `lights[0].color` could be a uniform."""
        name, *steps = re.split(r"[.\[\]]+", uniform)
        members = {step for step in steps if step.isidentifier()}
        stages = self.vertex, self.fragment
        return any(name in stage.uniform_words and members <= stage.words for stage in stages)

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
            relabelled = failed.relabel(log)
            raise ShaderError(relabelled if _PLACE.match(log) else f"{failed.name}: {relabelled}")
        raise self.key.error(f"{self.vertex.name} and {self.fragment.name} do not link:\n{log}")


@dataclass(frozen=True, slots=True)
class Stages:
    """What a scene says of a shader. A stage that it leaves out gets a built-in one."""

    key: Key
    vertex: Source | None = None
    fragment: Source | None = None
    built_in: str = "lit"

    def complete(self, *, screen: bool, instanced: bool, textured: bool) -> Shader:
        vertex_file = "screen.vert" if screen else "mesh.vert"
        return Shader(
            self.vertex or _built_in(vertex_file, "INSTANCED" if instanced else ""),
            self.fragment or _built_in(f"{self.built_in}.frag", "TEXTURED" if textured else ""),
            self.key,
        )


def read_stages(table: schema.Shader, key: Key) -> Stages:
    return Stages(
        key,
        _read_stage("vertex", table.vertex, table.vertex_source, key),
        _read_stage("fragment", table.fragment, table.fragment_source, key),
    )


def _read_stage(stage: str, file: str | None, text: str | None, key: Key) -> Source | None:
    inline = key / f"{stage}_source"
    if file is None:
        if text is not None and (len(text) > MOST_MEGABYTES * 2**20 or "\0" in text):
            raise inline.error(f"expected text of at most {MOST_MEGABYTES} MiB")
        return None if text is None else Source(text, str(inline))
    if text is not None:
        raise inline.error(f'this cannot be used together with "{stage}"')
    if "\n" in file:
        raise (key / stage).error(f'expected a file name; GLSL text goes in "{stage}_source"')
    path = key.locate(file)
    with key.blamed():
        # GLSL is ASCII outside comments, so the encoding of a comment need not matter.
        return Source(read_text(path, MOST_MEGABYTES, errors="replace"), str(path), path)


@cache
def _built_in(name: str, define: str) -> Source:
    text = (Path(__file__).parent / "glsl" / name).read_text(encoding="utf-8")
    return Source(text, f"the built-in {name}", defines=(define,) if define else ())
