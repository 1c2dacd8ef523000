"""The calling thread's API, error, context and surfaces."""

from __future__ import annotations

from rasterpipe.egl import enums as EGL
from rasterpipe.egl import threads
from rasterpipe.egl.calls import ENTRIES, EGLError, entry, name_of
from rasterpipe.egl.contexts import Context
from rasterpipe.egl.displays import any_display, initialized
from rasterpipe.egl.surfaces import Surface
from rasterpipe.egl.threads import Thread
from rasterpipe.gl.images import pbuffers

_OTHER_APIS = {EGL.OPENGL_ES_API: "OpenGL ES", EGL.OPENVG_API: "OpenVG"}


@entry
def eglGetError(thread: Thread) -> int:
    return thread.error


@entry
def eglBindAPI(thread: Thread, api: int) -> bool:
    if api != EGL.OPENGL_API:
        name = _OTHER_APIS.get(api, name_of(api))
        raise EGLError(EGL.BAD_PARAMETER, f"{name} is not supported; use EGL_OPENGL_API")
    thread.api = api
    return True


@entry
def eglQueryAPI(thread: Thread) -> int:
    return thread.api


def _switch(
    thread: Thread, context: Context | None, draw: Surface | None, read: Surface | None
) -> bool:
    if (context, draw, read) != (thread.context, thread.draw, thread.read):
        if thread.context:  # Another thread may take the context or its surfaces next.
            thread.context.loader.finish()
        if context:
            with context.loader.working() as ctx:
                pbuffers.use(ctx, draw.pbuffer if draw else None, read.pbuffer if read else None)
        thread.make_current(context, draw, read)
    return True


def _check_match(context: Context, surface: Surface) -> None:
    if context.config is not None and context.config is not surface.config:
        raise EGLError(EGL.BAD_MATCH, "the surface and the context have different configs")


@entry
def eglMakeCurrent(
    thread: Thread, handle: int, draw_handle: int, read_handle: int, context_handle: int
) -> bool:
    if not (context_handle or draw_handle or read_handle):
        any_display(handle)
        return _switch(thread, None, None, None)
    display = initialized(handle)
    context = display.find(Context, context_handle) if context_handle else None
    draw = display.find(Surface, draw_handle) if draw_handle else None
    read = display.find(Surface, read_handle) if read_handle else None
    if context is None or (draw is None) != (read is None):
        raise EGLError(EGL.BAD_MATCH, "give a context with both surfaces or with neither")
    resources = [each for each in (context, draw, read) if each]
    if any(each.thread is not thread for each in resources):
        threads.clear_up(thread)
    if any(each.thread not in (None, thread) for each in resources):
        why = "the context or a surface is current to another thread; release it there first"
        raise EGLError(EGL.BAD_ACCESS, why)
    for surface in filter(None, (draw, read)):
        _check_match(context, surface)
    return _switch(thread, context, draw, read)


@entry
def eglReleaseThread(thread: Thread) -> bool:
    thread.api = EGL.NONE
    return _switch(thread, None, None, None)


@entry
def eglGetCurrentContext(thread: Thread) -> int:
    return thread.context.handle if thread.context else 0


@entry
def eglGetCurrentDisplay(thread: Thread) -> int:
    return thread.context.display.handle if thread.context else 0


@entry
def eglGetCurrentSurface(thread: Thread, which: int) -> int:
    if which not in (EGL.DRAW, EGL.READ):
        raise EGLError(EGL.BAD_PARAMETER, "ask for EGL_DRAW or EGL_READ")
    surface = thread.draw if which == EGL.DRAW else thread.read
    return surface.handle if surface else 0


@entry
def eglWaitClient(thread: Thread) -> bool:
    if thread.context:
        thread.context.loader.finish()
    return True


@entry
def eglWaitNative(thread: Thread, engine: int) -> bool:
    if engine != EGL.CORE_NATIVE_ENGINE:
        raise EGLError(EGL.BAD_PARAMETER, "the only engine is EGL_CORE_NATIVE_ENGINE")
    return True


ENTRIES["eglWaitGL"] = eglWaitClient
