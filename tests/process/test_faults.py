"""Interrupts, timeouts, failed allocations and bugs reach the caller, and spoil one context."""

import inspect
import itertools
import logging
import os
import random
import resource
import signal
import sys
import threading
import time
from pathlib import Path

import moderngl
import pytest

import rasterpipe
from rasterpipe import cli
from rasterpipe.gl.errors import ContextLost
from rasterpipe.jit import codegen
from tests.process.apart import STAGES, apart, draw_anew, in_child, looping, wait_until_drawing
from tools.soak import Picture

PACKAGE = os.path.dirname(rasterpipe.__file__)
ENDLESS = """
void mainImage(out vec4 o, vec2 at) { o = vec4(0); while (o.x < 1.0) o.x += at.x * iMouse.x; }"""


def interrupt_after(wait):
    def send():
        wait()
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=send).start()


@pytest.mark.parametrize("stage", STAGES)
def test_ctrl_c_ends_an_endless_shader(ctx, stage):
    draw = looping(ctx, stage)
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(wait_until_drawing)
        draw()
    with pytest.raises(ContextLost, match="KeyboardInterrupt"):
        draw(0.5)
    draw_anew()


@pytest.mark.parametrize("stage", STAGES)
def test_the_timeout_ends_an_endless_shader(ctx, monkeypatch, stage):
    draw = looping(ctx, stage)
    with monkeypatch.context() as patch, pytest.raises(TimeoutError, match="RASTERPIPE_TIMEOUT"):
        patch.setenv("RASTERPIPE_TIMEOUT", "0.05")
        draw()
    draw_anew()


def test_the_timeout_ends_a_draw_of_countless_quick_waves(ctx, monkeypatch):
    picture = Picture(ctx, size=1)
    picture.draw()
    with monkeypatch.context() as patch, pytest.raises(TimeoutError):
        patch.setenv("RASTERPIPE_TIMEOUT", "0.2")
        for _ in range(100):
            picture._array.render(instances=2**31 - 1)
        picture.check()


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_the_command_times_out(tmp_path, capsys, jobs):
    (tmp_path / "endless.frag").write_text(ENDLESS)
    options = ["--size", "8x8", "--timeout", "0.1", "-j", jobs, "-o", str(tmp_path / "out.png")]
    assert cli.run(["render", str(tmp_path / "endless.frag"), *options]) == 2
    assert "more than 0.1 s, the limit set by --timeout" in capsys.readouterr().err
    assert not (tmp_path / "out.png").exists()
    assert rasterpipe.settings.timeout() is None


def test_compare_times_out(tmp_path, capsys):
    (tmp_path / "endless.frag").write_text(ENDLESS)
    assert cli.run(["compare", str(tmp_path / "endless.frag"), "--timeout", "0.1"]) == 2
    assert "--timeout" in capsys.readouterr().err


@pytest.mark.parametrize("options", [["0"], ["nan"], ["-1"], ["5", "--driver", "system"]])
def test_a_timeout_that_cannot_work_is_refused(capsys, options):
    assert cli.run(["render", "scenes/first.toml", "--timeout", *options]) == 2
    assert "--timeout" in capsys.readouterr().err
    assert rasterpipe.settings.timeout() is None


def interrupt_an_endless_compile():
    draw_anew()
    emit, begun = codegen._emit, threading.Event()

    def stall(*_):
        codegen._emit = emit
        begun.set()
        threading.Event().wait()

    codegen._emit = stall
    with pytest.raises(KeyboardInterrupt):
        interrupt_after(begun.wait)
        draw_anew(4001)
    draw_anew(4002)


def test_ctrl_c_ends_the_wait_for_llvm_and_other_shaders_then_compile():
    apart(interrupt_an_endless_compile, THREADS=1)


def test_a_failure_in_llvm_is_raised_and_not_remembered(ctx, monkeypatch):
    def no_memory(*_):
        raise MemoryError

    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(codegen, "_emit", no_memory)
        Picture(ctx, 4003).show()
    draw_anew(4003)


def draw_with_a_fault(number, files, point=-1, error=None):
    """Raise at one of the places where Python looks for signals, and return how many there are."""
    passed = 0

    def watch(frame, event, _):
        nonlocal passed
        code = frame.f_code
        is_ours = code.co_filename.startswith(files)
        # Python itself drops what is raised while it closes a generator.
        begins = event == "call" and not code.co_flags & inspect.CO_GENERATOR
        if is_ours and (begins or event == "c_return"):
            passed += 1
            if passed == point:
                raise error

    ctx = rasterpipe.create_context()
    try:
        sys.setprofile(watch)
        try:
            Picture(ctx, number).show()
        finally:  # If moderngl has raised an error of its own, ours follows it here.
            sys.setprofile(None)
        assert point < 0 or passed < point or ctx.error == "GL_OUT_OF_MEMORY"
    except BaseException as caught:
        while not isinstance(caught, error or ()) and caught.__context__:
            caught = caught.__context__
        if not (isinstance(caught, error or ()) or ctx.error == "GL_OUT_OF_MEMORY"):
            raise
    ctx.release()
    return passed


class Bug(Exception):
    pass


def inject_faults(kind, count, seed=1):
    logging.disable()  # Of GL_OUT_OF_MEMORY.
    numbers = itertools.count(10**4 * seed) if kind == "compiling" else itertools.repeat(0)
    files = PACKAGE
    if kind == "linking":  # Among all that compiling does, these places would seldom be chosen.
        numbers = itertools.count(10**4 * seed + 5000)
        files = tuple(f"{PACKAGE}/jit/{name}" for name in ("co", "lifetimes", "stubs", "cache"))
    errors, choose = itertools.cycle([KeyboardInterrupt, MemoryError, Bug]), random.Random(seed)

    def attempt(point):
        number = next(numbers)
        draw_with_a_fault(number, files, point, error)
        draw_anew(number)

    if kind == "first":
        in_child(draw_anew)  # Fill the disk cache.
        rasterpipe.create_context().release()
        reader, writer = os.pipe()
        in_child(lambda: os.write(writer, b"%d" % draw_with_a_fault(0, files)))
        points = int(os.read(reader, 20))
    else:
        draw_anew()
        points = draw_with_a_fault(next(numbers), files)
    assert points > 100
    for point in choose.sample(range(1, points), min(count, points - 1)):
        error = next(errors)
        in_child(lambda point=point: attempt(point)) if kind == "first" else attempt(point)


@pytest.mark.parametrize(
    ("kind", "count"), [("warm", 300), ("compiling", 15), ("linking", 30), ("first", 18)]
)
def test_a_fault_anywhere_is_raised_and_a_new_context_works(kind, count):
    apart(inject_faults, kind, count)


def run_short_of_memory(steps):
    logging.disable()  # Of GL_OUT_OF_MEMORY.

    def attempt(spare):
        size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        ctx, limits = rasterpipe.create_context(), resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (size + spare * 2**20, limits[1]))
        try:
            try:
                Picture(ctx, 5000 + spare, size=2048).show()
            finally:
                time.monotonic()
            print("drawn", flush=True)
        except (MemoryError, moderngl.Error):
            print("refused", flush=True)
        resource.setrlimit(resource.RLIMIT_AS, limits)
        draw_anew(5000 + spare)

    draw_anew()
    for spare in steps:
        in_child(lambda spare=spare: attempt(spare))


def test_a_process_that_runs_short_of_memory_gets_an_error_or_the_right_picture():
    outcomes = apart(run_short_of_memory, [4, 12, 24, 40, 60, 90, 130, 2000]).split()
    assert (outcomes[0], outcomes[-1]) == ("refused", "drawn")
