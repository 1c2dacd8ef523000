"""Forks and exits, whatever other threads are doing, and sharing a process."""

import atexit
import itertools
import multiprocessing
import sys
import threading

import pytest

import rasterpipe
from rasterpipe.gl.errors import ContextLost
from rasterpipe.jit import codegen, compiler, host
from tests.process.apart import STAGES, apart, draw_anew, in_child, stick_a_thread
from tools import neighbours
from tools.soak import Picture


def keep_drawing(numbers):
    """Start a thread that makes contexts, compiles and draws for as long as the process lives."""
    thread = threading.Thread(target=lambda: all(map(draw_anew, numbers)), daemon=True)
    thread.start()
    return thread


def fork_beside_a_busy_thread():
    picture = Picture(rasterpipe.create_context())
    picture.draw(5)  # Its code is still being compiled at the first fork.
    busy = keep_drawing(itertools.count(1))

    def child():
        picture.check(5)
        draw_anew(10**6 + round)
        in_child(picture.show)

    for round in range(8):
        threading.Event().wait(0.007 * round)
        in_child(child)
    picture.check(5)
    assert busy.is_alive()


def test_a_fork_while_another_thread_compiles_and_draws(tmp_path):
    apart(fork_beside_a_busy_thread, CACHE_DIR=tmp_path)


def fork_beside_an_endless_shader():
    stuck, picture = rasterpipe.create_context(), Picture(rasterpipe.create_context())
    stick_a_thread(stuck)

    def child():
        picture.show()
        draw_anew()
        with pytest.raises(ContextLost, match="a fork while another thread was using it"):
            stuck.finish()
        stuck.release()

    in_child(child)


def test_a_fork_loses_only_the_context_that_is_in_a_call():
    apart(fork_beside_an_endless_shader)


def use_a_pool(method):
    draw_anew()
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(draw_anew, range(4)) == [0, 1, 2, 3]
        pool.close()
        pool.join()
    draw_anew()


@pytest.mark.parametrize("method", ["fork", "forkserver", "spawn"])
def test_multiprocessing(method):
    apart(use_a_pool, method)


def leave_a_shader_running(stage):
    ctx = rasterpipe.create_context()
    ctx.gc_mode = "auto"
    stick_a_thread(ctx, stage)
    sys.exit(7)


@pytest.mark.parametrize("stage", STAGES)
def test_exit_with_a_thread_in_an_endless_shader(stage):
    apart(leave_a_shader_running, stage, status=7)


def leave_llvm_running():
    """The job spends nearly all its time in LLVM, and never ends."""
    emit, begun = codegen._emit, threading.Event()
    steps = "".join(f"%v{n + 1} = udiv i32 %x, %v{n}\n" for n in range(2000))
    text = f"define i32 @f(i32 %x, i32 %v0) {{\n{steps} ret i32 %v2000 }}"

    def for_ever(*arguments):
        begun.set()
        while True:
            emit(*arguments)

    codegen._emit = for_ever
    compiler.build(None, lambda: compiler.Source(text, ["f"]))
    begun.wait()
    atexit.register(print, host.host_target().bits > 0)
    sys.exit(7)


def test_exit_does_not_wait_for_llvm():
    assert apart(leave_llvm_running, status=7) == "True\n"


def leave_threads_compiling(seconds):
    draw_anew()
    for thread in range(1, 3):
        keep_drawing(itertools.count(int(thread * 1e8 + seconds * 1e8)))
    threading.Event().wait(seconds)
    sys.exit(7)


@pytest.mark.parametrize("seconds", [0.01, 0.05, 0.12])
def test_exit_with_threads_that_compile(seconds):
    apart(leave_threads_compiling, seconds, status=7)


@pytest.mark.parametrize("order", [["rasterpipe", "mesa"], ["mesa", "rasterpipe"]], ids=" ".join)
def test_sharing_a_process_with_mesa(mesa_environment, order):
    apart(neighbours.together, order, 4, environment=mesa_environment)
