"""Reading a multisampled default framebuffer, which, unlike an object, resolves itself."""

from __future__ import annotations

from msgspec import structs

from rasterpipe.device.blits import Blit, Span
from rasterpipe.device.storage import Image
from rasterpipe.gl.images.framebuffers import Plane, Setup


def _single_sampled(plane: Plane | None) -> Plane | None:
    if plane is None:
        return None
    image = plane.image
    return Plane(Image(image.format, image.width, image.height, 1, 1), 0, plane.content)


class Resolved(Setup, frozen=True):
    """A copy with one sample. Only the plane that is asked for is filled."""

    original: Setup

    @staticmethod
    def of(setup: Setup) -> Resolved:
        depth = _single_sampled(setup.depth)
        return structs.replace(
            Resolved(**structs.asdict(setup), original=setup),
            read=_single_sampled(setup.read),
            depth=depth,
            stencil=depth if setup.stencil else None,
            samples=1,
        )

    def source(self, content: str) -> Plane:
        whole, copy = self.original.source(content), Setup.source(self, content)
        spans = Span(0, self.width, 0.0, 1.0), Span(0, self.height, 0.0, 1.0)
        names = "rgba" if copy is self.read else copy.image.format.names
        Blit(*spans, linear=False, srgb=False).copy(whole.image, 0, copy.image, 0, names)
        return copy
