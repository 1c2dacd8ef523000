"""GLSL, changed by tokens and statements, then compiled, linked, checked and drawn."""

import re
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np

import rasterpipe
from rasterpipe.gl import enums as GL
from rasterpipe.glsl import Emulation, Linked, Profile, legacy
from rasterpipe.glsl.compiler import check_source, link_sources
from rasterpipe.shader.ir import Stage
from rasterpipe.shader.printer import show
from rasterpipe.shader.types import Sampler
from rasterpipe.shader.verifier import verify
from tests.gl.stage import Stage as Canvas
from tests.gl.stage import rectangle
from tools.fuzz.case import PROJECT, Files, Fuzzer, Outcome, samples
from tools.fuzz.damage import how_many

CORPUS = PROJECT / "tests" / "glsl" / "corpus"
STAGES: dict[str, Stage] = {".vert": "vertex", ".geom": "geometry", ".frag": "fragment"}

_ALL_STATE = Emulation("less", True, 0b101, True, True, True, True, 0b11, True)
_TRIES = 8  # To find a sample that compiles. Much of a test suite is meant not to.
_TOKEN = re.compile(r"[\w.]*\d[\w.]*|\w+|[-+*/%<>=!&|^#]+|\n|\S")
_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_STATEMENT = re.compile(r"(?<=[;{}])\s*[^;{}#]+;")
_SECTION = re.compile(r"^\[(\w+) shader\]\n(.*?)(?=^\[|\Z)", re.MULTILINE | re.DOTALL)
_INPUT = re.compile(r"^((?:flat |noperspective |centroid )*)(in|varying) ([^;{()]+;)", re.MULTILINE)
_TIDY_ERROR = re.compile(r"^\d+:\d+:\d+: error: .+\n.*\n\s*\^\n\Z", re.MULTILINE)

# A word is most often replaced by another of its family.
_FAMILIES = [
    family.split()
    for family in (
        "0 1 2 3 4 -1 31 32 33 1000 65536 2147483647 0x80000000 0xffffffff",
        "0u 1u 2u 32u 2147483648u 4294967295u",
        "0.0 1.0 0.5 -0.0 2.0 1e-40 1e30 1e39 (0.0/0.0) (1.0/0.0) gl_DepthRange.far",
        "+ - * / % << >> & | ^ ,",
        "= += -= *= /= %= <<= >>= &= |= ^=",
        "< > <= >= == != && || ^^",
        "++ -- ! ~ -",
        "true false",
        "break continue return discard",
        "in out inout const uniform flat noperspective centroid invariant highp",
        "float int uint bool",
        "vec2 ivec2 uvec2 bvec2 vec3 ivec3 uvec3 bvec3 vec4 ivec4 uvec4 bvec4",
        "mat2 mat3 mat4 mat2x3 mat3x2 mat4x2 mat3x4",
        "sampler2D isampler2D sampler2DRect sampler2DShadow sampler1DArray sampler2DMS sampler3D "
        "samplerCube sampler2DArray samplerCubeShadow samplerBuffer",
        "abs sign floor fract sqrt exp2 log sin atan length normalize dFdx fwidth isnan inverse "
        "transpose floatBitsToInt any not",
        "min max mod pow step dot distance reflect equal lessThan modf outerProduct",
        "clamp mix smoothstep refract faceforward",
        "texture textureProj textureLod texelFetch textureOffset textureSize textureGrad",
        "gl_Color gl_SecondaryColor gl_FrontColor gl_BackColor gl_ClipVertex gl_TexCoord[1]",
        "x y z w xy yx xx xyz wzyx length()",
        "points lines triangles lines_adjacency triangles_adjacency line_strip triangle_strip",
    )
]
_VERSIONS = ("100", "110", "120", "130", "140", "150", "300 es", "330", "420", "430", "460")
_ODD = '\0 \\ " é ## # /* */ // 0x 1e 4294967296 [] [0] [2] () {} void double gl_Vertex gl_in'
_DIRECTIVES = (
    "#define A B",
    "#define A(x, y) x ## y B",
    "#undef A",
    "#if A > B\n#elif defined A\n#else\n#endif",
    "#ifdef A",
    "#endif",
    "#line A B",
    "#extension all : warn",
    "#pragma STDGL invariant(all)",
)
# S is a statement, and C a condition that the compiler may or may not know.
_FRAMES = (
    "",
    "S S",
    "{ S }",
    "if (C) { S }",
    "if (C) { S return; } else { S }",
    "if (C) discard; S",
    "if (C) break; S",
    "if (C) continue; S",
    "for (int n_ = 0; n_ < 3; n_++) { if (C) continue; S if (C) break; }",
    "do { S if (C) return; } while (false);",
    "while (C) { S break; }",
    "switch (int(C)) { case 0: S default: if (C) break; S }",
)
_CONDITIONS = {
    "vertex": "gl_VertexID > 1",
    "geometry": "gl_PrimitiveIDIn > 0",
    "fragment": "gl_FragCoord.x > 2.0",
}


class Shaders(Fuzzer):
    draw_share = 0.3

    def __init__(self, folders: Sequence[Path] = ()) -> None:
        self._own = sorted(CORPUS.glob("*.frag"))
        # A large suite has thousands of near copies in some folders, so each folder gets one share.
        self._others: dict[Path, list[Path]] = {}
        for path in samples(folders, *STAGES, ".shader_test"):
            self._others.setdefault(path.parent, []).append(path)

    def make(self, chance: Random) -> Files:
        is_own = not self._others or chance.random() < 0.15
        for _ in range(_TRIES):
            paths = self._own if is_own else chance.choice(list(self._others.values()))
            sources = read_program(chance.choice(paths))
            if is_own or all(check_source(*each, _profile(sources))[0] for each in sources.items()):
                break
        for _ in how_many(chance):
            stage = chance.choice(list(sources))
            sources[stage] = mutate(chance, sources[stage], stage)
        return {f"case.{stage[:4]}": source.encode() for stage, source in sources.items()}

    def attempt(self, inputs: Sequence[Path], draw: bool) -> Outcome:
        sources = {STAGES[path.suffix]: path.read_text(encoding="utf-8") for path in inputs}
        profile = _profile(sources)
        for stage, source in sources.items():
            ok, log = check_source(stage, source, profile)
            assert "Python's stack" not in log
            if not ok:
                assert _TIDY_ERROR.search(log), log
                return "refused"
        linked = link_sources(list(sources.items()), {}, {}, [], True, profile)
        if not linked.ok:
            assert linked.log.startswith("error: "), linked.log
            return "refused"
        _check(linked)
        if profile == "compatibility":
            _check(link_sources(list(sources.items()), {}, {}, [], True, profile, _ALL_STATE))
        draw &= "\0" not in "".join(sources.values())  # OpenGL's strings end there.
        try:
            return _draw(sources, linked) if draw else "accepted"
        except TimeoutError:  # A shader may loop for ever, but only if it has a loop.
            assert re.search(r"\b(for|while)\b", " ".join(sources.values()))
            return "accepted"


def _profile(sources: dict[Stage, str]) -> Profile:
    words = set(re.findall(r"\w+", " ".join(sources.values())))
    return "core" if words.isdisjoint([*legacy.NAMES, "compatibility"]) else "compatibility"


def _check(linked: Linked) -> None:
    if program := linked.program:
        for shader in filter(None, (program.vertex, program.geometry, program.fragment)):
            verify(shader.module())
            show(shader.module())


def read_program(path: Path) -> dict[Stage, str]:
    """Read a shader and its namesakes, or a piglit script, and add a vertex stage if need be."""
    texts = {
        stage: sibling.read_text(encoding="utf-8", errors="replace")
        for suffix, stage in STAGES.items()
        if (sibling := path.with_suffix(suffix)).exists()
    }
    whole = path.read_text(encoding="utf-8", errors="replace")
    sections = dict(_SECTION.findall(whole))
    texts |= {stage: sections[stage] for stage in STAGES.values() if stage in sections}
    stated = re.search(r"#version.*", whole)
    version = stated[0] if stated else "#version 150" if sections else "#version 120"
    if "vertex" not in texts:
        inputs = _INPUT.findall(texts.get("fragment", ""))
        lines = [f"{how}{'out' if word == 'in' else word} {rest}" for how, word, rest in inputs]
        texts["vertex"] = "\n".join([*lines, "void main() { gl_Position = vec4(0, 0, 0, 1); }"])
    return {
        stage: _COMMENT.sub(" ", text if "#version" in text else f"{version}\n{text}")
        for stage, text in texts.items()
    }


def mutate(chance: Random, source: str, stage: Stage) -> str:
    first_body = re.search(r"\)\s*\{|$", source)
    assert first_body
    tokens = list(_TOKEN.finditer(source))
    statements = list(_STATEMENT.finditer(source, first_body.end()))
    words = [token[0] for token in tokens]
    old = chance.choice(tokens)
    match chance.choice(("family",) * 5 + ("statement",) * 4 + ("name", "name", "odd", "line")):
        case "family" if kin := [each for each in tokens if _family(each[0])]:
            old = chance.choice(kin)
            new = chance.choice(_family(old[0]))
        case "statement" if statements:
            old = chance.choice(statements)
            conditions = ("true", "false", "gl_DepthRange.far > 0.5", *[_CONDITIONS[stage]] * 3)
            pieces = {"S": (old[0], old[0], chance.choice(statements)[0]), "C": conditions}
            new = re.sub(
                "[SC]", lambda hole: chance.choice(pieces[hole[0]]), chance.choice(_FRAMES)
            )
        case "name" if names := [each for each in tokens if each[0].isidentifier()]:
            old, new = chance.choice(names), chance.choice(names)[0]
        case "line" if chance.random() < 0.3:
            return re.sub("#version.*", f"#version {chance.choice(_VERSIONS)}", source)
        case "line":
            line = re.sub("[AB]", lambda _: chance.choice(words), chance.choice(_DIRECTIVES))
            new = f"\n{line}\n{old[0]}"
        case _:
            word, start = chance.choice(words + _ODD.split(" ")), chance.choice(tokens).start()
            new = chance.choice(
                ("", word, f"{old[0]} {word}", source[start:][: chance.randrange(40)])
            )
    return f"{source[: old.start()]} {new} {source[old.end() :]}"


def _family(word: str) -> list[str]:
    if word[0].isdigit():
        return _FAMILIES[2 if "." in word else 1 if word.endswith("u") else 0]
    return next((family for family in _FAMILIES[3:] if word in family), [])


def _draw(sources: dict[Stage, str], linked: Linked) -> Outcome:
    assert linked.program
    layout = linked.program.geometry_layout
    ctx = rasterpipe.create_context(profile=_profile(sources))
    try:
        canvas = Canvas(ctx, 8)
        gl = canvas.gl
        canvas.program = gl.link(
            sources["vertex"], sources.get("fragment"), sources.get("geometry")
        )
        gl.UseProgram(canvas.program)
        # Samplers of different kinds may not share a unit.
        samplers = [each for each in linked.uniforms if isinstance(each.type, Sampler)]
        for unit, sampler in enumerate(samplers):
            count = sampler.length or 1
            gl.Uniform1iv(sampler.location, count, np.full(count, unit, "i4"))
        canvas.draw(rectangle(), mode=getattr(GL, layout.input.upper() if layout else "TRIANGLES"))
        canvas.pixels()
    finally:
        ctx.release()
    return "drawn"
