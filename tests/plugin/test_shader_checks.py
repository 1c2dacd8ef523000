import pytest

import rasterpipe.debugging.checks

DRAWING = """
import rasterpipe

def draw(ctx, color="vec4(normalize(vec3(0)), 1)"):
    program = ctx.program(
        "#version 330\\nvoid main() { gl_Position = vec4(0, 0, 0, 1); }",
        "#version 330\\nout vec4 c;\\nvoid main() { c = %s; }" % color,
    )
    ctx.simple_framebuffer((1, 1)).use()
    ctx.vertex_array(program, []).render(ctx.POINTS, 1)

@pytest.fixture
def drawn(rasterpipe_context):
    draw(rasterpipe_context)
"""

MIXED = """
def test_clean(rasterpipe_context): draw(rasterpipe_context, "vec4(1)")
def test_fixture(drawn): pass
def test_own_context():
    ctx = rasterpipe.create_context()
    draw(ctx)
    ctx.release()
@pytest.mark.rasterpipe_check
def test_marked(drawn): pass
@pytest.mark.rasterpipe_check(False)
def test_excused(drawn): pass
@pytest.mark.rasterpipe_check(ignore=["nan"])
def test_ignoring(drawn): pass
"""


@pytest.fixture(autouse=True)
def loaded(ctx):
    """Draw once, so that the runs import no part of the driver for pytester to forget."""
    names = {"pytest": pytest}
    exec(DRAWING, names)
    with rasterpipe.debug(ctx, check=True):
        names["draw"](ctx)


def failed(result):
    return {line.split("::")[1].split()[0] for line in result.outlines if line.startswith("FAILED")}


def test_by_default_only_marked_tests_are_checked(project):
    project.write(DRAWING + MIXED)
    result = project.run("--strict-markers")
    result.assert_outcomes(passed=5, failed=1)
    assert failed(result) == {"test_marked"}
    result.stdout.fnmatch_lines(
        ["fragment shader:3:*: normalize() makes NaN *", "*1 fragment, at pixel 0,0 *test_a.py:*"]
    )


@pytest.mark.parametrize("switch", ["--rasterpipe-check", "-orasterpipe_check=true"])
def test_the_option_and_the_key_check_every_context_of_every_test(project, switch):
    project.write(DRAWING + MIXED)
    result = project.run(switch)
    result.assert_outcomes(passed=3, failed=3)
    assert failed(result) == {"test_fixture", "test_own_context", "test_marked"}


def test_a_failing_test_keeps_its_own_error_and_gains_the_findings(project):
    project.write(DRAWING + "def test_it(drawn): assert 1 == 2")
    result = project.run("--rasterpipe-check")
    result.stdout.fnmatch_lines(["E*assert 1 == 2", "*shader checks*", "*makes NaN*"])


def test_an_unknown_kind_is_an_error(project):
    project.write("@pytest.mark.rasterpipe_check(ignore='inf')\ndef test_it(): pass")
    project.run().stdout.fnmatch_lines(['*cannot ignore "inf"; the kinds are nan, infinity, *'])


def test_contexts_of_other_libraries_are_checked(project):
    test = "def test_it(): draw(moderngl.create_context(standalone=True, backend='egl'))"
    project.write(f"import moderngl\n{DRAWING}\n{test}")
    options = "-p", "rasterpipe.pytest_plugin", "--rasterpipe", "--rasterpipe-check"
    result = project.pytester.runpytest_subprocess(*options)
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*normalize() makes NaN*"])
