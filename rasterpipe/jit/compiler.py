"""From LLVM text to callable machine code.

`build` returns at once, and the code is generated in the background. Its address can go into
records straight away, but nothing may call it until `finish` has returned.
"""

from __future__ import annotations

import itertools
import os
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import llvmlite.binding as llvm
from msgspec import Struct, field

from rasterpipe import floats, settings
from rasterpipe.jit import codegen, host
from rasterpipe.jit.cache import Entry
from rasterpipe.jit.stubs import Stub

_MAX_UNFINISHED = 64  # Each holds an LLVM module.
_UNITS_PER_JIT = 32  # A JIT is slow to make, but gives some memory back only when it goes.

LOCK = threading.RLock()  # Held while we use LLVM, and across a fork.

compiled: Counter[str] = Counter()  # How many units this process has compiled, by first export.
_unfinished: dict[Code, tuple[codegen.Job, Entry | None]] = {}
_serials = itertools.count()


def _before_fork() -> None:
    LOCK.acquire()
    codegen.pause()


os.register_at_fork(
    before=_before_fork,
    after_in_parent=LOCK.release,
    after_in_child=LOCK._at_fork_reinit,  # type: ignore[attr-defined]
)


class Source(Struct):
    text: str
    exports: Sequence[str]
    notes: dict[str, Any] = field(default_factory=dict)
    level: int | None = None  # The optimisation level, if this unit needs one of its own.
    top_down: bool = True  # Schedule for latency, rather than for the fewest registers.


@lru_cache(1)
def _jit(generation: int) -> Any:
    """JITLink maps a unit in one piece. The default linker may put its constants out of reach."""
    machine = codegen.new_machine(host.host_target(), 2)
    return llvm.create_lljit_compiler(machine, use_jit_link=True)


class Code:
    """A function in machine code, whose memory goes when this does."""

    def __init__(self, name: str, notes: dict[str, Any], image: bytes | None = None) -> None:
        self.name, self.notes = name, notes
        if image is None:
            self._stub = Stub()
            self.address = self._stub.address
        else:
            self._link(image)

    def complete(self, image: bytes) -> None:
        self._link(image)
        self._stub.point_at(self.address)

    def _link(self, image: bytes) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
        serial = next(_serials)
        jit = _jit(serial // _UNITS_PER_JIT)
        self._library = builder.export_symbol(self.name).link(jit, f"kernel{serial}")
        self._jit = jit
        self.address = self._library[self.name]
        if settings.perf_map():
            sections = llvm.ObjectFileRef.from_data(image).sections()
            size = sum(section.size() for section in sections if section.is_text())
            with open(f"/tmp/perf-{os.getpid()}.map", "a") as file:  # Where `perf` looks.
                file.write(f"{self.address:x} {size:x} {self.name}\n")

    def __del__(self) -> None:
        self._library = None  # It must go before the JIT that holds it.


@cache
def opt_level() -> int:
    return settings.opt_level()


def _start(source: Source, target: host.Target, level: int, form: codegen.Form) -> codegen.Job:
    level = level if source.level is None else source.level
    return codegen.Job(source.text, target, level, source.top_down, form)


def translate(source: Source, target: host.Target, level: int, form: codegen.Form) -> bytes:
    """Return what LLVM makes of a unit, for any CPU, without linking or caching it."""
    with LOCK:
        finish()
        return _start(source, target, level, form).result()


@floats.default_mode()  # Tracing folds constants, and they end up in the cache.
def build(identity: str | None, write: Callable[[], Source]) -> Code:
    """Start compiling what `write` returns, or load what the same identity gave before."""
    target, level = host.host_target(), opt_level()
    entry = None if identity is None else Entry(f"{target} O{level} {identity}")
    if entry and (found := entry.load()):
        with LOCK:
            return Code(*found)
    source = write()
    with LOCK:
        finish(_MAX_UNFINISHED)
        code = Code(source.exports[0], source.notes)
        _unfinished[code] = _start(source, target, level, "obj"), entry
        compiled[code.name] += 1
        return code


def finish(leaving: int = 0) -> None:
    """Wait until all code can be called, other than the latest `leaving` units."""
    while len(_unfinished) > leaving:
        with LOCK:
            for code, (job, entry) in list(_unfinished.items())[:1]:
                image = job.result()
                code.complete(image)
                _unfinished.pop(code, None)
                if entry:
                    entry.store((code.name, code.notes, image))
