"""Source text as lines of tokens."""

from __future__ import annotations

import re
from collections.abc import Iterator

from msgspec import Struct

from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.shader.ir import Span

# Token kinds. The first six are the groups of `_TOKEN`.
NAME, NEWLINE, NUMBER, COMMENT, SYMBOL, STRAY = range(1, 7)
SPENT_NAME = 7  # A macro's name inside its own expansion, which never expands again.
END = 8

_TOKEN = re.compile(
    r"""[ \t\v\f]*+(?:
        ([A-Za-z_]\w*)
      | (\n)
      | (0[xX]\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*)
      | (//.*|/\*(?s:.*?)(?:\*/|\Z))
      | (<<=?|>>=?|\+\+|--|&&|\|\||\^\^|\#\#|[-+*/%<>=!&|^]=?|[][(){}.,;:?~\#])
      | (.)
    )""",
    re.VERBOSE | re.ASCII,
)


class Token(Struct, gc=False):
    kind: int
    text: str
    span: Span

    def touches(self, following: Token) -> bool:
        """Return whether no white space lies between this token and the next."""
        return following.span.column == self.span.column + len(self.text)


def normalise(source: str) -> str:
    """Drop byte order marks, unify line ends and join continued lines, keeping line numbers."""
    source = source.replace("\ufeff", "").replace("\r\n", "\n").replace("\r", "\n") + "\n"
    if "\\\n" not in source:
        return source
    lines: list[str] = []
    pieces: list[str] = []
    for line in source.split("\n"):
        pieces.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            lines.append("".join(pieces) + "\n" * len(pieces))
            pieces.clear()
    return "".join(lines)


def token_lines(text: str) -> Iterator[tuple[list[Token], int]]:
    """Yield the tokens of each line that has any, and the number of the line after it."""
    tokens: list[Token] = []
    line, line_start = 1, -1
    for match in _TOKEN.finditer(text):
        kind = match.lastindex or STRAY
        if kind == NEWLINE:
            line, line_start = line + 1, match.end() - 1
            if tokens:
                yield tokens, line
                tokens = []
            continue
        word, start = match[kind], match.start(kind)
        if kind != COMMENT:
            tokens.append(Token(kind, word, Span(0, line, start - line_start)))
        elif word[1] == "*":
            if not word.endswith("*/", 2):
                raise CompileError(Span(0, line, start - line_start), "this comment never ends")
            if "\n" in word:
                line, line_start = line + word.count("\n"), start + word.rindex("\n")


_INTEGER = re.compile(r"(?:0[xX]([0-9a-fA-F]+)|(0[0-7]*)|([1-9][0-9]*))[uU]?")


def integer_value(token: Token) -> int | None:
    """Return the value of a decimal, octal or hexadecimal literal, or None if it is not one."""
    match = _INTEGER.fullmatch(token.text)
    if match is None or match.lastindex is None:
        return None
    if len(token.text) > 100:
        raise CompileError(token.span, "this number has too many digits")
    return int(match[match.lastindex], (16, 8, 10)[match.lastindex - 1])
