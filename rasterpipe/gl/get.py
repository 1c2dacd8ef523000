"""glGet, and the strings and limits that describe the driver."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rasterpipe import limits
from rasterpipe.device.storage import address_of
from rasterpipe.gl import enums as GL
from rasterpipe.gl import images
from rasterpipe.gl.errors import RoutineError, below, choose, invalid_enum
from rasterpipe.gl.registry import ENTRIES, INDEXED_VALUES, VALUES, answer, constants, entry
from rasterpipe.jit.host import host_target

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

# Most are part of OpenGL 3.3. Clients look for them all the same.
_OWN_EXTENSIONS = (
    "GL_ARB_blend_func_extended",
    "GL_ARB_clip_control",
    "GL_ARB_copy_buffer",
    "GL_ARB_depth_clamp",
    "GL_ARB_draw_elements_base_vertex",
    "GL_ARB_explicit_attrib_location",
    "GL_ARB_fragment_coord_conventions",
    "GL_ARB_half_float_vertex",
    "GL_ARB_map_buffer_alignment",
    "GL_ARB_map_buffer_range",
    "GL_ARB_occlusion_query2",
    "GL_ARB_provoking_vertex",
    "GL_ARB_shader_bit_encoding",
    "GL_ARB_sync",
    "GL_ARB_timer_query",
    "GL_ARB_uniform_buffer_object",
    "GL_ARB_vertex_array_bgra",
    "GL_ARB_vertex_array_object",
    "GL_ARB_vertex_type_2_10_10_10_rev",
    "GL_KHR_debug",
)
# These only add to the shading language.
_LANGUAGE_EXTENSIONS = (
    "GL_ARB_conservative_depth",
    "GL_ARB_derivative_control",
    "GL_ARB_shader_texture_lod",
    "GL_ARB_shading_language_420pack",
    "GL_ARB_shading_language_packing",
    "GL_EXT_shader_integer_mix",
)
# These have the calls of later versions under names that end in ARB; `dispatch` takes those too.
_SUFFIXED_EXTENSIONS = (
    "GL_ARB_draw_buffers_blend",
    "GL_ARB_draw_instanced",
    "GL_ARB_instanced_arrays",
    "GL_ARB_vertex_buffer_object",
)
EXTENSIONS = sorted(
    {*_OWN_EXTENSIONS, *_LANGUAGE_EXTENSIONS, *_SUFFIXED_EXTENSIONS, *images.EXTENSIONS}
)


# The limits that OpenGL names as we do.
_SAME_NAMES = (
    "MAX_VERTEX_ATTRIBS",
    "MAX_DRAW_BUFFERS",
    "MAX_DUAL_SOURCE_DRAW_BUFFERS",
    "MAX_CLIP_DISTANCES",
    "MAX_VARYING_COMPONENTS",
    "MAX_GEOMETRY_OUTPUT_VERTICES",
    "MAX_GEOMETRY_TOTAL_OUTPUT_COMPONENTS",
    "MAX_TEXTURE_SIZE",
    "MAX_TEXTURE_IMAGE_UNITS",
    "MAX_COMBINED_TEXTURE_IMAGE_UNITS",
    "MIN_PROGRAM_TEXEL_OFFSET",
    "MAX_PROGRAM_TEXEL_OFFSET",
    "MAX_UNIFORM_LOCATIONS",
    "MAX_COMBINED_UNIFORM_BLOCKS",
    "MAX_UNIFORM_BUFFER_BINDINGS",
    "MAX_UNIFORM_BLOCK_SIZE",
    "MAX_TRANSFORM_FEEDBACK_BUFFERS",
    "MAX_TRANSFORM_FEEDBACK_SEPARATE_COMPONENTS",
    "MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS",
    # llvmpipe answers for these in a core context too.
    "MAX_LIGHTS",
    "MAX_TEXTURE_UNITS",
    "MAX_TEXTURE_COORDS",
)
_STRINGS: dict[str, bytes] = {}  # Clients keep their addresses.


def lasting(text: str) -> int:
    """Return the address of a C string that is never freed."""
    return address_of(_STRINGS.setdefault(text, text.encode()))


@entry
def glGetString(ctx: Context, name: int) -> int:
    if name == GL.EXTENSIONS:
        if ctx.core:  # PyOpenGL tries this way first.
            raise RoutineError(
                GL.INVALID_ENUM, "the core profile lists its extensions by glGetStringi"
            )
        return lasting(" ".join(ctx.extensions) + " ")  # Clients search for a name and a space.
    target = host_target()
    strings = {
        GL.VENDOR: "rasterpipe",
        GL.RENDERER: f"rasterpipe (LLVM {target.llvm_version}, {target.bits} bits)",
        GL.VERSION: f"3.3 ({'Core' if ctx.core else 'Compatibility'} Profile) rasterpipe",
        GL.SHADING_LANGUAGE_VERSION: "3.30",
    }
    return lasting(choose("name", name, strings))


@entry
def glGetStringi(ctx: Context, name: int, index: int) -> int:
    if name != GL.EXTENSIONS:
        raise invalid_enum("name", name, [GL.EXTENSIONS])
    below("index", index, len(ctx.extensions))
    return lasting(ctx.extensions[index])


def _declare(type: str, code: str) -> None:
    ENTRIES[f"glGet{type}v"] = lambda ctx, name, output: answer(
        output, code, choose("pname", name, ctx.values)(ctx)
    )
    if code not in "fd":
        ENTRIES[f"glGet{type}i_v"] = lambda ctx, name, index, output: answer(
            output, code, choose("target", name, INDEXED_VALUES)(ctx, index)
        )


def _limits() -> dict[int, int]:
    values = {getattr(GL, name): getattr(limits, name) for name in _SAME_NAMES}
    in_blocks = limits.MAX_UNIFORM_BLOCKS * limits.MAX_UNIFORM_BLOCK_SIZE // 4
    for stage in ("VERTEX", "GEOMETRY", "FRAGMENT"):
        by_name = {
            f"MAX_{stage}_UNIFORM_COMPONENTS": limits.MAX_UNIFORM_COMPONENTS,
            f"MAX_{stage}_UNIFORM_BLOCKS": limits.MAX_UNIFORM_BLOCKS,
            f"MAX_COMBINED_{stage}_UNIFORM_COMPONENTS": limits.MAX_UNIFORM_COMPONENTS + in_blocks,
        }
        values |= {getattr(GL, name): value for name, value in by_name.items()}
    return values | {
        GL.MAX_VERTEX_TEXTURE_IMAGE_UNITS: limits.MAX_TEXTURE_IMAGE_UNITS,
        GL.MAX_GEOMETRY_TEXTURE_IMAGE_UNITS: limits.MAX_TEXTURE_IMAGE_UNITS,
        GL.MAX_VERTEX_OUTPUT_COMPONENTS: limits.MAX_VARYING_COMPONENTS,
        GL.MAX_GEOMETRY_INPUT_COMPONENTS: limits.MAX_VARYING_COMPONENTS,
        GL.MAX_GEOMETRY_OUTPUT_COMPONENTS: limits.MAX_VARYING_COMPONENTS,
        GL.MAX_FRAGMENT_INPUT_COMPONENTS: limits.MAX_VARYING_COMPONENTS,
        GL.MAX_TRANSFORM_FEEDBACK_SEPARATE_ATTRIBS: limits.MAX_TRANSFORM_FEEDBACK_BUFFERS,
        GL.MAX_ELEMENTS_VERTICES: 2**31 - 1,
        GL.MAX_ELEMENTS_INDICES: 2**31 - 1,
        # These are from later versions, but clients ask for them regardless.
        GL.MAX_VARYING_VECTORS: limits.MAX_VARYING_COMPONENTS // 4,
        GL.MAX_VERTEX_UNIFORM_VECTORS: limits.MAX_UNIFORM_COMPONENTS // 4,
        GL.MAX_FRAGMENT_UNIFORM_VECTORS: limits.MAX_UNIFORM_COMPONENTS // 4,
        GL.MAX_TESS_GEN_LEVEL: 0,
        GL.PATCH_VERTICES: 3,
    }


_TYPES = {"Boolean": "B", "Integer": "i", "Integer64": "q", "Float": "f", "Double": "d"}
for _type, _code in _TYPES.items():
    _declare(_type, _code)
constants(_limits())
constants(
    {
        GL.MAJOR_VERSION: 3,
        GL.MINOR_VERSION: 3,
        GL.CONTEXT_PROFILE_MASK: GL.CONTEXT_CORE_PROFILE_BIT,
    }
)
VALUES[GL.CONTEXT_FLAGS] = lambda ctx: ctx.flags
VALUES[GL.NUM_EXTENSIONS] = lambda ctx: len(ctx.extensions)
