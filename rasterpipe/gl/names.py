"""Objects, and the tables that name them."""

from __future__ import annotations

import heapq
import itertools
from collections.abc import Callable
from typing import Generic, TypeVar

from rasterpipe.gl import memory
from rasterpipe.gl.errors import invalid_operation, not_negative


class Named:
    """An object lives for as long as anything refers to it, whether or not its name does."""

    label = ""

    def __init__(self, name: int) -> None:
        self.name = name


T = TypeVar("T", bound=Named)


def name_or_zero(item: Named | None) -> int:
    return 0 if item is None else item.name


class Names(Generic[T]):
    """The names of one kind of object. The lowest free one is given out first, as in Mesa.

    moderngl depends on that: having made a framebuffer, it binds the previous one again even if
    that was released.
    """

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.objects: dict[int, T] = {}
        self.reserved: set[int] = set()  # Generated, but not bound yet.
        self.takes_any = False  # Whether a client may bind a name that it has not generated.
        self._freed: list[int] = []
        self._fresh = itertools.count(1)

    def reserve(self) -> int:
        name = 0
        while not name or name in self.objects or name in self.reserved:
            name = heapq.heappop(self._freed) if self._freed else next(self._fresh)
        self.reserved.add(name)
        return name

    def generate(self, count: int, pointer: int) -> list[int]:
        """Do the work of a `glGen*` call."""
        not_negative(n=count)
        names = [self.reserve() for _ in range(count)]
        memory.write(pointer, "I", *names)
        return names

    def obtain(self, name: int, make: Callable[[int], T]) -> T:
        """Return the object, making it if the name has only been generated."""
        if name not in self.objects:
            if name not in self.reserved and not self.takes_any:
                raise invalid_operation(
                    f"{name} does not name a {self.kind}; use a name that this context has "
                    "generated and not deleted"
                )
            self.objects[name] = make(name)
            self.reserved.discard(name)
        return self.objects[name]

    def delete(self, count: int, pointer: int) -> list[T]:
        """Free the names of a `glDelete*` call, and return the objects for unbinding."""
        deleted = []
        for name in memory.read(pointer, "I", count):
            if name in self.objects:
                deleted.append(self.objects.pop(name))
            elif name in self.reserved:
                self.reserved.remove(name)
            else:
                continue
            heapq.heappush(self._freed, name)
        return deleted
