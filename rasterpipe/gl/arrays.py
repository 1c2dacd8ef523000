"""Vertex array objects, and the current values that stand in for disabled arrays."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from rasterpipe.device.bindings import Attribute, Vertices
from rasterpipe.device.storage import Storage
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import below, choose, invalid_operation, invalid_value, not_negative
from rasterpipe.gl.names import Named, name_or_zero
from rasterpipe.gl.registry import ENTRIES, VALUES, Answer, answer, entry
from rasterpipe.gl.signatures import SIGNATURES
from rasterpipe.limits import MAX_VERTEX_ATTRIBS
from rasterpipe.pipeline.state import AttributeFormat

if TYPE_CHECKING:
    from rasterpipe.gl.buffers import Buffer
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.executable import Executable

# Each type's name in the pipeline, and the bytes of one component.
_INTEGER_TYPES = {
    GL.BYTE: ("i8", 1),
    GL.UNSIGNED_BYTE: ("u8", 1),
    GL.SHORT: ("i16", 2),
    GL.UNSIGNED_SHORT: ("u16", 2),
    GL.INT: ("i32", 4),
    GL.UNSIGNED_INT: ("u32", 4),
}
_PACKED_TYPES = {
    GL.INT_2_10_10_10_REV: ("i2_10_10_10", 1),
    GL.UNSIGNED_INT_2_10_10_10_REV: ("u2_10_10_10", 1),
}
_FLOAT_TYPES = {GL.HALF_FLOAT: ("f16", 2), GL.FLOAT: ("f32", 4), GL.DOUBLE: ("f64", 8)}
_TYPES = _INTEGER_TYPES | _PACKED_TYPES | _FLOAT_TYPES

_CURRENT_FORMATS = {
    "float": AttributeFormat("f32", 4),
    "int": AttributeFormat("i32", 4, "integer"),
    "uint": AttributeFormat("u32", 4, "integer"),
}
_PROGRAMS_PER_ARRAY = 32


class Pointer(NamedTuple):
    """The arguments of glVertexAttribPointer or glVertexAttribIPointer."""

    size: int = 4
    type: int = GL.FLOAT
    normalized: bool = False
    integer: bool = False
    stride: int = 0
    offset: int = 0
    buffer: Buffer | None = None


@lru_cache(None)
def _format(size: int, type: int, normalized: bool, integer: bool) -> AttributeFormat:
    """Validate and translate. Only valid arguments are kept, and there are few of those."""
    name, _ = choose("type", type, _INTEGER_TYPES if integer else _TYPES)
    bgra = size == GL.BGRA and not integer
    if not (1 <= size <= 4 or bgra):
        raise invalid_value(f"size is {size}; an attribute has 1 to 4 components")
    if bgra and not (normalized and (type == GL.UNSIGNED_BYTE or type in _PACKED_TYPES)):
        raise invalid_operation("GL_BGRA needs normalized unsigned bytes or a 2_10_10_10 type")
    if size < 4 and type in _PACKED_TYPES:
        raise invalid_operation(f"size is {size}; a 2_10_10_10 type needs 4 or GL_BGRA")
    read_as: Literal["float", "normalized", "integer"] = "integer" if integer else "float"
    if normalized and type not in _FLOAT_TYPES:
        read_as = "normalized"
    return AttributeFormat(name, min(size, 4), read_as, bgra)


class CurrentValue:
    """Draws read it as an array of stride 0, so setting it invalidates nothing."""

    def __init__(self) -> None:
        self.storage = Storage(16)
        self.set("f", ())

    def set(self, code: str, values: Sequence[float]) -> None:
        whole = (*values, *(0, 0, 0, 1)[len(values) :])
        self.storage.writable(keep=False).data[:] = memory.pack(code, whole)

    def get(self, code: str) -> tuple[float, ...]:
        return struct.unpack(f"4{code}", self.storage.readable().data)


def _current_value(ctx: Context, index: int) -> CurrentValue:
    if index not in ctx.current_values:
        below("index", index, MAX_VERTEX_ATTRIBS)
        ctx.current_values[index] = CurrentValue()
    return ctx.current_values[index]


class VertexArray(Named):
    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.pointers = [Pointer()] * MAX_VERTEX_ATTRIBS
        self.enabled = [False] * MAX_VERTEX_ATTRIBS
        self.divisors = [0] * MAX_VERTEX_ATTRIBS
        self.indices: Buffer | None = None
        self.vertices: dict[Executable, Vertices] = {}

    def set_indices(self, buffer: Buffer | None) -> None:
        if buffer is not self.indices:
            self.indices = buffer
            self.vertices.clear()

    def detach(self, buffer: Buffer) -> None:
        if self.indices is buffer:
            self.set_indices(None)
        for index, pointer in enumerate(self.pointers):
            if pointer.buffer is buffer:
                self.pointers[index] = pointer._replace(buffer=None)
                self.vertices.clear()

    def buffers(self) -> list[Buffer]:
        """Return the buffers that a draw may read."""
        used = [item.buffer for item, on in zip(self.pointers, self.enabled, strict=True) if on]
        return [buffer for buffer in (*used, self.indices) if buffer is not None]

    def prepare(self, ctx: Context, executable: Executable) -> Vertices:
        """Describe the arrays that a program reads, and keep the result in `vertices`."""
        _editable(ctx)
        program = executable.program
        attributes = [self._attribute(ctx, executable, index) for index in program.attributes]
        for buffer in self.buffers():
            buffer.arrays.add(self)
        if len(self.vertices) >= _PROGRAMS_PER_ARRAY:
            self.vertices.clear()
        indices = None if self.indices is None else self.indices.storage
        vertices = self.vertices[executable] = Vertices(program, attributes, indices)
        return vertices

    def _attribute(self, ctx: Context, executable: Executable, index: int) -> Attribute:
        if not self.enabled[index]:
            format = _CURRENT_FORMATS[executable.attribute_base(index)]
            return Attribute(format, _current_value(ctx, index).storage, 0, 0, 0)
        size, type, normalized, integer, stride, offset, buffer = self.pointers[index]
        if buffer is None:
            raise invalid_operation(
                f"vertex attribute {index} is enabled but has no buffer; call "
                "glVertexAttribPointer with one bound, or glDisableVertexAttribArray"
            )
        format = _format(size, type, normalized, integer)
        stride = stride or format.count * _TYPES[type][1]
        offset = min(offset, buffer.size)
        return Attribute(format, buffer.storage, offset, stride, self.divisors[index])


def _editable(ctx: Context, index: int = 0) -> VertexArray:
    if ctx.core and ctx.array is ctx.default_array:
        raise invalid_operation(
            "no vertex array object is bound; the core profile needs glBindVertexArray first"
        )
    below("index", index, MAX_VERTEX_ATTRIBS)
    return ctx.array


@entry
def glGenVertexArrays(ctx: Context, count: int, names: int) -> None:
    ctx.arrays.generate(count, names)


@entry
def glIsVertexArray(ctx: Context, name: int) -> bool:
    return name in ctx.arrays.objects


@entry
def glDeleteVertexArrays(ctx: Context, count: int, names: int) -> None:
    if ctx.array in ctx.arrays.delete(count, names):
        ctx.array = ctx.default_array


@entry
def glBindVertexArray(ctx: Context, name: int) -> None:
    ctx.array = ctx.arrays.objects.get(name) or (
        ctx.arrays.obtain(name, VertexArray) if name else ctx.default_array
    )


def _set_pointer(ctx: Context, index: int, pointer: Pointer) -> None:
    array = _editable(ctx, index)
    _format(*pointer[:4])
    not_negative(stride=pointer.stride)
    if pointer.buffer is None and pointer.offset:
        raise invalid_operation(
            "no buffer is bound to GL_ARRAY_BUFFER; the core profile has no client-side arrays"
        )
    if array.pointers[index] != pointer:
        array.pointers[index] = pointer
        array.vertices.clear()


@entry
def glVertexAttribPointer(
    ctx: Context, index: int, size: int, type: int, normalized: int, stride: int, offset: int
) -> None:
    buffer = ctx.buffers[GL.ARRAY_BUFFER]
    _set_pointer(ctx, index, Pointer(size, type, normalized != 0, False, stride, offset, buffer))


@entry
def glVertexAttribIPointer(
    ctx: Context, index: int, size: int, type: int, stride: int, offset: int
) -> None:
    buffer = ctx.buffers[GL.ARRAY_BUFFER]
    _set_pointer(ctx, index, Pointer(size, type, False, True, stride, offset, buffer))


def _set_enabled(ctx: Context, index: int, enabled: bool) -> None:
    array = _editable(ctx, index)
    if array.enabled[index] != enabled:
        array.enabled[index] = enabled
        array.vertices.clear()


@entry
def glEnableVertexAttribArray(ctx: Context, index: int) -> None:
    _set_enabled(ctx, index, True)


@entry
def glDisableVertexAttribArray(ctx: Context, index: int) -> None:
    _set_enabled(ctx, index, False)


@entry
def glVertexAttribDivisor(ctx: Context, index: int, divisor: int) -> None:
    array = _editable(ctx, index)
    if array.divisors[index] != divisor:
        array.divisors[index] = divisor
        array.vertices.clear()


@entry
def glGetVertexAttribPointerv(ctx: Context, index: int, name: int, output: int) -> None:
    below("index", index, MAX_VERTEX_ATTRIBS)
    offset = ctx.array.pointers[index].offset
    memory.write(output, "P", choose("pname", name, {GL.VERTEX_ATTRIB_ARRAY_POINTER: offset}))


def _parameter(ctx: Context, index: int, name: int, current_as: str) -> Answer:
    below("index", index, MAX_VERTEX_ATTRIBS)
    pointer = ctx.array.pointers[index]
    parameters: dict[int, Answer] = {
        GL.VERTEX_ATTRIB_ARRAY_ENABLED: ctx.array.enabled[index],
        GL.VERTEX_ATTRIB_ARRAY_DIVISOR: ctx.array.divisors[index],
        GL.VERTEX_ATTRIB_ARRAY_SIZE: pointer.size,
        GL.VERTEX_ATTRIB_ARRAY_TYPE: pointer.type,
        GL.VERTEX_ATTRIB_ARRAY_NORMALIZED: pointer.normalized,
        GL.VERTEX_ATTRIB_ARRAY_INTEGER: pointer.integer,
        GL.VERTEX_ATTRIB_ARRAY_STRIDE: pointer.stride,
        GL.VERTEX_ATTRIB_ARRAY_BUFFER_BINDING: name_or_zero(pointer.buffer),
        GL.CURRENT_VERTEX_ATTRIB: _current_value(ctx, index).get(current_as),
    }
    return choose("pname", name, parameters)


def _declare_query(suffix: str, code: str, current_as: str) -> None:
    ENTRIES[f"glGetVertexAttrib{suffix}"] = lambda ctx, index, name, output: answer(
        output, code, _parameter(ctx, index, name, current_as)
    )


def _normalize(value: float, bits: int, signed: bool) -> float:
    return max(value / ((1 << bits - signed) - 1), -1.0)


def _declare_setters(name: str, count: int, code: str, stored: str, normalized: bool) -> None:
    """Declare the form that takes a pointer and, if there is one, the form that takes values."""

    def from_values(ctx: Context, index: int, *values: float) -> None:
        if normalized:
            bits = 8 * struct.calcsize(code)
            values = tuple(_normalize(value, bits, code.islower()) for value in values)
        _current_value(ctx, index).set(stored, values)

    if name in SIGNATURES:
        ENTRIES[name] = from_values
    ENTRIES[name + "v"] = lambda ctx, index, values: from_values(
        ctx, index, *memory.read(values, code, count)
    )


def _declare_packed_setters(count: int) -> None:
    def from_value(ctx: Context, index: int, type: int, normalized: int, word: int) -> None:
        choose("type", type, _PACKED_TYPES)
        signed = type == GL.INT_2_10_10_10_REV
        values = []
        for shift, bits in ((0, 10), (10, 10), (20, 10), (30, 2))[:count]:
            field = word >> shift & (1 << bits) - 1
            field -= signed * (field >> bits - 1 << bits)
            values.append(_normalize(field, bits, signed) if normalized else field)
        _current_value(ctx, index).set("f", values)

    ENTRIES[f"glVertexAttribP{count}ui"] = from_value
    ENTRIES[f"glVertexAttribP{count}uiv"] = lambda ctx, index, type, normalized, word: from_value(
        ctx, index, type, normalized, *memory.read(word, "I")
    )


def _declare_families() -> None:
    integers = {"b": "b", "ub": "B", "s": "h", "us": "H", "i": "i", "ui": "I"}
    for count in range(1, 5):
        _declare_packed_setters(count)
        for suffix, code in (integers | {"f": "f", "d": "d"}).items():
            if count == 4 or code in "hfd":
                _declare_setters(f"glVertexAttrib{count}{suffix}", count, code, "f", False)
        for suffix, code in integers.items():
            if count == 4 or code in "iI":
                stored = "i" if code.islower() else "I"
                _declare_setters(f"glVertexAttribI{count}{suffix}", count, code, stored, False)
            if count == 4:
                _declare_setters(f"glVertexAttrib4N{suffix}", count, code, "f", True)
    for suffix, code in {"fv": "f", "dv": "d", "iv": "i"}.items():
        _declare_query(suffix, code, current_as="f")
    _declare_query("Iiv", "i", current_as="i")
    _declare_query("Iuiv", "I", current_as="I")


_declare_families()
VALUES[GL.VERTEX_ARRAY_BINDING] = lambda ctx: ctx.array.name
VALUES[GL.ELEMENT_ARRAY_BUFFER_BINDING] = lambda ctx: name_or_zero(ctx.array.indices)
