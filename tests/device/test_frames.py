"""However a frame is cut into jobs, waves and batches, the picture is the same."""

import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe.device import frame, queue, workers
from tests.gl.stage import assert_alike

VERTEX = """#version 330
    in vec3 position; in vec4 colour; out vec4 shade; uniform float shift;
    void main() {
        gl_Position = vec4(position + shift + float(gl_InstanceID) * 0.013, 1); shade = colour; }"""
FRAGMENT = """#version 330
    in vec4 shade; out vec4 o; void main() { CUT o = shade; }"""


def mixed_frame(ctx, samples=0):
    """Opaque, blended and cut-out draws, small and large, in turn; with indices and instances."""
    random = np.random.default_rng(4)
    size = (300, 200)
    target = ctx.framebuffer(
        ctx.renderbuffer(size, samples=samples), ctx.depth_renderbuffer(size, samples=samples)
    )
    target.use()
    target.clear(0.1, 0.2, 0.3, 1)
    ctx.enable(moderngl.DEPTH_TEST)
    programs = [
        ctx.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT.replace("CUT", cut))
        for cut in ("", "if (shade.a < 0.5) discard;")
    ]
    counts = []
    for step, (count, spread, instances) in enumerate(
        [(30000, 0.02, 1), (40, 1.0, 1), (9000, 0.05, 1), (5, 0.2, 30), (3, 0.1, 1)] * 3
    ):
        program = programs[step % 3 == 1]
        (ctx.enable if step % 3 == 2 else ctx.disable)(moderngl.BLEND)
        ctx.depth_func = ">" if step == 6 else "<"
        corners = random.uniform(-1, 1, (count, 1, 3)) + random.uniform(
            -spread, spread, (count, 3, 3)
        )
        vertices = np.hstack([corners.reshape(-1, 3), random.random((3 * count, 4))]).astype("f4")
        indices = np.arange(3 * count, dtype="u4").reshape(-1, 3)[random.permutation(count)]
        content = [(ctx.buffer(vertices), "3f 4f", "position", "colour")]
        array = ctx.vertex_array(program, content, ctx.buffer(indices) if step % 2 else None)
        counts.append(ctx.query(samples=True))
        with counts[-1]:
            for repeat in range(100 if count == 3 else 1):
                program["shift"].value = repeat * 0.004
                array.render(instances=instances)
    plain = ctx.simple_framebuffer(size)
    ctx.copy_framebuffer(plain, target)
    picture = np.frombuffer(plain.read(components=4), "u1").reshape(200, 300, 4)
    return picture, [query.samples for query in counts]


@pytest.mark.parametrize("samples", [0, 4, 8])
def test_a_mixed_frame_is_llvmpipes(ctx, reference, samples):
    (ours, our_counts), (theirs, their_counts) = (
        mixed_frame(ctx, samples),
        reference(mixed_frame, samples),
    )
    assert_alike(ours, theirs, levels=1)
    assert our_counts == pytest.approx(their_counts, rel=1e-3)


@pytest.mark.parametrize(
    "changes",
    [
        [(frame, "_MIN_BUDGET", 0), (frame, "_SLACK_PER_THREAD", 0)],
        [(frame, "_MAX_BUDGET", 20000), (frame, "_SLACK_PER_THREAD", 0)],
        [(frame, "MAX_WAVE_JOBS", 3)],
        [(queue, "_SMALL_JOB", 50)],
        [(queue, "_MAX_HELD_BYTES", 30000)],
    ],
    ids=["waves", "arena grows", "few jobs", "small jobs", "short queue"],
)
def test_the_route_changes_nothing(ctx, monkeypatch, changes):
    picture, counts = mixed_frame(ctx)
    for module, name, value in changes:
        monkeypatch.setattr(module, name, value)
    workers.trim(0)
    other_picture, other_counts = mixed_frame(ctx)
    assert (picture == other_picture).all()
    assert counts == other_counts


def test_a_draw_that_samples_its_own_target_sees_it_as_it_was(ctx):
    program = ctx.program(
        vertex_shader=VERTEX,
        fragment_shader="""#version 330
            uniform sampler2D own; out vec4 o;
            void main() { o = texelFetch(own, (ivec2(gl_FragCoord.xy) + 70) % 200, 0); }""",
    )
    start = np.random.default_rng(1).integers(0, 256, (200, 200, 4), "u1")
    texture = ctx.texture((200, 200), 4, start)
    target = ctx.framebuffer(texture)
    target.use()
    texture.use()
    corners = ctx.buffer(np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], "f4"))
    array = ctx.vertex_array(program, [(corners, "3f", "position")])
    array.render()
    array.render()
    assert target.read(components=4) == np.roll(start, (-140, -140), (0, 1)).tobytes()


def opaque_layers(ctx, layers, cells, size=256):
    """Draw grids of triangles over the whole target, each nearer than the last."""
    target = ctx.simple_framebuffer((size, size))
    target.use()
    target.clear()
    ctx.enable(moderngl.DEPTH_TEST)
    cell = np.stack(np.meshgrid(range(cells), range(cells)), -1).reshape(-1, 1, 2)
    xy = (cell + np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])).reshape(-1, 2)
    rows = [np.column_stack([xy * 2 / cells - 1, np.full(len(xy), -z / 10)]) for z in range(layers)]
    program = ctx.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT.replace("CUT", ""))
    content = [(ctx.buffer(np.vstack(rows).astype("f4")), "3f", "position")]
    before = rasterpipe.counters()
    ctx.vertex_array(program, content).render()
    ctx.finish()
    return rasterpipe.counters() - before


def test_opaque_pixels_are_shaded_only_where_they_show(ctx):
    counted = opaque_layers(ctx, layers=6, cells=4)
    assert counted.fragments == 256 * 256
    assert counted.lane_fill > 0.9
    assert set(counted.seconds) == {"geometry", "tiles", "transfers"}


def test_lanes_are_filled_across_small_triangles(ctx):
    """Each triangle has one quad, and half of its pixels on average."""
    assert opaque_layers(ctx, layers=1, cells=128).lane_fill > 0.45


def test_a_clear_reaches_tiles_that_something_else_wrote(ctx):
    texture = ctx.texture((200, 200), 4)
    target, other = ctx.framebuffer(texture), ctx.framebuffer(texture)
    program = ctx.program(vertex_shader=VERTEX, fragment_shader=FRAGMENT.replace("CUT", ""))
    corners = ctx.buffer(np.array([(0, 0, 0), (0.5, 0, 0), (0, 0.5, 0)], "f4"))
    array = ctx.vertex_array(program, [(corners, "3f", "position")])
    target.use()
    for disturb in (
        lambda: None,
        array.render,
        lambda: texture.write(bytes(range(4)), (70, 70, 1, 1)),
        lambda: other.clear(0, 1, 0, 1),
        lambda: target.clear(0, 1, 0, 1),
        lambda: target.clear(0, 1, 0, 1, viewport=(60, 60, 9, 9)),
    ):
        disturb()
        ctx.finish()
        target.clear(1, 0, 0, 1)
        assert texture.read() == bytes([255, 0, 0, 255]) * 200 * 200


def test_sampling_the_attached_depth_follows_each_write_to_it(ctx):
    depth = ctx.depth_texture((8, 8))
    depth.compare_func = ""
    target = ctx.framebuffer(ctx.texture((8, 8), 1, dtype="f4"), depth)
    corners = [
        (ctx.buffer(np.array([(-1, -1, 0), (3, -1, 0), (-1, 3, 0)], "f4")), "3f", "position")
    ]
    head = "#version 330\nout float o; "
    adds, writes = (
        ctx.vertex_array(ctx.program(vertex_shader=VERTEX, fragment_shader=head + body), corners)
        for body in (
            "uniform sampler2D z; void main() { o = texelFetch(z, ivec2(3), 0).r; }",
            "void main() { o = 0.0; }",
        )
    )
    target.use()
    target.clear(depth=0.75)
    depth.use()
    ctx.enable(moderngl.DEPTH_TEST | moderngl.BLEND)
    ctx.blend_func, ctx.depth_func = (moderngl.ONE, moderngl.ONE), "1"
    for array in (adds, adds, writes, adds):
        target.depth_mask = array is writes
        array.render()
    total = np.frombuffer(target.read(components=1, dtype="f4"), "f4")
    assert total == pytest.approx(0.75 + 0.75 + 0.5, abs=1e-6)


def test_one_state_draws_rightly_to_unlike_targets_in_turn(ctx):
    program = ctx.program(
        "#version 330\nin vec2 p; void main() { gl_Position = vec4(p, 0, 1); }",
        "#version 330\nout vec4 c; void main() { c = vec4(2); }",
    )
    array = ctx.vertex_array(program, ctx.buffer(np.array([-1, -1, 3, -1, -1, 3], "f4")), "p")
    kinds = [(8, "f1", "u1", 255), (8, "f4", "f4", 2), (70, "f1", "u1", 255), (8, "f1", "u1", 255)]
    targets = [ctx.simple_framebuffer((side, side), dtype=dtype) for side, dtype, _, _ in kinds]
    for target, (_, dtype, stored, expected) in [*zip(targets, kinds, strict=True)] * 2:
        target.use()
        target.clear()
        array.render()
        assert (np.frombuffer(target.read(dtype=dtype), stored) == expected).all()
