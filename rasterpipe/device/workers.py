"""The pool of rendering threads: one parallel loop at a time, in which the caller takes part.

Workers run machine code only. Between loops they spin briefly, then sleep.
"""

from __future__ import annotations

import os
import threading
import time
from collections import defaultdict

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
            pool.cancel = _TIMED_OUT
        with when(now > pool.signals_due):
            pool.signals_due = now + _SIGNAL_INTERVAL
            call("PyEval_RestoreThread", VOID, pool.python)
            with when(call("PyErr_CheckSignals", I32) != 0):
                pool.cancel = _INTERRUPTED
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


class _Pool:
    def __init__(self) -> None:
        self.threads = settings.threads()
        self.timeout = settings.timeout()
        self.poll = poll.compile()
        self.lead = lead.function(keep_gil=True)
        self.started = 1
        self.running = False
        self.memory: dict[str, list[Pages]] = {}
        self.pages = Pages(4096 + self.threads * _WORKER_STRIDE)
        self.starts = range(4096, self.pages.size, _WORKER_STRIDE)
        self.caller = self.pages.address + self.starts[0]
        for start in self.starts:
            self.pages.buffer[start : start + WORKER.size] = WORKER.pack(
                pool=self.pages.address, poll=self.poll.address, is_caller=start == self.starts[0]
            )
        _POOL.write(self.pages.buffer, "deadline", 2**63 - 1)
        system.make_semaphore(self.pages.address + _POOL.offsets["alarm"])

    def start(self) -> None:
        code = serve.compile()
        compiler.finish()
        system.keep_forever(code, self)
        for start in self.starts[self.started :]:
            self.started += 1
            system.start_thread(code.address, self.pages.address + start)


# Whoever holds this owns the workers and their memory. A fork waits for it.
LOCK = threading.RLock()
_pool: _Pool | None = None
seconds: defaultdict[str, float] = defaultdict(float)  # Spent in `run`, by kernel.


def _forget_threads() -> None:
    global _pool
    LOCK._at_fork_reinit()  # type: ignore[attr-defined]
    _pool = None


os.register_at_fork(
    before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=_forget_threads
)


def _idle_pool() -> _Pool:
    global _pool
    if _pool is None:
        _pool = _Pool()
    if _pool.running:
        raise RuntimeError("a signal handler cannot render while the frame it interrupted runs")
    return _pool


def reserve(field: str, size: int) -> None:
    """Give each worker at least `size` bytes behind this field of WORKER. Hold LOCK to use them."""
    pool = _idle_pool()
    if size and (field not in pool.memory or pool.memory[field][0].size < size):
        pool.memory[field] = [Pages(size) for _ in pool.starts]
        for start, pages in zip(pool.starts, pool.memory[field], strict=True):
            WORKER.write(pool.pages.buffer, field, pages.address, start)


def thread_count() -> int:
    return _pool.threads if _pool else settings.threads()


def total(field: str) -> int:
    """Return the sum of a counter of WORKER."""
    with LOCK:
        pool = _pool
        return sum(WORKER.read(pool.pages.buffer, field, at) for at in pool.starts) if pool else 0


def run(code: Code, argument: int, count: int) -> None:
    """Call `code(argument, index, worker)` for each index below `count`, on all threads."""
    with LOCK:
        pool = _idle_pool()
        compiler.finish()
        if count > 1 and pool.started < pool.threads:
            pool.start()
        if pool.timeout is not None:
            deadline = time.monotonic_ns() + int(pool.timeout * 1e9)
            _POOL.write(pool.pages.buffer, "deadline", deadline)
        start = time.perf_counter()
        try:
            pool.running = True
            outcome = pool.lead(pool.caller, code.address, argument, count)
        finally:
            pool.running = False
            seconds[code.name] += time.perf_counter() - start
    if outcome == _TIMED_OUT:
        raise TimeoutError(f"rendering took more than RASTERPIPE_TIMEOUT, {pool.timeout:g} s")
