"""Long use leaves memory flat, and code lives exactly as long as something needs it."""

import gc
import sys
import weakref
from types import SimpleNamespace

import pytest

import rasterpipe
from rasterpipe.device import frame, pipelines, pixels, workers
from rasterpipe.gl.dispatch import Loader
from rasterpipe.jit import lifetimes
from rasterpipe.jit.compiler import Code
from rasterpipe.jit.kernel import Kernel
from tests.device.test_frames import mixed_frame
from tests.gl.raw import Raw
from tests.gl.stage import Stage, rectangle
from tests.process.apart import apart
from tools import soak
from tools.soak import Picture


def stay_flat(name, count):
    assert soak.soak(name, count)


@pytest.mark.parametrize(("name", "count"), [("frames", 1500), ("contexts", 150)])
def test_memory_stays_flat(name, count):
    apart(stay_flat, name, count)


def cycle_bare_contexts(count):
    """Without moderngl, which keeps a little of each."""
    readings = []
    for length in (50, count):
        for _ in range(length):
            loader = Loader()
            stage = Stage(SimpleNamespace(mglo=SimpleNamespace(_context=loader)), 128)
            stage.draw(rectangle())
            assert stage.pixels().all()
            loader.release()
            del stage
            gc.collect(1)
        readings.append((soak.usage()[0], sys.getallocatedblocks()))
    (start, old), (end, new) = readings
    print(readings)
    assert end - start < 4 and new - old < 5 * count


def test_the_driver_keeps_nothing_of_a_context():
    apart(cycle_bare_contexts, 200)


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
