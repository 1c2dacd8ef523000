"""A client of whichever libEGL the process finds."""

import ctypes
from types import SimpleNamespace

import numpy as np

from rasterpipe.egl import enums as EGL
from rasterpipe.egl.signatures import SIGNATURES
from rasterpipe.gl import enums as GL
from tests.gl.raw import C_TYPES, Raw

PBUFFER = {EGL.SURFACE_TYPE: EGL.PBUFFER_BIT, EGL.RENDERABLE_TYPE: EGL.OPENGL_BIT}
RGB = PBUFFER | {EGL.RED_SIZE: 8, EGL.GREEN_SIZE: 8, EGL.BLUE_SIZE: 8}
RGBA = RGB | {EGL.ALPHA_SIZE: 8, EGL.DEPTH_SIZE: 24, EGL.STENCIL_SIZE: 8}
CORE = {EGL.CONTEXT_MAJOR_VERSION: 3, EGL.CONTEXT_MINOR_VERSION: 3}


def _argument(value):
    if isinstance(value, dict):
        numbers = [*(number for pair in value.items() for number in pair), EGL.NONE]
        return (ctypes.c_int32 * len(numbers))(*numbers)
    return value.ctypes.data if isinstance(value, np.ndarray) else value


class Client:
    """`Client().BindAPI(...)`. A dictionary is a list of attributes. `gl` makes OpenGL calls."""

    def __init__(self):
        self._look_up = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        self._look_up.restype = ctypes.c_void_p
        self.gl = Raw(SimpleNamespace(mglo=SimpleNamespace(_context=self)))
        self.GetError()  # Looking it up later would clear the error.
        self.display = self.GetPlatformDisplay(EGL.PLATFORM_SURFACELESS_MESA, 0, None)
        assert self.Initialize(self.display, None, None)
        assert self.BindAPI(EGL.OPENGL_API)
        self.config = self.exact_config(RGBA)

    def load_opengl_function(self, name):
        return self._look_up(name.encode())

    def __getattr__(self, name):
        prototype = ctypes.CFUNCTYPE(*[C_TYPES[code] for code in SIGNATURES["egl" + name]])
        function = prototype(self.load_opengl_function("egl" + name))
        setattr(self, name, lambda *arguments: function(*map(_argument, arguments)) or 0)
        return getattr(self, name)

    def outcome(self, name, *arguments):
        """Return whether a call succeeded, and the error."""
        return bool(getattr(self, name)(*arguments)), hex(self.GetError())

    def get(self, name, *arguments, dtype="i4"):
        output = np.zeros(1, dtype)
        done = getattr(self, name)(self.display, *arguments, output)
        return output.item() if done else hex(self.GetError())

    def choose(self, request):
        found, count = np.zeros(1000, "u8"), np.zeros(1, "i4")
        assert self.ChooseConfig(self.display, request, found, len(found), count)
        return found[: count.item()].tolist()

    def exact_config(self, request):
        sizes = {name: size for name, size in request.items() if name not in PBUFFER}
        return next(
            config
            for config in self.choose(request)
            if all(self.get("GetConfigAttrib", config, name) == sizes[name] for name in sizes)
        )

    def context(self, request=CORE, share=0):
        return self.CreateContext(self.display, self.config, share, request)

    def surface(self, width=4, height=4, more=()):
        request = {EGL.WIDTH: width, EGL.HEIGHT: height} | dict(more)
        return self.CreatePbufferSurface(self.display, self.config, request)

    def use(self, context, draw=0, read=None):
        return self.outcome("MakeCurrent", self.display, draw, read or draw, context)

    def start(self, *size):
        """Make a new context and surface current, and return them."""
        context, surface = self.context(), self.surface(*size)
        assert self.use(context, surface) == DONE
        return context, surface

    def string(self, name):
        return ctypes.string_at(self.gl.GetString(name)).decode()

    def clear(self, red, green=0):
        self.gl.ClearColor(red / 255, green / 255, 0, 1)
        self.gl.Clear(GL.COLOR_BUFFER_BIT)

    def pixel(self):
        pixel = np.zeros(4, "u1")
        self.gl.ReadPixels(0, 0, 1, 1, GL.RGBA, GL.UNSIGNED_BYTE, pixel)
        return pixel.tolist()

    def close(self):
        self.ReleaseThread()
        self.Terminate(self.display)


DONE = True, hex(EGL.SUCCESS)


def failure(code):
    return False, hex(code)


def observe(steps, *arguments):
    """Return what a generator yields when it is given a new client."""
    client = Client()
    try:
        return list(steps(client, *arguments))
    finally:
        client.close()
