"""The newcomer's page works as it is written."""

import re

from tools.references import ROOT


def test_from_no_goldens_to_a_caught_change(pytester):
    page = (ROOT / "docs/ci.md").read_text()
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    tests = pytester.mkdir("tests")
    (tests / "test_pictures.py").write_text(blocks["python"])
    (tests / "ring.toml").write_text(blocks["toml"])
    pytester.runpytest_subprocess("--rasterpipe-update").assert_outcomes(passed=2)
    assert (tests / "__goldens__/test_pictures/test_ring.png").is_file()
    (tests / "test_pictures.py").write_text(blocks["python"].replace("0.6", "0.70"))
    result = pytester.runpytest_subprocess()
    result.stdout.fnmatch_lines(["goldens: 1 failed, 1 matched", "report: *report.html"])
