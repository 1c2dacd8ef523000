"""Work that cannot be deferred or is not made of triangles: sprites, foliage, lines and points."""

import moderngl
import numpy as np

from rasterpipe.scene import maths, shapes
from tools.benchmark.registry import workload
from tools.benchmark.stage import Draw, Stage, matrix, pattern, swayed, to_pixels
from tools.benchmark.workloads.meshes import EYE, cleared, objects


def _disc(side: int) -> maths.Floats:
    """Return the squared distance from the middle of a texture, which is 1 at its edges."""
    x = (np.arange(side) + 0.5) * 2 / side - 1
    return x[None, :] ** 2 + x[:, None] ** 2


@workload("sprites", "core", count=20_000, radii=(6, 16))
@workload("sprites-large", count=400, radii=(60, 160))
@workload("sprites-additive", count=150_000, radii=(2, 6), additive=True)
@workload("geometry-sprites", count=20_000, radii=(4, 14), geometry=True)
def sprites(
    stage: Stage,
    count: int,
    radii: tuple[float, float],
    additive: bool = False,
    geometry: bool = False,
) -> Draw:
    """Turned, tinted, mipmapped puffs, in one draw: instanced, or made by a geometry shader."""
    puff = pattern("noise", 64, 4)
    stage.texture(to_pixels(1, 0.6 + 0.4 * puff, puff, (1 - _disc(64)) * (0.5 + puff))).use(0)
    stage.ctx.enable(moderngl.BLEND)
    behind = moderngl.ONE if additive else moderngl.ONE_MINUS_SRC_ALPHA
    stage.ctx.blend_func = moderngl.SRC_ALPHA, behind
    uniform = stage.random.uniform
    spots = [uniform(0, 1, (count, 2)) * stage.size, uniform(*radii, count), uniform(0, 6, count)]
    columns = {
        "in_sprite": np.column_stack(spots),
        "in_tint": np.column_stack([stage.colors(count), uniform(0.2, 0.7, count)]),
    }
    if geometry:
        program = stage.program("sprite.vert", "sprite.frag", "sprite.geom", defines="GEOMETRY")
        content = [stage.attributes(program, columns)]
        array = stage.ctx.vertex_array(program, content, mode=moderngl.POINTS)
    else:
        program = stage.program("sprite.vert", "sprite.frag")
        array = stage.mesh(program, shapes.quad(), **columns)
    program["u_resolution"].value = stage.size

    def draw(frame: int) -> None:
        stage.clear()
        program["u_time"].value = frame % 16 * 0.01
        array.render()

    return draw


@workload("geometry-wireframe", count=20)
def wireframe(stage: Stage, count: int) -> Draw:
    """A geometry shader that gives each triangle barycentric coordinates."""
    stage.use_depth()
    program = stage.program("mesh.vert", "wireframe.frag", "wireframe.geom")
    mesh = stage.mesh(program, shapes.torus((64, 32)))
    return cleared(stage, objects(stage, mesh, stage.scatter(count, (3.4, 1.7, 1), (0.8, 1.2))))


@workload("foliage", count=6000, size_of_leaf=0.16)
@workload("foliage-fine", count=60_000, size_of_leaf=0.04)
def foliage(stage: Stage, count: int, size_of_leaf: float) -> Draw:
    """Quads cut out by `discard` on a texture's alpha."""
    stage.use_depth(cull=False)
    veins = pattern("noise", 128, 4)
    shape = np.where(_disc(128) + 0.9 * veins < 1.1, 1.0, 0.0)
    stage.texture(to_pixels(0.4 * veins, 0.4 + 0.5 * veins, 0.15, shape)).use(0)
    defines = "INSTANCED TEXTURED CUT_OUT"
    program = stage.program("mesh.vert", "phong.frag", defines=defines, u_eye=EYE)
    places = stage.random.uniform(-1, 1, (count, 3)) * (4.2, 2.3, 1.5)
    spots = np.column_stack([places, np.full(count, size_of_leaf)])
    mesh = stage.mesh(program, shapes.quad(), in_spot=spots)
    model = maths.affine(maths.rotation((-15, 10, 0)), (0, 0, 0))
    return cleared(stage, objects(stage, mesh, [matrix(model)]))


@workload("lines", lines=200_000, length=0.06)
@workload("lines-long", lines=5000, length=1.5)
@workload("points", points=1_000_000)
@workload("lines-and-points", lines=200_000, length=0.06, points=200_000, point_size=3)
def lines_and_points(
    stage: Stage, lines: int = 0, length: float = 0, points: int = 0, point_size: float = 1
) -> Draw:
    stage.use_depth()
    stage.ctx.point_size = point_size
    program = stage.program("colored.vert", "colored.frag")
    arrays = []
    for count, corners, mode in ((lines, 2, moderngl.LINES), (points, 1, moderngl.POINTS)):
        if count:
            centres = stage.random.uniform(-1, 1, (count, 1, 3)) * (4, 2.2, 1)
            ends = centres + stage.random.uniform(-0.5, 0.5, (count, corners, 3)) * length
            columns = {"in_position": ends.reshape(-1, 3), "in_color": stage.colors(ends.size // 3)}
            content = [stage.attributes(program, columns)]
            arrays.append(stage.ctx.vertex_array(program, content, mode=mode))
    camera = swayed(stage.camera(EYE))

    def draw(frame: int) -> None:
        stage.clear()
        program["u_view_projection"].write(camera(frame))
        for array in arrays:
            array.render()

    return draw
