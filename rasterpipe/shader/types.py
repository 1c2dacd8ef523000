"""Types of the shader IR.

Every value flattens to `size` 32-bit components: matrices column by column, arrays element by
element, structs field by field. A sampler is one component.
"""

from __future__ import annotations

from typing import Literal, TypeAlias

from msgspec import Struct

Base: TypeAlias = Literal["float", "int", "uint", "bool"]
Dimension: TypeAlias = Literal["1D", "2D", "3D", "Cube", "2DRect", "Buffer", "2DMS"]

_PREFIX = {"float": "", "int": "i", "uint": "u", "bool": "b"}


class Numeric(Struct, frozen=True):
    """A scalar (one row), a vector (one column) or a matrix."""

    base: Base
    rows: int = 1
    columns: int = 1

    @property
    def size(self) -> int:
        return self.rows * self.columns

    def __str__(self) -> str:
        if self.columns > 1:
            return f"mat{self.columns}" + (f"x{self.rows}" if self.rows != self.columns else "")
        return f"{_PREFIX[self.base]}vec{self.rows}" if self.rows > 1 else self.base


class Sampler(Struct, frozen=True):
    dimension: Dimension
    base: Base = "float"
    arrayed: bool = False
    shadow: bool = False

    @property
    def size(self) -> int:
        return 1

    def __str__(self) -> str:
        suffix = "Array" * self.arrayed + "Shadow" * self.shadow
        return f"{_PREFIX[self.base]}sampler{self.dimension}{suffix}"


class Array(Struct, frozen=True):
    """`length` is 0 only while a front end has yet to learn it."""

    element: Type
    length: int

    @property
    def size(self) -> int:
        return self.element.size * self.length

    def __str__(self) -> str:
        return f"{self.element}[{self.length or ''}]"


class Field(Struct, frozen=True):
    name: str
    type: Type


class Structure(Struct, frozen=True):
    name: str
    fields: tuple[Field, ...]

    @property
    def size(self) -> int:
        return sum(field.type.size for field in self.fields)

    def __str__(self) -> str:
        return self.name


Type: TypeAlias = Numeric | Sampler | Array | Structure

FLOAT, INT, UINT, BOOL = Numeric("float"), Numeric("int"), Numeric("uint"), Numeric("bool")
VOID = Structure("void", ())


def bases(type: Type) -> tuple[Base, ...]:
    """Return the base type of each flat component. A sampler counts as an int."""
    match type:
        case Numeric():
            return (type.base,) * type.size
        case Sampler():
            return ("int",)
        case Array():
            return bases(type.element) * type.length
        case Structure():
            return tuple(base for field in type.fields for base in bases(field.type))


def element_of(type: Type) -> Type:
    """Return the type that indexing gives: an element, a column or a component."""
    match type:
        case Array():
            return type.element
        case Numeric():
            return Numeric(type.base, type.rows if type.columns > 1 else 1)
    raise TypeError(f"{type} cannot be indexed")


def locations(type: Type) -> list[Numeric]:
    """Return what each location of a vertex input or a fragment output holds."""
    if isinstance(type, Array):
        return locations(type.element) * type.length
    assert isinstance(type, Numeric)
    return [Numeric(type.base, type.rows)] * type.columns
