"""Where the components of a shader's variables live while a kernel runs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TypeAlias

from msgspec import Struct

from rasterpipe.jit import types as lane_types
from rasterpipe.jit.flow import Var
from rasterpipe.jit.memory import call, gather, load_column, store_column, table
from rasterpipe.jit.types import BOOL, F32, I32, I64, PTR, U32
from rasterpipe.jit.value import TRUE, Int, Mask, Pointer, Value, broadcast, const, select
from rasterpipe.shader import ir
from rasterpipe.shader.types import Array, Base, Sampler, Structure, Type, bases

LANE_TYPES: dict[Base, lane_types.Type] = {"float": F32, "int": I32, "uint": U32, "bool": BOOL}


def lane_types_of(type: Type) -> list[lane_types.Type]:
    return [LANE_TYPES[base] for base in bases(type)]


def zeros(type: Type) -> list[Value]:
    return [const(0, lane_type) for lane_type in lane_types_of(type)]


def as_word(value: Value) -> Value:
    """Return a component as the 32 bits that stand for it in memory."""
    return value.to(U32) if value.type is BOOL else value.view(U32)


def _stored(type: lane_types.Type) -> lane_types.Type:
    return U32 if type is BOOL else type


class Step(Struct):
    """A run-time index, already in range, that moves `stride` components at a time."""

    index: Int
    stride: int
    count: int


Steps: TypeAlias = tuple[Step, ...]


def _choices(steps: Steps) -> Iterator[tuple[Mask, int]]:
    """Yield each offset that the steps can come to, with the lanes for which they do."""
    if not steps:
        yield TRUE, 0
        return
    for position in range(steps[0].count):
        for chosen, offset in _choices(steps[1:]):
            yield (steps[0].index == position) & chosen, position * steps[0].stride + offset


def _choose(read: Callable[[int], Value], components: Sequence[int], steps: Steps) -> list[Value]:
    values = [read(component) for component in components]
    for chosen, offset in _choices(steps):
        if offset:
            others = [read(component + offset) for component in components]
            values = [select(chosen, new, old) for new, old in zip(others, values, strict=True)]
    return values


def _byte_offset(steps: Steps, component_bytes: int) -> Int:
    return sum((step.index * (step.stride * component_bytes) for step in steps), const(0, I32))


class Cells:
    """The components of one variable. They are named as they lie when every step is zero."""

    in_memory = False  # Whether a run-time index costs the same however many elements there are.
    frozen = False  # Whether they never change.

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        raise NotImplementedError

    def write(
        self, components: Sequence[int], steps: Steps, values: Sequence[Value], where: Mask
    ) -> None:
        raise NotImplementedError


class Fixed(Cells):
    """A value that is never assigned to."""

    frozen = True

    def __init__(self, values: Sequence[Value]) -> None:
        self.values = values
        self.in_memory = all(value.constant is not None for value in values)

    @cached_property
    def _words(self) -> list[int]:
        return [as_word(value).constant for value in self.values]

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        if not (steps and self.in_memory):
            return _choose(self.values.__getitem__, components, steps)
        start = table(self._words, U32)
        offset = _byte_offset(steps, 4)
        return [
            gather(start + 4 * component, offset, _stored(type), fixed=True).to(type)
            for component in components
            for type in [self.values[component].type]
        ]


class Registers(Cells):
    def __init__(self, values: Sequence[Value]) -> None:
        self.variables = [Var(value) for value in values]

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        return _choose(lambda component: self.variables[component].value, components, steps)

    def write(
        self, components: Sequence[int], steps: Steps, values: Sequence[Value], where: Mask
    ) -> None:
        for chosen, offset in _choices(steps):
            for component, value in zip(components, values, strict=True):
                variable = self.variables[component + offset]
                variable.value = select(where & chosen, value, variable.value)


class Scratch(Cells):
    """An array with run-time indices: in memory, as one vector for each component."""

    in_memory = True

    def __init__(self, start: Pointer, type: Type, lanes: int) -> None:
        self.start = start
        self.types = lane_types_of(type)
        self.lanes = lanes
        self.pitch = 4 * lanes

    def clear(self) -> None:
        call("memset", PTR, self.start, 0, const(len(self.types) * self.pitch, I64))

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        offset = _byte_offset(steps, self.pitch)
        return [
            load_column(self.start + component * self.pitch, offset, _stored(type), self.lanes).to(
                type
            )
            for component in components
            for type in [self.types[component]]
        ]

    def write(
        self, components: Sequence[int], steps: Steps, values: Sequence[Value], where: Mask
    ) -> None:
        offset = _byte_offset(steps, self.pitch)
        olds = values if where.constant else self.read(components, steps)
        for component, value, old in zip(components, values, olds, strict=True):
            word = broadcast(select(where, value, old).to(_stored(value.type)), self.lanes)
            store_column(self.start + component * self.pitch, offset, word)


class Comparer(Cells):
    """Stores nothing, but notes in which lanes all that is written equals what is there."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.in_memory = cells, cells.in_memory
        self.equal = Var(TRUE)

    def write(
        self, components: Sequence[int], steps: Steps, values: Sequence[Value], where: Mask
    ) -> None:
        for old, value in zip(self.cells.read(components, steps), values, strict=True):
            self.equal.value &= old == value


def sampler_types(type: Type) -> list[Sampler | None]:
    """Return the type of each flat component that is a sampler."""
    match type:
        case Sampler():
            return [type]
        case Array():
            return sampler_types(type.element) * type.length
        case Structure():
            return [each for field in type.fields for each in sampler_types(field.type)]
    return [None] * type.size


class Uniform(Cells):
    """A uniform, read where it lies. The value of a sampler is its own offset."""

    in_memory = frozen = True

    def __init__(self, variable: ir.Variable, blocks: Sequence[Pointer]) -> None:
        self.blocks = blocks  # More than one for an array of blocks.
        self.offsets = variable.offsets
        self.types = lane_types_of(variable.type)
        self.samplers = sampler_types(variable.type)

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        across = tuple(step for step in steps if step.stride >= len(self.offsets))
        within = tuple(step for step in steps if step.stride < len(self.offsets))
        return _choose(lambda component: self._load(component, within), components, across)

    def _load(self, component: int, steps: Steps) -> Value:
        block, inner = divmod(component, len(self.offsets))
        start = self.offsets[inner]
        offset = const(0, I32)
        for step in steps:
            offset += step.index * (self.offsets[inner + step.stride] - start)
        if self.samplers[component] is not None:
            return offset + start
        type = self.types[component]
        return gather(self.blocks[block] + start, offset, _stored(type), fixed=True).to(type)
