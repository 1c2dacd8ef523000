"""Check that long use leaves memory, threads and file descriptors flat.

    python -m tools.soak [CASE [COUNT]]

Each case runs until its caches are full, and then COUNT times more. Contexts are made without
moderngl, which keeps a little of each, so that no case needs an allowance for them.
"""

import ctypes
import gc
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import moderngl
import numpy as np

import rasterpipe
from rasterpipe.egl import enums as EGL
from rasterpipe.egl import signatures as egl_signatures
from rasterpipe.gl import enums as GL
from rasterpipe.gl.dispatch import Loader
from rasterpipe.gl.signatures import SIGNATURES

Step = Callable[[int], None]

_SIGNATURES = SIGNATURES | egl_signatures.SIGNATURES
_C_TYPES: dict[str, Any] = {"v": None, "P": ctypes.c_void_p} | {
    code: np.ctypeslib.as_ctypes_type(np.dtype(code)) for code in "BbHhIiQqfd"
}
_SIDE = 256
_CORNERS = np.array([-1, -1, 3, -1, -1, 3], "f4")

_VERTEX = """#version 330
    in vec2 corner; out vec2 place;
    void main() { gl_Position = vec4(corner, 0, 1); place = corner; }"""
_FRAGMENT = """#version 330
    uniform sampler2D image; uniform uint frame; in vec2 place; out uint result;
    void main() { result = uint(texture(image, place).r) * frame + %du; }"""


class Picture:
    """A target, and a textured triangle over it that gives each pixel `frame + number`."""

    def __init__(self, ctx: moderngl.Context, number: int = 0, size: int = 128) -> None:
        self._number = number
        self._program = ctx.program(vertex_shader=_VERTEX, fragment_shader=_FRAGMENT % number)
        self._corners = ctx.buffer(_CORNERS.tobytes())
        self._array = ctx.vertex_array(self._program, self._corners, "corner")
        self._image = ctx.texture((64, 64), 1, dtype="f4")
        self._image.filter = moderngl.NEAREST, moderngl.NEAREST
        self._pixels = ctx.texture((size, size), 1, dtype="u4")
        self._target = ctx.framebuffer(self._pixels)

    def draw(self, frame: int = 1) -> None:
        self._target.use()
        self._image.write(np.ones((64, 64), "f4").tobytes())
        self._image.use()
        self._program["frame"] = frame
        self._array.render()

    def check(self, frame: int = 1) -> None:
        found = np.zeros(self._target.size, "u4")
        self._target.read_into(found, components=1, dtype="u4")
        if not (found == frame + self._number).all():
            raise AssertionError(f"drew {np.unique(found)}, not {frame + self._number}")

    def show(self, frame: int = 1) -> None:
        self.draw(frame)
        self.check(frame)

    def release(self) -> None:
        for item in (self._array, self._corners, self._program):
            item.release()
        for each in (self._target, self._pixels, self._image):
            each.release()


def frames() -> Step:
    return Picture(rasterpipe.create_context()).show


class Calls:
    """OpenGL's and EGL's functions by name, straight from a driver. A pointer may be an array."""

    def __init__(self, look_up: Callable[[str], int]) -> None:
        self._look_up = look_up

    def __getattr__(self, name: str) -> Callable[..., Any]:
        prototype = ctypes.CFUNCTYPE(*[_C_TYPES[code] for code in _SIGNATURES[name]])
        function = prototype(self._look_up(name))
        return lambda *arguments: function(
            *[each.ctypes.data if isinstance(each, np.ndarray) else each for each in arguments]
        )

    def new(self, kind: str) -> int:
        name = np.zeros(1, "u4")
        getattr(self, f"glGen{kind}")(1, name)
        return int(name[0])


def _aim(gl: Calls) -> None:
    gl.glBindRenderbuffer(GL.RENDERBUFFER, image := gl.new("Renderbuffers"))
    gl.glRenderbufferStorage(GL.RENDERBUFFER, GL.RGBA8, _SIDE, _SIDE)
    gl.glBindFramebuffer(GL.FRAMEBUFFER, gl.new("Framebuffers"))
    gl.glFramebufferRenderbuffer(GL.FRAMEBUFFER, GL.COLOR_ATTACHMENT0, GL.RENDERBUFFER, image)
    gl.glViewport(0, 0, _SIDE, _SIDE)


def _shaded(gl: Calls) -> Callable[[], object]:
    """Make what a core context needs to draw white, and return the draw."""
    program = gl.glCreateProgram()
    white = "#version 330\nout vec4 color; void main() { color = vec4(1); }"
    for stage, source in (GL.VERTEX_SHADER, _VERTEX), (GL.FRAGMENT_SHADER, white):
        shader = gl.glCreateShader(stage)
        gl.glShaderSource(shader, 1, (ctypes.c_char_p * 1)(source.encode()), None)
        gl.glCompileShader(shader)
        gl.glAttachShader(program, shader)
    gl.glLinkProgram(program)
    gl.glUseProgram(program)
    gl.glBindVertexArray(gl.new("VertexArrays"))
    gl.glBindBuffer(GL.ARRAY_BUFFER, gl.new("Buffers"))
    gl.glBufferData(GL.ARRAY_BUFFER, _CORNERS.nbytes, _CORNERS, GL.STATIC_DRAW)
    gl.glVertexAttribPointer(0, 2, GL.FLOAT, False, 0, None)
    gl.glEnableVertexAttribArray(0)
    return partial(gl.glDrawArrays, GL.TRIANGLES, 0, 3)


def _fixed(gl: Calls) -> Callable[[], object]:
    """Likewise for a compatibility context, with a list, a bitmap and vertices held back."""
    gl.glNewList(1, GL.COMPILE)
    gl.glPushAttrib(GL.ALL_ATTRIB_BITS)
    gl.glRectf(-1, -1, 0, 1)
    gl.glBitmap(8, 4, 0, 0, 0, 0, bytes(range(16)))
    gl.glEndList()
    return lambda: (gl.glCallList(1), gl.glRectf(0, -1, 1, 1))


def _draw_and_leave(gl: Calls, profile: str) -> None:
    draw = _shaded(gl) if profile == "core" else _fixed(gl)
    draw()
    found = np.zeros((_SIDE, _SIDE, 4), "u1")
    gl.glReadPixels(0, 0, _SIDE, _SIDE, GL.RGBA, GL.UNSIGNED_BYTE, found)
    if gl.glGetError() or not (found == 255).all():
        raise AssertionError(f"a {profile} context did not draw white")
    draw()  # Still queued at the end.


def contexts(profile: str) -> Step:
    def step(number: int) -> None:
        loader = Loader(profile=profile)
        gl = Calls(loader.load_opengl_function)
        _aim(gl)
        _draw_and_leave(gl, profile)
        loader.release()

    return step


def _attributes(*numbers: int) -> Any:
    return np.array([*numbers, EGL.NONE], "i4")


def egl_contexts() -> Step:
    """The two profiles take turns, each with a surface and a second context that shares."""
    rasterpipe.install()
    look_up = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
    look_up.restype = ctypes.c_void_p
    calls = Calls(lambda name: look_up(name.encode()))
    display, configs = calls.eglGetDisplay(None), np.zeros(1, "u8")
    calls.eglInitialize(display, None, None)
    calls.eglBindAPI(EGL.OPENGL_API)
    calls.eglGetConfigs(display, configs, 1, np.zeros(1, "i4"))
    config, size = int(configs[0]), _attributes(EGL.WIDTH, _SIDE, EGL.HEIGHT, _SIDE)

    def step(number: int) -> None:
        profile, minor = ("core", 3) if number % 2 else ("compatibility", 0)
        version = _attributes(EGL.CONTEXT_MAJOR_VERSION, 3, EGL.CONTEXT_MINOR_VERSION, minor)
        first = calls.eglCreateContext(display, config, None, version)
        second = calls.eglCreateContext(display, config, first, version)
        surface = calls.eglCreatePbufferSurface(display, config, size)
        calls.eglMakeCurrent(display, surface, surface, second)  # It frees the one before.
        _draw_and_leave(calls, profile)
        calls.eglDestroySurface(display, surface)
        for context in first, second:
            calls.eglDestroyContext(display, context)

    return step


def shaders() -> Step:
    ctx = rasterpipe.create_context()

    def step(number: int) -> None:
        picture = Picture(ctx, number, size=8)
        picture.show()
        picture.release()

    return step


class Case(NamedTuple):
    make: Callable[[], Step]
    before: int  # The steps that fill its caches.
    steps: int
    allowed_mib: float = 12  # However many steps there are.


CASES = {
    "frames": Case(frames, 50, 10_000),
    "contexts": Case(partial(contexts, "core"), 300, 5_000),
    "compatible": Case(partial(contexts, "compatibility"), 300, 5_000),
    "egl": Case(egl_contexts, 300, 5_000),
    # Free gaps in the compiler threads' heaps take thousands of shaders to settle.
    "shaders": Case(shaders, 1_500, 3_000, 24),
}


def usage() -> tuple[float, int]:
    """Return resident MiB, and the number of threads and descriptors."""
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)  # What is free comes and goes by several MiB.
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    handles = sum(len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, handles


def soak(name: str, count: int | None = None) -> bool:
    make, before, default, allowed = CASES[name]
    step, numbers, readings = make(), itertools.count(1), []
    for length in (before, count or default):
        for number in itertools.islice(numbers, length):
            step(number)
        readings.append(usage())
    (start, old), (end, new) = readings
    print(f"{count or default} {name}: {start:.1f} to {end:.1f} MiB, {old} to {new} handles")
    return end - start < allowed and new - old <= 1  # A compiler's thread may be ending.


def main(arguments: list[str]) -> int:
    if arguments:
        return not soak(arguments[0], *map(int, arguments[1:]))
    with tempfile.TemporaryDirectory() as cache:
        os.environ["RASTERPIPE_CACHE_DIR"] = cache
        statuses = [subprocess.call([sys.executable, "-m", "tools.soak", name]) for name in CASES]
    return any(statuses)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
