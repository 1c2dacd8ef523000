"""Linking one stage's outputs to the next one's inputs, and to transform feedback."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rasterpipe import limits
from rasterpipe.glsl.diagnostics import LinkError, check_limit, suggestion
from rasterpipe.glsl.packing import TIGHT
from rasterpipe.glsl.ports import port
from rasterpipe.glsl.predeclared import PER_VERTEX
from rasterpipe.glsl.reflection import Port
from rasterpipe.glsl.slots import Slots
from rasterpipe.glsl.stages import LinkedStage, uses_per_vertex
from rasterpipe.glsl.symbols import Block, Symbol
from rasterpipe.shader.ir import Space
from rasterpipe.shader.program import Capture, Varying
from rasterpipe.shader.types import Array, Numeric, Type, element_of


def connect(
    producer: LinkedStage | None, consumer: LinkedStage, strict: bool = True
) -> tuple[Varying, ...]:
    """Give slots to the inputs that `consumer` uses, and to the outputs that feed them.

    Unless `strict`, an input may lack its output.
    """
    check_locations(consumer, "input")
    sources = dict(_pairs(producer, consumer, strict)) if producer else {}
    slots: list[Varying] = []
    for symbol in consumer.of("input"):
        if symbol in consumer.active and not symbol.variable.builtin:
            symbol.variable.location = len(slots)
            size = _per_vertex(consumer, symbol.variable.type).size
            slots += [Varying(symbol.interpolation, symbol.centroid)] * size
            check_limit(
                len(slots), limits.MAX_VARYING_COMPONENTS, f"{consumer.stage} input components"
            )
            if producer and symbol in sources:
                sources[symbol].variable.location = symbol.variable.location
                producer.active.add(sources[symbol])
    return tuple(slots)


def _per_vertex(consumer: LinkedStage, type: Type) -> Type:
    return element_of(type) if consumer.stage == "geometry" else type


def _pairs(
    producer: LinkedStage, consumer: LinkedStage, strict: bool
) -> Iterator[tuple[Symbol, Symbol]]:
    """Yield each input with its output."""
    _check_builtins(producer, consumer)
    by_location = {s.layout["location"]: s for s in producer.of("output") if "location" in s.layout}
    outputs = {name: s for name, s in producer.globals.items() if s.variable.space == "output"}
    for name, symbol in consumer.globals.items():
        if symbol.variable.space != "input" or symbol.variable.builtin:
            continue
        location = symbol.layout.get("location")
        source = outputs.get(name) if location is None else by_location.get(location)
        if source is None and location is not None and name in outputs:
            source = None if "location" in outputs[name].layout else outputs[name]
        if source is not None:
            _check_pair(producer, source, consumer, symbol)
            yield symbol, source
        elif strict and symbol in consumer.active:
            where = suggestion(name, outputs) if location is None else f" at location {location}"
            raise LinkError(
                f"the {consumer.stage} shader reads '{name}', but the {producer.stage} shader has "
                f"no such output{where}"
            )
    for (space, name), block in consumer.blocks.items():
        if space == "input" and name != "gl_PerVertex":
            yield from _member_pairs(producer, consumer, block, strict)


def check_locations(stage: LinkedStage, space: Space) -> None:
    """Explicit locations only pair variables up, but they still must not overlap."""
    slots = Slots(f"{stage.stage} {space} location", limits.MAX_VARYING_COMPONENTS // 4)
    following: dict[Block | None, int] = {}  # A member's location defaults to the next one.
    for symbol in stage.of(space):
        block, type = symbol.block, symbol.variable.type
        default = following.get(block, block.layout.get("location")) if block else None
        if (location := symbol.layout.get("location", default)) is not None:
            leaves = TIGHT.leaves("", _per_vertex(stage, type) if space == "input" else type, 0)
            count = sum((leaf.length or 1) * getattr(leaf.type, "columns", 1) for leaf in leaves)
            following[block] = slots.claim(symbol.name, location, count) + count


def _member_pairs(
    producer: LinkedStage, consumer: LinkedStage, block: Block, strict: bool
) -> Iterator[tuple[Symbol, Symbol]]:
    source = producer.blocks.get(("output", block.name))
    if "location" in block.layout:
        outputs = (each for each in producer.blocks.values() if each.space == "output")
        source = next((each for each in outputs if each.layout == block.layout), source)
    if source is None:
        if not strict or consumer.active.isdisjoint(block.members.values()):
            return
        raise LinkError(f"the {producer.stage} shader has no output block '{block.name}'")
    arrayed = block.arrayed and consumer.stage != "geometry"
    if list(source.members) != list(block.members) or source.arrayed != arrayed:
        stages = f"the {producer.stage} and {consumer.stage} shaders"
        raise LinkError(f"block '{block.name}' differs between {stages}")
    for name, symbol in block.members.items():
        _check_pair(producer, source.members[name], consumer, symbol)
        yield symbol, source.members[name]


def _check_pair(
    producer: LinkedStage, output: Symbol, consumer: LinkedStage, input: Symbol
) -> None:
    def differs(given: object, wanted: object) -> LinkError:
        return LinkError(
            f"'{input.name}' is {given} in the {producer.stage} shader, "
            f"but {wanted} in the {consumer.stage} shader"
        )

    version = max(producer.version, consumer.version)
    wanted = _per_vertex(consumer, input.variable.type)
    members = [list(TIGHT.leaves("", type, 0)) for type in (output.variable.type, wanted)]
    if members[0] != members[1]:  # The names of structures do not matter.
        same_name = str(wanted) == str(output.variable.type)
        raise differs(output.variable.type, "has other members" if same_name else wanted)
    if output.interpolation != input.interpolation and version < 440:
        raise differs(output.interpolation, input.interpolation)
    invariance = ["invariant" if each.invariant else "not invariant" for each in (output, input)]
    if len(set(invariance)) > 1 and version < (300 if consumer.es else 420) and not input.block:
        raise differs(*invariance)
    if not consumer.es and version <= 120 and input in consumer.active and not output.written:
        raise LinkError(f"the varying '{input.name}' is read, but never written")


def _check_builtins(producer: LinkedStage, consumer: LinkedStage) -> None:
    given = producer.per_vertex.get("output", tuple(PER_VERTEX))
    wanted = consumer.per_vertex.get("input", tuple(PER_VERTEX))
    if (
        given != wanted
        and uses_per_vertex(producer, "output")
        and uses_per_vertex(consumer, "input")
    ):
        raise LinkError("the vertex and geometry shaders must redeclare gl_PerVertex alike")
    if consumer.es and consumer.version == 100:
        for derived, source in (("gl_FragCoord", "gl_Position"), ("gl_PointCoord", "gl_PointSize")):
            if _is_invariant(consumer, derived) and not _is_invariant(producer, source):
                raise LinkError(f"'{derived}' can be invariant only if '{source}' is")


def _is_invariant(stage: LinkedStage, name: str) -> bool:
    return name in stage.globals and stage.globals[name].invariant


class Feedback:
    """Finds the outputs that transform feedback names, and lays them out in its buffers."""

    def __init__(self, stage: LinkedStage, names: Sequence[str], interleaved: bool) -> None:
        self.ports: list[Port] = []
        self.captures: list[Capture] = []
        self.strides: list[int] = []
        if not interleaved:
            check_limit(len(names), limits.MAX_TRANSFORM_FEEDBACK_BUFFERS, "feedback buffers")
        limit = limits.MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS
        if interleaved:
            limit = limits.MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS
        parts = _capturable(stage) if names else {}
        captured: set[tuple[Symbol, int]] = set()
        for name in names:
            if name not in parts:
                hint = suggestion(name, parts) if name not in PER_VERTEX else ""
                message = f"transform feedback names '{name}', which is no {stage.stage} output"
                raise LinkError(message + hint)
            symbol, first, type = parts[name]
            components = {(symbol, first + i) for i in range(type.size)}
            if components & captured:
                raise LinkError(f"transform feedback captures '{name}' more than once")
            captured |= components
            stage.active.add(symbol)
            if not (interleaved and self.strides):
                self.strides.append(0)
            buffer = len(self.strides) - 1
            self.ports.append(port(name, type))
            self.captures.append(Capture(symbol.name, first, type.size, buffer, self.strides[-1]))
            self.strides[-1] += 4 * type.size
            check_limit(self.strides[-1] // 4, limit, "components in one feedback buffer")


def _capturable(stage: LinkedStage) -> dict[str, tuple[Symbol, int, Type]]:
    """Return each name that feedback accepts, with its variable, first component and type."""
    parts: dict[str, tuple[Symbol, int, Type]] = {}
    for symbol in stage.of("output"):
        type = symbol.variable.type
        roots = [(symbol.name, type)]
        if symbol.block and symbol.block.arrayed:
            names = (symbol.name.replace(".", f"[{i}].") for i in range(symbol.block.length))
            roots = [(name, element_of(type)) for name in names]
        for position, (root, root_type) in enumerate(roots):
            for leaf in TIGHT.leaves(root, root_type, 4 * position * root_type.size):
                assert isinstance(leaf.type, Numeric)
                name, first = leaf.name.removesuffix("[0]"), leaf.offset // 4
                whole = Array(leaf.type, leaf.length) if leaf.length else leaf.type
                parts[name] = symbol, first, whole
                for i in range(leaf.length):
                    parts[f"{name}[{i}]"] = symbol, first + i * leaf.type.size, leaf.type
    return parts
