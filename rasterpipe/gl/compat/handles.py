"""Extensions that later versions took in, under the names that older programs look for.

Nearly all their calls are aliases. Those here take either a shader or a program.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe.gl import enums as GL
from rasterpipe.gl import introspection, memory, programs
from rasterpipe.gl.compat.registry import ENTRIES, EXTENSIONS, entry
from rasterpipe.gl.errors import one_of
from rasterpipe.gl.names import name_or_zero

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

_PROGRAM_OBJECT, _SHADER_OBJECT, _OBJECT_TYPE = 0x8B40, 0x8B48, 0x8B4E

EXTENSIONS += (
    "GL_ARB_draw_buffers",
    "GL_ARB_fragment_shader",
    "GL_ARB_occlusion_query",
    "GL_ARB_shader_objects",
    "GL_ARB_shading_language_100",
    "GL_ARB_vertex_shader",
    "GL_ARB_window_pos",
    "GL_EXT_bgra",
    "GL_EXT_blend_color",
    "GL_EXT_blend_equation_separate",
    "GL_EXT_blend_func_separate",
    "GL_EXT_blend_minmax",
    "GL_EXT_draw_range_elements",
    "GL_EXT_framebuffer_blit",
    "GL_EXT_framebuffer_multisample",
    "GL_EXT_framebuffer_object",
    "GL_EXT_multi_draw_arrays",
    "GL_EXT_texture3D",
    "GL_SGIS_generate_mipmap",
)


@entry
def glDeleteObjectARB(ctx: Context, name: int) -> None:
    is_shader = programs.glIsShader(ctx, name)
    (programs.glDeleteShader if is_shader else programs.glDeleteProgram)(ctx, name)


@entry
def glGetHandleARB(ctx: Context, which: int) -> int:
    one_of("pname", which, [_PROGRAM_OBJECT])
    return name_or_zero(ctx.program)


@entry
def glGetInfoLogARB(ctx: Context, name: int, size: int, length: int, text: int) -> None:
    is_shader = programs.glIsShader(ctx, name)
    get = introspection.glGetShaderInfoLog if is_shader else introspection.glGetProgramInfoLog
    get(ctx, name, size, length, text)


@entry
def glGetObjectParameterivARB(ctx: Context, name: int, parameter: int, output: int) -> None:
    is_shader = programs.glIsShader(ctx, name)
    get = introspection.glGetShaderiv if is_shader else introspection.glGetProgramiv
    get(ctx, name, GL.DELETE_STATUS if parameter == _OBJECT_TYPE else parameter, output)
    if parameter == _OBJECT_TYPE:
        memory.write(output, "i", _SHADER_OBJECT if is_shader else _PROGRAM_OBJECT)


@entry
def glGetObjectParameterfvARB(ctx: Context, name: int, parameter: int, output: int) -> None:
    glGetObjectParameterivARB(ctx, name, parameter, output)
    memory.write(output, "f", *memory.read(output, "i"))


ENTRIES["glGetAttachedObjectsARB"] = introspection.glGetAttachedShaders
