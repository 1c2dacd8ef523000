"""Limits on what a short file can ask for, checked before the memory is spent."""

from collections.abc import Callable, Mapping

from rasterpipe.errors import InputError
from rasterpipe.scene.keys import Key

LIMITS = {
    "triangles in built-in shapes": 2**25,
    "texture pixels": 2**28,
    "pixels in passes": 2**27,
    "passes": 256,
    "instances": 2**24,
    "triangles drawn": 2**30,
}


class Totals:
    """Running totals against `limits`, for one scene or one model."""

    def __init__(self, noun: str, limits: Mapping[str, int]) -> None:
        self._noun, self._limits = noun, limits
        self._spent = dict.fromkeys(limits, 0)

    def add(self, amount: int, what: str, error: Callable[[str], InputError] = InputError) -> None:
        self._spent[what] += amount
        total, limit = self._spent[what], self._limits[what]
        if total > limit:
            raise error(f"this makes {total:,} {what}; a {self._noun}'s limit is {limit:,}")


class Budget:
    """A scene's totals, which blame the key that went too far."""

    def __init__(self) -> None:
        self._totals = Totals("scene", LIMITS)

    def spend(self, amount: int, what: str, key: Key) -> None:
        self._totals.add(amount, what, key.error)
