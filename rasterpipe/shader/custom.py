"""Passes over the shader IR that a user has asked for, and running them on a linked stage.

They run at every link, and kernels are keyed on the IR that they leave. So no cache can serve
stale code, whatever a pass reads and however it is edited.
"""

from __future__ import annotations

import hashlib
import time
from collections.abc import Callable, Sequence
from typing import TypeAlias

from msgspec import Struct, structs

from rasterpipe import floats
from rasterpipe.errors import InputError
from rasterpipe.shader import ir
from rasterpipe.shader.program import Shader, Step

Function: TypeAlias = Callable[[ir.Module], object]


class PassError(InputError):
    """A pass has left the IR in a state that breaks its rules."""


class Pass(Struct, frozen=True):
    name: str
    function: Function


registered: dict[str, Pass] = {}  # In the order in which they run.


@floats.default_mode()
def run(shader: Shader, passes: Sequence[Pass]) -> Shader:
    """Return the stage as the passes leave it, verifying it after each."""
    from rasterpipe.shader.analysis import pack

    for each in passes:
        module, start = shader.module(), time.perf_counter()
        interface = _interface(module)
        try:
            returned = each.function(module)
        except Exception as error:
            error.add_note(f'in the pass "{each.name}", on a {module.stage} shader')
            raise
        step = Step(each.name, time.perf_counter() - start, shader)
        _check(each.name, module, interface, returned)
        new = pack(module)
        shader = Shader(
            digest=hashlib.sha256(f"{shader} {each.name} {new}".encode()).hexdigest()[:32],
            packed=new.packed,
            # As in GLSL, mentioning a built-in counts, even in code that turns out to be dead.
            inputs=shader.inputs | new.inputs,
            outputs=shader.outputs | new.outputs,
            clip_distances=max(shader.clip_distances, new.clip_distances),
            discards=new.discards,
            steps=(*shader.steps, step),
        )
    return shader


def _interface(module: ir.Module) -> object:
    return module.stage, [structs.astuple(variable) for variable in module.variables]


def _check(name: str, module: ir.Module, interface: object, returned: object) -> None:
    from rasterpipe.shader.verifier import Broken, verify

    try:
        if isinstance(returned, ir.Module) and returned is not module:
            raise Broken(module, "a pass changes it in place, and cannot return another")
        if _interface(module) != interface:
            raise Broken(module, "its inputs, outputs and uniforms must stay as they were linked")
        verify(module)
    except Broken as error:
        raise PassError(f'the pass "{name}" broke a {module.stage} shader: {error}') from None
