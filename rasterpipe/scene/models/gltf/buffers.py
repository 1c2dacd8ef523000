"""Buffers, their views, and accessors as arrays."""

import binascii
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np

from rasterpipe.errors import InputError
from rasterpipe.scene.maths import Floats
from rasterpipe.scene.models.gltf.schema import Accessor, Document, Sparse, pick
from rasterpipe.scene.models.model import Indices, Singles
from rasterpipe.scene.models.source import Source, within

Array = np.ndarray[tuple[int, ...], np.dtype[Any]]

NUMBERS = "numbers in vertices and key frames"

_TYPES = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
# MAT2 and MAT3, whose columns may be padded, serve nothing that is drawn.
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_MOST_IMPLIED = 2**24


def is_embedded(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def embedded(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return binascii.a2b_base64(data + b"==") if kind.lower().endswith(";base64") else data
    except binascii.Error as error:
        raise InputError(f"its data URI is damaged: {error}") from None


@dataclass(eq=False)
class _Elements:
    """An accessor's data. Thousands of primitives may share it, so each form is made once."""

    stored: Array
    normalized: bool

    @cached_property
    def floats(self) -> Singles:
        values: Singles = np.require(self.stored, np.float32, ["C", "A"])
        if self.normalized and self.stored.dtype.kind != "f":
            values = np.maximum(values / np.float32(np.iinfo(self.stored.dtype).max), -1)
        return values

    @cached_property
    def doubles(self) -> Floats:
        return self.floats.astype(np.float64)

    @cached_property
    def integers(self) -> Indices:
        return np.require(self.stored, np.uint32, ["C", "A"])

    @cached_property
    def is_finite(self) -> bool:
        return bool(np.isfinite(self.floats).all())


class Buffers:
    """Reads what is asked for, once. Tightly packed floats and 32-bit indices are not copied."""

    def __init__(self, document: Document, binary: memoryview | None, source: Source) -> None:
        self.document = document
        self.source = source
        self._binary = binary
        self._buffers: dict[int, memoryview] = {}
        self._elements: dict[int, _Elements] = {}

    def view(self, index: int) -> memoryview:
        view = pick(self.document.buffer_views, index, "bufferViews")
        buffer = self._buffer(view.buffer)
        end = view.byte_offset + view.byte_length
        if end > len(buffer):
            raise InputError(
                f"bufferViews[{index}] ends at byte {end:,} of a buffer of {len(buffer):,}"
            )
        return buffer[view.byte_offset : end]

    def supply(self, index: int, values: Array) -> None:
        """Take an accessor's elements from a decompressor."""
        accessor = pick(self.document.accessors, index, "accessors")
        if values.ndim != 2 or values.shape[1] != _WIDTHS.get(accessor.type):
            raise InputError(f"accessors[{index}] does not have the type of its compressed data")
        if values.dtype.kind != "f":
            values = values.astype(_TYPES[accessor.component_type])
        self.source.spend(values.size, NUMBERS)
        self._elements[index] = _Elements(values, accessor.normalized)

    def floats(self, index: int, *types: str) -> Singles:
        """Return a row for each element. Normalised integers become fractions."""
        return self._find(index, types).floats

    def finite(self, index: int, *types: str) -> Singles:
        if not self._find(index, types).is_finite:
            raise InputError(f"accessors[{index}] holds a number that is infinite or NaN")
        return self.floats(index, *types)

    def doubles(self, index: int, *types: str) -> Floats:
        """As `finite`, in double precision."""
        self.finite(index, *types)
        return self._find(index, types).doubles

    def integers(self, index: int, *types: str) -> Indices:
        elements = self._find(index, types)
        if elements.stored.dtype.kind != "u":
            raise InputError(f"accessors[{index}] must hold unsigned integers")
        return elements.integers

    def _find(self, index: int, types: Sequence[str]) -> _Elements:
        accessor = pick(self.document.accessors, index, "accessors")
        with within(f"accessors[{index}]"):
            if accessor.type not in types:
                raise InputError(f"its type is {accessor.type[:20]}, not {' or '.join(types)}")
            if index not in self._elements:
                self._elements[index] = _Elements(self._read(accessor), accessor.normalized)
        return self._elements[index]

    def _read(self, accessor: Accessor) -> Array:
        shape = (accessor.count, _WIDTHS[accessor.type])
        if accessor.buffer_view is not None:
            view, offset = accessor.buffer_view, accessor.byte_offset
            values = self._rows(view, offset, accessor.component_type, shape)
        elif accessor.count > _MOST_IMPLIED:
            raise InputError(f"{accessor.count:,} elements with no data pass {_MOST_IMPLIED:,}")
        else:
            values = np.zeros(shape, _TYPES[accessor.component_type])
        self.source.spend(values.size, NUMBERS)
        if accessor.sparse is not None:
            with within("sparse"):
                values = self._patched(values, accessor.sparse, accessor.component_type)
        return values

    def _patched(self, base: Array, sparse: Sparse, component: int) -> Array:
        where, what = sparse.indices, sparse.values
        shape = (sparse.count, base.shape[1])
        rows = self._rows(where.buffer_view, where.byte_offset, where.component_type, (shape[0], 1))
        if rows.size and rows.max() >= len(base):
            raise InputError(f"it replaces element {rows.max():,} of only {len(base):,}")
        values = base.copy()
        values[rows[:, 0]] = self._rows(what.buffer_view, what.byte_offset, component, shape)
        return values

    def _rows(self, view: int, offset: int, component: int, shape: tuple[int, int]) -> Array:
        data = self.view(view)
        kind = np.dtype(_TYPES[component])
        count, size = shape[0], shape[1] * kind.itemsize
        stride = self.document.buffer_views[view].byte_stride or size
        if stride < size:
            raise InputError(f"elements of {size} bytes overlap at a byteStride of {stride}")
        if count == 0:
            return np.zeros(shape, kind)
        end = offset + (count - 1) * stride + size
        if end > len(data):
            raise InputError(
                f"{count:,} elements need {end:,} bytes, but bufferViews[{view}] has {len(data):,}"
            )
        return np.ndarray(shape, kind, data, offset, (stride, kind.itemsize))

    def _buffer(self, index: int) -> memoryview:
        buffer = pick(self.document.buffers, index, "buffers")
        if index not in self._buffers:
            with within(f"buffers[{index}]"):
                data, name = self._contents(index, buffer.uri)
                if len(data) < buffer.byte_length:
                    raise InputError(
                        f"{name} is cut short: it has {len(data):,} of {buffer.byte_length:,} bytes"
                    )
            self._buffers[index] = data[: buffer.byte_length]
        return self._buffers[index]

    def _contents(self, index: int, uri: str | None) -> tuple[memoryview, str]:
        if uri is None:
            if index > 0 or self._binary is None:
                raise InputError("it has no uri, and no binary chunk stands for it")
            return self._binary, "the binary chunk"
        if is_embedded(uri):
            return memoryview(embedded(uri)), "its data URI"
        path = self.source.references.find(uri, escaped=True)
        return memoryview(self.source.read(path)), str(path)
