"""The pool of rendering threads: one parallel loop at a time, in which the caller takes part.

Workers run machine code only. Between loops they spin briefly, then sleep. Contexts take
turns with the pool; one that has waited long gets another, so an endless shader stops only its own.
"""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from rasterpipe import settings
from rasterpipe.jit import compiler, system
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.flow import Var, loop, span, when
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.layout import Layout, Record
from rasterpipe.jit.memory import atomic, call, load_shared
from rasterpipe.jit.system import Pages
from rasterpipe.jit.types import I32, I64, PTR, U8, VOID
from rasterpipe.jit.value import Int, Pointer, const, minimum
from rasterpipe.pipeline.worker import WORKER, cancelled

_SPINS = 400  # Each yields the CPU: about 0.2 ms in all.
_SIGNAL_INTERVAL = 20_000_000  # Nanoseconds.
_INTERRUPTED, _TIMED_OUT = 1, 2
_WORKER_STRIDE = 128
_PATIENCE = 1.0  # Seconds.
_NEVER = 2**63 - 1

_POOL = Layout(
    function=PTR,
    argument=PTR,
    count=I32,
    open=I32,  # Whether a worker may still join the loop.
    round=I32,  # Goes up for each loop.
    cancel=I32,
    deadline=I64,
    signals_due=I64,
    python=PTR,  # The calling thread's interpreter state.
    busy=I32,
    sleepers=I32,
    alarm=(I64, system.SEMAPHORE_BYTES // 8),
    gap=(U8, 64),  # `next` changes all the time, so it gets a cache line of its own.
    next=I32,
)


def _shared(pool: Record, name: str) -> Int:
    return load_shared(pool.address(name), I32)


def _work(pool: Record, worker: Pointer) -> None:
    with loop() as jobs:
        index = atomic("add", pool.address("next"), 1)
        jobs.exit_if(index >= pool.count)
        jobs.exit_if(cancelled(worker))
        call(pool.function, VOID, pool.argument, index, worker)


@kernel(PTR, result=I32)
def poll(key: None, worker: Pointer) -> Int:
    me = WORKER.at(worker)
    pool = _POOL.at(me.pool)
    with when((me.is_caller != 0) & (_shared(pool, "cancel") == 0)):
        now = system.nanoseconds()
        with when(now > pool.deadline):
            atomic("xchg", pool.address("cancel"), _TIMED_OUT)
        with when(now > pool.signals_due):
            pool.signals_due = now + _SIGNAL_INTERVAL
            call("PyEval_RestoreThread", VOID, pool.python)
            with when(call("PyErr_CheckSignals", I32) != 0):
                atomic("xchg", pool.address("cancel"), _INTERRUPTED)
            pool.python = call("PyEval_SaveThread", PTR)
    return _shared(pool, "cancel")


@kernel(PTR)
def serve(key: None, worker: Pointer) -> None:
    pool = _POOL.at(WORKER.at(worker).pool)
    system.set_float_mode()
    seen, spins = Var(0), Var(0)
    with loop():
        latest = _shared(pool, "round")
        with when(latest != seen.value) as fresh:
            seen.value, spins.value = latest, 0
            atomic("add", pool.address("busy"), 1)
            with when(atomic("add", pool.address("open"), 0) != 0):
                _work(pool, worker)
            atomic("sub", pool.address("busy"), 1)
            fresh.otherwise()
            system.yield_cpu()
            spins.value += 1
            with when(spins.value > _SPINS):
                spins.value = 0
                atomic("add", pool.address("sleepers"), 1)
                with when(atomic("add", pool.address("round"), 0) == latest):
                    system.wait(pool.address("alarm"))


@kernel(PTR, PTR, PTR, I32, result=I32)
def lead(key: None, worker: Pointer, function: Pointer, argument: Pointer, count: Int) -> Int:
    """Called with the GIL, so that an exception from a signal handler reaches the caller."""
    pool = _POOL.at(WORKER.at(worker).pool)
    pool.python = call("PyEval_SaveThread", PTR)
    mode = system.float_mode()
    system.set_float_mode()
    pool.function, pool.argument, pool.count = function, argument, count
    pool.next = pool.cancel = 0
    with when(count > 1):
        atomic("xchg", pool.address("open"), 1)
        atomic("add", pool.address("round"), 1)
        wanted = minimum(atomic("add", pool.address("sleepers"), 0), count - 1)
        atomic("sub", pool.address("sleepers"), wanted)
        for _ in span(0, wanted):
            system.post(pool.address("alarm"))
    _work(pool, worker)
    atomic("xchg", pool.address("open"), 0)
    spins = Var(const(0, I64))
    with loop() as waiting:
        waiting.exit_if(atomic("add", pool.address("busy"), 0) == 0)
        call(WORKER.at(worker).poll, I32, worker)
        spins.value += 1
        with when(spins.value > 10 * _SPINS) as long:
            system.nap(50)
            long.otherwise()
            system.yield_cpu()
    system.set_float_mode(mode)
    call("PyEval_RestoreThread", VOID, pool.python)
    return pool.cancel


class Pool:
    """Threads and their memory. Use one only in work that was given to `employ`."""

    def __init__(self) -> None:
        self.threads = settings.threads()
        self.lock = threading.RLock()
        self.employed = False
        self.arena: Pages | None = None
        self._timeout: float | None = None
        self._poll = poll.compile()
        self._lead = lead.function(keep_gil=True)
        compiler.finish([self._poll])
        self._started = 1
        self._memory: dict[str, list[Pages]] = {}
        self._pages = Pages(4096 + self.threads * _WORKER_STRIDE)
        self._starts = starts = range(4096, self._pages.size, _WORKER_STRIDE)
        self._caller = self._pages.address + starts[0]
        for start in starts:
            self._pages.buffer[start : start + WORKER.size] = WORKER.pack(
                pool=self._pages.address, poll=self._poll.address, is_caller=start == starts[0]
            )
        system.make_semaphore(self._pages.address + _POOL.offsets["alarm"])

    def _start(self) -> None:
        code = serve.compile()
        compiler.finish([code])
        system.keep_forever(code, self)
        with suppress(OSError):  # Fewer threads draw the same picture.
            for start in self._starts[self._started :]:
                self._started += 1
                system.start_thread(code.address, self._pages.address + start)

    def reserve(self, field: str, size: int) -> None:
        """Give each worker at least `size` bytes behind this field of WORKER."""
        if size and (field not in self._memory or self._memory[field][0].size < size):
            self._memory.pop(field, None)
            memory = [Pages(size) for _ in self._starts]
            for start, pages in zip(self._starts, memory, strict=True):
                WORKER.write(self._pages.buffer, field, pages.address, start)
            self._memory[field] = memory

    def trim(self, arena_bytes: int) -> None:
        """Free what only an unusual frame needed."""
        self._memory.pop("arrays", None)
        if self.arena and self.arena.size > arena_bytes:
            self.arena = None

    def total(self, field: str) -> int:
        return sum(WORKER.read(self._pages.buffer, field, start) for start in self._starts)

    def limit(self, timeout: float | None) -> None:
        """Make `run` raise TimeoutError once this many seconds have gone."""
        self._timeout = timeout
        deadline = time.monotonic_ns() + int(timeout * 1e9) if timeout else _NEVER
        _POOL.write(self._pages.buffer, "deadline", deadline)

    def run(self, code: Code, argument: int, count: int) -> None:
        """Call `code(argument, index, worker)` for each index below `count`, on all threads."""
        if count > 1 and self._started < self.threads:
            self._start()
        start = time.perf_counter()
        try:
            outcome = self._lead(self._caller, code.address, argument, count)
        finally:
            seconds[code.name] += time.perf_counter() - start
        if outcome == _TIMED_OUT:
            raise TimeoutError(
                f"rendering took more than {self._timeout:g} s, the limit set by --timeout or "
                "RASTERPIPE_TIMEOUT; a shader may be in an endless loop"
            )


_pools: list[Pool] = []
seconds: defaultdict[str, float] = defaultdict(float)  # Spent in `run`, by kernel.

# A forked child has none of the threads. It needs nothing else of a pool, so forks do not wait.
os.register_at_fork(after_in_child=_pools.clear)


def _take() -> Pool:
    while True:
        for pool in _pools:
            if pool.lock.acquire(blocking=False):
                return pool
        known = _pools[:]
        if known and known[-1].lock.acquire(timeout=_PATIENCE):
            return known[-1]
        pool = Pool()
        if _pools == known:
            _pools.append(pool)


def employ(work: Callable[[Pool], None], timeout: float | None = None) -> None:
    """Give `work` a pool to itself. All code that it runs must be finished."""
    pool = _take()
    try:
        if pool.employed:
            raise RuntimeError("a signal handler cannot render while the frame it interrupted runs")
        try:
            pool.employed = True
            pool.limit(timeout)
            work(pool)
        finally:
            pool.employed = False
    finally:
        pool.lock.release()


def run(code: Code, argument: int, count: int) -> None:
    if code.recipe:
        compiler.finish([code])
    employ(lambda pool: pool.run(code, argument, count))


def trim(arena_bytes: int) -> None:
    for pool in _pools:
        if pool.lock.acquire(blocking=False):
            try:
                if not pool.employed:
                    pool.trim(arena_bytes)
            finally:
                pool.lock.release()


def thread_count() -> int:
    return _pools[0].threads if _pools else settings.threads()


def total(field: str) -> int:
    """Return the sum of a counter of WORKER."""
    return sum(pool.total(field) for pool in _pools)
