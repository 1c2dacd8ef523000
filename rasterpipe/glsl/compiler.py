"""The phases in order, with every fault turned into a log."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from rasterpipe.glsl import statements
from rasterpipe.glsl.context import Context
from rasterpipe.glsl.diagnostics import CompileError, LinkError, Log
from rasterpipe.glsl.emulation import Emulation
from rasterpipe.glsl.linker import link_units
from rasterpipe.glsl.parse import parse
from rasterpipe.glsl.preprocess import preprocess
from rasterpipe.glsl.reflection import Linked, Profile
from rasterpipe.glsl.symbols import Unit
from rasterpipe.shader.ir import NOWHERE, Stage

# The limits on nesting leave room on Python's stack, unless the caller has used most of it.
_TOO_DEEP = "the shader nests too deeply for what is left of Python's stack"

# A link usually follows its compiles at once, and takes over their work.
_KEPT_UNITS = 16
_unlinked: dict[tuple[Stage, str, Profile], Unit] = {}


def _compile(stage: Stage, source: str, profile: Profile, log: Log) -> Unit:
    text = preprocess(stage, source, log, profile)
    declarations = parse(text.tokens, text.dialect)
    return statements.check(Context(stage, text.dialect, text.all_invariant), declarations)


def check_source(stage: Stage, source: str, profile: Profile = "core") -> tuple[bool, str]:
    """Return whether a shader compiles, and its log."""
    log = Log()
    try:
        _unlinked[stage, source, profile] = _compile(stage, source, profile, log)
    except CompileError as error:
        log.add("error", error.span, error.message)
        return False, log.text
    except RecursionError:
        log.add("error", NOWHERE, _TOO_DEEP)
        return False, log.text
    for oldest in list(_unlinked)[:-_KEPT_UNITS]:
        _unlinked.pop(oldest, None)
    return True, log.text


def link_sources(
    shaders: Sequence[tuple[Stage, str]],
    attribute_bindings: Mapping[str, int],
    output_bindings: Mapping[str, tuple[int, int]],
    feedback_varyings: Sequence[str],
    interleaved: bool,
    profile: Profile = "core",
    emulation: Emulation | None = None,
) -> Linked:
    """Link shaders that are known to compile."""
    try:
        kept = [_unlinked.pop((*shader, profile), None) for shader in shaders]
        units = [
            unit or _compile(*shader, profile, Log())
            for unit, shader in zip(kept, shaders, strict=True)
        ]
        if not units and profile == "core":
            raise LinkError("the program has no shaders")
        return link_units(
            units, attribute_bindings, output_bindings, feedback_varyings, interleaved, emulation
        )
    except LinkError as error:
        return Linked(f"error: {error}\n")
    except RecursionError:
        return Linked(f"error: {_TOO_DEEP}\n")
