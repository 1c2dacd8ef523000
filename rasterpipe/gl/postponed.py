"""Keeping exceptions out of `moderngl.Context.program` until it returns.

Between its GL calls, the C code behind that method calls helpers written in Python, and it crashes
if one of them raises. An exception from a GL call would be raised in the next of them.
"""

from __future__ import annotations

import sys
from types import FrameType

from rasterpipe.gl.errors import ContextLost


def postpone(error: BaseException) -> bool:
    """If that method is the caller, raise the error as it ends, and return True."""
    caller: FrameType | None = sys._getframe()
    while caller and caller.f_globals.get("__name__", "").startswith("rasterpipe."):
        caller = caller.f_back
    if not caller or caller.f_globals.get("__name__") != "moderngl":
        return False
    if caller.f_code.co_qualname != "Context.program":
        return False

    def on_return(frame: FrameType, event: str, _: object) -> None:
        if frame is caller and event == "return":
            raise error  # That also removes this hook.

    is_waiting = getattr(sys.getprofile(), "__module__", None) == __name__
    if not (is_waiting and isinstance(error, ContextLost)):
        sys.setprofile(on_return)
    return True
