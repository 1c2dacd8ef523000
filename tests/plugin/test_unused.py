"""Unused goldens are listed, and goldens that a test may still need never are."""

import re

import pytest

SUITE = """
import os

def interlude():
    how = os.environ.get("INTERLUDE")
    if how:
        getattr(pytest, how)("on purpose")

def test_two(rasterpipe_golden):
    rasterpipe_golden(noise())
    interlude()
    rasterpipe_golden(noise(), "later")

@pytest.mark.parametrize("n", [1.5, "A"])
def test_each(rasterpipe_golden, n):
    rasterpipe_golden(noise())

class TestOuter:
    def test_in(self, rasterpipe_golden):
        rasterpipe_golden(noise())

    class TestInner:
        def test_in(self, rasterpipe_golden):
            rasterpipe_golden(noise())
"""


def unused(result):
    return re.findall(r"^unused: __goldens__/(.*)", str(result.stdout), re.MULTILINE)


@pytest.fixture
def suite(project):
    project.write(SUITE)
    project.write(SUITE, "test_b")
    project.update()
    return project


def test_goldens_that_lost_their_test(suite):
    suite.write(SUITE.replace('"later"', '"next"').replace("1.5, ", "").replace("Inner", "Other"))
    (suite.path / "test_b.py").unlink()
    suite.golden("README.md").write_text("not a golden")
    found = unused(suite.update())
    assert [name for name in found if name.startswith("test_a/")] == [
        "test_a/TestOuter.TestInner.test_in.png",
        "test_a/test_each[1.5].png",
        "test_a/test_two.later.png",
    ]
    assert len(found) == 3 + 6
    assert all((suite.path / "__goldens__" / name).exists() for name in found)
    assert suite.run("--rasterpipe-fail-unused").ret == 1


def test_a_test_that_no_longer_checks_a_picture(project):
    project.write("def test_one(rasterpipe_golden):\n    rasterpipe_golden(noise())")
    project.update()
    project.write("def test_one():\n    pass")
    assert unused(project.run()) == ["test_a/test_one.png"]


def test_no_false_alarm_from_part_of_the_suite(suite):
    for arguments in [
        "",
        "-k each",
        "test_a.py",
        "test_a.py::test_each[1.5]",
        "test_a.py::TestOuter::test_in",
        "test_a.py::TestOuter::TestInner",
        "--deselect test_a.py::test_two",
        "--ignore test_b.py",
        "--collect-only",
        "--setup-only",
        "--doctest-modules",
    ]:
        result = suite.run("--rasterpipe-fail-unused", *arguments.split())
        assert (arguments, result.ret, unused(result)) == (arguments, 0, [])


@pytest.mark.parametrize("how", ["skip", "xfail", "fail", "exit"])
def test_no_false_alarm_from_a_test_that_ends_early(suite, monkeypatch, how):
    monkeypatch.setenv("INTERLUDE", how)
    for arguments in ["-x", "--lf"]:
        result = suite.run(arguments)
        assert unused(result) == []
        assert re.search("on purpose|skipped|xfailed", str(result.stdout))


@pytest.mark.parametrize("line", ["import not_there", "pytest.importorskip('not_there')"])
def test_no_false_alarm_from_a_file_that_is_not_collected(suite, line):
    suite.write(line + SUITE)
    result = suite.run("--continue-on-collection-errors")
    assert (unused(result), result.parseoutcomes()["passed"]) == ([], 5)
