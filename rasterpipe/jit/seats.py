"""A little memory for each thread, through which one set of thunks reaches many receivers.

Python's own thread-local data would not do: on a thread that Python did not start, it lasts only
for one call. A seat is a semaphore that the thread posts as it ends, and then two words.
"""

from __future__ import annotations

import ctypes
import gc
from functools import cache
from typing import TYPE_CHECKING

from rasterpipe.jit import system

if TYPE_CHECKING:
    from rasterpipe.jit.bridge import Thunks

_CELL = system.SEMAPHORE_BYTES // 8
_PAUSED = _CELL + 1  # Whether this thread's call has paused the garbage collector.
_IS_KEY = 1 << 32  # A key itself may be zero.

# The collector waits until the call is over. Clients' finalisers make calls of their own, which
# would otherwise arrive in the middle of this one, as they never do with a driver written in C.
CALL = f"""
declare ptr @pthread_getspecific(i32)
declare i32 @PyGC_Disable()
declare i32 @PyGC_Enable()
define internal i64 @call.seated(ptr %cell, i64 %index, ptr %integers, ptr %floats, i64 %key) {{
start:
  %key.bits = trunc i64 %key to i32
  %seat = call ptr @pthread_getspecific(i32 %key.bits)
  %unseated = icmp eq ptr %seat, null
  br i1 %unseated, label %plain, label %seated
seated:
  %own.at = getelementptr ptr, ptr %seat, i64 {_CELL}
  %own = load ptr, ptr %own.at
  %empty = icmp eq ptr %own, null
  %chosen = select i1 %empty, ptr %cell, ptr %own
  %collecting = call i32 @PyGC_Disable()
  %was_paused = icmp eq i32 %collecting, 0
  br i1 %was_paused, label %plain, label %pausing
plain:
  %target = phi ptr [%cell, %start], [%chosen, %seated]
  %answer = call i64 @call(ptr %target, i64 %index, ptr %integers, ptr %floats, i64 0)
  ret i64 %answer
pausing:
  %paused.at = getelementptr i64, ptr %seat, i64 {_PAUSED}
  store i64 1, ptr %paused.at
  %result = call i64 @call(ptr %chosen, i64 %index, ptr %integers, ptr %floats, i64 0)
  store i64 0, ptr %paused.at
  call i32 @PyGC_Enable()
  ret i64 %result
}}
"""

_libc = ctypes.PyDLL(None)
_libc.pthread_getspecific.restype = _libc.calloc.restype = ctypes.c_size_t


@cache
def _pthread_key() -> int:
    key = ctypes.c_uint()
    if _libc.pthread_key_create(ctypes.byref(key), _libc.sem_post):
        raise MemoryError("there is no room for more thread-local data")
    return key.value


def key() -> int:
    return _IS_KEY | _pthread_key()


class Seat:
    """The calling thread's seat. A thread makes at most one."""

    def __init__(self) -> None:
        self.address: int = _libc.calloc(_PAUSED + 1, 8)  # The thread may outlast Python.
        if not self.address:
            raise MemoryError
        self._words = (ctypes.c_uint64 * (_PAUSED + 1)).from_address(self.address)
        self._kept: list[Thunks] = []
        system.make_semaphore(self.address)
        _libc.pthread_setspecific(_pthread_key(), self._words)

    @staticmethod
    def of_this_thread() -> int:
        """Return the address of the calling thread's seat, or 0."""
        address: int = _libc.pthread_getspecific(_pthread_key())
        return address

    def point_at(self, thunks: Thunks | None) -> None:
        self._words[_CELL] = thunks.cell_address if thunks else 0
        # A signal handler may do this in the middle of a call.
        self._kept = [each for each in self._kept if each.is_in_call and each is not thunks]
        self._kept += filter(None, [thunks])

    @property
    def is_left(self) -> bool:
        """Whether its thread has ended."""
        posts = ctypes.c_int()
        _libc.sem_getvalue(self._words, ctypes.byref(posts))
        return posts.value > 0

    def abandon(self) -> None:
        """Note that this is a forked child, and that the thread stayed in the parent."""
        _libc.sem_post(self._words)
        if self._words[_PAUSED]:
            self._words[_PAUSED] = 0
            gc.enable()

    def free(self) -> None:
        """Give the memory back. The thread must have left, and nothing may use this again."""
        _libc.free(self._words)
