"""Making and destroying contexts."""

from __future__ import annotations

from collections.abc import Collection

from rasterpipe.egl import enums as EGL
from rasterpipe.egl import threads
from rasterpipe.egl.calls import EGLError, answer, attributes, entry
from rasterpipe.egl.configs import Config, find_config
from rasterpipe.egl.displays import Display, Resource, initialized
from rasterpipe.egl.threads import Thread
from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from rasterpipe.gl.errors import ContextLost

_LAST_MINOR_VERSIONS = {1: 5, 2: 1, 3: 3, 4: 6}
_FLAG_BITS = {  # Each attribute of EGL 1.5 is also a bit of EGL_CONTEXT_FLAGS_KHR.
    EGL.CONTEXT_OPENGL_DEBUG: 1,
    EGL.CONTEXT_OPENGL_FORWARD_COMPATIBLE: 2,
    EGL.CONTEXT_OPENGL_ROBUST_ACCESS: 4,
}
_PROFILES = {
    EGL.CONTEXT_OPENGL_CORE_PROFILE_BIT: "core",
    EGL.CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT: "compatibility",
}
_RESETS = EGL.CONTEXT_OPENGL_RESET_NOTIFICATION_STRATEGY
_ALLOWED: dict[int, Collection[int] | None] = {
    **dict.fromkeys(_FLAG_BITS, (False, True)),
    EGL.CONTEXT_MAJOR_VERSION: None,
    EGL.CONTEXT_MINOR_VERSION: None,
    EGL.CONTEXT_OPENGL_PROFILE_MASK: None,
    EGL.CONTEXT_FLAGS_KHR: range(8),
    _RESETS: (EGL.NO_RESET_NOTIFICATION, EGL.LOSE_CONTEXT_ON_RESET),
}


class Context(Resource):
    error = EGL.BAD_CONTEXT

    def __init__(self, display: Display, config: Config | None, loader: Loader, major: int) -> None:
        super().__init__(display)
        self.config, self.loader, self.major = config, loader, major

    def free(self) -> None:
        self.loader.release()


def _profile(request: dict[int, int], forward_compatible: bool) -> str:
    """Later versions are granted as 3.3, since programs ask for more than they use."""
    major = request.get(EGL.CONTEXT_MAJOR_VERSION, 1)
    minor = request.get(EGL.CONTEXT_MINOR_VERSION, 0)
    if not 0 <= minor <= _LAST_MINOR_VERSIONS.get(major, -1):
        raise EGLError(EGL.BAD_MATCH, f"there is no OpenGL {major}.{minor}; ask for 3.3")
    if forward_compatible and major < 3:
        raise EGLError(EGL.BAD_MATCH, "only OpenGL 3.0 and later can be forward-compatible")
    if (major, minor) < (3, 2):
        return "core" if forward_compatible else "compatibility"
    mask = request.get(EGL.CONTEXT_OPENGL_PROFILE_MASK, EGL.CONTEXT_OPENGL_CORE_PROFILE_BIT)
    if mask not in _PROFILES:
        raise EGLError(EGL.BAD_MATCH, "ask for either the core or the compatibility profile")
    return "core" if forward_compatible else _PROFILES[mask]


@entry
def eglCreateContext(
    thread: Thread, handle: int, config_handle: int, share_handle: int, pointer: int
) -> int:
    display = initialized(handle)
    config = find_config(config_handle) if config_handle else None
    share = display.find(Context, share_handle).loader if share_handle else None
    if thread.api != EGL.OPENGL_API:
        why = "OpenGL ES is not supported; call eglBindAPI(EGL_OPENGL_API) on this thread first"
        raise EGLError(EGL.BAD_MATCH, why)
    request = attributes(pointer, _ALLOWED)
    bits = request.get(EGL.CONTEXT_FLAGS_KHR, 0)
    debug, forward, robust = (bool(request.get(k) or bits & bit) for k, bit in _FLAG_BITS.items())
    if robust or request.get(_RESETS) == EGL.LOSE_CONTEXT_ON_RESET:
        raise EGLError(EGL.BAD_MATCH, "robust contexts (GL_ARB_robustness) are not supported")
    flags = GL.CONTEXT_FLAG_DEBUG_BIT * debug | GL.CONTEXT_FLAG_FORWARD_COMPATIBLE_BIT * forward
    try:
        loader = Loader(share, _profile(request, forward), flags)
    except ContextLost as error:
        raise EGLError(EGL.BAD_CONTEXT, str(error)) from None
    return Context(display, config, loader, request.get(EGL.CONTEXT_MAJOR_VERSION, 1)).handle


@entry
def eglDestroyContext(thread: Thread, display: int, handle: int) -> bool:
    threads.clear_up(thread)
    return initialized(display).find(Context, handle).destroy()


@entry
def eglQueryContext(thread: Thread, display: int, handle: int, name: int, pointer: int) -> bool:
    context = initialized(display).find(Context, handle)
    has_surface = context.thread and context.thread.draw
    values = {
        EGL.CONFIG_ID: context.config[EGL.CONFIG_ID] if context.config else 0,
        EGL.CONTEXT_CLIENT_TYPE: EGL.OPENGL_API,
        EGL.CONTEXT_MAJOR_VERSION: min(context.major, 3),
        EGL.RENDER_BUFFER: EGL.BACK_BUFFER if has_surface else EGL.NONE,
    }
    return answer(pointer, name, values)
