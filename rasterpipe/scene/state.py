"""Render state: an object's keys with their defaults worked out, and setting it on a context."""

from dataclasses import dataclass
from typing import Any

import moderngl

from rasterpipe.scene import schema
from rasterpipe.scene.schema import Blend

_DEPTH_FUNCTIONS = {
    "less": "<",
    "less_equal": "<=",
    "equal": "==",
    "not_equal": "!=",
    "greater": ">",
    "greater_equal": ">=",
    "always": "1",
    "never": "0",
}
_BLENDS = {
    "none": None,
    "alpha": Blend("src_alpha", "one_minus_src_alpha"),
    "premultiplied": Blend("one", "one_minus_src_alpha"),
    "add": Blend("src_alpha", "one"),
    "multiply": Blend("dst_color", "zero", "zero", "one"),
    "screen": Blend("one", "one_minus_src_color"),
}


@dataclass(frozen=True, slots=True)
class State:
    depth_test: schema.DepthTest
    depth_write: bool
    cull: str
    blend: Blend | None
    scissor: tuple[float, float, float, float] | None

    @classmethod
    def of(cls, table: schema.Object, *, screen: bool, translucent: bool) -> "State":
        blend = table.blend or ("alpha" if translucent else "none")
        return cls(
            table.depth_test or ("off" if screen else "less"),
            table.depth_write,
            table.cull,
            _BLENDS[blend] if isinstance(blend, str) else blend,
            table.scissor,
        )

    def apply(self, ctx: Any, framebuffer: moderngl.Framebuffer, mirrored: bool = False) -> None:
        flags = moderngl.NOTHING
        if self.depth_test != "off":
            flags |= moderngl.DEPTH_TEST
            ctx.depth_func = _DEPTH_FUNCTIONS[self.depth_test]
        if self.cull != "none":
            flags |= moderngl.CULL_FACE
            ctx.cull_face = self.cull
        if blend := self.blend:
            flags |= moderngl.BLEND
            factors = blend.source, blend.destination, blend.source_alpha, blend.destination_alpha
            ctx.blend_func = tuple(getattr(moderngl, factor.upper()) for factor in factors)
            prefix = "" if blend.equation in ("min", "max") else "FUNC_"
            equation = getattr(moderngl, prefix + blend.equation.upper())
            ctx.blend_equation = equation, moderngl.FUNC_ADD
        ctx.enable_only(flags)
        ctx.front_face = "cw" if mirrored else "ccw"
        framebuffer.depth_mask = self.depth_write
        framebuffer.scissor = self._scissor_box(*framebuffer.size)

    def _scissor_box(self, width: int, height: int) -> Any:
        """Round edges and not sizes, so that neighbouring boxes meet."""
        if self.scissor is None:
            return None
        x, y, across, down = self.scissor
        left, right = round(x * width), round((x + across) * width)
        top, bottom = round(y * height), round((y + down) * height)
        return left, height - bottom, right - left, bottom - top


def reset(ctx: Any, framebuffer: moderngl.Framebuffer) -> None:
    """Undo whatever an object has set, for clearing, copying and the studio."""
    State("off", True, "none", None, None).apply(ctx, framebuffer)
    ctx.cull_face, ctx.blend_equation = "back", moderngl.FUNC_ADD
