"""What holds for every routine: it stays in bounds, keeps quads apart, and suits every CPU."""

import random

import numpy as np
import pytest

from rasterpipe.device.storage import Image
from rasterpipe.device.texture import SampledTexture, SamplerState
from rasterpipe.jit.host import Target, host_target
from rasterpipe.pipeline.formats import FORMATS
from rasterpipe.pipeline.sampler.key import sampler_key
from rasterpipe.pipeline.sampler.routine import sample_texture
from rasterpipe.shader.lookups import ROWS, Lookup
from rasterpipe.shader.types import Sampler
from tests.sampler.calls import LANES, look_up
from tools.drivers import DriverProcess

SEEDS = range(60)
WRAPS = ("repeat", "clamp_to_edge", "mirrored_repeat", "mirror_clamp_to_edge")
WILD = np.array([np.nan, -np.nan, np.inf, -np.inf, 3e38, -3e38, 2**31, -(2**31), 1e-45, 0, 1], "f4")


def random_lookup(seed, fill):
    """Return a texture, whose texels are bytes from `fill(shape)`, and a lookup in it."""
    choice = random.Random(seed).choice
    dimension = choice(["1D", "2D", "2D", "3D", "Cube"])
    sampler = Sampler(dimension, arrayed=dimension != "3D" and choice([False, True]))
    format = FORMATS[choice(["r8", "rg8", "rgba8", "rgba8", "srgba8", "rgba16f", "rgba32f", "d24"])]
    side = choice([1, 5, 16])
    layers = 12 if dimension == "Cube" else 3
    levels = []
    for size in (side >> level for level in range(side.bit_length())):
        levels.append(Image(format, size, 1 if dimension == "1D" else size, layers))
        texels = levels[-1].texels(levels[-1].storage.array)
        texels[:] = fill(texels.shape)
    filters = [choice(["nearest", "linear", "linear"]) for _ in range(3)]
    wraps = tuple(choice(WRAPS[: choice([2, 4])]) for _ in range(3))
    state = SamplerState(*filters, wraps, anisotropy=choice([1, 1, 16]), seamless=True)
    offsets = choice([0, 1]) * (dimension != "Cube")
    lookup = Lookup(
        sampler, "sample", choice(["implicit", "bias", "explicit", "gradient"]), offsets
    )
    if dimension in ("2D", "Cube") and choice([0, 0, 0, 1]):
        lookup = Lookup(sampler, "gather", offsets=offsets)
    return SampledTexture(levels, state), lookup


def ordinary_rows(seed):
    rows = np.random.default_rng(seed).uniform(-1, 2, (ROWS, LANES)).astype("f4")
    rows[:3] = rows[:3, ::4].repeat(4, 1) + rows[:3] * 0.05
    rows[6:9] = np.rint(rows[6:9] * 3).astype("i4").view("f4")
    return rows


def wild_rows(seed):
    data = np.random.default_rng(seed)
    bits = data.integers(0, 2**32, (ROWS, LANES), "u4").view("f4")
    return np.where(data.random(bits.shape) < 0.5, bits, data.choice(WILD, bits.shape))


def noise(seed):
    return lambda shape: np.random.default_rng(seed).integers(0, 60, shape)


def bits_of(texture, lookup, rows):
    return look_up(texture, lookup, dict(enumerate(rows.view("i4"))), "u4")


@pytest.mark.parametrize("seed", SEEDS)
def test_any_operands_read_only_texels(seed):
    """Every texel is the same and the padding is not, so a stray read would show."""
    texture, lookup = random_lookup(seed, lambda shape: 0x3B)
    expected = look_up(texture, lookup, {0: 0.5})
    for attempt in range(20):
        np.testing.assert_allclose(
            bits_of(texture, lookup, wild_rows(attempt)).view("f4"), expected, 1e-5
        )


@pytest.mark.parametrize("seed", SEEDS)
def test_a_quad_does_not_depend_on_its_neighbours(seed):
    texture, lookup = random_lookup(seed, noise(seed))
    rows, kept = ordinary_rows(seed), np.arange(LANES) // 4 % 3 == 0
    expected = bits_of(texture, lookup, rows)[:, kept]
    for others in (wild_rows(seed), ordinary_rows(seed + 1), np.zeros_like(rows)):
        assert (bits_of(texture, lookup, np.where(kept, rows, others))[:, kept] == expected).all()


def all_results():
    cases = [(*random_lookup(seed, noise(seed)), seed) for seed in SEEDS]
    return [
        bits_of(*case, rows(seed)) for *case, seed in cases for rows in (ordinary_rows, wild_rows)
    ]


@pytest.mark.parametrize("bits", [128, 256])
def test_narrower_vectors_give_the_same_bits(monkeypatch, bits):
    if bits < host_target().bits:
        monkeypatch.setenv("RASTERPIPE_VECTOR_BITS", str(bits))
        with DriverProcess("rasterpipe") as narrow:
            np.testing.assert_array_equal(narrow.call(all_results), all_results())
    else:
        pytest.skip("this CPU has no wider vectors to compare them with")


@pytest.mark.parametrize(
    ("target", "instruction"),
    [
        (Target("x86_64-linux-gnu", "x86-64", "", 128), "pmul"),
        (
            Target("x86_64-linux-gnu", "znver4", "+avx,+f16c,+ssse3,+avx512f", 512),
            "vpmulhrsw\t%zmm",
        ),
        (Target("aarch64-linux-gnu", "generic", "+neon", 128), "sqrdmulh"),
    ],
    ids=["sse2", "avx512", "neon"],
)
def test_trilinear_filtering_compiles_for_other_cpus(target, instruction):
    state = SamplerState("linear", "linear", "linear")
    key = sampler_key(Lookup(Sampler("2D"), level="implicit"), FORMATS["rgba8"], "rgba", state, 2)
    assert instruction in sample_texture.assembly(key, target)


def test_sizes_and_numbers_compile_nothing():
    lookup = Lookup(Sampler("2D"), level="implicit")
    routines = {
        SampledTexture(
            [Image(FORMATS["rgba8"], side >> level, side >> level) for level in range(3)],
            SamplerState(
                "linear", "linear", "linear", lod_bias=side, max_lod=side, anisotropy=side
            ),
        ).routine(lookup)
        for side in (4, 7, 16)
    }
    assert len(routines) == 1
