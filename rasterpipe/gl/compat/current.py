"""Current values: glVertex, glColor, glNormal and the rest, in all their forms.

A value is 16 bytes of `ctx.compat.current`, which travels with the uniforms of every draw, so
setting one invalidates nothing. While there is a log, for glBegin or a display list, these calls
only add a record to it: a location and a value.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from rasterpipe.gl import current as generic
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.registry import ENTRIES, VALUES
from rasterpipe.gl.current import CODES, completed, unpack_word
from rasterpipe.gl.errors import below, invalid_enum
from rasterpipe.gl.memory import MEMORY
from rasterpipe.gl.registry import Implementation, Normalized
from rasterpipe.gl.signatures import SIGNATURES
from rasterpipe.limits import MAX_TEXTURE_COORDS, MAX_VERTEX_ATTRIBS

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

# Locations. Those up to the last texture coordinate are the ones that shaders read.
POSITION = 0
NORMAL, COLOR, SECONDARY_COLOR, FOG_COORD, TEX_COORD0 = range(16, 21)
EDGE_FLAG = TEX_COORD0 + MAX_TEXTURE_COORDS  # An integer, so that its first byte tells.
COLOR_INDEX = EDGE_FLAG + 1
LOCATIONS = COLOR_INDEX + 1

RECORD = struct.Struct("I4f")
_VALUE = struct.Struct("4f")
_LOCATIONS_BY_NAME = {
    "Vertex": POSITION,
    "Normal": NORMAL,
    "Color": COLOR,
    "SecondaryColor": SECONDARY_COLOR,
    "FogCoord": FOG_COORD,
    "TexCoord": TEX_COORD0,
    "MultiTexCoord": TEX_COORD0,
    "Index": COLOR_INDEX,
}
_NORMALIZED = (NORMAL, COLOR, SECONDARY_COLOR)
_FORM = re.compile(rf"gl({'|'.join(_LOCATIONS_BY_NAME)})(P?)([1-4]?)({'|'.join(CODES)})(v?)")


def initial_values() -> bytearray:
    values = [_VALUE.pack(0, 0, 0, 1)] * LOCATIONS
    values[NORMAL], values[COLOR] = _VALUE.pack(0, 0, 1, 1), _VALUE.pack(1, 1, 1, 1)
    values[EDGE_FLAG], values[COLOR_INDEX] = struct.pack("4i", 1, 0, 0, 1), _VALUE.pack(1, 0, 0, 1)
    return bytearray(b"".join(values))


def value(ctx: Context, location: int) -> tuple[float, ...]:
    return _VALUE.unpack_from(ctx.compat.current, 16 * location)


def assign(ctx: Context, location: int, code: str, values: Sequence[float]) -> None:
    """Set a value from its first components, of a 32-bit `struct` code."""
    data = completed(code, values)
    log = ctx.compat.log
    if log is None:
        ctx.compat.current[16 * location : 16 * location + 16] = data
    else:
        log += location.to_bytes(4, "little") + data


def _float_setter(location: int) -> Callable[..., None]:
    """`assign`, made quick: a client calls these for every vertex."""
    record, store, offset = RECORD.pack, _VALUE.pack_into, 16 * location

    def set_floats(ctx: Context, x: float, y: float = 0.0, z: float = 0.0, w: float = 1.0) -> None:
        log = ctx.compat.log
        try:
            if log is None:
                store(ctx.compat.current, offset, x, y, z, w)
            else:
                log += record(location, x, y, z, w)
        except OverflowError:
            assign(ctx, location, "f", (x, y, z, w))

    return set_floats


_FLOAT_SETTERS = [_float_setter(location) for location in range(LOCATIONS)]


def _from_integers(setter: Callable[..., None], code: str) -> Callable[..., None]:
    """Signed values map as OpenGL 3.3's table 2.9 says, so none of them is exactly zero."""
    ones = (1 << 8 * struct.calcsize(code)) - 1
    if code.isupper():
        return lambda ctx, *values: setter(ctx, *[each / ones for each in values])
    return lambda ctx, *values: setter(ctx, *[(2 * each + 1) / ones for each in values])


def _from_word(setter: Callable[..., None], count: int, normalized: bool) -> Callable[..., None]:
    return lambda ctx, type, word: setter(ctx, *unpack_word(type, normalized, word, count))


def from_pointer(setter: Callable[..., None], code: str, count: int) -> Callable[..., None]:
    """Make the form of a call that ends in `v`."""
    read = struct.Struct(f"{count}{code}").unpack_from

    def set_from(ctx: Context, pointer: int) -> None:
        setter(ctx, *(read(MEMORY, pointer) if pointer else memory.read(0, code, count)))

    return set_from


def _form(location: int, packed: bool, count: int, code: str, vector: bool) -> Callable[..., None]:
    setter = _FLOAT_SETTERS[location]
    if packed:
        by_value = _from_word(setter, count, location in _NORMALIZED)
        if vector:
            return lambda ctx, type, at: by_value(ctx, type, *memory.read(at, "I"))
        return by_value
    if location in _NORMALIZED and code not in "fd":
        setter = _from_integers(setter, code)
    return from_pointer(setter, code, count) if vector else setter


def texture_unit(target: int) -> int:
    if not 0 <= target - GL.TEXTURE0 < MAX_TEXTURE_COORDS:
        raise invalid_enum("target", target, range(GL.TEXTURE0, GL.TEXTURE0 + MAX_TEXTURE_COORDS))
    return target - GL.TEXTURE0


def _for_any_unit(*form: bool | int | str) -> Implementation:
    setters: dict[int, Callable[..., None]] = {}

    def set_unit(ctx: Context, target: int, *arguments: float) -> None:
        if target not in setters:
            setters[target] = _form(TEX_COORD0 + texture_unit(target), *form)  # type: ignore[arg-type]
        setters[target](ctx, *arguments)

    return set_unit


def _assign_generic(ctx: Context, index: int, code: str, values: Sequence[float]) -> None:
    below("index", index, MAX_VERTEX_ATTRIBS)
    assign(ctx, index, code, values)


def _edge_flag(ctx: Context, flag: int) -> None:
    assign(ctx, EDGE_FLAG, "i", (flag != 0,))


def _setters() -> dict[str, Implementation]:
    setters = generic.setters(_assign_generic)
    setters |= {"glEdgeFlag": _edge_flag, "glEdgeFlagv": from_pointer(_edge_flag, "B", 1)}
    for match in filter(None, map(_FORM.fullmatch, SIGNATURES)):
        stem, packed, count, suffix, vector = match.groups()
        form = bool(packed), int(count or 1), CODES[suffix], bool(vector)
        is_multi = stem == "MultiTexCoord"
        setters[match[0]] = (
            _for_any_unit(*form) if is_multi else _form(_LOCATIONS_BY_NAME[stem], *form)
        )
    return setters


def _texture_coordinates(ctx: Context) -> tuple[float, ...]:
    return value(ctx, TEX_COORD0 + min(ctx.images.active_unit, MAX_TEXTURE_COORDS - 1))


SETTERS = _setters()
ENTRIES.update(SETTERS)
VALUES.update(
    {
        GL.CURRENT_COLOR: lambda ctx: tuple(map(Normalized, value(ctx, COLOR))),
        GL.CURRENT_SECONDARY_COLOR: lambda ctx: tuple(map(Normalized, value(ctx, SECONDARY_COLOR))),
        GL.CURRENT_NORMAL: lambda ctx: tuple(map(Normalized, value(ctx, NORMAL)[:3])),
        GL.CURRENT_FOG_COORD: lambda ctx: value(ctx, FOG_COORD)[0],
        GL.CURRENT_INDEX: lambda ctx: value(ctx, COLOR_INDEX)[0],
        GL.CURRENT_TEXTURE_COORDS: _texture_coordinates,
        GL.EDGE_FLAG: lambda ctx: ctx.compat.current[16 * EDGE_FLAG],
    }
)
