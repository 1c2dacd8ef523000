"""Primitive restart: where the runs of an index buffer lie, so that jobs can start anywhere."""

from __future__ import annotations

import numpy as np

from rasterpipe.device.storage import Storage
from rasterpipe.pipeline.assemble import primitive_count
from rasterpipe.pipeline.state import Topology

_REMEMBERED = 4096  # Ranges, for each buffer.


def runs(
    indices: Storage, offset: int, count: int, size: int, restart: int | None, topology: Topology
) -> tuple[bytes, int]:
    """Return the RUN records, which are none if no index restarts, and the number of primitives."""
    key = (offset, count, size, restart, topology)
    found: tuple[bytes, int] | None = indices.derived.get(key)
    if found is not None:
        return found
    found = b"", primitive_count(topology, count)
    if restart is not None and restart < 1 << 8 * size:
        numbers = np.frombuffer(indices.array, f"u{size}", count, offset)
        cuts = np.flatnonzero(numbers == restart)
        if len(cuts):
            starts = np.append(0, cuts + 1)
            lengths = np.append(cuts, count) - starts
            primitives = primitive_count(topology, lengths)
            table = np.stack([np.cumsum(primitives) - primitives, starts, lengths], axis=1)
            found = table[primitives > 0].astype(np.int32).tobytes(), int(primitives.sum())
    if len(indices.derived) >= _REMEMBERED:
        indices.derived.clear()
    indices.derived[key] = found
    return found
