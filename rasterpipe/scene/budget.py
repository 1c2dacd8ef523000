"""Limits on what a short scene file can ask for, checked before the memory is spent."""

from rasterpipe.scene.keys import Key

LIMITS = {
    "triangles in built-in shapes": 2**25,
    "texture pixels": 2**28,
    "pixels in passes": 2**27,
    "passes": 256,
    "instances": 2**24,
    "triangles drawn": 2**30,
}


class Budget:
    """Running totals for one scene."""

    def __init__(self) -> None:
        self._spent = dict.fromkeys(LIMITS, 0)

    def spend(self, amount: int, what: str, key: Key) -> None:
        self._spent[what] += amount
        if self._spent[what] > LIMITS[what]:
            total, limit = self._spent[what], LIMITS[what]
            raise key.error(f"this makes {total:,} {what}; a scene's limit is {limit:,}")
