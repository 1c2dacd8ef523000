"""What is particular to the operating system and the processor: Linux, on x86-64 or AArch64."""

from __future__ import annotations

import contextlib
import ctypes
import mmap
import os

from rasterpipe.jit.graph import target
from rasterpipe.jit.memory import call, load, stack, store
from rasterpipe.jit.modes import MXCSR_DEFAULT
from rasterpipe.jit.types import I32, I64, VOID
from rasterpipe.jit.value import Int, Pointer, const

SEMAPHORE_BYTES = 32

_CLOCK_MONOTONIC_COARSE = 6  # The clock of `time.monotonic_ns`, a tick behind and far quicker.

_libc = ctypes.CDLL(None)


class Pages:
    """Zeroed memory that costs nothing until it is touched, and that a forked child copies."""

    def __init__(self, size: int, huge: bool = False) -> None:
        try:
            self.buffer = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
        except OSError as error:
            raise MemoryError(f"cannot reserve {size >> 20} MiB") from error
        if huge:  # Fewer faults and TLB misses, for memory that is filled from the start on.
            with contextlib.suppress(OSError):  # A kernel may be built without them.
                self.buffer.madvise(mmap.MADV_HUGEPAGE)
        self.size = size
        self.address = ctypes.addressof(ctypes.c_char.from_buffer(self.buffer))


def check_room(size: int) -> None:
    """Raise MemoryError now, ahead of native code that would abort the process instead."""
    Pages(size)


def make_executable(address: int, size: int) -> None:
    span = ctypes.c_void_p(address), ctypes.c_size_t(size)
    if _libc.mprotect(*span, mmap.PROT_READ | mmap.PROT_EXEC):
        raise OSError("the system does not let this process run code that it has generated")


def start_thread(function: int, argument: int) -> None:
    """Run machine code on a thread that Python does not know, and that exit does not wait for."""
    thread, pointer = ctypes.c_void_p(), ctypes.c_void_p
    error = _libc.pthread_create(ctypes.byref(thread), None, pointer(function), pointer(argument))
    if error:
        raise OSError(error, f"cannot start a rendering thread: {os.strerror(error)}")
    _libc.pthread_detach(thread)


def make_semaphore(address: int) -> None:
    _libc.sem_init(ctypes.c_void_p(address), 0, 0)


def keep_forever(*things: object) -> None:
    """Keep objects alive past the interpreter's shutdown, for threads that outlast it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(things))


def skip_exit_handlers() -> None:
    """When Python has shut down, flush C's streams and end with its status, running no more."""
    _libc.on_exit(_libc._exit, None)
    _libc.__cxa_atexit(_libc.fflush, None, None)  # The last to be registered runs first.


# For kernels


def wait(semaphore: Pointer) -> None:
    call("sem_wait", I32, semaphore)


def post(semaphore: Pointer) -> None:
    call("sem_post", I32, semaphore)


def yield_cpu() -> None:
    call("sched_yield", I32)


def nap(microseconds: int) -> None:
    call("usleep", I32, microseconds)


def nanoseconds() -> Int:
    time = stack(16)
    call("clock_gettime", I32, _CLOCK_MONOTONIC_COARSE, time)
    return load(time, I64) * 10**9 + load(time + 8, I64)


def float_mode() -> Int:
    if not target().is_x86:
        return call("llvm.aarch64.get.fpcr", I64)
    place = stack(4)
    call("llvm.x86.sse.stmxcsr", VOID, place)
    return load(place, I32)


def set_float_mode(mode: Int | None = None) -> None:
    """Restore what `float_mode` gave, or else round to nearest and keep denormals."""
    if not target().is_x86:
        call("llvm.aarch64.set.fpcr", VOID, const(0, I64) if mode is None else mode)
        return
    place = stack(4)
    store(place, const(MXCSR_DEFAULT, I32) if mode is None else mode)
    call("llvm.x86.sse.ldmxcsr", VOID, place)
