"""Which pixels a primitive covers, and its interpolated values, bit for bit as on llvmpipe."""

import moderngl
import numpy as np
import pytest

from rasterpipe.gl import enums as GL

VERTEX = """#version 330
    in vec4 position; in uint tag; flat out uint own; out float smoothly;
    void main() { gl_Position = position; own = tag; smoothly = position.x + 3.0; }"""


def coverage(ctx, size, positions, mode, corners, width=1.0):
    """Add a random whole number for each primitive, so that any pixel gained or lost shows."""
    fragment = "#version 330\nflat in uint own; out float o; void main() { o = float(own); }"
    tags = np.random.default_rng(0).integers(1, 999, len(positions) // corners).repeat(corners)
    ctx.enable(moderngl.BLEND)
    ctx.blend_func = moderngl.ONE, moderngl.ONE
    ctx.line_width = ctx.point_size = width
    return draw(ctx, size, fragment, 1, positions, tags, mode)


def draw(ctx, size, fragment, components, positions, tags, mode):
    program = ctx.program(vertex_shader=VERTEX, fragment_shader=fragment)
    target = ctx.framebuffer(ctx.texture(size, components, dtype="f4"))
    target.use()
    target.clear()
    content = [(ctx.buffer(positions.astype("f4")), "4f", "position")]
    if tags is not None:
        content.append((ctx.buffer(tags.astype("u4")), "u", "tag"))
    ctx.vertex_array(program, content).render(mode)
    return np.frombuffer(target.read(components=components, dtype="f4"), "f4")


def primitives(seed, count, corners, size, spread, grid=None, reach=1.0):
    """Clip positions, `spread` pixels across. On a grid of pixel fractions, ties abound."""
    random = np.random.default_rng(seed)
    centres = (random.uniform(-reach, reach, (count, 1, 2)) + 1) / 2 * size
    window = centres + random.uniform(-spread, spread, (count, corners, 2))
    if reach == 1:
        window = window.clip(0, size)
    w = random.uniform(0.5, 4, (count * corners, 1))
    if grid:
        window, w = np.round(window * grid) / grid, 1
    xy = window.reshape(-1, 2) / size * 2 - 1
    return np.column_stack([xy, random.uniform(-reach, reach, len(xy)), np.ones(len(xy))]) * w


def check(ctx, reference, function, *args):
    ours, theirs = function(ctx, *args), reference(function, *args)
    assert theirs.any()
    assert np.count_nonzero(ours != theirs) == 0


@pytest.mark.parametrize(
    ("size", "count", "spread", "grid"),
    [
        ((253, 131), 20000, 1.2, None),
        ((253, 131), 5000, 9, None),
        ((256, 128), 5000, 5, 2),
        ((256, 128), 3000, 40, 512),
        ((1000, 700), 200, 900, None),
        ((16384, 40), 100, 16000, None),
        ((30, 16384), 100, 16000, None),
    ],
)
def test_unclipped_triangles(ctx, reference, size, count, spread, grid):
    positions = primitives(count, count, 3, size, spread, grid)
    check(ctx, reference, coverage, size, positions, moderngl.TRIANGLES, 3)


def test_clipped_triangles_with_vertices_behind_the_eye(ctx, reference):
    positions = np.random.default_rng(5).uniform((-2, -2, -2, -0.5), 2, (4500, 4))
    check(ctx, reference, coverage, (150, 90), positions, moderngl.TRIANGLES, 3)


@pytest.mark.parametrize("width", [1, 2, 3])
@pytest.mark.parametrize(("grid", "reach"), [(None, 1), (2, 1), (4, 1), (None, 1.2)])
def test_lines(ctx, reference, width, grid, reach):
    positions = primitives(width, 1500, 2, (256, 128), 12, grid, reach)
    check(ctx, reference, coverage, (256, 128), positions, moderngl.LINES, 2, width)


@pytest.mark.parametrize("size", [1, 2.5, 7])
@pytest.mark.parametrize("grid", [None, 2])
def test_points(ctx, reference, size, grid):
    positions = primitives(3, 3000, 1, (256, 128), 0, grid, 1.1)
    check(ctx, reference, coverage, (256, 128), positions, moderngl.POINTS, 1, size)


@pytest.mark.parametrize("spread", [2, 30])
def test_varyings_depth_and_w(ctx, reference, spread):
    fragment = """#version 330
        in float smoothly; out vec4 o; void main() { o = vec4(smoothly, gl_FragCoord.zw, 1); }"""
    positions = primitives(9, 2000, 3, (200, 150), spread)
    check(ctx, reference, draw, (200, 150), fragment, 4, positions, None, moderngl.TRIANGLES)


def smooth_lines(ctx, positions, width):
    fragment = """#version 330
        in float smoothly; out vec4 o; void main() { o = vec4(1, 1, 1, smoothly / 8.0); }"""
    ctx.enable(moderngl.BLEND)
    ctx.enable_direct(GL.LINE_SMOOTH)
    ctx.line_width = width
    return draw(ctx, (256, 128), fragment, 4, positions, None, moderngl.LINES)


@pytest.mark.parametrize(("width", "spread"), [(1, 30), (2.5, 30), (0.5, 10), (1, 0.5)])
def test_antialiased_lines(ctx, reference, width, spread):
    positions = primitives(2, 100, 2, (256, 128), spread)
    positions /= positions[:, 3:]  # llvmpipe lets perspective distort the coverage.
    ours, theirs = smooth_lines(ctx, positions, width), reference(smooth_lines, positions, width)
    assert len(np.unique(theirs)) > 100
    assert np.abs(ours - theirs).max() < 1 / 255
