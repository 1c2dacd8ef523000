"""pyvista: isosurfaces, a slice, streamlines and glyphs of a flow, with a scalar bar and axes."""

from collections.abc import Iterator
from itertools import count
from math import sin
from typing import Any

import numpy as np
import pyvista as pv


def flow() -> Any:
    grid = pv.ImageData(dimensions=(40, 40, 40), spacing=(0.1, 0.1, 0.1), origin=(-1.95,) * 3)
    x, y, z = grid.points.T
    grid["velocity"] = np.column_stack([-y, x, 0.3 + 0.1 * np.cos(2 * x)])
    grid["pressure"] = np.exp(-3 * (np.hypot(x, y) - 1) ** 2 - 3 * (z - 0.3 * np.sin(2 * x)) ** 2)
    grid["height"] = z
    return grid


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    grid = flow()
    plotter = pv.Plotter(off_screen=True, window_size=[width, height])
    plotter.add_mesh(grid.contour([0.7], "pressure"), scalars="height", smooth_shading=True)
    plotter.add_mesh(grid.contour([0.2], "pressure"), color="orange", opacity=0.3)
    floor = pv.Plane(center=(0, 0, -1.9), i_size=3.9, j_size=3.9, i_resolution=12, j_resolution=12)
    plotter.add_mesh(floor, color="lightgrey", show_edges=True)
    wall = grid.slice("x", origin=(-1.2, 0, 0))
    plotter.add_mesh(wall, scalars="pressure", cmap="magma", show_scalar_bar=False)
    seeds = pv.Circle(radius=1.7, resolution=6).translate((0, 0, -1.5))
    lines = grid.streamlines_from_source(seeds, "velocity", max_length=12)
    plotter.add_mesh(lines.tube(radius=0.025), color="crimson", specular=0.6)
    arrows = pv.Circle(radius=1.2, resolution=16).translate((0, 0, 1.5)).sample(grid)
    plotter.add_mesh(arrows.glyph(orient="velocity", scale=False, factor=0.45), color="seagreen")
    plotter.add_mesh(grid.outline(), color="black", line_width=2)
    plotter.add_text("Vortex ring", font_size=12)
    plotter.add_axes()
    plotter.show(auto_close=False)
    try:
        for frame in count():
            plotter.camera.azimuth = 10 + 5 * sin(frame / 5)
            plotter.render()
            yield {"color": plotter.screenshot(), "depth": -plotter.get_image_depth(fill_value=0)}
    finally:
        plotter.close()
