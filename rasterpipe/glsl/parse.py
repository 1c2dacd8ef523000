"""The grammar of declarations and statements."""

from __future__ import annotations

from rasterpipe.glsl import syntax
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import Dialect, Feature
from rasterpipe.glsl.parse_expressions import NAMES, ExpressionParser
from rasterpipe.glsl.syntax import CATEGORIES
from rasterpipe.glsl.tokens import END, Token


def parse(tokens: list[Token], dialect: Dialect) -> list[syntax.Statement]:
    """Return the declarations of one shader."""
    parser = _Parser(tokens, dialect)
    declarations = []
    while parser.token.kind != END:
        if not parser.accept(";"):
            declarations.append(parser.declaration())
    return declarations


class _Parser(ExpressionParser):
    def keyword(self) -> str:
        """Return the current token if this dialect has it as a keyword."""
        return self.token.text if self.token.text in self.words.keywords else ""

    def declaration(self) -> syntax.Statement:
        """declaration: precision | requalification | block | function | variables"""
        span = self.token.span
        if self.keyword() == "precision":
            self.advance()
            if CATEGORIES.get(self.token.text) != "precision":
                raise self.unexpected("'lowp', 'mediump' or 'highp'")
            default = syntax.DefaultPrecision(span, self.advance().text, self.type_name())
            self.expect(";")
            return default
        qualifiers = self.qualifiers()
        if qualifiers.words:
            is_name = self.at_name()
            if is_name and self.ahead().text == "{":
                return self.interface_block(qualifiers)
            if self.token.text == ";" or (is_name and self.ahead().text in (",", ";")):
                names = [self.name()] if is_name else []
                while self.accept(","):
                    names.append(self.name())
                self.expect(";")
                return syntax.Requalification(span, qualifiers, names)
        type = self.type_name()
        if self.ahead().text == "(":
            return self.function(qualifiers, type)
        declarators = [] if self.token.text == ";" else self.declarators()
        self.expect(";")
        return syntax.Declaration(span, qualifiers, type, declarators)

    def qualifiers(self) -> syntax.Qualifiers:
        """qualifiers: (keyword | 'layout' '(' name ('=' assignment)? (',' ...)* ')')*"""
        result = syntax.Qualifiers([], [])
        while self.keyword() in CATEGORIES:
            result.words.append(self.advance())
            if result.words[-1].text == "layout":
                self.expect("(")
                while True:
                    if self.token.kind not in NAMES:
                        raise self.unexpected("a layout qualifier")
                    name = self.advance()
                    result.layout.append((name, self.assignment() if self.accept("=") else None))
                    if not self.accept(","):
                        break
                self.expect(")")
        return result

    def type_name(self) -> syntax.TypeName:
        """type: (name | 'struct' name? members) dimensions"""
        token = self.token
        if self.accept("struct"):
            name = "" if self.token.text == "{" else self.name().text
            return syntax.TypeName(token.span, name, self.members(), self.dimensions())
        if not self.at_name() and token.text not in self.words.types:
            raise self.unexpected("a type")
        self.advance()
        return syntax.TypeName(token.span, token.text, None, self.dimensions())

    def members(self) -> list[syntax.Declaration]:
        """members: '{' (qualifiers type declarators ';')+ '}'"""
        self.expect("{")
        self.descend()
        members: list[syntax.Declaration] = []
        while not (members and self.accept("}")):
            span = self.token.span
            member = syntax.Declaration(
                span, self.qualifiers(), self.type_name(), self.declarators()
            )
            if any(declarator.initializer for declarator in member.declarators):
                raise CompileError(span, "a member cannot have an initializer")
            members.append(member)
            self.expect(";")
        self.depth -= 1
        return members

    def dimensions(self) -> list[syntax.Expression | None]:
        """dimensions: ('[' assignment? ']')*"""
        sizes, depth = [], self.depth
        while self.accept("["):
            self.descend()
            sizes.append(None if self.token.text == "]" else self.assignment())
            self.expect("]")
        self.depth = depth
        return sizes

    def declarator(self) -> syntax.Declarator:
        """declarator: name dimensions"""
        name = self.name()
        return syntax.Declarator(name.span, name.text, self.dimensions())

    def declarators(self) -> list[syntax.Declarator]:
        """declarators: declarator ('=' initializer)? (',' ...)*"""
        result: list[syntax.Declarator] = []
        while not result or self.accept(","):
            result.append(self.declarator())
            if self.accept("="):
                result[-1].initializer = self.initializer()
        return result

    def initializer(self) -> syntax.Expression:
        """initializer: assignment | '{' initializer (',' initializer)* ','? '}'"""
        if self.token.text != "{":
            return self.assignment()
        span = self.advance().span
        self.dialect.require(Feature.INITIALIZER_LISTS, span)
        self.descend()
        items = [self.initializer()]
        while self.accept(",") and self.token.text != "}":
            items.append(self.initializer())
        self.expect("}")
        self.depth -= 1
        return syntax.InitializerList(span, items)

    def interface_block(self, qualifiers: syntax.Qualifiers) -> syntax.InterfaceBlock:
        """block: qualifiers name members declarator? ';'"""
        name = self.name()
        members = self.members()
        instance = None if self.token.text == ";" else self.declarator()
        self.expect(";")
        return syntax.InterfaceBlock(name.span, qualifiers, name.text, members, instance)

    def function(self, qualifiers: syntax.Qualifiers, result: syntax.TypeName) -> syntax.Function:
        """function: qualifiers type name '(' parameters ')' (';' | body)"""
        name = self.name()
        self.expect("(")
        parameters = self.until_bracket(self.parameter)
        body = None if self.accept(";") else self.body()
        return syntax.Function(name.span, qualifiers, result, name.text, parameters, body)

    def parameter(self) -> syntax.Declaration:
        """parameter: qualifiers type declarator?"""
        span, qualifiers, type = self.token.span, self.qualifiers(), self.type_name()
        nameless = self.token.text in (",", ")")
        declarator = syntax.Declarator(span, "", []) if nameless else self.declarator()
        return syntax.Declaration(span, qualifiers, type, [declarator])

    def body(self) -> list[syntax.Statement]:
        """body: '{' statement* '}'"""
        opening = self.expect("{")
        statements = []
        while not self.accept("}"):
            if self.token.kind == END:
                raise CompileError(opening.span, "this '{' lacks its '}'")
            statements.append(self.statement())
        return statements

    def statement(self) -> syntax.Statement:
        self.descend()
        span = self.token.span
        result: syntax.Statement
        match self.keyword():
            case "if":
                result = self.if_statement()
            case "for" | "while":
                result = self.loop()
            case "do":
                self.advance()
                body = self.statement()
                self.expect("while")
                result = syntax.DoWhile(span, body, self.bracketed())
                self.expect(";")
            case "switch":
                self.advance()
                result = syntax.Switch(span, self.bracketed(), self.body())
            case "case" | "default" as word:
                self.advance()
                result = syntax.Label(span, self.expression() if word == "case" else None)
                self.expect(":")
            case "break" | "continue" | "discard" | "return" as word:
                self.advance()
                has_value = word == "return" and self.token.text != ";"
                result = syntax.Jump(span, word, self.expression() if has_value else None)
                self.expect(";")
            case _ if self.token.text == "{":
                result = syntax.Compound(span, self.body())
            case _:
                result = self.simple_statement()
        self.depth -= 1
        return result

    def simple_statement(self) -> syntax.Statement:
        """simple: declaration | expression? ';'"""
        span = self.token.span
        if self.accept(";"):
            return syntax.Compound(span, [])
        if self.at_declaration():
            return self.declaration()
        result = syntax.Evaluate(span, self.expression())
        self.expect(";")
        return result

    def at_declaration(self) -> bool:
        """Tell `T x` and `T[2] x` from expressions, which needs no table of type names."""
        if word := self.keyword():
            return word in CATEGORIES or word in ("struct", "precision")
        if self.token.kind not in NAMES:
            return False
        count, brackets = 1, 0
        while ((token := self.ahead(count)).text == "[" or brackets) and token.kind != END:
            brackets += (token.text == "[") - (token.text == "]")
            count += 1
        return token.kind in NAMES or (token.text == ";" and self.token.text in self.words.types)

    def bracketed(self) -> syntax.Expression:
        self.expect("(")
        inner = self.expression()
        self.expect(")")
        return inner

    def if_statement(self) -> syntax.If:
        """if: 'if' '(' expression ')' statement ('else' statement)?"""
        result = syntax.If(self.token.span, [], None)
        while self.accept("if"):
            result.branches.append((self.bracketed(), self.statement()))
            if not self.accept("else"):
                return result
        result.otherwise = self.statement()
        return result

    def loop(self) -> syntax.Loop:
        """loop: ('while' '(' condition | 'for' '(' simple condition? ';' expression?) ')' ..."""
        keyword = self.advance()
        self.expect("(")
        start = step = None
        condition: syntax.Expression | syntax.Declaration | None
        if keyword.text == "while":
            condition = self.condition()
        else:
            start = self.simple_statement()
            condition = None if self.token.text == ";" else self.condition()
            self.expect(";")
            step = None if self.token.text == ")" else self.expression()
        self.expect(")")
        return syntax.Loop(keyword.span, start, condition, step, self.statement())

    def condition(self) -> syntax.Expression | syntax.Declaration:
        """condition: expression | qualifiers type name '=' initializer"""
        if not self.at_declaration():
            return self.expression()
        span, qualifiers, type = self.token.span, self.qualifiers(), self.type_name()
        name = self.name()
        self.expect("=")
        declarator = syntax.Declarator(name.span, name.text, [], self.initializer())
        return syntax.Declaration(span, qualifiers, type, [declarator])
