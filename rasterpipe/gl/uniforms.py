"""Setting and reading uniforms.

The first call for a location is checked in full. If its data needs no conversion, the location is
noted in `Executable.direct`, and from then on a call of the same type is one copy.
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING

from rasterpipe import limits
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, invalid_operation, not_negative
from rasterpipe.gl.executable import NO_EXECUTABLE, Executable
from rasterpipe.gl.memory import MEMORY
from rasterpipe.gl.programs import Program, find, linked_executable
from rasterpipe.gl.registry import ENTRIES, answer, entry
from rasterpipe.glsl.reflection import Uniform
from rasterpipe.shader.types import INT, Base, Numeric, Sampler

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_CODES: dict[Base, str] = {"float": "f", "int": "i", "uint": "I", "bool": "I"}
_SUFFIXES: dict[Base, str] = {"float": "f", "int": "i", "uint": "ui"}
_UNSEEN = (None, memoryview(b""))


def _setter_name(type: Numeric | Sampler) -> str:
    if isinstance(type, Sampler):
        return "glUniform1i"
    if type.columns > 1:
        return f"glUniformMatrix{str(type).removeprefix('mat')}fv"
    return f"glUniform{type.rows}{_SUFFIXES.get(type.base, 'i')}"


def _at(executable: Executable, location: int) -> tuple[Uniform, int, int]:
    """Return the uniform at a location, its element's offset, and how many elements are left."""
    if location not in executable.locations:
        raise invalid_operation(
            f"the program has no uniform at location {location}; ask glGetUniformLocation"
        )
    uniform, element = executable.locations[location]
    return uniform, uniform.offset + element * uniform.array_stride, (uniform.length or 1) - element


def _transposed(data: memoryview, type: Numeric) -> bytes:
    words = data.cast("I")
    order = [
        row * type.columns + column for column in range(type.columns) for row in range(type.rows)
    ]
    return memory.pack(
        "I", [words[start + i] for start in range(0, len(words), type.size) for i in order]
    )


def _store(
    ctx: Context, location: int, given: Numeric, count: int, data: memoryview, transpose: int = 0
) -> None:
    """`data` may run on past the end of the uniform."""
    executable = ctx.executable
    if executable is NO_EXECUTABLE:
        raise invalid_operation("no program is in use; call glUseProgram first")
    if location == -1 or (given is INT and executable.unit_places.get(location) == data):
        return
    uniform, start, left = _at(executable, location)
    type = uniform.type
    if isinstance(type, Sampler):
        fits = given is INT
    else:
        fits = given == (Numeric(given.base, type.rows) if type.base == "bool" else type)
    if not fits:
        raise invalid_operation(f"{uniform.name} has type {type}; set it with {_setter_name(type)}")
    if count > 1 and not uniform.length:
        raise invalid_operation(f"{uniform.name} is not an array; count must be 1, not {count}")
    data = data[: 4 * given.size * left]
    place = executable.data[start : start + len(data)]
    if isinstance(type, Sampler):
        executable.unit_places[location] = executable.data[start : start + 4]
        if place != data:
            for unit in data.cast("i"):
                below("the texture unit", unit, limits.MAX_COMBINED_TEXTURE_IMAGE_UNITS)
            place[:] = data
            executable.read_units()
            for user in ctx.shared.contexts:
                user.resources = None
    elif type.base == "bool" and given.base == "float":  # -0.0 is false, but its bytes are not 0.
        place[:] = memory.pack("I", [value != 0 for value in data.cast("f")])
    elif transpose:
        place[:] = _transposed(data, given)
    else:
        place[:] = data
        executable.direct[location] = given, executable.data[start : start + 4 * given.size]


def _store_array(
    ctx: Context, location: int, given: Numeric, count: int, pointer: int, transpose: int = 0
) -> None:
    not_negative(count=count)
    data = memory.view(pointer, 4 * given.size * count if location != -1 else 0)
    _store(ctx, location, given, count, data, transpose)


def _declare_vector(given: Numeric) -> None:
    read = struct.Struct(f"{4 * given.size}s").unpack_from
    pack = struct.Struct(f"{given.size}{_CODES[given.base]}").pack

    def from_values(ctx: Context, location: int, *values: float) -> None:
        type, place = ctx.executable.direct.get(location, _UNSEEN)
        if type is given:
            place[:] = pack(*values)
        else:
            _store(ctx, location, given, 1, memoryview(pack(*values)))

    def from_array(ctx: Context, location: int, count: int, pointer: int) -> None:
        type, place = ctx.executable.direct.get(location, _UNSEEN)
        if type is given and count == 1 and pointer:
            place[:] = read(MEMORY, pointer)[0]
        else:
            _store_array(ctx, location, given, count, pointer)

    ENTRIES[_setter_name(given)] = from_values
    ENTRIES[_setter_name(given) + "v"] = from_array


def _declare_matrix(given: Numeric) -> None:
    read = struct.Struct(f"{4 * given.size}s").unpack_from

    def from_array(ctx: Context, location: int, count: int, transpose: int, pointer: int) -> None:
        type, place = ctx.executable.direct.get(location, _UNSEEN)
        if type is given and count == 1 and pointer and not transpose:
            place[:] = read(MEMORY, pointer)[0]
        else:
            _store_array(ctx, location, given, count, pointer, transpose)

    ENTRIES[_setter_name(given)] = from_array


def _declare_query(base: Base) -> None:
    def get(ctx: Context, name: int, location: int, output: int) -> None:
        executable = linked_executable(ctx, name)
        uniform, start, _ = _at(executable, location)
        type = INT if isinstance(uniform.type, Sampler) else uniform.type
        values = struct.unpack_from(f"{type.size}{_CODES[type.base]}", executable.data, start)
        if type.base == "bool":
            values = tuple(value != 0 for value in values)
        answer(output, _CODES[base], values)

    ENTRIES[f"glGetUniform{_SUFFIXES[base]}v"] = get


@entry
def glUniformBlockBinding(ctx: Context, name: int, index: int, binding: int) -> None:
    bindings = find(ctx, name, Program).executable.bindings
    below("uniformBlockIndex", index, len(bindings))
    below("uniformBlockBinding", binding, limits.MAX_UNIFORM_BUFFER_BINDINGS)
    if bindings[index] != binding:
        bindings[index] = binding
        for user in ctx.shared.contexts:
            user.resources = None


for _base in _SUFFIXES:
    _declare_query(_base)
    for _rows in range(1, 5):
        _declare_vector(INT if (_base, _rows) == ("int", 1) else Numeric(_base, _rows))
for _rows in range(2, 5):
    for _columns in range(2, 5):
        _declare_matrix(Numeric("float", _rows, _columns))
