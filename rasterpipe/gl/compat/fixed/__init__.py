"""Fixed-function state, and the shaders that are generated from it.

| Module | Job |
|---|---|
| `state`, `parameters` | what has been set, and the forms of the calls that set it |
| `matrices`, `maths` | the matrix stacks, and their arithmetic |
| `lighting`, `texturing`, `effects`, `stipples`, `switches` | the calls for the rest of the state |
| `attributes` | glPushAttrib |
| `left_out` | the calls that are refused, or that can have no effect |
| `vertex_stage`, `fragment_stage` | from state to a small key, and from the key to GLSL |
| `programs`, `uniforms` | choosing what a draw runs, and giving it the state's values |
"""

from rasterpipe.gl.compat.fixed import (  # noqa: F401  (They declare entry points.)
    attributes,
    left_out,
    stipples,
    texturing,
)
from rasterpipe.gl.compat.fixed.programs import Chooser
from rasterpipe.gl.compat.fixed.state import State

__all__ = ["Chooser", "State"]
