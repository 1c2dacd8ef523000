"""Work that is bound by the fragment shader: arithmetic and texture lookups."""

import numpy as np

from rasterpipe.scene import maths, shapes
from tools.benchmark.registry import workload
from tools.benchmark.stage import Draw, Stage, matrix, pattern, stonework, swayed, to_pixels

UHD = (3840, 2160)


@workload("raymarch", "core", shader="raymarch.frag")
@workload("raymarch-360p", size=(640, 360), shader="raymarch.frag")
@workload("fractal", shader="fractal.frag")
@workload("transcendental", "core", shader="waves.frag")
@workload("transcendental-4k", size=UHD, shader="waves.frag")
@workload("noise", shader="noise.frag")
def full_screen(stage: Stage, shader: str) -> Draw:
    program = stage.program("screen.vert", shader, u_resolution=stage.size)
    triangle = stage.mesh(program, shapes.screen())

    def draw(frame: int) -> None:
        stage.clear()
        program["u_time"].value = frame % 16 * 0.01
        triangle.render()

    return draw


@workload("trilinear", "core", side=1024, repeat=12)
@workload("trilinear-large", side=2048, repeat=24)
@workload("trilinear-magnified", side=256, repeat=2)
@workload("trilinear-4k", size=UHD, side=1024, repeat=12)
def textured_plane(stage: Stage, side: int, repeat: float) -> Draw:
    """A floor that fills the picture in perspective, with a base and a detail texture."""
    stage.use_depth()
    floor = matrix(maths.affine(np.identity(3) * 40, (0, 0, -30)))
    program = stage.program("mesh.vert", "floor.frag", u_model=floor, u_repeat=repeat, u_detail=1)
    plane = stage.mesh(program, shapes.plane((8, 8)))
    grain = pattern("noise", 512, 8)
    stage.texture(stonework(side)).use(0)
    stage.texture(to_pixels(grain, grain, grain)).use(1)
    camera = swayed(stage.camera((0.3, 3, 6), (0, 0, 0)))

    def draw(frame: int) -> None:
        stage.clear()
        program["u_view_projection"].write(camera(frame))
        plane.render()

    return draw


@workload("cube-map", side=512)
@workload("cube-map-720p", size=(1280, 720), side=128)
def cube_map(stage: Stage, side: int) -> Draw:
    """A mirrored knot inside a sky box."""
    stage.use_depth(cull=False)
    eye = (0.4, 0.5, 2.6)
    faces = b"".join(stonework(side, seed).tobytes() for seed in range(6))
    sky = stage.ctx.texture_cube((side, side), 4, faces)
    sky.use(0)
    parts = []
    for shape, scale, defines in ((shapes.knot(), 1, "MIRROR"), (shapes.cube(), 50, "")):
        model = matrix(maths.affine(np.identity(3) * scale, (0, 0, 0)))
        program = stage.program("mesh.vert", "sky.frag", defines=defines, u_model=model, u_eye=eye)
        parts.append(stage.mesh(program, shape))
    camera = swayed(stage.camera(eye))

    def draw(frame: int) -> None:
        stage.clear()
        for part in parts:
            part.program["u_view_projection"].write(camera(frame))
            part.render()

    return draw
