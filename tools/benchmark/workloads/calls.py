"""Frames that are bound by their calls: a change of state or data before every tiny draw."""

from typing import Any

import moderngl
import numpy as np

from tools.benchmark.registry import workload
from tools.benchmark.stage import Draw, Stage, packed

HD = (1280, 720)
_CORNERS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


def _patch(stage: Stage, defines: str = "", corners: Any = None) -> Any:
    program = stage.program("patch.vert", "patch.frag", defines=defines)
    content = [(corners or stage.ctx.buffer(packed(_CORNERS)), "2f", "in_corner")]
    return stage.ctx.vertex_array(program, content, mode=moderngl.TRIANGLE_STRIP)


def _places(stage: Stage, count: int) -> Any:
    """Return the corner and the size of each patch, which is about 25 pixels across."""
    return np.column_stack([stage.random.uniform(-1, 0.9, (count, 2)), [(0.04, 0.06)] * count])


@workload("calls-scissors", "calls", HD)
def scissors(stage: Stage) -> Draw:
    patch = _patch(stage)
    patch.program["u_place"].value = -1, -1, 2, 2
    corners = stage.random.uniform(0, 690, (2000, 2)).astype(int).tolist()

    def draw(frame: int) -> None:
        stage.clear()
        for x, y in corners:
            stage.target.scissor = x + frame % 500, y, 25, 25
            patch.render()
        stage.target.scissor = 0, 0, *stage.size

    return draw


@workload("calls-uniform-blocks", "calls", HD)
def uniform_blocks(stage: Stage) -> Draw:
    patch, block = _patch(stage, "BLOCK"), stage.ctx.buffer(reserve=16)
    block.bind_to_uniform_block(0)
    places = [packed(place) for place in _places(stage, 2000)]

    def draw(frame: int) -> None:
        stage.clear()
        for place in places:
            block.write(place)
            patch.render()

    return draw


@workload("calls-streamed-vertices", "calls", HD)
def streamed_vertices(stage: Stage) -> Draw:
    buffer = stage.ctx.buffer(reserve=2**20)
    patch = _patch(stage, corners=buffer)
    patch.program["u_place"].value = 0, 0, 1, 1
    quads = [packed(_CORNERS * place[2:] + place[:2]) for place in _places(stage, 2000)]

    def draw(frame: int) -> None:
        stage.clear()
        for number, quad in enumerate(quads):
            buffer.write(quad, offset=number * len(quad))
            patch.render(vertices=4, first=4 * number)

    return draw


@workload("calls-atlas-updates", "calls", HD)
def atlas_updates(stage: Stage) -> Draw:
    patch, atlas = _patch(stage, "TEXTURED"), stage.ctx.texture((512, 512), 4, bytes(2**20))
    atlas.use(0)
    places = [packed(place) for place in _places(stage, 300)]
    glyph = stage.random.uniform(0, 256, 16 * 16 * 4).astype(np.uint8).tobytes()

    def draw(frame: int) -> None:
        stage.clear()
        for number, place in enumerate(places):
            atlas.write(glyph, (number % 32 * 16, number // 32 * 16, 16, 16))
            patch.program["u_place"].write(place)
            patch.render()

    return draw
