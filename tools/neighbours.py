"""Check that rasterpipe shares a process with other users of LLVM, whichever is loaded first.

    python -m tools.neighbours numba|mesa

One compiles and runs new code on a thread, while the other does so too.
"""

import importlib
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

import moderngl
import numpy as np

import rasterpipe
from tools.soak import Picture

ROUNDS = 12


def _draw(ctx: moderngl.Context, numbers: range) -> None:
    for number in numbers:
        Picture(ctx, number).show()
    ctx.release()


def ours(numbers: range) -> None:
    _draw(rasterpipe.create_context(), numbers)


def mesa(numbers: range) -> None:
    ctx = moderngl.create_context(standalone=True, backend="egl")  # type: ignore[arg-type]
    assert "llvmpipe" in ctx.info["GL_RENDERER"]
    _draw(ctx, numbers)


def numba(numbers: range) -> None:
    jit, values = importlib.import_module("numba").njit, np.arange(100.0)
    for number in numbers:
        total = jit(lambda array, scale=number: (array * scale + 1).sum())
        assert total(values) == 4950 * number + 100


NEIGHBOURS = {"rasterpipe": ours, "mesa": mesa, "numba": numba}


def together(names: list[str], rounds: int = ROUNDS) -> None:
    for name in names:
        NEIGHBOURS[name](range(1))
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda name: NEIGHBOURS[name](range(1, rounds)), names))


def main(names: list[str]) -> None:
    if len(names) > 1:
        together(names)
        return
    for order in (["rasterpipe", *names], [*names, "rasterpipe"]):
        with tempfile.TemporaryDirectory() as cache:
            command = [sys.executable, "-m", "tools.neighbours", *order]
            subprocess.check_call(command, env=os.environ | {"RASTERPIPE_CACHE_DIR": cache})
        print(" then ".join(order), "works")


if __name__ == "__main__":
    main(sys.argv[1:])
