"""Pbuffers, which are the only surfaces."""

from __future__ import annotations

from collections.abc import Collection
from typing import NoReturn

from rasterpipe.egl import enums as EGL
from rasterpipe.egl import threads
from rasterpipe.egl.calls import (
    ENTRIES,
    EGLError,
    answer,
    attributes,
    bad_attribute,
    bad_value,
    entry,
)
from rasterpipe.egl.configs import Config, find_config
from rasterpipe.egl.displays import Display, Resource, initialized
from rasterpipe.egl.threads import Thread
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import GLError
from rasterpipe.gl.images.levels import MAX_SIZE
from rasterpipe.gl.images.pbuffers import Pbuffer

_COLOR_FORMATS = {  # By colour space and bits of alpha.
    (EGL.GL_COLORSPACE_LINEAR, 0): GL.RGB8,
    (EGL.GL_COLORSPACE_LINEAR, 8): GL.RGBA8,
    (EGL.GL_COLORSPACE_SRGB, 0): GL.SRGB8,
    (EGL.GL_COLORSPACE_SRGB, 8): GL.SRGB8_ALPHA8,
}
_DEPTH_FORMATS = {  # By bits of depth and of stencil.
    (16, 0): GL.DEPTH_COMPONENT16,
    (24, 0): GL.DEPTH_COMPONENT24,
    (24, 8): GL.DEPTH24_STENCIL8,
    (32, 0): GL.DEPTH_COMPONENT32F,
}
# The first of each is the default.
_AT_CREATION = {
    EGL.GL_COLORSPACE: (EGL.GL_COLORSPACE_LINEAR, EGL.GL_COLORSPACE_SRGB),
    EGL.LARGEST_PBUFFER: (False, True),
    EGL.MIPMAP_TEXTURE: (False, True),
    EGL.TEXTURE_FORMAT: (EGL.NO_TEXTURE,),
    EGL.TEXTURE_TARGET: (EGL.NO_TEXTURE,),
    EGL.VG_ALPHA_FORMAT: (EGL.VG_ALPHA_FORMAT_NONPRE,),
    EGL.VG_COLORSPACE: (EGL.VG_COLORSPACE_SRGB,),
}
_SETTABLE = {
    EGL.MULTISAMPLE_RESOLVE: (EGL.MULTISAMPLE_RESOLVE_DEFAULT, EGL.MULTISAMPLE_RESOLVE_BOX),
    EGL.SWAP_BEHAVIOR: (EGL.BUFFER_PRESERVED, EGL.BUFFER_DESTROYED),
}
_DEFAULTS = {name: values[0] for name, values in (_AT_CREATION | _SETTABLE).items()} | {
    EGL.WIDTH: 0,
    EGL.HEIGHT: 0,
    EGL.MIPMAP_LEVEL: 0,
    EGL.RENDER_BUFFER: EGL.BACK_BUFFER,
    EGL.HORIZONTAL_RESOLUTION: EGL.UNKNOWN,
    EGL.VERTICAL_RESOLUTION: EGL.UNKNOWN,
    EGL.PIXEL_ASPECT_RATIO: EGL.UNKNOWN,
}
_ALLOWED: dict[int, Collection[int] | None] = {**_AT_CREATION, EGL.WIDTH: None, EGL.HEIGHT: None}


class Surface(Resource):
    error = EGL.BAD_SURFACE

    def __init__(self, display: Display, config: Config, values: dict[int, int]) -> None:
        self.config, self.values = config, values
        self.pbuffer = Pbuffer(
            (values[EGL.WIDTH], values[EGL.HEIGHT]),
            _COLOR_FORMATS[values[EGL.GL_COLORSPACE], config[EGL.ALPHA_SIZE]],
            _DEPTH_FORMATS.get((config[EGL.DEPTH_SIZE], config[EGL.STENCIL_SIZE])),
            config[EGL.SAMPLES],
        )
        super().__init__(display)

    def free(self) -> None:
        self.pbuffer.release()


def _surface(display: int, handle: int) -> Surface:
    return initialized(display).find(Surface, handle)


@entry
def eglCreatePbufferSurface(thread: Thread, handle: int, config_handle: int, pointer: int) -> int:
    display, config = initialized(handle), find_config(config_handle)
    values = _DEFAULTS | attributes(pointer, _ALLOWED) | {EGL.CONFIG_ID: config[EGL.CONFIG_ID]}
    for side in (EGL.WIDTH, EGL.HEIGHT):
        if values[side] < 0:
            raise bad_value(side, values[side], EGL.BAD_PARAMETER)
        if values[side] > MAX_SIZE and not values[EGL.LARGEST_PBUFFER]:
            raise EGLError(EGL.BAD_ALLOC, f"a pbuffer's sides are at most {MAX_SIZE}")
        values[side] = min(values[side], MAX_SIZE)
    try:
        return Surface(display, config, values).handle
    except GLError as error:
        raise EGLError(EGL.BAD_ALLOC, str(error)) from None


@entry
def eglDestroySurface(thread: Thread, display: int, handle: int) -> bool:
    threads.clear_up(thread)
    return _surface(display, handle).destroy()


@entry
def eglQuerySurface(thread: Thread, display: int, handle: int, name: int, pointer: int) -> bool:
    return answer(pointer, name, _surface(display, handle).values)


@entry
def eglSurfaceAttrib(thread: Thread, display: int, handle: int, name: int, value: int) -> bool:
    surface = _surface(display, handle)
    if name == EGL.MIPMAP_LEVEL:
        raise EGLError(EGL.BAD_PARAMETER, "only OpenGL ES draws into the mipmaps of a pbuffer")
    if name not in _SETTABLE:
        raise bad_attribute(name)
    if value not in _SETTABLE[name]:
        raise bad_value(name, value, EGL.BAD_PARAMETER)
    surface.values[name] = value
    return True


@entry
def eglSwapBuffers(thread: Thread, display: int, handle: int) -> bool:
    """A pbuffer has nothing to swap."""
    if _surface(display, handle) is not thread.draw:
        raise EGLError(EGL.BAD_SURFACE, "this thread does not draw into the surface")
    return True


@entry
def eglSwapInterval(thread: Thread, display: int, interval: int) -> bool:
    if initialized(display) is not (thread.context and thread.context.display):
        raise EGLError(EGL.BAD_CONTEXT, "no context of this display is current")
    if thread.draw is None:
        raise EGLError(EGL.BAD_SURFACE, "the current context has no surface")
    return True


@entry
def eglCopyBuffers(thread: Thread, display: int, handle: int, pixmap: int) -> NoReturn:
    _surface(display, handle)
    raise EGLError(EGL.BAD_NATIVE_PIXMAP, "there are no pixmaps; use glReadPixels")


@entry
def eglCreatePbufferFromClientBuffer(thread: Thread, display: int, *arguments: int) -> NoReturn:
    initialized(display)
    raise EGLError(EGL.BAD_PARAMETER, "OpenVG is not supported")


@entry
def eglCreateImage(thread: Thread, display: int, *arguments: int) -> NoReturn:
    initialized(display)
    raise EGLError(EGL.BAD_PARAMETER, "EGL images are not supported; use shared contexts")


def _as_texture(thread: Thread, display: int, handle: int, buffer: int) -> NoReturn:
    _surface(display, handle)
    raise EGLError(EGL.BAD_MATCH, "only OpenGL ES uses a pbuffer as a texture")


def _window(thread: Thread, display: int, *arguments: int) -> NoReturn:
    initialized(display)
    raise EGLError(EGL.BAD_NATIVE_WINDOW, "there are no windows; use eglCreatePbufferSurface")


def _pixmap(thread: Thread, display: int, *arguments: int) -> NoReturn:
    initialized(display)
    raise EGLError(EGL.BAD_NATIVE_PIXMAP, "there are no pixmaps; use eglCreatePbufferSurface")


ENTRIES["eglDestroyImage"] = eglCreateImage
ENTRIES["eglBindTexImage"] = ENTRIES["eglReleaseTexImage"] = _as_texture
for _form in ("eglCreate{}Surface", "eglCreatePlatform{}Surface", "eglCreatePlatform{}SurfaceEXT"):
    ENTRIES[_form.format("Window")], ENTRIES[_form.format("Pixmap")] = _window, _pixmap
