"""A sample of the differential test; `python -m tools.differential` runs the whole."""

import pytest

from tools.differential.runner import FAMILIES, compare, variants


@pytest.mark.parametrize(
    "cases", list(variants(90, 4, list(FAMILIES))), ids=lambda cases: str(cases[0])
)
def test_random_cases_agree_with_llvmpipe(ctx, reference, cases):
    assert not compare(ctx, reference, cases), FAMILIES[cases[0].family].describe(cases[0])
