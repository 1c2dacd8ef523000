import pytest

from rasterpipe import glsl
from tests.glsl.helpers import compile_log


def test_an_error_shows_its_place_its_line_and_a_caret():
    source = "#version 330\nout vec4 colour;\nvoid main() {\n\tif (true) color = vec4(1);\n}"
    assert glsl.compile_shader("fragment", source).log == (
        "0:4:12: error: 'color' is not declared; did you mean 'colour'?\n"
        "\tif (true) color = vec4(1);\n"
        "\t          ^\n"
    )


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_line_directives_renumber_but_the_real_line_is_shown(newline):
    lines = [
        "#version 330",
        "#line 700 2",
        "/* a",
        "*/",
        "float x = typo;",
        "#line 702 2",
        "int y;",
    ]
    assert glsl.compile_shader("vertex", newline.join(lines)).log == (
        "2:702:11: error: 'typo' is not declared\nfloat x = typo;\n          ^\n"
    )


def test_an_error_in_a_macro_points_at_its_use():
    log = glsl.compile_shader("vertex", "#define BAD (1.0 + typo)\n\nfloat x = BAD;").log
    assert log.startswith("0:3:11: error: 'typo' is not declared\nfloat x = BAD;")


def test_only_part_of_a_very_long_line_is_shown():
    source = f"float x = {'1.0 + ' * 500}typo{' + 1.0' * 500};"
    _, excerpt, caret = glsl.compile_shader("vertex", source).log.splitlines()
    assert len(excerpt) < 200 and excerpt[len(caret) - 1 :].startswith("typo")


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("float x = 1.0", "expected ';', found '}'"),
        ("float x = 1.0 @ 2.0;", "GLSL has no use for the character '@'"),
        ("int x = 1.0;", "the value of 'x' must be int, not float"),
        ("vec3 v = vec3(1) * vec2(1);", "'*' cannot be applied to vec3 and vec2"),
        ("vec3 v = vec3(1, 2);", "vec3 has 3 components, but only 2 are given"),
        ("vec2 v; v.z;", "vec2 has no component or field 'z'"),
        ("vec2 v; v.xx = v;", "a swizzle that repeats a component cannot be assigned to"),
        ("float a[2]; a[1 + 1];", "index 2 is outside float[2]"),
        ("const int n = 1; n++;", "'n' is a constant, and cannot change"),
        ("gl_FragCoord.x = 1.0;", "'gl_FragCoord' is an input, and cannot change"),
        ("float x; modf(x, x + 1.0);", "only a variable, or a part of one, can be assigned to"),
        ("int n = 2; float a[n];", "an array's length must be a constant expression"),
        ("if (1) {}", "a condition must be bool, not int"),
        ("break;", "'break' is only allowed in a loop or switch"),
        ("switch (1) { case 1: case 2 - 1: break; }", "this switch already has this label"),
        ("float input;", "'input' is a reserved word in GLSL 3.30"),
        ("flaot x;", "type 'flaot' is not declared; did you mean 'float'?"),
        ("gl_Position = vec4(0);", "'gl_Position' does not exist in a fragment shader"),
        ("cross(1.0, 2.0);", "no function matches cross(float, float); there is cross(vec3, vec3)"),
        ("bitCount(1);", "bitCount(int) needs GLSL 4.00, and this shader is GLSL 3.30"),
    ],
)
def test_messages(statements, message):
    assert compile_log(f"void main() {{ {statements} }}") == message


@pytest.mark.parametrize(
    ("source", "older", "newer"),
    [
        ("float x = 1;", 110, 120),
        ("uint x;", 120, 130),
        ("int x = 1 << 2;", 120, 130),
        ("uniform B { float x; };", 130, 140),
        ("in B { float x; };", 140, 150),
        ("layout(location = 0) out vec4 x;", 150, 330),
        ("uint x = 1;", 330, 400),
        ("precise float x;", 330, 400),
        ("layout(location = 0) in vec4 x;", 400, 410),
        ("layout(binding = 0) uniform sampler2D x;", 410, 420),
        ("vec2 x = {1, 2};", 410, 420),
        ("float x[2][2];", 420, 430),
        ("layout(location = 1 + 1) uniform float x;", 430, 440),
        ("int x = 3 % 2;", 100, "300 es"),
    ],
)
def test_features_arrive_with_their_version(source, older, newer):
    assert compile_log(source, older) != ""
    assert compile_log(source, newer) == ""


@pytest.mark.parametrize(
    ("source", "version", "message"),
    [
        ("flat varying float x;", 120, "'flat' needs GLSL 1.30, and this shader is GLSL 1.20"),
        ("layout(std140) uniform B { int x; };", 130, "'layout' needs GLSL 1.40 or '#extension"),
        ("buffer B { int x; };", 330, "'buffer' belongs to storage buffers"),
        ("float buffer = 1.0 2.0;", 330, "expected ';', found '2.0'"),
    ],
)
def test_keywords_of_later_versions_are_explained(source, version, message):
    assert compile_log(source, version).startswith(message)


@pytest.mark.parametrize(
    ("source", "feature"),
    [
        ("double x;", "double precision"),
        ("float x = 1.0lf;", "double precision"),
        ("layout(std430) buffer B { float x[]; };", "storage buffers"),
        ("uniform image2D picture;", "image load and store"),
        ("uniform atomic_uint count;", "atomic counters"),
        ("layout(local_size_x = 8) in;", "compute shaders"),
        ("patch in float x;", "tessellation"),
        ("int x = gl_SampleID;", "per-sample shading"),
    ],
)
def test_missing_features_are_named(source, feature):
    log = compile_log(source, 450)
    assert feature in log and log.endswith("which rasterpipe does not support")


@pytest.mark.parametrize(
    ("source", "version"),
    [
        ("uniform sampler2D t[2]; vec4 f(int i) { return texture(t[i], vec2(0)); }", 330),
        ("float max(vec2 v) { return max(v.x, v.y); }", 330),
        ("float x = 1.0f;", 110),
        ("int f(int i) { return min(i, 4); }", 110),
        ("varying vec2 v; uniform sampler2D t; void f() { gl_FragColor = texture2D(t, v); }", 410),
    ],
)
def test_documented_leniencies(source, version):
    assert compile_log(source, version) == ""
