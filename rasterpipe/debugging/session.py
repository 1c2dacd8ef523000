"""Showing each draw of a context to observers.

The context's queue is exchanged for one that does so, and so draws cost nothing more otherwise.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from rasterpipe.debugging.draws import Draw, probed
from rasterpipe.debugging.names import draw_name
from rasterpipe.device.queue import Queue
from rasterpipe.errors import InputError
from rasterpipe.gl.context import GREETERS, Context
from rasterpipe.gl.dispatch import Loader, live_contexts
from rasterpipe.gl.errors import GLError
from rasterpipe.gl.tables import INDICES

if TYPE_CHECKING:
    import moderngl

    from rasterpipe.device.bindings import Surface, Target
    from rasterpipe.device.blits import Blit
    from rasterpipe.device.clears import Clear

Scope: TypeAlias = AbstractContextManager[None]


class Observer:
    def before(self, draw: Draw) -> None:
        """All earlier draws are finished."""

    def after(self, draw: Draw) -> None:
        """This one is finished too."""

    def clearing(self, ctx: Context, target: Target, slot: int, clear: Clear) -> Scope:
        """Return a context manager, within which the clear is made and finished."""
        return nullcontext()

    def blitting(self, ctx: Context, blit: Blit, source: Surface, destination: Surface) -> Scope:
        """Likewise for one attachment of a blit."""
        return nullcontext()


class _ObservedQueue(Queue):
    """It finishes each draw at once."""

    def __init__(self, ctx: Context) -> None:
        super().__init__()
        self.ctx, self.draws = ctx, 0
        self.observers: list[Observer] = []

    def draw(self, *arguments: Any) -> None:
        self.flush()
        self.draws += 1
        draw = Draw(self.ctx, self.draws, draw_name(self.ctx), self._target, *arguments)
        for observer in self.observers:
            probe, log = draw.probe, draw.log
            observer.before(draw)
            if probe and log != draw.log:  # The real draw can have only one probe.
                draw.rehearse(self, probe, log)
        queries = self._queries[1:]
        self.set_queries(*queries, draw.log)
        draw.record(self, probed(draw.pipeline, draw.probe) if draw.probe else draw.pipeline)
        self.flush()
        self.set_queries(*queries)
        for observer in self.observers:
            observer.after(draw)

    def _clear(self, slot: int, clear: Clear | None) -> None:
        if clear is not None:
            with ExitStack() as scopes:
                for observer in self.observers:
                    scopes.enter_context(observer.clearing(self.ctx, self._target, slot, clear))
                super()._clear(slot, clear)
                self.flush()

    def blit(self, blit: Blit, source: Surface, destination: Surface, names: str) -> None:
        with ExitStack() as scopes:
            for observer in self.observers:
                scopes.enter_context(observer.blitting(self.ctx, blit, source, destination))
            super().blit(blit, source, destination, names)


def _settle(ctx: Context) -> None:
    """Draw what is waiting, such as the vertices of a last glEnd."""
    if ctx.lost is None:
        with suppress(GLError):
            ctx.table[INDICES["glFinish"]](ctx)


def _attach(ctx: Context, observer: Observer) -> None:
    if not isinstance(ctx.queue, _ObservedQueue):
        ctx.queue = ctx.queue.hand_over(_ObservedQueue(ctx))
    ctx.queue.observers.append(observer)


def _detach(ctx: Context, observer: Observer) -> None:
    if isinstance(ctx.queue, _ObservedQueue) and observer in ctx.queue.observers:
        try:
            _settle(ctx)
        finally:
            ctx.queue.observers.remove(observer)
            if not ctx.queue.observers:
                ctx.queue = ctx.queue.hand_over(Queue())


def _driver_of(ctx: moderngl.Context) -> Context:
    loader = getattr(getattr(ctx, "mglo", None), "_context", None)
    if not isinstance(loader, Loader) or loader.context is None:
        raise InputError(
            "only a live context from rasterpipe.create_context() can be named for debugging; "
            "leave it out to debug every context that runs on rasterpipe"
        )
    return loader.context


@contextmanager
def observing(observer: Observer, ctx: moderngl.Context | None = None) -> Iterator[None]:
    """Observe one context or, by default, all: those that are made meanwhile too."""

    greet = partial(_attach, observer=observer)
    contexts = live_contexts() if ctx is None else [_driver_of(ctx)]
    if ctx is None:
        GREETERS.append(greet)
    try:
        for context in contexts:
            with context.shared.lock:
                _settle(context)
                greet(context)
        yield
    finally:
        if ctx is None:
            GREETERS.remove(greet)
        for context in live_contexts():
            with context.shared.lock:
                _detach(context, observer)
