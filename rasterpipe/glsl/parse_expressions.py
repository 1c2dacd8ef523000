"""The token cursor, and the grammar of expressions."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable
from itertools import pairwise
from typing import TypeVar

from rasterpipe import limits
from rasterpipe.glsl import syntax
from rasterpipe.glsl.diagnostics import CompileError, unsupported
from rasterpipe.glsl.dialect import Dialect, Feature, later_word, unsupported_feature, vocabulary
from rasterpipe.glsl.syntax import PRECEDENCE
from rasterpipe.glsl.tokens import END, NAME, NUMBER, SPENT_NAME, STRAY, Token, integer_value
from rasterpipe.shader.types import BOOL, FLOAT, INT, UINT

T = TypeVar("T")

NAMES = (NAME, SPENT_NAME)
_ASSIGNMENTS = frozenset(("=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "^=", "|="))
_PREFIXES = frozenset(("+", "-", "!", "~", "++", "--"))
_POSTFIXES = frozenset(("(", "[", ".", "++", "--"))
_FLOAT = re.compile(r"((?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+)(f|F|lf|LF)?")


class ExpressionParser:
    def __init__(self, tokens: list[Token], dialect: Dialect) -> None:
        self.tokens = tokens
        self.position = 0
        self.token = tokens[0]
        self.dialect = dialect
        self.words = vocabulary(dialect)
        self.depth = 0

    def advance(self) -> Token:
        token = self.token
        if token.kind != END:
            self.position += 1
            self.token = self.tokens[self.position]
        return token

    def ahead(self, count: int = 1) -> Token:
        return self.tokens[min(self.position + count, len(self.tokens) - 1)]

    def accept(self, text: str) -> bool:
        if self.token.text != text:
            return False
        self.advance()
        return True

    def expect(self, text: str) -> Token:
        if self.token.text != text:
            raise self.unexpected(f"'{text}'")
        return self.advance()

    def at_name(self) -> bool:
        return self.token.kind in NAMES and self.token.text not in self.words.taken

    def name(self) -> Token:
        if not self.at_name():
            raise self.unexpected("a name")
        return self.advance()

    def until_bracket(self, item: Callable[[], T]) -> list[T]:
        """list: ('void' | item (',' item)*)? ')'"""
        items = []
        if self.token.text == "void" and self.ahead().text == ")":
            self.advance()
        elif self.token.text != ")":
            items.append(item())
            while self.accept(","):
                items.append(item())
        self.expect(")")
        return items

    def descend(self) -> None:
        """Count one level of nesting. The caller lowers `depth` again."""
        self.depth += 1
        if self.depth > limits.MAX_NESTING:
            message = f"the code nests deeper than the limit of {limits.MAX_NESTING} levels"
            raise CompileError(self.token.span, message)

    def unexpected(self, wanted: str) -> CompileError:
        """Return the most helpful account of why the current token does not fit."""
        token = self.token
        if token.text in self.words.forbidden:
            feature = unsupported_feature(token.text)
            if feature and wanted != "a name":
                return unsupported(token.span, token.text, feature)
            return CompileError(token.span, f"'{token.text}' is a reserved word in {self.dialect}")
        if token.kind == STRAY:
            return CompileError(token.span, f"GLSL has no use for the character {token.text!a}")
        if error := self.misplaced_keyword():
            return error
        found = f"'{token.text}'" if token.text else "the end of the shader"
        if token.text in self.words.taken:
            found = f"the keyword {found}"
        return CompileError(token.span, f"expected {wanted}, found {found}")

    def misplaced_keyword(self) -> CompileError | None:
        """Look just behind for a word used as a keyword, which only another version has."""
        recent = self.tokens[max(0, self.position - 2) : self.position + 1]
        for token, following in reversed(list(pairwise(recent))):
            if token.text in (";", "{", "}"):
                break
            if token.text in self.words.taken or not (
                following.kind == NAME or following.text == "("
            ):
                continue
            if since := later_word(token.text):
                return self.dialect.lacks(token.span, f"'{token.text}'", *since)
            if feature := unsupported_feature(token.text):
                return unsupported(token.span, token.text, feature)
        return None

    def expression(self) -> syntax.Expression:
        """expression: assignment (',' assignment)*"""
        first = self.assignment()
        if self.token.text != ",":
            return first
        items = [first]
        while self.accept(","):
            items.append(self.assignment())
        return syntax.Sequence(first.span, items)

    def assignment(self) -> syntax.Expression:
        """assignment: binary | binary '?' expression ':' assignment | binary '=' assignment"""
        self.descend()
        result = self.binary(0)
        operator = self.token
        if operator.text in _ASSIGNMENTS:
            self.advance()
            result = syntax.Assignment(operator.span, operator.text, result, self.assignment())
        elif self.accept("?"):
            if_true = self.expression()
            self.expect(":")
            result = syntax.Conditional(operator.span, result, if_true, self.assignment())
        self.depth -= 1
        return result

    def binary(self, floor: int) -> syntax.Expression:
        """binary: unary (operator binary)*, for operators that bind tighter than `floor`"""
        first = self.unary()
        links = []
        while (level := PRECEDENCE.get(self.token.text, 0)) > floor:
            self.descend()
            links.append((self.advance(), self.binary(level)))
            self.depth -= 1
        return syntax.Chain(first.span, first, links) if links else first

    def unary(self) -> syntax.Expression:
        """unary: prefix unary | primary postfix*"""
        token, depth = self.token, self.depth
        result: syntax.Expression
        if token.text in _PREFIXES:
            self.advance()
            self.descend()
            if len(token.text) == 2:
                result = syntax.Step(token.span, token.text, self.unary(), prefix=True)
            else:
                result = syntax.Unary(token.span, token.text, self.unary())
        else:
            result = self.primary()
            while self.token.text in _POSTFIXES:
                result = self.postfix(result)
                self.descend()
        self.depth = depth
        return result

    def postfix(self, base: syntax.Expression) -> syntax.Expression:
        """postfix: '.' name | '(' arguments ')' | '[' expression? ']' | '++' | '--'"""
        token = self.advance()
        if token.text == ".":
            name = self.name()
            return syntax.Field(name.span, base, name.text)
        if token.text == "(":
            return syntax.Call(base.span, base, self.until_bracket(self.assignment))
        if token.text == "[":
            index = None if self.token.text == "]" else self.expression()
            self.expect("]")
            return syntax.Subscript(base.span, base, index)
        return syntax.Step(token.span, token.text, base, prefix=False)

    def primary(self) -> syntax.Expression:
        """primary: name | literal | '(' expression ')'"""
        token = self.token
        text = token.text
        if self.at_name() or text in self.words.types:
            return syntax.Name(self.advance().span, text)
        if token.kind == NUMBER:
            return self.number(self.advance())
        if text in ("true", "false"):
            return syntax.Literal(self.advance().span, BOOL, text == "true")
        if not self.accept("("):
            raise self.unexpected("an expression")
        inner = self.expression()
        self.expect(")")
        return inner

    def number(self, token: Token) -> syntax.Literal:
        if match := _FLOAT.fullmatch(token.text):
            if match[2] in ("lf", "LF"):
                raise unsupported(token.span, token.text, "double precision")
            if match[2]:
                self.dialect.require(Feature.FLOAT_SUFFIX, token.span)
            return syntax.Literal(token.span, FLOAT, array("f", [float(match[1])])[0])
        value = integer_value(token)
        if value is None:
            raise CompileError(token.span, f"'{token.text}' is not a valid number")
        if value >= 2**32 and self.dialect.since(130, 300):
            raise CompileError(token.span, f"{token.text} does not fit in 32 bits")
        if token.text[-1] in "uU":
            self.dialect.require(Feature.UNSIGNED, token.span)
            return syntax.Literal(token.span, UINT, value)
        return syntax.Literal(token.span, INT, (value + 2**31) % 2**32 - 2**31)
