"""What every kernel that runs a shader gives it: uniforms, textures, array memory, cancelling.

The kernel's notes say what it asked for: `needs`, in the order of its NEED records, and `arrays`.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from rasterpipe.jit.graph import current
from rasterpipe.jit.layout import Record
from rasterpipe.jit.memory import call, load, stack, store
from rasterpipe.jit.types import I64, PTR, VOID
from rasterpipe.jit.value import Int, Mask, Pointer, Value, broadcast
from rasterpipe.pipeline.records import LOG_HEADER, NEED, PIPELINE, QUERIES, SHADER_STAGES
from rasterpipe.pipeline.worker import WORKER, Areas, cancelled
from rasterpipe.shader import ir, lookups
from rasterpipe.shader.cells import lane_types_of
from rasterpipe.shader.lower import Emitter, Lowering

# A uniform block's index, or a sampler's slot with the lookup made on it.
Need: TypeAlias = tuple[int, lookups.Lookup | None]


class ShaderHost:
    def __init__(self, stage: ir.Stage, lanes: int, draw: Record, worker: Pointer) -> None:
        self.lanes, self.draw, self.worker = lanes, draw, worker
        pipeline = PIPELINE.at(draw.pipeline, fixed=True)
        self.table = draw.resources + pipeline.item("needs", SHADER_STAGES.index(stage))
        self.operands = stack(lookups.ROWS * lookups.ROW_BYTES)
        self.arrays = Areas()
        self.needs: dict[Need, int] = {}  # With how many bytes of a block are read.
        self.notes = current().notes
        self.notes.update(needs=self.needs, arrays=0, lanes=lanes)

    def lowering(
        self,
        module: ir.Module,
        probe: str,
        alive: Mask,
        who: Sequence[Int],
        emitter: Emitter | None = None,
        beyond: Mapping[int, Mask] | None = None,
    ) -> Lowering:
        """Return what runs the shader, with probes if the draw is being debugged.

        For those, `who` names each lane: by row and column, or by instance and by vertex or
        primitive. `beyond` has the lanes that found no data, for each location of a vertex input.
        """
        if not probe or (probe != "check" and module.stage != "fragment"):
            return Lowering(module, self, alive, emitter)
        from rasterpipe.shader.probes import check, cost, trace

        log = QUERIES.at(self.draw.queries, fixed=True).log
        if probe == "trace":
            return trace.Tracing(module, self, alive, log + LOG_HEADER)
        if probe == "cost":
            width = PIPELINE.at(self.draw.pipeline, fixed=True).item("size", 0)
            return cost.Counting(module, self, alive, log, who[0] * width + who[1])
        return check.Checking(module, self, alive, emitter, log, who, beyond or {})

    def _entry(self, need: Need, size: int = 0) -> Record:
        self.needs[need] = max(size, self.needs.get(need, 0))
        return NEED.at(self.table + list(self.needs).index(need) * NEED.size, fixed=True)

    def uniforms(self, block: int | None, size: int) -> Pointer:
        if block is None:
            return self.draw.uniforms
        entry = self._entry((block, None), size)
        return (entry.data + (self.draw.uniforms.to(I64) & entry.relative)).to(PTR)

    def scratch(self, size: int) -> Pointer:
        offset = self.arrays.take(size)
        self.notes["arrays"] = self.arrays.size
        return WORKER.at(self.worker, fixed=True).arrays + offset

    def sample(
        self, slot: int, lookup: lookups.Lookup, operands: Mapping[int, Value], op: ir.Op
    ) -> list[Value]:
        entry, rows = self._entry((slot, lookup)), self.operands
        stored = [
            store(rows + row * lookups.ROW_BYTES, broadcast(value, self.lanes), weak=True)
            for row, value in operands.items()
        ]
        done = call(entry.routine, VOID, entry.data, rows, self.lanes, weak=True, after=stored)
        return [
            load(rows + row * lookups.ROW_BYTES, type, self.lanes, after=[done])
            for row, type in enumerate(lane_types_of(op.type))
        ]

    def cancelled(self) -> Mask:
        return cancelled(self.worker)
