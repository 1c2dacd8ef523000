"""Geometry shaders and transform feedback."""

from functools import partial

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.stage import GREEN, Stage, assert_alike, rectangle, scatter

NUMBERED = "out float id; void main() { id = gl_VertexID; gl_Position = vec4(0, 0, 0, 1); }"
INPUTS = {
    "points": ["POINTS"],
    "lines": ["LINES", "LINE_STRIP", "LINE_LOOP"],
    "lines_adjacency": ["LINES_ADJACENCY", "LINE_STRIP_ADJACENCY"],
    "triangles": ["TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN"],
    "triangles_adjacency": ["TRIANGLES_ADJACENCY", "TRIANGLE_STRIP_ADJACENCY"],
}


@pytest.mark.parametrize("input", INPUTS)
def test_the_vertices_and_the_number_of_each_input_primitive(ctx, reference, input):
    def capture(ctx):
        stage, found = Stage(ctx), []
        geometry = f"""layout({input}) in; layout(points, max_vertices = 6) out;
            in float id[]; out vec2 seen;
            void main() {{
                for (int i = 0; i < id.length(); i++) {{
                    seen = vec2(id[i], gl_PrimitiveIDIn); EmitVertex();
                }}
            }}"""
        stage.use(NUMBERED, None, geometry, ["seen"])
        stage.load(np.zeros((1, 4)))
        stage.gl.Enable(GL.RASTERIZER_DISCARD)
        for mode in INPUTS[input]:
            draw = partial(stage.gl.DrawArraysInstanced, getattr(GL, mode), 1, 13, 2)
            found.append(stage.capture(draw, 140).tolist())
        return found

    assert capture(ctx) == reference(capture)


@pytest.mark.parametrize("output", ["points", "line_strip", "triangle_strip"])
def test_strips_of_varying_length_are_drawn_in_order(ctx, reference, output):
    def draw(ctx):
        stage = Stage(ctx, 64)
        stage.use(
            geometry=f"""layout(points) in; layout({output}, max_vertices = 7) out;
            in vec4 shade[]; out vec4 tint;
            void main() {{
                for (int i = 0; i < gl_PrimitiveIDIn % 8; i++) {{
                    gl_Position = gl_in[0].gl_Position + vec4(i / 2, i % 2, 0, 0) * 0.13;
                    gl_PrimitiveID = 5 * gl_PrimitiveIDIn;
                    tint = shade[0] + 0.05 * i;
                    EmitVertex();
                    if (i == 3) EndPrimitive();
                }}
            }}""",
            fragment="""in vec4 tint; out vec4 result;
            void main() { result = vec4(tint.rgb, gl_PrimitiveID / 255.0); }""",
        )
        stage.draw(*scatter(50, reach=0.55), GL.POINTS)
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


def test_layered_rendering(ctx):
    stage, array = Stage(ctx, 8), ctx.texture_array((8, 8, 3), 4, bytes(8 * 8 * 3 * 4))
    stage.gl.BindFramebuffer(GL.FRAMEBUFFER, stage.gl.gen("Framebuffers"))
    stage.gl.FramebufferTexture(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, array.glo, 0)
    stage.use(
        "in vec4 position; void main() { gl_Position = position; }",
        geometry="""layout(triangles) in; layout(triangle_strip, max_vertices = 6) out;
        out vec4 shade;
        void main() {
            for (int i = 0; i < 6; i++) {
                gl_Layer = i / 3 * 2; shade = vec4(i / 3 + 1) / 255;
                gl_Position = gl_in[i % 3].gl_Position;
                EmitVertex();
                if (i == 2) EndPrimitive();
            }
        }""",
    )
    stage.draw(rectangle())
    assert [set(layer) for layer in np.frombuffer(array.read(), "u1").reshape(3, -1)] == [
        {1},
        {0},
        {2},
    ]


@pytest.mark.parametrize(
    ("mode", "captured", "order"),
    [
        (GL.LINE_LOOP, GL.LINES, [0, 1, 1, 2, 2, 3, 3, 0]),
        (GL.TRIANGLE_STRIP, GL.TRIANGLES, [0, 1, 2, 2, 1, 3, -1, -1]),
        (GL.TRIANGLE_FAN, GL.TRIANGLES, [0, 1, 2, 0, 2, 3, -1, -1]),
    ],
)
def test_feedback_writes_separate_primitives(ctx, mode, captured, order):
    stage = Stage(ctx)
    stage.use(NUMBERED, None, captured=["id"])
    stage.load(np.zeros((1, 4)))
    assert stage.capture(lambda: stage.gl.DrawArrays(mode, 0, 4), 8, captured).tolist() == order


def test_feedback_into_ranges_of_separate_buffers_stops_when_one_is_full(ctx):
    stage = Stage(ctx)
    gl, target = stage.gl, GL.TRANSFORM_FEEDBACK_BUFFER
    source = """flat out int n; out float x[3];
        void main() { n = gl_VertexID; x = float[3](0, n * 2, 0); }"""
    stage.use(source, None, captured=["n", "x[1]"], separate=True)
    stage.load(np.zeros((1, 4)))
    names = [stage.buffer(target, np.full(8, -1, dtype)) for dtype in ("i4", "f4")]
    gl.BindBufferBase(target, 0, names[0])
    gl.BindBufferRange(target, 1, names[1], 8, 20)

    def draw():
        gl.BeginTransformFeedback(GL.LINES)
        gl.DrawArrays(GL.LINES, 1, 2)
        gl.DrawArrays(GL.LINES, 5, 6)
        gl.EndTransformFeedback()

    assert stage.count(GL.TRANSFORM_FEEDBACK_PRIMITIVES_WRITTEN, draw) == 2
    assert stage.contents(target).tolist() == [-1, -1, 2, 4, 10, 12, -1, -1]
    gl.BindBuffer(target, names[0])
    assert stage.contents(target, "i4").tolist() == [1, 2, 5, 6, -1, -1, -1, -1]


def test_captured_vertices_feed_the_next_draw(ctx):
    source = "#version 330\nin float x; out float y; void main() { y = 2 * x + 1; }"
    program = ctx.program(vertex_shader=source, varyings=["y"])
    buffers = [ctx.buffer(np.arange(5000, dtype="f4")), ctx.buffer(reserve=20000)]
    arrays = [ctx.vertex_array(program, [(buffer, "f", "x")]) for buffer in buffers]
    for step in range(4):  # With no framebuffer at all.
        arrays[step % 2].transform(buffers[1 - step % 2])
    assert np.array_equal(np.frombuffer(buffers[0].read(), "f4"), np.arange(5000) * 16 + 15)
    assert ctx.error == "GL_NO_ERROR"


def test_rasterizer_discard_stops_pixels_but_not_primitives(ctx):
    stage = Stage(ctx)
    stage.gl.Enable(GL.RASTERIZER_DISCARD)
    assert stage.count(GL.PRIMITIVES_GENERATED, lambda: stage.draw(rectangle(), GREEN)) == 2
    assert stage.colours() == [[0] * 4]
