"""Each sequence of calls gives what it does on Mesa's EGL."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from rasterpipe.egl import enums as EGL
from rasterpipe.gl import enums as GL
from tests.egl.client import CORE, RGB, RGBA

BAD = 0x1234


def displays_and_errors(egl):
    display, numbers = egl.display, np.zeros(2, "i4")
    yield egl.outcome("Initialize", display, numbers[:1], numbers[1:]), numbers.tolist()
    yield egl.outcome("Initialize", BAD, None, None), egl.GetError()
    yield egl.outcome("Terminate", 0)
    yield egl.outcome("QueryString", display, BAD)
    yield egl.outcome("QueryString", 0, EGL.EXTENSIONS)
    yield egl.outcome("QueryString", 0, EGL.VERSION)
    yield egl.outcome("QueryString", 0, EGL.VENDOR)
    yield egl.outcome("GetPlatformDisplay", BAD, 0, None)
    yield egl.outcome("GetPlatformDisplay", EGL.PLATFORM_SURFACELESS_MESA, BAD, None)
    yield egl.GetPlatformDisplayEXT(EGL.PLATFORM_SURFACELESS_MESA, 0, None) == display
    yield egl.outcome("BindAPI", BAD), egl.QueryAPI()
    yield egl.outcome("WaitNative", EGL.CORE_NATIVE_ENGINE)
    yield egl.outcome("WaitClient")
    yield egl.outcome("GetCurrentSurface", BAD)


def devices(egl):
    found, count = np.zeros(16, "u8"), np.zeros(1, "i4")
    yield egl.outcome("QueryDevicesEXT", 0, None, count), count.item() > 0
    yield egl.outcome("QueryDevicesEXT", 0, found, count)
    yield egl.outcome("QueryDevicesEXT", 16, found, None)
    yield egl.outcome("QueryDevicesEXT", 16, found, count)
    device = found[count.item() - 1].item()
    yield egl.outcome("QueryDeviceStringEXT", device, EGL.EXTENSIONS)
    yield egl.outcome("QueryDeviceStringEXT", device, BAD)
    yield egl.outcome("QueryDeviceStringEXT", BAD, EGL.EXTENSIONS)
    yield egl.outcome("QueryDeviceAttribEXT", device, BAD, found)
    display = egl.GetPlatformDisplayEXT(EGL.PLATFORM_DEVICE_EXT, device, None)
    yield display != egl.display, egl.outcome("QueryString", display, EGL.VERSION)
    yield egl.outcome("Initialize", display, None, None)
    yield egl.outcome("QueryDisplayAttribEXT", display, EGL.DEVICE_EXT, found), found[0] == device
    yield egl.outcome("DestroyContext", display, egl.context())
    yield egl.outcome("Terminate", display)


def configs(egl):
    display, found, count = egl.display, np.zeros(4, "u8"), np.zeros(1, "i4")
    for request in (
        {BAD: 1},
        {EGL.RED_SIZE: -2},
        {EGL.LEVEL: EGL.DONT_CARE},
        {EGL.CONFIG_CAVEAT: BAD},
        {EGL.BIND_TO_TEXTURE_RGB: 2},
        {},
        RGB | {EGL.SAMPLES: 64},
        RGB | {EGL.LEVEL: 1},
        RGB | {EGL.MAX_PBUFFER_WIDTH: 2**30},
        RGB | {EGL.SURFACE_TYPE: EGL.DONT_CARE},
        RGB | {EGL.COLOR_BUFFER_TYPE: EGL.LUMINANCE_BUFFER},
    ):
        count[0] = 0
        yield request, egl.outcome("ChooseConfig", display, request, found, 2, count), count.item()
    yield egl.outcome("ChooseConfig", display, RGB, found, 2, None)
    yield egl.outcome("GetConfigs", display, found, 3, count), count.item(), found[3]
    number = egl.get("GetConfigAttrib", egl.config, EGL.CONFIG_ID)
    yield egl.choose({EGL.CONFIG_ID: number, EGL.RED_SIZE: 100}) == [egl.config]
    for name in (EGL.BUFFER_SIZE, EGL.SAMPLES, EGL.COLOR_BUFFER_TYPE, EGL.CONFIG_CAVEAT, BAD):
        yield egl.get("GetConfigAttrib", egl.config, name)
    yield egl.get("GetConfigAttrib", 0, EGL.RED_SIZE)


def surfaces(egl):
    display, surface = egl.display, egl.surface(7, 5)
    for name in (
        *(EGL.WIDTH, EGL.HEIGHT, EGL.LARGEST_PBUFFER, EGL.RENDER_BUFFER, EGL.GL_COLORSPACE),
        *(EGL.TEXTURE_FORMAT, EGL.MIPMAP_LEVEL, EGL.MULTISAMPLE_RESOLVE, BAD),
        EGL.HORIZONTAL_RESOLUTION,
    ):
        yield hex(name), egl.get("QuerySurface", surface, name)
    for request in ({EGL.WIDTH: -1}, {BAD: 0}, {EGL.GL_COLORSPACE: BAD}):
        yield request, egl.outcome("CreatePbufferSurface", display, egl.config, request)
    yield egl.outcome("CreatePbufferSurface", display, 0, None)
    yield egl.outcome("CreateWindowSurface", display, egl.config, 0, None)
    yield egl.outcome("SurfaceAttrib", display, surface, BAD, 0)
    yield egl.outcome("SurfaceAttrib", display, surface, EGL.SWAP_BEHAVIOR, EGL.BUFFER_DESTROYED)
    yield egl.get("QuerySurface", surface, EGL.SWAP_BEHAVIOR)
    yield egl.outcome("SwapBuffers", display, surface)
    yield egl.outcome("SwapInterval", display, 1)
    yield egl.use(egl.context(), surface)
    yield egl.outcome("SwapBuffers", display, surface), egl.outcome("SwapInterval", display, 1)
    yield egl.outcome("DestroySurface", display, egl.context())


def contexts(egl):
    major, minor = EGL.CONTEXT_MAJOR_VERSION, EGL.CONTEXT_MINOR_VERSION
    for request in (
        None,
        {major: 2},
        {major: 3, minor: 2},
        {major: 4, minor: 1},
        CORE | {EGL.CONTEXT_OPENGL_PROFILE_MASK: EGL.CONTEXT_OPENGL_COMPATIBILITY_PROFILE_BIT},
        CORE | {EGL.CONTEXT_OPENGL_DEBUG: True},
        CORE | {EGL.CONTEXT_FLAGS_KHR: 3},
        CORE | {EGL.CONTEXT_FLAGS_KHR: 64},
        CORE | {EGL.CONTEXT_OPENGL_PROFILE_MASK: 0},
        CORE | {BAD: 0},
        {major: 3, minor: 4},
        {major: 5},
        {major: 2, EGL.CONTEXT_OPENGL_FORWARD_COMPATIBLE: True},
    ):
        context = egl.context(request)
        yield request, hex(egl.GetError())
        if context:
            egl.use(context)
            names = GL.CONTEXT_PROFILE_MASK, GL.CONTEXT_FLAGS
            yield request, [egl.gl.get("GetIntegerv", name) for name in names]
            yield egl.gl.IsEnabled(GL.DEBUG_OUTPUT)
    context = egl.context()
    for name in (EGL.CONTEXT_CLIENT_TYPE, EGL.CONTEXT_MAJOR_VERSION, EGL.RENDER_BUFFER, BAD):
        yield egl.get("QueryContext", context, name)
    unconfigured = egl.CreateContext(egl.display, 0, 0, CORE)
    yield egl.get("QueryContext", unconfigured, EGL.CONFIG_ID), egl.use(unconfigured, egl.surface())


def making_current(egl):
    context, first, second = egl.context(), egl.surface(8, 6), egl.surface(3, 2)
    yield egl.use(0, first)
    yield egl.outcome("MakeCurrent", egl.display, first, 0, context)
    yield egl.use(context, context)
    yield egl.use(context), egl.gl.CheckFramebufferStatus(GL.FRAMEBUFFER)
    yield egl.gl.get("GetIntegerv", GL.VIEWPORT, count=4)
    for draw, read in ((first, first), (second, first)):
        yield egl.use(context, draw, read), egl.gl.CheckFramebufferStatus(GL.FRAMEBUFFER)
        yield [egl.gl.get("GetIntegerv", name, count=4) for name in (GL.VIEWPORT, GL.SCISSOR_BOX)]
        yield egl.GetCurrentSurface(EGL.DRAW) == draw, egl.GetCurrentSurface(EGL.READ) == read
        yield egl.GetCurrentContext() == context, egl.GetCurrentDisplay() == egl.display
        egl.clear(10 if draw == first else 20)
        yield egl.pixel()
    yield egl.use(egl.context(), second), egl.pixel()  # The pixels belong to the surface.
    egl.config = egl.exact_config(RGB | {EGL.ALPHA_SIZE: 0, EGL.DEPTH_SIZE: 16})
    yield egl.use(context, egl.surface())
    yield egl.outcome("ReleaseThread"), egl.GetCurrentContext(), egl.GetCurrentDisplay()


def destroying_what_is_current(egl):
    context, surface = egl.start()
    yield egl.outcome("DestroySurface", egl.display, surface)
    yield egl.outcome("DestroyContext", egl.display, context)
    egl.clear(30)
    yield egl.pixel(), egl.GetCurrentContext() == context
    yield egl.get("QuerySurface", surface, EGL.WIDTH)
    yield egl.outcome("DestroyContext", egl.display, context)
    yield egl.use(0), egl.use(context)


def terminating(egl):
    context, _ = egl.start()
    yield egl.outcome("Terminate", egl.display), egl.outcome("Terminate", egl.display)
    yield egl.outcome("CreateContext", egl.display, 0, 0, None)
    yield egl.use(0)
    yield egl.outcome("Initialize", egl.display, None, None)
    yield egl.outcome("DestroyContext", egl.display, context)
    egl.config = egl.exact_config(RGBA)
    egl.start()
    egl.clear(40)
    yield egl.pixel()


def sharing(egl):
    gl, (first, surface) = egl.gl, egl.start()
    second, stranger = egl.context(None, share=first), egl.context()
    buffer, array = gl.gen("Buffers"), gl.gen("VertexArrays")
    gl.BindVertexArray(array)
    gl.BindBuffer(GL.ARRAY_BUFFER, buffer)
    gl.BufferData(GL.ARRAY_BUFFER, 4, np.array([77], "i4"), GL.STATIC_DRAW)
    for context in (stranger, second):
        yield egl.use(context, surface), gl.IsBuffer(buffer), gl.IsVertexArray(array)
    egl.DestroyContext(egl.display, first)
    gl.BindBuffer(GL.ARRAY_BUFFER, buffer)
    yield gl.get("GetBufferSubData", GL.ARRAY_BUFFER, 0, 4)
    yield egl.outcome("CreateContext", egl.display, egl.config, first, None)


def threads(egl):
    context, surface = egl.start()
    other, other_surface = egl.context(), egl.surface()
    egl.clear(50)
    with ThreadPoolExecutor(1) as pool:

        def there(function, *arguments):
            return pool.submit(function, *arguments).result()

        egl.BindAPI(BAD)
        yield there(egl.GetError), egl.GetError(), there(egl.GetCurrentContext)
        there(egl.BindAPI, EGL.OPENGL_API)
        yield there(egl.use, context), there(egl.use, other, surface)
        yield there(egl.use, other, other_surface), there(egl.clear, 60)
        yield there(egl.pixel), egl.pixel(), egl.use(other)
        there(egl.ReleaseThread)
        yield egl.use(other, other_surface), egl.pixel()


def syncs(egl):
    display = egl.display
    yield egl.outcome("CreateSync", display, EGL.SYNC_FENCE, None)
    egl.start()
    yield egl.outcome("CreateSync", display, BAD, None)
    yield egl.outcome("CreateSyncKHR", display, BAD, None)
    sync = egl.CreateSync(display, EGL.SYNC_FENCE, None)
    yield egl.ClientWaitSync(display, sync, 1, 2**64 - 1)
    for name in (EGL.SYNC_TYPE, EGL.SYNC_STATUS, EGL.SYNC_CONDITION, BAD):
        yield egl.get("GetSyncAttrib", sync, name, dtype="i8")
        yield egl.get("GetSyncAttribKHR", sync, name)
    yield egl.outcome("WaitSync", display, sync, 0), egl.outcome("WaitSync", display, sync, 1)
    yield egl.outcome("DestroySync", display, sync), egl.outcome("DestroySync", display, sync)


def default_framebuffer(egl):
    gl = egl.gl
    egl.start()
    for name in (GL.SAMPLES, GL.SAMPLE_BUFFERS, GL.STEREO, GL.DRAW_FRAMEBUFFER_BINDING):
        yield hex(name), gl.get("GetIntegerv", name)
    for attachment in (GL.BACK_LEFT, GL.FRONT_RIGHT, GL.DEPTH, GL.STENCIL, GL.COLOR_ATTACHMENT0):
        for name in ("OBJECT_TYPE", "RED_SIZE", "DEPTH_SIZE", "STENCIL_SIZE"):
            pname = getattr(GL, f"FRAMEBUFFER_ATTACHMENT_{name}")
            value = gl.get("GetFramebufferAttachmentParameteriv", GL.FRAMEBUFFER, attachment, pname)
            yield hex(attachment), name, value, gl.GetError() != 0
    for red, buffer in enumerate((GL.FRONT, GL.BACK, GL.FRONT_LEFT, GL.NONE, GL.COLOR_ATTACHMENT0)):
        gl.DrawBuffer(buffer)
        egl.clear(red)
        yield hex(buffer), gl.GetError(), gl.get("GetIntegerv", GL.DRAW_BUFFER), egl.pixel()


def channel_sizes(egl):
    for surface in (egl.surface(), 0):
        egl.use(egl.context(None), surface)
        for name in ("RED", "ALPHA", "DEPTH", "STENCIL", "ACCUM_RED"):
            yield name, egl.gl.get("GetIntegerv", getattr(GL, f"{name}_BITS")), egl.gl.GetError()


@pytest.mark.parametrize(
    "steps",
    [
        *(displays_and_errors, devices, configs, surfaces, contexts, making_current),
        *(destroying_what_is_current, terminating, sharing, threads, syncs),
        *(default_framebuffer, channel_sizes),
    ],
)
def test_as_on_mesa(ours, theirs, steps):
    assert ours(steps) == theirs(steps)
