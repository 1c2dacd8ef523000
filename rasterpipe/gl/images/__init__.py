"""Textures, samplers, renderbuffers and framebuffers, and every call that moves their pixels.

| Module | Job |
|---|---|
| `state` | a context's bindings, and what draws take from them |
| `internal`, `client` | formats inside images, and formats and layouts in the client's memory |
| `levels`, `textures`, `parameters` | images, the textures that hold them, and how they are read |
| `views` | what a shader sees of a texture |
| `units`, `define`, `upload`, `compressed` | binding textures, sizing them and filling them |
| `renderbuffers`, `framebuffers`, `attach`, `select` | what is drawn into and read from |
| `pbuffers`, `resolved` | the default framebuffer, and reading it when it is multisampled |
| `clears`, `blits`, `mipmaps`, `read` | operations on whole images |
| `adjust` | the compatibility profile's scale and bias |
| `queries` | what an image is like |
"""

from rasterpipe.gl.images import (  # noqa: F401 - each declares its entry points
    attach,
    blits,
    clears,
    compressed,
    define,
    mipmaps,
    parameters,
    queries,
    read,
    renderbuffers,
    select,
    units,
    upload,
)
from rasterpipe.gl.images.state import Images

__all__ = ["EXTENSIONS", "Images"]

EXTENSIONS = (
    "GL_ARB_depth_buffer_float",
    "GL_ARB_framebuffer_object",
    "GL_ARB_framebuffer_sRGB",
    "GL_ARB_half_float_pixel",
    "GL_ARB_pixel_buffer_object",
    "GL_ARB_sampler_objects",
    "GL_ARB_seamless_cube_map",
    "GL_ARB_texture_buffer_object",
    "GL_ARB_texture_compression_rgtc",
    "GL_ARB_texture_filter_anisotropic",
    "GL_ARB_texture_float",
    "GL_ARB_texture_multisample",
    "GL_ARB_texture_non_power_of_two",
    "GL_ARB_texture_rectangle",
    "GL_ARB_texture_rg",
    "GL_ARB_texture_rgb10_a2ui",
    "GL_ARB_texture_storage",
    "GL_ARB_texture_swizzle",
    "GL_EXT_packed_depth_stencil",
    "GL_EXT_texture_compression_rgtc",
    "GL_EXT_texture_filter_anisotropic",
    "GL_EXT_texture_sRGB",
    "GL_EXT_texture_shared_exponent",
    "GL_EXT_texture_swizzle",
)
