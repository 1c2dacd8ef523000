"""Choosing among the functions of one name: GLSL 4.00, section 6.1."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import lru_cache

from msgspec import structs

from rasterpipe.glsl.context import Context
from rasterpipe.glsl.conversions import converts
from rasterpipe.glsl.diagnostics import CompileError
from rasterpipe.glsl.dialect import NEVER, Dialect, Feature
from rasterpipe.glsl.symbols import Routine
from rasterpipe.shader import builtins, ir
from rasterpipe.shader.builtins import Overload
from rasterpipe.shader.types import Type

Types = tuple[Type, ...]
_LISTED = 8  # How many candidates an error shows.


def _all(name: str, stage: ir.Stage) -> Sequence[Overload]:
    found = builtins.overloads(name)
    if stage != "fragment" or not name.endswith("Lod"):
        return found
    # The first lookups with an explicit level were for vertex shaders alone.
    later = {"since": 130, "since_es": None, "extensions": ("GL_ARB_shader_texture_lod",)}
    return [structs.replace(each, **later) if each.since < 130 else each for each in found]


@lru_cache(maxsize=1024)
def available(name: str, dialect: Dialect, stage: ir.Stage) -> dict[Types, Overload]:
    """Return the overloads of a built-in function that a shader may call."""
    return {
        overload.parameters: overload
        for overload in _all(name, stage)
        if dialect.since(overload.since, overload.since_es or NEVER, *overload.extensions)
        and not (dialect.es and overload.until_es and dialect.version > overload.until_es)
        and (stage == "fragment" or not overload.fragment_only)
    }


def resolve(ctx: Context, span: ir.Span, name: str, given: Types) -> Routine | Overload:
    own = ctx.unit.routines.get(name, {})
    if given in own:
        return own[given]
    hidden = own and not ctx.dialect.since(130, 100)
    built_in = {} if hidden else available(name, ctx.dialect, ctx.stage)
    if given in built_in:
        return built_in[given]

    groups: tuple[Iterable[Routine | Overload], ...] = (own.values(), built_in.values())
    for group in groups:
        fitting = [each for each in group if _accepts(ctx.dialect, each, given)]
        if fitting:
            return _best(ctx.dialect, span, name, fitting, given)
    raise _no_match(ctx, span, name, given, [*own.values(), *built_in.values()])


def _types(candidate: Routine | Overload) -> Types:
    return candidate.parameter_types if isinstance(candidate, Routine) else candidate.parameters


def directions(candidate: Routine | Overload) -> list[str]:
    if isinstance(candidate, Routine):
        return [parameter.direction for parameter in candidate.function.parameters]
    return ["in"] * (len(candidate.parameters) - candidate.outputs) + ["out"] * candidate.outputs


def _accepts(dialect: Dialect, candidate: Routine | Overload, given: Types) -> bool:
    wanted = _types(candidate)
    return len(wanted) == len(given) and all(
        (direction == "out" or converts(dialect, argument, parameter))
        and (direction == "in" or converts(dialect, parameter, argument))
        for argument, parameter, direction in zip(given, wanted, directions(candidate), strict=True)
    )


def _best(
    dialect: Dialect, span: ir.Span, name: str, fitting: list[Routine | Overload], given: Types
) -> Routine | Overload:
    if len(fitting) == 1:
        return fitting[0]
    if dialect.has(Feature.SIGN_CONVERSIONS):  # The version that brought a ranking.
        exact = [{i for i, type in enumerate(_types(f)) if type == given[i]} for f in fitting]
        for candidate, own in zip(fitting, exact, strict=True):
            if all(own > other for other in exact if other is not own):
                return candidate
    message = f"the call {_signature(name, given)} is ambiguous; it could mean "
    raise CompileError(span, message + _listing(name, fitting))


def _no_match(
    ctx: Context, span: ir.Span, name: str, given: Types, candidates: list[Routine | Overload]
) -> CompileError:
    call = _signature(name, given)
    elsewhere = [] if name in ctx.unit.routines else list(_all(name, ctx.stage))
    exact = [overload for overload in elsewhere if overload.parameters == given]
    if exact or (elsewhere and not candidates):
        overload = (exact or elsewhere)[0]
        if overload.fragment_only and ctx.stage != "fragment":
            return CompileError(span, f"{call} exists only in fragment shaders")
        if ctx.dialect.es and overload.until_es:
            return CompileError(span, f"{call} is not available in {ctx.dialect}")
        since_es = overload.since_es or NEVER
        return ctx.dialect.lacks(span, call, overload.since, since_es, *overload.extensions)
    if not candidates:
        return ctx.unknown(span, name, "function")

    def likeness(candidate: Routine | Overload) -> tuple[bool, int]:
        types = _types(candidate)
        return len(types) == len(given), sum(a == b for a, b in zip(types, given, strict=False))

    nearest = sorted(candidates, key=likeness, reverse=True)
    return CompileError(span, f"no function matches {call}; there is {_listing(name, nearest)}")


def _signature(name: str, types: Types) -> str:
    return f"{name}({', '.join(map(str, types))})"


def _listing(name: str, candidates: Sequence[Routine | Overload]) -> str:
    shown = [_signature(name, _types(candidate)) for candidate in candidates[:_LISTED]]
    return ", ".join(shown + ["..."] * (len(candidates) > _LISTED))
