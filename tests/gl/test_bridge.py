"""Calls from C into Python: arguments in, and exceptions and interrupts out."""

import ctypes
import gc
import signal
import struct
import subprocess
import sys
import threading
import weakref

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rasterpipe
from rasterpipe import glsl
from rasterpipe.gl import enums as GL
from rasterpipe.gl.errors import ContextLost
from rasterpipe.gl.names import Names
from rasterpipe.jit.bridge import Interface, Thunks
from tests.gl.raw import C_TYPES, Raw


def expose(signature, function, handler=lambda error, *rest: error, result=ctypes.c_int64):
    """Return `function` behind a thunk, which passes it "self" first."""
    thunks = Thunks(Interface(["", signature], handler))
    thunks.bind("self", [None, function])
    call = ctypes.CFUNCTYPE(result, *[C_TYPES[code] for code in signature])(thunks.address(1))
    call.thunks = thunks
    return call


def run_python():
    """Give the interpreter a place to raise a pending exception."""


@st.composite
def arguments(draw):
    codes = draw(st.lists(st.sampled_from("BbHhIiQq"), max_size=15))
    codes += draw(st.lists(st.sampled_from("fd"), max_size=6))
    pairs = []
    for code in draw(st.permutations(codes)):
        bits = 8 * struct.calcsize(code)
        low = -(2 ** (bits - 1)) * code.islower()
        numbers = st.integers(low, low + 2**bits - 1)
        pairs.append(
            (code, draw(st.floats(allow_nan=False, width=bits) if code in "fd" else numbers))
        )
    return pairs


@given(arguments())
def test_any_mix_of_arguments_arrives(pairs):
    seen, values = [], [value for _, value in pairs]
    call = expose("".join(code for code, _ in pairs), lambda *got: seen.append(got) or -5)
    assert call(*values) == -5
    assert seen == [("self", *values)]


def test_bits_above_a_narrow_argument_are_ignored():
    seen = []
    call = expose("Bi", lambda _, *got: seen.append(got))
    wide = ctypes.CFUNCTYPE(None, ctypes.c_uint64, ctypes.c_uint64)(call.thunks.address(1))
    wide(0x1234_5601, 0x1234_FFFF_FFFF)
    assert seen == [(1, -1)]


def test_the_very_exception_reaches_the_caller():
    error = ValueError("mine")

    def fail(_):
        raise error

    with pytest.raises(ValueError) as caught:
        expose("", fail)()
        run_python()
    assert caught.value is error


def test_a_handler_that_keeps_failing_still_lets_an_exception_through():
    with pytest.raises(ZeroDivisionError):
        expose("", lambda _: 1 / 0, handler=lambda *_: 1 / 0)()
        run_python()


def test_calls_leak_no_references():
    counts, marker = [], object()
    call = expose("i", lambda _, fail: [][0] if fail else 0, handler=lambda *_: 7)
    call.thunks.bind(marker, [None, lambda _, fail: [][0] if fail else 10**9])
    for _ in range(2):
        assert {(call(0), call(1)) for _ in range(2000)} == {(10**9, 7)}
        gc.collect()
        counts.append((sys.getrefcount(marker), sys.getallocatedblocks()))
    assert counts[0][0] == counts[1][0]
    assert counts[1][1] - counts[0][1] < 200


def test_a_thread_that_python_did_not_start_can_call():
    seen, libc, thread = [], ctypes.CDLL(None), ctypes.c_ulong()
    call = expose("P", lambda _, value: seen.append((value, threading.get_ident())))
    libc.pthread_create(ctypes.byref(thread), None, call, ctypes.c_void_p(42))
    libc.pthread_join(thread, None)
    assert seen == [(42, thread.value)]


def test_no_interrupt_is_swallowed():
    class Alarm(BaseException):
        pass

    def ring(*_):
        nonlocal rung
        rung += 1
        raise Alarm

    def call_until_rung(ctx, attempt):
        signal.setitimer(signal.ITIMER_REAL, 1e-4 + attempt * 1e-6)
        while rung == attempt:
            ctx.enable_only(attempt % 8)
            ctx.line_width = 2
        run_python()

    rung = caught = 0
    previous = signal.signal(signal.SIGALRM, ring)
    try:
        for attempt in range(200):
            ctx = rasterpipe.create_context()
            try:
                call_until_rung(ctx, attempt)
            except Alarm:
                caught += 1
            ctx.release()
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert caught == rung == 200


def test_a_fault_of_ours_is_raised_and_loses_only_that_context(ctx, monkeypatch):
    fbo = ctx.simple_framebuffer((4, 4))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError) as caught:
        patch.setattr(glsl, "compile_shader", lambda *_: 1 / 0)
        try:
            ctx.program(vertex_shader="void main() {}")
        finally:
            run_python()
    assert "glCompileShader" in caught.value.__notes__[0]
    assert Raw(ctx).GetError() == GL.CONTEXT_LOST
    with pytest.raises(ContextLost, match="lost to ZeroDivisionError in glCompileShader"):
        fbo.read()
        run_python()
    fbo.release()
    assert rasterpipe.create_context().buffer(b"fine").read() == b"fine"


def test_outputs_are_zero_after_an_exception(ctx, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr(Names, "generate", no_memory)
    names = np.full(4, 9, "u4")
    with pytest.raises(MemoryError):
        Raw(ctx).GenBuffers(3, names)
        run_python()
    assert names.tolist() == [0, 0, 0, 9]


def test_release_frees_the_objects_and_leaves_harmless_functions():
    ctx = rasterpipe.create_context()
    gl, buffer = Raw(ctx), ctx.buffer(b"data")
    held = weakref.ref(gl.loader.context.shared.buffers.objects[buffer.glo])
    assert gl.IsBuffer(buffer.glo)
    ctx.release()
    assert held() is None
    assert not gl.IsBuffer(buffer.glo)
    buffer.release()


def test_objects_that_call_in_while_python_exits_do_no_harm():
    script = """if True:
        import rasterpipe
        ctx = rasterpipe.create_context()
        ctx.gc_mode = "auto"
        kept = [ctx.buffer(b"data"), ctx.texture((4, 4), 4)]
        kept.append(kept)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
