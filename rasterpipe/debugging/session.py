"""Showing each draw of a context to observers.

The context's queue is exchanged for one that does so, and so draws cost nothing more otherwise.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from rasterpipe.debugging.draws import Draw, probed
from rasterpipe.device.queue import Queue
from rasterpipe.errors import InputError
from rasterpipe.gl.context import GREETERS, Context
from rasterpipe.gl.dispatch import Loader, live_contexts

if TYPE_CHECKING:
    import moderngl


class Observer:
    def before(self, draw: Draw) -> None:
        """All earlier draws are finished."""

    def after(self, draw: Draw) -> None:
        """This one is finished too."""


class _ObservedQueue(Queue):
    """It finishes each draw at once."""

    def __init__(self, ctx: Context) -> None:
        super().__init__()
        self.ctx, self.draws = ctx, 0
        self.observers: list[Observer] = []

    def draw(self, *arguments: Any) -> None:  # type: ignore[override]
        self.flush()
        self.draws += 1
        draw = Draw(self.ctx, self.draws, "", self._target, *arguments)
        for observer in self.observers:
            observer.before(draw)
        queries = self._queries[1:]
        self.set_queries(*queries, draw.log)
        draw.record(self, probed(draw.pipeline, draw.probe) if draw.probe else draw.pipeline)
        self.flush()
        self.set_queries(*queries)
        for observer in self.observers:
            observer.after(draw)


def _attach(ctx: Context, observer: Observer) -> None:
    if not isinstance(ctx.queue, _ObservedQueue):
        ctx.queue = ctx.queue.hand_over(_ObservedQueue(ctx))
    ctx.queue.observers.append(observer)


def _detach(ctx: Context, observer: Observer) -> None:
    if isinstance(ctx.queue, _ObservedQueue) and observer in ctx.queue.observers:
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

    def greet(context: Context) -> None:
        with context.shared.lock:
            _attach(context, observer)

    contexts = live_contexts() if ctx is None else [_driver_of(ctx)]
    if ctx is None:
        GREETERS.append(greet)
    try:
        for context in contexts:
            greet(context)
        yield
    finally:
        if ctx is None:
            GREETERS.remove(greet)
        for context in live_contexts():
            with context.shared.lock:
                _detach(context, observer)
