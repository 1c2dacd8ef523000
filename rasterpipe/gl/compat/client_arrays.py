"""The state of the fixed-function arrays, glArrayElement, and the client's attribute stack."""

from __future__ import annotations

import copy
import struct
from collections.abc import Callable, Hashable
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.arrays import SLOTS, Pointer
from rasterpipe.gl.compat import current
from rasterpipe.gl.compat.current import EDGE_FLAG, POSITION, TEX_COORD0
from rasterpipe.gl.compat.registry import ENTRIES, OTHER_SWITCHES, VALUES, constants, entry
from rasterpipe.gl.current import PACKED, normalize, unpack_word
from rasterpipe.gl.errors import GLError, choose, invalid_value, not_negative, one_of
from rasterpipe.gl.names import name_or_zero
from rasterpipe.gl.registry import ENTRIES as CORE_ENTRIES
from rasterpipe.pipeline.vertex import attribute_size

if TYPE_CHECKING:
    from rasterpipe.gl.compat.meshes import Mesh
    from rasterpipe.gl.context import Context

VERTEX_SLOT = current.LOCATIONS  # glVertexPointer's, which generic array 0 overrides.

_STACK_DEPTH = 16
_CODES = {
    GL.BYTE: "b",
    GL.UNSIGNED_BYTE: "B",
    GL.SHORT: "h",
    GL.UNSIGNED_SHORT: "H",
    GL.INT: "i",
    GL.UNSIGNED_INT: "I",
    GL.HALF_FLOAT: "e",
    GL.FLOAT: "f",
    GL.DOUBLE: "d",
}
_FLOATS = GL.HALF_FLOAT, GL.FLOAT, GL.DOUBLE
_COORDINATES = GL.SHORT, GL.INT, *_FLOATS, *PACKED


class _Kind(NamedTuple):
    name: str  # As in GL_..._ARRAY.
    slot: int
    sizes: tuple[int, ...]  # The first is the initial one.
    types: tuple[int, ...]
    normalized: bool = False


_KINDS = {
    "Vertex": _Kind("VERTEX", VERTEX_SLOT, (4, 2, 3), _COORDINATES),
    "Normal": _Kind("NORMAL", current.NORMAL, (3,), (GL.BYTE, *_COORDINATES), True),
    "Color": _Kind("COLOR", current.COLOR, (4, 3, GL.BGRA), (*_CODES, *PACKED), True),
    "SecondaryColor": _Kind(
        "SECONDARY_COLOR", current.SECONDARY_COLOR, (3, 4, GL.BGRA), (*_CODES, *PACKED), True
    ),
    "FogCoord": _Kind("FOG_COORD", current.FOG_COORD, (1,), _FLOATS),
    "TexCoord": _Kind("TEXTURE_COORD", TEX_COORD0, (4, 1, 2, 3), _COORDINATES),
    "EdgeFlag": _Kind("EDGE_FLAG", EDGE_FLAG, (1,), (GL.UNSIGNED_BYTE,)),
    "Index": _Kind(
        "INDEX", current.COLOR_INDEX, (1,), (GL.UNSIGNED_BYTE, GL.SHORT, GL.INT, *_FLOATS[1:])
    ),
}
SWITCHES = {getattr(GL, f"{kind.name}_ARRAY"): kind for kind in _KINDS.values()}
_POINTERS = {getattr(GL, f"{kind.name}_ARRAY_POINTER"): kind for kind in _KINDS.values()}
_UNSET = Pointer()


class ClientState:
    def __init__(self) -> None:
        self.unit = 0  # Whose texture coordinates the calls here are about.
        self.meshes: dict[Hashable, Mesh] = {}  # For small draws from the client's memory.
        self.stack: list[list[Callable[[], None]]] = []


def _slot(ctx: Context, kind: _Kind) -> int:
    return kind.slot + ctx.compat.client.unit if kind.slot == TEX_COORD0 else kind.slot


def enabled_slots(ctx: Context) -> dict[int, int]:
    """Return the slot of the array that each location reads."""
    slots = {slot: slot for slot in compress(range(SLOTS), ctx.array.enabled)}
    if slots.pop(VERTEX_SLOT, None):
        slots.setdefault(POSITION, VERTEX_SLOT)
    return slots


@entry
def glEnableClientState(ctx: Context, switch: int, enabled: bool = True) -> None:
    ctx.array.set_enabled(_slot(ctx, choose("array", switch, SWITCHES)), enabled)


@entry
def glDisableClientState(ctx: Context, switch: int) -> None:
    glEnableClientState(ctx, switch, False)


@entry
def glClientActiveTexture(ctx: Context, target: int) -> None:
    ctx.compat.client.unit = current.texture_unit(target)


def _point(ctx: Context, kind: _Kind, size: int, type: int, stride: int, offset: int) -> None:
    one_of("type", type, kind.types)
    if size not in kind.sizes:
        raise invalid_value(f"size is {size}; this array takes one of {sorted(kind.sizes)}")
    if type in PACKED and kind.slot == current.NORMAL:
        size = 4
    buffer = ctx.buffers[GL.ARRAY_BUFFER]
    pointer = Pointer(size, type, kind.normalized, False, stride, offset, buffer)
    ctx.array.set_pointer(_slot(ctx, kind), pointer)


def _pointer(ctx: Context, kind: _Kind) -> Pointer:
    pointer = ctx.array.pointers[_slot(ctx, kind)]
    return Pointer(kind.sizes[0]) if pointer == _UNSET else pointer


def _declare(stem: str, kind: _Kind) -> None:
    implied = kind.sizes * (len(kind.sizes) == 1) + kind.types * (len(kind.types) == 1)
    ENTRIES[f"gl{stem}Pointer"] = lambda ctx, *given: _point(ctx, kind, *implied, *given)
    answers: dict[str, Callable[[Context], int]] = {
        "": lambda ctx: ctx.array.enabled[_slot(ctx, kind)],
        "_SIZE": lambda ctx: _pointer(ctx, kind).size,
        "_TYPE": lambda ctx: _pointer(ctx, kind).type,
        "_STRIDE": lambda ctx: _pointer(ctx, kind).stride,
        "_BUFFER_BINDING": lambda ctx: name_or_zero(_pointer(ctx, kind).buffer),
    }
    for suffix, read in answers.items():
        if name := getattr(GL, f"{kind.name}_ARRAY{suffix}", None):
            VALUES[name] = read


@entry
def glGetPointerv(ctx: Context, name: int, output: int) -> None:
    if name in _POINTERS:
        memory.write(output, "P", _pointer(ctx, _POINTERS[name]).offset)
    else:
        CORE_ENTRIES["glGetPointerv"](ctx, name, output)


_INTERLEAVED = {
    getattr(GL, name): name.split("_")
    for name in (
        *("V2F", "V3F", "C4UB_V2F", "C4UB_V3F", "C3F_V3F", "N3F_V3F", "C4F_N3F_V3F", "T2F_V3F"),
        *("T4F_V4F", "T2F_C4UB_V3F", "T2F_C3F_V3F", "T2F_N3F_V3F", "T2F_C4F_N3F_V3F"),
        "T4F_C4F_N3F_V4F",
    )
}


@entry
def glInterleavedArrays(ctx: Context, format: int, stride: int, offset: int) -> None:
    """The name of a format spells its parts, such as C4UB: a colour of four unsigned bytes."""
    not_negative(stride=stride)
    parts = choose("format", format, _INTERLEAVED)
    lengths = [int(part[1]) * (4 if part.endswith("F") else 1) for part in parts]
    for switch in SWITCHES:
        glDisableClientState(ctx, switch)
    for part, length in zip(parts, lengths, strict=True):
        kind = _KINDS[{"T": "TexCoord", "C": "Color", "N": "Normal", "V": "Vertex"}[part[0]]]
        type = GL.FLOAT if part.endswith("F") else GL.UNSIGNED_BYTE
        _point(ctx, kind, int(part[1]), type, stride or sum(lengths), offset)
        ctx.array.set_enabled(_slot(ctx, kind), True)
        if offset or ctx.buffers[GL.ARRAY_BUFFER]:  # A null pointer stays one.
            offset += length


def _element(pointer: Pointer, index: int) -> list[float]:
    format, start = pointer.format, pointer.offset + index * pointer.step
    size = attribute_size(format)
    if pointer.buffer is None:
        data = bytes(memory.view(pointer.offset and start, size))
    else:
        pointer.buffer.check_unmapped()
        data = bytes(pointer.buffer.storage.readable()[start : start + size]).ljust(size, b"\0")
    normalized = format.read_as == "normalized"
    if pointer.type in PACKED:
        values = unpack_word(pointer.type, normalized, int.from_bytes(data, "little"), 4)
    else:
        code = _CODES[pointer.type]
        values = list(struct.unpack(f"{format.count}{code}", data))
        if normalized:
            bits = 8 * size // format.count
            values = [normalize(each, bits, code.islower()) for each in values]
    return [*values[2::-1], values[3]] if format.bgra else values


@entry
def glArrayElement(ctx: Context, index: int) -> None:
    not_negative(i=index)
    mode = ctx.compat.stream.mode
    if index == ctx.restart[4] and mode is not None and ctx.compat.draft is None:
        ctx.compat.stream.end(ctx)
        ctx.compat.stream.begin(ctx, mode)
        return
    for location, slot in sorted(enabled_slots(ctx).items(), reverse=True):  # The position last.
        pointer = ctx.array.pointers[slot]
        values, code = _element(pointer, index), "f"
        if location == EDGE_FLAG:
            values, code = [values[0] != 0], "i"
        elif pointer.integer:
            code = "i" if _CODES[pointer.type].islower() else "I"
        current.assign(ctx, location, code, values)


def _save_pixel_store(ctx: Context) -> Callable[[], None]:
    stores = copy.copy(ctx.images.pack), copy.copy(ctx.images.unpack)
    buffers = {store.buffer_target: ctx.buffers[store.buffer_target] for store in stores}

    def restore() -> None:
        ctx.images.pack, ctx.images.unpack = stores
        ctx.buffers.update(buffers)

    return restore


def _save_arrays(ctx: Context) -> Callable[[], None]:
    array, client = ctx.array, ctx.compat.client
    saved = array.pointers[:], array.enabled[:], array.divisors[:], array.indices
    unit, buffer = client.unit, ctx.buffers[GL.ARRAY_BUFFER]

    def restore() -> None:
        client.unit, ctx.buffers[GL.ARRAY_BUFFER] = unit, buffer
        if array is ctx.default_array or ctx.arrays.objects.get(array.name) is array:
            ctx.array = array
            array.pointers, array.enabled, array.divisors, array.indices = saved
            array.changed()

    return restore


@entry
def glPushClientAttrib(ctx: Context, mask: int) -> None:
    stack = ctx.compat.client.stack
    if len(stack) == _STACK_DEPTH:
        raise GLError(GL.STACK_OVERFLOW, f"the stack holds {_STACK_DEPTH}; call glPopClientAttrib")
    groups = (
        (GL.CLIENT_PIXEL_STORE_BIT, _save_pixel_store),
        (GL.CLIENT_VERTEX_ARRAY_BIT, _save_arrays),
    )
    stack.append([save(ctx) for bit, save in groups if mask & bit])


@entry
def glPopClientAttrib(ctx: Context) -> None:
    if not ctx.compat.client.stack:
        raise GLError(GL.STACK_UNDERFLOW, "the stack is empty; call glPushClientAttrib first")
    for restore in ctx.compat.client.stack.pop():
        restore()


for _stem, _kind in _KINDS.items():
    _declare(_stem, _kind)
OTHER_SWITCHES.update(dict.fromkeys(SWITCHES, glEnableClientState))  # As llvmpipe allows.
VALUES[GL.CLIENT_ACTIVE_TEXTURE] = lambda ctx: GL.TEXTURE0 + ctx.compat.client.unit
VALUES[GL.CLIENT_ATTRIB_STACK_DEPTH] = lambda ctx: len(ctx.compat.client.stack)
constants({GL.MAX_CLIENT_ATTRIB_STACK_DEPTH: _STACK_DEPTH})
