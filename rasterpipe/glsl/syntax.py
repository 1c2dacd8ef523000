"""The syntax tree. It records what was written; names and types are the checker's concern."""

from __future__ import annotations

from msgspec import Struct

from rasterpipe.glsl.tokens import Token
from rasterpipe.shader.ir import Scalar, Span
from rasterpipe.shader.types import Numeric

_LEVELS = ("||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
PRECEDENCE = {text: level for level, row in enumerate(_LEVELS, 1) for text in row.split()}

# Each qualifier's category. A declaration takes at most one word of each.
CATEGORIES = {
    **{word: word for word in ("precise", "invariant", "centroid", "const", "layout")},
    **dict.fromkeys(("smooth", "flat", "noperspective"), "interpolation"),
    **dict.fromkeys(("attribute", "varying", "uniform", "in", "out", "inout"), "storage"),
    **dict.fromkeys(("lowp", "mediump", "highp"), "precision"),
}


class Expression(Struct, eq=False):
    span: Span


class Literal(Expression):
    type: Numeric
    value: Scalar


class Name(Expression):
    name: str


class Unary(Expression):
    operator: str
    operand: Expression


class Step(Expression):
    """`++` or `--`."""

    operator: str
    operand: Expression
    prefix: bool


class Chain(Expression):
    """Binary operators, applied from left to right. A flat list keeps long sums shallow."""

    first: Expression
    links: list[tuple[Token, Expression]]


class Assignment(Expression):
    operator: str
    target: Expression
    value: Expression


class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


class Sequence(Expression):
    items: list[Expression]


class Subscript(Expression):
    base: Expression
    index: Expression | None  # None only in the type of a constructor, as in `float[](1.0)`.


class Field(Expression):
    base: Expression
    name: str


class Call(Expression):
    """A function call, a constructor or `.length()`."""

    callee: Expression
    arguments: list[Expression]


class InitializerList(Expression):
    items: list[Expression]


class Statement(Struct, eq=False):
    span: Span


class Qualifiers(Struct):
    words: list[Token]  # In order, `layout` included.
    layout: list[tuple[Token, Expression | None]]


class TypeName(Struct):
    span: Span
    name: str
    members: list[Declaration] | None  # Set if this defines a structure.
    dimensions: list[Expression | None]


class Declarator(Struct):
    span: Span
    name: str  # Empty for a nameless parameter.
    dimensions: list[Expression | None]
    initializer: Expression | None = None


class Declaration(Statement):
    qualifiers: Qualifiers
    type: TypeName
    declarators: list[Declarator]


class Requalification(Statement):
    """Qualifiers for earlier variables or, with no names, defaults such as `layout(points) in;`."""

    qualifiers: Qualifiers
    names: list[Token]


class DefaultPrecision(Statement):
    precision: str
    type: TypeName


class InterfaceBlock(Statement):
    qualifiers: Qualifiers
    name: str
    members: list[Declaration]
    instance: Declarator | None


class Function(Statement):
    qualifiers: Qualifiers
    result: TypeName
    name: str
    parameters: list[Declaration]  # Each has one declarator.
    body: list[Statement] | None


class Evaluate(Statement):
    expression: Expression


class Compound(Statement):
    body: list[Statement]


class If(Statement):
    """An `if` with all of its `else if` branches."""

    branches: list[tuple[Expression, Statement]]
    otherwise: Statement | None


class Loop(Statement):
    """`for` or `while`."""

    start: Statement | None
    condition: Expression | Declaration | None
    step: Expression | None
    body: Statement


class DoWhile(Statement):
    body: Statement
    condition: Expression


class Switch(Statement):
    selector: Expression
    body: list[Statement]


class Label(Statement):
    value: Expression | None  # None for `default`.


class Jump(Statement):
    keyword: str
    value: Expression | None
