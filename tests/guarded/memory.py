"""Allocators that put memory against inaccessible pages, so that a stray access is a crash."""

import ctypes
import mmap
from contextlib import ExitStack, contextmanager
from unittest import mock

import numpy as np

from rasterpipe.device import frame, storage, workers

SIDES = ("start", "end")
_GUARD = 2**24
_mprotect = ctypes.CDLL(None).mprotect


def fenced(size, side):
    """Return zeroed bytes that touch a guard at their start, or at their end."""
    room = size + -size % mmap.PAGESIZE
    pages = mmap.mmap(-1, room + 2 * _GUARD, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    whole = np.frombuffer(pages, "u1")
    for guard in (whole[:_GUARD], whole[-_GUARD:]):
        assert _mprotect(ctypes.c_void_p(guard.ctypes.data), ctypes.c_size_t(_GUARD), 0) == 0
    return whole[_GUARD + (room - size) * (side == "end") :][:size]


@contextmanager
def guarding(side):
    """Fence all buffers, images, arenas and workers' memory, which starts afresh."""

    def allocate(self):
        whole = fenced(self.size + storage.SLACK, side)
        self.array, self.address = whole[: self.size], whole.ctypes.data
        allocated.append(whole[self.size :])

    class Pages:
        def __init__(self, size, huge=False):
            array = fenced(size, side)
            self.buffer, self.size, self.address = array.data, size, array.ctypes.data

    allocated = []
    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(storage.Storage, "_allocate", allocate))
        patches.enter_context(mock.patch.object(frame, "Pages", Pages))
        patches.enter_context(mock.patch.object(workers, "Pages", Pages))
        patches.enter_context(mock.patch.object(workers, "_pools", []))
        yield
    assert allocated and not any(slack.any() for slack in allocated), "the zero slack was written"
