"""The soft shadow on an invisible floor, which keeps a subject from seeming to float."""

import moderngl
import numpy as np

from rasterpipe.scene import maths
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.studio.arrangement import Part
from rasterpipe.scene.studio.painter import Painter, Pass
from rasterpipe.scene.studio.space import Box
from rasterpipe.scene.studio.store import Store, columns, singles

_COLUMNS, _TEXELS = 192, 96
_GAP = 0.002  # Radii between the floor and what stands on it.


class Floor:
    """The shadow comes from the highest and lowest surface above each place, drawn in one pass."""

    def __init__(self, store: Store, painter: Painter) -> None:
        self._store, self._painter = store, painter
        self._columns, self._columns_target = store.target((_COLUMNS, _COLUMNS), 2)
        self._columns.filter = moderngl.NEAREST, moderngl.NEAREST
        self._grainy, self._grainy_target = store.target((_TEXELS, _TEXELS), 1)
        self._shadow, self._shadow_target = store.target((_TEXELS, _TEXELS), 1)
        self._placement: Floats | None = None
        self._crop = b""

    def update(self, parts: list[Part], box: Box, level: float) -> None:
        """Cast the shadow of parts that lie in `box` on a floor at the height `level`."""
        store, ctx = self._store, self._store.ctx
        width, height, depth = box.size
        reach = 0.42 * min(max(width, depth), 2 * height)
        casters = [part for part in parts if part.casts_shadows]
        self._placement = None
        if not casters or reach < 0.01 * box.radius:
            return
        level -= _GAP * box.radius + box.centre[1]
        side = max(width, depth) + 2.1 * reach
        top = (height / 2 - level) / side
        # The square's x is the world's, and its y is the world's -z, so that it faces up.
        axes = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])
        shaded = np.array([width + 2 * reach, depth + 2 * reach, side])
        self._placement = maths.affine(axes * shaded / 2, (0, level, 0))
        self._crop = singles(shaded[:2] / side)
        from_above = maths.affine(axes.T * [[2 / side], [2 / side], [0]], 0.0)
        planes = [[0, 1 / side, 0, -level / side], [0, -1 / side, 0, top + level / side]]

        self._columns_target.use()
        self._columns_target.clear()
        ctx.blend_equation = moderngl.MAX
        uniforms = {
            "view_projection": columns(from_above),
            "planes": singles(planes),
            "least_alpha": 0.5,
        }
        self._painter.paint(casters, Pass(), uniforms, moderngl.BLEND, cull=False)
        ctx.blend_equation = moderngl.FUNC_ADD
        ctx.enable_only(moderngl.NOTHING)
        self._grainy_target.use()
        self._columns.use(0)
        store.square(("occlusion.frag",), top=top, reach=reach / side)
        self._shadow_target.use()
        self._grainy.use(0)
        store.square(("floor.frag",), ("SMOOTH",))

    def draw(self, view_projection: Floats) -> None:
        if self._placement is not None:
            self._store.ctx.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND | moderngl.CULL_FACE)
            self._shadow.use(0)
            placement = columns(maths.product(view_projection, self._placement))
            self._store.square(("floor.frag",), placement=placement, crop=self._crop)
