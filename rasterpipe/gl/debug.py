"""glGetError and KHR_debug. Errors and warnings also go to the "rasterpipe" logger."""

from __future__ import annotations

import ctypes
from collections import deque
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from rasterpipe.gl import enums as GL
from rasterpipe.gl import memory
from rasterpipe.gl.errors import (
    GLError,
    RoutineError,
    below,
    choose,
    invalid_operation,
    invalid_value,
    name_of,
    not_negative,
    one_of,
)
from rasterpipe.gl.names import Named, Names
from rasterpipe.gl.programs import Program, Shader
from rasterpipe.gl.registry import VALUES, constants, entry
from rasterpipe.gl.syncs import find_sync

if TYPE_CHECKING:
    from rasterpipe.gl.context import Context

MAX_MESSAGE_LENGTH = 4096
MAX_LOGGED_MESSAGES = 64
MAX_GROUP_DEPTH = 64
MAX_LABEL_LENGTH = 256
_MOST_WARNINGS = 100  # Further ones, and repeats, are logged at the DEBUG level.

_CLIENT_SOURCES = (GL.DEBUG_SOURCE_APPLICATION, GL.DEBUG_SOURCE_THIRD_PARTY)
_SOURCES = range(GL.DEBUG_SOURCE_API, GL.DEBUG_SOURCE_OTHER + 1)
_TYPES = (
    *range(GL.DEBUG_TYPE_ERROR, GL.DEBUG_TYPE_OTHER + 1),
    *range(GL.DEBUG_TYPE_MARKER, GL.DEBUG_TYPE_POP_GROUP + 1),
)
_SEVERITIES = (
    *range(GL.DEBUG_SEVERITY_HIGH, GL.DEBUG_SEVERITY_LOW + 1),
    GL.DEBUG_SEVERITY_NOTIFICATION,
)


class Message(NamedTuple):
    source: int
    type: int
    id: int
    severity: int
    text: bytes


# Whether messages pass, by source, type, id and severity; None matches all. Later rules win.
Rules: TypeAlias = dict[tuple[int | None, ...], bool]


class Debug:
    def __init__(self) -> None:
        self.error = GL.NO_ERROR
        self.output = False
        self.callback = self.user_pointer = 0
        self.log: deque[Message] = deque()
        self.rules: Rules = {(None, None, None, GL.DEBUG_SEVERITY_LOW): False}
        self.groups: list[tuple[Message, Rules]] = []  # Each with the rules to go back to.
        self._warned: set[str] = set()

    def report(self, error: GLError, call: str) -> None:
        self.error = self.error or error.code
        text = f"{name_of(error.code)} in {call}: {error}"
        if isinstance(error, RoutineError):
            self._warned.add(text)
        self._tell(GL.DEBUG_TYPE_ERROR, error.code, GL.DEBUG_SEVERITY_HIGH, text)

    def warn(self, text: str) -> None:
        """Speak of a call that is legal, but will not do what the client hopes."""
        self._tell(GL.DEBUG_TYPE_PORTABILITY, 0, GL.DEBUG_SEVERITY_MEDIUM, text)

    def compiler_said(self, log: str) -> None:
        kind = GL.DEBUG_SOURCE_SHADER_COMPILER, GL.DEBUG_TYPE_ERROR
        self.send(Message(*kind, 0, GL.DEBUG_SEVERITY_HIGH, memory.encode(log)))

    def _tell(self, type: int, id: int, severity: int, text: str) -> None:
        import logging

        level = logging.DEBUG
        if text not in self._warned and len(self._warned) < _MOST_WARNINGS:
            self._warned.add(text)
            level = logging.WARNING
        logging.getLogger("rasterpipe").log(level, "%s", text)
        self.send(Message(GL.DEBUG_SOURCE_API, type, id, severity, memory.encode(text)))

    def _passes(self, message: Message) -> bool:
        for pattern, passes in reversed(self.rules.items()):
            if all(want in (None, have) for want, have in zip(pattern, message[:4], strict=True)):
                return passes
        return True

    def send(self, message: Message) -> None:
        if not (self.output and self._passes(message)):
            return
        text = message.text[: MAX_MESSAGE_LENGTH - 1]
        if self.callback:
            types = *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
            callback = ctypes.CFUNCTYPE(None, *types)(self.callback)
            callback(*message[:4], len(text), text, self.user_pointer)
        elif len(self.log) < MAX_LOGGED_MESSAGES:
            self.log.append(message._replace(text=text))


@entry
def glGetError(ctx: Context) -> int:
    error, ctx.debug.error = ctx.debug.error, GL.NO_ERROR
    return error


@entry
def glDebugMessageCallback(ctx: Context, callback: int, user_pointer: int) -> None:
    ctx.debug.callback, ctx.debug.user_pointer = callback, user_pointer


@entry
def glGetPointerv(ctx: Context, name: int, output: int) -> None:
    pointers = {
        GL.DEBUG_CALLBACK_FUNCTION: ctx.debug.callback,
        GL.DEBUG_CALLBACK_USER_PARAM: ctx.debug.user_pointer,
    }
    memory.write(output, "P", choose("pname", name, pointers))


def _pattern(parameter: str, value: int, choices: Collection[int]) -> int | None:
    return None if value == GL.DONT_CARE else one_of(parameter, value, choices)


@entry
def glDebugMessageControl(
    ctx: Context, source: int, type: int, severity: int, count: int, ids: int, enabled: int
) -> None:
    kind = _pattern("source", source, _SOURCES), _pattern("type", type, _TYPES)
    level = _pattern("severity", severity, _SEVERITIES)
    not_negative(count=count)
    if count and (None in kind or level is not None):
        raise invalid_operation("ids need a source and a type, and GL_DONT_CARE as the severity")
    for id in memory.read(ids, "I", count) or (None,):
        pattern = (*kind, id, level)
        ctx.debug.rules.pop(pattern, None)  # It has to become the latest.
        ctx.debug.rules[pattern] = enabled != 0


def _read_text(pointer: int, length: int, limit: int) -> bytes:
    below("length", max(length, 0), limit)
    text = memory.read_bytes(pointer, length)
    below("the length of the text", len(text), limit)
    return text


@entry
def glDebugMessageInsert(
    ctx: Context, source: int, type: int, id: int, severity: int, length: int, text: int
) -> None:
    one_of("source", source, _CLIENT_SOURCES)
    one_of("type", type, _TYPES)
    one_of("severity", severity, _SEVERITIES)
    ctx.debug.send(
        Message(source, type, id, severity, _read_text(text, length, MAX_MESSAGE_LENGTH))
    )


@entry
def glGetDebugMessageLog(ctx: Context, count: int, room: int, *outputs: int) -> int:
    *columns, lengths, texts = outputs
    if texts:
        not_negative(bufSize=room)
    log, taken, joined = ctx.debug.log, list[Message](), b""
    while log and len(taken) < count and not (texts and len(joined + log[0].text) >= room):
        taken.append(log.popleft())
        joined += taken[-1].text + b"\0"
    for pointer, values in zip(columns, zip(*taken, strict=True), strict=False):
        memory.write(pointer, "I", *values)
    memory.write(lengths, "i", *[len(message.text) + 1 for message in taken])
    memory.write(texts, "B", *joined)
    return len(taken)


@entry
def glPushDebugGroup(ctx: Context, source: int, id: int, length: int, text: int) -> None:
    debug = ctx.debug
    one_of("source", source, _CLIENT_SOURCES)
    name = _read_text(text, length, MAX_MESSAGE_LENGTH)
    if len(debug.groups) + 1 >= MAX_GROUP_DEPTH:
        raise GLError(GL.STACK_OVERFLOW, "too many debug groups are open; call glPopDebugGroup")
    message = Message(source, GL.DEBUG_TYPE_PUSH_GROUP, id, GL.DEBUG_SEVERITY_NOTIFICATION, name)
    debug.groups.append((message, dict(debug.rules)))
    debug.send(message)


@entry
def glPopDebugGroup(ctx: Context) -> None:
    debug = ctx.debug
    if not debug.groups:
        raise GLError(GL.STACK_UNDERFLOW, "no debug group is open; call glPushDebugGroup first")
    message, debug.rules = debug.groups.pop()
    debug.send(message._replace(type=GL.DEBUG_TYPE_POP_GROUP))


def _labelled(ctx: Context, identifier: int, name: int) -> Named:
    tables: dict[int, Names[Any]] = {
        GL.BUFFER: ctx.shared.buffers,
        GL.SHADER: ctx.shared.programs,
        GL.PROGRAM: ctx.shared.programs,
        GL.VERTEX_ARRAY: ctx.arrays,
        GL.QUERY: ctx.queries.names,
        GL.SAMPLER: ctx.images.samplers,
        GL.TEXTURE: ctx.images.textures,
        GL.RENDERBUFFER: ctx.images.renderbuffers,
        GL.FRAMEBUFFER: ctx.images.framebuffers,
    }
    found = choose("identifier", identifier, tables).objects.get(name)
    kinds: dict[int, type[Named]] = {GL.SHADER: Shader, GL.PROGRAM: Program}
    if not isinstance(found, kinds.get(identifier, Named)):
        raise invalid_value(
            f"{name} does not name a {name_of(identifier)}; bind a new object first"
        )
    return found


def _read_label(length: int, text: int) -> str:
    return memory.decode(_read_text(text, length, MAX_LABEL_LENGTH)) if text else ""


def _write_label(item: Named, room: int, length: int, text: int) -> None:
    memory.write_string(item.label, room, length, text)
    if not (text and room):
        memory.write(length, "i", len(memory.encode(item.label)))


@entry
def glObjectLabel(ctx: Context, identifier: int, name: int, length: int, text: int) -> None:
    _labelled(ctx, identifier, name).label = _read_label(length, text)


@entry
def glGetObjectLabel(ctx: Context, identifier: int, name: int, *output: int) -> None:
    _write_label(_labelled(ctx, identifier, name), *output)


@entry
def glObjectPtrLabel(ctx: Context, sync: int, length: int, text: int) -> None:
    find_sync(ctx, sync).label = _read_label(length, text)


@entry
def glGetObjectPtrLabel(ctx: Context, sync: int, *output: int) -> None:
    _write_label(find_sync(ctx, sync), *output)


VALUES[GL.DEBUG_LOGGED_MESSAGES] = lambda ctx: len(ctx.debug.log)
VALUES[GL.DEBUG_GROUP_STACK_DEPTH] = lambda ctx: len(ctx.debug.groups) + 1
VALUES[GL.DEBUG_NEXT_LOGGED_MESSAGE_LENGTH] = lambda ctx: (
    len(ctx.debug.log[0].text) + 1 if ctx.debug.log else 0
)
constants(
    {
        GL.MAX_DEBUG_MESSAGE_LENGTH: MAX_MESSAGE_LENGTH,
        GL.MAX_DEBUG_LOGGED_MESSAGES: MAX_LOGGED_MESSAGES,
        GL.MAX_DEBUG_GROUP_STACK_DEPTH: MAX_GROUP_DEPTH,
        GL.MAX_LABEL_LENGTH: MAX_LABEL_LENGTH,
    }
)
