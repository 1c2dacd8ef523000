"""From LLVM text to callable machine code."""

from __future__ import annotations

import os
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import llvmlite.binding as llvm
from msgspec import Struct, field

from rasterpipe import settings
from rasterpipe.jit import host
from rasterpipe.jit.cache import remember

# Held while LLVM works for us, and across a fork: a child could never take LLVM's own lock.
LOCK = threading.RLock()
os.register_at_fork(
    before=LOCK.acquire,
    after_in_parent=LOCK.release,
    after_in_child=LOCK._at_fork_reinit,  # type: ignore[attr-defined]
)

compiled: Counter[str] = Counter()  # How many units this process has compiled, by first export.


class Source(Struct):
    text: str
    exports: Sequence[str]
    notes: dict[str, Any] = field(default_factory=dict)
    level: int = 2  # How hard the code generator tries, from 0 to 3.


class Code:
    """Linked machine code. It has a JIT of its own, so its memory goes when it does."""

    def __init__(self, image: bytes, exports: Sequence[str], notes: dict[str, Any]) -> None:
        builder = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
        for name in exports:
            builder.export_symbol(name)
        with LOCK:
            self._jit = llvm.create_lljit_compiler(_machine(host.host_target(), 2))
            self._library = builder.link(self._jit, "kernel")
        self.addresses: dict[str, int] = {name: self._library[name] for name in exports}
        self.address = self.addresses[exports[0]]
        self.notes = notes
        if settings.perf_map():
            sections = llvm.ObjectFileRef.from_data(image).sections()
            size = sum(section.size() for section in sections if section.is_text())
            with open(f"/tmp/perf-{os.getpid()}.map", "a") as file:  # Where `perf` looks.
                file.write(f"{self.address:x} {size:x} {exports[0]}\n")

    def __del__(self) -> None:
        self._library = None  # It must go before the JIT that holds it.


@cache
def _machine(target: host.Target, level: int) -> Any:
    if target.triple == llvm.get_process_triple():
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        llvm.initialize_native_asmparser()
    else:
        llvm.initialize_all_targets()
        llvm.initialize_all_asmprinters()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        cpu=target.cpu, features=target.features, opt=level, reloc="pic", codemodel="small"
    )


@contextmanager
def _scheduling_for_latency(target: host.Target) -> Iterator[None]:
    """Have LLVM interleave a value's registers; by default, on x86, it finishes one at a time.

    The option is global, so it is put back for other users of llvmlite. LLVM exits on one that
    it does not know, so it is set only for the versions known to have it.
    """
    applies = target.is_x86 and llvm.llvm_version_info[0] in (20, 21, 22)
    try:
        if applies:
            llvm.set_option("rasterpipe", "-misched-prera-direction=topdown")
        yield
    finally:
        if applies:
            llvm.set_option("rasterpipe", "-misched-prera-direction=bottomup")


def _generate(source: Source, target: host.Target, method: str) -> Any:
    with LOCK, _scheduling_for_latency(target), llvm.create_context() as context:
        machine = _machine(target, source.level)
        header = f'target triple = "{target.triple}"\ntarget datalayout = "{machine.target_data}"\n'
        with llvm.parse_assembly(header + source.text, context) as module:
            module.verify()
            return getattr(machine, method)(module)


def assembly(source: Source, target: host.Target) -> str:
    return str(_generate(source, target, "emit_assembly"))


def build(identity: str | None, write: Callable[[], Source]) -> Code:
    """Compile what `write` returns for this CPU, or load what the same identity gave before."""
    target = host.host_target()

    def compile() -> tuple[bytes, Sequence[str], dict[str, Any]]:
        source = write()
        compiled[source.exports[0]] += 1
        return _generate(source, target, "emit_object"), source.exports, source.notes

    return Code(*(compile() if identity is None else remember(f"{target} {identity}", compile)))
