"""OpenGL calls that moderngl, or its oldest version that we allow, does not offer. Any driver."""

import ctypes
from typing import Any

import moderngl

_VERTEX_ARRAY, _FRAMEBUFFER = 0x8074, 0x8D40


def _function(ctx: Any, name: str, *types: Any) -> Any:
    return ctypes.CFUNCTYPE(*types)(ctx.mglo._context.load_opengl_function(name))


def get_string(ctx: moderngl.Context, name: int) -> str:
    text: bytes = _function(ctx, "glGetString", ctypes.c_char_p, ctypes.c_uint)(name)
    return text.decode()


def set_label(item: moderngl.VertexArray | moderngl.Framebuffer, text: str) -> None:
    """Name an object for debuggers, if the driver keeps names."""
    if "GL_KHR_debug" in item.ctx.extensions:
        kind = _VERTEX_ARRAY if isinstance(item, moderngl.VertexArray) else _FRAMEBUFFER
        types = None, ctypes.c_uint, ctypes.c_uint, ctypes.c_int, ctypes.c_char_p
        _function(item.ctx, "glObjectLabel", *types)(kind, item.glo, -1, text.encode())
