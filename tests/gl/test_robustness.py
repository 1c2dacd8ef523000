"""Releasing memory, awkward shaders and wild geometry, through plain moderngl."""

import gc
import os
import re
from pathlib import Path

import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe.gl import enums as GL
from tests.gl.stage import GREEN, RED, Stage, as_bytes, rectangle

VERTEX = "#version 330\nin vec4 position; void main() { gl_Position = position; }"


def fill(ctx, colour, size=96):
    stage = Stage(ctx, size)
    stage.draw(rectangle(), colour)
    assert stage.colours() == [as_bytes(colour)]


def shade(ctx, fragment, dtype="f4", width=8, **uniforms):
    """Run a whole fragment shader over one row of pixels."""
    target = ctx.framebuffer(ctx.texture((width, 1), 4, dtype=dtype))
    target.use()
    program = ctx.program(vertex_shader=VERTEX, fragment_shader=fragment)
    for name, value in uniforms.items():
        program[name].value = value
    ctx.vertex_array(program, [(ctx.buffer(rectangle()), "4f", "position")]).render()
    return np.frombuffer(target.read(components=4, dtype=dtype), dtype).reshape(width, 4)


def usage():
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    counts = [len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd")]
    return np.array([pages * os.sysconf("SC_PAGE_SIZE") >> 20, *counts])


def test_released_contexts_leave_nothing_behind():
    def cycles(count):
        for _ in range(count):
            ctx = rasterpipe.create_context()
            fill(ctx, GREEN)
            ctx.texture((512, 512), 4, b"\1" * 2**20).use()
            ctx.release()
        return usage()

    before = cycles(5)
    assert (cycles(100) - before <= [15, 0, 0]).all()


def test_deleted_objects_are_freed_while_the_context_lives(ctx):
    stage = Stage(ctx)
    fragment = """uniform sampler2D image; uniform Block { vec4 tint; }; out vec4 result;
        void main() { result = texture(image, tint.xy); }"""

    def cycles(count):
        for _ in range(count):
            program = stage.use(fragment=fragment)
            texture, block = ctx.texture((512, 512), 4, b"\1" * 2**20), ctx.buffer(b"\1" * 2**20)
            texture.use()
            block.bind_to_uniform_block()
            array = stage.load(np.ones((2**16, 4)))
            stage.gl.DrawArrays(GL.TRIANGLES, 0, 3)
            stage.gl.delete("Buffers", stage.gl.get("GetIntegerv", GL.ARRAY_BUFFER_BINDING))
            stage.gl.delete("VertexArrays", array)
            stage.gl.DeleteProgram(program)
            texture.release()
            block.release()
            ctx.finish()
        return usage()

    before = cycles(5)
    assert (cycles(60) - before <= [15, 0, 0]).all()


@pytest.mark.parametrize(("outer", "inner"), [(1, 150_000), (300, 500)])
def test_loops_have_no_cap(ctx, outer, inner):
    source = """#version 330
        uniform ivec2 trips; out uvec4 result;
        void main() {
            result = uvec4(0);
            for (int i = 0; i < trips.x; i++)
                for (int j = 0; j < trips.y; j++) result += uvec4(1, j, 0, 0);
        }"""
    total = outer * inner * (inner - 1) // 2 % 2**32
    assert shade(ctx, source, "u4", trips=(outer, inner))[3].tolist() == [150_000, total, 0, 0]


def test_division_never_traps_and_spares_the_other_pixels(ctx):
    source = """#version 330
        uniform ivec2 pairs[4]; out ivec4 result;
        void main() {
            ivec2 p = pairs[int(gl_FragCoord.x)];
            result = ivec4(p.x / p.y, p.x % p.y, uint(p.x) / uint(p.y), uint(p.x) % uint(p.y));
        }"""
    pairs = [(5, 0), (23, 4), (-(2**31), -1), (8, 9)]
    assert shade(ctx, source, "i4", 4, pairs=pairs)[1::2].tolist() == [[5, 3, 5, 3], [0, 8, 0, 8]]


def test_variables_start_as_zero(ctx):
    source = """#version 330
        uniform int trips; vec2 total; out vec4 result;
        void main() {
            float rarely; int counts[2];
            for (int i; i < trips; i++) { total += 0.5; counts[i % 2]++; }
            if (gl_FragCoord.y > 9) rarely = 3;
            result = vec4(total.x, rarely, counts[0], counts[1]);
        }"""
    assert shade(ctx, source, trips=5)[0].tolist() == [2.5, 0, 3, 2]


def test_a_loop_may_index_an_array_of_samplers(ctx):
    for unit in range(4):
        ctx.texture((1, 1), 1, np.array([unit + 1], "f4"), dtype="f4").use(unit)
    source = """#version 330
        uniform sampler2D maps[4]; out vec4 result;
        void main() { for (int i = 0; i < 4; i++) result[i] = texture(maps[i], vec2(0)).r; }"""
    assert shade(ctx, source, maps=[3, 1, 0, 2])[0].tolist() == [4, 2, 1, 3]


def test_a_shader_saved_on_windows(ctx):
    source = (
        "\ufeff#version 330\r\n// größe ≈ 色\r\nout vec4 o;\r\nvoid main() { o = vec4(7); } // …"
    )
    assert (shade(ctx, source) == 7).all()


def test_a_compile_error_names_the_word_and_its_line(ctx):
    source = "#version 330\r\n/* a\r\nb */\r\n#line 40\r\nvoid main() {\r\nfloat x = oops;\r\n}"
    with pytest.raises(moderngl.Error) as caught:
        shade(ctx, source)
    assert re.search(r"\b41\b.*oops", str(caught.value))
    fill(ctx, GREEN)


def test_a_shader_of_many_functions(ctx):
    lines, wanted = ["#version 330", "out uvec4 result;"], np.arange(8, dtype="u4")
    for n in range(300):
        lines.append(
            f"uint f{n}(uint v) {{ return (v + {n}u ^ v >> {n % 9 + 5}) * {2 * n + 1}u; }}"
        )
        wanted = (wanted + np.uint32(n) ^ wanted >> n % 9 + 5) * np.uint32(2 * n + 1)
    calls = "".join(f"v = f{n}(v);\n" for n in range(300))
    lines.append(f"void main() {{ uint v = uint(gl_FragCoord.x);\n{calls} result = uvec4(v); }}")
    assert np.array_equal(shade(ctx, "\n".join(lines), "u4")[:, 0], wanted)


@pytest.mark.parametrize("wild", [6, 70_000, 2**31 - 2, 2**32 - 5])
@pytest.mark.parametrize("base", [0, -(2**31), 2**31 - 1])
def test_indices_and_counts_past_the_buffers(ctx, wild, base):
    stage = Stage(ctx)
    gl = stage.gl
    stage.load(rectangle(right=0), GREEN)
    stage.buffer(
        GL.ELEMENT_ARRAY_BUFFER, np.array([0, 1, 2, wild, wild + 1, wild + 2, 3, 4, 5], "u4")
    )
    gl.DrawElements(GL.TRIANGLES, 2**31 - 1, GL.UNSIGNED_INT, None)
    gl.DrawElements(GL.TRIANGLES, 3, GL.UNSIGNED_INT, 2**40)
    gl.DrawElementsBaseVertex(GL.TRIANGLES, 9, GL.UNSIGNED_INT, None, base)
    gl.DrawArrays(GL.TRIANGLES, min(wild, 2**31 - 1), 3000)
    gl.VertexAttribPointer(0, 4, GL.FLOAT, False, 2**31 - 1, 2**40)
    gl.DrawArrays(GL.TRIANGLES, 0, 30)
    assert stage.pixels()[:, :, 1].tolist() == [[255] * 16 + [0] * 16] * 32


@pytest.mark.parametrize("reach", [1e2, 1e4, 1e6, 1e9, 1e20, 1e30])
def test_a_huge_triangle_covers_every_pixel(ctx, reach):
    stage = Stage(ctx)
    stage.draw([(-reach, reach), (0, -reach), (reach, reach)], GREEN)
    assert stage.colours() == [as_bytes(GREEN)]


@pytest.mark.parametrize("mode", [GL.POINTS, GL.LINES, GL.TRIANGLES])
def test_positions_that_are_not_numbers_do_no_harm(ctx, mode):
    stage = Stage(ctx)
    values = [0, 1, -1, 0.3, 1e-40, 3e38, -3e38, np.inf, -np.inf, np.nan]
    stage.draw(np.random.default_rng(1).choice(values, (6000, 4)), RED, mode)
    stage.draw(rectangle(), GREEN)
    assert stage.colours() == [as_bytes(GREEN)]


@pytest.mark.parametrize(("jitter", "depth"), [(0, 1), (0.03, 1), (0.03, 40)])
def test_a_mesh_covers_each_pixel_once(ctx, jitter, depth):
    stage, random, n = Stage(ctx, 64), np.random.default_rng(4), 20
    grid = (np.indices((n, n)).reshape(2, -1).T * 4 - 5.5) / 32 - 1  # On pixel centres.
    corners = np.hstack(
        [grid + random.uniform(-jitter, jitter, grid.shape), np.ones((n * n, 2)) * [0, 1]]
    )
    corners *= random.uniform(1, depth, (n * n, 1))
    cells = np.arange(n * n).reshape(n, n)[:-1, :-1].reshape(-1, 1)
    stage.gl.Enable(GL.BLEND)
    stage.gl.BlendFunc(GL.ONE, GL.ONE)
    stage.draw(corners[(cells + np.array([0, 1, n, 1, n + 1, n])).ravel()], [1 / 255] * 4)
    assert stage.colours() == [[1] * 4]


@pytest.mark.parametrize("size", [(1, 1), (16384, 1), (1, 16384), (2051, 1029)])
def test_extreme_targets_are_filled_to_the_last_pixel(ctx, size):
    stage, target = Stage(ctx), ctx.simple_framebuffer(size)
    target.use()
    stage.draw(rectangle(), GREEN)
    assert target.read(components=4) == bytes(as_bytes(GREEN)) * size[0] * size[1]
