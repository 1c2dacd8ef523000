"""A transcendental function of constants does not depend on the machine's C library."""

import itertools
import math

import numpy as np
import pytest

from rasterpipe.jit.types import F32
from rasterpipe.jit.value import const
from rasterpipe.shader.builtins import exact, transcendental


def operand_lists(name):
    random = np.random.default_rng(3)
    exponents = [*random.uniform(-3, 3, 30), *random.uniform(-149, 127, 30)]
    numbers = [*np.float32(np.exp2(exponents) * random.choice([-1, 1], 60)).tolist(), 1.0, -1.0]
    if name in ("atan2", "pow"):
        return [*itertools.pairwise(numbers), (-2.0, 3.0), (2.0, 0.0), (0.0, -1.0)]
    return [(number,) for number in numbers]


@pytest.mark.parametrize("name", exact._FUNCTIONS)
def test_decimal_functions_agree_with_the_c_library(name):
    checked = 0
    for operands in operand_lists(name):
        try:
            expected = getattr(math, name)(*operands)
        except (ValueError, OverflowError):
            continue
        assert math.isclose(exact.nearest_double(name, *operands), expected, rel_tol=1e-14), (
            operands
        )
        checked += 1
    assert checked >= 10


@pytest.mark.parametrize("error", [-3e-16, 0, 3e-16])
@pytest.mark.parametrize(
    ("name", "operands", "expected"),
    [
        # Each lies exactly between two float32s, and goes to the even one.
        ("pow", (4097.0, 2.0), 4097**2 - 1),
        ("pow", (259.0**2, 1.5), 259**3 + 1),
        ("exp2", (-150.0,), 0),
    ],
)
def test_the_last_bits_of_the_c_library_do_not_matter(monkeypatch, name, operands, expected, error):
    usual = getattr(math, name)
    monkeypatch.setattr(math, name, lambda *numbers: usual(*numbers) * (1 + error))
    folded = transcendental._evaluate(name, None, *(const(number, F32) for number in operands))
    assert folded.constant == expected
