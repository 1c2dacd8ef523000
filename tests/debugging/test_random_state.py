"""Histories of random primitives, drawn through random tests and blending into random targets."""

import numpy as np
import pytest

import rasterpipe
from rasterpipe.debugging.session import Observer, observing
from rasterpipe.debugging.texels import read_texels
from tools.differential import state
from tools.differential.case import Bench, Case


class Changes(Observer):
    """What each real draw leaves at a pixel, if it changes it."""

    def __init__(self, x, y):
        self.at, self.results = (x, state.HEIGHT - 1 - y), []

    def before(self, draw):
        self.old = repr(read_texels(draw.target.surfaces, *self.at))

    def after(self, draw):
        if (new := repr(read_texels(draw.target.surfaces, *self.at))) != self.old:
            self.results.append(new)


def traced_changes(report):
    """The same, from the fragments alone."""
    for event in report.events:
        texels = list(event.before)
        for sample in [each for fragment in event.fragments for each in fragment.samples]:
            texels[sample.number] = sample.after
        if repr(texels) != repr(event.before):
            yield repr(texels)


@pytest.mark.parametrize("variant", range(8))
def test_the_fragments_add_up_to_what_is_drawn(ctx, variant):
    bench, random, found = Bench(ctx), np.random.default_rng(variant), 0
    for number in range(6):
        case = Case("state", variant, number)
        plain = state.draw(bench, case)
        with rasterpipe.debug(ctx, heatmap=True) as report:
            np.testing.assert_equal(state.draw(bench, case), plain)
        shaded = report.heatmap("overdraw").T
        pixel = random.choice(np.argwhere(shaded >= min(shaded.max(), 1)))
        changes = Changes(*pixel)
        with rasterpipe.debug(ctx, pixel=pixel) as report, observing(changes, ctx):
            np.testing.assert_equal(state.draw(bench, case), plain)
        assert list(traced_changes(report)) == changes.results, str(report)
        found += len(report.fragments)
    assert found
