"""The thread's floating-point mode, which Python's and NumPy's arithmetic follow too.

A program may round another way or trap exceptions, and merely loading a library that was built with
`-ffast-math` can flush denormals.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

_libm = ctypes.PyDLL("libm.so.6")
_DEFAULT = ctypes.c_void_p(-1)  # glibc's FE_DFL_ENV.
_Environment = ctypes.c_uint64 * 4  # Holds a fenv_t of x86-64 or of AArch64.


@contextmanager
def default_mode() -> Iterator[None]:
    """Round to nearest, keep denormals and trap nothing; then put the caller's mode back.

    Threads that start meanwhile inherit the default. Imports belong inside too, since a module's
    constants are worked out as it is compiled and loaded.
    """
    found = _Environment()
    _libm.fegetenv(found)
    try:
        _libm.fesetenv(_DEFAULT)
        yield
    finally:
        _libm.fesetenv(found)
