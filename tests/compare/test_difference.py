import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rasterpipe.compare import Tolerance, diff_picture, measure


def grey(width=100, height=10):
    return np.full((height, width, 4), (100, 100, 100, 255), np.uint8)


def test_equal_pictures():
    difference = measure(grey(), grey())
    assert (difference.passed, difference.largest, difference.psnr) == (True, 0, math.inf)


def test_by_default_one_pixel_in_a_thousand_may_be_off_by_more_than_two():
    changed = grey()
    changed[..., 0] += 2
    changed[7, 3, 1] = 0
    assert str(measure(grey(), changed)) == (
        "pixels that differ by more than 2: 1 of 1000 (0.1000%; 0.1% allowed)\n"
        "pixels that differ at all: 1000\n"
        "largest difference: 100 at x=3, y=7\n"
        "PSNR: 41.44 dB"
    )
    assert measure(grey(), changed).passed
    changed[0, 0, 2] -= 3
    assert not measure(grey(), changed).passed
    assert measure(grey(), changed, Tolerance(threshold=3)).passed
    assert measure(grey(), changed, Tolerance(allowed_percent=0.2)).passed


def test_exactly_the_allowed_share_passes():
    changed = grey(100, 100)
    changed[0, :57] = 0
    assert measure(grey(100, 100), changed, Tolerance(allowed_percent=0.57)).passed


def test_pictures_of_other_shapes_are_not_broadcast():
    with pytest.raises(ValueError, match="shapes differ"):
        measure(grey(), grey(height=1))


@given(arrays(np.uint8, (2, 3, 5, 4)), st.integers(0, 255))
def test_counts_cover_every_channel_and_both_signs(pair, threshold):
    errors = abs(pair[0].astype(int) - pair[1]).max(axis=-1)
    difference = measure(*pair, Tolerance(threshold))
    assert (difference.largest, difference.differing) == (errors.max(), (errors > threshold).sum())
    assert errors[difference.largest_at[::-1]] == errors.max()


def test_the_diff_picture_tells_three_kinds_of_pixel_apart():
    changed = grey(3, 1)
    changed[0, :, 0] = 100, 101, 150
    assert diff_picture(grey(3, 1), changed, Tolerance()).tolist() == [
        [[30, 30, 30, 255], [40, 90, 200, 255], [255, 50, 0, 255]]
    ]
