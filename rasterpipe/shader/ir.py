"""The shader IR: typed, pure expressions inside structured statements.

Rules that every front end and pass keeps:

- Expressions have no effects and always have a value, so they may be evaluated early, twice or
  not at all. A `Ref` reads its variable when the enclosing statement runs; a front end copies a
  value to a temporary if a later effect in the same source expression could change it.
- Operand types match exactly: conversions are explicit.
- A place (the target of an `Assign`, or an out argument) is a `Ref` under any chain of `Member`,
  `Index` and `Swizzle`.
- A local is declared once, by a `Declare` or as a parameter, and is used only by later statements
  of the same list and those nested in them. Storage starts as zero.
- Functions do not recurse.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import Literal, TypeAlias

from msgspec import Struct, field

from rasterpipe.shader.types import Type

Stage: TypeAlias = Literal["vertex", "geometry", "fragment"]
Space: TypeAlias = Literal["local", "global", "input", "output", "uniform"]
Scalar: TypeAlias = float | int | bool


class Span(Struct, frozen=True):
    """Where a node starts in its source. Lines and columns count from 1."""

    source: int
    line: int
    column: int


NOWHERE = Span(0, 1, 1)  # For what has no place in the source, such as code that the driver adds.


class Variable(Struct, eq=False):
    """Named storage. The linker fills in the fields after `builtin`.

    Built-ins are inputs and outputs named by `builtin`:

    - vertex in: VertexID, InstanceID. Out: Position, PointSize, ClipDistance (a float array).
    - geometry in: PrimitiveID, and arrays (outermost index: the vertex) of Position, PointSize and
      ClipDistance. Out: as for vertex, with Layer and PrimitiveID.
    - fragment in: FragCoord, FrontFacing, PointCoord, PrimitiveID, Layer, ClipDistance, and
      LineCount, which is the pixels along a line or a strip.
      Out: FragDepth, and FragColor, which goes to every render target.
    - uniform: DepthRange, three floats (near, far, far - near), stored like any other uniform.

    Input and output blocks are split into one variable per member.
    """

    name: str
    type: Type
    space: Space
    span: Span
    builtin: str | None = None

    # Vertex inputs and fragment outputs: the first location, with one for each matrix column and
    # array element. Values passed between stages, built-ins excepted: the first of `type.size`
    # consecutive slots (per vertex, for a geometry input), or None if the other side lacks it.
    location: int | None = None
    index: int = 0  # 1 for the second source of dual-source blending.

    # Uniforms: the byte offset of each flat component, in uniform block `block`, or in the default
    # block if that is None. Every component takes four bytes; a bool is true if they are not zero.
    # With `block_array`, the outermost index is added to `block`, and `offsets` covers one element.
    offsets: tuple[int, ...] = ()
    block: int | None = None
    block_array: bool = False


class Expression(Struct, eq=False):
    type: Type
    span: Span


class Constant(Expression):
    values: tuple[Scalar, ...]  # Flat; floats are already rounded to float32.


class Ref(Expression):
    variable: Variable


class Member(Expression):
    base: Expression
    field: int


class Index(Expression):
    """An element, column or component. An index out of range selects one that is in range."""

    base: Expression
    index: Expression


class Swizzle(Expression):
    """Any flat components of a numeric value. It also splats, truncates and reshapes."""

    base: Expression
    components: tuple[int, ...]


class Construct(Expression):
    """The flat components of `parts`, joined. They fill `type` exactly."""

    parts: tuple[Expression, ...]


class Select(Expression):
    """One of two values of any type, chosen by a scalar bool."""

    condition: Expression
    if_true: Expression
    if_false: Expression


class Op(Expression):
    """An operator or built-in function, by its name in `rasterpipe.shader.builtins`."""

    name: str
    arguments: tuple[Expression, ...]


class Statement(Struct, eq=False):
    span: Span


class Declare(Statement):
    """Start a local's life, or give a global its first value. No value means zero."""

    variable: Variable
    value: Expression | None = None


class Assign(Statement):
    target: Expression
    value: Expression


class Block(Statement):
    body: list[Statement]


class If(Statement):
    condition: Expression
    then: list[Statement]
    otherwise: list[Statement]


class Loop(Statement):
    """Run `start`, then `body` and `step` until a `Break`. `Continue` jumps to `step`.

    The condition is an `If` around a `Break`: first in `body`, or last in `step` for a do-while.
    Locals of `start` live until the loop ends; `step` does not see those of `body`.
    """

    start: list[Statement]
    body: list[Statement]
    step: list[Statement]


class Case(Struct, eq=False):
    labels: tuple[int, ...]
    is_default: bool
    body: list[Statement]


class Switch(Statement):
    """Cases fall through. A local that several cases see is declared before the switch."""

    selector: Expression
    cases: list[Case]


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Return(Statement):
    value: Expression | None = None


class Discard(Statement):
    pass


class EmitVertex(Statement):
    pass


class EndPrimitive(Statement):
    pass


class Call(Statement):
    """Copy arguments in, run `function`, and copy out. The call declares `result`."""

    function: Function
    arguments: tuple[Expression, ...]
    result: Variable | None = None


class Parameter(Struct, eq=False):
    variable: Variable
    direction: Literal["in", "out", "inout"] = "in"


class Function(Struct, eq=False):
    name: str
    parameters: list[Parameter]
    result: Type
    body: list[Statement]
    span: Span


class Module(Struct, eq=False):
    """One linked stage: `start` declares every global in order, then `main` runs."""

    stage: Stage
    variables: list[Variable]  # The inputs, outputs and uniforms.
    main: Function
    start: list[Statement] = field(default_factory=list)


Node: TypeAlias = Expression | Statement | Case


@cache
def own_fields(kind: type[Node]) -> list[str]:
    """Return the fields that may hold other nodes."""
    return [name for name in kind.__struct_fields__ if name not in ("type", "span", "name")]


def children(node: Node) -> Iterator[Node]:
    """Yield the nodes directly under `node`, in evaluation order. A callee is not one."""
    for name in own_fields(type(node)):
        member = getattr(node, name)
        for child in member if isinstance(member, (list, tuple)) else (member,):
            if not isinstance(child, Node):
                break
            yield child
