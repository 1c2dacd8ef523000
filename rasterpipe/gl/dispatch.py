"""From a C call to its implementation, and from an exception back to the caller."""

from __future__ import annotations

from functools import cache
from typing import Any

from rasterpipe.gl import (  # noqa: F401  (Importing a module declares its entry points.)
    draw,
    feedback,
    get,
    introspection,
    memory,
    switches,
    uniforms,
    unsupported,
)
from rasterpipe.gl import enums as GL
from rasterpipe.gl.context import Context
from rasterpipe.gl.errors import ContextLost, GLError
from rasterpipe.gl.registry import ENTRIES, Implementation
from rasterpipe.gl.signatures import OUTPUTS, SIGNATURES
from rasterpipe.jit.bridge import Interface, Thunks

_IMPLEMENTED = unsupported.REFUSALS | ENTRIES
NAMES = list(_IMPLEMENTED)
_FUNCTIONS = list(_IMPLEMENTED.values())
_INDICES = {name: index for index, name in enumerate(NAMES)}

# On a lost context these raise, since doing nothing would pass for a blank picture or a result.
_RESULTS = (
    "glCheckFramebufferStatus",
    "glClientWaitSync",
    "glCreate",
    "glFinish",
    "glGenBuffers",
    "glGenFramebuffers",
    "glGenTextures",
    "glGetBufferSubData",
    "glGetCompressedTexImage",
    "glGetQueryObject",
    "glGetTexImage",
    "glMapBuffer",
    "glReadPixels",
)

# What a call returns after an OpenGL error, where 0 would be a valid answer.
_ON_ERROR = {
    "glClientWaitSync": GL.WAIT_FAILED,
    "glGetAttribLocation": -1,
    "glGetFragDataIndex": -1,
    "glGetFragDataLocation": -1,
    "glGetUniformBlockIndex": GL.INVALID_INDEX,
    "glGetUniformLocation": -1,
}


def _zero_outputs(name: str, arguments: tuple[Any, ...]) -> None:
    if len(arguments) == len(SIGNATURES[name]) - 1:  # Or there was no memory to pass them.
        for position, size, count_at in OUTPUTS.get(name, ()):
            count = 1 if count_at is None else arguments[count_at]
            if arguments[position] and count > 0:
                memory.view(arguments[position], size * count)[:] = bytes(size * count)


def _failed(error: BaseException, index: int, ctx: Context, *arguments: Any) -> BaseException | int:
    """Record an OpenGL error. Anything else may leave work half done, so the context is lost."""
    name = NAMES[index]
    if isinstance(error, GLError):
        ctx.debug.report(error, name)
        return _ON_ERROR.get(name, 0)
    if ctx.lost is None:
        ctx.lost = f"{type(error).__name__} in {name}"
        ctx.debug.error = GL.CONTEXT_LOST
        ctx.thunks.bind(ctx, _lost_functions())
        if isinstance(error, Exception) and not isinstance(error, MemoryError | TimeoutError):
            import traceback  # Delivering the exception replaces its own traceback.

            frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
            error.add_note(f"Raised in rasterpipe's {name}:\n{frames}")
    _zero_outputs(name, arguments)
    return error


@cache
def _lost_functions() -> list[Implementation]:
    def refuse(ctx: Context, *arguments: Any) -> None:
        raise ContextLost(f"this OpenGL context was lost to {ctx.lost}; create a new one")

    def ignore(ctx: Context, *arguments: Any) -> None:
        ctx.debug.error = GL.CONTEXT_LOST

    def replacement(name: str) -> Implementation:
        if name.startswith(_RESULTS):
            return refuse
        return _IMPLEMENTED[name] if name.startswith(("glGet", "glIs")) else ignore

    return [replacement(name) for name in NAMES]


@cache
def _interface() -> Interface:
    return Interface([SIGNATURES[name][1:] for name in NAMES], _failed)


class Loader:
    """A context in the form that moderngl takes. It is never current: its functions know it."""

    standalone = True

    def __init__(self, share: Loader | None = None) -> None:
        self._thunks = Thunks(_interface())
        self.context: Context | None = Context(self._thunks, share.context if share else None)
        self._thunks.bind(self.context, _FUNCTIONS)

    def load_opengl_function(self, name: str) -> int:
        """Return an address, good for as long as this object lives, or 0 for an unknown name."""
        index = _INDICES.get(name, _INDICES.get(name.removesuffix("ARB")))
        return 0 if index is None else self._thunks.address(index)

    def release(self) -> None:
        context, self.context = self.context, None
        if context is not None:
            self._thunks.unbind()
            context.release()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass
