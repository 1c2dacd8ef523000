"""What a layer is drawn into: the picture, or a pass's texture."""

from typing import Any

import moderngl
import numpy as np

from rasterpipe.calls import set_label
from rasterpipe.images import Pixels
from rasterpipe.scene import schema
from rasterpipe.scene.layers import Layer
from rasterpipe.scene.owning import Own

_DTYPES = {"rgba8": "f1", "rgba16f": "f2", "rgba32f": "f4"}
_FILTERS = {
    ("linear", False): (moderngl.LINEAR, moderngl.LINEAR),
    ("linear", True): (moderngl.LINEAR_MIPMAP_LINEAR, moderngl.LINEAR),
    ("nearest", False): (moderngl.NEAREST, moderngl.NEAREST),
    ("nearest", True): (moderngl.NEAREST_MIPMAP_NEAREST, moderngl.NEAREST),
}


def set_sampling(texture: moderngl.Texture, settings: schema.Texture | schema.Pass) -> None:
    """Call this when the texture's pixels have changed."""
    if settings.mipmaps:
        texture.build_mipmaps()
    texture.filter = _FILTERS[settings.filter, settings.mipmaps]
    texture.repeat_x = texture.repeat_y = settings.wrap == "repeat"


class Target:
    """A pass that reads itself has two framebuffers, in turn. `shown` is the last drawn."""

    def __init__(self, ctx: Any, own: Own, layer: Layer, *, depth_is_read: bool = False) -> None:
        self._ctx, self._own, self._layer = ctx, own, layer
        settings, size = layer.settings, layer.size
        usual = "rgba32f" if settings and not layer.has_geometry else "rgba8"
        self._dtype = _DTYPES[(settings and settings.format) or usual]
        tested = layer.cast or any(item.state.depth_test != "off" for item in layer.objects)
        self._multisampled = None
        if layer.samples > 1:
            color = own(ctx.renderbuffer(size, samples=layer.samples, dtype=self._dtype))
            depth = own(ctx.depth_renderbuffer(size, samples=layer.samples))
            self._multisampled = own(ctx.framebuffer([color], depth))
            set_label(self._multisampled, layer.labels[1])
        has_depth = depth_is_read or (bool(tested) and layer.samples == 1)
        reads_itself = any(buffer.name == layer.name for buffer in layer.reads)
        self._sides = [self._side(has_depth) for _ in range(1 + reads_itself)]

    def _side(self, has_depth: bool) -> Any:
        ctx, own, size = self._ctx, self._own, self._layer.size
        if self._layer.settings is None:
            color = own(ctx.renderbuffer(size))
            depth = own(ctx.depth_renderbuffer(size)) if has_depth else None
        else:
            color = own(ctx.texture(size, 4, dtype=self._dtype))
            depth = own(ctx.depth_texture(size)) if has_depth else None
            if depth:
                depth.compare_func = ""
                depth.filter = moderngl.NEAREST, moderngl.NEAREST
                depth.repeat_x = depth.repeat_y = False
        side = own(ctx.framebuffer([color], depth))
        set_label(side, self._layer.labels[0])
        return side

    @property
    def shown(self) -> Any:
        return self._sides[0]

    @property
    def framebuffer(self) -> Any:
        """Where to draw next."""
        return self._multisampled or self._sides[-1]

    def finish(self) -> None:
        """Show what has been drawn."""
        self._sides.reverse()
        if self._multisampled:
            self._ctx.copy_framebuffer(self.shown, self._multisampled)
        self._update()

    def forget(self) -> None:
        """Show transparent black, as before the first frame."""
        self.shown.use()
        self.shown.depth_mask, self.shown.scissor = True, None
        self.shown.clear()
        self._update()

    def _update(self) -> None:
        if self._layer.settings:
            set_sampling(self.shown.color_attachments[0], self._layer.settings)

    def read(self) -> Pixels:
        """Return the picture as PNG stores it: top row first, and with straight alpha."""
        width, height = self._layer.size
        bottom_up = np.empty((height, width, 4), np.uint8)
        self.shown.read_into(bottom_up, components=4)
        opaque = self._layer.background[3] == 1
        alpha_bits = np.array([0, 0, 0, 255 * opaque], np.uint8).view(np.uint32)
        pixels: Pixels = (bottom_up.view(np.uint32)[::-1] | alpha_bits).view(np.uint8)
        if not opaque and self._layer.premultiplied:
            alpha = np.maximum(pixels[..., 3:], 1).astype(np.uint16)
            straight = (pixels[..., :3].astype(np.uint16) * 255 + alpha // 2) // alpha
            pixels[..., :3] = np.minimum(straight, 255)
        return pixels
