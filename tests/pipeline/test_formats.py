"""The format table's decoders and encoders, as kernels and as constants."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rasterpipe.jit.flow import span
from rasterpipe.jit.kernel import kernel
from rasterpipe.jit.memory import load, store
from rasterpipe.jit.types import I32, PTR, U32
from rasterpipe.jit.value import broadcast, const
from rasterpipe.pipeline.formats import (
    BASE_TYPES,
    FORMATS,
    channel_bits,
    decode,
    encode,
    pack_texel,
    packed,
)

LANES = 4
DTYPES = {"float": "f4", "int": "i4", "uint": "u4"}


@kernel(PTR, PTR, I32)
def code_rows(key, source, destination, count):
    """Rows of `count` lanes: four components to words, or words to four components."""
    format, nearest = key
    for x in span(0, count, LANES):
        places = [x * 4 + count * (4 * row) for row in range(4)]
        if nearest is None:
            results = decode(format, [load(source + at, U32, LANES) for at in places])
        else:
            rgba = [load(source + at, BASE_TYPES[format.base], LANES) for at in places]
            results = encode(format, rgba, nearest)
        for at, result in zip(places, results, strict=False):
            store(destination + at, broadcast(result, LANES))


def run(format, nearest, rows, dtype):
    count = len(rows[0])
    source = np.zeros((4, count + -count % LANES), np.asarray(rows).dtype)
    source[: len(rows), :count] = rows
    result = np.zeros(source.shape, dtype)
    code_rows.function((format, nearest))(source.ctypes.data, result.ctypes.data, source.shape[1])
    return result[:, :count]


def decoded(format, *words):
    return run(format, None, np.array(words, "u4"), DTYPES[format.base])


def encoded(format, *rgba, nearest=False):
    return run(format, nearest, np.array(rgba, DTYPES[format.base]), "u4")[: format.words]


def awkward_floats():
    noise = np.random.default_rng(1).integers(0, 2**32, 2000, dtype="u4").view("f4")
    edges = [0, -0.0, 1, -1, 0.5, 65504, 65519, 65520, 1e9, 2**-14, 2**-24, 2**-25, np.inf, -np.inf]
    near = np.random.default_rng(2).normal(size=2000) * 10.0 ** np.linspace(-9, 5, 2000)
    return np.concatenate([noise[np.isfinite(noise)], np.array([*edges, *near], "f4")])


def test_every_stored_format_is_a_power_of_two_whose_channels_do_not_overlap():
    for format in FORMATS.values():
        assert format.size in (1, 2, 4, 8, 16)
        taken = sum(mask.bit_count() for mask in channel_bits(format, "rgbads"))
        assert taken == sum(channel.bits for channel in format.channels) <= 8 * format.size


@pytest.mark.parametrize("bits", [1, 2, 3, 4, 5, 6, 8, 10, 16])
def test_every_unorm_value_survives_a_round_trip(bits):
    format, numbers = packed("unorm", [bits]), np.arange(2**bits)
    red = decoded(format, numbers)[0]
    assert (red[0], red[-1]) == (0, 1)
    np.testing.assert_allclose(red, numbers / (2**bits - 1), rtol=2e-7)
    np.testing.assert_array_equal(encoded(format, red)[0], numbers)


@pytest.mark.parametrize("bits", [2, 8, 10, 16, 32])
def test_snorm_reaches_both_ends_and_has_two_codes_for_minus_one(bits):
    format, top = packed("snorm", [bits]), 2 ** (bits - 1) - 1
    codes = [0, top, top + 1, top + 2]
    assert decoded(format, codes)[0].tolist() == [0, 1, -1, -1]
    assert encoded(format, [np.nan, 7, -1, -np.inf])[0].tolist() == [0, top, top + 2, top + 2]


def test_unorm8_rounds_to_even_and_clamps():
    values = [0.5, 0.3, np.nan, np.inf, -np.inf, 2.0]
    assert encoded(FORMATS["r8"], values)[0].tolist() == [128, 76, 0, 255, 0, 255]


def test_every_half_decodes_as_numpy_has_it():
    numbers = np.arange(2**16)
    expected = numbers.astype("u2").view("f2").astype("f4")
    np.testing.assert_array_equal(decoded(FORMATS["r16f"], numbers)[0], expected)


def test_halves_round_to_nearest_or_toward_zero():
    values = awkward_floats()
    with np.errstate(over="ignore"):
        nearest = values.astype("f2")
    toward_zero = np.where(abs(nearest) > abs(values), np.nextafter(nearest, np.half(0)), nearest)
    half = FORMATS["r16f"]
    np.testing.assert_array_equal(encoded(half, values, nearest=True)[0], nearest.view("u2"))
    np.testing.assert_array_equal(encoded(half, values)[0], toward_zero.view("u2"))


def test_nan_is_stored_in_one_form():
    nans = np.array([0x7FC00001, 0xFFC00000, 0x7F800001], "u4").view("f4")
    assert set(encoded(FORMATS["r32f"], nans)[0]) == {0x7FC00000}
    assert set(encoded(FORMATS["r16f"], nans)[0]) == {0x7E00}


def test_an_eleven_bit_float_is_the_top_of_a_positive_half():
    values = awkward_floats()
    halves = encoded(FORMATS["r16f"], values)[0]
    expected = np.where(halves >> 15, 0, halves >> 4)
    np.testing.assert_array_equal(encoded(FORMATS["rg11b10f"], values)[0], expected)


def test_shared_exponents_keep_nine_bits_of_the_largest_channel():
    rgb = np.random.default_rng(3).random((3, 999)) * 2.0 ** np.linspace(-14, 15, 999)
    back = decoded(FORMATS["rgb9e5"], *encoded(FORMATS["rgb9e5"], *rgb))[:3]
    assert (abs(back - rgb) <= np.maximum(rgb.max(axis=0) / 511, 2**-25)).all()


def test_srgb_is_close_to_the_true_curve_and_survives_a_round_trip():
    numbers = np.arange(256)
    linear, u = decoded(FORMATS["srgb8"], numbers)[0], numbers / 255
    true = np.where(u <= 0.04045, u / 12.92, ((u + 0.055) / 1.055) ** 2.4)
    assert abs(linear - true).max() < 1.3e-3
    np.testing.assert_array_equal(encoded(FORMATS["srgb8"], linear)[0], numbers)


def test_integers_clamp_to_their_range():
    assert encoded(FORMATS["r8i"], [-200, -1, 200])[0].tolist() == [128, 255, 127]
    assert encoded(FORMATS["r16ui"], [5, 70000, 2**32 - 1])[0].tolist() == [5, 65535, 65535]


FOLDED = ["rgba8", "srgba8", "rg16f", "rg11b10f", "rgb9e5", "rg16_snorm", "rgb565", "d24s8"]


@given(st.sampled_from(FOLDED), st.lists(st.floats(width=32), min_size=4, max_size=4))
def test_constants_fold_to_what_the_kernel_computes(name, rgba):
    """Folding also takes the route of CPUs that have no instructions for halves."""
    format = FORMATS[name]
    words = encoded(format, *[[value] for value in rgba], nearest=name == "rg11b10f")
    assert pack_texel(format, rgba) == words[:, 0].tolist()
    folded = decode(format, [const(word, U32) for word in pack_texel(format, rgba)])
    np.testing.assert_array_equal(
        [value.constant for value in folded], decoded(format, *words)[:, 0]
    )
