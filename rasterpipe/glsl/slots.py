"""Handing out numbered locations."""

from __future__ import annotations

from rasterpipe.glsl.diagnostics import LinkError


class Slots:
    def __init__(self, kind: str, count: int) -> None:
        self.kind = kind
        self.taken = bytearray(count)

    def claim(self, name: str, first: int, count: int, may_alias: bool = False) -> int:
        """Reserve locations that the shader or the application chose."""
        if not 0 <= first <= len(self.taken) - count:
            raise LinkError(f"'{name}' goes past the last {self.kind}, {len(self.taken) - 1}")
        if not may_alias and any(self.taken[first : first + count]):
            raise LinkError(f"'{name}' at {self.kind} {first} overlaps another variable")
        self.taken[first : first + count] = b"\1" * count
        return first

    def take(self, name: str, count: int) -> int:
        """Reserve the first `count` free locations in a row."""
        first = self.taken.find(bytes(count))
        if first < 0:
            raise LinkError(f"no {self.kind} is left for '{name}'; there are {len(self.taken)}")
        return self.claim(name, first, count)
