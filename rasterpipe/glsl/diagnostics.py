"""Faults in a user's shaders, and how a log shows them."""

from __future__ import annotations

from collections.abc import Iterable

from rasterpipe.shader.ir import Span

_LONGEST = 800  # A message may quote a token, and a token may be any length.
_EXCERPT = 160  # Minified shaders come as one line; this much of it is shown around the caret.


class CompileError(Exception):
    """A fault at one place in one shader."""

    def __init__(self, span: Span, message: str) -> None:
        super().__init__(message)
        self.span = span
        self.message = message


class LinkError(Exception):
    """A fault in how shaders fit together."""


def unsupported(span: Span, word: str, feature: str) -> CompileError:
    """Valid GLSL that this driver does not implement gets an error that says so."""
    return CompileError(span, f"'{word}' belongs to {feature}, which rasterpipe does not support")


def check_limit(count: int, limit: int, things: str) -> None:
    if count > limit:
        raise LinkError(f"the program needs more than the limit of {limit:,} {things}")


def suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a clause that offers the nearest known name, or nothing."""
    from difflib import get_close_matches

    nearest = get_close_matches(name[:100], list(candidates), n=1, cutoff=0.75)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


class Log:
    """The messages about one shader, each with its source line and a caret."""

    def __init__(self) -> None:
        self.source = ""
        self.text = ""
        # Spans that `#line` renumbered, by identity, each with the line that it is really on.
        self.renumbered: dict[int, tuple[Span, int]] = {}

    def add(self, severity: str, span: Span, message: str) -> None:
        _, number = self.renumbered.get(id(span), (span, span.line))
        line = self.source.split("\n", number)[number - 1]
        start = max(0, span.column - _EXCERPT // 2) if len(line) > _EXCERPT else 0
        indent = "".join(c if c == "\t" else " " for c in line[start : span.column - 1])
        if len(message) > _LONGEST:
            message = f"{message[: _LONGEST // 2]} ... {message[-_LONGEST // 2 :]}"
        self.text += (
            f"{span.source}:{span.line}:{span.column}: {severity}: {message}\n"
            f"{line[start : start + _EXCERPT]}\n{indent}^\n"
        )
