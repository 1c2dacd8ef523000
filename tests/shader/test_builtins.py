"""Every built-in function: llvmpipe's bits, the same bits when folded, and its signatures."""

import re

import numpy as np
import pytest

from rasterpipe.shader import builtins
from rasterpipe.shader.builtins import table, textures
from rasterpipe.shader.types import FLOAT
from tests.shader.builtin_calls import (
    as_constants,
    as_glsl,
    as_kernel,
    flat_bases,
    inputs_of,
    outputs_of,
)

COUNT = 512
AWKWARD = [0, -0.0, 1, -1, 0.5, -2.5, 2, 3, 1e6, -1e6, np.inf, -np.inf, np.nan]
ROUNDED_WHEN_FOLDED = {
    name: getattr(np, re.sub("^a", "arc", name).replace("pow", "power"))
    for name in table.names()
    if re.fullmatch("a?(sin|cos|tan)h?|(exp|log)2?|pow", name)
}
NAMES = [name for name in table.names() if not name.startswith(("dFd", "fwidth"))]


def widest_overloads(name):
    """One for each mix of base types, and for each size of square matrix."""
    chosen = {}
    for overload in builtins.overloads(name):
        first = overload.parameters[0]
        size = first.size if name in ("determinant", "inverse") else 0
        chosen[size, *[parameter.base for parameter in overload.parameters]] = overload
    return chosen.values()


def operands(name, overload):
    """The first half of the floats are ordinary, and the rest awkward."""
    random, rows = np.random.default_rng(0), []
    for base in flat_bases(inputs_of(overload)):
        if base == "float":
            ordinary = random.normal(size=COUNT // 2) * random.choice([0.3, 1, 10], COUNT // 2)
            # llvmpipe keeps a NaN's payload in a half.
            awkward = random.choice(AWKWARD[: -1 if name == "packHalf2x16" else None], COUNT // 2)
            rows.append(np.r_[ordinary, awkward].astype("f4").view("u4"))
        else:
            rows.append(random.integers(0, 2 if base == "bool" else 2**32, COUNT, "u4"))
    words = np.array(rows)
    if name in ("bitfieldExtract", "bitfieldInsert"):
        words[-2] %= 32
        words[-1] %= 33 - words[-2]
    if name == "ldexp":
        words[4:] = words[4:] % 100 - 50
    return words


def assert_same(overload, a, b):
    for base, first, second in zip(flat_bases(outputs_of(overload)), a, b, strict=True):
        dtype = "f4" if base == "float" else "u4"
        np.testing.assert_array_equal(first.view(dtype), second.view(dtype), str(overload))


@pytest.mark.parametrize("name", NAMES)
def test_the_result_is_llvmpipes_whether_computed_or_folded(reference, name):
    for overload in widest_overloads(name):
        words = operands(name, overload)
        computed = as_kernel(name, overload, words)
        if name not in ROUNDED_WHEN_FOLDED:
            assert_same(overload, computed[:, ::16], as_constants(name, overload, words[:, ::16]))
        if not name.startswith("noise"):
            assert_same(overload, computed, reference(as_glsl, name, overload, words))


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_a_sinusoid_has_llvmpipes_bits_for_the_operands_of_a_hash(reference, name):
    overload = builtins.overloads(name)[0]
    words = np.geomspace(1e-3, 1e7, 8192, dtype="f4").view("u4")[None]
    assert_same(
        overload, as_kernel(name, overload, words), reference(as_glsl, name, overload, words)
    )


@pytest.mark.parametrize(("name", "exact"), ROUNDED_WHEN_FOLDED.items())
def test_a_transcendental_constant_is_the_nearest_float(name, exact):
    overload = builtins.overloads(name)[0]
    x = np.array([[-3.5, -1, -0.3, 0.9, 1, 7.25, 200]] * len(overload.parameters), "f4")
    with np.errstate(all="ignore"):
        expected = exact(*x.astype("f8")).astype("f4")
    np.testing.assert_array_equal(
        as_constants(name, overload, x.view("u4"))[0].view("f4"), expected
    )


def test_every_nan_shows_the_same_bits():
    overload = builtins.overloads("floatBitsToUint")[0]
    nans = np.resize(np.array([0x7FC00000, 0xFFC00000, 0xFFFFFFFF, 0x7F800001], "u4"), (1, 16))
    assert (as_kernel("floatBitsToUint", overload, nans) == 0x7FC00000).all()


def signatures(name):
    return [
        f"{overload.result} ({', '.join(map(str, overload.parameters))})"
        for overload in builtins.overloads(name)
    ]


def test_generic_signatures_expand_without_repeats():
    assert signatures("step")[::3] == [
        "float (float, float)",
        "vec4 (vec4, vec4)",
        "vec4 (float, vec4)",
    ]
    assert "mat3x2 (vec2, vec3)" in signatures("outerProduct")
    assert builtins.overloads("modf")[0].outputs == 1
    assert builtins.overloads("matmul") == builtins.overloads("nonesuch") == ()


def test_texture_functions_take_the_samplers_that_the_specification_lists():
    assert all(builtins.overloads(name) for name in textures.FORMS)
    assert "float (sampler2DArrayShadow, vec4)" in signatures("texture")
    assert "float (sampler2DArrayShadow, vec4, float)" not in signatures("texture")
    assert "uvec4 (usampler1D, vec4, float, int)" in signatures("textureProjLodOffset")
    assert not any(
        "Cube" in text for text in signatures("textureOffset") + signatures("texelFetch")
    )
    assert not any("Rect" in text for text in signatures("textureLod"))
    plain, biased = builtins.overloads("texture2D")
    assert (plain.fragment_only, biased.fragment_only, biased.parameters[-1]) == (
        False,
        True,
        FLOAT,
    )
