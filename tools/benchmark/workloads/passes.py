"""Frames with more than one target: multisampling, shadow maps and post-processing."""

import moderngl
import numpy as np

from rasterpipe.scene import maths, shapes
from tools.benchmark.registry import workload
from tools.benchmark.stage import Draw, Stage, matrix
from tools.benchmark.workloads.meshes import objects, phong


@workload("msaa", count=12, segments=(80, 48))
@workload("msaa-dense-720p", size=(1280, 720), count=30, segments=(160, 64))
def multisampled(stage: Stage, count: int, segments: tuple[int, int]) -> Draw:
    """Four samples a pixel, resolved."""
    ctx = stage.ctx
    ctx.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    color = ctx.renderbuffer(stage.size, samples=4)
    samples = ctx.framebuffer([color], ctx.depth_renderbuffer(stage.size, samples=4))
    mesh = stage.mesh(phong(stage), shapes.torus(segments))
    rings = objects(stage, mesh, stage.scatter(count, (3.4, 1.7, 1), (0.9, 1.3)))

    def draw(frame: int) -> None:
        stage.clear(samples)
        rings(frame)
        ctx.copy_framebuffer(stage.target, samples)

    return draw


@workload("shadows", side=2048, reach=1)
@workload("shadows-5x5-720p", size=(1280, 720), side=1024, reach=2)
def shadows(stage: Stage, side: int = 2048, reach: int = 1) -> Draw:
    """A depth-only pass from the sun, then percentage-closer filtering."""
    stage.use_depth()
    ctx = stage.ctx
    depths = ctx.depth_texture((side, side))
    depths.compare_func = "<="
    depths.filter = moderngl.LINEAR, moderngl.LINEAR
    depths.repeat_x = depths.repeat_y = False
    from_sun = ctx.framebuffer(depth_attachment=depths)
    view = maths.look_at((4, 9, 6), (0, -1, 0), (0, 1, 0))
    sun = matrix(maths.product(maths.orthographic(16, 1, 1, 24), view))
    ring = shapes.torus((64, 32))
    caster = stage.program("mesh.vert", "depth.frag", u_view_projection=sun)
    casters = stage.mesh(caster, ring)
    lit = stage.program("mesh.vert", "shadow.frag", defines=f"REACH={reach}", u_sun=sun)
    models = stage.scatter(24, (3.6, 1.1, 2), (0.5, 0.9))
    rings = objects(stage, stage.mesh(lit, ring), models)
    ground = matrix(maths.affine(np.identity(3) * 30, (0, -2, 0)))
    floor = objects(stage, stage.mesh(lit, shapes.plane((8, 8))), [ground])

    def draw(frame: int) -> None:
        stage.clear(from_sun)
        for model in models:
            caster["u_model"].write(model)
            casters.render()
        stage.clear()
        depths.use(0)
        rings(frame)
        floor(frame)

    return draw


@workload("post-blur", shrink=1, passes=2)
@workload("post-bloom", shrink=2, passes=6)
def post_processing(stage: Stage, shrink: int, passes: int) -> Draw:
    """A scene in half floats, separable nine-tap blurs, and tone mapping."""
    ctx = stage.ctx
    small = stage.size[0] // shrink, stage.size[1] // shrink
    scene, *blurred = (ctx.texture(size, 4, dtype="f2") for size in (stage.size, small, small))
    for texture in (scene, *blurred):
        texture.repeat_x = texture.repeat_y = False
    scene_target = ctx.framebuffer([scene], ctx.depth_renderbuffer(stage.size))
    blur_targets = [ctx.framebuffer([texture]) for texture in blurred]
    mesh = stage.mesh(phong(stage), shapes.sphere((32, 16)))
    balls = objects(stage, mesh, stage.scatter(20, (3.4, 1.7, 1), (0.3, 0.6)))
    blur = stage.mesh(stage.program("screen.vert", "blur.frag"), shapes.screen())
    finish = stage.mesh(stage.program("screen.vert", "tonemap.frag", u_glow=1), shapes.screen())
    steps = (1 / small[0], 0), (0, 1 / small[1])

    def draw(frame: int) -> None:
        ctx.enable_only(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
        stage.clear(scene_target)
        balls(frame)
        ctx.enable_only(moderngl.NOTHING)
        source = scene
        for number in range(passes):
            blur_targets[number % 2].use()
            source.use(0)
            blur.program["u_step"].value = steps[number % 2]
            blur.render()
            source = blurred[number % 2]
        stage.clear()
        scene.use(0)
        source.use(1)
        finish.render()

    return draw
