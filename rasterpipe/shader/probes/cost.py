"""Counting the work that each pixel takes. The log has two words for each: runs and operations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rasterpipe.jit.flow import Var, set_bits
from rasterpipe.jit.lanes import lane
from rasterpipe.jit.memory import atomic
from rasterpipe.jit.types import I64
from rasterpipe.jit.value import Int, Mask, Pointer, Value, broadcast, select
from rasterpipe.shader import ir
from rasterpipe.shader.analysis import Flow
from rasterpipe.shader.lower import Host, Outputs
from rasterpipe.shader.probes.base import Probed

_LOOKUP = 40  # What a texture lookup counts for; an addition is 1.


class Counting(Probed):
    def __init__(
        self, module: ir.Module, host: Host, alive: Mask, log: Pointer, pixel: Int
    ) -> None:
        super().__init__(module, host, alive)
        self.covered, self.log, self.pixel = alive, log, pixel
        self.prices, self.work = Flow(_LOOKUP), Var(0)

    def statement(self, node: ir.Statement) -> None:
        own = [child for child in ir.children(node) if isinstance(child, ir.Expression)]
        self.work.value += select(self.counted, 1 + self.prices.cost(own), 0)
        super().statement(node)

    def run(self, read_input: Callable[[ir.Variable], Sequence[Value]]) -> Outputs:
        outputs = super().run(read_input)
        work = broadcast(self.work.value, self.host.lanes)
        for number in set_bits(self.bits(self.covered)):
            pair = self.log + lane(self.pixel, number).to(I64) * 8
            atomic("add", pair, 1)  # The layers of a target share their pixels.
            atomic("add", pair + 4, lane(work, number))
        return outputs
