"""Finding what GLSL leaves undefined, and the first NaN or infinity, as a shader runs.

A run notes the lanes that go wrong at each site, and adds them to the log when it is over. So a
lane counts once for a site, however often it gets there.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce

from rasterpipe.jit.flow import Var, loop, set_bits, span, when
from rasterpipe.jit.lanes import lane, lane_index, quad_swizzle
from rasterpipe.jit.memory import atomic, call, gather, load, store, table
from rasterpipe.jit.types import F32, I32, I64, PTR, U32
from rasterpipe.jit.value import FALSE, TRUE, Int, Mask, Pointer, Value, broadcast, const, select
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.builtins.textures import FORMS, MIPMAPPED
from rasterpipe.shader.cells import Steps
from rasterpipe.shader.lower import Emitter, Host, Outputs
from rasterpipe.shader.probes.base import Subject
from rasterpipe.shader.probes.faults import HEADER, MOST_DETAILS, TALLY, Fault, sites_of
from rasterpipe.shader.probes.unset import Flagging
from rasterpipe.shader.types import INT, Numeric, Sampler, locations

# Each component of their results depends on more than the same component of their operands.
_MIXING = frozenset(
    ("normalize", "cross", "reflect", "refract", "faceforward", "matmul", "outerProduct", "inverse")
)
_NEIGHBOURS = ((1, 0, 3, 2), (2, 3, 0, 1))


def _any(masks: Iterable[Mask]) -> Mask:
    return reduce(Value.__or__, masks, FALSE)


def _not_finite(value: Value) -> Mask:
    return ~(abs(value) < math.inf) if value.type is F32 else FALSE


class Checking(Flagging):
    def __init__(
        self,
        module: ir.Module,
        host: Host,
        alive: Mask,
        emitter: Emitter | None,
        log: Pointer,
        who: Sequence[Int],
        beyond: Mapping[int, Mask],
    ) -> None:
        super().__init__(module, host, alive, emitter)
        self.log, self.who, self.beyond = log, who, beyond
        self.sites = {site: number for number, site in enumerate(sites_of(module))}
        self.wrong = host.scratch(4 * len(self.sites))  # The lanes of each site, as bits.
        self.pitch = 4 * host.lanes * MOST_DETAILS
        self.details = host.scratch(self.pitch * len(self.sites))  # A row of lanes for each.
        self.row_counts = [0] * len(self.sites)

    def run(self, read_input: Callable[[ir.Variable], Sequence[Value]]) -> Outputs:
        call("memset", PTR, self.wrong, 0, const(4 * len(self.sites), I64))
        outputs = super().run(read_input)
        if self.module.stage != "geometry":
            self.mask.value = TRUE  # Lanes that returned early have outputs too.
            self.take_outputs()
        if self.sites:
            self._add_to_log()
        return outputs

    # Counting

    def _note(self, subject: Subject, fault: Fault, wrong: Mask, *details: Int) -> None:
        """Keep the details of each lane's first time, which the report's words are made from."""
        number = self.sites.get((subject, fault))
        if number is None or wrong.constant is False:
            return
        place, lanes = self.wrong + 4 * number, self.host.lanes
        before = load(place, U32)
        new = self.bits(wrong & self.counted) & ~before
        store(place, before | new)
        if not details:
            return
        self.row_counts[number] = len(details)
        with when(new != 0, rare=True):
            is_new = new >> lane_index(lanes, U32) & 1 != 0
            for position, detail in enumerate(details):
                row = self.details + (number * self.pitch + 4 * lanes * position)
                store(row, select(is_new, detail.view(I32), load(row, I32, lanes)))

    def _add_to_log(self) -> None:
        """Threads take turns, so that an example keeps its own details."""
        header = HEADER.at(self.log, fixed=True)
        tallies = self.log + header.item(self.module.stage, 0)
        row_counts = table(self.row_counts, I32)
        for site in span(0, len(self.sites)):
            wrong = load(self.wrong + 4 * site, U32)
            with when(wrong != 0, rare=True):
                with loop() as waiting:
                    waiting.exit_if(atomic("xchg", header.address("lock"), 1) == 0)
                details = self.details + site * self.pitch, load(row_counts + 4 * site, I32)
                for each in set_bits(wrong):
                    self._tally(tallies + site * TALLY.size, each, *details)
                atomic("xchg", header.address("lock"), 0)

    def _tally(self, place: Pointer, number: Int, rows: Pointer, row_count: Int) -> None:
        """The first pixel is the top left one. Of a primitive's instances, any may come first."""
        tally, lanes = TALLY.at(place), self.host.lanes
        major, minor = (lane(broadcast(part, lanes), number).view(I32) for part in self.who)

        def detail(position: Int) -> Int:
            return load(rows + (position * lanes + number.view(I32)) * 4, I32)

        rank = -major if self.module.stage == "fragment" else major
        order = rank.to(I64) << 32 | minor.view(U32).to(I64)
        if self.module.stage == "geometry":
            order = self._with_tie_broken(minor, detail, row_count)
        with when((tally.count == 0) | (order < tally.order)):
            tally.order = order
            store(tally.address("who", 0), major)
            store(tally.address("who", 1), minor)
            for position in span(0, row_count):
                store(tally.address("details", position), detail(position))
        tally.count += 1

    def _with_tie_broken(self, id: Int, detail: Callable[[Int], Int], row_count: Int) -> Int:
        mixed = Var(0)
        for position in span(0, row_count):
            mixed.value = mixed.value * 65599 + detail(position)
        return id.to(I64) << 32 | mixed.value.view(U32).to(I64)

    # NaN and infinity

    def _note_values(
        self, subject: Subject, values: Sequence[Value], excused: Sequence[Mask], *details: Int
    ) -> None:
        if (subject, "nan") in self.sites:
            pairs = [(v, no) for v, no in zip(values, excused, strict=True) if v.type is F32]
            self._note(subject, "nan", _any((v != v) & ~no for v, no in pairs), *details)
            infinite = _any((abs(v) == math.inf) & ~no for v, no in pairs)
            self._note(subject, "infinity", infinite, *details)

    def brought(
        self, variable: ir.Variable, components: Sequence[int], steps: Steps, values: list[Value]
    ) -> None:
        self._note_values(variable, values, [FALSE] * len(values))

    def evaluate(self, node: ir.Expression) -> list[Value]:
        values = super().evaluate(node)
        if isinstance(node, ir.Constant):
            self._note_values(node, values, [FALSE] * len(values))
        return values

    def _inherited(self, op: ir.Op, arguments: list[list[Value]]) -> list[Mask]:
        """Return the lanes in which each component of a result has an operand that is to blame."""
        size = op.type.size
        apart = op.name not in _MIXING and not builtins.is_texture(op.name)
        if apart and all(len(argument) in (1, size) for argument in arguments):
            blamed = [_any(_not_finite(a[k % len(a)]) for a in arguments) for k in range(size)]
        else:
            blamed = [_any(_not_finite(value) for a in arguments for value in a)] * size
        if self.module.stage == "fragment" and builtins.takes_derivatives(op):
            # A neighbour is no excuse unless it counts: nothing was said of a helper's NaN.
            blamed = [
                own | _any(quad_swizzle(own & self.counted, picks) for picks in _NEIGHBOURS)
                for own in blamed
            ]
        return blamed

    def operate(self, op: ir.Op, arguments: list[list[Value]]) -> list[Value]:
        results = super().operate(op, arguments)
        slots = arguments[0] if builtins.is_texture(op.name) else []
        if (op, "nan") in self.sites:
            self._note_values(op, results, self._inherited(op, arguments), *slots)
        for slot in slots:
            incomplete = gather(self.log + HEADER.size, slot, I32) != 0
            self._note(op, "incomplete", incomplete, slot)
            if (op, "texel") in self.sites:
                self._check_fetch(op, arguments, ~incomplete)
        return results

    # Ranges

    def in_range(self, node: ir.Index, index: Int, count: int) -> Int:
        self._note(node, "index", index.view(U32) >= count, index)
        return super().in_range(node, index, count)

    def _check_fetch(self, op: ir.Op, arguments: list[list[Value]], complete: Mask) -> None:
        """The details: sampler, level or sample, how many there are, texel and size."""
        sampler, (slot, texel, *rest) = op.arguments[0].type, arguments
        assert isinstance(sampler, Sampler)

        def ask(name: str, size: int, *operands: list[Value]) -> list[Value]:
            query = ir.Op(Numeric(INT.base, size), op.span, name, op.arguments[:1])
            return self.look_up(query, [slot, *operands])

        if FORMS[op.name].offsets:
            moved = [part + offset for part, offset in zip(texel, rest.pop(), strict=False)]
            texel = moved + texel[len(moved) :]
        has_levels = sampler.dimension in MIPMAPPED
        level, levels = const(0, I32), const(1, I32)
        if rest:
            level = rest[0][0]
            (levels,) = ask("textureQueryLevels" if has_levels else "textureSamples", 1)
        size = ask("textureSize", len(texel), *rest[:has_levels])
        pairs = zip([level, *texel], [levels, *size], strict=True)
        outside = _any(number.view(U32) >= count.view(U32) for number, count in pairs)
        self._note(op, "texel", outside & complete, *slot, level, levels, *texel, *size)

    def begin(self) -> None:
        super().begin()
        for variable in self.module.variables:
            if (variable, "vertex") in self.sites and variable.location is not None:
                used = range(variable.location, variable.location + len(locations(variable.type)))
                self._note(variable, "vertex", _any(self.beyond[location] for location in used))

    # What is not set

    def found_unset(self, subject: ir.Expression | ir.Variable, flags: list[Mask]) -> None:
        """The detail has a bit for each of the first 32 components."""
        bits = (flag.to(U32) << position for position, flag in enumerate(flags[:32]))
        fault: Fault = "unwritten" if isinstance(subject, ir.Variable) else "unset"
        self._note(subject, fault, _any(flags), reduce(Value.__or__, bits))
