"""Shader files read as `render` reads them, then checked and linked without a context."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from rasterpipe import floats, glsl
from rasterpipe.errors import InputError, ShaderError
from rasterpipe.jit import compiler
from rasterpipe.scene import dialects
from rasterpipe.scene.finding import Finder
from rasterpipe.scene.keys import Key
from rasterpipe.scene.schema import Macros
from rasterpipe.scene.shaders import read_macros
from rasterpipe.scene.sources import Includer, Source, read_glsl
from rasterpipe.shader.ir import Stage
from rasterpipe.shader.program import Program

STAGES: dict[str, Stage] = {
    **dict.fromkeys(("vertex", "vert", "vs", "vsh"), "vertex"),
    **dict.fromkeys(("geometry", "geom", "gs", "gsh"), "geometry"),
    **dict.fromkeys(("fragment", "frag", "fs", "fsh"), "fragment"),
}
_OTHER_STAGES = {"comp": "compute", "tesc": "tessellation", "tese": "tessellation"}
_IDLE_VERTEX = "#version {}\nvoid main() {{ gl_Position = vec4(0.0); }}\n"


class Dialect(Struct, frozen=True):
    """How files are read."""

    stage: Stage | None = None
    profile: glsl.Profile = "core"
    include: Sequence[str] = ()
    define: Sequence[str] = ()
    root: str | None = None


class Checked(Struct, frozen=True):
    source: Source
    shader: glsl.CompiledShader
    files: set[Path]

    @property
    def warnings(self) -> str:
        return str(self.source.explain(self.shader.log)).rstrip() if self.shader.log else ""


def _stage_of(path: Path, source: Source) -> Stage:
    word = path.name.lower().removesuffix(".glsl").rpartition(".")[2]
    if word in STAGES:
        return STAGES[word]
    if word in _OTHER_STAGES:
        raise InputError(f"{path}: rasterpipe does not support {_OTHER_STAGES[word]} shaders")
    if path.suffix.lower() != ".glsl":
        raise InputError(f"{path}: name it .vert, .geom or .frag, or give --stage")
    if "EmitVertex" in source.words:
        return "geometry"
    return "vertex" if "gl_Position" in source.words else "fragment"


@floats.default_mode()
def check(path: Path, dialect: Dialect) -> Checked:
    """Compile one file, or raise its errors."""
    finder = Finder(path, [Path(dialect.root)] if dialect.root else [])
    includer = Includer(path, list(map(Path, dialect.include)), finder)
    source = includer.expand(read_glsl(path), str(path))
    stage = dialect.stage or _stage_of(path, source)
    definitions = (each.partition("=") for each in dialect.define)
    table: Macros = {name: text if equals else True for name, equals, text in definitions}
    version = "110" if dialect.profile == "compatibility" else None
    if dialects.is_shadertoy(source):
        version = None
    source = dialects.with_macros(source, read_macros(table, Key(Path("-D"))), version)
    if stage == "fragment":
        source = dialects.with_main(source)
    # glslang wants this extension named before an #include, and those are resolved by now.
    text = re.sub(r"#[ \t]*extension[ \t]+GL_GOOGLE_\w+[ \t]*:[ \t]*\w+", "", source.text)
    with compiler.LOCK:
        shader = glsl.compile_shader(stage, text, dialect.profile)
    if not shader.ok:
        raise source.explain(shader.log.rstrip())
    return Checked(source, shader, finder.files)


@floats.default_mode()
def link(checked: Sequence[Checked]) -> Program:
    """Link files into one program. Without a vertex shader, what they take from one is zero."""
    shaders, emulation = [each.shader for each in checked], None
    version, profile = checked[0].source.version, shaders[0].profile
    stand_ins: dict[Stage, str] = {"vertex": _IDLE_VERTEX.format(version)}
    if dialects.is_embedded(checked[0].source):  # GLSL ES cannot link one stage alone.
        stand_ins["fragment"] = f"#version {version}\nvoid main() {{}}\n"
    for stage, text in stand_ins.items():
        if all(shader.stage != stage for shader in shaders):
            shaders.append(glsl.CompiledShader(stage, text, True, "", profile))
            emulation = glsl.Emulation() if stage == "vertex" else emulation
    with compiler.LOCK:
        linked = glsl.link(shaders, emulation=emulation, profile=profile)
    if linked.program is None:
        names = ", ".join(each.source.name for each in checked)
        raise ShaderError(f"{names}: {linked.log.rstrip()}")
    return linked.program
