"""Where a value's components lie in memory: OpenGL 3.3, section 2.11.4, or packed tightly."""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from rasterpipe.shader.types import Array, Numeric, Sampler, Structure, Type


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class Leaf(Struct):
    """A value of a basic type or an array of them, which OpenGL counts as one uniform."""

    name: str
    type: Numeric | Sampler
    length: int
    offset: int
    array_stride: int
    matrix_stride: int
    row_major: bool

    def offsets(self) -> list[int]:
        """Return the offset of each flat component."""
        rows = self.type.rows if isinstance(self.type, Numeric) else 1
        row_step, column_step = (
            (self.matrix_stride, 4) if self.row_major else (4, self.matrix_stride)
        )
        return [
            self.offset + element * self.array_stride + column * column_step + row * row_step
            for element in range(self.length or 1)
            for column in range(self.type.size // rows)
            for row in range(rows)
        ]


class Packing(Struct, frozen=True):
    std140: bool
    row_major: bool = False

    def alignment(self, type: Type) -> int:
        if not self.std140:
            return 4
        if isinstance(type, Numeric) and type.columns == 1:
            return 4 * type.rows if type.rows < 3 else 16
        return 16

    def size(self, type: Type) -> int:
        if not self.std140:
            return 4 * type.size
        if isinstance(type, Array):
            return self._stride(type) * type.length
        if isinstance(type, Structure):
            return round_up(self._field_offsets(type)[-1], 16)
        if isinstance(type, Numeric) and type.columns > 1:
            return 16 * (type.rows if self.row_major else type.columns)
        return 4 * type.size

    def _stride(self, type: Array) -> int:
        return round_up(self.size(type.element), self.alignment(type))

    def _field_offsets(self, type: Structure) -> list[int]:
        """Return where each field starts, and then where the last one ends."""
        offsets, end = [], 0
        for field in type.fields:
            offsets.append(round_up(end, self.alignment(field.type)))
            end = offsets[-1] + self.size(field.type)
        return [*offsets, end]

    def leaves(self, name: str, type: Type, offset: int) -> Iterator[Leaf]:
        if isinstance(type, Structure):
            for field, start in zip(type.fields, self._field_offsets(type), strict=False):
                yield from self.leaves(f"{name}.{field.name}", field.type, offset + start)
        elif not isinstance(type, Array):
            yield self._leaf(name, type, 0, offset, 0)
        elif isinstance(type.element, Numeric | Sampler):
            yield self._leaf(f"{name}[0]", type.element, type.length, offset, self._stride(type))
        else:
            stride = self._stride(type)
            for i in range(type.length):
                yield from self.leaves(f"{name}[{i}]", type.element, offset + i * stride)

    def _leaf(
        self, name: str, type: Numeric | Sampler, length: int, offset: int, stride: int
    ) -> Leaf:
        if isinstance(type, Sampler) or type.columns == 1:
            return Leaf(name, type, length, offset, stride, 0, False)
        matrix_stride = 16 if self.std140 else 4 * type.rows
        return Leaf(name, type, length, offset, stride, matrix_stride, self.row_major)


TIGHT = Packing(std140=False)
