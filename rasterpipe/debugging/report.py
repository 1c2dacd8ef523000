"""A debugging session as its user sees it: what to look for, and then what was found."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from rasterpipe.debugging import text
from rasterpipe.debugging.checks import Checker
from rasterpipe.debugging.heat import Heat, Meter, has_shape_of, heat_picture
from rasterpipe.debugging.history import History, Pair
from rasterpipe.debugging.session import observing
from rasterpipe.errors import InputError
from rasterpipe.images import write_png

if TYPE_CHECKING:
    import moderngl

    from rasterpipe.debugging.events import Event, Fragment


def _pair(name: str, given: Any) -> Pair | None:
    if given is None:
        return None
    if isinstance(given, Collection) and len(given) == 2:
        first, second = given
        if isinstance(first, Integral) and isinstance(second, Integral):
            return int(first), int(second)
    raise InputError(f"{name} is two whole numbers, not {given!r}")


def _outside(pixel: Pair, size: Pair) -> InputError:
    return InputError(
        f"pixel {pixel[0]},{pixel[1]} is outside the picture, which is {size[0]}x{size[1]}: "
        f"they go from 0,0 at the top left to {size[0] - 1},{size[1] - 1}"
    )


def _holds(size: Pair, pixel: Pair) -> bool:
    return 0 <= pixel[0] < size[0] and 0 <= pixel[1] < size[1]


def _with_finite_numbers(data: Any) -> Any:
    """JSON has no NaN or infinity, so they become text."""
    if isinstance(data, dict):
        return {key: _with_finite_numbers(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_with_finite_numbers, data))
    return str(data) if isinstance(data, float) and not math.isfinite(data) else data


class Report:
    """See `rasterpipe.debug`. If `framebuffers` are named, no others are followed or measured."""

    def __init__(
        self,
        pixel: Pair | None = None,
        size: Pair | None = None,
        framebuffers: Collection[str] | None = None,
        runs: Collection[int] | None = None,
        check: bool = False,
        heatmap: bool = False,
    ) -> None:
        self.pixel, self._size = _pair("pixel", pixel), _pair("size", size)
        if not (self.pixel or check or heatmap):
            raise InputError("give a pixel to follow, check=True or heatmap=True")
        if self.pixel and self._size and not _holds(self._size, self.pixel):
            raise _outside(self.pixel, self._size)
        self._framebuffers, self._runs = framebuffers, None if runs is None else set(runs)
        self._history = History(self._place, self._runs or ()) if self.pixel else None
        self._checker = Checker() if check else None
        self._meter = Meter(self._follows) if heatmap else None

    def _follows(self, name: str, size: Pair) -> bool:
        named = self._framebuffers is None or name in self._framebuffers
        return named and has_shape_of(size, self._size or size)

    def _place(self, name: str, size: Pair) -> Pair | None:
        assert self.pixel is not None
        sides = zip(self.pixel, size, self._size or size, strict=True)
        x, y = ((2 * at + 1) * own // (2 * whole) for at, own, whole in sides)
        return (x, y) if self._follows(name, size) and _holds(size, (x, y)) else None

    @contextmanager
    def recording(self, ctx: moderngl.Context | None) -> Iterator[Report]:
        with ExitStack() as stack:
            if self._history:
                stack.callback(self._history.close)
            for observer in filter(None, (self._history, self._meter, self._checker)):
                stack.enter_context(observing(observer, ctx))
            yield self
        if self.pixel and self._history and not self._history.followed:
            sizes = self._history.unfollowed.values()
            if sizes and not any(_holds(size, self.pixel) for size in sizes):
                raise _outside(self.pixel, max(sizes, key=math.prod))

    @property
    def events(self) -> list[Event]:
        """The clears, draws and blits that reached the pixel."""
        if self._history is None:
            raise InputError("there is no history without a pixel")
        return self._history.events

    @property
    def fragments(self) -> list[Fragment]:
        return [fragment for event in self.events for fragment in event.fragments]

    @property
    def findings(self) -> list[Any]:
        if self._checker is None:
            raise InputError("there are no findings without check=True")
        return self._checker.findings

    def heatmap(self, kind: str) -> Heat:
        """Return "overdraw" or "cost" for each pixel, shaped (height, width), top row first."""
        if self._meter is None:
            raise InputError("there is no heatmap without heatmap=True")
        return self._meter.heat(kind, self._size)

    def save_heatmap(self, kind: str, path: str | PathLike[str]) -> None:
        """Write it as a PNG, with a scale."""
        write_png(Path(path), heat_picture(self.heatmap(kind), kind))

    def data(self) -> dict[str, Any]:
        """Return the history and the findings in JSON's types."""
        found: dict[str, Any] = {}
        if self._history:
            found |= {"pixel": self.pixel, "events": self.events, "missed": self._history.missed}
        if self._checker:
            found["findings"] = self.findings
        return dict(_with_finite_numbers(msgspec.to_builtins(found, str_keys=True)))

    def lines(self) -> Iterator[str]:
        if history := self._history:
            runs = text.last_written(self.events) if self._runs is None else self._runs
            yield from text.history_lines(self.events, runs)
            if history.missed:
                yield text.missed_line(history.missed)
            elif not self.events:
                yield "nothing was drawn to the pixel"
            for name, (width, height) in history.unfollowed.items():
                if self._framebuffers is None or name in self._framebuffers:
                    yield f"not followed: {name}, {width}x{height}"
        if self._checker:
            yield from map(str, self.findings or ["the check found nothing"])

    def __str__(self) -> str:
        return "\n".join(self.lines())
