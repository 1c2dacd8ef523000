"""What a PyOpenGL program does in place of opening a window."""

import ctypes
from typing import Any

import numpy as np
from OpenGL import EGL, GL


def _attributes(**values: int) -> Any:
    words = [word for name, value in values.items() for word in (getattr(EGL, name), value)]
    return (EGL.EGLint * (len(words) + 1))(*words, EGL.EGL_NONE)


def open_context(width: int, height: int, **request: int) -> None:
    display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
    EGL.eglInitialize(display, None, None)
    wanted = _attributes(
        EGL_SURFACE_TYPE=EGL.EGL_PBUFFER_BIT,
        EGL_RENDERABLE_TYPE=EGL.EGL_OPENGL_BIT,
        EGL_RED_SIZE=8,
        EGL_GREEN_SIZE=8,
        EGL_BLUE_SIZE=8,
        EGL_ALPHA_SIZE=8,
        EGL_DEPTH_SIZE=24,
    )
    config, found = EGL.EGLConfig(), EGL.EGLint()
    EGL.eglChooseConfig(display, wanted, ctypes.pointer(config), 1, ctypes.pointer(found))
    size = _attributes(EGL_WIDTH=width, EGL_HEIGHT=height)
    surface = EGL.eglCreatePbufferSurface(display, config, size)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    context = EGL.eglCreateContext(display, config, EGL.EGL_NO_CONTEXT, _attributes(**request))
    EGL.eglMakeCurrent(display, surface, surface, context)


def read(width: int, height: int) -> Any:
    pixels = GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    return np.frombuffer(pixels, "u1").reshape(height, width, 4)[::-1]
