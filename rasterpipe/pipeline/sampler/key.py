"""Sampler state, and the part of it that changes a routine's code."""

from __future__ import annotations

from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from rasterpipe.pipeline.formats import FORMATS, Format
from rasterpipe.pipeline.state import Compare
from rasterpipe.shader.builtins.textures import AXES, MIPMAPPED
from rasterpipe.shader.lookups import Lookup

Filter: TypeAlias = Literal["nearest", "linear"]
Wrap: TypeAlias = Literal[
    "repeat", "mirrored_repeat", "clamp_to_edge", "clamp_to_border", "mirror_clamp_to_edge", "clamp"
]
# "clamp" stops at the edge of the image, where a linear filter takes half from the border.
BORDERED: tuple[Wrap, ...] = ("clamp_to_border", "clamp")


_CLAMPED: tuple[Wrap, ...] = ("clamp_to_edge", "clamp_to_edge")
_ANY_FORMAT = FORMATS["rgba8"]  # For queries, which read no texels.


class SamplerState(Struct, frozen=True):
    min_filter: Filter = "nearest"
    mag_filter: Filter = "nearest"
    mip_filter: Filter | None = None
    wrap: tuple[Wrap, Wrap, Wrap] = ("repeat", "repeat", "repeat")
    min_lod: float = -1000.0
    max_lod: float = 1000.0
    lod_bias: float = 0.0
    compare: Compare | None = None
    border: tuple[float, ...] = (0, 0, 0, 0)  # Integers, for an integer format.
    anisotropy: float = 1.0
    seamless: bool = False  # Whether filtering crosses the edges of a cube's faces.


class SamplerKey(Struct, frozen=True):
    lookup: Lookup
    format: Format
    swizzle: str = "rgba"
    wrap: tuple[Wrap, ...] = ()  # One for each axis of a level.
    min_filter: Filter = "nearest"
    mag_filter: Filter = "nearest"
    mip_filter: Filter | None = None
    compare: Compare | None = None
    anisotropic: bool = False
    seamless: bool = False
    fixed_point: bool = False

    @property
    def is_cube(self) -> bool:
        return self.lookup.sampler.dimension == "Cube"

    @property
    def has_border(self) -> bool:
        return any(wrap in BORDERED for wrap in self.wrap)


def filters_in_fixed_point(format: Format) -> bool:
    """Whether llvmpipe blends this format's texels as bytes, when the sampler is simple enough."""
    return not format.srgb and all(c.kind == "unorm" and c.bits <= 8 for c in format.channels)


def sampler_key(
    lookup: Lookup, format: Format, swizzle: str, state: SamplerState, levels: int
) -> SamplerKey:
    """Return a key without the state that cannot matter to this lookup."""
    sampler = lookup.sampler
    swizzle = swizzle.replace("z", "r" if sampler.shadow and lookup.results == 1 else "0")
    anisotropic = (
        state.anisotropy >= 2
        and sampler.dimension in ("2D", "Cube")
        and lookup.level in ("implicit", "bias", "gradient")
    )
    if lookup.action == "fetch":
        return SamplerKey(lookup, format, swizzle)
    if lookup.action == "lod":
        return SamplerKey(lookup, _ANY_FORMAT, mip_filter=state.mip_filter, anisotropic=anisotropic)
    if lookup.action not in ("sample", "gather"):
        return SamplerKey(lookup, _ANY_FORMAT)

    cube = sampler.dimension == "Cube"
    # As on llvmpipe, a cube's faces never wrap, even if it is not seamless.
    wrap = _CLAMPED if cube else state.wrap[: AXES[sampler.dimension]]
    compare = state.compare if sampler.shadow and format.channel("d") else None
    if lookup.action == "gather":
        seamless = cube and state.seamless
        return SamplerKey(lookup, format, swizzle, wrap, compare=compare, seamless=seamless)
    if format.base != "float":
        mip_filter: Filter | None = "nearest" if state.mip_filter and levels > 1 else None
        return SamplerKey(lookup, format, swizzle, wrap, mip_filter=mip_filter)

    if anisotropic:
        state = replace(state, min_filter="linear", mag_filter="linear")
    one_filter = state.min_filter == state.mag_filter
    seamless = cube and state.seamless and "linear" in (state.min_filter, state.mag_filter)
    level_per_pixel = cube or lookup.level in ("explicit", "bias", "gradient")
    fixed_point = (
        filters_in_fixed_point(format)
        and set(wrap) <= {"repeat", "clamp_to_edge"}
        and not (seamless or anisotropic)
        and (one_filter or not level_per_pixel)
    )
    mip_filter = state.mip_filter if levels > 1 and sampler.dimension in MIPMAPPED else None
    if one_filter and not mip_filter and not anisotropic:
        lookup = replace(lookup, level="zero")
    filters = (state.min_filter, state.mag_filter, mip_filter)
    return SamplerKey(
        lookup, format, swizzle, wrap, *filters, compare, anisotropic, seamless, fixed_point
    )
