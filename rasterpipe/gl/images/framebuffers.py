"""Framebuffer objects: their attachments, whether they are complete, and what they amount to."""

from __future__ import annotations

from msgspec import Struct, structs

from rasterpipe.device.bindings import Surface, Target
from rasterpipe.device.storage import Image
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import GLError, invalid_operation, name_of
from rasterpipe.gl.images.client import content_of
from rasterpipe.gl.images.levels import Level
from rasterpipe.gl.images.renderbuffers import Renderbuffer
from rasterpipe.gl.images.textures import Texture
from rasterpipe.gl.names import Named
from rasterpipe.limits import MAX_DRAW_BUFFERS
from rasterpipe.pipeline.state import Rect

COLOR_POINTS = range(GL.COLOR_ATTACHMENT0, GL.COLOR_ATTACHMENT0 + MAX_DRAW_BUFFERS)
_NEEDED_CHANNEL = {GL.DEPTH_ATTACHMENT: "d", GL.STENCIL_ATTACHMENT: "s"}


class Incomplete(GLError):
    def __init__(self, status: int, why: str) -> None:
        message = f"the framebuffer is not complete ({name_of(status)}): {why}"
        super().__init__(GL.INVALID_FRAMEBUFFER_OPERATION, message)
        self.status = status


class Attachment(Struct, frozen=True):
    owner: Texture | Renderbuffer
    number: int = 0  # The mipmap level.
    face: int = 0
    layer: int = 0
    layered: bool = False

    @property
    def level(self) -> Level | None:
        if isinstance(self.owner, Renderbuffer):
            return self.owner.level
        return self.owner.levels.get((self.face, self.number))


class Plane(Struct, frozen=True):
    """The layer of an image that an attachment stands for; the first, if it is layered."""

    image: Image
    layer: int
    content: str


class Setup(Struct, frozen=True):
    """What a complete framebuffer draws into and reads from."""

    colors: tuple[Plane | None, ...]  # By draw buffer.
    read: Plane | None
    depth: Plane | None
    stencil: Plane | None
    width: int
    height: int
    layers: int
    samples: int
    layered: bool

    def source(self, content: str) -> Plane:
        """Return the plane that pixels of this content are read from."""
        if content in ("color", "integer"):
            if self.read is None:
                raise invalid_operation("there is no read buffer; choose one with glReadBuffer")
            return self.read
        if "d" in content and self.depth is None:
            raise invalid_operation("the read framebuffer has no depth buffer; attach one")
        if "s" in content and self.stencil is None:
            raise invalid_operation("the read framebuffer has no stencil buffer; attach one")
        plane = self.depth or self.stencil
        assert plane is not None
        return plane

    def clip(self, x: int, y: int, width: int, height: int) -> Rect:
        """Return the part of a rectangle that is inside; if none is, a side is not positive."""
        left, bottom = max(x, 0), max(y, 0)
        right, top = min(x + width, self.width), min(y + height, self.height)
        return left, bottom, right - left, top - bottom

    def alone(self, plane: Plane) -> Setup:
        """Return the setup for all the layers of one plane, without the other planes."""

        def kept(other: Plane | None) -> Plane | None:
            return plane if other == plane else None

        colors, depth, stencil = tuple(map(kept, self.colors)), kept(self.depth), kept(self.stencil)
        layers = plane.image.layers
        return structs.replace(self, colors=colors, depth=depth, stencil=stencil, layers=layers)

    def target(self) -> Target:
        def surface(plane: Plane | None) -> Surface | None:
            return None if plane is None else Surface(plane.image, plane.layer)

        return Target(
            tuple(surface(plane) for plane in self.colors),
            surface(self.depth or self.stencil),
            self.width,
            self.height,
            self.layers,
            self.samples,
            "d" * (self.depth is not None) + "s" * (self.stencil is not None),
        )


def _plane(point: int, attachment: Attachment) -> Plane:
    def incomplete(why: str) -> Incomplete:
        return Incomplete(GL.FRAMEBUFFER_INCOMPLETE_ATTACHMENT, f"{name_of(point)} {why}")

    level = attachment.level
    if level is None or level.image is None:
        raise incomplete("has no image, or an empty one; give it storage")
    format = level.internal.format
    if _NEEDED_CHANNEL.get(point, "r") not in format.names or not level.internal.is_renderable:
        raise incomplete(f"cannot have the format {name_of(level.internal.name)}; choose another")
    if attachment.layer >= level.stored_size[2]:
        raise incomplete(f"is layer {attachment.layer} of an image with fewer; attach another")
    owner, number = attachment.owner, attachment.number
    if attachment.layered and isinstance(owner, Texture) and owner.whole_level(number) is None:
        raise incomplete("is a cube whose faces differ; give all six one size and format")
    return Plane(level.image, attachment.face + attachment.layer, content_of(format))


def _check_agreement(attachments: dict[int, Attachment]) -> None:
    levels = [level for each in attachments.values() if (level := each.level)]
    if len({(level.samples, level.fixed_locations) for level in levels}) > 1:
        why = "give all attachments the same samples and sample locations"
        raise Incomplete(GL.FRAMEBUFFER_INCOMPLETE_MULTISAMPLE, why)
    layered_colors = {
        each.owner.kind.target
        for point, each in attachments.items()
        if each.layered and point in COLOR_POINTS and isinstance(each.owner, Texture)
    }
    if len({each.layered for each in attachments.values()}) > 1 or len(layered_colors) > 1:
        why = "if one attachment is layered, make them all so, and the colour ones of one target"
        raise Incomplete(GL.FRAMEBUFFER_INCOMPLETE_LAYER_TARGETS, why)


class Framebuffer(Named):
    """The default framebuffer is number 0; a surface attaches renderbuffers to it like any other.

    It has one colour buffer, at the first point, whichever of its names is used.
    """

    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.attachments: dict[int, Attachment] = {}
        self.draw_buffers: tuple[int, ...] = (GL.COLOR_ATTACHMENT0 if name else GL.BACK,)
        self.read_buffer = GL.COLOR_ATTACHMENT0 if name else GL.NONE
        self.checked_at = -1  # The share group's count of new images when `setup` was made.
        self.setup: Setup | None = None
        self.target: Target | None = None

    def point(self, buffer: int) -> int:
        """Return the attachment point that a draw or read buffer stands for."""
        return buffer if self.name or buffer == GL.NONE else GL.COLOR_ATTACHMENT0

    def read_plane(self) -> Plane:
        point = self.point(self.read_buffer)
        if point not in self.attachments:
            raise invalid_operation("there is no read buffer; choose one with glReadBuffer")
        return _plane(point, self.attachments[point])

    def _examine(self) -> Setup:
        if not self.attachments and self.name == 0:
            why = "this context has no default framebuffer; bind one of your own"
            raise Incomplete(GL.FRAMEBUFFER_UNDEFINED, why)
        if not self.attachments:
            why = "attach a texture or a renderbuffer"
            raise Incomplete(GL.FRAMEBUFFER_INCOMPLETE_MISSING_ATTACHMENT, why)
        planes = {point: _plane(point, each) for point, each in self.attachments.items()}
        _check_agreement(self.attachments)
        depth, stencil = planes.get(GL.DEPTH_ATTACHMENT), planes.get(GL.STENCIL_ATTACHMENT)
        if depth and stencil and depth != stencil:
            why = "attach one image, such as GL_DEPTH24_STENCIL8, for both depth and stencil"
            raise Incomplete(GL.FRAMEBUFFER_UNSUPPORTED, why)
        colors = [planes.get(self.point(buffer)) for buffer in self.draw_buffers]
        while colors and colors[-1] is None:
            colors.pop()
        images = [plane.image for plane in planes.values()]
        layered = any(each.layered for each in self.attachments.values())
        return Setup(
            tuple(colors),
            planes.get(self.point(self.read_buffer)),
            depth,
            stencil,
            min(image.width for image in images),
            min(image.height for image in images),
            min(image.layers for image in images) if layered else 1,
            images[0].samples,
            layered,
        )

    def complete(self, now: int) -> Setup:
        """Return the setup, or raise `Incomplete`. `target` lasts while it draws the same way."""
        old = self.setup
        if self.checked_at == now and old is not None:
            return old
        self.setup = None
        self.setup, self.checked_at = self._examine(), now
        if old is None or structs.replace(old, read=self.setup.read) != self.setup:
            self.target = None
        return self.setup
