"""A seeded sample of piglit. `python -m tools.piglit` runs all of it."""

import os

import pytest

import rasterpipe
from tools.piglit import parser_tests, shader_tests, suite

if not suite.ROOT.is_dir() and os.environ.get("CI", "").lower() not in ("true", "1"):
    pytest.skip("piglit is not installed", allow_module_level=True)

SHARES = {"glsl-1.10": 12, "glsl-1.20": 9, "glsl-1.30": 12, "glsl-1.50": 24}


def sampled(folder, suffixes, count):
    """Generated tests are many and alike, so the hand-written ones get their own share."""
    tests = suite.find(folder, suffixes)
    written = {name: path for name, path in tests.items() if "generated_tests" not in path.parts}
    return suite.sample(tests, count // 3) | suite.sample(written, count)


def check(outcomes):
    failures = {name: each for name, each in outcomes.items() if each.status == "fail"}
    assert {name: each for name, each in failures.items() if not suite.excuse(name, each)} == {}
    assert any(each.status == "pass" for each in outcomes.values())


@pytest.mark.parametrize("folder", [*suite.DESKTOP, *suite.ES, "glslparsertest"])
def test_parser_tests(folder):
    tests = sampled(folder, suite.PARSER_SUFFIXES, 150)
    check({name: parser_tests.run(path) for name, path in tests.items()})


@pytest.mark.parametrize("folder", [*suite.DESKTOP, *suite.ES])
def test_shader_tests(folder):
    outcomes = {}
    for name, path in sampled(folder, suite.SHADER_SUFFIXES, SHARES.get(folder, 4)).items():
        ctx = rasterpipe.create_context(profile=shader_tests.profile(path))
        outcomes[name] = shader_tests.run(ctx, path)
        ctx.release()
    check(outcomes)
