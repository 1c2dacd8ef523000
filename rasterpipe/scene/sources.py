"""GLSL text that knows where each of its lines came from, with `#include` resolved."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rasterpipe.errors import InputError, ShaderError
from rasterpipe.files import read_text
from rasterpipe.origins import ORIGINS
from rasterpipe.scene.finding import Finder

MOST_MEGABYTES = 1
MOST_INCLUDE_DEPTH = 64
MOST_INCLUDES = 4096

CHANNEL = re.compile(r'[ \t]*#[ \t]*(iChannel[0-3])[ \t]+"([^"]+)"')  # See `toys`.

_COMMENT = re.compile(r"//(?:\\\n|[^\n])*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_DIRECTIVE = re.compile(r"[ \t]*(#[ \t]*(?:pragma[ \t]+(?=once\b|include\b))?(\w+))")
_INCLUDED_NAME = re.compile(r'[ \t]*(?:"([^"]+)"|<([^>]+)>)')
_GUARD = re.compile(r"\s*#\s*(?:pragma\s+once\b|ifndef\s+(\w+)\s+#\s*define\s+\1\b)")
# Ours is "0:LINE:COLUMN:", and Mesa's is "0:LINE(COLUMN):".
_PLACE = re.compile(r"^0:(\d+)[:(](\d+)\)?:", re.MULTILINE)


class Line(NamedTuple):
    """`problem` is the error to give if the compiler stops here."""

    text: str
    name: str
    number: int
    problem: str = ""
    is_added: bool = False  # By us, on behalf of the line that `name` and `number` give.


def without_comments(text: str) -> str:
    """Blank out comments, and keep every other character in its place."""
    return _COMMENT.sub(lambda comment: re.sub(r"[^\n]", " ", comment[0]), text)


def _is_guarded(text: str) -> bool:
    return _GUARD.match(without_comments(text)) is not None


def directive(code: str) -> str:
    """Return the word of the preprocessor directive on a line, if there is one."""
    found = _DIRECTIVE.match(code)
    return found[2] if found else ""


@dataclass(frozen=True)
class Source:
    """One stage's text, under the name that errors should give it."""

    name: str
    lines: tuple[Line, ...]

    @classmethod
    def of(cls, text: str, name: str) -> "Source":
        numbered = enumerate(text.split("\n"), 1)
        return cls(name, tuple(Line(line, name, number) for number, line in numbered))

    def __hash__(self) -> int:
        return hash(self.text)

    @cached_property
    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    @cached_property
    def code(self) -> str:
        return without_comments(self.text)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(re.findall(r"\w+", self.code))

    @cached_property
    def uniform_words(self) -> frozenset[str]:
        """The words of the uniform declarations, less the members of any struct in them."""
        declarations = re.findall(r"\buniform\b([^;{]*)(?:\{[^{}]*\}([^;{]*))?", self.code)
        return frozenset(re.findall(r"\w+", " ".join(map(" ".join, declarations))))

    @cached_property
    def version(self) -> str | None:
        """What follows `#version`, such as "300 es"."""
        found = re.search(r"#[ \t]*version\b(.*)", self.code)
        return " ".join(found[1].split()) if found else None

    def inserted(self, index: int, lines: Sequence[Line]) -> "Source":
        """Add lines before line `index`, or else after the comment that runs across there."""
        offset = sum(len(line.text) + 1 for line in self.lines[:index])
        for comment in _COMMENT.finditer(self.text):
            if comment.start() < offset <= comment.end() - 1:
                index = self.text.count("\n", 0, comment.end()) + 1
                offset = self.text.find("\n", comment.end()) + 1
        return Source(self.name, (*self.lines[:index], *lines, *self.lines[index:]))

    def for_driver(self) -> str:
        """Keep moderngl from acting on `#include`, and from stripping leading blank lines."""
        text = self.text.replace("#include", "# include")
        text = text if text.partition("\n")[0].strip() else f"//{text}"
        ORIGINS[text.strip()] = self
        return text

    def explain(self, log: str) -> ShaderError:
        """Put the user's files and line numbers into a driver's log."""

        def line(place: re.Match[str]) -> Line:
            return self.lines[min(max(int(place[1]), 1), len(self.lines)) - 1]

        for place in _PLACE.finditer(log):
            if line(place).problem:
                return ShaderError(line(place).problem)
        relabelled = _PLACE.sub(lambda at: f"{line(at).name}:{line(at).number}:{at[2]}:", log)
        return ShaderError(relabelled if _PLACE.match(log) else f"{self.name}: {relabelled}")


def read_glsl(path: Path) -> str:
    # GLSL is ASCII outside comments, so the encoding of a comment need not matter.
    return read_text(path, MOST_MEGABYTES, errors="replace")


class Includer:
    """Joins one stage's files, each of which takes effect once.

    Conditions are left to the compiler. So a file that is included under one is copied in again
    where that branch has ended, behind a guard; and a failure under one becomes an `#error`.
    """

    def __init__(self, origin: Path, folders: Sequence[Path], finder: Finder) -> None:
        self._origin, self._folders, self._finder = origin, folders, finder
        self._lines: list[Line] = []
        self._open: dict[Path, tuple[Path, bool]] = {}  # By real path: as named; is it guarded?
        self._branches: list[set[Path]] = [set()]  # What each open branch has included.
        self._included: set[Path] = set()  # All of those.
        self._guards: dict[Path, str] = {}
        self._size = self._count = 0

    def expand(self, text: str, name: str) -> Source:
        """`text` is that of the origin, or is inline in it."""
        self._open[Path(os.path.realpath(self._origin))] = self._origin, _is_guarded(text)
        self._add(text, name, self._origin.parent)
        return Source(name, tuple(self._lines))

    def _add(self, text: str, name: str, folder: Path) -> None:
        self._size += len(text)
        dropped = ("once", "line", "version") if len(self._open) > 1 else ("once", "line")
        both = zip(text.split("\n"), without_comments(text).split("\n"), strict=True)
        for number, (written, code) in enumerate(both, 1):
            line = Line(written, name, number)
            found = _DIRECTIVE.match(code)
            word = found[2] if found else ""
            if word in ("if", "ifdef", "ifndef"):
                self._branches.append(set())
            elif word in ("else", "elif", "endif") and len(self._branches) > 1:
                self._included -= self._branches[-1]
                self._branches[-1:] = [] if word == "endif" else [set()]
            elif found and word == "include":
                self._lines.append(line._replace(text=written[: found.start(1)]))
                line = line._replace(text=written[self._include(line, found.end(), folder) :])
            elif found and (channel := CHANNEL.match(written)):
                line = line._replace(text=written[channel.end() :])
            elif found and (word in dropped):
                line = line._replace(text=written[: found.start(1)] + written[len(code.rstrip()) :])
            self._lines.append(line)

    def _include(self, line: Line, start: int, folder: Path) -> int:
        """Act on the directive whose operand begins at `start`, and return where it ends."""
        place = f"{line.name}:{line.number}:{line.text.index('#') + 1}: error:"
        operand = _INCLUDED_NAME.match(line.text, start)
        if operand is None:
            raise ShaderError(f'{place} expected #include "FILE" or #include <FILE>')
        self._count += 1
        if self._count > MOST_INCLUDES or len(self._open) > MOST_INCLUDE_DEPTH:
            limits = f"{MOST_INCLUDES} in all, and {MOST_INCLUDE_DEPTH} deep"
            raise ShaderError(f"{place} too many includes: the limit is {limits}")
        name = operand[1] or operand[2]
        try:
            path = self._finder.find_near(name, self._origin, [folder, *self._folders])
            real = Path(os.path.realpath(path))
            if self._is_repeated(real, path):
                return operand.end()
            text = read_glsl(path)
        except InputError as error:
            if len(self._branches) == 1:
                raise ShaderError(f"{place} {error}") from None
            self._lines.append(line._replace(text="#error", problem=f"{place} {error}"))
            return operand.end()
        if self._size + len(text) > 4 * MOST_MEGABYTES * 2**20:
            limit = f"{4 * MOST_MEGABYTES} MiB"
            raise ShaderError(f"{place} the shader and its includes exceed the limit of {limit}")
        guard = self._guards.setdefault(real, f"RASTERPIPE_INCLUDED_{len(self._guards)}")
        self._branches[-1].add(real)
        self._included.add(real)
        self._open[real] = path, _is_guarded(text)
        self._lines += [line._replace(text=f"#{word} {guard}") for word in ("ifndef", "define")]
        self._add(text, str(path), path.parent)
        self._lines += [line._replace(text=end) for end in ("", "#endif")]
        del self._open[real]
        return operand.end()

    def _is_repeated(self, real: Path, path: Path) -> bool:
        if real not in self._open:
            return real in self._included
        if self._open[real][1]:
            return True
        chain = [str(named) for named, _ in self._open.values()][list(self._open).index(real) :]
        raise InputError(f"the includes form a cycle: {' -> '.join([*chain, str(path)])}")
