"""Time: which instant a frame shows, and values that change by key frames."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import msgspec

from rasterpipe.scene import schema
from rasterpipe.scene.checking import alternatives, convert
from rasterpipe.scene.keys import Key

Numbers = tuple[float, ...]

_HINT = 'a key frame\'s time, such as 0s or 1.5s, or else "ease" or "loop"'


@dataclass(frozen=True, slots=True)
class Instant:
    """`step` counts frames since time 0. `turn` is the turntable's angle, in degrees."""

    step: int
    time: float
    turn: float
    fps: float


@dataclass(frozen=True, slots=True)
class Clock:
    """Frames lie on one grid from time 0, so a later start skips frames and changes none."""

    start: float
    fps: float
    frames: int
    turntable: bool

    @property
    def first_step(self) -> int:
        return math.floor(self._offset)

    @property
    def _offset(self) -> float:
        steps = self.start * self.fps
        return round(steps) if abs(steps - round(steps)) < 1e-3 else steps

    def instant(self, frame: int) -> Instant:
        """Frames before the first have negative numbers."""
        turn = 360 * frame / self.frames if self.turntable else 0.0
        return Instant(self.first_step + frame, (self._offset + frame) / self.fps, turn, self.fps)


@dataclass(frozen=True, slots=True)
class Track:
    """Numbers at rising times. Outside those, they hold or else loop."""

    times: Numbers
    values: tuple[Numbers, ...]
    ease: schema.Ease
    loop: bool

    def at(self, time: float) -> Numbers:
        if self.loop and self.times[-1] > 0:
            time %= self.times[-1]
        after = bisect_right(self.times, time)
        if after in (0, len(self.times)) or self.ease == "step":
            return self.values[max(after - 1, 0)]
        share = (time - self.times[after - 1]) / (self.times[after] - self.times[after - 1])
        if self.ease == "smooth":
            share = share * share * (3 - 2 * share)
        pairs = zip(self.values[after - 1], self.values[after], strict=True)
        return tuple(a + (b - a) * share for a, b in pairs)


def has_key_frames(entry: Any) -> bool:
    """Tell key frames from a GLSL struct, whose members cannot begin with a digit."""
    return isinstance(entry, dict) and any(str(name)[:1].isdigit() for name in entry)


def read_track(table: dict[str, Any], key: Key, read: Callable[[Any, Key], Numbers]) -> Track:
    """Read a table such as `{ 0s = 1, 2s = 5, loop = true }`; `read` checks each value."""
    frames = []
    for name, entry in _joined_at_points(table):
        if name in ("ease", "loop"):
            continue
        if not re.fullmatch(schema.KEY_TIME, name):
            raise (key / name).error(f"expected {_HINT}")
        frames.append((float(name[:-1]), read(entry, key / name)))
    if not frames:
        raise key.error("expected key frames, such as { 0s = 1, 2s = 5 }")
    frames.sort()
    for (time, value), (next_time, next_value) in pairwise(frames):
        if time == next_time:
            raise key.error(f"there are two key frames at {time:g}s")
        if len(value) != len(next_value):
            raise key.error("each key frame needs the same count of numbers")
    times, values = zip(*frames, strict=True)
    ease = convert(table.get("ease", "linear"), schema.Ease, key / "ease")
    return Track(times, values, ease, convert(table.get("loop", False), bool, key / "loop"))


def _joined_at_points(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML takes `1.5s = x` as `1 = { 5s = x }`."""
    for name, entry in table.items():
        if str(name).isdigit() and isinstance(entry, dict):
            yield from ((f"{name}.{rest}", part) for rest, part in entry.items())
        else:
            yield str(name), entry


class Moving:
    """A table in which some keys may hold key frames."""

    def __init__(self, table: schema.Table, key: Key) -> None:
        self._table = table
        self.tracks = {
            name: read_track(entry, key / name, _reader(name, _types(type(table))[name]))
            for name in table.__struct_fields__
            if isinstance(entry := getattr(table, name), dict)
            and schema.KeyFrames in alternatives(_types(type(table))[name])
        }

    def at(self, time: float) -> Any:
        """Return the table with plain values."""
        now = {name: track.at(time) for name, track in self.tracks.items()}
        plain = {name: value[0] if len(value) == 1 else value for name, value in now.items()}
        return msgspec.structs.replace(self._table, **plain)


@cache
def _types(table: type[schema.Table]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(table)}


def _reader(name: str, kind: Any) -> Callable[[Any, Key], Numbers]:
    def read(entry: Any, key: Key) -> Numbers:
        if entry is None or isinstance(entry, dict):
            raise key.error("expected a plain value")
        value = convert(entry, kind, key)
        if name in schema.COLOR_KEYS:
            return schema.rgba(value)
        if isinstance(value, float):
            return (value,) * (3 if name == "scale" else 1)
        return tuple(value)

    return read
