"""The integer expressions of `#if` and `#line`."""

from __future__ import annotations

import operator
from collections.abc import Callable

from rasterpipe import limits
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.syntax import PRECEDENCE
from rasterpipe.glsl.tokens import END, NAME, SPENT_NAME, Token, integer_value
from rasterpipe.jit.folding import quotient

_UNARY: dict[str, Callable[[int], int]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
_BINARY: dict[str, Callable[[int, int], int]] = {
    "||": lambda a, b: bool(a or b),
    "&&": lambda a, b: bool(a and b),
    "|": operator.or_,
    "^": operator.xor,
    "&": operator.and_,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": quotient,
    "%": lambda a, b: a - b * quotient(a, b),
}


class Evaluator:
    """Reads expressions from macro-expanded tokens, in 64-bit arithmetic."""

    def __init__(self, directive: Token, tokens: list[Token], unknown_is_zero: bool) -> None:
        self._stack = [Token(END, "", directive.span), *reversed(tokens)]
        self._unknown_is_zero = unknown_is_zero

    @property
    def finished(self) -> bool:
        return self._stack[-1].kind == END

    def finish(self) -> None:
        if not self.finished:
            extra = self._stack[-1]
            raise CompileError(extra.span, f"unexpected '{extra.text}' after the expression")

    def expression(self, floor: int = 0, live: bool = True, depth: int = 0) -> int:
        """Read one expression. Where `&&` or `||` skips it, it is not `live`, and cannot fail."""
        left = self._operand(live, depth)
        while (text := self._stack[-1].text) in _BINARY and PRECEDENCE[text] > floor:
            token = self._stack.pop()
            skipped = text == ("||" if left else "&&")
            right = self.expression(PRECEDENCE[text], live and not skipped, depth + 1)
            if text in ("/", "%") and right == 0:
                if live:
                    raise CompileError(token.span, "division by zero in a preprocessor expression")
                right = 1
            left = (_BINARY[text](left, right) + 2**63) % 2**64 - 2**63
        return left

    def _operand(self, live: bool, depth: int) -> int:
        token = self._stack.pop()
        if depth > limits.MAX_NESTING:
            message = f"this expression nests deeper than the limit of {limits.MAX_NESTING}"
            raise CompileError(token.span, message)
        if token.text in _UNARY:
            return int(_UNARY[token.text](self._operand(live, depth + 1)))
        if token.text == "(":
            inner = self.expression(0, live, depth + 1)
            if self._stack.pop().text != ")":
                raise CompileError(token.span, "this '(' lacks its ')'")
            return inner
        if token.kind in (NAME, SPENT_NAME):
            if live and not self._unknown_is_zero:
                raise CompileError(token.span, f"'{token.text}' is not a defined macro")
            return 0
        value = integer_value(token)
        if value is None:
            found = f"'{token.text}'" if token.text else "the end of the line"
            raise CompileError(token.span, f"expected an integer, found {found}")
        return value
