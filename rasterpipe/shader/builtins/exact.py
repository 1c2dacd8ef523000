"""Transcendental functions in decimal arithmetic, which is slow but the same on every machine.

They take finite operands whose result is real, and are named as in `math`.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from decimal import Context, Decimal, localcontext

# A float32 lies between 1e-45 and 4e38, so this leaves more than a double after any cancellation.
_DIGITS = 100
_NEGLIGIBLE = Decimal(f"1e-{_DIGITS}")


def _atan(x: Decimal) -> Decimal:
    for _ in range(4):  # Each halves the angle.
        x /= 1 + (1 + x * x).sqrt()
    return 16 * sum((x * (-x * x) ** n / (2 * n + 1) for n in range(1, _DIGITS // 2)), x)


def _pi() -> Decimal:
    return 4 * _atan(Decimal(1))


def _atan2(y: Decimal, x: Decimal) -> Decimal:
    if x > 0:
        return _atan(y / x)
    return _pi().copy_sign(y) + _atan(y / x) if x else (_pi() / 2).copy_sign(y)


def _sin(x: Decimal) -> Decimal:
    term = total = x = x.remainder_near(2 * _pi())
    for n in itertools.count(2, 2):
        if abs(term) <= _NEGLIGIBLE:
            break
        term *= -x * x / (n * (n + 1))
        total += term
    return total


def _cos(x: Decimal) -> Decimal:
    return _sin(x + _pi() / 2)


_FUNCTIONS: dict[str, Callable[..., Decimal]] = {
    "sin": _sin,
    "cos": _cos,
    "tan": lambda x: _sin(x) / _cos(x),
    "asin": lambda x: _atan2(x, (1 - x * x).sqrt()),
    "acos": lambda x: _atan2((1 - x * x).sqrt(), x),
    "atan": _atan,
    "atan2": _atan2,
    "exp": Decimal.exp,
    "exp2": lambda x: 2**x,
    "pow": lambda x, y: x**y,
    "log": Decimal.ln,
    "log2": lambda x: x.ln() / Decimal(2).ln(),
    "sinh": lambda x: (x.exp() - (-x).exp()) / 2,
    "cosh": lambda x: (x.exp() + (-x).exp()) / 2,
    "tanh": lambda x: 1 - 2 / ((2 * x).exp() + 1),
    "asinh": lambda x: (abs(x) + (x * x + 1).sqrt()).ln().copy_sign(x),
    "acosh": lambda x: (x + (x * x - 1).sqrt()).ln(),
    "atanh": lambda x: ((1 + x) / (1 - x)).ln() / 2,
}


def nearest_double(name: str, *operands: float) -> float:
    with localcontext(Context(_DIGITS, "ROUND_HALF_EVEN", -999_999, 999_999, traps=[])):
        return float(_FUNCTIONS[name](*map(Decimal, operands)))
