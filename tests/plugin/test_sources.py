"""Each kind of picture that the fixture takes gives the right bytes."""

import numpy as np
import pytest
from PIL import Image

import rasterpipe
from rasterpipe import InputError
from rasterpipe.pytest_plugin.sources import mask_of, pixels_of

RGBA = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)
GREY = RGBA[..., 0]
FULL = np.full_like(GREY, 255)


def taken(source, **options):
    return pixels_of(source, options)


@pytest.mark.parametrize(
    "convert",
    [
        lambda levels: levels,
        lambda levels: levels / 255,
        lambda levels: (levels / 255).astype(np.float16),
        lambda levels: levels.astype(np.int64),
        lambda levels: (levels.astype(np.uint16) * 257).astype(">u2"),
        np.asfortranarray,
        Image.fromarray,
    ],
)
def test_arrays_and_images(convert):
    assert np.array_equal(taken(convert(RGBA)), RGBA)
    assert np.array_equal(taken(convert(RGBA[..., :3])), np.dstack([RGBA[..., :3], FULL]))
    assert np.array_equal(taken(convert(RGBA[..., :2])), RGBA[..., [0, 0, 0, 1]])
    assert np.array_equal(taken(convert(GREY)), np.dstack([GREY] * 3 + [FULL]))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (RGBA.astype(np.float32), "values run from"),
        (RGBA.astype(int) - 9, "values run from"),
        (np.full((2, 2), np.inf), "values run from"),
        (np.full((2, 2), np.nan), "4 of the picture's values are NaN"),
        (np.zeros((3, 8, 8)), r"not \(3, 8, 8\)"),
        (GREY.astype(np.uint16), "would be black"),
        (np.zeros((0, 8)), "empty"),
        (np.zeros((2, 2), complex), "real numbers"),
        (b"pixels", "cannot take a picture from a bytes"),
        ("nowhere.png", "no such file"),
    ],
)
def test_what_a_golden_cannot_hold_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        taken(source)


def test_paths(tmp_path):
    Image.fromarray(RGBA).save(tmp_path / "a.PNG")
    assert np.array_equal(taken(str(tmp_path / "a.PNG")), RGBA)
    (tmp_path / "a.toml").write_text('[[objects]]\nmesh = "torus"')
    expected = rasterpipe.render(tmp_path / "a.toml", size=(24, 16))
    assert np.array_equal(taken(tmp_path / "a.toml", size=(24, 16)), expected)
    first, second = Image.fromarray(GREY), Image.fromarray(FULL)
    first.save(tmp_path / "a.gif", save_all=True, append_images=[second])
    with pytest.raises(InputError, match="several frames"):
        taken(tmp_path / "a.gif")


@pytest.mark.parametrize("components", [1, 2, 3, 4])
@pytest.mark.parametrize("dtype", ["f1", "f2", "f4", "u1", "u2", "i4", "nu2"])
def test_textures_and_framebuffers_come_top_row_first(ctx, dtype, components):
    levels = RGBA[::-1, :, :components]
    stored = {"f1": levels, "f2": levels / 255, "f4": levels / 255}
    values = stored.get(dtype, levels).astype({"f1": "u1", "nu2": "u2"}.get(dtype, dtype))
    data = (values * 257 if dtype == "nu2" else values).tobytes()
    texture = ctx.texture((7, 5), components, data, dtype=dtype)
    rest = {1: [GREY, GREY, FULL], 2: [FULL * 0, FULL], 3: [FULL], 4: []}[components]
    expected = np.dstack([RGBA[..., :components], *rest])
    assert np.array_equal(taken(texture), expected)
    both = ctx.framebuffer([ctx.renderbuffer((7, 5)), texture])
    assert np.array_equal(taken(both, attachment=1), expected)


@pytest.mark.parametrize("samples", [0, 4])
def test_renderbuffers_are_read_whole_and_the_context_is_left_alone(ctx, samples):
    target = ctx.simple_framebuffer((7, 5), samples=samples)
    target.use()
    target.clear(1, 0, 0, 1, depth=0.2)
    target.clear(0, 1, 0, 1, depth=0.2, viewport=(0, 0, 7, 1))
    target.scissor = (0, 4, 1, 1)
    expected = np.array([[[255, 0, 0, 255]] * 7] * 4 + [[[0, 255, 0, 255]] * 7])
    assert np.array_equal(taken(target), expected)
    assert taken(target.depth_attachment).tolist() == [[[51, 51, 51, 255]] * 7] * 5
    assert (ctx.fbo, ctx.error) == (target, "GL_NO_ERROR")
    ctx.clear(0, 0, 1, 1)
    expected[0, 0] = (0, 0, 255, 255)
    assert np.array_equal(taken(target), expected)


def test_a_framebuffer_that_other_code_made(ctx):
    made = ctx.framebuffer(ctx.texture((7, 5), 4, RGBA[::-1].tobytes()))
    assert np.array_equal(taken(ctx.detect_framebuffer(made.glo)), RGBA)


def test_a_released_framebuffer_is_no_blank_picture():
    ctx = rasterpipe.create_context()
    target = ctx.simple_framebuffer((2, 2))
    with pytest.raises(InputError, match="no attachment 1"):
        taken(target, attachment=1)
    ctx.release()
    with pytest.raises(InputError, match="released"):
        taken(target)


def test_masks(tmp_path):
    expected = np.zeros((5, 7), bool)
    expected[1:3, 5:] = True
    Image.fromarray(expected).save(tmp_path / "mask.png")
    for source in [(5, 1, 9, 2), [[5, 1, 2, 1], (5, 2, 2, 1)], expected, tmp_path / "mask.png"]:
        assert np.array_equal(mask_of(source, RGBA), expected)
    assert np.array_equal(mask_of(expected.astype(np.uint8), RGBA), expected)
    for source, message in [
        (expected.T, "the mask is 5x7, but the picture is 7x5"),
        ([(0, 0, 7, 5)], "whole picture"),
        ([(-1, 0, 1, 1)], "rectangle"),
        ([(0.5, 0, 1)], "rectangle"),
    ]:
        with pytest.raises(InputError, match=message):
            mask_of(source, RGBA)
