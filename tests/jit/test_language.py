"""The vector language: generated code, folded constants and NumPy must agree."""

import operator

import numpy as np
import pytest

from rasterpipe.jit import value as v
from rasterpipe.jit.flow import Var, block, loop, set_bits, span, when
from rasterpipe.jit.host import host_target
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.lanes import any_lane, lane_index, to_bits
from rasterpipe.jit.memory import as_rows, gather, load, load_rows, store
from rasterpipe.jit.types import F32, I32, PTR, U32

DTYPES = {F32: "f4", I32: "i4", U32: "u4"}
AWKWARD = {
    F32: [0.0, -0.0, 1.0, -1.5, 2.5, 0.1, 1e-40, 3e38, -3e9, 5e9, np.inf, -np.inf, np.nan, 4.0],
    I32: [0, 1, -1, 2, -7, 31, 32, 33, 2**31 - 1, -(2**31), 123456789],
    U32: [0, 1, 2, 7, 31, 32, 2**31, 2**32 - 1, 3000000001],
}
INTEGER = {
    "add": operator.add,
    "mul": operator.mul,
    "div": operator.floordiv,
    "mod": operator.mod,
    "shl": operator.lshift,
    "shr": operator.rshift,
    "less": lambda a, b: (a < b).to(a.type),
    "min": v.minimum,
    "bits": lambda a, b: v.bit_length(a) + v.trailing_zeros(b) * 64 + v.count_ones(a) * 4096,
    "to float": lambda a, b: a.to(F32).view(a.type),
}
FLOAT = {
    "sub": operator.sub,
    "div": operator.truediv,
    "fma": lambda a, b: v.fma(a, b, -(a * b)),
    "max": v.maximum,
    "not equal": lambda a, b: (a != b).to(F32),
    "sqrt": lambda a, b: v.sqrt(a),
    "round": lambda a, b: v.round_even(a) + v.floor(b),
    "saturate": lambda a, b: (v.saturate(a) >> 8).to(F32) + (v.saturate(b, U32) >> 8).to(F32),
}
CASES = [(type, *item) for type in (I32, U32) for item in INTEGER.items()]
CASES += [(F32, *item) for item in FLOAT.items()]


def run(body, *arrays):
    kernel(*[PTR] * len(arrays))(lambda_named(body)).function()(*(a.ctypes.data for a in arrays))


def lambda_named(body):
    def generated(key, *parameters):
        body(*parameters)

    return generated


def same(a, b):
    return np.array_equal(a, b, equal_nan=True) and (np.signbit(a) == np.signbit(b))[a == a].all()


@pytest.mark.parametrize(("type", "name", "function"), CASES, ids=lambda x: str(x)[:10])
def test_folding_gives_what_the_code_computes(type, name, function):
    pairs = np.array([(a, b) for a in AWKWARD[type] for b in AWKWARD[type]], DTYPES[type])
    folded = [function(*(v.const(x.item(), type) for x in pair)).constant for pair in pairs]
    left, right = (np.resize(column, 256) for column in pairs.T)

    def body(a, b, wide, narrow):
        for lanes, out in ((32, wide), (1, narrow)):
            for i in span(0, 1024, 4 * lanes):
                store(out + i, function(load(a + i, type, lanes), load(b + i, type, lanes)))

    results = np.zeros((2, 256), DTYPES[type])
    run(body, left, right, *results)
    for result in results:
        assert same(result[: len(pairs)], np.array(folded, DTYPES[type]))


def test_undefined_integer_cases_have_values():
    def of(number, type=I32):
        return v.const(number, type)

    assert (of(7) // 0).constant == 0
    assert (of(7, U32) // 0).constant == 2**32 - 1
    assert (of(-(2**31)) // -1).constant == -(2**31)
    assert (of(-7) // 2).constant == -3
    assert (of(1) << 33).constant == 2
    assert [v.saturate(of(x, F32)).constant for x in (np.nan, 1e20, -1e20)] == [
        0,
        2**31 - 1,
        -(2**31),
    ]


def test_a_folded_fma_rounds_once():
    # The sum lies just above a float32 tie, by less than a float64 can hold.
    a, b = 1 + 2.0**-12, 1 + 2.0**-12
    assert v.fma(v.const(a, F32), b, 2.0**-80).constant == 1 + 2.0**-11 + 2.0**-23


def test_a_scalar_variable_gains_lanes_inside_its_loop():
    def collatz(numbers):
        n, steps, going = Var(load(numbers, I32, 16)), Var(0), Var(True)
        with loop() as each:
            going.value &= n.value != 1
            each.exit_if(~any_lane(going.value))
            steps.value += going.value.to(I32)
            n.value = v.select(n.value & 1 == 0, n.value >> 1, 3 * n.value + 1)
        store(numbers, steps.value)

    numbers = np.arange(1, 17, dtype="i4")
    run(collatz, numbers)
    assert numbers.tolist() == [0, 1, 7, 2, 5, 8, 16, 3, 19, 6, 14, 9, 9, 17, 17, 4]


def test_an_exit_from_an_inner_loop_keeps_later_assignments_of_earlier_rounds():
    def body(out):
        total = Var(0)
        with block() as search:
            for i in span(0, 10):
                for bit in set_bits(i):
                    search.exit_if(i == load(out, I32))
                    with when(bit == 0) as lowest:
                        total.value += 1
                        lowest.otherwise()
                        total.value += 100
        store(out, total.value)

    for stop, expected in ((4, 202), (99, 1005)):
        out = np.array([stop], "i4")
        run(body, out)
        assert out[0] == expected


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_rows_gathers_and_bits(lanes):
    def body(source, rows, picked):
        columns = load_rows([source + 16 * lane for lane in range(lanes)], I32)
        for lane, row in enumerate(as_rows([c + k for k, c in enumerate(columns)])):
            store(rows + 16 * lane, row)
        odd = to_bits(lane_index(lanes) & 1 != 0) >> lane_index(lanes) & 1 != 0
        store(picked, v.select(odd, gather(source, lane_index(lanes) * 12, I32), -1))

    source = np.arange(4 * lanes, dtype="i4")
    rows, picked = np.zeros((lanes, 4), "i4"), np.zeros(lanes, "i4")
    run(body, source, rows, picked)
    assert (rows == source.reshape(-1, 4) + np.arange(4)).all()
    assert picked.tolist() == [3 * lane if lane & 1 else -1 for lane in range(lanes)]


def test_unused_work_is_dropped_and_invariant_work_leaves_its_loop():
    @kernel(PTR, F32)
    def generated(key, out, x):
        for i in span(0, 100):
            v.floor(load(out + 400, F32))
            store(out + i * 4, v.sqrt(x))
            store(out + i * 4 + 800, v.sqrt(x))

    text = generated.source(None, host_target()).text
    assert "floor" not in text
    assert text.count("call float @llvm.sqrt") == 1
    assert text.index("call float @llvm.sqrt") < text.index("phi")


def test_misuse_is_named():
    def leaks(out):
        with when(load(out, I32) > 0):
            inner = load(out + 4, I32)
        store(out, inner)

    with pytest.raises(ValueError, match="after its branch or loop"):
        run(leaks, np.zeros(2, "i4"))
    with pytest.raises(TypeError, match="not known yet"):
        bool(v.const(1, I32) > 0)
    with pytest.raises(TypeError, match="mix i32 with f32"):
        v.const(1, I32) + v.const(1, F32)
