"""A PLY file's header and elements, as columns of numbers."""

import re
import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.models.source import numbers, plain_text, show, within

Array = np.ndarray[tuple[int, ...], np.dtype[Any]]

_ORDERS = {b"ascii": "=", b"binary_little_endian": "<", b"binary_big_endian": ">"}
_TYPES = {
    name: code
    for code, names in {
        "i1": b"char int8",
        "u1": b"uchar uint8",
        "i2": b"short int16",
        "u2": b"ushort uint16",
        "i4": b"int int32",
        "u4": b"uint uint32",
        "f4": b"float float32",
        "f8": b"double float64",
    }.items()
    for name in names.split()
}
_LONGEST_HEADER = 2**20


@dataclass(frozen=True, slots=True)
class Lists:
    """Each row's list, end to end."""

    sizes: Array
    values: Array


@dataclass(slots=True)
class Table:
    count: int
    types: dict[str, np.dtype[Any]]  # As declared, in order.
    scalars: dict[str, Array]
    lists: dict[str, Lists]
    size_types: dict[str, np.dtype[Any]] = field(default_factory=dict)


def read_tables(data: bytes) -> tuple[dict[str, Table], list[str]]:
    """Return the elements by name, and the texture files that comments name."""
    if not re.match(rb"(\xef\xbb\xbf)?\s*ply\s", data[:64], re.IGNORECASE):
        raise InputError('this is not a PLY file, which begins with "ply" in ASCII')
    end = re.search(rb"[\r\n][ \t]*end_header[ \t]*(\r\n|\r|\n|$)", data[:_LONGEST_HEADER])
    if end is None:
        raise InputError('the file is cut short: its header has no "end_header"')
    tables, textures, order = _header(plain_text(data[: end.start()]))
    body: Any = memoryview(data)[end.end() :]
    if order == "=":  # Text becomes a binary file in which every type is a double.
        body = numbers(bytes(body)).view(np.uint8).data
    for name, table in tables.items():
        with within(f'element "{name}"'):
            body = body[_fill(table, body, np.dtype("f8") if order == "=" else None) :]
    if order == "=" and len(body):
        raise InputError(f"it has {len(body) // 8:,} more numbers than its header declares")
    return tables, textures


def _header(text: bytes) -> tuple[dict[str, Table], list[str], str]:
    tables: dict[str, Table] = {}
    textures, order, table = [], "", None
    for number, line in enumerate(text.split(b"\n"), 1):
        match line.split():
            case [b"comment", kind, _, *_] if kind.lower() == b"texturefile":
                textures.append(line.split(None, 2)[2].strip().decode(errors="replace"))
            case [b"format", name, _] if name in _ORDERS:
                order = _ORDERS[name]
            case [b"element", name, count] if order and count.isdigit() and len(count) < 19:
                if _name(name) in tables:
                    raise InputError(f"line {number}: the element {show(name)} comes twice")
                table = tables[_name(name)] = Table(int(count), {}, {}, {})
            case [b"property", *kinds, name] if table and _is_type(kinds):
                if _name(name) in table.types:
                    raise InputError(f"line {number}: the property {show(name)} comes twice")
                table.types[_name(name)] = np.dtype(order + _TYPES[kinds[-1]])
                if len(kinds) > 1:
                    table.size_types[_name(name)] = np.dtype(order + _TYPES[kinds[1]])
            case [b"format" | b"element" | b"property", *_]:
                raise InputError(f"line {number}: cannot understand {show(line)}")
    return tables, textures, order


def _name(word: bytes) -> str:
    return word.decode(errors="replace").lower()


def _is_type(words: list[bytes]) -> bool:
    names = words[1:] if len(words) == 3 and words[0] == b"list" else words[:1] * (len(words) == 1)
    return bool(names) and all(name in _TYPES for name in names)


def _fill(table: Table, body: memoryview, stored: np.dtype[Any] | None) -> int:
    """Read a table from the start of `body`, and return the bytes that it takes."""
    types = {name: stored or kind for name, kind in table.types.items()}
    size_types = {name: stored or kind for name, kind in table.size_types.items()}
    least = sum(size_types.get(name, kind).itemsize for name, kind in types.items())
    if table.count * least > len(body):
        raise InputError(f"the file is cut short of its {table.count:,} rows")
    if not types:
        return 0

    # Most files give every row's list one length. Try the first row's, and check.
    _, sizes, stride = _walk(types, size_types, body, min(table.count, 1))
    if table.count and stride * table.count <= len(body):
        fields: list[Any] = []
        for name, kind in types.items():
            if name in sizes:
                fields += [(f"size of {name}", size_types[name]), (name, kind, (sizes[name][0],))]
            else:
                fields.append((name, kind))
        rows = np.frombuffer(body, fields, table.count)
        if all((rows[f"size of {name}"] == sizes[name][0]).all() for name in sizes):
            for name in types:
                _store(
                    table, name, rows[name].reshape(-1), np.repeat(sizes.get(name, []), len(rows))
                )
            return stride * table.count

    pieces, sizes, end = _walk(types, size_types, body, table.count)
    for name, kind in types.items():
        _store(table, name, np.frombuffer(pieces[name], kind), np.array(sizes.get(name, []), int))
    return end


def _store(table: Table, name: str, values: Array, sizes: Array) -> None:
    if name in table.size_types:
        table.lists[name] = Lists(sizes, values)
    else:
        table.scalars[name] = values


def _walk(
    types: dict[str, np.dtype[Any]],
    size_types: dict[str, np.dtype[Any]],
    body: memoryview,
    rows: int,
) -> tuple[dict[str, bytearray], dict[str, list[int]], int]:
    """Go row by row. Return each property's bytes, each list's sizes, and where the rows end."""
    pieces = {name: bytearray() for name in types}
    sizes: dict[str, list[int]] = {name: [] for name in size_types}
    readers = {
        name: struct.Struct(kind.str[0].replace("|", "<") + kind.char)
        for name, kind in size_types.items()
    }
    place = 0
    for row in range(rows):
        for name, kind in types.items():
            size = 1
            if (reader := readers.get(name)) and (place := place + reader.size) <= len(body):
                (size,) = reader.unpack_from(body, place - reader.size)
                if not (0 <= size < 2**24 and size == int(size)):
                    raise InputError(f"row {row + 1:,} has a list of {size:g} items")
                sizes[name].append(size := int(size))
            start, place = place, place + size * kind.itemsize
            if place > len(body):
                raise InputError(f"the file is cut short in row {row + 1:,}")
            pieces[name] += body[start:place]
    return pieces, sizes, place
