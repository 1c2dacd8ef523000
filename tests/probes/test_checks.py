import moderngl
import numpy as np
import pytest

from rasterpipe.debugging.checks import Checker
from rasterpipe.debugging.session import observing

NAN, INFINITY = float("nan"), float("inf")
WHITE = "\nvoid main() { color = vec4(1); }"


@pytest.fixture
def check(canvas):
    def run(*arguments, **options):
        with observing(checker := Checker(), canvas.ctx):
            run.picture = canvas.draw(*arguments, **options)
        return checker.findings

    return run


def brief(findings):
    return [(each.line, each.message, each.count, each.pixel) for each in findings]


def test_nan_is_reported_where_it_is_made_and_not_where_it_is_used(check, canvas):
    source = """
void main() { vec2 p = floor(gl_FragCoord.xy);
  vec3 n = normalize(vec3(p.x - 2.0, 0, 0));
  vec2 q = vec2(n.x, 1) / vec2(1, p.y);
  color = vec4(n * 2.0 + dFdx(p.y < 2.0 ? n : vec3(0)), q.y + 1.0); }"""
    findings = check(source)
    assert brief(findings) == [
        (4, "normalize() makes NaN from finite operands", 4, (2, 0)),
        (5, "'/' makes infinity from finite operands", 4, (0, 3)),
    ]
    assert str(findings[0]).startswith(
        "fragment shader:4:12: normalize() makes NaN from finite operands\n"
        "    vec3 n = normalize(vec3(p.x - 2.0, 0, 0));\n"
        "    4 fragments, first at pixel 2,0 in draw 1"
    )
    assert check.picture.tobytes() == canvas.draw(source).tobytes()


def test_a_helper_lanes_nan_counts_once_a_derivative_brings_it_in(check):
    source = "\nvoid main() { color = vec4(dFdx(sqrt(3.0 - gl_FragCoord.x))); }"
    message = "dFdx() makes NaN from the neighbouring pixels' values"
    assert brief(check(source, (3, 1))) == [(3, message, 1, (2, 0))]


def test_uniforms_texels_and_constants_can_bring_them(check, canvas):
    texture = canvas.ctx.texture((1, 1), 1, np.float32(INFINITY).tobytes(), dtype="f4")
    texture.filter = moderngl.NEAREST, moderngl.NEAREST
    texture.use(0)
    source = """
uniform float a[2], b[2]; uniform sampler2D tex;
const float NONE = 0.0 / 0.0;
void main() { int i = int(gl_FragCoord.z);
  color = vec4(a[1] + a[1], b[i], texture(tex, vec2(0)).x, NONE) * 2.0; }"""
    assert [each.message for each in check(source, a=[0, NAN], b=[0, NAN])] == [
        "the uniform 'a' brings NaN",
        "texture() brings infinity from 'tex'",
        "a constant brings NaN",
    ]


def test_lanes_and_sides_that_do_not_count_raise_no_alarm(check):
    source = """
uniform float a[3];
struct Hit { float t; vec3 normal; };
Hit miss() { Hit hit; hit.t = -1.0; return hit; }
bool find(float x, out float t) { if (x < 1.0) return false; t = x; return true; }
void fill(inout vec2 v) { v = vec2(1); }
void main() { int i = int(gl_FragCoord.x); float x = float(i), t, sum = a[i];
  if (x > 0.0) sum += 1.0 / x;
  sum += x == 0.0 ? 0.0 : log(x);
  if (i > 0 && a[i - 1] > 0.0 || i == 2 || a[i + 1] > 0.0) sum++;
  if (find(x, t)) sum += t;
  Hit hit = miss(); vec2 v; fill(v);
  for (int k = 0; k < 9; k++) { if (k > i) break; sum += a[k]; }
  if (i == 1) discard;
  color = vec4(sum / (x - 1.0), 1.0 / (x - 3.0), hit.t, v.x); }"""
    assert check(source, (3, 3)) == []  # The fourth column is of helpers.


def test_indices_out_of_range(check):
    source = """
uniform float a[3]; uniform mat2 m;
void main() { int i = int(gl_FragCoord.x); vec3 v = vec3(0);
  v[i - 1] = a[i];
  color = vec4(v, m[i].x); }"""
    assert brief(check(source)) == [
        (5, "index -1 is outside 'v', which is vec3", 4, (0, 0)),
        (5, "index 3 is outside 'a', which is float[3]", 4, (3, 0)),
        (6, "index 2 is outside 'm', which is mat2", 8, (2, 0)),
    ]


def test_texels_out_of_range(check, canvas):
    canvas.ctx.texture((4, 2), 4).use(1)
    source = """
uniform sampler2D tex;
void main() { ivec2 p = ivec2(gl_FragCoord.xy);
  color = texelFetch(tex, p, 0);
  color += texelFetchOffset(tex, ivec2(p.x, 0), 0, ivec2(-1, 0));
  color += texelFetch(tex, ivec2(0), p.x / 3); }"""
    assert brief(check(source, tex=1)) == [
        (5, "texel (0, 3) is outside 'tex', whose size is 4x2", 8, (0, 0)),
        (6, "texel (-1, 0) is outside 'tex', whose size is 4x2", 4, (0, 0)),
        (7, "texelFetch() asks for level 1 of 'tex', which has 1", 4, (3, 0)),
    ]


def test_layers_and_samples_out_of_range(check, canvas):
    canvas.ctx.texture_array((4, 4, 2), 4).use(1)
    canvas.ctx.texture((4, 4), 4, samples=4).use(2)
    source = """
uniform sampler2DArray ta; uniform sampler2DMS tb;
void main() { ivec2 p = ivec2(gl_FragCoord.xy);
  color = texelFetch(ta, p.yyx, 0) + texelFetch(tb, p, p.x + 1); }"""
    assert brief(check(source, ta=1, tb=2)) == [
        (5, "texel (3, 3, 2) is outside 'ta', whose size is 4x4x2", 8, (2, 0)),
        (5, "texelFetch() asks for sample 4 of 'tb', which has 4", 4, (3, 0)),
    ]


def test_reads_before_setting_by_component_and_lane(check):
    source = """
struct Pair { float a, b; };
void maybe(bool does, out float x) { if (does) x = 1.0; }
float some(int i) { if (i > 0) return 1.0; }
void main() { int i = int(gl_FragCoord.x); vec3 v; v.x = 1.0; if (i > 0) v.y = 1.0;
  color.xy = v.yx;
  float x = 0.0; maybe(i < 3, x); color.x += x;
  Pair p; p.a = 1.0; Pair q = p; color.x += q.a + q.b;
  float big[400]; for (int k = 0; k < 2; k++) big[k] = 1.0; color.x += big[i];
  color.z = some(i);
  if (i < 3) return;
  color.w = 1.0; }"""
    assert brief(check(source)) == [
        (2, "the output 'color.w' is not set when the shader ends", 12, (0, 0)),
        (7, "'v.y' is read before it is set", 4, (0, 0)),
        (8, "'x' is read before it is set", 4, (3, 0)),
        (9, "'q.b' is read before it is set", 16, (0, 0)),
        (10, "'big[i]' is read before it is set", 8, (2, 0)),
        (11, "the result of some() is read, but was not set", 4, (0, 0)),
    ]


def test_incomplete_textures_are_named_with_the_reason(check, canvas):
    integers = canvas.ctx.texture((2, 2), 4, dtype="u1")
    integers.filter = moderngl.LINEAR, moderngl.LINEAR
    integers.use(1)
    flat = canvas.ctx.texture((2, 2), 4)
    flat.filter = moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR
    flat.use(2)
    source = """
uniform usampler2D tu; uniform sampler2D tex[3];
void main() { color = vec4(texture(tu, vec2(0)));
  color += texture(tex[1], vec2(0));
  color += texelFetch(tex[2], ivec2(5), 0);
  if (color.x > 5.0) color = texture(tex[0], vec2(0)); }"""
    assert [each.message for each in check(source, tu=1, tex=[3, 2, 4])] == [
        f"texture() uses 'tu', but texture {integers.glo} on unit 1 is incomplete: "
        "it holds integers, so its filters must be GL_NEAREST",
        f"texture() uses 'tex[1]', but texture {flat.glo} on unit 2 is incomplete: "
        "GL_LINEAR_MIPMAP_LINEAR needs mipmaps, and it lacks a full chain of them",
        "texelFetch() uses 'tex[2]', but no GL_TEXTURE_2D is bound to unit 4",
    ]


POSITIONS = "#version 330\nin vec2 p;\nvoid main() { gl_Position = vec4(p, 0, 1); }"


def test_only_vertices_that_are_drawn_count(check, canvas):
    points = canvas.ctx.buffer(np.float32([[0, 0], [NAN, 0], [1, 0], [0, INFINITY]]))
    indices = canvas.ctx.buffer(np.uint32([0, 2, 3, 0, 2, 4]))
    content = [(points, "2f", "p")]
    findings = check(WHITE, vertex=POSITIONS, content=content, index_buffer=indices, vertices=6)
    assert [(each.line, each.message, each.count, each.vertex) for each in findings] == [
        (2, "the input 'p' brings infinity", 1, 3),
        (2, "the input 'p' is read from past the end of its buffer", 1, 4),
    ]


def test_a_geometry_shader_must_set_its_outputs_for_each_vertex(check):
    geometry = """#version 330
layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
out float shade;
void main() { shade = sqrt(float(-gl_PrimitiveIDIn));
  for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }"""
    fragment = "\nin float shade; void main() { color = vec4(shade); }"
    findings = check(fragment, geometry=geometry, vertices=6)
    assert [(each.line, each.message, each.count, each.primitive) for each in findings] == [
        (3, "the output 'shade' is not set at EmitVertex()", 2, 0),
        (4, "sqrt() makes NaN from finite operands", 1, 1),
    ]


def test_checkers_nest(canvas):
    with observing(outer := Checker()), observing(inner := Checker(), canvas.ctx):
        for _ in range(2):
            canvas.draw("\nvoid main() { color = vec4(normalize(vec3(0)), 1); }")
    assert [each.count for each in outer.findings + inner.findings] == [32, 32]
