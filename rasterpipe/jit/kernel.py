"""Kernels: Python functions that are traced once for each key, compiled and cached."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from rasterpipe.jit import compiler, graph, host
from rasterpipe.jit.compiler import Code, Source
from rasterpipe.jit.types import F32, F64, I32, I64, PTR, U32, U64, VOID, Type
from rasterpipe.jit.value import Value

VARIANTS_IN_MEMORY = 512  # For each kernel. Whoever holds a `Code` keeps it alive regardless.

_C_TYPES: dict[Type, Any] = {
    VOID: None,
    PTR: ctypes.c_void_p,
    I32: ctypes.c_int32,
    U32: ctypes.c_uint32,
    I64: ctypes.c_int64,
    U64: ctypes.c_uint64,
    F32: ctypes.c_float,
    F64: ctypes.c_double,
}

Generator = Callable[..., Value | None]

_recordings: list[dict[tuple[Kernel, Hashable], None]] = []


class Kernel:
    """A generator, called as `generator(key, *parameters)`.

    The key is all that it may know at compile time. It is hashable, and its `repr` names it in
    the disk cache, so that must be complete and the same in every process: use frozen
    `msgspec.Struct`s of numbers, strings, enums and tuples, and no sets.
    """

    def __init__(self, generator: Generator, parameters: tuple[Type, ...], result: Type) -> None:
        self.generator = generator
        self.parameters = parameters
        self.result = result
        self.compile = lru_cache(VARIANTS_IN_MEMORY)(self._compile)

    def trace(self, key: Hashable, target: host.Target, named: bool = False) -> graph.Trace:
        """Run the generator. If `named`, values keep the names that it offers for them."""
        # Only a cold start needs these.
        from rasterpipe.jit.emit import parameter
        from rasterpipe.jit.flow import leave

        trace = graph.Trace(target)
        trace.parameters = [parameter(type, place) for place, type in enumerate(self.parameters)]
        trace.names = {} if named else None
        token = graph.ACTIVE.set(trace)
        try:
            leave(self.generator(key, *trace.parameters))
        finally:
            graph.ACTIVE.reset(token)
        return trace

    def write(self, trace: graph.Trace, name: str) -> Source:
        """Return a settled trace as the text of a function with this name."""
        from rasterpipe.jit.emit import function_text
        from rasterpipe.jit.passes import is_throughput_bound

        text, declarations = function_text(trace, name, trace.parameters, self.result)
        module = "\n".join([*sorted(declarations), text])
        return Source(module, [name], trace.notes, top_down=not is_throughput_bound(trace))

    def source(self, key: Hashable, target: host.Target) -> Source:
        from rasterpipe.jit.passes import settle

        trace = self.trace(key, target)
        settle(trace)
        return self.write(trace, self.generator.__name__)

    def assembly(self, key: Hashable, target: host.Target) -> str:
        source = self.source(key, target)
        return compiler.translate(source, target, compiler.opt_level(), "asm").decode()

    def _compile(self, key: Hashable = None) -> Code:
        for used in _recordings:
            used[self, key] = None
        module = self.generator.__module__
        # The cache is keyed on this package's source, so it cannot vouch for other generators.
        ours = module.startswith("rasterpipe.")
        identity = f"{module}.{self.generator.__qualname__} {key!r}" if ours else None
        return compiler.build(identity, lambda: self.source(key, host.host_target()))

    def function(self, key: Hashable = None, keep_gil: bool = False) -> Callable[..., Any]:
        """Return the kernel as something that Python can call directly, on the calling thread."""
        prototype = ctypes.PYFUNCTYPE if keep_gil else ctypes.CFUNCTYPE
        types = [_C_TYPES[type] for type in (self.result, *self.parameters)]
        code = self.compile(key)
        compiler.finish([code])
        function = prototype(*types)(code.address)
        function.code = code  # type: ignore[attr-defined]
        return function


def kernel(*parameters: Type, result: Type = VOID) -> Callable[[Generator], Kernel]:
    return lambda generator: Kernel(generator, parameters, result)


@contextmanager
def recording() -> Iterator[Iterable[tuple[Kernel, Hashable]]]:
    """Collect the kernels that this process comes to need, compiled or cached, with their keys."""
    _recordings.append({})
    try:
        yield _recordings[-1]
    finally:
        _recordings.pop()
