"""KHR_debug."""

import ctypes

import numpy as np

from rasterpipe.gl import enums as GL
from tests.gl.raw import Raw

APPLICATION, MARKER = GL.DEBUG_SOURCE_APPLICATION, GL.DEBUG_TYPE_MARKER
HIGH, LOW, ANY = GL.DEBUG_SEVERITY_HIGH, GL.DEBUG_SEVERITY_LOW, GL.DONT_CARE


def drain(gl, room=999):
    columns, texts = np.zeros((5, 9), "u4"), ctypes.create_string_buffer(999)
    count = gl.GetDebugMessageLog(9, room, *columns, texts)
    return columns[:, :count].T.tolist(), texts.raw.rstrip(b"\0")


def conversation(ctx):
    gl = Raw(ctx)

    def say(id, severity=HIGH):
        gl.DebugMessageInsert(APPLICATION, MARKER, id, severity, -1, f"message {id}")

    say(1)
    gl.Enable(GL.DEBUG_OUTPUT)
    say(2)
    say(3, LOW)
    gl.PushDebugGroup(APPLICATION, 4, 5, "group of things")
    gl.DebugMessageControl(APPLICATION, MARKER, ANY, 1, np.array([5], "u4"), False)
    gl.DebugMessageControl(ANY, ANY, LOW, 0, None, True)
    say(5)
    say(6, LOW)
    depth = gl.get("GetIntegerv", GL.DEBUG_GROUP_STACK_DEPTH)
    gl.PopDebugGroup()
    say(5)
    say(7, LOW)
    names = GL.DEBUG_LOGGED_MESSAGES, GL.DEBUG_NEXT_LOGGED_MESSAGE_LENGTH
    waiting = [gl.get("GetIntegerv", name) for name in names]
    return depth, waiting, drain(gl, 9), drain(gl, 16), drain(gl), gl.GetError()


def test_the_log_filters_and_groups(ctx, reference):
    assert conversation(ctx) == reference(conversation)


def test_the_callback_hears_of_errors(ctx):
    gl, heard = Raw(ctx), []
    types = *[ctypes.c_uint] * 4, ctypes.c_int, ctypes.c_char_p, ctypes.c_void_p
    callback = ctypes.CFUNCTYPE(None, *types)(lambda *message: heard.append(message))
    gl.Enable(GL.DEBUG_OUTPUT)
    gl.DebugMessageCallback(ctypes.cast(callback, ctypes.c_void_p).value, 1234)
    gl.LineWidth(0)
    text = b"GL_INVALID_VALUE in glLineWidth: width is 0.0; it must be above 0"
    kind = GL.DEBUG_SOURCE_API, GL.DEBUG_TYPE_ERROR, GL.INVALID_VALUE, HIGH
    assert heard == [(*kind, len(text), text, 1234)]
    assert gl.get("GetPointerv", GL.DEBUG_CALLBACK_USER_PARAM, dtype="u8") == 1234
    assert gl.get("GetIntegerv", GL.DEBUG_LOGGED_MESSAGES) == 0


def test_labels(ctx):
    gl, buffer, texture = Raw(ctx), ctx.buffer(reserve=4), ctx.texture((1, 1), 4)
    for kind, name in ((GL.BUFFER, buffer.glo), (GL.TEXTURE, texture.glo)):
        gl.ObjectLabel(kind, name, -1, "été")
        assert gl.text("GetObjectLabel", kind, name) == "été"
        gl.ObjectLabel(kind, name, 0, None)
        assert gl.text("GetObjectLabel", kind, name) == ""
    sync = gl.FenceSync(GL.SYNC_GPU_COMMANDS_COMPLETE, 0)
    gl.ObjectPtrLabel(sync, 5, "fence post")
    assert gl.text("GetObjectPtrLabel", sync) == "fence"
    assert gl.GetError() == 0


def test_groups_have_a_limit(ctx):
    gl = Raw(ctx)
    for _ in range(gl.get("GetIntegerv", GL.MAX_DEBUG_GROUP_STACK_DEPTH)):
        assert gl.GetError() == 0
        gl.PushDebugGroup(APPLICATION, 0, -1, "deeper")
    assert gl.GetError() == GL.STACK_OVERFLOW
