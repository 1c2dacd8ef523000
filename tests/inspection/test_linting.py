"""`rasterpipe shader` as a linter."""

import pytest

GEOMETRY = """#version 330
layout(points) in;
layout(points, max_vertices = 1) out;
in vec2 uv[];
void main() { gl_Position = vec4(uv[0], 0, 1); EmitVertex(); }"""
VERTEX = "void main() { gl_Position = vec4(gl_VertexID); }"
TOY = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p) * iTime; }"
WEB = "#version 100\nvarying lowp vec4 v;\nvoid main() { gl_FragColor = v; }"


def test_good_shaders_print_nothing(shader):
    assert shader("sky.vert sky.frag") == shader("--link sky.vert sky.frag") == ("", "")


def test_every_file_is_reported_with_its_line_and_a_caret(shader, folder):
    (folder / "a.frag").write_text("void main() {\n  oops;\n}")
    (folder / "lib").mkdir()
    (folder / "lib/part.glsl").write_text("\n\nfloat f() { return lost; }")
    (folder / "b.vert").write_text("#include <part.glsl>\nvoid main() {}")
    lines = shader("a.frag sky.frag b.vert gone.frag -I lib", 2).err.splitlines()
    assert lines[:3] == ["a.frag:2:3: error: 'oops' is not declared", "  oops;", "  ^"]
    assert "lib/part.glsl:3:20: error: 'lost' is not declared" in lines[3]
    assert lines[6].startswith("error: gone.frag: no such file")


def test_a_warning_is_shown_and_passes(shader, folder):
    (folder / "a.frag").write_text("#extension GL_XX_none : enable\nvoid main() {}")
    assert shader("a.frag").err.startswith("a.frag:1:")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *((name, VERTEX) for name in ("a.vert", "A.VERT", "a.vert.glsl", "a.vs", "a.glsl")),
        *((name, GEOMETRY) for name in ("a.geom", "a.glsl")),
        *((name, TOY) for name in ("a.frag", "a.glsl")),
        ("web.frag", WEB),
        ("web.vert", "#version 300 es\nin vec4 p;\nvoid main() { gl_Position = p; }"),
        ("viewer.frag", "uniform float u_time;\nvoid main() { gl_FragColor = vec4(u_time); }"),
        ("ids.frag", "out uvec2 id;\nvoid main() { id = uvec2(3); gl_FragDepth = 0.5; }"),
        ("ids.vert", "in ivec2 a;\nin mat2 m;\nvoid main() { gl_Position.xy = m * vec2(a); }"),
        ("a.vert", "#extension GL_GOOGLE_include_directive : require\n" + VERTEX),
        ("saved.vert", f"\ufeff#version 330\r\n// \u00e9\r\n{VERTEX}\r\n"),
    ],
)
def test_any_one_file_checks_and_has_a_kernel(shader, folder, name, text):
    (folder / name).write_text(text)
    assert shader(name) == ("", "")
    assert shader(f"{name} --emit llvm").out.count("\ndefine ") == 1


def test_the_stage_can_be_given(shader, folder):
    (folder / "a.txt").write_text(VERTEX)
    assert "--stage" in shader("a.txt", 2).err
    shader("a.txt -S vert")
    shader("a.txt -S frag", 2)


def test_macros_and_the_profile(shader, folder):
    (folder / "a.vert").write_text("void main() { gl_Position = WHERE; }")
    shader("a.vert", 2)
    shader("a.vert -DWHERE=vec4(1)")
    shader("a.vert -DWHERE=ftransform()", 2)
    shader("a.vert -DWHERE=ftransform() --profile compatibility --emit llvm")


def test_stages_are_matched_only_when_linked(shader, folder):
    (folder / "bare.vert").write_text(VERTEX)
    shader("bare.vert sky.frag")
    error = shader("-l bare.vert sky.frag", 2).err
    assert error.startswith("bare.vert, sky.frag: error: the fragment shader reads 'uv'")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "give shader files"),
        ("sky.frag --size 4x4", "--size is for a scene"),
        ("a.toml sky.frag", "by itself"),
        ("a.toml --link", "for shader files"),
        ("sky.frag -o out.txt", "give --emit"),
        ("sky.frag --emit ir -o sky.frag", "would overwrite the input"),
        ("sky.frag -O4", "-O"),
        ("sky.frag --passes instcombin", 'did you mean "instcombine"'),
        ("sky.frag -k vertex", 'no kernel "vertex"'),
        ("sky.frag -k 2", "from 1 to 1"),
        ("sky.frag --cpu haswel", 'did you mean "haswell"'),
        ("sky.frag --cpu i386", "no x86-64 or AArch64 CPU"),
        ("sky.frag --load gone.py", "no such file"),
        ("sky.frag --load sky.vert", "SyntaxError"),
    ],
)
def test_bad_requests_are_named(shader, words, message):
    assert message in shader(words, 2).err
