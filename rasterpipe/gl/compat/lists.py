"""Display lists. Their vertices become buffers, and their other calls a sequence of steps."""

from __future__ import annotations

import struct
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias
from weakref import WeakKeyDictionary

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.compat.batches import Batch
from rasterpipe.gl.compat.fixed import attributes
from rasterpipe.gl.compat.registry import VALUES, constants, entry
from rasterpipe.gl.compat.stream import is_whole
from rasterpipe.gl.errors import (
    GLError,
    choose,
    invalid_operation,
    invalid_value,
    not_negative,
    one_of,
)
from rasterpipe.gl.registry import Implementation, to_integer

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context, ShareGroup

Step: TypeAlias = tuple[Implementation, tuple[Any, ...]]

MAX_NESTING = 64
_MOST_AT_ONCE = 2**22  # Names, from one glGenLists.
# Each type of glCallLists as a `struct` code; a count before "s" stands for high bytes first.
NAME_CODES = {
    GL.BYTE: "b",
    GL.UNSIGNED_BYTE: "B",
    GL.SHORT: "h",
    GL.UNSIGNED_SHORT: "H",
    GL.INT: "i",
    GL.UNSIGNED_INT: "I",
    GL.FLOAT: "f",
    0x1407: "2s",  # GL_2_BYTES, and so on.
    0x1408: "3s",
    0x1409: "4s",
}


class _Shelf:
    """The lists of a share group."""

    def __init__(self) -> None:
        self.lists: dict[int, Sequence[Step]] = {}
        self.next_name = 1


_SHELVES: WeakKeyDictionary[ShareGroup, _Shelf] = WeakKeyDictionary()


class Lists:
    def __init__(self, ctx: Context) -> None:
        self.shelf = _SHELVES.setdefault(ctx.shared, _Shelf())
        self.by_name = self.shelf.lists
        self.base = 0
        self.depth = 0  # Of the lists that are running.


class _Vertices:
    """The calls about vertices between two other steps. Buffers are made on the first run."""

    __slots__ = ("batch", "log", "whole")

    def __init__(self, log: bytes) -> None:
        self.log, self.whole = log, is_whole(log)
        self.batch: Batch | None = None

    def run(self, ctx: Context) -> None:
        stream = ctx.compat.stream
        if stream.mode is not None or not self.whole:
            return stream.feed(ctx, self.log)
        if stream.log:
            stream.flush(ctx)
        if self.batch is None:
            self.batch = Batch(self.log, lasting=True)
        self.batch.run(ctx)


class Draft:
    """The list between glNewList and glEndList."""

    def __init__(self, name: int, mode: int) -> None:
        self.name, self.mode = name, mode
        self.steps: list[Step] = []
        self.log = bytearray()

    def close_log(self, ctx: Context) -> None:
        if self.log:
            vertices = _Vertices(bytes(self.log))
            self.log.clear()
            self.add(ctx, vertices.run, ())

    def add(self, ctx: Context, function: Implementation, arguments: tuple[Any, ...]) -> None:
        self.close_log(ctx)
        self.steps.append((function, arguments))
        if self.mode == GL.COMPILE_AND_EXECUTE:
            _run(ctx, self.steps[-1:])


def _run(ctx: Context, steps: Sequence[Step]) -> None:
    for function, arguments in steps:
        try:
            function(ctx, *arguments)
        except GLError as error:
            ctx.debug.report(error, "a display list")


@entry
def glNewList(ctx: Context, name: int, mode: int) -> None:
    if name == 0:
        raise invalid_value("a list cannot be named 0; take a name from glGenLists")
    one_of("mode", mode, (GL.COMPILE, GL.COMPILE_AND_EXECUTE))
    if ctx.compat.draft is not None:
        raise invalid_operation("a list is being compiled already; call glEndList first")
    ctx.compat.draft = Draft(name, mode)
    ctx.compat.route(ctx)


@entry
def glEndList(ctx: Context) -> None:
    draft = ctx.compat.draft
    if draft is None:
        raise invalid_operation("no list is being compiled; call glNewList first")
    draft.close_log(ctx)
    ctx.compat.lists.by_name[draft.name] = draft.steps
    ctx.compat.draft = None
    ctx.compat.route(ctx)


@entry
def glCallList(ctx: Context, name: int) -> None:
    lists = ctx.compat.lists
    if name == 0:
        raise invalid_value("no list is named 0; pass a name from glGenLists")
    if lists.depth < MAX_NESTING:
        lists.depth += 1
        try:
            _run(ctx, lists.by_name.get(name, ()))
        finally:
            lists.depth -= 1


@entry
def glCallLists(ctx: Context, count: int, type: int, pointer: int) -> None:
    code = choose("type", type, NAME_CODES)
    not_negative(n=count)
    base = ctx.compat.lists.base
    for (each,) in struct.iter_unpack(code, memory.view(pointer, count * struct.calcsize(code))):
        if isinstance(each, bytes):
            each = int.from_bytes(each, "big")
        elif isinstance(each, float):
            each = to_integer(each // 1)
        if name := (base + each) % 2**32:
            glCallList(ctx, name)


@entry
def glListBase(ctx: Context, base: int) -> None:
    ctx.compat.lists.base = base


@entry
def glGenLists(ctx: Context, count: int) -> int:
    not_negative(range=count)
    shelf = ctx.compat.lists.shelf
    if not 0 < count <= _MOST_AT_ONCE:
        return 0
    names = range(shelf.next_name, shelf.next_name + count)
    while taken := [name for name in names if name in shelf.lists]:
        names = range(taken[-1] + 1, taken[-1] + 1 + count)
    if names.stop > 2**32:
        return 0
    shelf.lists.update(dict.fromkeys(names, ()))
    shelf.next_name = names.stop
    return names.start


@entry
def glIsList(ctx: Context, name: int) -> bool:
    return name in ctx.compat.lists.by_name


@entry
def glDeleteLists(ctx: Context, first: int, count: int) -> None:
    not_negative(range=count)
    lists, names = ctx.compat.lists.by_name, range(first, first + count)
    for name in names if count < len(lists) else [name for name in lists if name in names]:
        lists.pop(name, None)


attributes.GROUPS.append((GL.LIST_BIT, lambda ctx: partial(glListBase, ctx, ctx.compat.lists.base)))
VALUES[GL.LIST_BASE] = lambda ctx: ctx.compat.lists.base
VALUES[GL.LIST_INDEX] = lambda ctx: ctx.compat.draft.name if ctx.compat.draft else 0
VALUES[GL.LIST_MODE] = lambda ctx: ctx.compat.draft.mode if ctx.compat.draft else 0
constants({GL.MAX_LIST_NESTING: MAX_NESTING})
