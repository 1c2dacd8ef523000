import os
import struct
import subprocess
import sys

import pytest

from rasterpipe.shader.printer import show
from rasterpipe.shader.program import Capture, Varying
from tests.glsl.helpers import link

MAIN = "void main() {}"
TRIANGLES = "layout(triangles) in; layout(points, max_vertices = 1) out;"


def test_a_stage_as_text():
    linked = link(
        """
        in vec3 p; uniform mat4 a, b; out float unread; const float K = sqrt(4.0);
        float twice(inout float x) { return x *= K; }
        void main() {
            float s = 0;
            for (int i = 0; i < 3; i++) s = s + twice(s);
            unread = s;
            gl_Position = a * b * vec4(p.zyx, 1);
        }"""
    )
    assert show(linked.program.vertex.module()) == (
        """\
vertex stage
input vec3 p (location 0)
uniform mat4 a (offset 0)
uniform mat4 b (offset 64)
output float unread (unread)
output vec4 gl_Position (builtin Position)

void main():
    float s = 0.0
    before loop:
        int i = 0
    loop:
        if not(lt(i, 3)):
            break
        float %1 = s
        float %2 = call twice(s)
        s = add(%1, %2)
    step:
        i = add(i, 1)
    unread = s
    gl_Position = matmul(a, matmul(b, vec4(p.zyx, 1.0)))

float twice(inout float x):
    x = mul(x, 2.0)
    return x
"""
    )


def test_only_inputs_that_are_read_get_slots():
    linked = link(
        "out vec4 a; flat out ivec2 b; centroid out float c; void main() { a = vec4(1); }",
        """in vec4 a; flat in ivec2 b; centroid in float c; out vec4 o;
        vec4 never() { return a; } void main() { o = vec4(b, c, 1); }""",
    )
    assert linked.program.varyings == (Varying("flat"), Varying("flat"), Varying(centroid=True))


def test_locations_come_from_the_source_then_bindings_then_whatever_is_free():
    linked = link(
        """layout(location = 1) in float a; in float b, c, unused; in mat2 m;
        void main() { gl_Position = vec4(m) + a + b + c + gl_VertexID; }""",
        "out vec4 x, y[2], z; void main() { x = y[0] = z = vec4(1); }",
        attribute_bindings={"a": 9, "b": 3},
        output_bindings={"x": (0, 1), "z": (0, 0)},
    )
    places = {port.name: port.location for port in linked.attributes}
    assert places == {"a": 1, "b": 3, "c": 0, "m": 4, "gl_VertexID": -1}
    assert linked.program.attributes == (0, 1, 3, 4, 5)
    assert linked.program.outputs == {(0, 1), (0, 0), (1, 0), (2, 0)}


def test_the_default_block_starts_with_initializers_and_bindings():
    linked = link(
        """uniform vec2 v = vec2(1, 2); uniform bool on = true; uniform float unused, kept = 9;
        layout(binding = 3, location = 0) uniform sampler2D t[2];
        void main() { gl_Position = texture(t[int(on)], v) * gl_DepthRange.far; }""",
        version=430,
    )
    found = [(u.name, u.offset, u.location) for u in linked.uniforms]
    assert found == [("v", 0, 2), ("on", 8, 3), ("kept", 12, 4), ("t[0]", 16, 0)]
    assert struct.unpack("2fif2i3f", linked.defaults) == (1, 2, 1, 9, 3, 4, 0, 0, 0)
    assert linked.depth_range == 24


def test_feedback_captures_parts_of_outputs():
    linked = link(
        """struct S { int i; vec2 v[2]; }; flat out S s; out B { vec3 w; } b;
        void main() { gl_Position = vec4(1); }""",
        feedback_varyings=["s.v[1]", "gl_Position", "B.w"],
    )
    assert linked.program.captures == (
        Capture("s", 3, 2, 0, 0),
        Capture("gl_Position", 0, 4, 0, 8),
        Capture("B.w", 0, 3, 0, 24),
    )
    assert linked.program.capture_strides == (36,)


@pytest.mark.parametrize(
    ("shaders", "message"),
    [
        ({"vertex": "void f() {}"}, "the vertex shader has no main()"),
        ({"vertex": [MAIN, MAIN]}, "main() is defined in two vertex shaders"),
        ({"vertex": "void f(int); void main() { f(1); }"}, "f(int) is called, but never defined"),
        (
            {"vertex": "void g(); void f() { g(); } void g() { f(); }" + MAIN},
            "GLSL does not allow recursion: g -> f -> g",
        ),
        (
            {"vertex": "uniform int u;" + MAIN, "fragment": "uniform uint u;" + MAIN},
            "'u' is declared twice, as int and as uint",
        ),
        (
            {"vertex": ["float a[2];" + MAIN, "float a[]; void f() { a[2] = 0.0; }"]},
            "index 2 is outside 'a', which is float[2]",
        ),
        (
            {"vertex": "out vec2 uv;" + MAIN, "fragment": "in vec2 uv0; void main() { uv0; }"},
            "the fragment shader reads 'uv0', but the vertex shader has no such output; "
            "did you mean 'uv'?",
        ),
        (
            {"vertex": "out vec2 v;" + MAIN, "fragment": "in vec3 v;" + MAIN},
            "'v' is vec2 in the vertex shader, but vec3 in the fragment shader",
        ),
        (
            {"vertex": "out vec4 v[33];" + MAIN, "fragment": "in vec4 v[33]; void main() { v; }"},
            "the program needs more than the limit of 128 fragment input components",
        ),
        (
            {"vertex": "layout(location = 14) in mat3 m; void main() { m; }"},
            "'m' goes past the last attribute location, 15",
        ),
        (
            {"geometry": MAIN},
            "the geometry shader must declare its input primitive: 'layout(triangles) in;'",
        ),
        (
            {"geometry": TRIANGLES + MAIN, "feedback_varyings": ["v"]},
            "transform feedback names 'v', which is no geometry output",
        ),
        (
            {"vertex": "out int v[2];" + MAIN, "feedback_varyings": ["v", "v[1]"]},
            "transform feedback captures 'v[1]' more than once",
        ),
    ],
)
def test_link_errors(shaders, message):
    assert link(**shaders).log == f"error: {message}\n"


def test_a_shader_links_into_several_programs_independently():
    vertex = "out float a, b; void main() { a = 1.0; b = 2.0; }"
    first, other, again = (
        link(vertex, f"in float {name}; out float o; void main() {{ o = {name} * {k}; }}").program
        for name, k in (("a", 1), ("b", 1), ("a", 2))
    )
    assert first.vertex == again.vertex != other.vertex


def test_a_warm_start_does_not_import_the_compiler(tmp_path):
    script = (
        "import sys; from rasterpipe import glsl;"
        "linked = glsl.link([glsl.compile_shader('vertex', '#version 330\\nvoid main() {}')]);"
        "print(linked.ok, 'rasterpipe.glsl.parse' in sys.modules)"
    )
    environment = os.environ | {"RASTERPIPE_CACHE_DIR": str(tmp_path / "cache")}
    runs = [subprocess.check_output([sys.executable, "-c", script], env=environment) for _ in "12"]
    assert [run.split() for run in runs] == [[b"True", b"True"], [b"True", b"False"]]
