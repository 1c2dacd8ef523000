"""Which bytes of each buffer the queued draws read. It is worked out only if one is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from rasterpipe.device.bindings import Vertices
from rasterpipe.device.storage import Bytes, Range, Storage
from rasterpipe.pipeline.vertex import attribute_size

_WORTH_SCANNING = 4096  # Indices. A draw with more counts as reading all its vertices.

# The vertices; first, count, instances, index size and base vertex; the indices as they were.
Fetch: TypeAlias = tuple[Vertices, int, int, int, int, int, Bytes | None]


class Reads:
    def __init__(self) -> None:
        self.fetches: list[Fetch] = []
        self.ranges: list[Sequence[Range]] = []
        self.spans: dict[Storage, tuple[int, int]] = {}

    def add(self, storage: Storage, start: int, end: int) -> None:
        low, high = self.spans.get(storage, (start, end))
        self.spans[storage] = (start if start < low else low), (end if end > high else high)

    def overlap(self, storage: Storage, start: int, end: int) -> bool:
        while self.fetches:
            self._add_fetch(*self.fetches.pop())
        while self.ranges:
            for part in self.ranges.pop():
                self.add(part.storage, part.offset, part.offset + part.size)
        low, high = self.spans.get(storage, (0, 0))
        return start < high and low < end

    def _add_fetch(
        self,
        vertices: Vertices,
        first: int,
        count: int,
        instances: int,
        index_size: int,
        base_vertex: int,
        indices: Bytes | None,
    ) -> None:
        lowest, highest = first, first + count - 1
        if vertices.indices is not None and indices is not None:
            self.add(vertices.indices, first, first + count * index_size)
            lowest, highest = 0, 2**32 - 1
            if count <= _WORTH_SCANNING:
                numbers = np.frombuffer(indices, f"u{index_size}", count, first)
                least, most = int(numbers.min()) + base_vertex, int(numbers.max()) + base_vertex
                if least >= 0 and most <= highest:  # Otherwise vertex numbers wrap around.
                    lowest, highest = least, most
        for attribute in vertices.attributes:
            low, high = (0, instances - 1) if attribute.divisor else (lowest, highest)
            start, stride = attribute.offset, attribute.stride
            end = start + high * stride + attribute_size(attribute.format)
            self.add(attribute.storage, start + low * stride, end)
