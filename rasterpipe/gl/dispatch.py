"""From a C call to its implementation, and from an exception back to the caller."""

from __future__ import annotations

import os
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from typing import Any

from rasterpipe.device import frame
from rasterpipe.errors import InputError, suggest
from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory, tables
from rasterpipe.gl.context import Context
from rasterpipe.gl.errors import ContextLost, GLError
from rasterpipe.gl.postponed import postpone
from rasterpipe.gl.registry import Implementation, Table
from rasterpipe.gl.signatures import ALIASES, OUTPUTS, SIGNATURES
from rasterpipe.gl.tables import NAMES
from rasterpipe.jit.bridge import Interface, Thunks

PROFILES = "core", "compatibility"
NO_CONTEXT = object()  # What a thread with no current context calls.
_EXPECTED = MemoryError, TimeoutError, ContextLost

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
    if ctx is NO_CONTEXT:
        return error
    if isinstance(error, GLError):
        if ctx.lost:  # The client has had no chance to hear that its objects are not whole.
            _zero_outputs(name, arguments)
        else:
            ctx.debug.report(error, name)
        return _ON_ERROR.get(name, 0)
    _lose(ctx, f"{type(error).__name__} in {name}")
    is_a_bug = isinstance(error, Exception) and not isinstance(error, _EXPECTED)
    if is_a_bug and not hasattr(error, "__notes__"):
        import traceback  # Delivering the exception replaces its own traceback.

        frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
        error.add_note(f"Raised in rasterpipe's {name}:\n{frames}")
    _zero_outputs(name, arguments)
    return _ON_ERROR.get(name, 0) if postpone(error) else error


def _lose(ctx: Context, reason: str) -> None:
    """The whole share group goes, since any of it may read what was left undrawn."""
    with ctx.shared.lock:
        for member in ctx.shared.contexts:
            member.lost = member.lost or reason
            member.debug.error = GL.CONTEXT_LOST
            member.thunks.pin(member, _lost_functions())


def _refusal(ctx: Context) -> ContextLost:
    return ContextLost(f"this OpenGL context was lost to {ctx.lost}; create a new one")


@cache
def _shared_functions() -> Table:
    """Return entry points that take turns with those of the other contexts in a share group."""

    def in_turn(index: int) -> Implementation:
        def call(ctx: Context, *arguments: Any) -> int | None:
            with ctx.shared.lock:
                try:
                    return (_lost_functions() if ctx.lost else ctx.table)[index](ctx, *arguments)
                except GLError:
                    raise
                except BaseException as error:  # Before the next thread sees what is half done.
                    _lose(ctx, f"{type(error).__name__} in {NAMES[index]}")
                    raise

        return call

    return [in_turn(index) for index in range(len(NAMES))]


@cache
def _lost_functions() -> Table:
    def refuse(ctx: Context, *arguments: Any) -> None:
        raise _refusal(ctx)

    def ignore(ctx: Context, *arguments: Any) -> None:
        ctx.debug.error = GL.CONTEXT_LOST

    def replacement(name: str) -> Implementation:
        if name.startswith(_RESULTS):
            return refuse
        index = tables.INDICES[name]
        if name.startswith(("glGet", "glIs")):
            return lambda ctx, *arguments: ctx.table[index](ctx, *arguments)
        return ignore

    return [replacement(name) for name in NAMES]


@cache
def interface() -> Interface:
    return Interface([SIGNATURES[name][1:] for name in NAMES], _failed)


def _new_context(thunks: Thunks, profile: str, share: Context | None) -> Context:
    if profile == "core":
        return Context(thunks, tables.CORE, share)
    from rasterpipe.gl import compat

    ctx = Context(thunks, compat.TABLE, share)
    compat.attach(ctx)
    return ctx


def _finish(ctx: Context) -> None:
    """Go through the table, which knows of the vertices that are held back."""
    if ctx.lost is None:
        try:
            ctx.table[tables.INDICES["glFinish"]](ctx)
        except GLError:  # A glBegin is open.
            ctx.queue.flush()


@lru_cache(2048)
def _interned(address: int) -> int:
    """moderngl never frees the integers it is given, and a later context often has the same."""
    return address


class Loader:
    """A context in the form that moderngl takes. Its functions know it, current or not."""

    standalone = True

    def __init__(self, share: Loader | None = None, profile: str = "core", flags: int = 0) -> None:
        if profile not in PROFILES:
            raise InputError(f'unknown profile "{profile}"{suggest(str(profile), PROFILES)}')
        self.thunks = Thunks(interface())
        self.context: Context | None = None
        self._finalizer: weakref.finalize[[], Any] | None = None
        other = share.context if share else None
        if other is None:
            self.context = _new_context(self.thunks, profile, None)
            self.thunks.bind(self.context, self.context.table)
        else:
            if other.lost is None and len(other.shared.contexts) == 1:
                other.thunks.pin(other, _shared_functions())
                other.thunks.wait()
            with other.shared.lock:
                if other.lost:
                    raise _refusal(other)
                self.context = _new_context(self.thunks, profile, other)
                self.thunks.pin(self.context, _shared_functions())
        self.context.flags = flags
        if flags & GL.CONTEXT_FLAG_DEBUG_BIT:
            tables.CORE_FUNCTIONS["glEnable"](self.context, GL.DEBUG_OUTPUT)
        _LOADERS.add(weakref.ref(self, _LOADERS.discard))

    def load_opengl_function(self, name: str) -> int:
        """Return an address, good for as long as this object lives, or 0 for an unknown name."""
        name = ALIASES.get(name, name)
        return _interned(self.thunks.address(tables.INDICES[name])) if name in tables.OFFERED else 0

    @contextmanager
    def working(self) -> Iterator[Context]:
        """Give the context, to change as an entry point would."""
        ctx = self.context
        assert ctx is not None
        with ctx.shared.lock:
            try:
                yield ctx
            except BaseException as error:
                _lose(ctx, f"{type(error).__name__} in a call to EGL")
                raise

    def finish(self) -> None:
        with self.working() as ctx:
            _finish(ctx)

    def release_with(self, owner: object) -> None:
        """Release this, at the latest, when `owner` is collected."""
        self._finalizer = weakref.finalize(owner, self.release)
        self._finalizer.atexit = False

    def release(self) -> None:
        if self._finalizer:
            self._finalizer.detach()
        context, self.context = self.context, None
        if context is None:
            return
        self.thunks.unbind()
        if not sys.is_finalizing():  # Or a thread that will never run again may have the lock.
            with context.shared.lock:
                others = [each for each in context.shared.contexts if each is not context]
                try:
                    if others:  # They may read what it drew.
                        _finish(context)
                except BaseException as error:
                    if others:
                        _lose(others[0], f"{type(error).__name__} in releasing another")
                    raise
                finally:
                    context.release()
            frame.trim()

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass


_LOADERS: set[weakref.ref[Loader]] = set()


def live_contexts() -> list[Context]:
    loaders = [reference() for reference in list(_LOADERS)]
    return [loader.context for loader in loaders if loader and loader.context]


def _after_fork() -> None:
    """A call that another thread was making will never end here."""
    for ctx in live_contexts():
        ctx.shared.lock._at_fork_reinit()  # type: ignore[attr-defined]
        if ctx.thunks.is_in_call:
            _lose(ctx, "a fork while another thread was using it")


os.register_at_fork(after_in_child=_after_fork)
