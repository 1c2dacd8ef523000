"""The processes that `startup` times: `python -m tools.benchmark.startup_jobs JOB DRIVER`.

This imports only what a user's own script would, since anything more would flatter the ratio.
A job that prints a number of seconds is charged that, in place of the whole process.
"""

import os
import sys
import time
from typing import Any

import moderngl
import numpy as np


def _source(name: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "glsl", name)) as file:
        return "#version 330 core\n" + file.read()


def _draw_triangle(ctx: Any, vertex: str, fragment: str) -> None:
    target = ctx.framebuffer([ctx.renderbuffer((64, 64))])
    target.use()
    target.clear()
    program = ctx.program(_source(vertex), _source(fragment))
    for name in ("u_view_projection", "u_model"):
        if program.get(name, None) is not None:
            program[name].write(np.identity(4, np.float32).tobytes())
    corners = ctx.buffer(np.array([-1, -1, 0, 1, -1, 0, 0, 1, 0], np.float32).tobytes())
    ctx.vertex_array(program, [(corners, "3f", "in_position")]).render()
    if not np.frombuffer(target.read(components=4), np.uint8).any():
        sys.exit("nothing was drawn")


def triangle(ctx: Any) -> None:
    """One small triangle."""
    _draw_triangle(ctx, "colored.vert", "colored.frag")


def frames(ctx: Any) -> None:
    """A textured PBR frame and a shadow-mapped frame, at 1080p."""
    from tools.benchmark.stage import FULL_HD, Stage
    from tools.benchmark.workloads.meshes import pbr
    from tools.benchmark.workloads.passes import shadows

    for set_up in (pbr, shadows):
        stage = Stage(ctx, FULL_HD)
        stage.frame(set_up(stage), 0)


def long_shader(ctx: Any) -> None:
    """From a 500-line PBR shader's source to its first pixel, after another shader has drawn."""
    triangle(ctx)
    start = time.perf_counter()
    _draw_triangle(ctx, "mesh.vert", "material.frag")
    print(time.perf_counter() - start)


JOBS = {"triangle": triangle, "frames": frames, "long-shader": long_shader}


def main(job: str, driver: str) -> None:
    if driver == "rasterpipe":
        import rasterpipe

        ctx = rasterpipe.create_context()
    else:
        settings: dict[str, Any] = {"backend": "egl"}
        ctx = moderngl.create_context(standalone=True, **settings)
        if "llvmpipe" not in ctx.info["GL_RENDERER"]:
            sys.exit("the first EGL device is not llvmpipe; set GLCONTEXT_DEVICE_INDEX")
    JOBS[job](ctx)
    ctx.release()


if __name__ == "__main__":
    main(*sys.argv[1:])
