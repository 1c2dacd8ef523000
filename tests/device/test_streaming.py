"""Writes between draws must never reach the draws before them, wherever in a buffer they fall."""

import moderngl
import numpy as np
import pytest

VERTEX = """#version 330
    in vec2 position; in float shade; out float own;
    layout(std140) uniform Block { vec4 shifts[COUNT]; };
    void main() { gl_Position = vec4(position + shifts[COUNT - 1].xy, 0, 1); own = shade; }"""
FRAGMENT = "#version 330\nin float own; out float o; void main() { o = own; }"


def stream(ctx, seed, vertex_count, block_size, finish):
    random = np.random.default_rng(seed)
    source = VERTEX.replace("COUNT", str(block_size // 16))
    program = ctx.program(vertex_shader=source, fragment_shader=FRAGMENT)
    positions, shades, indices = (ctx.buffer(reserve=vertex_count * size) for size in (8, 4, 2))
    block = ctx.buffer(reserve=4 * block_size + 1024)
    content = [(positions, "2f", "position"), (shades, "f/i", "shade")]
    arrays = [ctx.vertex_array(program, content, each, 2) for each in (None, indices)]
    target = ctx.framebuffer(ctx.texture((64, 64), 1, dtype="f4"))
    target.use()
    ctx.enable(moderngl.BLEND)
    ctx.blend_func = moderngl.ONE, moderngl.ONE
    for step in range(150):
        near = [step % 40 + int(random.integers(4)) for _ in range(4)]
        positions.write(random.uniform(-1, 1, 4).astype("f4"), 8 * near[0])
        shades.write(random.integers(1, 99, 1).astype("f4"), 4 * int(random.integers(3)))
        indices.write((near[1] + random.integers(4, size=2)).astype("u2"), 2 * near[2])
        start = 256 * int(random.integers(3))
        block.write(random.uniform(-0.2, 0.2, 2).astype("f4"), start + block_size - 16)
        block.bind_to_uniform_block(0, 256 * int(random.integers(3)), block_size)
        arrays[step % 3 == 0].render(moderngl.TRIANGLES, 3, first=near[3], instances=step % 2 + 1)
        if finish:
            ctx.finish()
    return target.read(components=1, dtype="f4")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("vertex_count", "block_size"), [(64, 16), (50_000, 16), (64, 16384)])
def test_queued_draws_give_what_finished_ones_do(ctx, seed, vertex_count, block_size):
    queued, finished = (stream(ctx, seed, vertex_count, block_size, each) for each in (False, True))
    assert any(finished)
    assert queued == finished
