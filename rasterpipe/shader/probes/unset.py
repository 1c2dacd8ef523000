"""Following which components of each variable are not set yet, lane by lane.

Arrays, structures and `out` parameters are often passed on half filled, which does no harm. So
their copies carry the flags along, and only a read of a scalar, vector or matrix is a fault.
"""

from __future__ import annotations

from collections.abc import Sequence

from rasterpipe.jit.value import FALSE, TRUE, Mask, Value
from rasterpipe.shader import ir
from rasterpipe.shader.cells import Cells, Fixed, Registers, Steps
from rasterpipe.shader.evaluate import Place, Swizzled
from rasterpipe.shader.lower import Emitter, Host
from rasterpipe.shader.probes.base import Probed, subjects
from rasterpipe.shader.probes.faults import may_be_unset
from rasterpipe.shader.types import BOOL, Array, Numeric, Type


class _Throughout(Cells):
    """The same flag for every component."""

    in_memory = frozen = True

    def __init__(self, flag: Mask) -> None:
        self.flag = flag

    def read(self, components: Sequence[int], steps: Steps) -> list[Value]:
        return [self.flag] * len(components)


def _throughout(flag: Mask, type: Type) -> Place:
    return Place(_Throughout(flag), range(type.size))


class Flagging(Probed):
    """Beside the cells of a variable that may be unset are others, which are true where it is."""

    def __init__(self, module: ir.Module, host: Host, alive: Mask, emitter: Emitter | None) -> None:
        super().__init__(module, host, alive, emitter)
        self.followed = may_be_unset(subjects(module))
        self.flags: dict[Cells, Cells] = {}

    def found_unset(self, subject: ir.Expression | ir.Variable, flags: list[Mask]) -> None:
        """An expression is read, or an output is taken, with these components unset."""
        raise NotImplementedError

    def _flags_of(self, place: Place) -> Place | None:
        cells = self.flags.get(place.cells)
        if isinstance(place.cells, Swizzled) and (whole := self._flags_of(place.cells.whole)):
            cells = Swizzled(whole)
        return Place(cells, place.components, place.steps) if cells else None

    def _follow(self, variable: ir.Variable, first: Place | None) -> None:
        if variable not in self.followed:
            return
        size = variable.type.size
        cells: Cells
        if variable in self.uses.indexed:
            cells = self.scratch(Array(BOOL, size))
        else:
            cells = Registers([FALSE] * size)
        first = first or _throughout(FALSE, variable.type)
        Place(cells, range(size)).copy(first, variable.type, TRUE)
        self.flags[self.cells[variable]] = cells

    def declare(
        self, variable: ir.Variable, values: Sequence[Value] | None, assigned: bool = False
    ) -> None:
        if values is None:
            super().declare(variable, values, assigned)
            self._follow(variable, _throughout(TRUE, variable.type))
            return
        earlier = self.flags.get(self.cells[variable]) if variable in self.cells else None
        super().declare(variable, values, assigned)
        if earlier:  # The result of a call is declared again when the call is over.
            self.flags[self.cells[variable]] = earlier

    def declare_copy(self, variable: ir.Variable, source: Place) -> None:
        self.cells.pop(variable, None)
        super().declare_copy(variable, source)
        flags = self._flags_of(source)
        if flags or variable in self.uses.assigned:
            self._follow(variable, flags)

    def assign(self, target: ir.Expression, place: Place, source: Place) -> None:
        super().assign(target, place, source)
        if flags := self._flags_of(place):
            given = self._flags_of(source) or _throughout(FALSE, target.type)
            flags.copy(given, target.type, self.writing(target))

    def source(self, node: ir.Expression) -> Place:
        place = self.place(node)
        flags = self._flags_of(place)
        if flags is None or not isinstance(node.type, Numeric):
            return place
        self.found_unset(node, flags.read())
        return Place(Fixed(place.read()), range(node.type.size))  # It is reported just once.

    def take_outputs(self) -> None:
        """Check the outputs. In a geometry shader, they are unset again afterwards."""
        for variable in self.module.variables:
            if variable.space == "output" and (flags := self._flags_of(self.whole(variable))):
                self.found_unset(variable, flags.read())
                flags.copy(_throughout(TRUE, variable.type), variable.type, self.mask.value)

    def statement(self, node: ir.Statement) -> None:
        if isinstance(node, ir.EmitVertex):
            self.take_outputs()
        super().statement(node)
