"""Macro definitions and their expansion."""

from __future__ import annotations

from itertools import pairwise

from msgspec import Struct

from rasterpipe import limits
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.tokens import END, NAME, NUMBER, SPENT_NAME, Token, token_lines
from rasterpipe.shader.ir import NOWHERE, Span


class Macro(Struct):
    parameters: dict[str, int] | None  # Positions by name; None for a macro without brackets.
    body: list[Token]

    def spelling(self) -> object:
        """Return what a redefinition has to repeat."""
        gaps = [first.touches(second) for first, second in pairwise(self.body)]
        return self.parameters, [token.text for token in self.body], gaps


class Macros:
    """The macros of one shader. All expansion draws on one budget of tokens."""

    def __init__(self) -> None:
        self.table = {"__LINE__": Macro(None, []), "__FILE__": Macro(None, [])}
        self._active: set[str] = set()
        self._budget = limits.MAX_SOURCE_TOKENS

    def predefine(self, name: str, value: int) -> None:
        self.table[name] = Macro(None, [Token(NUMBER, str(value), NOWHERE)])

    def define(self, name: Token, rest: list[Token]) -> None:
        _check_name(name)
        macro = Macro(None, rest)
        if rest and rest[0].text == "(" and name.touches(rest[0]):
            macro = _function_like(rest)
        if macro.body and "##" in (macro.body[0].text, macro.body[-1].text):
            raise CompileError(name.span, "'##' cannot begin or end a macro")
        if any(token.text == "#" for token in macro.body):
            raise CompileError(name.span, "GLSL has no strings, so a macro cannot use '#'")
        earlier = self.table.setdefault(name.text, macro)
        if earlier is not macro and earlier.spelling() != macro.spelling():
            raise CompileError(name.span, f"macro '{name.text}' is already defined differently")

    def undefine(self, name: Token) -> None:
        _check_name(name)
        self.table.pop(name.text, None)

    def spend(self, count: int, span: Span) -> None:
        self._budget -= count
        if self._budget < 0:
            limit = f"{limits.MAX_SOURCE_TOKENS:,} tokens, macro expansions included"
            raise CompileError(span, f"the shader exceeds the limit of {limit}")

    def expand(self, tokens: list[Token], condition: bool = False, depth: int = 0) -> list[Token]:
        """Return `tokens` with every macro replaced. In a `condition`, `defined` is an operator."""
        done: list[Token] = []
        stack = tokens[::-1]  # An END token in it marks where the macro that it names stops.
        while stack:
            token = stack.pop()
            if token.kind == END:
                self._active.discard(token.text)
            elif condition and token.text == "defined":
                done.append(self._defined(token, stack))
            elif token.text not in self.table or token.kind != NAME:
                done.append(token)
            elif token.text in self._active:
                done.append(Token(SPENT_NAME, token.text, token.span))
            elif (body := self._replacement(token, stack, condition, depth)) is None:
                done.append(token)
            else:
                self.spend(len(body) + 1, token.span)
                self._active.add(token.text)
                stack.append(Token(END, token.text, token.span))
                stack += reversed(body)
        return done

    def _peek(self, stack: list[Token]) -> str:
        while stack and stack[-1].kind == END:
            self._active.discard(stack.pop().text)
        return stack[-1].text if stack else ""

    def _defined(self, operator: Token, stack: list[Token]) -> Token:
        count = 3 if self._peek(stack) == "(" else 1
        operand = [stack.pop() for _ in range(count) if self._peek(stack)]
        if len(operand) == count and (count == 1 or operand[2].text == ")"):
            name = operand[count // 2]
            if name.kind in (NAME, SPENT_NAME):
                return Token(NUMBER, str(int(name.text in self.table)), operator.span)
        raise CompileError(operator.span, "'defined' needs the name of a macro")

    def _replacement(
        self, name: Token, stack: list[Token], condition: bool, depth: int
    ) -> list[Token] | None:
        """Return what one use of a macro becomes, or None if its arguments are absent."""
        if name.text in ("__LINE__", "__FILE__"):
            number = name.span.line if name.text == "__LINE__" else name.span.source
            return [Token(NUMBER, str(number), name.span)]
        macro = self.table[name.text]
        arguments: list[list[Token]] = []
        if macro.parameters is not None:
            if self._peek(stack) != "(":
                return None
            if depth >= limits.MAX_NESTING:
                message = f"macro calls nest deeper than the limit of {limits.MAX_NESTING}"
                raise CompileError(name.span, message)
            arguments = self._arguments(name, len(macro.parameters), stack)

        positions = macro.parameters or {}
        expanded: dict[int, list[Token]] = {}
        result: list[Token] = []
        joinable = 0  # How many tokens the left side of a `##` has.
        for i, token in enumerate(macro.body):
            if token.text == "##":
                continue
            joins_left = i > 0 and macro.body[i - 1].text == "##"
            position = positions.get(token.text)
            if position is None:
                piece = [Token(token.kind, token.text, name.span)]
            elif joins_left or (i + 1 < len(macro.body) and macro.body[i + 1].text == "##"):
                piece = arguments[position]
            else:
                if position not in expanded:
                    expanded[position] = self.expand(arguments[position], condition, depth + 1)
                piece = expanded[position]
            if joins_left and joinable and piece:
                piece = [_paste(result.pop(), piece[0]), *piece[1:]]
                self.spend(len(piece[0].text), name.span)
            joinable = len(piece) + (joinable if joins_left else 0)
            result += piece
            if len(result) > self._budget:
                self.spend(len(result), name.span)
        self.spend(len(macro.body) if arguments else 0, name.span)
        return result

    def _arguments(self, name: Token, wanted: int, stack: list[Token]) -> list[list[Token]]:
        arguments: list[list[Token]] = [[]]
        stack.pop()
        brackets = 0
        while (text := self._peek(stack)) != ")" or brackets:
            if not text:
                raise CompileError(name.span, f"the call of macro '{name.text}' lacks its ')'")
            token = stack.pop()
            brackets += (text == "(") - (text == ")")
            if text == "," and not brackets:
                arguments.append([])
            elif text in self._active:
                arguments[-1].append(Token(SPENT_NAME, text, token.span))
            else:
                arguments[-1].append(token)
        stack.pop()
        self.spend(sum(map(len, arguments)), name.span)
        if len(arguments) != wanted and (wanted or arguments != [[]]):
            message = f"macro '{name.text}' takes {wanted} argument(s), not {len(arguments)}"
            raise CompileError(name.span, message)
        return arguments


def _check_name(name: Token) -> None:
    if name.text.startswith("GL_"):
        raise CompileError(name.span, "macro names that start with 'GL_' are reserved")
    if name.text in ("defined", "__LINE__", "__FILE__", "__VERSION__"):
        raise CompileError(name.span, f"'{name.text}' is built in, and cannot be changed")


def _function_like(tokens: list[Token]) -> Macro:
    """Read `(a, b) body`."""
    close = next((i for i, token in enumerate(tokens) if token.text == ")"), 0)
    names, commas = tokens[1:close:2], tokens[2:close:2]
    if (
        not close
        or len(commas) != max(len(names) - 1, 0)
        or any(name.kind != NAME for name in names)
        or any(comma.text != "," for comma in commas)
    ):
        raise CompileError(tokens[0].span, "expected parameter names between commas, then ')'")
    parameters = {name.text: position for position, name in enumerate(names)}
    if len(parameters) < len(names):
        raise CompileError(tokens[0].span, "two parameters of this macro have the same name")
    return Macro(parameters, tokens[close + 1 :])


def _paste(left: Token, right: Token) -> Token:
    text = left.text + right.text
    lines = [] if text.startswith(("//", "/*")) else list(token_lines(text + "\n"))
    if not lines or len(lines[0][0]) != 1:
        raise CompileError(left.span, f"joining '{left.text}' and '{right.text}' gives no token")
    return Token(lines[0][0][0].kind, text, left.span)
