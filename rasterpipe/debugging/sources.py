"""From the spans in a linked stage back to the files and lines that its author wrote."""

from __future__ import annotations

from functools import lru_cache

from msgspec import Struct

from rasterpipe.gl.executable import Executable, Variant
from rasterpipe.glsl import Profile, syntax
from rasterpipe.glsl.diagnostics import Log
from rasterpipe.glsl.parse import parse
from rasterpipe.glsl.preprocess import preprocess
from rasterpipe.jit import compiler
from rasterpipe.origins import ORIGINS
from rasterpipe.shader import ir
from rasterpipe.shader.ir import NOWHERE

_LONGEST_TEXT = 160  # Minified shaders come as one line; this much of it is kept.


class Location(Struct, frozen=True):
    """Line 0 stands for code that the driver wrote, for the fixed functions."""

    file: str
    line: int = 0
    column: int = 0
    text: str = ""
    is_added: bool = False  # The text is not in that file: it is a wrapper of ours.


class _Text:
    """One shader. `#line` can give several of its tokens the same span."""

    def __init__(self, stage: ir.Stage, source: str, profile: Profile) -> None:
        self.log, self.stripped = Log(), source.strip()
        with compiler.LOCK:
            text = preprocess(stage, source, self.log, profile)
            declarations = parse(text.tokens, text.dialect)
        self.tokens, self.lines = text.tokens, self.log.source.split("\n")
        self.positions: dict[ir.Span, list[int]] = {}
        for position, token in enumerate(self.tokens):
            self.positions.setdefault(token.span, []).append(position)
        self.functions = {
            (node.name, node.span): self._position_of(node.span)
            for node in declarations
            if isinstance(node, syntax.Function) and node.body is not None
        }

    def _position_of(self, span: ir.Span) -> int:
        return next(each for each in self.positions[span] if self.tokens[each].span is span)

    def find(
        self, span: ir.Span, function: ir.Function | None, name: str, label: str
    ) -> Location | None:
        """`label` stands for the file, if the text came from none that we know."""
        start = self.functions.get((function.name, function.span)) if function else 0
        if start is None:
            return None
        tokens = [self.tokens[each] for each in self.positions.get(span, ()) if each >= start]
        token = next((each for each in tokens if name in ("", each.text)), None)
        if token is None:
            return None
        _, number = self.log.renumbered.get(id(token.span), (span, span.line))
        line = self.lines[number - 1]
        first = max(0, span.column - _LONGEST_TEXT // 2) if len(line) > _LONGEST_TEXT else 0
        text = line[first : first + _LONGEST_TEXT].strip()
        if origin := ORIGINS.get(self.stripped):
            written = origin.lines[number - 1]
            return Location(written.name, written.number, span.column, text, written.is_added)
        file = f"{label}, source {span.source}" if span.source else label
        return Location(file, span.line, span.column, text)


_text = lru_cache(16)(_Text)


class Sources:
    """The shaders of one stage. Programs share kernels, so only a program can tell its files."""

    def __init__(self, executable: Executable, stage: ir.Stage) -> None:
        own = executable.original if isinstance(executable, Variant) else executable
        self.shaders = [shader for shader in own.request.shaders if shader.stage == stage]
        self.name = f"{stage} shader"

    def locate(self, span: ir.Span, function: ir.Function | None, name: str = "") -> Location:
        """Spans do not say which shader they are from: that defines `function`, or has `name`."""
        for wanted in (name, "") if span != NOWHERE else ():
            for number, shader in enumerate(self.shaders, 1):
                label = self.name + f" {number}" * (len(self.shaders) > 1)
                text = _text(shader.stage, shader.source, shader.profile)
                if found := text.find(span, function, wanted, label):
                    return found
        return Location(f"the fixed-function {self.name}")
