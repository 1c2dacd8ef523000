"""The sine and cosine without libm, whose last bit depends on the CPU."""

from typing import Any

_TAYLOR_TERMS = 9  # Enough for double precision within an eighth of a turn.


def series(x: Any) -> tuple[Any, Any]:
    """Return the sine and cosine of radians, a number or an array, within a quarter turn."""
    sine = cosine = 1.0
    for n in range(2 * _TAYLOR_TERMS, 0, -2):
        sine = 1 - sine * x * x / (n * (n + 1))
        cosine = 1 - cosine * x * x / (n * (n - 1))
    return sine * x, cosine
