"""Linking uniforms: matching them across stages, and giving them storage and locations."""

from __future__ import annotations

import struct

from msgspec import structs

from rasterpipe import limits
from rasterpipe.glsl.diagnostics import LinkError, check_limit
from rasterpipe.glsl.legacy import HIDDEN_UNIFORMS
from rasterpipe.glsl.packing import TIGHT, Leaf, Packing, round_up
from rasterpipe.glsl.reflection import Uniform, UniformBlock
from rasterpipe.glsl.slots import Slots
from rasterpipe.glsl.stages import LinkedStage, check_same_block, unify
from rasterpipe.glsl.symbols import Block, Symbol, has_sampler
from rasterpipe.shader import ir
from rasterpipe.shader.types import Array, Sampler, bases

_FORMATS = {"float": "f", "int": "i", "uint": "I", "bool": "I"}


class Uniforms:
    """Lays out a program's active uniforms, and fills in the variables of every stage."""

    def __init__(self, stages: list[LinkedStage]) -> None:
        self.uniforms: list[Uniform] = []
        self.blocks: list[UniformBlock] = []
        self.defaults = bytearray()
        self.depth_range: int | None = None
        self.state: dict[str, int] = {}
        self._active = {symbol for stage in stages for symbol in stage.active}

        plain: dict[str, list[Symbol]] = {}
        named: dict[str, dict[ir.Stage, Block]] = {}
        for stage in stages:
            for name, symbol in stage.globals.items():
                if symbol.variable.space == "uniform":
                    plain.setdefault(name, []).append(symbol)
            for (space, name), block in stage.blocks.items():
                if space == "uniform":
                    named.setdefault(name, {})[stage.stage] = block
        _check_names(plain, named)
        for stage in stages:
            _check_limits(stage)
        self._default_block(list(plain.values()))
        for declarations in named.values():
            self._named_block(declarations)
            for kind in declarations:
                count = sum(kind in block.stages for block in self.blocks)
                check_limit(count, limits.MAX_UNIFORM_BLOCKS, f"{kind} uniform blocks")

    def _default_block(self, groups: list[list[Symbol]]) -> None:
        for first, *others in groups:
            for other in others:
                _unify_across_stages(first, other)
        locations = Slots("uniform location", limits.MAX_UNIFORM_LOCATIONS)
        for first, *_ in groups:
            if "location" in first.layout:
                count = sum(leaf.length or 1 for leaf in TIGHT.leaves("", first.variable.type, 0))
                locations.claim(first.name, first.layout["location"], count)
        for group in groups:
            # As in Mesa, an application may set a uniform with an initializer even if it is unused,
            # and may write to a location that it chose.
            first = group[0]
            is_kept = first.initial or (
                "location" in first.layout and not has_sampler(first.variable.type)
            )
            if is_kept or not self._active.isdisjoint(group):
                self._store(group, locations)

    def _store(self, group: list[Symbol], locations: Slots) -> None:
        """Append one variable to the default block."""
        first, offset = group[0], len(self.defaults)
        type = first.variable.type
        check_limit(type.size, limits.MAX_UNIFORM_COMPONENTS, f"components in '{first.name}'")
        for symbol in group:
            symbol.variable.offsets = tuple(
                range(offset, offset + 4 * symbol.variable.type.size, 4)
            )
        self.defaults += _first_contents(first)
        if first.variable.builtin == "DepthRange":
            self.depth_range = offset
            return
        leaves = list(TIGHT.leaves(first.name, type, offset))
        if first.name.startswith("gl_"):
            self.state[first.name] = offset
            if first.name not in HIDDEN_UNIFORMS:
                self.uniforms += (
                    Uniform(**structs.asdict(leaf)) for leaf in _in_use(group, leaves)
                )
            return
        location = first.layout.get("location")
        if location is None:
            leaves = _in_use(group, leaves)
            location = locations.take(first.name, sum(leaf.length or 1 for leaf in leaves))
        for leaf in leaves:
            self.uniforms.append(Uniform(**structs.asdict(leaf), location=location))
            location += leaf.length or 1

    def _named_block(self, declarations: dict[ir.Stage, Block]) -> None:
        first, *others = declarations.values()
        for other in others:
            check_same_block(first, other)
            for name, symbol in other.members.items():
                _unify_across_stages(first.members[name], symbol)
        members = [symbol for block in declarations.values() for symbol in block.members.values()]
        if "packed" in first.layout and self._active.isdisjoint(members):
            return

        index, start, end = len(self.blocks), len(self.uniforms), 0
        for name, symbol in first.members.items():
            type, packing = first.member_type(name), Packing(True, "row_major" in symbol.layout)
            offset = _member_offset(symbol, end, packing.alignment(type))
            end = offset + packing.size(type)
            check_limit(end, limits.MAX_UNIFORM_BLOCK_SIZE, f"bytes in block '{first.name}'")
            leaves = list(packing.leaves(symbol.name, type, offset))
            self.uniforms += (Uniform(**structs.asdict(leaf), block=index) for leaf in leaves)
            offsets = tuple(each for leaf in leaves for each in leaf.offsets())
            for block in declarations.values():
                variable = block.members[name].variable
                variable.offsets = offsets[: block.member_type(name).size]
                variable.block, variable.block_array = index, first.arrayed

        check_limit(first.length, limits.MAX_UNIFORM_BLOCKS, f"elements of '{first.name}'")
        held = tuple(range(start, len(self.uniforms)))
        for i in range(first.length or 1):
            name = f"{first.name}[{i}]" if first.arrayed else first.name
            binding = first.layout["binding"] + i if "binding" in first.layout else 0
            stages = frozenset(declarations)
            self.blocks.append(UniformBlock(name, round_up(end, 16), binding, stages, held))


def _check_names(plain: dict[str, list[Symbol]], named: dict[str, dict[ir.Stage, Block]]) -> None:
    """The members of blocks without an instance name share one namespace with plain uniforms."""
    owners = dict.fromkeys(plain, "")
    for block_name, declarations in named.items():
        for symbol in next(iter(declarations.values())).members.values():
            if owners.setdefault(symbol.name, block_name) != block_name:
                raise LinkError(f"uniform '{symbol.name}' is both in '{block_name}' and outside it")


def _check_limits(stage: LinkedStage) -> None:
    types = [s.variable.type for s in stage.of("uniform") if s in stage.active and not s.block]
    components = sum(type.size for type in types)
    check_limit(components, limits.MAX_UNIFORM_COMPONENTS, f"{stage.stage} uniform components")
    leaves = [leaf for type in types for leaf in TIGHT.leaves("", type, 0)]
    samplers = sum(leaf.length or 1 for leaf in leaves if isinstance(leaf.type, Sampler))
    check_limit(samplers, limits.MAX_TEXTURE_IMAGE_UNITS, f"{stage.stage} samplers")


def _unify_across_stages(first: Symbol, other: Symbol) -> None:
    """Arrays that each stage sized by its own indices take the greater length."""
    a, b = first.variable.type, other.variable.type
    if isinstance(a, Array) and isinstance(b, Array) and a.element == b.element:
        shorter, longer = (first, other) if a.length < b.length else (other, first)
        if shorter.implicitly_sized:
            shorter.retype(longer.variable.type)
    unify(first, other)


def _first_contents(symbol: Symbol) -> bytes:
    type = symbol.variable.type
    if isinstance(symbol.initial, ir.Constant):
        return struct.pack("".join(_FORMATS[b] for b in bases(type)), *symbol.initial.values)
    if (unit := symbol.layout.get("binding")) is not None:
        return struct.pack(f"{type.size}i", *range(unit, unit + type.size))
    return bytes(4 * type.size)


def _in_use(group: list[Symbol], leaves: list[Leaf]) -> list[Leaf]:
    """Cut an array after the last element that is read, as programs written for Mesa expect."""
    first = group[0]
    type = first.variable.type
    lengths = [symbol.used_length or 0 for symbol in group if symbol.refs]
    if not isinstance(type, Array) or first.initial or not all(lengths):
        return leaves
    used = Array(type.element, max(lengths))
    return list(TIGHT.leaves(first.name, used, leaves[0].offset))


def _member_offset(symbol: Symbol, end: int, alignment: int) -> int:
    """Return where a block's member starts, given where the one before it ends."""
    offset = symbol.layout.get("offset", round_up(end, alignment))
    if offset < end or offset % alignment:
        raise LinkError(
            f"the offset of '{symbol.name}' is misaligned, or overlaps the member before"
        )
    return round_up(offset, symbol.layout.get("align", 1))
