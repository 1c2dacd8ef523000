"""What to call a draw or a framebuffer: by the program's own labels, and where it made the call."""

from __future__ import annotations

import inspect
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from rasterpipe.gl import memory

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context
    from rasterpipe.gl.images.framebuffers import Framebuffer

_BINDINGS = "rasterpipe", "moderngl", "_moderngl", "OpenGL"


def _call_site() -> str:
    """Return the line that called OpenGL, unless a scene did."""
    frame, relation = inspect.currentframe(), "at"
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("rasterpipe.scene."):
            break
        if module == "rasterpipe.gl.compat.stream":  # It holds vertices until the next call.
            relation = "before"
        if module.partition(".")[0] not in _BINDINGS and module != "contextlib":
            file = Path(frame.f_code.co_filename)
            with suppress(ValueError, OSError):
                file = file.relative_to(Path.cwd())
            return f"{relation} {file}:{frame.f_lineno}"
        frame = frame.f_back
    return ""


def call_name(ctx: Context, label: str = "") -> str:
    """Join the open debug groups, a label and the caller's line."""
    groups = [memory.decode(message.text) for message, _ in ctx.debug.groups]
    return " ".join(filter(None, [" / ".join(filter(None, [*groups, label])), _call_site()]))


def draw_name(ctx: Context) -> str:
    return call_name(ctx, ctx.array.label or (ctx.program.label if ctx.program else ""))


def framebuffer_name(framebuffer: Framebuffer) -> str:
    return framebuffer.label or f"framebuffer {framebuffer.name}"
