"""A picture to draw into: multisampled, with depth, and premultiplied until it is read."""

import moderngl
import numpy as np

from rasterpipe.images import Pixels
from rasterpipe.scene.studio.store import Store


class Canvas(Store):
    def __init__(self, ctx: moderngl.Context, size: tuple[int, int], samples: int = 4) -> None:
        super().__init__(ctx)
        samples = min(samples, ctx.max_samples) if samples > 1 else 0
        color = self.own(ctx.renderbuffer(size, samples=samples))
        depth = self.own(ctx.depth_renderbuffer(size, samples=samples))
        self.framebuffer = self._resolved = self.own(ctx.framebuffer([color], depth))
        if samples:
            self._resolved = self.own(ctx.framebuffer([self.own(ctx.renderbuffer(size))]))
        self._opaque = True

    def clear(self, background: tuple[float, ...]) -> None:
        """Bind it, and fill it with a colour as a picture stores it."""
        red, green, blue, alpha = background
        self._opaque = alpha == 1
        self.framebuffer.use()
        self.framebuffer.clear(red * alpha, green * alpha, blue * alpha, alpha)

    def read(self) -> Pixels:
        if self._resolved is not self.framebuffer:
            self.ctx.copy_framebuffer(self._resolved, self.framebuffer)
        width, height = self.framebuffer.size
        bottom_up = np.empty((height, width, 4), np.uint8)
        self._resolved.read_into(bottom_up, components=4)
        pixels = bottom_up[::-1].copy()
        if not self._opaque:
            alpha = np.maximum(pixels[..., 3:], 1).astype(np.uint16)
            straight = (pixels[..., :3].astype(np.uint16) * 255 + alpha // 2) // alpha
            pixels[..., :3] = np.minimum(straight, 255)
        return pixels
