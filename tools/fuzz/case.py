"""What every fuzzer has: a way to make a case from a seed, and a way to try one."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Literal

from rasterpipe import contexts, scene
from rasterpipe.errors import InputError

PROJECT = Path(__file__).parents[2]
_SIZE = (16, 12)
_MOST_SEED_BYTES = 300_000
_MOST_PIXELS = 2**16
_MOST_STEPS = 100

Files = dict[str, bytes]
"""A case, by file name. The input itself is named `case.*`."""
Outcome = Literal["refused", "accepted", "drawn"]


class Fuzzer(ABC):
    draw_share: float
    """How many of the accepted cases are drawn, which takes far longer than reading them."""

    @abstractmethod
    def __init__(self, folders: Sequence[Path] = ()) -> None:
        """Start from the project's own samples, and those in `folders`."""

    @abstractmethod
    def make(self, chance: Random) -> Files: ...

    @abstractmethod
    def attempt(self, inputs: Sequence[Path], draw: bool) -> Outcome:
        """Any exception is a fault."""

    def trial(self, seed: str, folder: Path, may_draw: bool = True) -> Outcome:
        """Make a case in an empty folder, and try it."""
        chance = Random(seed)
        for name, data in self.make(chance).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return self.replay(folder, may_draw and chance.random() < self.draw_share)

    def replay(self, folder: Path, draw: bool = True) -> Outcome:
        with warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)  # NumPy's mean nothing to a user.
            return self.attempt(sorted(folder.glob("case.*")), draw)


def samples(folders: Iterable[Path], *suffixes: str) -> Iterator[Path]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if path.suffix in suffixes and path.stat().st_size < _MOST_SEED_BYTES:
                yield path


def attempt_scene(path: Path, draw: bool, camera: int | None = None) -> Outcome:
    """Load any input as the command does, and perhaps draw each output of a small frame."""
    try:
        loaded = scene.load(path, scene.Options(size=_SIZE, camera=camera))
        if not draw or _is_long_work(loaded):
            return "accepted"
        with contexts.opened("rasterpipe") as ctx, scene.Renderer(ctx, loaded) as renderer:
            has_geometry = any(layer.has_geometry for layer in loaded.layers)
            renderer.outputs(loaded.frames // 2, scene.OUTPUTS if has_geometry else ["color"])
    except InputError as error:
        assert "the driver refused" not in str(error), error
        return "refused"
    except TimeoutError:  # A scene may ask for any amount of drawing.
        return "accepted"
    return "drawn"


def _is_long_work(loaded: scene.Scene) -> bool:
    steps = loaded.clock.first_step + loaded.frames if loaded.remembered else 0
    pixels = max(layer.size[0] * layer.size[1] for layer in loaded.layers)
    return steps > _MOST_STEPS or pixels > _MOST_PIXELS
