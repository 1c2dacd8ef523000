"""From vertices to covered pixels: primitives, indices, attributes, clipping and polygon state."""

import numpy as np
import pytest

from rasterpipe.gl import enums as GL
from tests.gl.stage import GREEN, RED, Stage, as_bytes, assert_alike, rectangle, scatter

MODES = """
    POINTS LINES LINE_STRIP LINE_LOOP TRIANGLES TRIANGLE_STRIP TRIANGLE_FAN LINES_ADJACENCY
    LINE_STRIP_ADJACENCY TRIANGLES_ADJACENCY TRIANGLE_STRIP_ADJACENCY
"""
FLAT = {
    "vertex": """in vec4 position; in vec4 colour; flat out vec4 shade;
        void main() { gl_Position = position; shade = colour; }""",
    "fragment": "flat in vec4 shade; out vec4 result; void main() { result = shade; }",
}
IDS = """in vec4 position; out vec3 ids;
    void main() { ids = vec3(position.x, gl_VertexID, gl_InstanceID); }"""


@pytest.mark.parametrize("mode", MODES.split())
def test_each_primitive_mode_with_either_provoking_vertex(ctx, reference, mode):
    def draw(ctx):
        stage, pictures = Stage(ctx, 64), []
        stage.use(**FLAT)
        for convention in (GL.LAST_VERTEX_CONVENTION, GL.FIRST_VERTEX_CONVENTION):
            stage.gl.ProvokingVertex(convention)
            stage.clear()
            stage.draw(*scatter(13), getattr(GL, mode))
            pictures.append(stage.pixels())
        return pictures

    assert_alike(draw(ctx), reference(draw))


@pytest.mark.parametrize("mode", ["LINE_LOOP", "TRIANGLES", "TRIANGLE_STRIP", "TRIANGLE_FAN"])
def test_primitive_restart_with_each_index_size(ctx, reference, mode):
    def draw(ctx):
        stage, pictures = Stage(ctx, 64), []
        stage.use(**FLAT)
        stage.load(*scatter(16))
        stage.gl.PrimitiveRestartIndex(9)
        for dtype, type in (
            ("u1", GL.UNSIGNED_BYTE),
            ("u2", GL.UNSIGNED_SHORT),
            ("u4", GL.UNSIGNED_INT),
        ):
            indices = np.array([7, 9, 0, 1, 2, 3, 9, 9, 4, 9, 5, 6, 7, 8, 10, 11, 12, 9], dtype)
            stage.buffer(GL.ELEMENT_ARRAY_BUFFER, indices)
            stage.clear()
            stage.gl.DrawElementsBaseVertex(getattr(GL, mode), 17, type, indices.itemsize, 2)
            pictures.append(stage.pixels())
        return pictures

    assert_alike(draw(ctx), reference(draw))


def test_the_fixed_restart_index_is_the_largest_of_its_type(ctx):
    stage = Stage(ctx)
    stage.use(IDS, None, captured=["ids"])
    stage.load(np.zeros((256, 1)))
    stage.buffer(GL.ELEMENT_ARRAY_BUFFER, np.array([0, 1, 255, 2, 3], "u1"))
    stage.gl.Enable(GL.PRIMITIVE_RESTART_FIXED_INDEX)
    found = stage.capture(
        lambda: stage.gl.DrawElements(GL.LINE_STRIP, 5, GL.UNSIGNED_BYTE, None), 15, GL.LINES
    )
    assert found[1::3].tolist() == [0, 1, 2, 3, -1]


def numbers(*values, dtype="i4"):
    return np.array(values, dtype)


SHORT = GL.UNSIGNED_SHORT
CALLS = {  # The indices are 5, 4, 3, 2, 1, 0.
    "DrawArrays": ((2, 2), [2, 3]),
    "DrawArraysInstanced": ((1, 2, 2), [1, 2, 1, 2]),
    "MultiDrawArrays": ((numbers(4, 0, 1), numbers(2, 0, 1), 3), [4, 5, 1]),
    "DrawElements": ((2, SHORT, 2), [4, 3]),
    "DrawRangeElements": ((3, 5, 3, SHORT, 0), [5, 4, 3]),
    "DrawElementsInstanced": ((1, SHORT, 4, 3), [3, 3, 3]),
    "DrawElementsBaseVertex": ((2, SHORT, 0, -3), [2, 1]),
    "DrawRangeElementsBaseVertex": ((0, 1, 2, SHORT, 8, 6), [7, 6]),
    "DrawElementsInstancedBaseVertex": ((2, SHORT, 8, 2, 1), [2, 1, 2, 1]),
    "MultiDrawElements": ((numbers(1, 2), SHORT, numbers(10, 0, dtype="u8"), 2), [0, 5, 4]),
    "MultiDrawElementsBaseVertex": (
        (numbers(1, 2), SHORT, numbers(10, 0, dtype="u8"), 2, numbers(7, -1)),
        [7, 4, 3],
    ),
}


@pytest.mark.parametrize("call", CALLS)
def test_each_draw_call_fetches_the_right_vertices(ctx, call):
    stage, (arguments, vertices) = Stage(ctx), CALLS[call]
    stage.use(IDS, None, captured=["ids"])
    stage.load(np.arange(8)[:, None] * 10)
    stage.buffer(GL.ELEMENT_ARRAY_BUFFER, np.arange(6, dtype="u2")[::-1])
    found = stage.capture(lambda: getattr(stage.gl, call)(GL.POINTS, *arguments), 18).reshape(6, 3)
    instances = [vertices[:i].count(vertex) for i, vertex in enumerate(vertices)]
    wanted = [[10 * v, v, i] for v, i in zip(vertices, instances, strict=True)]
    assert found.tolist() == wanted + [[-1] * 3] * (6 - len(wanted))


def test_divisors(ctx):
    stage = Stage(ctx)
    stage.use(fragment=None, captured=["shade"])
    stage.load(np.zeros((2, 4)), np.arange(3)[:, None])
    stage.gl.VertexAttribDivisor(1, 2)
    found = stage.capture(lambda: stage.gl.DrawArraysInstanced(GL.POINTS, 1, 1, 5), 20)
    assert found.reshape(5, 4).tolist() == [[x, 0, 0, 1] for x in (0, 0, 1, 1, 2)]


INTEGERS = ["BYTE", "UNSIGNED_BYTE", "SHORT", "UNSIGNED_SHORT", "INT", "UNSIGNED_INT"]
FORMATS = {
    "normalized": [(type, 1 + i % 4, True) for i, type in enumerate(INTEGERS)],
    "scaled": [(type, 4 - i % 4, False) for i, type in enumerate(INTEGERS)],
    "floats": [("HALF_FLOAT", 3, False), ("FLOAT", 2, True), ("DOUBLE", 3, False)],
    "packed": [("UNSIGNED_BYTE", GL.BGRA, True)]
    + [
        (sign + "INT_2_10_10_10_REV", *rest)
        for sign in ("", "UNSIGNED_")
        for rest in ((4, False), (4, True), (GL.BGRA, True))
    ],
    "integer": [(type, 1 + i % 4, None) for i, type in enumerate(INTEGERS)],
}


@pytest.mark.parametrize("group", FORMATS)
def test_attribute_formats(ctx, reference, group):
    def fetch(ctx):
        stage, formats = Stage(ctx), FORMATS[group]
        gl, count, random = stage.gl, len(formats), np.random.default_rng(3)
        stage.use(
            f"""layout(location = 0) in {"ivec4" if group == "integer" else "vec4"} inputs[{count}];
            out vec4 values[{count}];
            void main() {{ for (int i = 0; i < {count}; i++) values[i] = vec4(inputs[i]); }}""",
            None,
            captured=["values"],
        )
        gl.BindVertexArray(gl.gen("VertexArrays"))
        for index, (type, size, normalized) in enumerate(formats):
            data = random.integers(0, 256, 1024, "u1")
            if floats := {"HALF_FLOAT": "f2", "FLOAT": "f4", "DOUBLE": "f8"}.get(type):
                data = random.normal(0, 99, 512).astype(floats)
            stage.buffer(GL.ARRAY_BUFFER, data)
            place = 40 * (index % 2), 8 * index
            if normalized is None:
                gl.VertexAttribIPointer(index, size, getattr(GL, type), *place)
            else:
                gl.VertexAttribPointer(index, size, getattr(GL, type), normalized, *place)
            gl.EnableVertexAttribArray(index)
        return stage.capture(lambda: gl.DrawArrays(GL.POINTS, 0, 19), 19 * 4 * count)

    # llvmpipe keeps only 23 bits of a normalised 32-bit integer.
    np.testing.assert_allclose(fetch(ctx), reference(fetch), rtol=0, atol=2**-22)


def test_a_disabled_integer_attribute_reads_its_current_value(ctx):
    stage = Stage(ctx)
    source = "in ivec4 colour; out vec4 shade; void main() { shade = vec4(colour); }"
    stage.use(source, None, captured=["shade"])
    stage.load(np.zeros((1, 4)))
    stage.gl.VertexAttribI4i(1, -7, 8, 9, 10)
    assert stage.capture(lambda: stage.gl.DrawArrays(GL.POINTS, 0, 1), 4).tolist() == [-7, 8, 9, 10]


@pytest.mark.parametrize("origin", [GL.UPPER_LEFT, GL.LOWER_LEFT])
def test_point_sizes_and_coordinates(ctx, reference, origin):
    def draw(ctx):
        stage = Stage(ctx, 64)
        stage.use(
            """in vec4 position; in vec4 colour;
            void main() { gl_Position = position; gl_PointSize = 9 * colour.r; }""",
            "out vec4 result; void main() { result = vec4(gl_PointCoord, 1, 1); }",
        )
        stage.gl.PointParameteri(GL.POINT_SPRITE_COORD_ORIGIN, origin)
        stage.gl.PointSize(4.5)
        stage.draw(*scatter(12, 1, 0.8), GL.POINTS)
        stage.gl.Enable(GL.PROGRAM_POINT_SIZE)
        stage.draw(*scatter(30, 2, 0.8), GL.POINTS)
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


@pytest.mark.parametrize("width", [1, 2, 3.4])
def test_line_widths(ctx, reference, width):
    def draw(ctx):
        stage = Stage(ctx, 64)
        stage.gl.LineWidth(width)
        stage.draw(*scatter(24, reach=0.9), GL.LINES)
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


@pytest.mark.parametrize("mode", ["POINT", "LINE", "FILL"])
def test_polygon_modes_with_culling_and_offset(ctx, reference, mode):
    def draw(ctx):
        stage = Stage(ctx, 64)
        gl = stage.gl
        for switch in (GL.CULL_FACE, GL.DEPTH_TEST, getattr(GL, "POLYGON_OFFSET_" + mode)):
            gl.Enable(switch)
        gl.PolygonMode(GL.FRONT_AND_BACK, getattr(GL, mode))
        gl.PolygonOffset(0.5, 3000)
        stage.draw(*scatter(24, reach=0.8))
        return stage.pixels(), stage.depth()[..., None]

    (colour, depth), (their_colour, their_depth) = draw(ctx), reference(draw)
    assert_alike(colour, their_colour, levels=1)
    assert_alike(depth, their_depth, levels=1e-5)


@pytest.mark.parametrize("front", [GL.CCW, GL.CW])
@pytest.mark.parametrize("culled", [GL.FRONT, GL.BACK, GL.FRONT_AND_BACK])
def test_culling(ctx, front, culled):
    stage = Stage(ctx)
    stage.gl.Enable(GL.CULL_FACE)
    stage.gl.FrontFace(front)
    stage.gl.CullFace(culled)
    stage.draw(rectangle(), GREEN)
    survives = culled == (GL.BACK if front == GL.CCW else GL.FRONT)
    assert stage.colours() == [as_bytes(GREEN) if survives else [0] * 4]


def test_clip_distances_count_only_while_enabled(ctx):
    stage = Stage(ctx)
    stage.use(
        """in vec4 position; out vec4 shade; out float gl_ClipDistance[3];
        void main() {
            gl_Position = position; shade = vec4(1);
            gl_ClipDistance = float[3](position.x, -1.0, position.y - 0.5);
        }"""
    )
    stage.gl.Enable(GL.CLIP_DISTANCE0)
    stage.gl.Enable(GL.CLIP_DISTANCE2)
    stage.draw(rectangle())
    wanted = np.zeros((32, 32, 4))
    wanted[24:, 16:] = 255
    assert_alike(stage.pixels(), wanted)


@pytest.mark.parametrize("mode", [GL.LINES, GL.TRIANGLES])
def test_clipping_to_the_frustum(ctx, reference, mode):
    def draw(ctx):
        stage, (positions, colours) = Stage(ctx, 64), scatter(24, 5, 2)
        positions[:, 3] = np.random.default_rng(5).uniform(-0.3, 2, 24)
        stage.draw(positions, colours, mode)
        return stage.pixels()

    assert_alike(draw(ctx), reference(draw), levels=1)


def test_depth_clamp_keeps_what_the_near_and_far_planes_would_cut(ctx):
    stage, slope = Stage(ctx), rectangle()
    slope[:, 2] = 2 * slope[:, 0]
    stage.gl.Enable(GL.DEPTH_TEST)
    stage.gl.DepthRange(0.25, 0.75)
    stage.draw(slope)
    assert stage.pixels()[0, :, 0].tolist() == [0] * 8 + [255] * 16 + [0] * 8
    stage.gl.Enable(GL.DEPTH_CLAMP)
    stage.draw(slope)
    wanted = np.clip((np.arange(32) + 0.5) / 32, 0.25, 0.75)
    np.testing.assert_allclose(stage.depth()[5], wanted, atol=1e-6)


def test_clip_control(ctx, reference):
    def draw(ctx):
        stage = Stage(ctx, 64)
        stage.gl.ClipControl(GL.UPPER_LEFT, GL.ZERO_TO_ONE)
        stage.gl.Enable(GL.DEPTH_TEST)
        stage.gl.Enable(GL.CULL_FACE)
        stage.draw(*scatter(30))
        return np.dstack([stage.pixels(), stage.depth() * 1e5])

    assert_alike(draw(ctx), reference(draw), levels=1)


def test_viewport_and_scissor(ctx):
    stage = Stage(ctx)
    stage.gl.Viewport(-4, 6, 20, 100)
    stage.gl.Scissor(3, -9, 99, 20)
    stage.gl.Enable(GL.SCISSOR_TEST)
    stage.draw(rectangle(-3, -3, 3, 3), RED)
    wanted = np.zeros((32, 32, 4))
    wanted[6:11, 3:16] = as_bytes(RED)
    assert_alike(stage.pixels(), wanted)


def test_shaders_see_the_depth_range(ctx):
    stage = Stage(ctx)
    source = """out vec3 r;
        void main() { r = vec3(gl_DepthRange.near, gl_DepthRange.far, gl_DepthRange.diff); }"""
    stage.use(source, None, captured=["r"])
    stage.load(np.zeros((1, 4)))

    def draw():
        for near in (0.25, 1, 0.25):
            stage.gl.DepthRange(near, 0.5)
            stage.gl.DrawArrays(GL.POINTS, 0, 1)

    assert stage.capture(draw, 9).tolist() == [0.25, 0.5, 0.25, 1, 0.5, -0.5, 0.25, 0.5, 0.25]
