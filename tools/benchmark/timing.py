"""Timing one workload on several drivers, each in a process that idles while the others run."""

import statistics
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rasterpipe.compare import measure
from rasterpipe.images import Pixels
from tools.benchmark import registry
from tools.drivers import DriverProcess, open_context

OURS = "rasterpipe"
WARM_UP_FRAMES = 2
FEWEST_FRAMES = 2


class Player:
    """A workload that is set up in this process and ready to draw."""

    def __init__(self, driver: str, workload: registry.Workload | str) -> None:
        self.ctx = open_context(driver)
        if isinstance(workload, str):
            (workload,) = registry.select([workload])
        self._stage, self._draw = workload.start(self.ctx)
        self._frame = 0

    def first_picture(self) -> Pixels:
        """Draw until everything is compiled, and return frame 0."""
        for frame in reversed(range(WARM_UP_FRAMES)):
            self._stage.frame(self._draw, frame)
        if (error := self.ctx.error) != "GL_NO_ERROR":
            raise RuntimeError(error)
        return self._stage.pixels[::-1]

    def play(self, seconds: float) -> list[float]:
        """Draw frames for about this long, and return the milliseconds that each took."""
        times: list[float] = []
        end = time.perf_counter() + seconds
        while len(times) < FEWEST_FRAMES or time.perf_counter() < end:
            self._frame += 1
            start = time.perf_counter()
            self._stage.frame(self._draw, self._frame)
            times.append(1000 * (time.perf_counter() - start))
        return times


@dataclass(slots=True)
class Result:
    """Median milliseconds per driver. `problem` is set unless our picture is known to be right."""

    name: str
    ms: dict[str, float] = field(default_factory=dict)
    differing_percent: float | None = None
    problem: str | None = None

    @property
    def ratio(self) -> float | None:
        """How many times as fast we are as the faster llvmpipe."""
        others = [ms for driver, ms in self.ms.items() if driver != OURS]
        return min(others) / self.ms[OURS] if others and OURS in self.ms else None


def run(name: str, processes: Mapping[str, DriverProcess], rounds: int, seconds: float) -> Result:
    """Take turns, so that a machine whose speed drifts treats every driver alike."""
    result = Result(name)
    pictures = {}
    for driver, process in processes.items():
        try:
            pictures[driver] = process.call(_open, driver, name)
        except Exception as error:
            result.problem = f"{driver}: {' '.join(str(error).split())[:200] or repr(error)}"
    times: dict[str, list[float]] = {driver: [] for driver in pictures}
    for _ in range(rounds):
        for driver in pictures:
            times[driver] += processes[driver].call(_play, seconds)
    for process in processes.values():
        process.call(_close)
    result.ms = {driver: statistics.median(ms) for driver, ms in times.items()}
    if OURS in pictures and "new" in pictures:
        difference = measure(pictures[OURS], pictures["new"])
        result.differing_percent = 100 * difference.differing / difference.pixels
        if not difference.passed:
            result.problem = "the picture differs from the newer llvmpipe's"
    return result


def renderer(ctx: Any) -> str:
    return f"{ctx.info['GL_RENDERER']}, {ctx.info['GL_VERSION']}"


players: list[Player] = []  # In a driver's process, the one that is being timed.


def _open(driver: str, name: str) -> Pixels:
    players.append(Player(driver, name))
    return players[0].first_picture()


def _play(seconds: float) -> list[float]:
    return players[0].play(seconds)


def _close() -> None:
    with suppress(IndexError):
        players.pop().ctx.release()
