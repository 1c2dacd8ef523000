"""Fences. Making one finishes what is before it, so each is signalled from the start."""

from __future__ import annotations

from functools import partial

from rasterpipe.egl import enums as EGL
from rasterpipe.egl.calls import ATTRIB, ENTRIES, INT, EGLError, answer, attributes, entry
from rasterpipe.egl.contexts import Context
from rasterpipe.egl.displays import Display, Resource, initialized
from rasterpipe.egl.threads import Thread

_VALUES = {
    EGL.SYNC_TYPE: EGL.SYNC_FENCE,
    EGL.SYNC_STATUS: EGL.SIGNALED,
    EGL.SYNC_CONDITION: EGL.SYNC_PRIOR_COMMANDS_COMPLETE,
}


class Sync(Resource):
    error = EGL.BAD_PARAMETER


def _current_context(thread: Thread, display: Display) -> Context:
    if thread.context is None or thread.context.display is not display:
        raise EGLError(EGL.BAD_MATCH, "no context of this display is current")
    return thread.context


@entry
def eglCreateSync(thread: Thread, handle: int, kind: int, pointer: int, code: str = ATTRIB) -> int:
    display = initialized(handle)
    if kind != EGL.SYNC_FENCE:
        error = EGL.BAD_PARAMETER if code == ATTRIB else EGL.BAD_ATTRIBUTE
        raise EGLError(error, "the only kind of sync is EGL_SYNC_FENCE")
    attributes(pointer, {}, code)
    _current_context(thread, display).loader.finish()
    return Sync(display).handle


@entry
def eglDestroySync(thread: Thread, display: int, handle: int) -> bool:
    return initialized(display).find(Sync, handle).destroy()


@entry
def eglClientWaitSync(thread: Thread, display: int, handle: int, flags: int, timeout: int) -> int:
    initialized(display).find(Sync, handle)
    return EGL.CONDITION_SATISFIED


@entry
def eglWaitSync(thread: Thread, display: int, handle: int, flags: int) -> bool:
    _current_context(thread, initialized(display).find(Sync, handle).display)
    if flags:
        raise EGLError(EGL.BAD_PARAMETER, "the flags must be 0")
    return True


@entry
def eglGetSyncAttrib(
    thread: Thread, display: int, handle: int, name: int, pointer: int, code: str = ATTRIB
) -> bool:
    initialized(display).find(Sync, handle)
    return answer(pointer, name, _VALUES, code)


for _function in (eglDestroySync, eglClientWaitSync, eglWaitSync):
    ENTRIES[f"{_function.__name__}KHR"] = _function
ENTRIES["eglCreateSyncKHR"] = partial(eglCreateSync, code=INT)
ENTRIES["eglGetSyncAttribKHR"] = partial(eglGetSyncAttrib, code=INT)
