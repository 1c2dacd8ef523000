"""glDrawArrays and its kin. What lies in the client's memory is copied, as far as a draw reads."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from rasterpipe.device.bindings import AMONG_UNIFORMS, Attribute
from rasterpipe.gl import memory
from rasterpipe.gl.buffers import MAX_BUFFER_SIZE
from rasterpipe.gl.compat.client_arrays import VERTEX_SLOT, enabled_slots
from rasterpipe.gl.compat.current import EDGE_FLAG, POSITION
from rasterpipe.gl.compat.drawing import MOST_CARRIED, Source, submit
from rasterpipe.gl.compat.meshes import Mesh, needs_mesh, stored
from rasterpipe.gl.compat.primitives import LISTED, Numbers, check_mode
from rasterpipe.gl.compat.registry import ENTRIES
from rasterpipe.gl.draw import draw_calls
from rasterpipe.gl.errors import invalid_operation, not_negative, out_of_memory
from rasterpipe.pipeline.vertex import attribute_size

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_MESHES_PER_ARRAY = 256
_MOST_CARRIED_VERTICES = 1024
_MOST_LISTED_VERTICES = 2**25  # In one draw of quads or polygons, or in a display list.


def _attributes(
    ctx: Context, low: int, high: int, instances: int, keep: bool
) -> dict[int, Attribute]:
    """Describe the arrays for vertices `low` to `high`. To `keep` them, copy buffers too."""
    array, attributes = ctx.array, {}
    for location, slot in enabled_slots(ctx).items():
        pointer, divisor = array.pointers[slot], array.divisors[slot]
        format, step, buffer = pointer.format, pointer.step, pointer.buffer
        if buffer is not None and not keep:
            buffer.arrays.add(array)
            attributes[location] = Attribute(format, buffer.storage, pointer.offset, step, divisor)
            continue
        first, last = (0, (instances - 1) // divisor) if divisor else (low, high)
        start, end = first * step, last * step + attribute_size(format)
        if end > MAX_BUFFER_SIZE:
            raise out_of_memory(f"a vertex array of {end} bytes")
        if buffer is not None:
            data = buffer.storage.readable()[pointer.offset + start : pointer.offset + end]
        elif pointer.offset:
            data = np.frombuffer(memory.view(pointer.offset + start, end - start), np.uint8)
        else:
            raise invalid_operation(
                "an array is enabled but has no data; give it some, or disable it"
            )
        ctx.queue.charge(len(data))
        attributes[location] = Attribute(format, stored(data), -start, step, divisor)
    return attributes


def _buffered_source(ctx: Context) -> Source | None:
    """Return the vertex array's lasting source, if all that it reads lies in buffers."""
    array = ctx.array
    if any(array.pointers[slot].buffer is None for slot in enabled_slots(ctx).values()):
        return None
    if array.indices is not None:
        array.indices.arrays.add(array)
    indices = None if array.indices is None else array.indices.storage
    array.source = Source(_attributes(ctx, 0, 0, 0, keep=False), indices)
    return array.source


def _read_indices(ctx: Context, offset: int, count: int, size: int) -> Numbers:
    buffer = ctx.array.indices
    if buffer is None:
        data = memory.view(offset, count * size)
    else:
        data = buffer.storage.readable()[offset : offset + count * size].data
    return np.frombuffer(data, f"u{size}", len(data) // size).astype(np.int64)


def _runs(mode: int, numbers: Numbers, restart: int | None) -> Numbers:
    cuts = np.flatnonzero(numbers == restart) if restart is not None else numbers[:0]
    starts = np.append(0, cuts + 1)
    return np.column_stack([starts * 0 + mode, starts, np.append(cuts, len(numbers)) - starts])


def _range(numbers: Numbers, restart: int | None, base_vertex: int) -> tuple[int, int]:
    real = numbers if restart is None else numbers[numbers != restart]
    if not len(real):
        return 0, 0
    if real.min() + base_vertex < 0:
        raise invalid_operation("an index plus basevertex is negative; use a larger basevertex")
    return int(real.min()) + base_vertex, int(real.max()) + base_vertex


def _mesh(
    ctx: Context, mode: int, first: int, count: int, instances: int, size: int, base: int
) -> Mesh:
    keep = ctx.compat.draft is not None
    if count + first * (not size) > _MOST_LISTED_VERTICES:
        raise out_of_memory(f"quads, polygons or a list past vertex {_MOST_LISTED_VERTICES}")
    if not size:
        attributes = _attributes(ctx, first, first + count - 1, instances, keep)
        return Mesh(attributes, np.array([[mode, first, count]], np.int64), in_order=not keep)
    numbers, restart = _read_indices(ctx, first, count, size), ctx.restart[size]
    attributes = _attributes(ctx, *_range(numbers, restart, base), instances, keep)
    return Mesh(attributes, _runs(mode, numbers, restart), numbers + base)


@lru_cache(256)
def _small_indices(
    data: bytes, size: int, restart: int | None, base: int
) -> tuple[Numbers, int, int]:
    numbers = np.frombuffer(data, f"u{size}").astype(np.int64)
    return numbers, *_range(numbers, restart, base)


def _draw_carried(ctx: Context, mode: int, first: int, count: int, size: int, base: int) -> bool:
    """Draw, and return True, if all the arrays are small and in the client's memory."""
    array, restart = ctx.array, ctx.restart[size] if size else None
    indices, low, high = b"", first, first + count - 1
    if size:
        if array.indices is not None:
            return False
        indices = memory.read_bytes(first, count * size)
        numbers, low, high = _small_indices(indices, size, restart, base)
    parts, layout, length = [], [], 0
    for location, slot in enabled_slots(ctx).items():
        pointer = array.pointers[slot]
        if pointer.buffer or array.divisors[slot] or location == EDGE_FLAG or not pointer.offset:
            return False
        format, step = pointer.format, pointer.step
        start = pointer.offset + low * step
        parts.append(memory.MEMORY[start : start + (high - low) * step + attribute_size(format)])
        layout.append((location, format, length - low * step, step))
        length += len(parts[-1])
    if length > MOST_CARRIED:
        return False
    meshes, key = ctx.compat.client.meshes, (mode, low, count, indices, restart, base, *layout)
    mesh = meshes.get(key)
    if mesh is None:
        if len(meshes) == _MESHES_PER_ARRAY:
            meshes.clear()
        arrays = {
            n: Attribute(format, AMONG_UNIFORMS, at, step, 0) for n, format, at, step in layout
        }
        if size:
            mesh = meshes[key] = Mesh(arrays, _runs(mode, numbers, restart), numbers + base)
        else:
            mesh = meshes[key] = Mesh(arrays, np.array([[mode, first, count]]), in_order=True)
    mesh.draw(ctx, 1, b"".join(parts))
    return True


def _run_listed(ctx: Context, mesh: Mesh, instances: int) -> None:
    ctx.compat.stream.settle(ctx)
    mesh.draw(ctx, instances)


def _draw(
    ctx: Context, mode: int, first: int, count: int, instances: int, size: int = 0, base: int = 0
) -> None:
    """With an index `size`, `first` is where the indices are."""
    if first | count | instances < 0 or mode not in LISTED:
        not_negative(first=first, count=count, instancecount=instances)
        check_mode(mode)
    array, draft = ctx.array, ctx.compat.draft
    if ctx.shared.mapped:
        for buffer in array.buffers():
            buffer.check_unmapped()
    has_vertices = array.enabled[POSITION] or array.enabled[VERTEX_SLOT] or ctx.program is not None
    if not (count and instances and has_vertices):
        if draft is None:
            submit(ctx, LISTED[mode], Source({}, None), 0, 0)  # For its errors.
        return
    if draft is not None:
        mesh = _mesh(ctx, mode, first, count, instances, size, base)
        return draft.add(ctx, _run_listed, (mesh, instances))
    is_small = array.source is None and instances == 1 and count <= _MOST_CARRIED_VERTICES
    if is_small and _draw_carried(ctx, mode, first, count, size, base):
        return
    source = array.source or _buffered_source(ctx)
    if size and array.indices is None:
        source = None
    restart = ctx.restart[size] if size else None
    if needs_mesh(ctx, mode, array.enabled[EDGE_FLAG]):
        meshes = source.meshes if source else {}
        version = source.indices.version if source and source.indices else None
        key = mode, first, count, size, base, restart, version
        if key not in meshes:
            if len(meshes) == _MESHES_PER_ARRAY:
                meshes.clear()
            meshes[key] = _mesh(ctx, mode, first, count, instances, size, base)
            ctx.queue.charge(12 * count)
        return meshes[key].draw(ctx, instances)
    if source is None and size:
        numbers = _read_indices(ctx, first, count, size)
        attributes = _attributes(ctx, *_range(numbers, restart, base), instances, keep=False)
        source = Source(attributes, stored(numbers.astype(np.uint32)))
        first, size = 0, 4
        ctx.queue.charge(4 * count)
    elif source is None:
        source = Source(_attributes(ctx, first, first + count - 1, instances, keep=False), None)
    submit(ctx, mode, source, first, count, instances, size, base, restart)


DRAWS = draw_calls(_draw, check_mode)
ENTRIES.update(DRAWS)
