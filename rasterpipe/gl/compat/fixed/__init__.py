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
from rasterpipe.gl.compat.registry import EXTENSIONS

__all__ = ["Chooser", "State"]

# All are part of OpenGL 3.0, but older programs look for them by these names.
EXTENSIONS += (
    "GL_ARB_color_buffer_float",
    "GL_ARB_depth_texture",
    "GL_ARB_multitexture",
    "GL_ARB_point_parameters",
    "GL_ARB_point_sprite",
    "GL_ARB_shadow",
    "GL_ARB_texture_cube_map",
    "GL_ARB_texture_env_add",
    "GL_ARB_texture_env_combine",
    "GL_ARB_texture_env_crossbar",
    "GL_ARB_texture_env_dot3",
    "GL_ARB_transpose_matrix",
    "GL_EXT_fog_coord",
    "GL_EXT_rescale_normal",
    "GL_EXT_secondary_color",
    "GL_EXT_separate_specular_color",
    "GL_EXT_texture_lod_bias",
)
