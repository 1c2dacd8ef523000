"""Pixels on the client's side: their formats, their layout, and pixel buffers."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING, Literal

import numpy as np
from msgspec import Struct, structs

from rasterpipe.device import pixels
from rasterpipe.device.pixels import Pixels, Size
from rasterpipe.device.storage import Bytes
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import choose, invalid_enum, invalid_operation, invalid_value, name_of
from rasterpipe.gl.registry import VALUES, entry, to_integer
from rasterpipe.pipeline.formats import Channel, Format, Kind, packed

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_ORDERS = {
    GL.RED: "r",
    GL.GREEN: "g",
    GL.BLUE: "b",
    GL.RG: "rg",
    GL.RGB: "rgb",
    GL.BGR: "bgr",
    GL.RGBA: "rgba",
    GL.BGRA: "bgra",
    GL.DEPTH_COMPONENT: "d",
    GL.STENCIL_INDEX: "s",
    GL.DEPTH_STENCIL: "ds",
}
_LEGACY_ORDERS = {GL.ALPHA: "a", GL.LUMINANCE: "r", GL.LUMINANCE_ALPHA: "ra"}
_INTEGER_ORDERS = {
    GL.RED_INTEGER: "r",
    GL.GREEN_INTEGER: "g",
    GL.BLUE_INTEGER: "b",
    GL.RG_INTEGER: "rg",
    GL.RGB_INTEGER: "rgb",
    GL.BGR_INTEGER: "bgr",
    GL.RGBA_INTEGER: "rgba",
    GL.BGRA_INTEGER: "bgra",
}
_PLAIN_TYPES: dict[int, tuple[Kind, int]] = {
    GL.UNSIGNED_BYTE: ("unorm", 8),
    GL.BYTE: ("snorm", 8),
    GL.UNSIGNED_SHORT: ("unorm", 16),
    GL.SHORT: ("snorm", 16),
    GL.UNSIGNED_INT: ("unorm", 32),
    GL.INT: ("snorm", 32),
    GL.HALF_FLOAT: ("float", 16),
    GL.FLOAT: ("float", 32),
}
_AS_INTEGER: dict[Kind, Kind] = {"unorm": "uint", "snorm": "sint"}
_RGB, _RGBA = ("rgb",), ("rgba", "bgra")
# The bits of each component in order, whether the first is highest, and the orders allowed.
_PACKED_TYPES: dict[int, tuple[Kind, tuple[int, ...], bool, tuple[str, ...]]] = {
    GL.UNSIGNED_BYTE_3_3_2: ("unorm", (3, 3, 2), True, _RGB),
    GL.UNSIGNED_BYTE_2_3_3_REV: ("unorm", (3, 3, 2), False, _RGB),
    GL.UNSIGNED_SHORT_5_6_5: ("unorm", (5, 6, 5), True, _RGB),
    GL.UNSIGNED_SHORT_5_6_5_REV: ("unorm", (5, 6, 5), False, _RGB),
    GL.UNSIGNED_SHORT_4_4_4_4: ("unorm", (4, 4, 4, 4), True, _RGBA),
    GL.UNSIGNED_SHORT_4_4_4_4_REV: ("unorm", (4, 4, 4, 4), False, _RGBA),
    GL.UNSIGNED_SHORT_5_5_5_1: ("unorm", (5, 5, 5, 1), True, _RGBA),
    GL.UNSIGNED_SHORT_1_5_5_5_REV: ("unorm", (5, 5, 5, 1), False, _RGBA),
    GL.UNSIGNED_INT_8_8_8_8: ("unorm", (8, 8, 8, 8), True, _RGBA),
    GL.UNSIGNED_INT_8_8_8_8_REV: ("unorm", (8, 8, 8, 8), False, _RGBA),
    GL.UNSIGNED_INT_10_10_10_2: ("unorm", (10, 10, 10, 2), True, _RGBA),
    GL.UNSIGNED_INT_2_10_10_10_REV: ("unorm", (10, 10, 10, 2), False, _RGBA),
    GL.UNSIGNED_INT_10F_11F_11F_REV: ("float", (11, 11, 10), False, _RGB),
    GL.UNSIGNED_INT_5_9_9_9_REV: ("shared", (9, 9, 9), False, _RGB),
    GL.UNSIGNED_INT_24_8: ("unorm", (24, 8), True, ("ds",)),
    GL.FLOAT_32_UNSIGNED_INT_24_8_REV: ("float", (32, 8, 24), False, ("ds",)),
}


class ClientFormat(Struct, frozen=True):
    format: Format
    element: int  # The size of the unit that is aligned and byte-swapped.
    content: Literal["color", "integer", "d", "s", "ds"]
    luminance: bool = False  # Whether its red stands for green and blue too.

    @property
    def source_format(self) -> Format:
        """The format to read it in."""
        if not self.luminance:
            return self.format
        red = self.format.channels[0]
        others = structs.replace(red, name="g"), structs.replace(red, name="b")
        return Format(f"grey_{self.format.name}", self.format.size, self.format.channels + others)


def _plain(order: str, integer: bool, type: int) -> tuple[Format, int]:
    kind, bits = _PLAIN_TYPES[type]
    if order == "ds":
        raise invalid_enum("type", type, (GL.UNSIGNED_INT_24_8, GL.FLOAT_32_UNSIGNED_INT_24_8_REV))
    if integer and kind == "float":
        raise invalid_enum("with an integer format, type", type, list(_PLAIN_TYPES)[:-2])
    if order == "s":  # Unlike a stored one, this stencil index may be signed or a float.
        channel = Channel("s", _AS_INTEGER.get(kind, kind), 0, 0, bits)
        return Format(f"s{bits}_{channel.kind}", bits // 8, (channel,)), bits // 8
    return packed(_AS_INTEGER[kind] if integer else kind, [bits] * len(order), order), bits // 8


def _packed(format: int, order: str, integer: bool, type: int) -> tuple[Format, int]:
    kind, bits, first_is_highest, orders = _PACKED_TYPES[type]
    if order not in orders or (integer and kind != "unorm"):
        raise invalid_operation(
            f"{name_of(type)} does not have the components of {name_of(format)}; "
            "choose a type and a format that agree"
        )
    step = -1 if first_is_highest else 1
    result = packed("uint" if integer else kind, bits[::step], order.ljust(len(bits), "x")[::step])
    return result, min(result.size, 4)


@cache
def client_format(format: int, type: int, legacy: bool = False) -> ClientFormat:
    choose("type", type, _PLAIN_TYPES | _PACKED_TYPES)
    order = choose("format", format, _ORDERS | _INTEGER_ORDERS | (_LEGACY_ORDERS if legacy else {}))
    integer = format in _INTEGER_ORDERS
    if type in _PLAIN_TYPES:
        layout, element = _plain(order, integer, type)
    else:
        layout, element = _packed(format, order, integer, type)
    content = order if order in ("d", "s", "ds") else "integer" if integer else "color"
    luminance = format in (GL.LUMINANCE, GL.LUMINANCE_ALPHA)
    return ClientFormat(layout, element, content, luminance)  # type: ignore[arg-type]


def content_of(format: Format) -> str:
    """Say what a stored format holds, in the terms of `ClientFormat.content`."""
    if format.channels[0].name != "r":
        return format.names
    return "color" if format.base == "float" else "integer"


def mismatch(format: int, content: str, what: str) -> Exception:
    held, advice = {
        "color": ("colours", "a format such as GL_RGBA"),
        "integer": ("integers", "a format such as GL_RGBA_INTEGER"),
        "d": ("depth", "GL_DEPTH_COMPONENT"),
        "ds": ("depth and stencil", "GL_DEPTH_STENCIL"),
    }[content]
    return invalid_operation(f"{what} holds {held}, not {name_of(format)}; use {advice}")


class PixelStore:
    """The layout of pixels in the client's memory, for one direction."""

    def __init__(self, buffer_target: int) -> None:
        self.buffer_target = buffer_target
        self.alignment = 4
        self.row_length = self.image_height = 0
        self.skip_pixels = self.skip_rows = self.skip_images = 0
        self.swap_bytes = self.lsb_first = 0

    def address(self, ctx: Context, pointer: int, size: int, element: int = 1) -> int:
        """Return where `size` bytes lie: at `pointer`, or that far into the bound pixel buffer."""
        buffer = ctx.buffers[self.buffer_target]
        if buffer is None:
            return pointer
        target = name_of(self.buffer_target)
        if buffer.mapped:
            raise invalid_operation(f"the {target} is mapped; unmap it first")
        if pointer % element:
            raise invalid_operation(f"the offset into the {target} must be a multiple of {element}")
        if size and pointer + size > buffer.size:
            raise invalid_operation(
                f"the pixels end at byte {pointer + size} of a {target} that has {buffer.size}; "
                "make it larger, or unbind it to use a pointer"
            )
        if self.buffer_target == GL.PIXEL_PACK_BUFFER:
            buffer.storage.writable()
        else:
            buffer.storage.readable()
        return buffer.storage.address + pointer

    def locate(
        self, ctx: Context, client: ClientFormat, size: Size, dimensions: int, pointer: int
    ) -> Pixels | None:
        """Find a box of pixels. Return None if it is empty, or the pointer is null."""
        width, height, layers = size
        texel = client.format.size
        row = (self.row_length or width) * texel
        row += -row % self.alignment
        start, layer = self.skip_pixels * texel + self.skip_rows * row, 0
        if dimensions == 3:
            layer = (self.image_height or height) * row
            start += self.skip_images * layer
            layer *= layers > 1  # Unused, it might not fit a kernel's 64 bits.
        end = 0 if 0 in size else start + (layers - 1) * layer + (height - 1) * row + width * texel
        address = self.address(ctx, pointer, end, client.element)
        return Pixels(client.format, address + start, row, layer) if address and end else None

    def swaps(self, client: ClientFormat) -> bool:
        return bool(self.swap_bytes) and client.element > 1


def swapped(box: Pixels, size: Size, element: int) -> Bytes:
    """Return a copy of the box in the other byte order."""
    return np.array(box.array(size), order="C").view(f"u{element}").byteswap().view(np.uint8)


def unpacked(
    store: PixelStore, client: ClientFormat, box: Pixels, size: Size
) -> tuple[Pixels, Bytes | None]:
    """Return the client's pixels ready to read, and the copy to keep alive if one was needed."""
    if store.swaps(client):
        copy = swapped(box, size, client.element)
        return pixels.tight(client.source_format, copy), copy
    return structs.replace(box, format=client.source_format) if client.luminance else box, None


def pack(
    store: PixelStore, source: Pixels, client: ClientFormat, box: Pixels, size: Size, clamp: bool
) -> None:
    pixels.transfer(source, box, size, clamp=clamp)
    if store.swap_bytes and client.element > 1:
        box.array(size)[...] = swapped(box, size, client.element)


_FLAGS = ("swap_bytes", "lsb_first")
_COUNTS = ("alignment", "row_length", "image_height", "skip_pixels", "skip_rows", "skip_images")
_SETTINGS = {
    getattr(GL, f"{direction}_{name}".upper()): (direction, name)
    for direction in ("pack", "unpack")
    for name in _FLAGS + _COUNTS
}


@entry
def glPixelStorei(ctx: Context, pname: int, param: int) -> None:
    direction, name = choose("pname", pname, _SETTINGS)
    if name == "alignment":
        if param not in (1, 2, 4, 8):
            raise invalid_value(f"an alignment of {param} is not possible; use 1, 2, 4 or 8")
    elif name in _FLAGS:
        param = int(param != 0)
    elif param < 0:
        raise invalid_value(f"{name_of(pname)} is {param}; it must not be negative")
    setattr(getattr(ctx.images, direction), name, param)


@entry
def glPixelStoref(ctx: Context, pname: int, param: float) -> None:
    is_flag = choose("pname", pname, _SETTINGS)[1] in _FLAGS
    glPixelStorei(ctx, pname, param != 0 if is_flag else to_integer(param))


def _setting(direction: str, name: str, ctx: Context) -> int:
    return int(getattr(getattr(ctx.images, direction), name))


VALUES.update({pname: partial(_setting, *place) for pname, place in _SETTINGS.items()})
