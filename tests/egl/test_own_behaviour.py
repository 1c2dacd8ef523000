"""What Mesa does differently or not at all, so the specification or our manual is the guide."""

import ctypes
import gc
import logging
import os
import threading
import weakref

import numpy as np
import pytest

from rasterpipe.egl import enums as EGL
from rasterpipe.gl import enums as GL
from tests.egl.client import CORE, DONE, PBUFFER, RGB, RGBA, failure
from tests.process.apart import in_child

VERTEX = """#version 330
void main() { gl_Position = vec4(gl_VertexID == 1 ? 0.8 : -1, gl_VertexID == 2 ? 0.7 : -1, 0, 1); }
"""
FRAGMENT = "#version 330\nout vec4 colour; void main() { colour = vec4(1, 0.5, 0, 1); }"
OPENGL_ES2_BIT = 4


@pytest.fixture
def check(ours):
    """Run a function of the client on our EGL."""
    return lambda function: ours(lambda egl: [function(egl)])


def triangle(gl):
    gl.UseProgram(gl.link(VERTEX, FRAGMENT))
    gl.BindVertexArray(gl.gen("VertexArrays"))
    gl.DrawArrays(GL.TRIANGLES, 0, 3)


def warnings_of(work):
    said, handler = [], logging.Handler()
    handler.emit = lambda record: said.append(record.getMessage())
    logging.getLogger("rasterpipe").addHandler(handler)
    work()
    logging.getLogger("rasterpipe").removeHandler(handler)
    return said


def on_native_thread(work):
    """Run on a thread that Python does not know, and wait until it has gone."""
    libc, thread = ctypes.CDLL(None), ctypes.c_void_p()
    body = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: work())
    assert libc.pthread_create(ctypes.byref(thread), None, body, None) == 0
    assert libc.pthread_join(thread, None) == 0


def on_python_thread(work):
    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def driver_context(egl, handle):
    from rasterpipe.egl import displays

    return displays.any_display(egl.display).resources[handle].loader.context


def test_configs_are_sorted_as_the_specification_says(check):
    def steps(egl):
        def sizes(request):
            names = EGL.ALPHA_SIZE, EGL.SAMPLES, EGL.DEPTH_SIZE, EGL.STENCIL_SIZE
            found = egl.choose(request)
            return [[egl.get("GetConfigAttrib", each, name) for name in names] for each in found]

        assert sizes(PBUFFER) == sorted(sizes(PBUFFER))
        assert sizes(PBUFFER)[0] == [0, 0, 0, 0]
        assert sizes(RGB | {EGL.DEPTH_SIZE: 8})[0] == [0, 0, 16, 0]
        assert sizes(PBUFFER | {EGL.ALPHA_SIZE: 1, EGL.STENCIL_SIZE: 1})[0] == [8, 0, 24, 8]
        assert sizes(RGB | {EGL.SAMPLES: 2, EGL.DEPTH_SIZE: 24})[0] == [0, 4, 24, 0]
        assert sizes({EGL.SURFACE_TYPE: EGL.PBUFFER_BIT}) == sizes(PBUFFER)

    check(steps)


def test_every_config_gives_the_framebuffer_that_it_describes(check):
    def steps(egl):
        bits = {
            EGL.ALPHA_SIZE: (GL.BACK_LEFT, GL.FRAMEBUFFER_ATTACHMENT_ALPHA_SIZE),
            EGL.DEPTH_SIZE: (GL.DEPTH, GL.FRAMEBUFFER_ATTACHMENT_DEPTH_SIZE),
            EGL.STENCIL_SIZE: (GL.STENCIL, GL.FRAMEBUFFER_ATTACHMENT_STENCIL_SIZE),
        }
        for config in egl.choose(PBUFFER):
            egl.config = config
            egl.start()
            for name, query in bits.items():
                if size := egl.get("GetConfigAttrib", egl.config, name):
                    call = "GetFramebufferAttachmentParameteriv"
                    assert egl.gl.get(call, GL.FRAMEBUFFER, *query) == size
            samples = egl.get("GetConfigAttrib", egl.config, EGL.SAMPLES)
            assert egl.gl.get("GetIntegerv", GL.SAMPLES) == samples
            egl.clear(9, 200)
            assert (egl.pixel(), egl.gl.GetError()) == ([9, 200, 0, 255], 0)

    check(steps)


def test_a_multisampled_surface_reads_as_its_resolved_copy(check):
    def steps(egl):
        gl, plain = egl.gl, egl.surface(8, 8)
        egl.config = egl.exact_config(RGBA | {EGL.SAMPLES: 4})
        context, surface = egl.CreateContext(egl.display, 0, 0, CORE), egl.surface(8, 8)
        egl.use(context, surface)
        gl.ClearStencil(9)
        gl.Clear(GL.COLOR_BUFFER_BIT | GL.DEPTH_BUFFER_BIT | GL.STENCIL_BUFFER_BIT)
        gl.Enable(GL.DEPTH_TEST)
        triangle(gl)
        read, copied, resolved = np.zeros((3, 8, 8), "u1")
        gl.ReadPixels(0, 0, 8, 8, GL.RED, GL.UNSIGNED_BYTE, read)
        gl.BindTexture(GL.TEXTURE_2D, gl.gen("Textures"))
        gl.CopyTexImage2D(GL.TEXTURE_2D, 0, GL.RGBA8, 0, 0, 8, 8, 0)
        gl.GetTexImage(GL.TEXTURE_2D, 0, GL.RED, GL.UNSIGNED_BYTE, copied)
        depth = gl.get("ReadPixels", 0, 0, 1, 1, GL.DEPTH_COMPONENT, GL.FLOAT, dtype="f4")
        assert depth == pytest.approx(0.5)
        assert gl.get("ReadPixels", 0, 0, 1, 1, GL.STENCIL_INDEX, GL.INT) == 9
        egl.use(context, plain, surface)
        gl.BlitFramebuffer(0, 0, 8, 8, 0, 0, 8, 8, GL.COLOR_BUFFER_BIT, GL.NEAREST)
        egl.use(context, plain)
        gl.ReadPixels(0, 0, 8, 8, GL.RED, GL.UNSIGNED_BYTE, resolved)
        assert {0, 255} < set(read.flat)
        assert read.tolist() == copied.tolist() == resolved.tolist()
        assert gl.GetError() == 0

    check(steps)


def test_an_srgb_surface_encodes_when_asked(check):
    def steps(egl):
        egl.use(egl.context(), egl.surface(more={EGL.GL_COLORSPACE: EGL.GL_COLORSPACE_SRGB}))
        egl.clear(51)
        assert egl.pixel()[0] == 51
        egl.gl.Enable(GL.FRAMEBUFFER_SRGB)
        egl.clear(51)
        assert egl.pixel()[0] == 124

    check(steps)


def test_sizes_at_the_limits(check):
    def steps(egl):
        assert egl.use(egl.context(), egl.surface(0, 0)) == DONE
        assert egl.gl.CheckFramebufferStatus(GL.FRAMEBUFFER) == GL.FRAMEBUFFER_COMPLETE
        assert (egl.surface(2**31 - 1, 1), egl.GetError()) == (0, EGL.BAD_ALLOC)
        largest = egl.surface(2**31 - 1, 1, {EGL.LARGEST_PBUFFER: True})
        assert egl.get("QuerySurface", largest, EGL.WIDTH) == 16384
        egl.config = egl.exact_config(RGBA | {EGL.SAMPLES: 8})
        assert (egl.surface(16384, 16384), egl.GetError()) == (0, EGL.BAD_ALLOC)

    check(steps)


def test_a_later_version_is_granted_but_not_claimed(check):
    def steps(egl):
        egl.use(egl.context({EGL.CONTEXT_MAJOR_VERSION: 4, EGL.CONTEXT_MINOR_VERSION: 1}))
        assert egl.string(GL.VERSION) == "3.3 (Core Profile) rasterpipe"
        assert "later version" in warnings_of(lambda: egl.gl.UseProgramStages(0, 0, 0))[0]
        assert egl.gl.GetError() == GL.INVALID_OPERATION
        assert "core profile" in warnings_of(lambda: egl.gl.Begin(GL.POINTS))[0]
        egl.use(egl.context(None))
        assert egl.string(GL.VERSION) == "3.3 (Compatibility Profile) rasterpipe"
        count = egl.gl.get("GetIntegerv", GL.NUM_EXTENSIONS)
        names = [ctypes.string_at(egl.gl.GetStringi(GL.EXTENSIONS, i)) for i in range(count)]
        assert egl.string(GL.EXTENSIONS).encode().split() == names
        assert b"GL_ARB_compatibility" in names

    check(steps)


def test_what_is_missing_is_refused_by_name(check):
    def steps(egl):
        def refused(work, words, error):
            (message,) = warnings_of(work)
            assert words in message
            assert egl.GetError() == error

        es = PBUFFER | {EGL.RENDERABLE_TYPE: OPENGL_ES2_BIT}
        robust = CORE | {EGL.CONTEXT_OPENGL_ROBUST_ACCESS: True}
        refused(lambda: egl.BindAPI(EGL.OPENGL_ES_API), "OpenGL ES", EGL.BAD_PARAMETER)
        refused(lambda: egl.choose(es), "no OpenGL ES", EGL.SUCCESS)
        refused(lambda: egl.context(robust), "robust contexts", EGL.BAD_MATCH)
        refused(lambda: egl.CreateImage(egl.display, 0, 0, 0, None), "images", EGL.BAD_PARAMETER)
        egl.ReleaseThread()
        refused(egl.context, "eglBindAPI(EGL_OPENGL_API)", EGL.BAD_MATCH)

    check(steps)


def test_a_context_outlives_terminate_while_it_is_current_and_no_longer(check):
    def steps(egl):
        context, _ = egl.start()
        alive = weakref.ref(driver_context(egl, context).images.default_textures[GL.TEXTURE_2D])
        egl.Terminate(egl.display)
        egl.clear(7)
        assert egl.pixel()[0] == 7
        assert egl.use(0) == DONE
        gc.collect()
        assert alive() is None
        assert egl.gl.GetString(GL.VERSION) is None

    check(steps)


@pytest.mark.parametrize("on_thread", [on_python_thread, on_native_thread])
def test_a_thread_that_ends_gives_up_its_context(check, on_thread):
    def steps(egl):
        context, surface = egl.context(), egl.surface()
        for red in range(20):
            on_thread(lambda red=red: (egl.use(context, surface), egl.clear(red)))
            assert egl.use(context, surface) == DONE
            assert egl.pixel()[0] == red
            egl.use(0)

    check(steps)


def test_the_last_vertices_of_a_thread_that_ends_reach_its_own_surface(check):
    def steps(egl):
        context, drawn, other = egl.context({}), egl.surface(), egl.surface()
        on_python_thread(lambda: (egl.use(context, drawn), egl.gl.Rectf(-1, -1, 1, 1)))
        assert egl.use(context, other) == DONE
        assert egl.pixel() == [0] * 4
        assert egl.use(context, drawn) == DONE
        assert egl.pixel() == [255] * 4

    check(steps)


def test_a_native_thread_keeps_its_context_between_calls(check):
    """Python forgets such a thread after each callback, and C++'s thread-exit hook is a second."""

    def steps(egl):
        context, seen = egl.context(), []
        later = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(
            lambda _: seen.append((egl.GetCurrentContext(), egl.string(GL.VENDOR)))
        )
        at_thread_exit = ctypes.CDLL(None)["__cxa_thread_atexit_impl"]
        on_native_thread(lambda: (egl.use(context), at_thread_exit(later, None, at_thread_exit)))
        assert seen == [(context, "rasterpipe")]

    check(steps)


def test_threads_draw_at_once_each_in_its_own_context(check):
    def steps(egl):
        barrier, wrong, finished = threading.Barrier(4), [], []

        def draw(number):
            egl.BindAPI(EGL.OPENGL_API)
            egl.start()
            barrier.wait()
            for step in range(100):
                egl.clear(number, step)
                wrong.extend([number] * (egl.pixel()[:2] != [number, step]))
            finished.append(number)

        threads = [threading.Thread(target=draw, args=[number]) for number in range(4)]
        for action in (threading.Thread.start, threading.Thread.join):
            list(map(action, threads))
        assert (wrong, sorted(finished)) == ([], [0, 1, 2, 3])

    check(steps)


def test_a_forked_child_keeps_its_own_context_and_may_take_the_others(check):
    def steps(egl):
        egl.start()
        egl.clear(11)
        other, taken, done = egl.context(), threading.Event(), threading.Event()
        thread = threading.Thread(target=lambda: (egl.use(other), taken.set(), done.wait()))
        thread.start()
        taken.wait()

        def child():
            assert egl.pixel()[0] == 11
            assert egl.use(other, egl.surface()) == DONE
            triangle(egl.gl)
            assert egl.pixel() == [255, 128, 0, 255]

        try:
            in_child(child)
            assert egl.use(other) == failure(EGL.BAD_ACCESS)
        finally:
            done.set()

    check(steps)


def test_no_finaliser_runs_in_the_middle_of_a_call(check):
    def steps(egl):
        context, _ = egl.start()
        thunks, inside = driver_context(egl, context).thunks, []
        thresholds = gc.get_threshold()
        gc.callbacks.append(lambda *_: inside.append(thunks.is_in_call))
        gc.set_threshold(1, 10**6, 10**6)
        try:
            triangle(egl.gl)
        finally:
            gc.set_threshold(*thresholds)
            gc.callbacks.pop()
        assert set(inside) == {False}
        assert gc.isenabled()

    check(steps)


def test_a_lost_context_can_be_released_and_replaced(check):
    def steps(egl):
        context, surface = egl.start()
        os.environ["RASTERPIPE_TIMEOUT"] = "0.05"
        endless = FRAGMENT.replace("colour =", "while (gl_FragCoord.x > 0) colour +=")
        try:
            egl.gl.UseProgram(egl.gl.link(VERTEX, endless))
            egl.gl.BindVertexArray(egl.gl.gen("VertexArrays"))
            with pytest.raises(TimeoutError):
                egl.gl.DrawArrays(GL.TRIANGLES, 0, 3)
                egl.use(0)
        finally:
            del os.environ["RASTERPIPE_TIMEOUT"]
        assert egl.gl.GetError() == GL.CONTEXT_LOST
        assert (egl.context(share=context), egl.GetError()) == (0, EGL.BAD_CONTEXT)
        assert egl.outcome("DestroyContext", egl.display, context) == DONE
        assert egl.use(egl.context(), surface) == DONE
        egl.clear(3)
        assert egl.pixel()[0] == 3

    check(steps)
