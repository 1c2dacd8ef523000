"""The calls that need no driver, and starting it for the first that does.

Clients look functions up and ask for the current context as they are imported, and many programs
then never draw. So this module imports neither NumPy nor LLVM.
"""

from __future__ import annotations

import ctypes
import gc
import os
import sys
import threading
from functools import partial
from typing import Any

from rasterpipe import floats
from rasterpipe.dropin import exports, machine
from rasterpipe.egl import enums as EGL
from rasterpipe.egl import notices
from rasterpipe.errors import carrier, has_no_caller

_GL, _EGL, _LOOKUPS = range(3)
_BEFORE_ANY_CALL = {
    "eglGetCurrentContext": 0,
    "eglGetCurrentDisplay": 0,
    "eglGetCurrentSurface": 0,
    "eglGetError": EGL.SUCCESS,
    "eglReleaseThread": True,
}
_GLX_BAD_CONTEXT, _GLX_NO_EXTENSION = 5, 3
_FAILURES = {  # Where 0 would mean success.
    "glXGetConfig": _GLX_NO_EXTENSION,
    "glXGetFBConfigAttrib": _GLX_NO_EXTENSION,
    "glXQueryContext": _GLX_BAD_CONTEXT,
}

_Call = ctypes.CFUNCTYPE(ctypes.c_uint64, *[ctypes.c_uint64] * 5)
_Frame = ctypes.c_uint64 * machine.FRAME_WORDS
_library = ctypes.CDLL(exports.CORE, os.RTLD_NOLOAD)
_slots = (ctypes.c_void_p * (machine.HANDLE + 1)).in_dll(_library, exports.SLOTS_SYMBOL)
_starting = threading.RLock()


def connect(stamp: int) -> None:
    """Take the calls of the stand-ins that this process has loaded."""
    if stamp != exports.STAMP:
        raise ImportError("the stand-in libraries come from another version of it")
    _slots[machine.HANDLE] = _library._handle
    _slots[_LOOKUPS] = _address_of(_library[machine.LOOK_UP])
    _slots[machine.HANDLER] = _address_of(_HANDLER)


def _address_of(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


def _start() -> None:
    # Collecting would search all of the client's objects, and might run its finalisers in here.
    collecting = gc.isenabled()
    gc.disable()
    try:
        with _starting, floats.default_mode():
            from rasterpipe.egl import dispatch

            _slots[_GL], _slots[_EGL] = dispatch.gates()
    finally:
        if collecting:
            gc.enable()


def _answer(arguments: list[int], number: int) -> int:
    group, index = divmod(number, 1 << machine.GROUP_SHIFT)
    name = exports.GROUPS[group][index]
    if group == _GL:
        notices.no_context(name)
    elif name in _BEFORE_ANY_CALL:
        return _BEFORE_ANY_CALL[name]
    elif group in (_EGL, _LOOKUPS):
        if group == _EGL:
            _start()
        return int(_Call((name, _library))(*arguments))  # Now its gate is open.
    elif name in exports.REFUSED:
        notices.other_interface(name)
    return _FAILURES.get(name, 0)


def _zero_that_raises(error: BaseException) -> int:
    """Return a result that, as ctypes lets go of it, has the error raised in the caller.

    ctypes drops what a callback raises, and any Python that ran later would receive the error.
    """
    thread = ctypes.c_ulong(threading.get_ident())
    arm = ctypes.pythonapi["PyThreadState_SetAsyncExc"]
    finaliser = staticmethod(partial(arm, thread, ctypes.py_object(carrier(error))))
    zero: int = type("Zero", (int,), {"__del__": finaliser})()
    return zero


def _handle(address: int) -> int:
    """The answer goes in the frame, since a callback that is interrupted returns rubbish."""
    try:
        frame = _Frame.from_address(address)
        *arguments, number, _ = frame
        frame[-1] = _answer(arguments, number)
    except BaseException as error:
        if not has_no_caller(error, sys._getframe()):
            return _zero_that_raises(error)
    return 0


_HANDLER = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(_handle)
ctypes.pythonapi.Py_IncRef(ctypes.py_object(_HANDLER))  # The stand-ins outlast this module.
os.register_at_fork(after_in_child=_starting._at_fork_reinit)  # type: ignore[attr-defined]
