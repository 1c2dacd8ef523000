"""Buffer objects: bindings, data and mapping."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakSet

from rasterpipe.device.storage import Bytes, Range, Storage
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import (
    below,
    choose,
    invalid_enum,
    invalid_operation,
    invalid_value,
    name_of,
    not_negative,
    out_of_memory,
)
from rasterpipe.gl.names import Named, name_or_zero
from rasterpipe.gl.registry import ENTRIES, INDEXED_VALUES, VALUES, answer, constants, entry

if TYPE_CHECKING:
    from rasterpipe.gl.arrays import VertexArray
    from rasterpipe.gl.context import Context

# Each target of the context, and the name that queries it. Vertex arrays hold the one for indices.
TARGETS = {
    GL.ARRAY_BUFFER: GL.ARRAY_BUFFER_BINDING,
    GL.COPY_READ_BUFFER: GL.COPY_READ_BUFFER_BINDING,
    GL.COPY_WRITE_BUFFER: GL.COPY_WRITE_BUFFER_BINDING,
    GL.PIXEL_PACK_BUFFER: GL.PIXEL_PACK_BUFFER_BINDING,
    GL.PIXEL_UNPACK_BUFFER: GL.PIXEL_UNPACK_BUFFER_BINDING,
    GL.TEXTURE_BUFFER: GL.TEXTURE_BUFFER_BINDING,
    GL.TRANSFORM_FEEDBACK_BUFFER: GL.TRANSFORM_FEEDBACK_BUFFER_BINDING,
    GL.UNIFORM_BUFFER: GL.UNIFORM_BUFFER_BINDING,
}
MAX_BUFFER_SIZE = 2**31 - 1  # Kernels use 32-bit offsets.
UNIFORM_BUFFER_OFFSET_ALIGNMENT = 16

_USAGES = [
    getattr(GL, f"{frequency}_{nature}")
    for frequency in ("STREAM", "STATIC", "DYNAMIC")
    for nature in ("DRAW", "READ", "COPY")
]
_READ_AND_WRITE = GL.MAP_READ_BIT | GL.MAP_WRITE_BIT
_ACCESS_BITS = {
    GL.READ_ONLY: GL.MAP_READ_BIT,
    GL.WRITE_ONLY: GL.MAP_WRITE_BIT,
    GL.READ_WRITE: _READ_AND_WRITE,
}
_ACCESS_NAMES = {bits: name for name, bits in _ACCESS_BITS.items()}
_WRITE_ONLY_BITS = (
    GL.MAP_INVALIDATE_RANGE_BIT | GL.MAP_INVALIDATE_BUFFER_BIT | GL.MAP_UNSYNCHRONIZED_BIT
)
_MAP_BITS = _READ_AND_WRITE | _WRITE_ONLY_BITS | GL.MAP_FLUSH_EXPLICIT_BIT


class Mapping(NamedTuple):
    offset: int = 0
    length: int = 0
    access: int = 0
    pointer: int = 0
    memory: Bytes | None = None  # Keeps the pointer good if the storage moves.


_NOT_MAPPED = Mapping()


class Buffer(Named):
    def __init__(self, name: int) -> None:
        super().__init__(name)
        self.storage = Storage(0)
        self.size = 0
        self.usage = GL.STATIC_DRAW
        self.mapping = _NOT_MAPPED
        # What has to be told of new storage: these arrays, and if watched, blocks and textures.
        self.arrays: WeakSet[VertexArray] = WeakSet()
        self.watched = False

    @property
    def mapped(self) -> bool:
        return self.mapping is not _NOT_MAPPED

    def check_unmapped(self) -> None:
        if self.mapping is not _NOT_MAPPED:
            raise invalid_operation(f"buffer {self.name} is mapped; call glUnmapBuffer first")

    def check_range(self, offset: int, size: int) -> None:
        """Check that these bytes exist and can be reached."""
        if not 0 <= offset <= offset + size <= self.size:
            raise invalid_value(
                f"{size} bytes at offset {offset} do not lie in buffer {self.name}, which has "
                f"{self.size}; use a smaller range or a larger buffer"
            )
        self.check_unmapped()

    def write(self, offset: int, data: memoryview) -> None:
        size = len(data)
        if size:
            self.storage.writable_part(offset, size).data[offset : offset + size] = data


class Binding(NamedTuple):
    """An indexed binding point. A size of 0 follows the whole buffer."""

    buffer: Buffer | None
    offset: int = 0
    size: int = 0

    def range(self) -> Range | None:
        if self.buffer is None:
            return None
        start = min(self.offset, self.buffer.size)
        rest = self.buffer.size - start
        return Range(self.buffer.storage, start, min(self.size or rest, rest))


UNBOUND = Binding(None)


def _check_target(target: int) -> None:
    if target not in TARGETS:
        raise invalid_enum("target", target, [*TARGETS, GL.ELEMENT_ARRAY_BUFFER])


def _bound(ctx: Context, target: int) -> Buffer:
    buffer = ctx.array.indices if target == GL.ELEMENT_ARRAY_BUFFER else ctx.buffers.get(target)
    if buffer is None:
        if target != GL.ELEMENT_ARRAY_BUFFER:
            _check_target(target)
        raise invalid_operation(f"no buffer is bound to {name_of(target)}; call glBindBuffer first")
    return buffer


def _named(ctx: Context, name: int) -> Buffer | None:
    return ctx.shared.buffers.obtain(name, Buffer) if name else None


def _unmap(ctx: Context, buffer: Buffer) -> None:
    buffer.mapping = _NOT_MAPPED
    ctx.shared.mapped.discard(buffer)


@entry
def glGenBuffers(ctx: Context, count: int, names: int) -> None:
    ctx.shared.buffers.generate(count, names)


@entry
def glIsBuffer(ctx: Context, name: int) -> bool:
    return name in ctx.shared.buffers.objects


@entry
def glDeleteBuffers(ctx: Context, count: int, names: int) -> None:
    for buffer in ctx.shared.buffers.delete(count, names):
        _unmap(ctx, buffer)
        ctx.array.detach(buffer)
        for target, bound in ctx.buffers.items():
            if bound is buffer:
                ctx.buffers[target] = None
        if buffer.watched:
            for bindings in ctx.indexed_buffers.values():
                bindings[:] = [UNBOUND if item.buffer is buffer else item for item in bindings]
            ctx.shared.objects_changed()


@entry
def glBindBuffer(ctx: Context, target: int, name: int) -> None:
    if target == GL.ELEMENT_ARRAY_BUFFER:
        ctx.array.set_indices(_named(ctx, name))
    else:
        _check_target(target)
        ctx.buffers[target] = _named(ctx, name)


def _bind_indexed(ctx: Context, target: int, index: int, name: int, offset: int, size: int) -> None:
    bindings = choose("target", target, ctx.indexed_buffers)
    below("index", index, len(bindings))
    if target == GL.TRANSFORM_FEEDBACK_BUFFER:
        ctx.queries.check_not_capturing()
        if offset % 4 or size % 4:
            raise invalid_value(f"offset is {offset} and size {size}; use multiples of 4")
    elif offset % UNIFORM_BUFFER_OFFSET_ALIGNMENT:
        raise invalid_value(
            f"offset is {offset}; use a multiple of {UNIFORM_BUFFER_OFFSET_ALIGNMENT}"
        )
    buffer = ctx.buffers[target] = _named(ctx, name)
    if bindings[index] != (buffer, offset, size):
        bindings[index] = Binding(buffer, offset, size)
        ctx.resources = None
        if buffer is not None:
            buffer.watched = True


@entry
def glBindBufferBase(ctx: Context, target: int, index: int, name: int) -> None:
    _bind_indexed(ctx, target, index, name, 0, 0)


@entry
def glBindBufferRange(
    ctx: Context, target: int, index: int, name: int, offset: int, size: int
) -> None:
    if not name:
        offset = size = 0
    elif offset < 0 or size <= 0:
        raise invalid_value(f"offset is {offset} and size {size}; bind at least one byte")
    _bind_indexed(ctx, target, index, name, offset, size)


@entry
def glBufferData(ctx: Context, target: int, size: int, data: int, usage: int) -> None:
    buffer = _bound(ctx, target)
    not_negative(size=size)
    if usage not in _USAGES:
        raise invalid_enum("usage", usage, _USAGES)
    if size != buffer.size:
        _reallocate(ctx, buffer, size)
    elif not data:
        buffer.storage.writable(keep=False).fill(0)
    _unmap(ctx, buffer)
    buffer.usage = usage
    if data:
        buffer.write(0, memory.view(data, size))


def _reallocate(ctx: Context, buffer: Buffer, size: int) -> None:
    if size > MAX_BUFFER_SIZE:
        raise out_of_memory(f"a buffer of {size} bytes (one may take at most 2 GiB)")
    try:
        buffer.storage, buffer.size = Storage(size), size
    except MemoryError:
        raise out_of_memory(f"a buffer of {size} bytes") from None
    if buffer.arrays:
        for array in buffer.arrays:
            array.changed()
        buffer.arrays.clear()
    if buffer.watched:
        ctx.shared.objects_changed()


@entry
def glBufferSubData(ctx: Context, target: int, offset: int, size: int, data: int) -> None:
    buffer = _bound(ctx, target)
    buffer.check_range(offset, size)
    buffer.write(offset, memory.view(data, size))


@entry
def glGetBufferSubData(ctx: Context, target: int, offset: int, size: int, data: int) -> None:
    buffer = _bound(ctx, target)
    buffer.check_range(offset, size)
    memory.view(data, size)[:] = buffer.storage.readable().data[offset : offset + size]


@entry
def glCopyBufferSubData(
    ctx: Context, read_target: int, write_target: int, start: int, offset: int, size: int
) -> None:
    source, destination = _bound(ctx, read_target), _bound(ctx, write_target)
    source.check_range(start, size)
    destination.check_range(offset, size)
    if source is destination and abs(start - offset) < size:
        raise invalid_value("the two ranges overlap; copy through another buffer")
    destination.write(offset, source.storage.readable().data[start : start + size])


@entry
def glMapBufferRange(ctx: Context, target: int, offset: int, length: int, access: int) -> int:
    buffer = _bound(ctx, target)
    not_negative(offset=offset, length=length)
    if length == 0:
        raise invalid_operation("length is 0; map at least one byte")
    if access & ~_MAP_BITS:
        raise invalid_value(f"access is {access:#x}; use only the GL_MAP_* bits of OpenGL 3.3")
    if not access & _READ_AND_WRITE:
        raise invalid_operation("access needs GL_MAP_READ_BIT, GL_MAP_WRITE_BIT or both")
    if access & GL.MAP_READ_BIT and access & _WRITE_ONLY_BITS:
        raise invalid_operation("a mapping that is read must be synchronized and not invalidated")
    if access & GL.MAP_FLUSH_EXPLICIT_BIT and not access & GL.MAP_WRITE_BIT:
        raise invalid_operation("GL_MAP_FLUSH_EXPLICIT_BIT needs GL_MAP_WRITE_BIT")
    buffer.check_range(offset, length)
    storage = buffer.storage
    if access & GL.MAP_INVALIDATE_BUFFER_BIT:
        array = storage.writable(keep=False)
    elif access & GL.MAP_WRITE_BIT:
        array = storage.writable_part(offset, length, keep=True)
    else:
        array = storage.readable()
    buffer.mapping = Mapping(offset, length, access, storage.address + offset, array)
    ctx.shared.mapped.add(buffer)
    return buffer.mapping.pointer


@entry
def glMapBuffer(ctx: Context, target: int, access: int) -> int:
    bits = choose("access", access, _ACCESS_BITS)
    return glMapBufferRange(ctx, target, 0, _bound(ctx, target).size, bits)


def _mapped(ctx: Context, target: int) -> Buffer:
    buffer = _bound(ctx, target)
    if not buffer.mapped:
        raise invalid_operation(f"buffer {buffer.name} is not mapped; call glMapBufferRange first")
    return buffer


@entry
def glFlushMappedBufferRange(ctx: Context, target: int, offset: int, length: int) -> None:
    """Only validate: a mapping is the storage itself."""
    not_negative(offset=offset, length=length)
    mapping = _mapped(ctx, target).mapping
    if not mapping.access & GL.MAP_FLUSH_EXPLICIT_BIT:
        raise invalid_operation("map the buffer with GL_MAP_FLUSH_EXPLICIT_BIT to flush it")
    if offset + length > mapping.length:
        raise invalid_value(f"the range must lie in the {mapping.length} bytes that are mapped")


@entry
def glUnmapBuffer(ctx: Context, target: int) -> bool:
    _unmap(ctx, _mapped(ctx, target))
    return True


def _parameter(ctx: Context, target: int, name: int) -> int:
    buffer = _bound(ctx, target)
    mapping = buffer.mapping
    parameters = {
        GL.BUFFER_SIZE: buffer.size,
        GL.BUFFER_USAGE: buffer.usage,
        GL.BUFFER_ACCESS: _ACCESS_NAMES.get(mapping.access & _READ_AND_WRITE, GL.READ_WRITE),
        GL.BUFFER_ACCESS_FLAGS: mapping.access,
        GL.BUFFER_MAPPED: buffer.mapped,
        GL.BUFFER_MAP_OFFSET: mapping.offset,
        GL.BUFFER_MAP_LENGTH: mapping.length,
    }
    return choose("pname", name, parameters)


@entry
def glGetBufferPointerv(ctx: Context, target: int, name: int, output: int) -> None:
    pointer = _bound(ctx, target).mapping.pointer
    memory.write(output, "P", choose("pname", name, {GL.BUFFER_MAP_POINTER: pointer}))


def _declare_parameter_query(name: str, code: str) -> None:
    ENTRIES[name] = lambda ctx, target, parameter, output: answer(
        output, code, _parameter(ctx, target, parameter)
    )


def _declare_target(target: int) -> None:
    VALUES[TARGETS[target]] = lambda ctx: name_or_zero(ctx.buffers[target])


def _declare_indexed_target(target: int, start: int, size: int) -> None:
    def binding(ctx: Context, index: int) -> Binding:
        below("index", index, len(ctx.indexed_buffers[target]))
        return ctx.indexed_buffers[target][index]

    INDEXED_VALUES[TARGETS[target]] = lambda ctx, index: name_or_zero(binding(ctx, index).buffer)
    INDEXED_VALUES[start] = lambda ctx, index: binding(ctx, index).offset
    INDEXED_VALUES[size] = lambda ctx, index: binding(ctx, index).size


_declare_parameter_query("glGetBufferParameteriv", "i")
_declare_parameter_query("glGetBufferParameteri64v", "q")
for _target in TARGETS:
    _declare_target(_target)
_declare_indexed_target(GL.UNIFORM_BUFFER, GL.UNIFORM_BUFFER_START, GL.UNIFORM_BUFFER_SIZE)
_declare_indexed_target(
    GL.TRANSFORM_FEEDBACK_BUFFER,
    GL.TRANSFORM_FEEDBACK_BUFFER_START,
    GL.TRANSFORM_FEEDBACK_BUFFER_SIZE,
)
constants(
    {
        GL.UNIFORM_BUFFER_OFFSET_ALIGNMENT: UNIFORM_BUFFER_OFFSET_ALIGNMENT,
        GL.MIN_MAP_BUFFER_ALIGNMENT: 64,
    }
)
