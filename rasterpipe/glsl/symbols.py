"""What checking one shader learns, for the linker to combine with others."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

from msgspec import Struct, field

from rasterpipe.glsl.dialect import Dialect
from rasterpipe.shader import ir
from rasterpipe.shader.program import Interpolation
from rasterpipe.shader.types import Array, Numeric, Sampler, Structure, Type

VERTEX_COUNTS = {
    "points": 1,
    "lines": 2,
    "lines_adjacency": 4,
    "triangles": 3,
    "triangles_adjacency": 6,
}


class Symbol(Struct, eq=False):
    """A variable, with the qualifiers that the IR has no need of and a record of its uses."""

    variable: ir.Variable
    read_only: str = ""  # What it is that makes it so, as in "a uniform".
    value: ir.Constant | None = None  # Of a `const`, which stands in for every use.
    initial: ir.Expression | None = None  # A global's or a uniform's initializer.
    interpolation: Interpolation = "smooth"
    redeclared_as: str = ""  # The interpolation that a built-in colour was given in so many words.
    centroid: bool = False
    invariant: bool = False
    precision: str = ""
    layout: dict[str, int] = field(default_factory=dict)
    block: Block | None = None

    refs: list[ir.Ref] = field(default_factory=list)
    written: bool = False
    constant_subscripts: int = 0  # How many of `refs` go straight to one element.
    reach: tuple[int, int] = (0, 0)  # The lengths that constant indices need, in two dimensions.
    implicitly_sized: bool = False

    def retype(self, type: Type) -> None:
        """Settle an array's length, and make every use refer to this symbol's variable."""
        self.variable.type = type
        for ref in self.refs:
            ref.variable, ref.type = self.variable, type

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def used_length(self) -> int | None:
        """How much of an array is in use, if only constant indices ever touch it."""
        return self.reach[0] if self.constant_subscripts == len(self.refs) > 0 else None


class Block(Struct, eq=False):
    """An interface block. Each member is a variable of its own; if the block is an array, so is
    each of those variables."""

    name: str
    space: ir.Space
    instance: str
    arrayed: bool
    layout: dict[str, int] = field(default_factory=dict)
    members: dict[str, Symbol] = field(default_factory=dict)

    @property
    def length(self) -> int:
        type = next(iter(self.members.values())).variable.type
        return type.length if self.arrayed and isinstance(type, Array) else 0

    def member_type(self, name: str) -> Type:
        type = self.members[name].variable.type
        return type.element if self.arrayed and isinstance(type, Array) else type


class Routine(Struct, eq=False):
    """A function, and what its body needs."""

    function: ir.Function
    qualifiers: tuple[object, ...] = ()  # What a prototype and the definition must agree on.
    defined: bool = False
    returns: bool = False
    size: int = 0
    uses: set[Symbol] = field(default_factory=set)
    calls: dict[ir.Call, Routine] = field(default_factory=dict)

    @property
    def parameter_types(self) -> tuple[Type, ...]:
        return tuple(parameter.variable.type for parameter in self.function.parameters)

    def __str__(self) -> str:
        return f"{self.function.name}({', '.join(map(str, self.parameter_types))})"


Overloads: TypeAlias = dict[tuple[Type, ...], Routine]  # By the types of their parameters.


class Unit(Struct, eq=False):
    """One checked shader. Linking changes it, so it is linked only once."""

    stage: ir.Stage
    dialect: Dialect
    start: Routine  # The initializers of globals.
    globals: dict[str, Symbol] = field(default_factory=dict)  # Blocks hold their own members.
    blocks: dict[tuple[ir.Space, str], Block] = field(default_factory=dict)
    routines: dict[str, Overloads] = field(default_factory=dict)
    settings: dict[str, int | str] = field(default_factory=dict)  # Layout of the whole stage.
    per_vertex: dict[ir.Space, tuple[str, ...]] = field(default_factory=dict)  # If redeclared.

    def symbols(self) -> Iterator[Symbol]:
        yield from self.globals.values()
        for block in self.blocks.values():
            yield from block.members.values()


def leaves(type: Type) -> Iterator[Numeric | Sampler]:
    """Yield the types that `type` is built from, once for each place where one is written."""
    if isinstance(type, Array):
        yield from leaves(type.element)
    elif isinstance(type, Structure):
        for member in type.fields:
            yield from leaves(member.type)
    else:
        yield type


def has_sampler(type: Type) -> bool:
    return not isinstance(type, Numeric) and any(isinstance(t, Sampler) for t in leaves(type))


def innermost(type: Type) -> Type:
    while isinstance(type, Array):
        type = type.element
    return type


def is_unsized(type: Type) -> bool:
    return isinstance(type, Array) and (type.length == 0 or is_unsized(type.element))


def completed(type: Type, reach: tuple[int, ...]) -> Type:
    """Give unsized arrays the lengths that their constant indices need."""
    if not reach or not isinstance(type, Array):
        return type
    return Array(completed(type.element, reach[1:]), type.length or max(reach[0], 1))
