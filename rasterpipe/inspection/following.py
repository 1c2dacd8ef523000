"""One kernel on its way through the passes, and what comes out for several."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from rasterpipe import floats
from rasterpipe.errors import InputError
from rasterpipe.inspection.catalogue import Entry
from rasterpipe.inspection.kernels import Used
from rasterpipe.jit import compiler, modules
from rasterpipe.jit import printer as graph_printer
from rasterpipe.jit.codegen import Form
from rasterpipe.jit.compiler import Source
from rasterpipe.jit.host import Target
from rasterpipe.shader import analysis, ir, printer
from rasterpipe.shader.program import Shader


class Recipe(Struct, frozen=True):
    target: Target
    level: int
    passes: Sequence[Entry]


class Snapshot(Struct, frozen=True):
    """The code after one step. Ask for its text before the next: a graph changes in place."""

    layer: str
    name: str
    seconds: float | None
    counts: Counter[str]
    text: Callable[[], str]


def _ir_snapshot(name: str, seconds: float | None, shader: Shader) -> Snapshot:
    module = shader.module()
    counts = Counter(
        node.name if isinstance(node, ir.Op) else type(node).__name__
        for node in analysis.walk(module)
    )
    return Snapshot("ir", name, seconds, counts, partial(printer.show, module))


def _llvm_snapshot(name: str, seconds: float, text: str) -> Snapshot:
    return Snapshot("llvm", name, seconds, modules.census(text), lambda: text)


class Journey:
    """A kernel compiled step by step, under the name `symbol`. `watch` sees each step."""

    def __init__(
        self, used: Used, recipe: Recipe, symbol: str, watch: Callable[[Snapshot], None] | None
    ) -> None:
        self.used, self.recipe, self._symbol, self._watch = used, recipe, symbol, watch
        if watch and used.shader:
            for snapshot in self._ir_steps(used.shader):
                watch(snapshot)

    @staticmethod
    def _ir_steps(shader: Shader) -> Iterator[Snapshot]:
        """These have run already, when the program was linked."""
        linked, *later = [*(step.before for step in shader.steps), shader]
        yield _ir_snapshot("link", None, linked)
        for step, after in zip(shader.steps, later, strict=True):
            yield _ir_snapshot(step.name, step.seconds, after)

    @cached_property
    def emitted(self) -> Source:
        """The module before any of LLVM's passes."""
        with compiler.LOCK, floats.default_mode():
            return self._emit()

    def _emit(self) -> Source:
        kernel, start = self.used.kernel, time.perf_counter()
        trace = kernel.trace(self.used.key, self.recipe.target, named=True)

        def report(name: str) -> None:
            if self._watch:
                seconds, text = time.perf_counter() - start, partial(graph_printer.show, trace)
                self._watch(Snapshot("graph", name, seconds, graph_printer.census(trace), text))

        report("trace")
        for entry in self.recipe.passes:
            if entry.layer == "graph" and entry.function:
                start = time.perf_counter()
                entry.function(trace)
                report(entry.name)
        start = time.perf_counter()
        source = kernel.write(trace, self._symbol)
        text = compiler.translate(source, self.recipe.target, 0, "llvm").decode()
        if self._watch:
            self._watch(_llvm_snapshot("emit", time.perf_counter() - start, text))
        return replace(source, text=text, is_final=True)

    @cached_property
    def optimised(self) -> Source:
        text = self.emitted.text
        for entry in self.recipe.passes:
            if entry.layer == "llvm":
                text, seconds = modules.run_pass(entry.name, text, self.recipe.target)
                if self._watch:
                    self._watch(_llvm_snapshot(entry.name, seconds, text))
        return replace(self.emitted, text=text)

    @cached_property
    def assembly(self) -> str:
        source, start = self.optimised, time.perf_counter()
        text = _translate(source, self.recipe, "asm").decode()
        if self._watch:
            seconds, counts = time.perf_counter() - start, modules.machine_census(text)
            self._watch(Snapshot("machine", "generate", seconds, counts, lambda: text))
        return text

    def size(self) -> int:
        """Return the bytes of its instructions."""
        return compiler.code_size(_translate(self.optimised, self.recipe, "obj"))


def _translate(source: Source, recipe: Recipe, form: Form) -> bytes:
    return compiler.translate(source, recipe.target, recipe.level, form)


def shader_text(shaders: Sequence[Shader]) -> bytes:
    """Return the IR of each shader, once however many kernels have it."""
    if not shaders:
        raise InputError("only vertex, geometry and fragment kernels have shader IR")
    return "\n".join(
        f"// shader {shader.digest[:8]}\n{printer.show(shader.module())}"
        for shader in dict.fromkeys(shaders)
    ).encode()


def output(journeys: Sequence[Journey], form: Form) -> bytes:
    """Return the kernels as one module. Assembly is each kernel's own, one after another."""
    if form == "asm":
        mark = "#" if journeys[0].recipe.target.is_x86 else "//"
        return "\n".join(f"{mark} {each.used}\n{each.assembly}" for each in journeys).encode()
    sources = [each.emitted if form == "llvm" else each.optimised for each in journeys]
    whole = replace(sources[0], text=modules.joined([source.text for source in sources]))
    return _translate(whole, journeys[0].recipe, form)
