"""Directives: from source text to the tokens that the parser reads, and their dialect."""

from __future__ import annotations

from msgspec import Struct, structs

from rasterpipe import limits
from rasterpipe.glsl.conditions import Evaluator
from rasterpipe.glsl.diagnostics import CompileError, Log, suggestion
from rasterpipe.glsl.dialect import DESKTOP_VERSIONS, ES_VERSIONS, Dialect
from rasterpipe.glsl.macros import Macros
from rasterpipe.glsl.reflection import Profile
from rasterpipe.glsl.tokens import END, NAME, Token, integer_value, normalise, token_lines
from rasterpipe.shader.ir import NOWHERE, Span, Stage

_CONDITIONALS = ("if", "ifdef", "ifndef", "elif", "else", "endif")
_DIRECTIVES = (*_CONDITIONALS, "define", "undef", "error", "extension", "line", "pragma", "version")


class Preprocessed(Struct):
    tokens: list[Token]  # The last is an END.
    dialect: Dialect
    all_invariant: bool


class _Branch(Struct):
    """An open `#if`."""

    span: Span
    live: bool
    decided: bool  # No later alternative can be taken.
    in_else: bool = False


def preprocess(stage: Stage, source: str, log: Log, profile: Profile = "core") -> Preprocessed:
    if len(source) > limits.MAX_SOURCE_CHARACTERS:
        message = f"the shader exceeds the limit of {limits.MAX_SOURCE_CHARACTERS:,} characters"
        raise CompileError(NOWHERE, message)
    log.source = normalise(source)
    return _Preprocessor(stage, log, profile).run()


class _Preprocessor:
    def __init__(self, stage: Stage, log: Log, profile: Profile) -> None:
        self.stage = stage
        self.log = log
        self.dialect = Dialect(
            in_compatibility_context=profile != "core", is_core=profile == "core"
        )
        self.macros = Macros()
        self.branches: list[_Branch] = []
        self.output: list[Token] = []
        self.unexpanded: list[Token] = []  # Text waits here until the set of macros changes.
        self.renumbering = (0, 0)  # From `#line`: the source number, and what to add to lines.
        self.all_invariant = False

    def run(self) -> Preprocessed:
        last = NOWHERE
        for count, (tokens, next_line) in enumerate(token_lines(self.log.source)):
            if self.renumbering != (0, 0):
                self.renumber(tokens)
            last = tokens[-1].span
            self.macros.spend(len(tokens), last)
            if count == 0:
                declared = [token.text for token in tokens[:2]] == ["#", "version"]
                if declared:
                    self.dialect = _version(
                        tokens[1], tokens[2:], self.dialect.in_compatibility_context
                    )
                self.predefine()
                if declared:
                    continue
            if tokens[0].text != "#":
                if self.live:
                    self.unexpanded += tokens
            elif len(tokens) > 1 and tokens[1].text in _CONDITIONALS:
                self.conditional(tokens[1], tokens[2:])
            elif len(tokens) > 1 and self.live:
                self.directive(tokens[1], tokens[2:], next_line)
        if self.branches:
            raise CompileError(self.branches[-1].span, "this conditional lacks its '#endif'")
        self.flush()
        self.output.append(Token(END, "", self.output[-1].span if self.output else last))
        return Preprocessed(self.output, self.dialect, self.all_invariant)

    @property
    def live(self) -> bool:
        return not self.branches or self.branches[-1].live

    def flush(self) -> None:
        self.output += self.macros.expand(self.unexpanded)
        self.unexpanded = []

    def renumber(self, tokens: list[Token]) -> None:
        source, shift = self.renumbering
        for token in tokens:
            line = token.span.line
            token.span = Span(source, line + shift, token.span.column)
            self.log.renumbered[id(token.span)] = token.span, line

    def predefine(self) -> None:
        dialect = self.dialect
        self.macros.predefine("__VERSION__", dialect.version)
        flags = {
            "GL_ES": dialect.es,
            "GL_core_profile": dialect.since(150),
            "GL_compatibility_profile": dialect.since(150) and not dialect.is_core,
            "GL_FRAGMENT_PRECISION_HIGH": dialect.since(130, 100),
        }
        for name in (*dialect.offered, *(name for name, is_set in flags.items() if is_set)):
            self.macros.predefine(name, 1)

    def conditional(self, directive: Token, rest: list[Token]) -> None:
        word = directive.text
        if word.startswith("if"):
            taken = self.live and self.holds(directive, rest)
            self.branches.append(_Branch(directive.span, taken, taken or not self.live))
            return
        if not self.branches:
            raise CompileError(directive.span, f"'#{word}' has no '#if' before it")
        branch = self.branches[-1]
        if word != "elif":
            _no_more(directive, rest)
        if word == "endif":
            self.branches.pop()
            return
        if branch.in_else:
            raise CompileError(directive.span, f"'#{word}' cannot follow '#else'")
        branch.in_else = word == "else"
        branch.live = not branch.decided and (branch.in_else or self.holds(directive, rest))
        branch.decided |= branch.live

    def holds(self, directive: Token, rest: list[Token]) -> bool:
        if directive.text in ("ifdef", "ifndef"):
            name = _macro_name(directive, rest)
            _no_more(directive, rest[1:])
            return (name.text in self.macros.table) == (directive.text == "ifdef")
        tokens = self.macros.expand(rest, condition=True)
        evaluator = Evaluator(directive, tokens, unknown_is_zero=not self.dialect.es)
        value = evaluator.expression()
        evaluator.finish()
        return value != 0

    def directive(self, directive: Token, rest: list[Token], next_line: int) -> None:
        match directive.text:
            case "define":
                self.flush()
                self.macros.define(_macro_name(directive, rest), rest[1:])
            case "undef":
                self.flush()
                self.macros.undefine(_macro_name(directive, rest))
                _no_more(directive, rest[1:])
            case "extension":
                self.extension(directive, rest)
            case "line":
                self.line(directive, rest, next_line)
            case "pragma":
                self.pragma(directive, "".join(token.text for token in rest))
            case "error":
                raise CompileError(directive.span, " ".join(["#error", *(t.text for t in rest)]))
            case "version":
                raise CompileError(directive.span, "'#version' must come before anything else")
            case word:
                message = f"GLSL has no directive '#{word}'{suggestion(word, _DIRECTIVES)}"
                raise CompileError(directive.span, message)

    def pragma(self, directive: Token, text: str) -> None:
        if text == "STDGLinvariant(all)":
            if self.stage == "fragment" and self.dialect.since(400, 300):
                raise CompileError(directive.span, "a fragment shader cannot use this pragma")
            self.all_invariant = True

    def line(self, directive: Token, rest: list[Token], next_line: int) -> None:
        evaluator = Evaluator(directive, self.macros.expand(rest), unknown_is_zero=False)
        number = evaluator.expression()
        source = self.renumbering[0] if evaluator.finished else evaluator.expression()
        evaluator.finish()
        if not (0 <= number < 2**31 and 0 <= source < 2**31):
            raise CompileError(directive.span, "this line or source number is out of range")
        # Before GLSL 3.30 the number is that of the directive's own line.
        self.renumbering = source, number - next_line + (not self.dialect.since(330, 100))

    def extension(self, directive: Token, rest: list[Token]) -> None:
        words = [token.text for token in rest]
        behaviours = ("require", "enable", "warn", "disable")
        if len(words) != 3 or words[1] != ":" or words[2] not in behaviours:
            message = "expected '#extension NAME : require', 'enable', 'warn' or 'disable'"
            raise CompileError(directive.span, message)
        self.flush()
        if self.output:
            raise CompileError(directive.span, "'#extension' must come before any declaration")
        name, _, behaviour = words
        if name == "all" and behaviour in ("require", "enable"):
            raise CompileError(rest[0].span, f"a shader cannot {behaviour} all extensions")
        if name != "all" and name not in self.dialect.offered:
            message = f"rasterpipe does not support extension {name} in {self.dialect}"
            if behaviour == "require":
                raise CompileError(rest[0].span, message)
            if behaviour != "disable" and len(self.log.text) < 10_000:
                self.log.add("warning", rest[0].span, message)
            return
        named = frozenset(self.dialect.offered if name == "all" else (name,))
        enabled = self.dialect.extensions
        enabled = enabled - named if behaviour == "disable" else enabled | named
        self.dialect = structs.replace(self.dialect, extensions=enabled)


def _version(directive: Token, rest: list[Token], may_be_compatible: bool) -> Dialect:
    number = integer_value(rest[0]) if rest else None
    if number is None:
        raise CompileError(directive.span, "'#version' needs a number, such as 330")
    profile = rest[1].text if len(rest) > 1 else ""
    _no_more(directive, rest[2:])
    es = profile == "es" or number == 100
    if number not in (ES_VERSIONS if es else DESKTOP_VERSIONS):
        known = ", ".join(map(str, DESKTOP_VERSIONS))
        written = f"{number} es" if es else number
        message = f"version {written} is not supported; the versions are {known}, 100 and 300 es"
        raise CompileError(rest[0].span, message)
    if profile == "compatibility" and number >= 150:
        if may_be_compatible:
            return Dialect(number, in_compatibility_context=True, is_core=False)
        message = "this is a core context, without the compatibility profile; write 'core' instead"
        raise CompileError(rest[1].span, message)
    if profile and (number < 150 or profile != ("es" if es else "core")):
        raise CompileError(rest[1].span, f"version {number} has no profile '{profile}'")
    if es:
        return Dialect(number, es, frozenset())
    is_core = number >= 150 or not may_be_compatible
    return Dialect(number, in_compatibility_context=may_be_compatible, is_core=is_core)


def _macro_name(directive: Token, rest: list[Token]) -> Token:
    if not rest or rest[0].kind != NAME:
        raise CompileError(directive.span, f"'#{directive.text}' needs the name of a macro")
    return rest[0]


def _no_more(directive: Token, extra: list[Token]) -> None:
    if extra:
        message = f"unexpected '{extra[0].text}' at the end of '#{directive.text}'"
        raise CompileError(extra[0].span, message)
