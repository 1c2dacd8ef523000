"""Which files the text of a shader was put together from, for reports that come from the driver."""

from collections.abc import Sequence
from typing import Any, Protocol
from weakref import WeakValueDictionary


class Assembled(Protocol):
    @property
    def lines(self) -> Sequence[Any]:
        """For each line of the text: its file's `name`, its `number` there, and `is_added`."""


# By the text that the driver is given, without the white space at its ends.
ORIGINS: WeakValueDictionary[str, Assembled] = WeakValueDictionary()
