"""Vertex array objects."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from rasterpipe.device.bindings import Attribute, Vertices
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.current import CURRENT_FORMATS, current_value, read_current
from rasterpipe.gl.errors import below, choose, invalid_operation, invalid_value, not_negative
from rasterpipe.gl.names import Named, name_or_zero
from rasterpipe.gl.registry import ENTRIES, VALUES, Answer, answer, entry
from rasterpipe.limits import MAX_VERTEX_ATTRIBS
from rasterpipe.pipeline.state import AttributeFormat

if TYPE_CHECKING:
    from rasterpipe.gl.buffers import Buffer
    from rasterpipe.gl.compat.drawing import Source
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

PROGRAMS_PER_ARRAY = 32
SLOTS = 2 * MAX_VERTEX_ATTRIBS  # The second half is for the compatibility profile's own arrays.


class Pointer(NamedTuple):
    """The arguments of glVertexAttribPointer or glVertexAttribIPointer."""

    size: int = 4
    type: int = GL.FLOAT
    normalized: bool = False
    integer: bool = False
    stride: int = 0
    offset: int = 0
    buffer: Buffer | None = None

    @property
    def format(self) -> AttributeFormat:
        return _format(self.size, self.type, self.normalized, self.integer)

    @property
    def step(self) -> int:
        """The bytes from one element to the next."""
        return self.stride or self.format.count * _TYPES[self.type][1]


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


class VertexArray(Named):
    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.pointers = [Pointer()] * SLOTS
        self.enabled = [False] * SLOTS
        self.divisors = [0] * SLOTS
        self.indices: Buffer | None = None
        self.vertices: dict[Executable, Vertices] = {}
        self.source: Source | None = None  # What the compatibility profile derives instead.

    def changed(self) -> None:
        self.vertices.clear()
        self.source = None

    def set_pointer(self, index: int, pointer: Pointer) -> None:
        _format(*pointer[:4])
        not_negative(stride=pointer.stride)
        if self.pointers[index] != pointer:
            self.pointers[index] = pointer
            self.changed()

    def set_enabled(self, index: int, enabled: bool) -> None:
        if self.enabled[index] != enabled:
            self.enabled[index] = enabled
            self.changed()

    def set_indices(self, buffer: Buffer | None) -> None:
        if buffer is not self.indices:
            self.indices = buffer
            self.changed()

    def detach(self, buffer: Buffer) -> None:
        if self.indices is buffer:
            self.set_indices(None)
        for index, pointer in enumerate(self.pointers):
            if pointer.buffer is buffer:
                self.pointers[index] = pointer._replace(buffer=None, offset=0)
                self.changed()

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
        if len(self.vertices) >= PROGRAMS_PER_ARRAY:
            self.vertices.clear()
        indices = None if self.indices is None else self.indices.storage
        vertices = self.vertices[executable] = Vertices(program, attributes, indices)
        return vertices

    def _attribute(self, ctx: Context, executable: Executable, index: int) -> Attribute:
        if not self.enabled[index]:
            format = CURRENT_FORMATS[executable.attribute_base(index)]
            return Attribute(format, current_value(ctx, index).storage, 0, 0, 0)
        pointer = self.pointers[index]
        if (buffer := pointer.buffer) is None:
            raise invalid_operation(
                f"vertex attribute {index} is enabled but has no buffer; call "
                "glVertexAttribPointer with one bound, or glDisableVertexAttribArray"
            )
        offset = min(pointer.offset, buffer.size)
        return Attribute(pointer.format, buffer.storage, offset, pointer.step, self.divisors[index])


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
    if pointer.buffer is None and pointer.offset and ctx.core:
        VertexArray(0).set_pointer(index, pointer)  # Faults in the arguments come first.
        raise invalid_operation(
            "no buffer is bound to GL_ARRAY_BUFFER; the core profile has no client-side arrays"
        )
    array.set_pointer(index, pointer)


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


@entry
def glEnableVertexAttribArray(ctx: Context, index: int) -> None:
    _editable(ctx, index).set_enabled(index, True)


@entry
def glDisableVertexAttribArray(ctx: Context, index: int) -> None:
    _editable(ctx, index).set_enabled(index, False)


@entry
def glVertexAttribDivisor(ctx: Context, index: int, divisor: int) -> None:
    array = _editable(ctx, index)
    if array.divisors[index] != divisor:
        array.divisors[index] = divisor
        array.changed()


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
        GL.CURRENT_VERTEX_ATTRIB: read_current(ctx, index, current_as),
    }
    return choose("pname", name, parameters)


def _declare_query(suffix: str, code: str, current_as: str) -> None:
    ENTRIES[f"glGetVertexAttrib{suffix}"] = lambda ctx, index, name, output: answer(
        output, code, _parameter(ctx, index, name, current_as)
    )


for _suffix, _code in {"fv": "f", "dv": "d", "iv": "i"}.items():
    _declare_query(_suffix, _code, current_as="f")
_declare_query("Iiv", "i", current_as="i")
_declare_query("Iuiv", "I", current_as="I")
VALUES[GL.VERTEX_ARRAY_BINDING] = lambda ctx: ctx.array.name
VALUES[GL.ELEMENT_ARRAY_BUFFER_BINDING] = lambda ctx: name_or_zero(ctx.array.indices)
