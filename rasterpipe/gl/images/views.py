"""What a shader sees of a texture: its complete levels, with the sampler's state."""

from __future__ import annotations

import struct
from collections.abc import Hashable, Mapping
from typing import Any

from rasterpipe.device.storage import Range
from rasterpipe.device.texture import SampledBuffer, SampledTexture, SamplerState, missing_texture
from rasterpipe.gl import enums as GL
from rasterpipe.gl.images.internal import LEGACY_BASES
from rasterpipe.gl.images.textures import SWIZZLES, WRAPS, Sampler, Texture
from rasterpipe.gl.translate import COMPARISONS
from rasterpipe.limits import MAX_LOD_BIAS
from rasterpipe.pipeline.formats import BASE_TYPES, Format
from rasterpipe.pipeline.sampler.key import Filter, Wrap

MAX_BUFFER_TEXELS = 2**27 - 1  # The widest texels then fill an image's 2 GiB.
_MOST_VIEWS = 16  # For each texture. Those of samplers that have since changed are never used.

_MAG_FILTERS: dict[int, Filter] = {GL.NEAREST: "nearest", GL.LINEAR: "linear"}
_MIN_FILTERS: dict[int, tuple[Filter, Filter | None]] = {
    GL.NEAREST: ("nearest", None),
    GL.LINEAR: ("linear", None),
    GL.NEAREST_MIPMAP_NEAREST: ("nearest", "nearest"),
    GL.LINEAR_MIPMAP_NEAREST: ("linear", "nearest"),
    GL.NEAREST_MIPMAP_LINEAR: ("nearest", "linear"),
    GL.LINEAR_MIPMAP_LINEAR: ("linear", "linear"),
}
_WRAP_MODES: dict[int, Wrap] = {
    GL.REPEAT: "repeat",
    GL.MIRRORED_REPEAT: "mirrored_repeat",
    GL.CLAMP_TO_EDGE: "clamp_to_edge",
    GL.CLAMP_TO_BORDER: "clamp_to_border",
    GL.CLAMP: "clamp",
    GL.MIRROR_CLAMP_TO_EDGE: "mirror_clamp_to_edge",
}
_SOURCES = {GL.RED: "r", GL.GREEN: "g", GL.BLUE: "b", GL.ALPHA: "a", GL.ZERO: "0", GL.ONE: "1"}
_DEPTH_MODES = {GL.RED: "rgba", GL.LUMINANCE: "rrr1", GL.INTENSITY: "rrrr", GL.ALPHA: "zzzr"}

# The values of each parameter that is an enum.
CHOICES: dict[int, Mapping[int, object]] = {
    GL.TEXTURE_MIN_FILTER: _MIN_FILTERS,
    GL.TEXTURE_MAG_FILTER: _MAG_FILTERS,
    GL.TEXTURE_COMPARE_MODE: {GL.NONE: False, GL.COMPARE_REF_TO_TEXTURE: True},
    GL.TEXTURE_COMPARE_FUNC: COMPARISONS,
    GL.DEPTH_TEXTURE_MODE: _DEPTH_MODES,
    GL.GENERATE_MIPMAP: {GL.FALSE: False, GL.TRUE: True},
    **dict.fromkeys(WRAPS, _WRAP_MODES),
    **dict.fromkeys(SWIZZLES, _SOURCES),
}


def _state(parameters: Mapping[int, Any], format: Format, seamless: bool) -> SamplerState:
    min_filter, mip_filter = _MIN_FILTERS[parameters[GL.TEXTURE_MIN_FILTER]]
    s, t, r = (_WRAP_MODES[parameters[axis]] for axis in WRAPS)
    compares = parameters[GL.TEXTURE_COMPARE_MODE] != GL.NONE
    border = parameters[GL.TEXTURE_BORDER_COLOR]
    return SamplerState(
        min_filter=min_filter,
        mag_filter=_MAG_FILTERS[parameters[GL.TEXTURE_MAG_FILTER]],
        mip_filter=mip_filter,
        wrap=(s, t, r),
        min_lod=parameters[GL.TEXTURE_MIN_LOD],
        max_lod=parameters[GL.TEXTURE_MAX_LOD],
        lod_bias=min(max(parameters[GL.TEXTURE_LOD_BIAS], -MAX_LOD_BIAS), MAX_LOD_BIAS),
        compare=COMPARISONS[parameters[GL.TEXTURE_COMPARE_FUNC]] if compares else None,
        border=struct.unpack(f"4{BASE_TYPES[format.base].code}", border),
        anisotropy=parameters[GL.TEXTURE_MAX_ANISOTROPY],
        seamless=seamless,
    )


def buffer_texels(texture: Texture) -> int:
    size = texture.buffer.size if texture.buffer else 0
    return min(size // texture.buffer_format.format.size, MAX_BUFFER_TEXELS)


def _of_buffer(texture: Texture) -> SampledTexture:
    if texture.buffer is None:
        return missing_texture()
    format = texture.buffer_format.format
    size = buffer_texels(texture) * format.size
    return SampledBuffer(Range(texture.buffer.storage, 0, size), format)


def _of_images(texture: Texture, parameters: Mapping[int, Any], seamless: bool) -> SampledTexture:
    """Apply the rules of completeness, in section 3.8.14 of the specification."""
    base = texture.whole_level(texture.level_range().start)
    if base is None:
        return missing_texture()
    dimension, chain = texture.kind.dimension, texture.mipmaps()
    state = SamplerState()
    if dimension != "2DMS":
        state = _state(parameters, base.internal.format, seamless)
    filters = (state.min_filter, state.mag_filter, state.mip_filter)
    if (state.mip_filter and chain is None) or (base.internal.is_integer and "linear" in filters):
        return missing_texture()
    images = [level.image for level in chain or [base] if level.image]
    swizzle = "".join(_SOURCES[texture.parameters[each]] for each in SWIZZLES)
    seen = LEGACY_BASES[base.internal.base][1] if base.internal.base else "rgba"
    if not base.internal.is_color:
        seen = _DEPTH_MODES[texture.parameters[GL.DEPTH_TEXTURE_MODE]]
    swizzle = swizzle.translate(str.maketrans("rgba", seen))
    return SampledTexture(images, state, swizzle, normalized=dimension != "2DRect")


def view(
    texture: Texture, sampler: Sampler | None, seamless: bool, bias: float = 0.0
) -> SampledTexture:
    """Return the texture's view for a sampler, from its `views` or else newly put there."""
    key: Hashable = sampler and sampler.version
    if texture.kind.dimension == "Cube":
        key = (key, seamless)
    elif texture.buffer is not None:
        key = texture.buffer.storage
    if bias:  # That of the unit adds to the sampler's own.
        key = (key, bias, GL.TEXTURE_LOD_BIAS)
    if key not in texture.views:
        if len(texture.views) == _MOST_VIEWS or texture.buffer is not None:
            texture.views.clear()
        if texture.kind.dimension == "Buffer":
            texture.views[key] = _of_buffer(texture)
        else:
            parameters = (sampler or texture).parameters.copy()
            parameters[GL.TEXTURE_LOD_BIAS] += bias
            texture.views[key] = _of_images(texture, parameters, seamless)
    return texture.views[key]
