"""LLVM's code generator, run on background threads so that kernels compile side by side.

llvmlite takes one lock around every call, because its users may share a context. Here each module
has a context of its own, and each thread a target machine, so the one slow call goes without it.
At the default level that call is all that the threads do: they would queue for the GIL after any
other.
"""

from __future__ import annotations

import atexit
import ctypes
import os
import threading
from collections import deque
from functools import cache
from typing import Any, Literal

import llvmlite.binding as llvm
from llvmlite.binding import ffi

from rasterpipe import floats, settings
from rasterpipe.jit.host import Target

Form = Literal["llvm", "llvm-opt", "bc", "asm", "obj"]
"""LLVM text before and after the optimiser, bitcode after it, assembly, or an object file."""

# How hard the code generator tries at each optimisation level. Its own level 1 saves little time.
_EFFORTS = (0, 2, 2, 3)
_FIRST_OPTIMISED = 2

_MAX_THREADS = 8  # One thread traces, and cannot keep more than these busy.

_queue: deque[Job] = deque()
_threads: set[threading.Thread] = set()  # They end when the queue is empty.
_running: set[Job] = set()
_paused = False
_handover = threading.Lock()  # Guards these four.
_idle_machines: dict[tuple[Target, int], list[Any]] = {}
_open_jobs: set[Job] = set()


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


def _schedule(top_down: bool) -> None:
    """Top down, LLVM interleaves a value's registers; by default, on x86, it takes one at a time.

    The option is global: jobs that run together share it, and it is put back for llvmlite's
    other users.
    """
    direction = "topdown" if top_down else "bottomup"
    llvm.set_option("rasterpipe", f"-misched-prera-direction={direction}")


class Job:
    """A module on its way to one of the forms. Use jobs under the compiler's lock."""

    def __init__(
        self, text: str, target: Target, level: int, top_down: bool, form: Form = "obj"
    ) -> None:
        self._target, self._level, self._form = target, level, form
        self.top_down = top_down and _can_schedule(target)
        self._context = llvm.create_context()
        self._module = llvm.parse_assembly(_header(target) + text, self._context)
        self._module.verify()
        self.done = threading.Event()
        self._outcome: bytes | Exception = b""
        with _handover:
            _queue.append(self)
            _open_jobs.add(self)
        _staff()

    def run(self) -> None:
        try:
            machines = _idle_machines.setdefault((self._target, self._level), [])
            with _handover:
                machine = machines.pop() if machines else None
            machine = machine or new_machine(self._target, self._level)
            self._outcome = self._translate(machine)
            machines.append(machine)
        except Exception as error:
            self._outcome = error
        finally:
            with _handover:
                _running.remove(self)
                if self.top_down and not _running:
                    _schedule(top_down=False)
            self.done.set()

    def _translate(self, machine: Any) -> bytes:
        if self._level >= _FIRST_OPTIMISED and self._form != "llvm":
            _optimise(machine, self._module, self._level)
        if self._form in ("asm", "obj"):
            return _emit(machine, self._module, self._form == "asm")
        return bytes(
            self._module.as_bitcode() if self._form == "bc" else str(self._module).encode()
        )

    def result(self) -> bytes:
        """Wait, in a way that Ctrl-C can interrupt."""
        _staff()
        if not self.done.is_set():  # In a forked child, the event's own lock may be taken.
            self.done.wait()
        if self in _open_jobs:
            _open_jobs.remove(self)
            self._module.close()
            self._context.close()
        if isinstance(self._outcome, Exception):
            raise self._outcome
        return self._outcome


@cache
def _quick(name: str) -> Any:
    """Return a function of llvmlite's library that takes no lock and keeps the GIL."""
    function = getattr(ffi.lib, name)
    prototype = ctypes.PYFUNCTYPE(function.restype, *function.argtypes)
    return ctypes.cast(function._cfn, prototype)


def _optimise(machine: Any, module: Any, level: int) -> None:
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


def _staff() -> None:
    """Start a thread if jobs are waiting and a core is free."""
    global _paused
    _paused = False
    if _queue and len(_threads) < _thread_limit():
        try:
            threading.Thread(target=_serve, name="rasterpipe compiler", daemon=True).start()
        except RuntimeError:  # The interpreter is shutting down, or may have no more threads.
            _serve()


@floats.default_mode()
def _serve() -> None:
    me = threading.current_thread()
    while True:
        with _handover:
            ready = [job for job in _queue if all(job.top_down == r.top_down for r in _running)]
            if _paused or not ready:
                _threads.discard(me)
                return
            job = ready[0]
            _threads.add(me)
            _queue.remove(job)
            if job.top_down and not _running:
                _schedule(top_down=True)
            _running.add(job)
        job.run()


@atexit.register
def pause() -> None:
    """Begin no job until one is needed, and let those under way end.

    LLVM cannot be stopped half way, and would crash if a fork or an exit took its state from it.
    """
    global _paused
    with _handover:
        _paused = True
        begun = _open_jobs.difference(_queue)
    for job in begun:
        job.done.wait()


def _forget_threads() -> None:
    _handover._at_fork_reinit()  # type: ignore[attr-defined]
    _threads.clear()


os.register_at_fork(after_in_child=_forget_threads)
