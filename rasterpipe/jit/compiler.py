"""From LLVM text to callable machine code.

`build` returns at once, and the code is generated in the background. Its address can go into
records straight away, but nothing may call it until `finish` has been given it.
"""

from __future__ import annotations

import atexit
import itertools
import os
import threading
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from typing import Any

import llvmlite.binding as llvm
from msgspec import Struct, field

from rasterpipe import floats, settings
from rasterpipe.jit import codegen, host, lifetimes, system
from rasterpipe.jit.cache import Entry
from rasterpipe.jit.stubs import Stub

_MAX_UNFINISHED = 64  # Each holds an LLVM module.
_UNITS_PER_JIT = 32  # A JIT is slow to make, but gives some memory back only when it goes.
_EXIT_PATIENCE = 0.25  # Seconds. Most units compile in less.

# Held while we read GLSL, trace or use LLVM, and across a fork. Their late imports come under it,
# since a forked child would wait for ever for a module that another thread was importing.
LOCK = threading.RLock()

compiled: Counter[str] = Counter()  # How many units this process has compiled, by first export.
unfinished: set[weakref.ref[Code]] = set()  # All that cannot be called yet.
_jobs: dict[Code, codegen.Job] = {}
_alive: dict[str, weakref.ref[Code]] = {}  # So that threads that miss together share one unit.
_serials = itertools.count()


def _before_fork() -> None:
    LOCK.acquire()
    codegen.before_fork()


def _after_fork(in_child: bool) -> None:
    codegen.after_fork(in_child)
    (LOCK._at_fork_reinit if in_child else LOCK.release)()  # type: ignore[attr-defined]


os.register_at_fork(
    before=_before_fork,
    after_in_parent=lambda: _after_fork(in_child=False),
    after_in_child=lambda: _after_fork(in_child=True),
)


class _Exit:
    """Keeps LLVM's destructors from running under a thread that is still inside it.

    `atexit` drops this once every handler has run, when nothing can want another thread's work.
    """

    armed = False

    def arm(self) -> None:
        self.armed = True

    def __del__(self) -> None:
        if self.armed:
            is_ours = LOCK.acquire(timeout=_EXIT_PATIENCE)
            if not (codegen.pause(_EXIT_PATIENCE) and is_ours):
                system.skip_exit_handlers()


atexit.register(_Exit().arm)


class Source(Struct):
    text: str
    exports: Sequence[str]
    notes: dict[str, Any] = field(default_factory=dict)
    level: int | None = None  # The optimisation level, if this unit needs one of its own.
    top_down: bool = True  # Schedule for latency, rather than for the fewest registers.
    is_final: bool = False  # It has had its passes, and skips the optimiser.


@lru_cache(1)
def _jit(generation: int) -> Any:
    """JITLink maps a unit in one piece. The default linker may put its constants out of reach."""
    machine = codegen.new_machine(host.host_target(), 2)
    return llvm.create_lljit_compiler(machine, use_jit_link=True)


class Code:
    """A function in machine code. Its memory goes when this does, so keep it with its address."""

    def __init__(self, name: str, notes: dict[str, Any], image: bytes | None = None) -> None:
        self.name, self.notes = name, notes
        self.recipe: tuple[Source, Entry | None] | None = None  # Until it is compiled.
        self._is_linked = False
        if image is None:
            self._stub = Stub()
            self.address = self._stub.address
            unfinished.add(weakref.ref(self, unfinished.discard))
        else:
            self._link(image)

    def complete(self, image: bytes) -> None:
        if not self._is_linked:
            self._link(image)
        self._stub.point_at(self.address)
        self.recipe = None
        unfinished.discard(weakref.ref(self))

    def _link(self, image: bytes) -> None:
        codegen.check_room()
        builder = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
        serial = next(_serials)
        jit = _jit(serial // _UNITS_PER_JIT)
        library = builder.export_symbol(self.name).link(jit, f"kernel{serial}")
        lifetimes.after(self, library.close, lambda: jit)  # A JIT must outlast its libraries.
        self.address, self._is_linked = library[self.name], True
        if settings.perf_map():
            with open(f"/tmp/perf-{os.getpid()}.map", "a") as file:  # Where `perf` looks.
                file.write(f"{self.address:x} {code_size(image):x} {self.name}\n")


def code_size(image: bytes) -> int:
    """Return how many bytes of an object file are instructions."""
    sections = llvm.ObjectFileRef.from_data(image).sections()
    return sum(section.size() for section in sections if section.is_text())


@cache
def opt_level() -> int:
    return settings.opt_level()


def _start(source: Source, target: host.Target, level: int, form: codegen.Form) -> codegen.Job:
    level = level if source.level is None else source.level
    return codegen.Job(source.text, target, level, source.top_down, form, source.is_final)


def translate(source: Source, target: host.Target, level: int, form: codegen.Form) -> bytes:
    """Return what LLVM makes of a unit, for any CPU, without linking or caching it."""
    with LOCK:
        return _start(source, target, level, form).result()


@floats.default_mode()  # Tracing folds constants, and they end up in the cache.
def build(identity: str | None, write: Callable[[], Source]) -> Code:
    """Start compiling what `write` returns, or load what the same identity gave before."""
    target, level = host.host_target(), opt_level()
    with LOCK:
        try:
            lifetimes.tidy()
            if identity is None:
                return _begin(write(), None)
            identity = f"{target} O{level} {identity}"
            if (known := _alive.get(identity)) and (code := known()):
                return code
            entry = Entry(identity)
            code = Code(*found) if (found := entry.load()) else _begin(write(), entry)
            _alive[identity] = weakref.ref(code, partial(_alive.pop, identity))
            return code
        finally:
            codegen.mend_lock()


def _begin(source: Source, entry: Entry | None) -> Code:
    finish(list(_jobs)[:-_MAX_UNFINISHED])
    code = Code(source.exports[0], source.notes)
    code.recipe = source, entry
    _job_of(code)
    compiled[code.name] += 1
    return code


def _job_of(code: Code) -> codegen.Job | None:
    """Return the job that a unit waits for, starting one if the last failed."""
    if code.recipe and code not in _jobs:
        _jobs[code] = _start(code.recipe[0], host.host_target(), opt_level(), "obj")
    return _jobs.get(code)


def _collect() -> None:
    """Link all that is ready, and forget the jobs that failed."""
    for code, job in list(_jobs.items()):
        if job.outcome is not None:
            del _jobs[code]
            if code.recipe and isinstance(job.outcome, bytes):
                image, entry = job.result(), code.recipe[1]
                code.complete(image)
                if entry:
                    entry.store((code.name, code.notes, image))


def finish(codes: Iterable[Code] | None = None) -> None:
    """Wait until these can be called, or else all that is under way."""
    for code in list(_jobs) if codes is None else codes:
        is_retry = False  # A job may have failed for a reason that has since gone.
        while code.recipe:
            try:
                with LOCK:
                    job = _job_of(code)
                if job:
                    job.wait()
                with LOCK:
                    _collect()
                    if job and is_retry and code.recipe:
                        job.result()
                is_retry = True
            finally:
                codegen.mend_lock()
