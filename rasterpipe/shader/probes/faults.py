"""Where a module could go wrong, and the log in which a check counts the times that it does.

The log has a HEADER; a word for each word of the default uniform block, which is not zero for a
sampler whose texture is incomplete; and for each stage a TALLY for each of its sites.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

from rasterpipe.jit.layout import Layout
from rasterpipe.jit.types import I32, I64
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.analysis import root
from rasterpipe.shader.builtins.textures import FORMS
from rasterpipe.shader.ir import NOWHERE
from rasterpipe.shader.probes.base import Subject, subjects
from rasterpipe.shader.types import Array, Numeric, Structure, bases

Fault: TypeAlias = Literal[
    "nan", "infinity", "index", "texel", "vertex", "unset", "unwritten", "incomplete"
]
Site: TypeAlias = tuple[Subject, Fault]

MOST_DETAILS = 9
HEADER = Layout(lock=I64, vertex=I64, geometry=I64, fragment=I64)  # Where the tallies start.
# Of all the lanes counted, the example is the one with the least `order`.
TALLY = Layout(count=I64, order=I64, who=(I32, 2), details=(I32, MOST_DETAILS))

# These give finite results for all finite operands.
_HARMLESS = frozenset(
    ("neg", "abs", "sign", "min", "max", "clamp", "step", "convert", "transpose")
) | {"floor", "ceil", "trunc", "round", "roundEven", "fract"}


def may_be_unset(parts: Iterable[Subject]) -> set[ir.Variable | None]:
    """Return the variables that can start unset, or be given something that is."""
    found: set[ir.Variable | None] = set()
    for part in parts:
        match part:
            case ir.Variable() if part.space == "output":
                found.add(part)
            case ir.Variable() if part.space in ("local", "global"):
                found.update([part] * isinstance(part.type, Array | Structure))
            case ir.Declare() if part.value is None and part.variable.name:
                found.add(part.variable)
            case ir.Call():
                found.add(part.result)
                for parameter, place in zip(part.function.parameters, part.arguments, strict=True):
                    if parameter.direction != "in":
                        found |= {parameter.variable, root(place)}
    return found - {None}


def _is_needed(output: ir.Variable) -> bool:
    """A clip distance matters only while its plane is enabled, which a shader cannot know."""
    return output.builtin != "ClipDistance" if output.builtin else output.location is not None


def _faults(stage: ir.Stage, subject: Subject, unset: set[ir.Variable | None]) -> Iterator[Fault]:
    match subject:
        case ir.Variable():
            if subject.space == "output" and _is_needed(subject):
                yield "unwritten"
            if subject.space in ("input", "uniform") and "float" in bases(subject.type):
                yield from ("nan", "infinity")
            if subject.space == "input" and stage == "vertex" and not subject.builtin:
                yield "vertex"
        case ir.Expression() if subject.span == NOWHERE:
            pass
        case ir.Constant() if not all(map(math.isfinite, subject.values)):
            yield from ("nan", "infinity")
        case ir.Op():
            if subject.name not in _HARMLESS and "float" in bases(subject.type):
                yield from ("nan", "infinity")
            if builtins.is_texture(subject.name):
                yield "incomplete"
                if FORMS[subject.name].action == "fetch":
                    yield "texel"
        case ir.Expression():
            if isinstance(subject, ir.Index) and not isinstance(subject.index, ir.Constant):
                yield "index"
            if isinstance(subject.type, Numeric) and root(subject) in unset:
                yield "unset"


def sites_of(module: ir.Module) -> list[Site]:
    """Return the sites in the order of their tallies."""
    parts = subjects(module)
    unset = may_be_unset(parts)
    return [(part, fault) for part in parts for fault in _faults(module.stage, part, unset)]
