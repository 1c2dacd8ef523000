"""What EGL keeps for each thread, whether or not Python started it."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING

from rasterpipe.egl import enums as EGL
from rasterpipe.jit.seats import Seat

if TYPE_CHECKING:
    from rasterpipe.egl.contexts import Context
    from rasterpipe.egl.displays import Resource
    from rasterpipe.egl.surfaces import Surface

_THREADS: dict[int, Thread] = {}  # By the address of the seat.


class Thread:
    def __init__(self) -> None:
        self.error = EGL.SUCCESS
        self.api = EGL.NONE
        self.context: Context | None = None
        self.draw: Surface | None = None
        self.read: Surface | None = None
        self.seat = Seat()
        self._python = next(filter(_is_ours, threading.enumerate()), None)

    @property
    def has_ended(self) -> bool:
        """Python's `join` returns a little before the system's thread has gone."""
        return self.seat.is_left or not (self._python is None or self._python.is_alive())

    def make_current(
        self, context: Context | None, draw: Surface | None = None, read: Surface | None = None
    ) -> None:
        """Take these, and free those it had if they were destroyed meanwhile."""
        before: set[Resource | None] = {self.context, self.draw, self.read}
        self.context, self.draw, self.read = context, draw, read
        self.seat.point_at(context.loader.thunks if context else None)
        for resource in filter(None, (context, draw, read)):
            resource.thread = self
        for each in filter(None, before - {context, draw, read}):
            each.thread = None
            each.free_if_unused()


def _is_ours(thread: threading.Thread) -> bool:
    """Whether it is the calling thread, and one whose end Python knows."""
    is_plain = type(thread).__name__ not in ("_DummyThread", "_MainThread")
    return is_plain and thread.ident == threading.get_ident()


def calling() -> Thread:
    thread = _THREADS.get(Seat.of_this_thread())
    if thread is None:
        thread = Thread()
        _THREADS[thread.seat.address] = thread
    return thread


def clear_up(caller: Thread) -> None:
    """Release what threads that have ended left current."""
    for address, thread in list(_THREADS.items()):
        if thread is not caller and _THREADS.get(address) is thread and thread.has_ended:
            if thread.context:  # It may hold back vertices for its surface.
                thread.context.loader.finish()
            thread.make_current(None)
            if thread.seat.is_left and _THREADS.pop(address, None) is not None:
                thread.seat.free()


def after_fork() -> None:
    for address, thread in list(_THREADS.items()):
        if address != Seat.of_this_thread():
            thread.seat.abandon()
