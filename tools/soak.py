"""Check that long use leaves memory, threads and file descriptors flat.

    python -m tools.soak [CASE [COUNT]]

Each case runs until its caches are full, and then COUNT times more.
"""

import gc
import itertools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import moderngl
import numpy as np

import rasterpipe

ALLOWED_MIB = 12
_ALLOWED_MIB_EACH = {
    # moderngl 5.13 never frees a context's table of functions, or the records of objects that were
    # not released. That is about 40 KiB a context on Mesa too; a target here takes 1 MiB.
    "contexts": 0.04,
    "dropped": 0.04,
    # Free gaps in the compiler threads' heaps take thousands of shaders to settle.
    "shaders": 0.004,
}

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
        self._corners = ctx.buffer(np.array([-1, -1, 3, -1, -1, 3], "f4").tobytes())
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


def frames() -> Callable[[int], None]:
    return Picture(rasterpipe.create_context()).show


def contexts(release: bool = True) -> Callable[[int], None]:
    def step(number: int) -> None:
        ctx = rasterpipe.create_context()
        picture = Picture(ctx, size=512)
        picture.show(number)
        picture.draw()  # Still queued at the end.
        if release:
            ctx.release()

    return step


def shaders() -> Callable[[int], None]:
    ctx = rasterpipe.create_context()

    def step(number: int) -> None:
        picture = Picture(ctx, number, size=8)
        picture.show()
        picture.release()

    return step


# What to repeat, how often beforehand, and how often by default.
CASES: dict[str, tuple[Callable[[], Callable[[int], None]], int, int]] = {
    "frames": (frames, 50, 10_000),
    "contexts": (contexts, 20, 1_000),
    "dropped": (lambda: contexts(release=False), 100, 1_000),
    "shaders": (shaders, 1_500, 3_000),
}


def usage() -> tuple[float, int]:
    """Return resident MiB, and the number of threads and descriptors."""
    gc.collect()
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    handles = sum(len(os.listdir(f"/proc/self/{kind}")) for kind in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, handles


def soak(name: str, count: int | None = None) -> bool:
    make, before, default = CASES[name]
    step, numbers, readings = make(), itertools.count(1), []
    for length in (before, count or default):
        for number in itertools.islice(numbers, length):
            step(number)
        readings.append(usage())
    (start, old), (end, new) = readings
    print(f"{count or default} {name}: {start:.1f} to {end:.1f} MiB, {old} to {new} handles")
    allowed = ALLOWED_MIB + _ALLOWED_MIB_EACH.get(name, 0) * (count or default)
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
