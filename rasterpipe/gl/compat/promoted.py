"""Extensions that became part of OpenGL. Older programs, and PyOpenGL, look for their names."""

from __future__ import annotations

import ctypes
from typing import TYPE_CHECKING

from rasterpipe.gl import introspection, programs
from rasterpipe.gl.compat.registry import entry
from rasterpipe.gl.errors import invalid_enum
from rasterpipe.gl.names import name_or_zero
from rasterpipe.gl.registry import answer

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

EXTENSIONS = (
    "GL_ARB_color_buffer_float",
    "GL_ARB_compatibility",
    "GL_ARB_depth_texture",
    "GL_ARB_draw_buffers",
    "GL_ARB_fragment_shader",
    "GL_ARB_multisample",
    "GL_ARB_multitexture",
    "GL_ARB_occlusion_query",
    "GL_ARB_point_parameters",
    "GL_ARB_point_sprite",
    "GL_ARB_shader_objects",
    "GL_ARB_shading_language_100",
    "GL_ARB_shadow",
    "GL_ARB_texture_border_clamp",
    "GL_ARB_texture_compression",
    "GL_ARB_texture_cube_map",
    "GL_ARB_texture_env_add",
    "GL_ARB_texture_env_combine",
    "GL_ARB_texture_env_crossbar",
    "GL_ARB_texture_env_dot3",
    "GL_ARB_texture_mirrored_repeat",
    "GL_ARB_transpose_matrix",
    "GL_ARB_vertex_shader",
    "GL_ARB_window_pos",
    "GL_EXT_bgra",
    "GL_EXT_blend_color",
    "GL_EXT_blend_equation_separate",
    "GL_EXT_blend_func_separate",
    "GL_EXT_blend_minmax",
    "GL_EXT_blend_subtract",
    "GL_EXT_draw_range_elements",
    "GL_EXT_fog_coord",
    "GL_EXT_framebuffer_blit",
    "GL_EXT_framebuffer_multisample",
    "GL_EXT_framebuffer_object",
    "GL_EXT_multi_draw_arrays",
    "GL_EXT_packed_pixels",
    "GL_EXT_point_parameters",
    "GL_EXT_rescale_normal",
    "GL_EXT_secondary_color",
    "GL_EXT_separate_specular_color",
    "GL_EXT_shadow_funcs",
    "GL_EXT_stencil_wrap",
    "GL_EXT_texture3D",
    "GL_EXT_texture_lod_bias",
    "GL_SGIS_generate_mipmap",
)

# In ARB_shader_objects, a handle names a shader or a program. Its other calls are aliases.
_PROGRAM_OBJECT, _SHADER_OBJECT, _OBJECT_TYPE = 0x8B40, 0x8B48, 0x8B4E


@entry
def glDeleteObjectARB(ctx: Context, handle: int) -> None:
    if programs.glIsShader(ctx, handle):
        programs.glDeleteShader(ctx, handle)
    else:
        programs.glDeleteProgram(ctx, handle)


@entry
def glGetHandleARB(ctx: Context, parameter: int) -> int:
    if parameter != _PROGRAM_OBJECT:
        raise invalid_enum("pname", parameter)
    return name_or_zero(ctx.program)


@entry
def glGetAttachedObjectsARB(ctx: Context, handle: int, *outputs: int) -> None:
    introspection.glGetAttachedShaders(ctx, handle, *outputs)


@entry
def glGetInfoLogARB(ctx: Context, handle: int, *outputs: int) -> None:
    if programs.glIsShader(ctx, handle):
        introspection.glGetShaderInfoLog(ctx, handle, *outputs)
    else:
        introspection.glGetProgramInfoLog(ctx, handle, *outputs)


@entry
def glGetObjectParameterivARB(ctx: Context, handle: int, parameter: int, output: int) -> None:
    is_shader = programs.glIsShader(ctx, handle)
    if parameter == _OBJECT_TYPE:
        if not is_shader:
            programs.find(ctx, handle, programs.Program)
        answer(output, "i", _SHADER_OBJECT if is_shader else _PROGRAM_OBJECT)
    elif is_shader:
        introspection.glGetShaderiv(ctx, handle, parameter, output)
    else:
        introspection.glGetProgramiv(ctx, handle, parameter, output)


@entry
def glGetObjectParameterfvARB(ctx: Context, handle: int, parameter: int, output: int) -> None:
    value = ctypes.c_int()
    glGetObjectParameterivARB(ctx, handle, parameter, ctypes.addressof(value))
    answer(output, "f", value.value)
