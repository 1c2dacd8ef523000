"""The pictures that have hashes, and the process that draws them for one set-up.

A name is a scale, a kind and an item: "small/scene/planet", "full/work/msaa".
"""

import hashlib
import json
import platform
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

import moderngl
import numpy as np

import rasterpipe
from rasterpipe.images import Pixels
from tools.hashes import awkward, modes

ROOT = Path(__file__).resolve().parents[2]
MODEL = Path(__file__).parent / "model" / "house.obj"

SMALL = (161, 91)  # Six tiles, and no multiple of a tile, a vector or a quad.
# At the small scale, the most that each parameter of a workload may be.
_LIMITS: dict[str, Any] = {
    "count": 150,
    "lines": 2000,
    "points": 2000,
    "side": 96,
    "segments": (48, 24),
}


def names(patterns: Sequence[str] = ("*",)) -> list[str]:
    """Return the names that any pattern matches, whole or after any of their slashes."""
    from tools.benchmark import registry

    items = [f"scene/{path.stem}" for path in sorted((ROOT / "scenes").glob("*.toml"))]
    items += ["model/house", *(f"work/{each.name}" for each in registry.select(["*"]))]
    small = [*items, "awkward/f1", "awkward/f2", "awkward/f4"]
    return [
        name
        for name in [*(f"small/{item}" for item in small), *(f"full/{item}" for item in items)]
        if any(fnmatchcase(f"/{name}", f"*/{pattern}") for pattern in patterns)
    ]


def _scene(item: str, small: bool, mode: Sequence[str]) -> list[Pixels]:
    """Return the first frame, and of an animation the second too."""
    path = ROOT / "scenes" / f"{item}.toml"
    with modes.entered(mode), rasterpipe.load(path, size=SMALL if small else None) as scene:
        return [scene.render(frame) for frame in range(min(len(scene), 2))]


def _model(item: str, small: bool, mode: Sequence[str]) -> list[Pixels]:
    """Return every kind of output, part of the way round a turntable."""
    options: dict[str, Any] = {"size": SMALL if small else None, "turntable": True, "root": ROOT}
    with modes.entered(mode), rasterpipe.load(MODEL.with_stem(item), **options) as scene:
        return list(scene.outputs(1).values())


@contextmanager
def _context(mode: Sequence[str]) -> Iterator[moderngl.Context]:
    ctx = modes.context(mode) if mode else rasterpipe.create_context()
    try:
        yield ctx
        if (error := ctx.error) != "GL_NO_ERROR":
            raise RuntimeError(f"drawing caused {error}")
    finally:
        ctx.release()


def _work(item: str, small: bool, mode: Sequence[str]) -> list[Pixels]:
    from tools.benchmark import registry

    (workload,) = registry.select([item])
    if small:
        given = getattr(workload.set_up, "keywords", {})
        less = {key: min(given[key], most) for key, most in _LIMITS.items() if given.get(key)}
        workload = replace(workload, size=SMALL, set_up=partial(workload.set_up, **less))
    with _context(mode) as ctx:
        stage, draw = workload.start(ctx)
        stage.frame(draw, 1)
        return [stage.pixels]


def _awkward(item: str, small: bool, mode: Sequence[str]) -> list[Pixels]:
    with _context(mode) as ctx:
        return awkward.draw(ctx, item)


def draw(name: str, mode: Sequence[str] = ()) -> list[Pixels]:
    scale, kind, item = name.split("/")
    kinds = {"scene": _scene, "model": _model, "work": _work, "awkward": _awkward}
    return kinds[kind](item, scale == "small", mode)


def digest(arrays: Sequence[Pixels]) -> str:
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]


def main(mode: Sequence[str], wanted: Sequence[str]) -> None:
    """Print a line of JSON for each picture, and then one about the process."""
    for name in wanted:
        print(json.dumps({name: digest(draw(name, mode))}), flush=True)
    if modes.disturbed:
        sys.exit("the caller's floating-point mode was changed")

    from rasterpipe.jit import compiler, host

    target = host.host_target()
    machine = (
        f"{platform.machine()} {target.cpu}, {target.bits} bits, "
        f"LLVM {target.llvm_version}, NumPy {np.__version__}, Python {platform.python_version()}"
    )
    print(json.dumps({"machine": machine, "compiled": compiler.compiled.total()}))


if __name__ == "__main__":
    main(sys.argv[1].split(), sys.argv[2:])
