"""Opaque meshes: very many triangles, overdraw, many draws, and physically based shading."""

from dataclasses import replace
from typing import Any

import numpy as np

from rasterpipe.scene import maths, shapes
from tools.benchmark.registry import workload
from tools.benchmark.stage import (
    Draw,
    Stage,
    matrix,
    packed,
    pattern,
    stonework,
    swayed,
    to_pixels,
)

EYE = (0.0, 0.6, 6.0)


def phong(stage: Stage, defines: str = "") -> Any:
    """Per-pixel Phong shading with eight varyings."""
    return stage.program("mesh.vert", "phong.frag", defines=defines, u_eye=EYE, u_color=(1, 1, 1))


def objects(stage: Stage, mesh: Any, models: list[bytes]) -> Draw:
    """Return what draws a mesh once per model matrix, each time in another colour."""
    program = mesh.program
    model, color = program["u_model"], program["u_color"]
    placed = list(zip(models, map(packed, stage.colors(len(models))), strict=True))
    camera = swayed(stage.camera(EYE))

    def draw(frame: int) -> None:
        program["u_view_projection"].write(camera(frame))
        for where, tint in placed:
            model.write(where)
            color.write(tint)
            mesh.render()

    return draw


def cleared(stage: Stage, draw: Draw) -> Draw:
    def clear_and_draw(frame: int) -> None:
        stage.clear()
        draw(frame)

    return clear_and_draw


@workload("mesh-2m", "core", segments=(4000, 250))
@workload("mesh-2m-shuffled", segments=(4000, 250), shuffle=True)
@workload("mesh-200k", segments=(1250, 80))
@workload("mesh-2m-4k", size=(3840, 2160), segments=(4000, 250))
def large_mesh(stage: Stage, segments: tuple[int, int], shuffle: bool = False) -> Draw:
    """One knot across the picture; most of its triangles are smaller than a pixel."""
    stage.use_depth()
    shape = shapes.knot(segments, thickness=0.25)
    if shuffle:
        triangles = shape.indices.reshape(-1, 3)
        order = np.argsort(stage.random.uniform(0, 1, len(triangles)), kind="stable")
        shape = replace(shape, indices=triangles[order].ravel())
    model = maths.affine(maths.rotation((-10, 15, 30)) * 2.7, (0, 0, 0))
    return cleared(stage, objects(stage, stage.mesh(phong(stage), shape), [matrix(model)]))


@workload("instances-1m", count=4000, segments=(16, 8))
@workload("instances-cubes", count=50_000, segments=None)
def instanced(stage: Stage, count: int, segments: tuple[int, int] | None) -> Draw:
    stage.use_depth()
    shape, size = (shapes.sphere(segments), 0.07) if segments else (shapes.cube(), 0.015)
    places = stage.random.uniform(-1, 1, (count, 3)) * (4.2, 2.3, 1.5)
    spots = np.column_stack([places, np.full(count, size)])
    mesh = stage.mesh(phong(stage, "INSTANCED"), shape, in_spot=spots)
    return cleared(stage, objects(stage, mesh, [matrix(np.identity(4))]))


@workload("overdraw", "core", count=120)
@workload("overdraw-far-first", count=120, order=1)
@workload("overdraw-near-first", count=120, order=-1)
@workload("tiny-frame", size=(128, 128), count=8, segments=(16, 8))
@workload("small-frame", size=(320, 240), count=30, segments=(16, 8))
def overdraw(
    stage: Stage, count: int, order: int = 0, segments: tuple[int, int] = (32, 16)
) -> Draw:
    """Large opaque spheres that overlap, in no order unless one is given."""
    stage.use_depth()
    width = 3.6 * (stage.size[0] / stage.size[1]) / (16 / 9)
    models = stage.scatter(count, (width, 1.9, 1.5), (0.6, 1.1))
    models.sort(key=lambda model: order * float(np.frombuffer(model, np.float32)[14]))
    mesh = stage.mesh(phong(stage), shapes.sphere(segments))
    return cleared(stage, objects(stage, mesh, models))


@workload("draws-uniforms", count=4000)
@workload("draws-textures", count=2000, textures=32)
@workload("draws-programs", count=2000, textures=8, programs=6)
def small_draws(stage: Stage, count: int, textures: int = 0, programs: int = 1) -> Draw:
    """Thousands of draws of 48 triangles, unsorted by state."""
    stage.use_depth()
    textured = "TEXTURED" if textures else ""
    shape = shapes.cube((2, 2))
    meshes = [
        stage.mesh(phong(stage, f"{textured} SHININESS={16 + 8 * n}.0"), shape)
        for n in range(programs)
    ]
    models = stage.scatter(count, (4.2, 2.3, 1.5), (0.03, 0.07))
    if not textures:
        return cleared(stage, objects(stage, meshes[0], models))
    images = [stage.texture(stonework(64, seed)) for seed in range(textures)]
    draws = [
        (mesh := meshes[n % programs], mesh.program["u_model"], model, images[n % textures])
        for n, model in enumerate(models)
    ]
    camera = swayed(stage.camera(EYE))

    def draw(frame: int) -> None:
        stage.clear()
        for mesh in meshes:
            mesh.program["u_view_projection"].write(camera(frame))
        for mesh, uniform, model, image in draws:
            image.use(0)
            uniform.write(model)
            mesh.render()

    return draw


@workload("pbr", count=15, segments=(80, 48))
@workload("pbr-dense-720p", size=(1280, 720), count=40, segments=(128, 64))
@workload("pbr-4k", size=(3840, 2160), count=15, segments=(80, 48))
def pbr(stage: Stage, count: int = 15, segments: tuple[int, int] = (80, 48)) -> Draw:
    """Metal-rough shading with three textures and four lights."""
    stage.use_depth()
    bumps = pattern("noise", 512, 8)
    slope_y, slope_x = np.gradient(bumps)
    stage.texture(stonework(1024)).use(0)
    stage.texture(to_pixels(0.5 - 8 * slope_x, 0.5 - 8 * slope_y, 1)).use(1)
    stage.texture(to_pixels(0.6 + 0.4 * bumps, 0.3 + 0.5 * bumps, bumps > 0.55)).use(2)
    program = stage.program(
        "mesh.vert",
        "pbr.frag",
        u_eye=EYE,
        u_normal_map=1,
        u_material_map=2,
        u_light_positions=[(5, 5, 5), (-5, 4, 4), (0, -4, 6), (0, 6, -2)],
        u_light_colors=[(160, 150, 130), (50, 70, 110), (40, 30, 20), (80, 80, 80)],
    )
    models = stage.scatter(count, (3.4, 1.7, 1), (0.9, 1.3))
    mesh = stage.mesh(program, shapes.torus(segments, thickness=0.4))
    return cleared(stage, objects(stage, mesh, models))
