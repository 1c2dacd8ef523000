import numpy as np

from rasterpipe import glsl
from rasterpipe.debugging.session import Observer, observing
from rasterpipe.debugging.sources import Sources
from rasterpipe.debugging.trace import Trace
from rasterpipe.gl.executable import Executable, Request
from rasterpipe.shader import ir
from rasterpipe.shader.probes.base import subjects


class Tracer(Observer):
    """On a target of one pixel, the draw itself has the one lane that a trace needs."""

    def __init__(self, limit=1000):
        self.trace = Trace(limit)

    def before(self, draw):
        draw.probe, draw.log = "trace", self.trace.address

    def after(self, draw):
        self.run = self.trace.read(draw)


def traced(canvas, fragment, limit=1000, **uniforms):
    with observing(tracer := Tracer(limit), canvas.ctx):
        picture = canvas.draw(fragment, (1, 1), **uniforms)
    return tracer.run, picture


def steps(run):
    return [(step.line, step.name, step.value) for step in run.steps]


BRANCHING = """
uniform float weights[4]; uniform vec2 unused; uniform int n;
struct Hit { float t; bool found; };
float twice(float x, out Hit hit) { hit = Hit(x, x > 1.0);
  if (x > 1.0) return 2.0 * x;
  return -x; }
void main() {
  Hit hit; float sums[3];
  for (int i = 0; i < n; i++)
    sums[i] = twice(weights[i + 1] * gl_FragCoord.x, hit);
  if (gl_FragCoord.x > 1.0) sums[0] = 7.0; else color.zw = vec2(0.1, 1);
  color.xy = gl_FragCoord.y > 1.0 ? unused : vec2(sums[0], sums[1]);
}"""


def test_steps_follow_one_lane_through_loops_calls_and_branches(canvas):
    uniforms = {"weights": [9, 1, 6, 9], "n": 2}
    run, picture = traced(canvas, BRANCHING, **uniforms)
    assert steps(run) == [
        (10, "i", "0"),
        (5, "x", "0.5"),
        (5, "hit", "(0.5, false)"),
        (7, "return", ""),
        (11, "hit", "(0.5, false)"),
        (11, "twice()", "-0.5"),
        (11, "sums[0]", "-0.5"),
        (10, "i", "1"),
        (5, "x", "3.0"),
        (5, "hit", "(3.0, true)"),
        (6, "return", ""),
        (11, "hit", "(3.0, true)"),
        (11, "twice()", "6.0"),
        (11, "sums[1]", "6.0"),
        (10, "i", "2"),
        (12, "color.zw", "(0.1, 1.0)"),
        (13, "color.xy", "(-0.5, 6.0)"),
    ]
    assert [(each.name, each.value) for each in run.inputs + run.uniforms] == [
        ("gl_FragCoord", "(0.5, 0.5, 0.5, 1.0)"),
        ("weights[1]", "1.0"),
        ("weights[2]", "6.0"),
        ("n", "2"),
    ]
    assert run.outputs[0].numbers == picture[0, 0].tolist()
    assert picture.tobytes() == canvas.draw(BRANCHING, (1, 1), **uniforms).tobytes()


def test_a_long_run_keeps_its_start_and_its_end(canvas):
    source = "\nuniform int n; void main() { int i = 0; while (i < n) i++; color = vec4(i); }"
    run, _ = traced(canvas, source, limit=6, n=100)
    assert [step.numbers[0] for step in run.steps] == [0, 1, 2, 99, 100, 100]
    assert (run.omitted, run.gap) == (96, 3)
    assert "... 96 steps are left out here ..." in run.lines()


def test_nothing_follows_a_discard(canvas):
    source = """
uniform sampler2D tex;
void main() { float a = texture(tex, vec2(0)).a;
  if (a > 0.5) discard;
  color = vec4(a); }"""
    run, _ = traced(canvas, source, tex=3)
    assert run.lines()[-2:] == ["fragment shader:5: if (a > 0.5) discard;", "    discarded"]
    assert "uniform tex = texture unit 3" in run.lines()


def test_line_directives_renumber_steps_and_keep_their_text(canvas):
    source = """
#line 7 2
float f(float p) { return p; }
#line 7 2
void main() {
  color = vec4(f(1.0)); }"""
    run, _ = traced(canvas, source)
    assert [(step.file, step.line, step.text) for step in (run.steps[0], run.steps[-1])] == [
        ("fragment shader, source 2", 7, "float f(float p) { return p; }"),
        ("fragment shader, source 2", 8, "color = vec4(f(1.0)); }"),
    ]


def test_steps_tell_apart_the_shaders_of_a_stage():
    texts = [
        "#version 330\nvec4 f();    out vec4 c; void main() {\nvec4 a = f(); c = a; }",
        "#version 330\nvec4 f() {\nvec4 b = vec4(1); return b; }",
    ]
    request = Request(tuple(glsl.compile_shader("fragment", text) for text in texts))
    executable = Executable(request.link(), request)
    sources = Sources(executable, "fragment")
    files = {
        part.variable.name: sources.locate(part.span, function).file
        for part, function in subjects(executable.program.fragment.module()).items()
        if isinstance(part, ir.Declare)
    }
    assert files == {"a": "fragment shader 1", "b": "fragment shader 2"}


def test_cost_counts_what_each_pixel_itself_runs(canvas):
    log = np.zeros((2, 4, 2), np.uint32)

    class Counter(Observer):
        def before(self, draw):
            draw.probe, draw.log = "cost", log.ctypes.data

    source = """
void main() { color = vec4(0); for (int i = 0; i < int(gl_FragCoord.x); i++) color += 1.0; }"""
    with observing(Counter(), canvas.ctx):
        canvas.draw(source, (4, 2))
    assert (log[..., 0] == 1).all()
    (step,) = set(np.diff(log[..., 1].astype(int)).flat)
    assert step > 0
