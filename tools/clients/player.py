"""Plays a program in its client's environment: `python -m tools.clients.player NAME W H`.

It imports nothing that the program would not. Each line of input is a JSON list, of the name of a
method of `Player` and its arguments, and is answered by a line of output.
"""

import ctypes
import json
import os
import sys
import time
from importlib import import_module
from typing import Any

GL_RENDERER = 0x1F01
FEWEST_FRAMES = 2


class Player:
    def __init__(self, program: str, width: int, height: int) -> None:
        self.frames = import_module(f"tools.clients.programs.{program}").frames(width, height)
        self.arrays: dict[str, Any] = {}

    def draw(self, count: int) -> None:
        for _ in range(count):
            self.arrays = next(self.frames)

    def save(self, path: str) -> None:
        import numpy as np

        np.savez(path, **self.arrays)

    def play(self, seconds: float) -> list[float]:
        """Draw frames for about this long, and return the milliseconds that each took."""
        times: list[float] = []
        end = time.perf_counter() + seconds
        while len(times) < FEWEST_FRAMES or time.perf_counter() < end:
            start = time.perf_counter()
            self.draw(1)
            times.append(1000 * (time.perf_counter() - start))
        return times

    def profile(self, seconds: float, path: str) -> int:
        """Play under cProfile, and return the number of frames."""
        import cProfile

        with cProfile.Profile() as profiler:
            count = len(self.play(seconds))
        profiler.dump_stats(path)
        return count

    def renderer(self) -> str:
        """Return the name of the driver behind the context that the program has left current."""
        find = ctypes.CDLL("libEGL.so.1").eglGetProcAddress
        find.restype = ctypes.c_void_p
        name = ctypes.CFUNCTYPE(ctypes.c_char_p, ctypes.c_uint)(find(b"glGetString"))(GL_RENDERER)
        return str((name or b"no driver").decode())

    def libraries(self) -> list[str]:
        with open("/proc/self/maps") as maps:
            return sorted({line.split(maxsplit=5)[-1].strip() for line in maps if ".so" in line})


def main(program: str, width: str, height: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Whatever the client prints stays out of the answers.
    if os.environ.get("CLIENTS_DEFAULT_TO_EGL"):
        import glcontext

        glcontext.default_backend = lambda: glcontext.get_backend_by_name("egl")
    player = Player(program, int(width), int(height))
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(player, method)(*arguments)), file=answers, flush=True)
    player.frames.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
