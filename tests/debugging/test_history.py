"""The history of a pixel, for a program's own moderngl calls."""

import inspect
import json

import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe.device.queue import Queue
from rasterpipe.gl import enums as GL
from tests.gl.compat import scripts
from tests.gl.compat.scripts import play
from tests.gl.raw import Raw

VERTEX = """#version 330
in vec3 position;
out vec2 at;
uniform float lift;
void main() {
    at = position.xy;
    gl_Position = vec4(position.xy, position.z - 0.001 * gl_InstanceID, 1);
    gl_ClipDistance[0] = position.y + lift;
}"""
FLAT = """#version 330
uniform vec4 tint;
out vec4 color;
void main() {
    if (tint.a < 0.0) discard;
    color = tint;
}"""
PLAIN = "#version 330\nuniform vec4 tint;\nout vec4 color;\nvoid main() { color = tint; }"
RED, GREEN = (1, 0, 0, 1), (0, 1, 0, 1)
PIXEL = 5, 3


def whole(z):
    return [(-1, -1, z), (3, -1, z), (-1, 3, z)]


def canvas(ctx, samples=0, size=(16, 8)):
    color = ctx.renderbuffer(size, samples=samples)
    framebuffer = ctx.framebuffer([color], ctx.depth_renderbuffer(size, samples=samples))
    framebuffer.use()
    framebuffer.clear()
    return framebuffer


def draw(ctx, corners, tint=RED, fragment=PLAIN, geometry=None, **arguments):
    program = ctx.program(VERTEX, fragment, geometry)
    if program.get("tint", None):
        program["tint"] = tint
    buffer = ctx.buffer(np.array(corners, "f4"))
    ctx.vertex_array(program, [(buffer, "3f", "position")]).render(**arguments)


def pixel_of(framebuffer, pixel=PIXEL):
    viewport = pixel[0], framebuffer.height - 1 - pixel[1], 1, 1
    return tuple(framebuffer.read(viewport, components=4))


def fates(report):
    return [(each.primitive, each.rejected_by) for each in report.fragments]


def assert_adds_up(report):
    """Drawing the primitives one by one, with probes, ends where each real draw did."""
    for event in report.events:
        if event.kind == "draw":
            texels = list(event.before)
            for sample in [each for fragment in event.fragments for each in fragment.samples]:
                assert sample.before == texels[sample.number]
                texels[sample.number] = sample.after
            assert texels == event.after


def test_the_depth_test_is_named_with_both_values(ctx):
    framebuffer = canvas(ctx)
    ctx.enable(moderngl.DEPTH_TEST)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, whole(0.5) + whole(-0.5) + whole(0), GREEN)
    assert fates(report) == [(0, None), (1, None), (2, "depth test")]
    (lost,) = report.fragments[2].samples
    assert (lost.depth, lost.before.depth) == pytest.approx((0.5, 0.25))
    assert "is not < the stored 0.25" in str(report)
    assert report.fragments[1].colors == {0: GREEN}
    assert report.events[-1].after[0].colors[0] == pixel_of(framebuffer) == (0, 255, 0, 255)
    assert_adds_up(report)


def calls(*script):
    return lambda ctx: [getattr(Raw(ctx), name)(*arguments) for name, *arguments in script]


def enable(name):
    return calls(("Enable", name))


@pytest.mark.parametrize(
    ("prepare", "arguments", "reason", "why"),
    [
        (enable(GL.CULL_FACE), {"corners": whole(0)[::-1]}, "culling", "back face"),
        (calls(), {"corners": whole(1.5)}, "clipping", "1.25 it is beyond the far"),
        (calls(), {"corners": whole(-2)}, "clipping", "-0.5 it is before the near"),
        (enable(GL.RASTERIZER_DISCARD), {}, "rasterizer discard", "enabled"),
        (lambda ctx: setattr(ctx, "scissor", (0, 0, 16, 4)), {}, "scissor test", "16, 4"),
        (calls(), {"fragment": FLAT, "tint": (1, 1, 1, -1)}, "discard", ""),
        (enable(GL.SAMPLE_ALPHA_TO_COVERAGE), {"tint": (1, 1, 1, 0)}, "alpha to coverage", "low"),
        (calls(("Enable", GL.SAMPLE_MASK), ("SampleMaski", 0, 0)), {}, "sample mask", "0b0"),
    ],
)
def test_each_rejection_is_named(ctx, prepare, arguments, reason, why):
    canvas(ctx, samples=4)
    prepare(ctx)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, **{"corners": whole(0)} | arguments)
    assert fates(report) == [(0, reason)]
    assert why in report.fragments[0].why
    assert report.events[0].before == report.events[0].after


@pytest.mark.parametrize(("y", "fate"), [(1, None), (6, "clipping")])
def test_clip_distances_and_rows_count_from_the_top(ctx, y, fate):
    canvas(ctx)
    ctx.enable_direct(GL.CLIP_DISTANCE0)
    with rasterpipe.debug(ctx, pixel=(5, y)) as report:
        draw(ctx, whole(0))
    assert {each.rejected_by for each in report.fragments} == {fate}


def test_the_stencil_test_sees_what_earlier_primitives_wrote(ctx):
    framebuffer = canvas(ctx)
    name = framebuffer.depth_attachment.glo
    calls(
        ("BindRenderbuffer", GL.RENDERBUFFER, name),
        ("RenderbufferStorage", GL.RENDERBUFFER, GL.DEPTH24_STENCIL8, 16, 8),
        ("FramebufferRenderbuffer", GL.FRAMEBUFFER, GL.STENCIL_ATTACHMENT, GL.RENDERBUFFER, name),
        ("Enable", GL.STENCIL_TEST),
        ("StencilFunc", GL.GREATER, 2, 255),
        ("StencilOp", GL.KEEP, GL.KEEP, GL.INCR),
    )(ctx)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, whole(0) * 3)
    assert fates(report) == [(0, None), (1, None), (2, "stencil test")]
    assert report.fragments[2].why == "the reference 2 is not > the stored 2"
    assert_adds_up(report)


def test_blending_and_instances(ctx):
    framebuffer = canvas(ctx)
    ctx.enable(moderngl.BLEND)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, [(0.5, 0.5, 0), (1, 0.5, 0), (1, 1, 0), *whole(0)], (1, 0, 0, 0.5), instances=3)
    assert [(f.primitive, f.instance) for f in report.fragments] == [(1, 0), (1, 1), (1, 2)]
    reds = [each.samples[0].after.colors[0][0] for each in report.fragments]
    assert reds == [128, 192, 224] and pixel_of(framebuffer)[0] == 224
    assert "blending add(src_alpha, one_minus_src_alpha)" in str(report)


CENTROID = """#version 330
centroid in vec2 at;
out vec4 color;
void main() { color = vec4(fract(at * 3.0), 0, 1); }"""


@pytest.mark.parametrize("pixel", [(7, 4), (8, 4), (8, 3)])
def test_samples_fare_apart_and_are_resolved(ctx, pixel):
    plain, samples = canvas(ctx), canvas(ctx, samples=4)
    ctx.enable(moderngl.DEPTH_TEST)
    with rasterpipe.debug(ctx, pixel=pixel) as report:
        draw(ctx, [(-1, -1, 0), (1, -1, 0), (1, 1, 0)])
        draw(ctx, whole(0.5), fragment=CENTROID)
        ctx.copy_framebuffer(plain, samples)
    assert_adds_up(report)
    assert report.events[-1].note.startswith(f"resolves 4 samples of pixel {pixel[0]},{pixel[1]}")
    assert report.events[-1].after[0].colors[0] == pixel_of(plain, pixel)
    if pixel != (8, 4):
        samples = [each for piece in report.events[1].fragments for each in piece.samples]
        assert {each.rejected_by for each in samples} == {None, "depth test"}


TWICE = """#version 330
layout(points) in;
layout(triangle_strip, max_vertices = 6) out;
void main() {
    for (int n = 0; n < 2; n++) {
        gl_Position = vec4(-1, -1, 0.5 * n, 1); EmitVertex();
        gl_Position = vec4(3, -1, 0.5 * n, 1); EmitVertex();
        gl_Position = vec4(-1, 3, 0.5 * n, 1); EmitVertex();
        EndPrimitive();
    }
}"""


def test_each_output_of_a_geometry_shader_is_a_fragment(ctx):
    canvas(ctx)
    ctx.enable(moderngl.DEPTH_TEST)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, [(0, 0, 0)] * 2, geometry=TWICE, mode=moderngl.POINTS)
    assert fates(report) == [(0, None), (0, "depth test"), (1, "depth test"), (1, "depth test")]


def test_points_lines_and_a_draw_with_no_fragment_shader(ctx):
    canvas(ctx)
    ctx.enable(moderngl.DEPTH_TEST)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, [(0.9, 0.9, 0), (-0.3125, 0.125, 0.5)], mode=moderngl.POINTS)
        draw(ctx, [(-1, 0.125, 0), (1, 0.125, 0)], mode=moderngl.LINES)
        draw(ctx, whole(-0.5) + whole(0), fragment=None, mode=moderngl.TRIANGLES)
    assert [each.shape for each in report.fragments] == ["point", "line", "triangle", "triangle"]
    assert fates(report)[:2] == [(1, None), (0, None)]
    assert_adds_up(report)


def test_several_targets_and_numbers_that_json_lacks(ctx):
    colors = [ctx.texture((16, 8), 2, dtype="f4"), ctx.texture((16, 8), 1, dtype="i4")]
    ctx.framebuffer(colors).use()
    source = """#version 330
        uniform vec4 tint;
        layout(location = 0) out vec2 real;
        layout(location = 1) out int whole;
        void main() { real = 1.0 / tint.xy; whole = -7; }"""
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, whole(0), fragment=source)
    assert report.events[0].after[0].colors == {0: (1.0, np.inf), 1: (-7,)}
    assert report.fragments[0].colors[1][0] == -7
    data = json.loads(json.dumps(report.data(), allow_nan=False))
    assert data["events"][0]["after"][0]["colors"] == {"0": [1.0, "inf"], "1": [-7]}


def test_calls_are_named_by_labels_and_lines(ctx):
    framebuffer = canvas(ctx)
    framebuffer.label = "main"
    program = ctx.program(VERTEX, PLAIN)
    array = ctx.vertex_array(program, [(ctx.buffer(np.float32(whole(0))), "3f", "position")])
    array.label = "wall"
    with rasterpipe.debug(pixel=PIXEL) as report, ctx.debug_scope("room"):
        line = inspect.currentframe().f_lineno
        framebuffer.clear(0, 0, 1, 1)
        array.render()
    clear, drawn = report.events
    assert clear.after[0].colors[0] == (0, 0, 255, 255) and clear.after[0].depth == 1
    assert drawn.name.startswith("room / wall at ") and drawn.framebuffer == "main"
    assert drawn.name.endswith(f"test_history.py:{line + 2}")


def test_many_primitives_are_all_kept_but_not_all_printed(ctx):
    canvas(ctx)
    ctx.enable(moderngl.DEPTH_TEST)
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, whole(0.5) * 150 + whole(0) + whole(0.5) * 149)
    assert [each.primitive for each in report.fragments] == list(range(300))
    text = str(report)
    assert "#151 triangle 150: passed" in text and "color = tint" in text
    assert "... #21 to #150: 130 rejected by depth test" in text


def test_queries_count_as_before_and_the_plain_queue_comes_back(ctx):
    canvas(ctx)
    with ctx.query(samples=True, primitives=True) as query:
        with rasterpipe.debug(ctx, pixel=PIXEL, check=True, heatmap=True):
            draw(ctx, whole(0))
        draw(ctx, whole(0))
    assert (query.samples, query.primitives) == (2 * 16 * 8, 2)
    assert type(ctx.mglo._context.context.queue) is Queue


def test_a_pixel_that_no_framebuffer_has_is_an_error(ctx):
    canvas(ctx)
    with (
        pytest.raises(rasterpipe.InputError, match=r"pixel 16,0 is outside .* 16x8"),
        rasterpipe.debug(ctx, pixel=(16, 0)),
    ):
        draw(ctx, whole(0))
    with pytest.raises(rasterpipe.InputError, match="two whole numbers"):
        rasterpipe.debug(ctx, pixel=(0.5, 1))


@pytest.mark.parametrize("kind", ["immediate", "arrays"])
def test_fixed_functions_add_up_and_draw_the_same(compatible, kind):
    script = getattr(scripts, kind)(np.random.default_rng(1), steps=4)
    other = rasterpipe.create_context(profile="compatibility")
    plain = play(other, script)
    other.release()
    rows, columns = plain[0][::-1, :, :3].any(axis=2).nonzero()
    middle = len(rows) // 2
    with rasterpipe.debug(compatible, pixel=(columns[middle], rows[middle])) as report:
        np.testing.assert_equal(play(compatible, script), plain)
    assert report.fragments
    assert_adds_up(report)


def test_a_stipple_runs_on_along_a_strip(compatible):
    strip = [("Vertex2f", x, 1 / 64) for x in (-1, -0.85, -0.75, 0)]
    script = [("Enable", GL.LINE_STIPPLE), ("LineStipple", 1, 0x3535)]
    script += [("Begin", GL.LINE_STRIP), *strip, ("End",)]
    for x in range(8, 14):
        with rasterpipe.debug(compatible, pixel=(x, 31)) as report:
            picture = play(compatible, script)[0]
        assert fates(report) == [(2, None if picture[32, x, 0] else "discard")]
        assert report.events[-1].name.startswith("before ")
    assert 0 < np.count_nonzero(picture[32, 8:14, 0]) < 6


def test_each_layer_has_its_own_pixel(ctx):
    canvas(ctx)
    layers = ctx.texture_array((16, 8, 2), 4)
    calls(
        ("FramebufferTexture", GL.FRAMEBUFFER, GL.DEPTH_ATTACHMENT, 0, 0),
        ("FramebufferTexture", GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, layers.glo, 0),
    )(ctx)
    source = TWICE.replace("EmitVertex", "gl_Layer = n; EmitVertex")
    with rasterpipe.debug(ctx, pixel=PIXEL) as report:
        draw(ctx, [(0, 0, 0)], geometry=source, mode=moderngl.POINTS)
    assert [each.layer for each in report.fragments] == [0, 1]
    assert [each.samples[0].before.colors[0] for each in report.fragments] == [(0, 0, 0, 0)] * 2


LOOP = """#version 330
out vec4 color;
void main() {
    color = vec4(0);
    for (int n = 0; n < int(gl_FragCoord.x); n++) color += 0.01;
}"""


def test_overdraw_counts_what_is_shaded_and_cost_follows_a_loop(ctx):
    canvas(ctx)
    ctx.enable(moderngl.DEPTH_TEST)
    top = [(-1, 0, 0), (3, 0, 0), (-1, 4, 0)]
    with rasterpipe.debug(ctx, heatmap=True, check=True) as report:
        draw(ctx, whole(0.5) + top + whole(0.9), fragment=LOOP)
    assert report.heatmap("overdraw").tolist() == [[2] * 16] * 4 + [[1] * 16] * 4
    cost = report.heatmap("cost")
    steps = np.diff(cost[-1])
    assert steps[0] > 0 and (steps == steps[0]).all() and (cost[0] == 2 * cost[-1]).all()
