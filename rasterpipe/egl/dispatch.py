"""From a C call to EGL's entry points, or to those of the calling thread's OpenGL context."""

from __future__ import annotations

import os
import threading
from functools import cache, partial

from rasterpipe.egl import current, notices, syncs, threads  # noqa: F401  (They declare entries.)
from rasterpipe.egl import enums as EGL
from rasterpipe.egl.calls import ENTRIES, EGLError, name_of
from rasterpipe.egl.signatures import SIGNATURES
from rasterpipe.gl import dispatch, tables
from rasterpipe.jit import system
from rasterpipe.jit.bridge import Function, Interface, Thunks

# Clients probe with the other calls, and tidy up twice, so failures there are no news.
_WARNED = ("eglBind", "eglChoose", "eglCreate", "eglGetDisplay", "eglGetPlatform", "eglMakeCurrent")
# These touch only the calling thread's state. Some clients make them around every OpenGL call.
_UNLOCKED = ("eglGetCurrent", "eglGetError")
# Finalisers make these while Python shuts down. They then do nothing, and report success.
_TIDYING = ("eglDestroy", "eglMakeCurrent", "eglReleaseThread", "eglTerminate")

_lock = threading.RLock()


def _entry_point(name: str) -> Function:
    function, locks = ENTRIES[name], not name.startswith(_UNLOCKED)

    def call(receiver: object, *arguments: int) -> int | None:
        thread = threads.calling()
        try:
            if locks:
                with _lock:
                    result = function(thread, *arguments)
            else:
                result = function(thread, *arguments)
        except EGLError as error:
            thread.error = error.code
            if name.startswith(_WARNED):
                notices.once(f"{name} failed ({name_of(error.code)}): {error}")
            return 0
        thread.error = EGL.SUCCESS
        return result

    return call


def _failed(error: BaseException, *call: object) -> BaseException:
    threads.calling().error = EGL.BAD_ALLOC if isinstance(error, MemoryError) else EGL.CONTEXT_LOST
    return error


def _no_context(name: str, *call: object) -> None:
    notices.no_context(name)


@cache
def gates() -> tuple[int, int]:
    """Return the addresses that take an OpenGL and an EGL function by its index."""
    opengl = Thunks(dispatch.interface(), follow_seats=True)
    opengl.bind(dispatch.NO_CONTEXT, [partial(_no_context, name) for name in tables.NAMES])
    at_exit = {i: int(name.startswith(_TIDYING)) for i, name in enumerate(SIGNATURES)}
    at_exit[list(SIGNATURES).index("eglGetError")] = EGL.SUCCESS
    egl = Thunks(Interface([codes[1:] for codes in SIGNATURES.values()], _failed, at_exit))
    egl.bind(ENTRIES, [_entry_point(name) for name in SIGNATURES])
    system.keep_forever(opengl, egl)
    return opengl.gate, egl.gate


def _after_fork() -> None:
    _lock._at_fork_reinit()  # type: ignore[attr-defined]
    threads.after_fork()


os.register_at_fork(after_in_child=_after_fork)
