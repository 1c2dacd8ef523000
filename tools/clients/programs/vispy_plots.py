"""vispy: a figure of four plots: a lit surface, a volume, a scatter plot and an image."""

from collections.abc import Iterator
from itertools import count
from math import sin
from typing import Any

import numpy as np
from vispy import scene
from vispy.scene import visuals


def frames(width: int, height: int) -> Iterator[dict[str, Any]]:
    canvas = scene.SceneCanvas(size=(width, height), bgcolor="#14161c")
    grid = canvas.central_widget.add_grid()
    hills, cloud, scatter, heat = (
        grid.add_view(*divmod(n, 2), border_color="grey", camera=camera)
        for n, camera in enumerate(("turntable", "turntable", "panzoom", "panzoom"))
    )
    axis = np.linspace(-3, 3, 64)
    z = np.sin(1.5 * axis) * np.cos(1.5 * axis[:, None])
    hills.add(visuals.SurfacePlot(axis, axis, z, color=(0.4, 0.6, 1, 1), shading="smooth"))
    hills.add(visuals.XYZAxis())

    a, b, c = np.meshgrid(axis, axis, axis)
    density = np.exp(-2 * (np.hypot(a, b) - 1.8) ** 2 - 2 * (c - 0.4 * a) ** 2)
    cloud.add(visuals.Volume(density.astype("f4"), cmap="hot"))

    random = np.random.default_rng(1)
    points = random.normal(size=(1500, 2)) * (1.2, 0.6)
    colors = random.uniform(0.3, 1, (1500, 4))
    scatter.add(visuals.Markers(pos=points, face_color=colors, size=8))
    curve = visuals.Line(np.column_stack([axis, np.sin(2 * axis)]), "white", 3, method="agg")
    scatter.add(curve)

    heat.add(visuals.Image(z.astype("f4"), cmap="viridis", interpolation="linear"))
    visuals.Text("Field strength", color="white", font_size=12, pos=(90, 16), parent=canvas.scene)
    for view in (hills, cloud, scatter, heat):
        view.camera.set_range()
    for frame in count():
        hills.camera.azimuth = cloud.camera.azimuth = 30 + 5 * sin(frame / 5)
        yield {"color": canvas.render()}
