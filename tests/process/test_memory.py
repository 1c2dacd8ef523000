"""Long use leaves memory flat, and code lives exactly as long as something needs it."""

import gc
import sys
import weakref

import pytest

import rasterpipe
from rasterpipe.device import frame, pipelines, pixels, workers
from rasterpipe.gl.dispatch import Loader
from rasterpipe.jit import lifetimes
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.kernel import Kernel
from tests.device.test_frames import mixed_frame
from tests.gl.raw import Raw
from tests.process.apart import apart
from tools import soak
from tools.soak import Picture


def stay_flat(name, count):
    assert soak.soak(name, count)


def test_memory_stays_flat_over_frames():
    apart(stay_flat, "frames", 1500)


def blocks_kept(step, count):
    """Return how many more of Python's allocations there are for each step."""
    gc.collect()
    before = sys.getallocatedblocks()
    for number in range(count):
        step(number)
    gc.collect()
    return (sys.getallocatedblocks() - before) / count


def keep_nothing(name):
    step = soak.CASES[name].make()
    blocks_kept(step, 50)
    start, _ = soak.usage()
    assert blocks_kept(step, 200) < 5
    assert soak.usage()[0] - start < soak.CASES[name].allowed_mib


@pytest.mark.parametrize("name", ["contexts", "compatible", "egl"])
def test_the_driver_keeps_nothing_of_a_context(name):
    apart(keep_nothing, name)


def test_moderngl_is_given_no_new_integers_to_keep_for_the_same_functions():
    loader = Loader()
    assert loader.load_opengl_function("glClear") is loader.load_opengl_function("glClear")
    loader.release()


def test_a_context_that_is_dropped_frees_its_objects():
    ctx = rasterpipe.create_context()
    picture = Picture(ctx)
    picture.draw()
    buffers = Raw(ctx).loader.context.shared.buffers.objects
    held = weakref.ref(next(iter(buffers.values())))
    del ctx, buffers
    rasterpipe.create_context().release()  # moderngl keeps the latest context.
    gc.collect()
    picture.check()  # Its objects keep it alive.
    del picture
    gc.collect()
    assert held() is None


def test_releasing_a_context_frees_a_large_arena(monkeypatch):
    ctx = rasterpipe.create_context()
    with monkeypatch.context() as patch:
        patch.setattr(frame, "_MIN_BUDGET", 200 * 2**20)
        Picture(ctx).show()
    assert any(pool.arena for pool in workers._pools)
    ctx.release()
    assert all(not pool.arena or pool.arena.size < 200 * 2**20 for pool in workers._pools)


def living(kind):
    gc.collect()
    return [each for each in gc.get_objects() if type(each) is kind]


def draw_with_no_caches():
    """Code is then freed the moment its last user lets go, and other code takes its place."""
    ctx = rasterpipe.create_context()
    wanted, _ = mixed_frame(ctx)
    Picture(ctx).show()
    ctx.release()
    for kernel in living(Kernel):
        kernel.compile = kernel._compile
    pipelines._pipeline, pixels._converter = pipelines.Pipeline, pixels._converter.__wrapped__
    ctx = rasterpipe.create_context()
    assert (mixed_frame(ctx)[0] == wanted).all()
    counts = []
    for number in range(1, 9):
        picture = Picture(ctx, number)
        picture.draw()
        picture._array.release()
        picture._program.release()
        ctx.program(vertex_shader="#version 330\nvoid main() {}").release()
        picture.check()
        counts.append((len(living(Code)), len(lifetimes._actions)))
    assert counts[-1][0] <= counts[1][0]
    assert counts[-1][1] <= counts[1][1] + 4  # The jobs that ended last may not be tidied yet.


def test_evicted_code_is_freed_but_not_while_a_draw_needs_it():
    apart(draw_with_no_caches)
