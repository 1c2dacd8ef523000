"""The transcendental functions, against double precision. `test_builtins` has llvmpipe's bits."""

import math

import numpy as np
import pytest

from rasterpipe.jit import maths
from rasterpipe.jit.flow import span
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import F32, I32, PTR

INF, NAN = math.inf, math.nan


@kernel(PTR, PTR, I32)
def _in_place(name, x, y, size):
    operands = [x, y] if name in ("pow", "atan2") else [x]
    for at in span(0, size, 32):
        store(x + at, getattr(maths, name)(*[load(each + at, F32, 8) for each in operands]))


def run(name, x, y=0):
    count = np.size(x)
    x, y = (np.resize(np.asarray(each, "f4"), count + 8) for each in (x, y))
    _in_place.function(name)(x.ctypes.data, y.ctypes.data, 4 * count)
    return x[:count]


@pytest.mark.parametrize(
    ("name", "exact", "low", "high", "absolute", "relative"),
    [
        ("sin", np.sin, -1e4, 1e4, 1e-7, 0),
        ("cos", np.cos, -1e4, 1e4, 1e-7, 0),
        ("tan", np.tan, -1.5, 1.5, 0, 3e-7),
        ("asin", np.arcsin, -1, 1, 6e-5, 0),
        ("acos", np.arccos, -1, 1, 7e-5, 0),
        ("atan", np.arctan, -30, 30, 4e-6, 0),
        ("exp2", np.exp2, -126, 127.9, 0, 3e-7),
        ("exp", np.exp, -10, 10, 0, 1e-6),
        ("log2", np.log2, 0.25, 4, 4e-7, 0),
        ("log", np.log, 4, 1e30, 0, 2e-7),
        ("sinh", np.sinh, -5, 5, 3e-7, 1e-6),
        ("cosh", np.cosh, -5, 5, 0, 1e-6),
        ("tanh", np.tanh, -100, 100, 3e-7, 0),
        ("asinh", np.arcsinh, -100, 100, 1e-6, 0),
        ("acosh", np.arccosh, 1.01, 100, 1e-6, 0),
        ("atanh", np.arctanh, -0.99, 0.99, 1e-6, 0),
    ],
)
def test_accuracy(name, exact, low, high, absolute, relative):
    x = np.linspace(low, high, 100_001, dtype="f4")
    np.testing.assert_allclose(run(name, x), exact(x.astype("f8")), relative, absolute)


def test_accuracy_with_two_operands():
    x, y = np.random.default_rng(0).uniform(-4, 4, (2, 100_000)).astype("f4")
    np.testing.assert_allclose(run("atan2", y, x), np.arctan2(y, x, dtype="f8"), 0, 4e-6)
    np.testing.assert_allclose(run("pow", abs(x), y), np.power(abs(x), y, dtype="f8"), 4e-6)


@pytest.mark.parametrize(
    ("name", "x", "y", "expected"),
    [
        ("sin", [0, INF, -INF, NAN], 0, [0, NAN, NAN, NAN]),
        ("cos", [0, INF, NAN], 0, [1, NAN, NAN]),
        ("exp2", [0, 10, 128, INF, -127, -INF, NAN], 0, [1, 1024, INF, INF, 0, 0, NAN]),
        ("log2", [1, 8, 0, -0.0, 1e-40, -1, INF, NAN], 0, [0, 3, -INF, -INF, -INF, NAN, INF, NAN]),
        ("pow", [0, 0, -2, NAN, INF, 4], [0, -1, 2, 1, 0.5, 0.5], [0, 0, NAN, NAN, INF, 2]),
        ("acos", [1, 0, 1.5], 0, [0, math.pi / 2, NAN]),
        ("atan2", [0, 0], [1, -1], [0, math.pi]),
    ],
)
def test_special_operands(name, x, y, expected):
    np.testing.assert_array_equal(run(name, x, y), np.array(expected, "f4"))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_sinusoid_is_bounded_for_any_finite_operand(name):
    assert (abs(run(name, np.geomspace(1, 3e38, 10_000))) <= 1).all()
