"""Checking every draw for what makes a shader differ between GPUs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import Struct

from rasterpipe.debugging.messages import describe
from rasterpipe.debugging.session import Observer
from rasterpipe.debugging.sources import Sources
from rasterpipe.device.texture import missing_texture
from rasterpipe.pipeline.records import SHADER_STAGES
from rasterpipe.shader import ir
from rasterpipe.shader.ir import NOWHERE
from rasterpipe.shader.probes.base import subjects
from rasterpipe.shader.probes.faults import HEADER, TALLY, Fault, sites_of

if TYPE_CHECKING:
    from rasterpipe.debugging.draws import Draw
    from rasterpipe.shader.program import Shader

_RUNS = {"vertex": "vertices", "geometry": "primitives", "fragment": "fragments"}


class Finding(Struct):
    """One fault at one place. `count` is how many runs of the shader met it, in all draws.

    The example is the first in the first such draw: a `pixel`, counted from the top left of that
    draw's target, or else a `vertex` with its `instance`, or a `primitive`.
    """

    kind: Fault
    stage: ir.Stage
    file: str
    line: int
    column: int
    text: str
    message: str
    count: int
    draw: int
    draw_name: str
    pixel: tuple[int, int] | None = None
    vertex: int | None = None
    instance: int | None = None
    primitive: int | None = None

    def __str__(self) -> str:
        if self.pixel:
            one, example = "fragment", f"pixel {self.pixel[0]},{self.pixel[1]}"
        elif self.vertex is not None:
            one = "vertex"
            example = f"vertex {self.vertex}" + f" of instance {self.instance}" * bool(
                self.instance
            )
        else:
            one, example = "primitive", f"primitive {self.primitive}"
        runs = f"1 {one}," if self.count == 1 else f"{self.count:,} {_RUNS[self.stage]}, first"
        draw = f"draw {self.draw}" + f" ({self.draw_name})" * bool(self.draw_name)
        place = f"{self.file}:{self.line}:{self.column}" if self.line else self.file
        lines = [f"{place}: {self.message}", self.text, f"{runs} at {example} in {draw}"]
        return "\n    ".join(filter(None, lines))


class _Stage:
    """The sites of one shader, which many programs may share."""

    def __init__(self, shader: Shader) -> None:
        self.module = shader.module()
        self.functions, self.sites = subjects(self.module), sites_of(self.module)


_stage = lru_cache(64)(_Stage)
_logs: WeakKeyDictionary[Draw, np.ndarray] = WeakKeyDictionary()  # Nested checkers share them.


class Checker(Observer):
    def __init__(self) -> None:
        self._found: dict[object, Finding] = {}

    @property
    def findings(self) -> list[Finding]:
        """In the order of the draws, of their stages, and of the source."""
        return list(self._found.values())

    def before(self, draw: Draw) -> None:
        if draw in _logs:
            return
        starts, size = {}, -(-(HEADER.size + len(draw.uniforms)) // 8) * 8
        for stage in _stages(draw):
            starts[stage.module.stage] = size
            size += len(stage.sites) * TALLY.size
        log = _logs[draw] = np.zeros(size, np.uint8)
        log[: HEADER.size] = np.frombuffer(HEADER.pack(**starts), np.uint8)
        for slot, texture in draw.resources.textures.items():
            log[HEADER.size + slot] = texture is missing_texture()
        draw.probe, draw.log = "check", log.ctypes.data

    def after(self, draw: Draw) -> None:
        log = _logs[draw]
        for stage in _stages(draw):
            start = HEADER.read(log, stage.module.stage)
            counts = log[start : start + len(stage.sites) * TALLY.size].view(np.int64)
            found = [
                self._finding(draw, stage, site, log[start + site * TALLY.size :])
                for site in np.flatnonzero(counts[:: TALLY.size // 8]).tolist()
            ]
            for site, finding in sorted(found, key=lambda pair: _place(pair[1])):
                first = self._found.setdefault((*_place(finding), site), finding)
                if first is not finding:
                    first.count += finding.count

    def _finding(
        self, draw: Draw, stage: _Stage, site: int, tally: np.ndarray
    ) -> tuple[object, Finding]:
        """Also return what tells it from others at its place, as a macro may put many there."""
        count, _, major, minor, *details = TALLY.struct.unpack_from(tally.data)
        (subject, fault), name = stage.sites[site], stage.module.stage
        assert not isinstance(subject, ir.Case)
        span, function, word = subject.span, stage.functions[subject], ""
        if isinstance(subject, ir.Variable):
            word = subject.name
            if span == NOWHERE:
                span, function = stage.module.main.span, stage.module.main
        at = Sources(draw.executable, name).locate(span, function, word)
        message = describe(draw, stage.module, subject, fault, details)
        place = at.file, at.line, at.column, at.text
        finding = Finding(fault, name, *place, message, count, draw.number, draw.name)
        if name == "fragment":
            finding.pixel = minor, draw.target.height - 1 - major
        elif name == "vertex":
            finding.vertex, finding.instance = minor, major
        else:
            finding.primitive = minor
        return (name, getattr(subject, "name", "")), finding


def _place(finding: Finding) -> tuple[str, int, int, str, str]:
    return finding.file, finding.line, finding.column, finding.text, finding.kind


def _stages(draw: Draw) -> Iterator[_Stage]:
    for name in SHADER_STAGES:
        if shader := getattr(draw.pipeline.program, name):
            yield _stage(shader)
