"""LLVM's code generator, run on background threads so that kernels compile side by side.

llvmlite takes one lock around every call, because its users may share a context. Here each module
has a context of its own, and each thread a target machine, so the one slow call goes without it.
At the default level that call is all that the threads do: they would queue for the GIL after any
other.
"""

from __future__ import annotations

import _thread
import ctypes
import math
import sys
import threading
import time
from collections import deque
from functools import cache
from typing import Any, Literal

import llvmlite.binding as llvm
from llvmlite.binding import ffi

from rasterpipe import floats, settings
from rasterpipe.jit import lifetimes, system
from rasterpipe.jit.host import Target

Form = Literal["llvm", "llvm-opt", "bc", "asm", "obj"]
"""LLVM text before and after the optimiser, bitcode after it, assembly, or an object file."""

# How hard the code generator tries at each optimisation level. Its own level 1 saves little time.
_EFFORTS = (0, 2, 2, 3)
FIRST_OPTIMISED = 2

_MAX_THREADS = 8  # One thread traces, and cannot keep more than these busy.
_LONG = 1.0  # Seconds after which a job stops holding others up: it may never be wanted...
_MAX_LONG = 4  # ...for this many at once.
_GLANCE = 0.05  # Seconds between looks for signals, and for jobs that lack a thread.
_STARTUP = 5.0  # Seconds, after which a new thread is taken to have died for lack of memory.
_ROOM, _ROOM_PER_CHARACTER = 32 * 2**20, 100  # Bytes that must be free before LLVM is called.

_queue: deque[Job] = deque()
_running: dict[Job, float] = {}  # When each began. A thread ends when it finds no job to take.
_paused = False
_top_down = False
_handover = threading.Lock()  # Guards these four.
_idle_machines: dict[tuple[Target, int], list[Any]] = {}
_LLVM_LOCK = ffi.lib._lock._lock


def new_machine(target: Target, level: int) -> Any:
    effort = _EFFORTS[level]
    return _architecture(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=effort, reloc="pic", codemodel="small"
    )


@cache
def _architecture(triple: str) -> Any:
    if triple == llvm.get_process_triple():
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
    else:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(triple)


@cache
def _header(target: Target) -> str:
    layout = new_machine(target, 0).target_data
    return f'target triple = "{target.triple}"\ntarget datalayout = "{layout}"\n'


def _can_schedule(target: Target) -> bool:
    """LLVM exits on an option that it does not know, so only known versions are given it."""
    return target.is_x86 and llvm.llvm_version_info[0] in (20, 21, 22)


def _schedule() -> None:
    """Top down, LLVM interleaves a value's registers; by default, on x86, it takes one at a time.

    The option is global: it follows the latest job, and is put back for llvmlite's other users.
    It changes the order of instructions and no result, so code that they compile meanwhile is safe.
    """
    global _top_down
    wanted = any(job.top_down for job in list(_running)[-1:])
    if wanted != _top_down:
        direction = "topdown" if wanted else "bottomup"
        llvm.set_option("rasterpipe", f"-misched-prera-direction={direction}")
        _top_down = wanted


def check_room(characters: int = 0) -> None:
    """LLVM aborts the process if an allocation fails."""
    system.check_room(_ROOM + _ROOM_PER_CHARACTER * characters)


def mend_lock() -> None:
    """Let go of llvmlite's lock, which an interrupt at the wrong moment leaves with this thread."""
    while _LLVM_LOCK._is_owned():
        _LLVM_LOCK.release()


class Job:
    """A module on its way to one of the forms. Other than to `wait`, hold the compiler's lock."""

    def __init__(
        self,
        text: str,
        target: Target,
        level: int,
        top_down: bool,
        form: Form = "obj",
        is_final: bool = False,
    ) -> None:
        self._optimises = level >= FIRST_OPTIMISED and form != "llvm" and not is_final
        self._target, self._level, self._form = target, level, form
        self.top_down = top_down and _can_schedule(target)
        self._size = len(text)
        check_room(self._size)
        self._context = context = llvm.create_context()
        self._module = llvm.parse_assembly(_header(target) + text, context)
        lifetimes.after(self, self._module.close, context.close)
        self._module.verify()
        self.outcome: bytes | BaseException | None = None
        self._unfinished = threading.Lock()  # An interrupt can leave an Event locked for good.
        self._unfinished.acquire()
        _queue.append(self)
        _staff()

    def run(self) -> None:
        outcome: bytes | BaseException
        try:
            check_room(self._size)
            machines = _idle_machines.setdefault((self._target, self._level), [])
            with _handover:
                _schedule()
                machine = machines.pop() if machines else None
            machine = machine or new_machine(self._target, self._level)
            outcome = self._translate(machine)
            machines.append(machine)
        except BaseException as error:
            outcome = error
        with _handover:
            try:
                del _running[self]
                _schedule()
            finally:
                self.outcome = outcome
                self._unfinished.release()

    def _translate(self, machine: Any) -> bytes:
        if self._optimises:
            optimise(machine, self._module, self._level)
        if self._form in ("asm", "obj"):
            return _emit(machine, self._module, self._form == "asm")
        return bytes(
            self._module.as_bitcode() if self._form == "bc" else str(self._module).encode()
        )

    def glance(self) -> None:
        if self._unfinished.acquire(timeout=_GLANCE):
            self._unfinished.release()

    def wait(self) -> None:
        """Wait, in a way that Ctrl-C can interrupt."""
        while self.outcome is None:
            _staff()
            self.glance()

    def result(self) -> bytes:
        self.wait()
        self._module.close()
        self._context.close()
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        assert self.outcome is not None
        return self.outcome


@cache
def _quick(name: str) -> Any:
    """Return a function of llvmlite's library that takes no lock and keeps the GIL."""
    function = getattr(ffi.lib, name)
    prototype = ctypes.PYFUNCTYPE(function.restype, *function.argtypes)
    return ctypes.cast(function._cfn, prototype)


def optimise(machine: Any, module: Any, level: int) -> None:
    with llvm.create_pipeline_tuning_options(speed_level=level) as tuning:
        with llvm.create_pass_builder(machine, tuning) as builder:
            builder.getModulePassManager().run(module, builder)


def _emit(machine: Any, module: Any, as_text: bool) -> bytes:
    message = ctypes.c_char_p()
    unlocked = ffi.lib.LLVMPY_TargetMachineEmitToMemory._cfn
    buffer = unlocked(machine, module, not as_text, ctypes.byref(message))
    if not buffer:
        raise RuntimeError(f"LLVM cannot generate code: {message.value!r}")
    start, size = _quick("LLVMPY_GetBufferStart")(buffer), _quick("LLVMPY_GetBufferSize")(buffer)
    contents = ctypes.string_at(start, size)
    _quick("LLVMPY_DisposeMemoryBuffer")(buffer)
    return contents


@cache
def _thread_limit() -> int:
    return min(settings.threads(), _MAX_THREADS)


def _next_job() -> Job | None:
    if _paused or len(_running) >= _thread_limit() + _MAX_LONG:
        return None
    recent = [job for job, began in _running.items() if time.monotonic() < began + _LONG]
    if len(recent) >= _thread_limit():
        return None
    ready = (job for job in list(_queue) if all(job.top_down == r.top_down for r in recent))
    return next(ready, None)


def _staff() -> None:
    """Start a thread if a job is waiting and a core is free."""
    global _paused
    mend_lock()
    with _handover:
        _paused = False
        if _next_job() is None:
            return
    if sys.is_finalizing() or not _start_thread():
        _serve()


def _start_thread() -> bool:
    """Wait until it runs, even if interrupted.

    That hands it the GIL. And until then Python 3.11 gives it this thread's identity, and so would
    send it an exception that is meant for the caller of a GL function.
    """
    starting = threading.Lock()
    starting.acquire()
    begun: list[bool] = []

    def begin() -> None:
        begun.append(True)
        starting.release()
        _serve()

    try:
        _thread.start_new_thread(begin, ())
        return starting.acquire(timeout=_STARTUP)
    except RuntimeError:  # The process may have no more threads.
        return False
    except BaseException:
        if not begun:
            starting.acquire(timeout=_STARTUP)
        raise


@floats.default_mode()
def _serve() -> None:
    while True:
        with _handover:
            job = _next_job()
            if job is None:
                return
            _running[job] = time.monotonic()
            _queue.remove(job)
        job.run()
        if isinstance(job.outcome, KeyboardInterrupt):  # This is the caller's own thread.
            raise job.outcome


def pause(seconds: float = math.inf) -> bool:
    """Begin no job until one is needed, and return whether those under way ended in time.

    LLVM cannot be stopped half way, and would crash if a fork or an exit took its state from it.
    """
    global _paused
    mend_lock()
    deadline, _paused = time.monotonic() + seconds, True
    while time.monotonic() < deadline:
        if _handover.acquire(timeout=_GLANCE):
            begun, _paused = list(_running), True
            _handover.release()
            if not begun:
                return True
            begun[0].glance()
    return False


def before_fork() -> None:
    """Leave no thread inside LLVM: code is also freed, and numba compiles, under this lock."""
    while not (pause() and _LLVM_LOCK.acquire() and not _running):
        pass


def after_fork(in_child: bool) -> None:
    if in_child:
        _handover._at_fork_reinit()  # type: ignore[attr-defined]
        _LLVM_LOCK._at_fork_reinit()
    mend_lock()
