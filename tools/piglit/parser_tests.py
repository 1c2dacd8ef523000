"""piglit's parser tests: one shader each, with a comment that says whether it must compile."""

import re
from pathlib import Path

from rasterpipe import glsl
from rasterpipe.glsl.dialect import DESKTOP_EXTENSIONS, ES_100_EXTENSIONS
from rasterpipe.shader.ir import Stage
from tools.piglit.suite import Outcome

_STAGES: dict[str, Stage] = {".vert": "vertex", ".geom": "geometry", ".frag": "fragment"}
_BODIES = {"vertex": "gl_Position = vec4(0.0);", "fragment": ""}


def run(path: Path) -> Outcome:
    source = path.read_text(encoding="utf-8", errors="replace")
    section = re.search(r"\[config\](.*?)\[end config\]", source, re.DOTALL)
    if section is None:
        return Outcome("skip", "no [config] section")
    config = dict(re.findall(r"(\w+):[ \t]*(.*\S)", section[1]))
    version = config["glsl_version"]
    is_early = version.split()[0] in ("1.10", "1.20", "1.30")
    profile: glsl.Profile = "compatibility" if is_early or "compatibility" in version else "core"
    offered = [*DESKTOP_EXTENSIONS, *ES_100_EXTENSIONS]
    offered += ["GL_ARB_compatibility"] * (profile == "compatibility")
    for name in config.get("require_extensions", "").split():
        is_offered = name.lstrip("!") in offered
        if is_offered == name.startswith("!"):
            return Outcome("skip", f"needs {name}")

    shader = glsl.compile_shader(_STAGES[path.suffix], source, profile)
    ok, log = shader.ok, shader.log
    if ok and config.get("check_link") == "true":
        linked = glsl.link([shader, *_companions(shader, version)])
        ok, log = linked.ok, linked.log
    if ok == (config["expect_result"] == "pass"):
        return Outcome("pass")
    return Outcome("fail", "was accepted" if ok else log.strip())


def _companions(shader: glsl.CompiledShader, version: str) -> list[glsl.CompiledShader]:
    """Return the empty shaders without which this one could not link."""
    es_versions = {"1.00": "100", "3.00": "300 es"}
    es_version = es_versions.get(version.split()[0])
    if not es_version and shader.stage != "geometry":
        return []
    stage: Stage = "fragment" if shader.stage == "vertex" else "vertex"
    source = f"#version {es_version or 150}\nvoid main() {{ {_BODIES[stage]} }}"
    return [glsl.compile_shader(stage, source)]
