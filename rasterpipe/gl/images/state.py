"""A context's textures and framebuffers, and what draws take from them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import invalid_operation
from rasterpipe.gl.images import views
from rasterpipe.gl.images.client import PixelStore
from rasterpipe.gl.images.framebuffers import Framebuffer, Setup
from rasterpipe.gl.images.levels import Level
from rasterpipe.gl.images.renderbuffers import Renderbuffer
from rasterpipe.gl.images.resolved import Resolved
from rasterpipe.gl.images.textures import KINDS, Sampler, Texture
from rasterpipe.gl.names import Names
from rasterpipe.limits import MAX_COMBINED_TEXTURE_IMAGE_UNITS as UNITS

if TYPE_CHECKING:
    from rasterpipe.device.bindings import Target
    from rasterpipe.device.texture import SampledTexture
    from rasterpipe.gl.context import Context
    from rasterpipe.shader import types


class _Group:
    """What the contexts of a share group have in common."""

    def __init__(self) -> None:
        self.textures = Names[Texture]("texture")
        self.samplers = Names[Sampler]("sampler")
        self.renderbuffers = Names[Renderbuffer]("renderbuffer")
        self.definitions = 0  # Goes up with each new image, which may be attached anywhere.


class Images:
    def __init__(self, ctx: Context, share: Images | None) -> None:
        self._ctx = ctx
        self._group: _Group = share._group if share else _Group()
        self.textures, self.samplers = self._group.textures, self._group.samplers
        self.renderbuffers = self._group.renderbuffers
        self.framebuffers = Names[Framebuffer]("framebuffer")

        self.active_unit: int = 0
        self.default_textures = {target: Texture(0, kind) for target, kind in KINDS.items()}
        self.bound = {target: [each] * UNITS for target, each in self.default_textures.items()}
        self._by_type: tuple[dict[str, list[Texture]], ...] = ({}, {})  # Plain and arrayed.
        for target, kind in KINDS.items():
            self._by_type[kind.arrayed][kind.dimension] = self.bound[target]
        self.unit_samplers: list[Sampler | None] = [None] * UNITS
        self.lod_biases: dict[int, float] = {}  # By unit, in the compatibility profile.
        self.proxies: dict[int, dict[int, Level]] = {}

        self.renderbuffer: Renderbuffer | None = None
        self.draw_framebuffer: Framebuffer = Framebuffer(0)
        self.read_framebuffer: Framebuffer = Framebuffer(0)  # It may be another surface.
        self.default_draw, self.default_read = self.draw_framebuffer, self.read_framebuffer
        self.has_had_surface = False

        self.pack = PixelStore(GL.PIXEL_PACK_BUFFER)
        self.unpack = PixelStore(GL.PIXEL_UNPACK_BUFFER)
        self.adjustment: tuple[float, ...] | None = None  # See `adjust`.
        self.clamp_read_color: int = GL.FIXED_ONLY
        self.clear_color: bytes = bytes(16)
        self.clear_depth: float = 1.0
        self.clear_stencil: int = 0

    def texture(self, target: int) -> Texture:
        return self.bound[target][self.active_unit]

    def sampled(self, unit: int, type: types.Sampler) -> SampledTexture:
        """Return what a shader's sampler reads: the same object for as long as nothing changes."""
        texture = self._by_type[type.arrayed][type.dimension][unit]
        sampler = self.unit_samplers[unit]
        view = texture.views.get(sampler and sampler.version)
        if view is None or self.lod_biases:
            seamless = GL.TEXTURE_CUBE_MAP_SEAMLESS in self._ctx.enabled
            return views.view(texture, sampler, seamless, self.lod_biases.get(unit, 0.0))
        return view

    def complete(self, framebuffer: Framebuffer) -> Setup:
        return framebuffer.complete(self._group.definitions)

    def draw_target(self) -> Target:
        """Return what draws write: the same object for as long as nothing changes."""
        framebuffer = self.draw_framebuffer
        setup = framebuffer.complete(self._group.definitions)
        if framebuffer.target is None:
            framebuffer.target = setup.target()
        return framebuffer.target

    def single_sampled_source(self) -> Setup:
        setup = self.read_framebuffer.complete(self._group.definitions)
        if setup.samples > 1:
            if self.read_framebuffer is self.default_read:
                return Resolved.of(setup)
            raise invalid_operation(
                "the read framebuffer is multisampled; resolve it with glBlitFramebuffer first"
            )
        return setup

    def redefined(self) -> None:
        """Note that a texture or a renderbuffer has a new image."""
        self._group.definitions += 1
        self._ctx.shared.objects_changed()

    def rearranged(self, framebuffer: Framebuffer) -> None:
        """Note that a framebuffer has other attachments, or other draw or read buffers."""
        framebuffer.checked_at = -1
        if framebuffer is self.draw_framebuffer:
            self._ctx.target_changed()

    def detach(self, owner: Texture | Renderbuffer) -> None:
        """Take a deleted object off the bound framebuffers. Others keep it."""
        for framebuffer in (self.draw_framebuffer, self.read_framebuffer):
            for point, attachment in list(framebuffer.attachments.items()):
                if attachment.owner is owner:
                    del framebuffer.attachments[point]
                    framebuffer.setup = framebuffer.target = None
                    self.rearranged(framebuffer)
