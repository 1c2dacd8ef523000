"""The floating-point modes that a caller may be in, set through glibc's <fenv.h>."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import moderngl

from rasterpipe.floats import default_mode

_libm = ctypes.CDLL("libm.so.6")
_IS_X86 = platform.machine() == "x86_64"
_ROUNDINGS = {
    "upward": 0x800 if _IS_X86 else 0x400000,
    "downward": 0x400 if _IS_X86 else 0x800000,
    "toward-zero": 0xC00 if _IS_X86 else 0xC00000,
}
# Which word of a fenv_t holds MXCSR or FPCR, its bits that flush, and its bits that are not flags.
_WORD, _FLUSH, _CONTROLS = (7, 0x8040, ~0x3F) if _IS_X86 else (0, 1 << 24, -1)
_X86_TRAPS = 0x1D  # Invalid, division by zero, overflow and underflow. Python cannot bear inexact.

MODES = ("flush", *_ROUNDINGS, *["trap"] * _IS_X86)

disturbed: list[Sequence[str]] = []
"""The modes that a call did not leave as it found them. A callback cannot raise."""


def _environment() -> Any:
    words = (ctypes.c_uint32 * 8)()
    _libm.fegetenv(words)
    return words


def _controls() -> tuple[int, int]:
    return _environment()[_WORD] & _CONTROLS, _libm.fegetround()


@contextmanager
def entered(modes: Sequence[str]) -> Iterator[None]:
    with default_mode():  # It puts everything back.
        for mode in modes:
            if mode == "flush":
                words = _environment()
                words[_WORD] |= _FLUSH
                _libm.fesetenv(words)
            elif mode == "trap":
                _libm.feenableexcept(_X86_TRAPS)
            else:
                _libm.fesetround(_ROUNDINGS[mode])
        before = _controls()
        yield
        if _controls() != before:
            disturbed.append(modes)


def context(modes: Sequence[str]) -> moderngl.Context:
    """Return a context whose every call enters the driver in these modes.

    The program's own arithmetic stays in the default mode, so it passes the same numbers.
    """
    from rasterpipe.gl.dispatch import Loader
    from rasterpipe.gl.signatures import SIGNATURES
    from tests.gl.raw import C_TYPES

    callbacks = []

    def wrapped(address: int, signature: str) -> int:
        prototype = ctypes.CFUNCTYPE(*(C_TYPES[code] for code in signature))
        function: Callable[..., Any] = entered(modes)(prototype(address))
        callbacks.append(prototype(function))
        return ctypes.cast(callbacks[-1], ctypes.c_void_p).value or 0

    class Wrapping(Loader):
        def load_opengl_function(self, name: str) -> int:
            address = super().load_opengl_function(name)
            signature = SIGNATURES.get(name) or SIGNATURES.get(name.removesuffix("ARB"), "")
            return address and wrapped(address, signature)

    settings: dict[str, Any] = {"context": Wrapping()}
    return moderngl.create_context(standalone=True, **settings)
