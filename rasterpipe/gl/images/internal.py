"""Internal formats: what each of OpenGL's names is stored as, and where it may be used."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from msgspec import Struct, structs

from rasterpipe.gl import enums as GL
from rasterpipe.pipeline.formats import FORMATS, Format


class Internal(Struct, frozen=True, cache_hash=True):
    name: int  # What a query of the internal format returns.
    format: Format
    sized: bool = True
    compressed: bool = False
    base: int = 0  # One of the keys of LEGACY_BASES, if it is such a format.

    @property
    def is_color(self) -> bool:
        return self.format.channels[0].name == "r"

    @property
    def is_integer(self) -> bool:
        return self.is_color and self.format.base != "float"

    @property
    def is_renderable(self) -> bool:
        return not (self.compressed or self.base) and self.name != GL.RGB9_E5


# Most formats have OpenGL's own name. These are stored under another, or with other bits.
_RENAMED = {
    GL.R3_G3_B2: "rgb332",
    GL.RGBA2: "rgba4",
    GL.RGB5_A1: "rgb5a1",
    GL.RGB10_A2: "rgb10a2",
    GL.RGB10_A2UI: "rgb10a2ui",
    GL.RGB12: "rgb16",
    GL.RGBA12: "rgba16",
    GL.SRGB8_ALPHA8: "srgba8",
    GL.R11F_G11F_B10F: "rg11b10f",
    GL.RGB9_E5: "rgb9e5",
    GL.DEPTH_COMPONENT16: "d16",
    GL.DEPTH_COMPONENT24: "d24",
    GL.DEPTH_COMPONENT32: "d24",
    GL.DEPTH_COMPONENT32F: "d32f",
    GL.DEPTH24_STENCIL8: "d24s8",
    GL.DEPTH32F_STENCIL8: "d32fs8",
}
_UNSIZED = {
    GL.RED: "r8",
    GL.RG: "rg8",
    GL.RGB: "rgb8",
    GL.RGBA: "rgba8",
    GL.SRGB: "srgb8",
    GL.SRGB_ALPHA: "srgba8",
    GL.DEPTH_COMPONENT: "d24",
    GL.DEPTH_STENCIL: "d24s8",
}
# These leave the choice of compression to the driver, and lose nothing here.
_GENERIC = {
    GL.COMPRESSED_RED: GL.RED,
    GL.COMPRESSED_RG: GL.RG,
    GL.COMPRESSED_RGB: GL.RGB,
    GL.COMPRESSED_RGBA: GL.RGBA,
    GL.COMPRESSED_SRGB: GL.SRGB,
    GL.COMPRESSED_SRGB_ALPHA: GL.SRGB_ALPHA,
}
_RGTC = {
    GL.COMPRESSED_RED_RGTC1: "r8",
    GL.COMPRESSED_SIGNED_RED_RGTC1: "r8_snorm",
    GL.COMPRESSED_RG_RGTC2: "rg8",
    GL.COMPRESSED_SIGNED_RG_RGTC2: "rg8_snorm",
}
_STENCIL = (
    *(GL.STENCIL_INDEX, GL.STENCIL_INDEX1, GL.STENCIL_INDEX4),
    *(GL.STENCIL_INDEX8, GL.STENCIL_INDEX16),
)
# As on llvmpipe, an unsized format takes its precision from data of the same components.
_BY_DATA = {
    (GL.RED, GL.UNSIGNED_SHORT): "r16",
    (GL.RG, GL.UNSIGNED_SHORT): "rg16",
    (GL.LUMINANCE, GL.UNSIGNED_SHORT): "r16",
    (GL.LUMINANCE_ALPHA, GL.UNSIGNED_SHORT): "rgba16",
    (GL.ALPHA, GL.UNSIGNED_SHORT): "rgba16",
    (GL.RGBA, GL.UNSIGNED_SHORT): "rgba16",
    (GL.RGB, GL.UNSIGNED_BYTE_3_3_2): "rgb332",
    (GL.RGB, GL.UNSIGNED_BYTE_2_3_3_REV): "rgb332",
    (GL.RGB, GL.UNSIGNED_SHORT_5_6_5): "rgb565",
    (GL.RGB, GL.UNSIGNED_SHORT_5_6_5_REV): "rgb565",
    (GL.RGBA, GL.UNSIGNED_SHORT_4_4_4_4): "rgba4",
    (GL.RGBA, GL.UNSIGNED_SHORT_4_4_4_4_REV): "rgba4",
    (GL.RGBA, GL.UNSIGNED_SHORT_5_5_5_1): "rgb5a1",
    (GL.RGBA, GL.UNSIGNED_SHORT_1_5_5_5_REV): "rgb5a1",
    (GL.RGBA, GL.UNSIGNED_INT_10_10_10_2): "rgb10a2",
    (GL.RGBA, GL.UNSIGNED_INT_2_10_10_10_REV): "rgb10a2",
    (GL.DEPTH_COMPONENT, GL.UNSIGNED_SHORT): "d16",
}


def _texture_formats() -> Iterator[Internal]:
    for name, format in FORMATS.items():
        if hasattr(GL, name.upper()):
            yield Internal(getattr(GL, name.upper()), format)
    yield from (Internal(name, FORMATS[stored]) for name, stored in _RENAMED.items())
    yield from (Internal(name, FORMATS[stored], sized=False) for name, stored in _UNSIZED.items())
    yield from (Internal(name, FORMATS[stored], compressed=True) for name, stored in _RGTC.items())


TEXTURE_FORMATS = {internal.name: internal for internal in _texture_formats()}
COMPRESSED_FORMATS = {name: TEXTURE_FORMATS[name] for name in _RGTC}
RENDERBUFFER_FORMATS = {
    **{name: internal for name, internal in TEXTURE_FORMATS.items() if internal.is_renderable},
    **{name: Internal(name, FORMATS["s8"]) for name in _STENCIL},
}
# Table 3.15: sized formats of 1, 2 or 4 whole bytes, shorts or words, but no signed normalized.
BUFFER_FORMATS = {
    name: internal
    for name, internal in TEXTURE_FORMATS.items()
    if name not in _RENAMED
    and internal.sized
    and not internal.compressed
    and internal.format.names != "rgb"
    and internal.format.channels[0].bits >= 8
    and internal.format.channels[0].kind != "snorm"
}
TEXTURE_FORMATS |= {name: TEXTURE_FORMATS[base] for name, base in _GENERIC.items()}

# The compatibility profile's base formats: the channels that hold them, and what a shader sees.
LEGACY_BASES = {
    GL.ALPHA: ("a", "000a"),
    GL.LUMINANCE: ("r", "rrr1"),
    GL.LUMINANCE_ALPHA: ("ra", "rrra"),
    GL.INTENSITY: ("r", "rrrr"),
}
_FLOAT_32, _FLOAT_16 = 0x8816, 0x881C  # ARB_texture_float: alpha, intensity, luminance, and both.


def _legacy_formats() -> Iterator[Internal]:
    sizes = {"": "8", "4": "8", "8": "8", "12": "16", "16": "16"}
    pairs = {(4, 4): "8", (6, 2): "8", (8, 8): "8", (12, 4): "16", (12, 12): "16", (16, 16): "16"}
    for index, word in enumerate(("ALPHA", "INTENSITY", "LUMINANCE", "LUMINANCE_ALPHA")):
        base = getattr(GL, word)
        if base == GL.LUMINANCE_ALPHA:
            named = {f"LUMINANCE{a}_ALPHA{b}": bits for (a, b), bits in pairs.items()} | {word: "8"}
        else:
            named = {word + size: bits for size, bits in sizes.items()}
        widths = {getattr(GL, name): bits for name, bits in named.items()}
        widths |= {_FLOAT_32 + index: "32f", _FLOAT_16 + index: "16f"}
        channels = "rgba" if "a" in LEGACY_BASES[base][0] else "r"
        for name, bits in widths.items():
            yield Internal(name, FORMATS[channels + bits], name != base, base=base)
    for name in (GL.SLUMINANCE, GL.SLUMINANCE8, GL.COMPRESSED_SLUMINANCE):
        yield Internal(name, FORMATS["srgb8"], name == GL.SLUMINANCE8, base=GL.LUMINANCE)
    for name in (GL.SLUMINANCE_ALPHA, GL.SLUMINANCE8_ALPHA8, GL.COMPRESSED_SLUMINANCE_ALPHA):
        sized = name == GL.SLUMINANCE8_ALPHA8
        yield Internal(name, FORMATS["srgba8"], sized, base=GL.LUMINANCE_ALPHA)


@cache
def texture_formats(core: bool) -> dict[int, Internal]:
    if core:
        return TEXTURE_FORMATS
    formats = TEXTURE_FORMATS | {internal.name: internal for internal in _legacy_formats()}
    aliases = dict(enumerate((GL.LUMINANCE, GL.LUMINANCE_ALPHA, GL.RGB, GL.RGBA), 1))
    for word in ("ALPHA", "INTENSITY", "LUMINANCE", "LUMINANCE_ALPHA"):
        aliases[getattr(GL, f"COMPRESSED_{word}")] = getattr(GL, word)
    return formats | {alias: formats[name] for alias, name in aliases.items()}


def fitted_to_data(internal: Internal, format: int, type: int) -> Internal:
    components = {GL.BGRA: GL.RGBA}.get(format, format)
    if components != internal.name or (components, type) not in _BY_DATA:
        return internal
    return structs.replace(internal, format=FORMATS[_BY_DATA[components, type]])
