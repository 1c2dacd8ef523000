"""Contexts on many threads, with the interpreter switching among them as often as it can."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from tests.gl.raw import Raw
from tests.gl.stage import Stage, rectangle
from tests.process.apart import apart, draw_anew, stick_a_thread
from tools.soak import Picture


def at_once(count, work):
    start, interval = threading.Barrier(count), sys.getswitchinterval()

    def begin(number):
        start.wait()
        return work(number)

    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(count) as threads:
            return list(threads.map(begin, range(count)))
    finally:
        sys.setswitchinterval(interval)


def crowd(count, rounds):
    def work(thread):
        for round in range(rounds):
            ctx = rasterpipe.create_context()
            picture = Picture(ctx, (thread + round) % 3)
            for frame in range(4):
                picture.show(100 * thread + frame)
            ctx.release()

    at_once(count, work)
    print(rasterpipe.counters().kernels_compiled)


def test_threads_that_start_together_draw_their_own_pictures_and_compile_once(tmp_path):
    alone = apart(crowd, 1, 3, CACHE_DIR=tmp_path / "alone")
    assert apart(crowd, 8, 3, CACHE_DIR=tmp_path / "crowd") == alone
    for _ in range(2):
        assert apart(crowd, 8, 3, CACHE_DIR=tmp_path / "crowd") == "0\n"


def sharing(ctx):
    return moderngl.create_context(standalone=True, context=Loader(Raw(ctx).loader))


def test_a_share_group_spans_threads(ctx):
    """All sample one texture, while each rewrites its own texel and makes and deletes objects."""
    count = 4
    texture = ctx.texture((count, 1), 4)

    def work(thread):
        own = ctx if thread == 0 else sharing(ctx)  # The first is in use as the others join.
        stage = Stage(own)
        gl = stage.gl
        stage.use(
            fragment="""uniform sampler2D image; uniform int x; out vec4 o;
            void main() { o = texelFetch(image, ivec2(x, 0), 0); }"""
        )
        gl.Uniform1i(stage.location("x"), thread)
        gl.ActiveTexture(GL.TEXTURE0)
        gl.BindTexture(GL.TEXTURE_2D, texture.glo)
        for frame in range(40):
            texel = np.array([thread, frame, 0, 255], "u1")
            gl.TexSubImage2D(GL.TEXTURE_2D, 0, thread, 0, 1, 1, GL.RGBA, GL.UNSIGNED_BYTE, texel)
            stage.draw(rectangle())
            gl.delete("Textures", gl.gen("Textures"))
            gl.DeleteProgram(gl.CreateProgram())
            assert (stage.pixels() == texel).all()
        if own is not ctx:
            own.release()

    at_once(count, work)


def test_a_share_group_is_lost_together(ctx, monkeypatch):
    other = sharing(ctx)
    picture, buffer = Picture(ctx), other.buffer(b"data")
    picture.draw()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("rasterpipe.device.queue.render", lambda *_: 1 / 0)
        picture.check()
    with pytest.raises(RuntimeError, match="lost to ZeroDivisionError"):
        Raw(other).Finish()
        buffer.read()
    with pytest.raises(RuntimeError, match="lost to ZeroDivisionError"):
        sharing(other)
    other.release()


def test_many_contexts_on_one_thread_keep_their_own_queues():
    contexts = [rasterpipe.create_context() for _ in range(6)]
    pictures = [Picture(each) for each in contexts]
    for frame, picture in enumerate(pictures):
        picture.draw(frame)
    for frame in (3, 0, 5, 1, 4, 2):
        pictures[frame].check(frame)
        contexts[frame].release()


def draw_beside_an_endless_shader():
    stick_a_thread(rasterpipe.create_context())
    for _ in range(20):
        draw_anew()


def test_an_endless_shader_holds_up_only_its_own_context():
    apart(draw_beside_an_endless_shader)
