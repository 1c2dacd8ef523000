"""One run of a fragment shader, step by step, read from the log that its kernel wrote."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING, Literal

import numpy as np
from msgspec import Struct

from rasterpipe.debugging.sources import Sources
from rasterpipe.debugging.spelling import numbers_of, own_name, pieces, place_name, value_text
from rasterpipe.pipeline.records import LOG_HEADER
from rasterpipe.shader import ir
from rasterpipe.shader.cells import sampler_types
from rasterpipe.shader.probes.base import Subject, subjects
from rasterpipe.shader.probes.trace import HEADER, MOST_INDICES, PAIR, STEP, indices_of, pairs_of
from rasterpipe.shader.types import VOID, Type

if TYPE_CHECKING:
    from rasterpipe.debugging.draws import Draw

_ROOM = 2**22  # Bytes for the inputs, uniforms and outputs: more than the limits of a link allow.


class Named(Struct):
    """`value` is written as in GLSL, and `numbers` has its components."""

    name: str
    value: str
    numbers: list[ir.Scalar]


class Step(Named):
    kind: Literal["assignment", "result", "return", "discard"]
    file: str
    line: int
    text: str


class ShaderRun(Struct):
    """Of a long run, `omitted` steps are left out before `steps[gap]`."""

    inputs: list[Named]
    uniforms: list[Named]
    steps: list[Step]
    outputs: list[Named]
    omitted: int = 0
    gap: int = 0

    def lines(self) -> list[str]:
        lines = [f"in {each.name} = {each.value}" for each in self.inputs]
        lines += [f"uniform {each.name} = {each.value}" for each in self.uniforms]
        lines += _step_lines(self.steps[: self.gap])
        lines += [f"... {self.omitted:,} steps are left out here ..."] * (self.omitted > 0)
        lines += _step_lines(self.steps[self.gap :])
        return lines + [f"out {each.name} = {each.value}" for each in self.outputs]


def _step_lines(steps: list[Step]) -> Iterator[str]:
    for (file, line, text), group in groupby(steps, lambda s: (s.file, s.line, s.text)):
        yield f"{file}:{line}: {text}" if line else f"{file}:"
        for step in group:
            if step.value:
                yield f"    {step.name} = {step.value}"
            elif step.kind == "discard":
                yield "    discarded"


def _named(draw: Draw, type: Type, words: list[int]) -> tuple[str, list[ir.Scalar]]:
    """To a kernel, a sampler is its offset among the uniforms, where its unit is."""
    units = memoryview(draw.uniforms).cast("I")
    pairs = zip(words, sampler_types(type), strict=False)
    numbers = numbers_of(type, [units[word // 4] if sampler else word for word, sampler in pairs])
    return value_text(type, numbers), numbers


class Trace:
    """The log of one run. It keeps `limit` steps: the first half of them, and the last."""

    def __init__(self, limit: int = 1000) -> None:
        self.limit = max(limit, 2)
        self._steps = HEADER.size + _ROOM
        self.array = np.zeros(LOG_HEADER + self._steps + self.limit * STEP.size, np.uint8)
        self.address: int = self.array.ctypes.data
        self._log = self.array[LOG_HEADER:]
        self.reset()

    def reset(self) -> None:
        self.array[: LOG_HEADER + self._steps] = 0
        header = HEADER.pack(head=self.limit // 2, limit=self.limit, steps=self._steps)
        self._log[: HEADER.size] = np.frombuffer(header, np.uint8)

    def read(self, draw: Draw) -> ShaderRun:
        shader = draw.pipeline.program.fragment
        if shader is None:
            return ShaderRun([], [], [], [])
        module = shader.module()
        count, oldest, head = (HEADER.read(self._log, name) for name in ("count", "next", "head"))
        slots = list(range(min(count, self.limit)))
        omitted = count - len(slots)
        if omitted:
            slots = slots[:head] + slots[oldest:] + slots[head:oldest]
        parts, sources = list(subjects(module).items()), Sources(draw.executable, "fragment")
        steps = []
        for slot in slots:
            number, *words = STEP.struct.unpack_from(self._log.data, self._steps + slot * STEP.size)
            subject, function = parts[number]
            steps.append(_step(draw, sources, subject, function, words))
        inputs, uniforms, outputs = (
            list(self._values(draw, module, space)) for space in ("input", "uniform", "output")
        )
        gap = sum(step is not None for step in steps[:head]) if omitted else 0
        return ShaderRun(inputs, uniforms, list(filter(None, steps)), outputs, omitted, gap)

    def _values(self, draw: Draw, module: ir.Module, space: str) -> Iterator[Named]:
        for variable, start in pairs_of(module)[0].items():
            if variable.space == space:
                pairs = self._log[start : start + variable.type.size * PAIR.size].view(np.uint32)
                known, words = pairs[0::2].tolist(), pairs[1::2].tolist()
                for name, type, positions in pieces(own_name(variable), variable.type, known):
                    yield Named(name, *_named(draw, type, [words[each] for each in positions]))


def _step(
    draw: Draw, sources: Sources, subject: Subject, function: ir.Function | None, words: list[int]
) -> Step | None:
    assert not isinstance(subject, ir.Case)
    kind: Literal["assignment", "result", "return", "discard"] = "assignment"
    type: Type = VOID
    match subject:
        case ir.Variable():
            name, type = subject.name, subject.type
        case ir.Expression():
            name = place_name(subject, dict(zip(indices_of(subject), words, strict=False)))
            type = subject.type
        case ir.Call():
            kind, name, type = "result", f"{subject.function.name}()", subject.function.result
        case _:
            name = kind = "return" if isinstance(subject, ir.Return) else "discard"
    value, numbers = _named(draw, type, words[MOST_INDICES:]) if type.size else ("", [])
    at = sources.locate(subject.span, function, name if isinstance(subject, ir.Variable) else "")
    return None if at.is_added else Step(name, value, numbers, kind, at.file, at.line, at.text)
