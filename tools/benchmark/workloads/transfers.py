"""Moving pixels rather than shading them: uploads, mipmap generation and read-back."""

import numpy as np

from rasterpipe.scene import shapes
from tools.benchmark.registry import workload
from tools.benchmark.stage import Draw, Stage, stonework


@workload("upload", size=(640, 360), side=2048, components=4)
@workload("upload-rgb", size=(640, 360), side=2048, components=3)
@workload("mipmaps", size=(640, 360), side=2048, components=4, mipmaps=True)
@workload("mipmaps-small", size=(320, 180), side=256, components=4, mipmaps=True)
def upload(stage: Stage, side: int, components: int, mipmaps: bool = False) -> Draw:
    """New pixels for a texture on every frame, as from a video, which is then shown."""
    pixels = stonework(side)[..., :components]
    images = pixels.tobytes(), pixels[::-1].tobytes()
    texture = stage.ctx.texture((side, side), components)
    triangle = stage.mesh(stage.program("screen.vert", "copy.frag"), shapes.screen())

    def draw(frame: int) -> None:
        texture.write(images[frame % 2])
        if mipmaps:
            texture.build_mipmaps()
        stage.clear()
        texture.use(0)
        triangle.render()

    return draw


@workload("read-back")
@workload("read-back-4k", size=(3840, 2160))
@workload("read-back-rgb-depth", rgb_and_depth=True)
def read_back(stage: Stage, rgb_and_depth: bool = False) -> Draw:
    """One small triangle, so that the clear and the read-back are nearly all of the frame."""
    stage.use_depth()
    program = stage.program("colored.vert", "colored.frag")
    columns = {"in_position": shapes.triangle().positions * 0.2, "in_color": np.identity(3)}
    triangle = stage.ctx.vertex_array(program, [stage.attributes(program, columns)])
    width, height = stage.size
    rgb, depths = bytearray(3 * width * height), bytearray(4 * width * height)

    def draw(frame: int) -> None:
        stage.clear()
        shift = frame % 16 * 0.01
        program["u_view_projection"].value = 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, shift, 0, 0, 1
        triangle.render()
        if rgb_and_depth:
            stage.target.read_into(rgb, components=3)
            stage.target.read_into(depths, components=1, attachment=-1, dtype="f4")

    return draw
