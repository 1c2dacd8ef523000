"""Releasing moderngl's objects together, since it releases none by itself."""

from collections.abc import Callable
from typing import Any, TypeVar

import moderngl

T = TypeVar("T")
Own = Callable[[Any], Any]  # An owner's `own`.


class Owner:
    def __init__(self, ctx: moderngl.Context) -> None:
        self.ctx: Any = ctx  # moderngl's type stubs leave out much that is used here.
        self._owned: list[Any] = []

    def own(self, resource: T) -> T:
        """Take charge of releasing an object, and return it."""
        self._owned.append(resource)
        return resource

    def release(self) -> None:
        if self.ctx.fbo in self._owned:  # moderngl would bind it again, though it is gone.
            self.ctx.detect_framebuffer(0).use()
        while self._owned:
            self._owned.pop().release()
