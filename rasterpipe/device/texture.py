"""Textures as shaders see them: images, with the state that says how to sample them."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from rasterpipe.device.storage import MAX_IMAGE_BYTES, Image, Range, Storage
from rasterpipe.jit.compiler import Code
from rasterpipe.pipeline.formats import FORMATS, Format
from rasterpipe.pipeline.sampler.descriptor import Extent, pack_header, pack_level
from rasterpipe.pipeline.sampler.key import SamplerState, sampler_key
from rasterpipe.pipeline.sampler.routine import sample_texture
from rasterpipe.shader.lookups import Lookup

__all__ = ["SampledBuffer", "SampledTexture", "SamplerState", "missing_texture"]

_NEAREST = SamplerState()


class SampledTexture:
    """The levels of a complete texture, base level first. It never changes; its texels may.

    The slices of a 3D texture, the faces of a cube and the elements of an array, even of a 1D
    array, are layers. `swizzle` has four of "rgba01z", where "z" is zero unless the lookup gives
    one compared depth, which it then is. `format` overrides that of the images.
    A rectangle texture is not `normalized`.
    """

    def __init__(
        self,
        levels: Sequence[Image],
        state: SamplerState = _NEAREST,
        swizzle: str = "rgba",
        format: Format | None = None,
        normalized: bool = True,
    ) -> None:
        base = levels[0]
        format = format or base.format
        extents = [
            Extent((level.width, level.height, level.layers), level.row_pitch, level.layer_pitch)
            for level in levels
        ]
        header = pack_header(format, state, extents, base.samples, base.sample_pitch)
        self._hold([level.storage for level in levels], extents, header, format, state, swizzle)
        self._normalized = normalized
        self._repeating = levels if "repeat" in state.wrap[:2] else ()

    def _hold(
        self,
        storages: Sequence[Storage],
        extents: Sequence[Extent],
        header: bytes,
        format: Format,
        state: SamplerState,
        swizzle: str,
    ) -> None:
        self.storages = tuple(storages)
        self._extents = extents
        self._header = header
        self._traits = (format, swizzle, state, len(extents))
        self._routines: dict[Lookup, Code] = {}
        self._described: tuple[list[int], bytes] = ([], b"")

    def routine(self, lookup: Lookup) -> Code:
        """Return the kernel that does this lookup, given this texture's descriptor."""
        if lookup not in self._routines:
            self._routines[lookup] = sample_texture.compile(sampler_key(lookup, *self._traits))
        return self._routines[lookup]

    def _addresses(self) -> list[int]:
        return [storage.address for storage in self.storages]

    def descriptor(self) -> bytes:
        """Return the routine's data. Ask again whenever a storage has a new version."""
        for level in self._repeating:
            level.repeat_edges()
        addresses = self._addresses()
        if addresses != self._described[0]:
            levels = [
                pack_level(address, extent, self._extents[0], self._normalized)
                for address, extent in zip(addresses, self._extents, strict=True)
            ]
            self._described = (addresses, b"".join([self._header, *levels]))
        return self._described[1]


class SampledBuffer(SampledTexture):
    """A buffer texture: one row of texels."""

    def __init__(self, range: Range, format: Format, swizzle: str = "rgba") -> None:
        self._offset = min(range.offset, range.storage.size)
        size = min(range.size, range.storage.size - self._offset, MAX_IMAGE_BYTES)
        extents = [Extent((size // format.size, 1, 1))]
        header = pack_header(format, _NEAREST, extents, 1, 0)
        self._hold([range.storage], extents, header, format, _NEAREST, swizzle)
        self._normalized, self._repeating = False, ()

    def _addresses(self) -> list[int]:
        return [self.storages[0].address + self._offset]


@cache
def missing_texture() -> SampledTexture:
    """Return what stands for an incomplete or unbound texture of any target: opaque black."""
    return SampledTexture([Image(FORMATS["rgba8"], 1, 1, layers=6)], swizzle="0001")
