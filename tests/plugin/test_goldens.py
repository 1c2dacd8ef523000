"""The life of a golden, as a user of pytest sees it."""

import re

import numpy as np
import pytest
from PIL import Image

from rasterpipe.images import read_image

ONE = "def test_one(rasterpipe_golden):\n    rasterpipe_golden({})\n"
NOISE = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
SPOTTED = """
def test_one(rasterpipe_golden):
    picture = noise()
    picture[1, 2, 0] ^= 4
    rasterpipe_golden(picture, {})
"""
LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


@pytest.fixture
def golden(project):
    """The path of a golden that matches `noise()`."""
    project.write(ONE.format("noise()"))
    project.golden("").mkdir(parents=True)
    Image.fromarray(NOISE).save(project.golden("test_one.png"), compress_level=0)
    return project.golden("test_one.png")


def test_a_missing_golden_fails_until_it_is_written(project):
    project.write(ONE.format("noise()"))
    result = project.run()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*the golden is missing", "*--rasterpipe-update", "report: *"])
    assert not project.golden("").exists()
    project.update().stdout.fnmatch_lines(["written: __goldens__/test_a/test_one.png"])
    assert np.array_equal(read_image(project.golden("test_one.png"))[..., :3], NOISE)
    project.run().stdout.fnmatch_lines(["goldens: 1 matched", "*1 passed*"])
    assert not project.report.exists()


def test_an_update_writes_only_what_fails(project, golden):
    before = golden.read_bytes()
    project.update()
    project.write(SPOTTED.format("threshold=4"))
    project.update()
    assert golden.read_bytes() == before
    project.write(SPOTTED.format(""))
    project.update()
    assert read_image(golden)[1, 2, 0] == NOISE[1, 2, 0] ^ 4


@pytest.mark.parametrize(
    ("options", "passes"),
    [
        ("", False),
        ("threshold=3", False),
        ("threshold=4", True),
        ("allowed_percent=2", False),
        ("allowed_percent=2.1", True),
        ("mask=[(2, 1, 1, 1)]", True),
        ("mask=(1, 2, 1, 1)", False),
        ("mask=np.arange(48).reshape(6, 8) == 10", True),
        ("mask=[(0, 3, 99, 99)], allowed_percent=4", False),  # One of the 24 that are left.
    ],
)
def test_exact_unless_asked(project, golden, options, passes):
    project.write(SPOTTED.format(options))
    project.run().assert_outcomes(passed=passes, failed=not passes)


def test_a_failure_leaves_three_pictures_and_a_page(project, golden):
    project.write(SPOTTED.format(""))
    result = project.run()
    result.stdout.fnmatch_lines(["*1 of 48 pixels differs", "*largest difference: 4 at x=2, y=1"])
    named = dict(re.findall(r"^E +(expected|actual|diff): (.*)", str(result.stdout), re.MULTILINE))
    pictures = {role: read_image(project.path / name) for role, name in named.items()}
    assert np.array_equal(pictures["expected"], read_image(golden))
    assert pictures["actual"][1, 2, 0] == NOISE[1, 2, 0] ^ 4
    assert pictures["diff"][1, 2].tolist() == [255, 4, 0, 255]
    assert (project.report / "report.html").read_text().count("data:image/png") == 3


def test_only_our_own_stale_output_is_cleared(project, golden):
    project.write(SPOTTED.format(""))
    project.run()
    (project.report / "notes.txt").write_text("mine")
    (retouched,) = project.report.glob("*.diff.png")
    retouched.write_bytes(b"mine now")
    project.run("--collect-only")
    assert (project.report / "report.html").exists()
    project.write(ONE.format("noise()"))
    project.run()
    assert {path.name for path in project.report.iterdir()} == {"notes.txt", retouched.name}


def test_a_report_may_share_a_folder_with_the_users_files(project):
    project.write(ONE.format("noise()"))
    (project.path / "report.html").write_text("mine")
    for _ in range(2):
        project.run("--rasterpipe-report=.").stdout.fnmatch_lines(["report: *report-2.html"])
    assert (project.path / "report.html").read_text() == "mine"
    assert not (project.path / ".gitignore").exists()


def test_a_report_that_cannot_be_written_does_not_hide_the_failure(project):
    project.write(ONE.format("noise()"))
    project.report.write_text("a file")
    project.run().stdout.fnmatch_lines(["*the golden is missing", "*not saved*", "*1 failed*"])


def test_an_expected_failure_is_not_reported(project):
    project.write("@pytest.mark.xfail\n" + ONE.format("noise()"))
    project.run().assert_outcomes(xfailed=1)
    assert not (project.report / "report.html").exists()


@pytest.mark.parametrize(
    ("damage", "cause", "replaced"),
    [
        (lambda data: LFS, "Git LFS pointer", False),
        (lambda data: b"", "empty", True),
        (lambda data: data[:100], "[Tt]runcated", True),
        (lambda data: data[:100] + b"x" + data[101:], "checksum", True),
        (lambda data: data[:20] + b"x" + data[21:], "damaged", True),
        (lambda data: data.replace(b"\r\n", b"\n"), "line ends", True),
        (lambda data: re.sub(rb"\r?\n", b"\r\n", data), "line ends", True),
    ],
)
def test_a_broken_golden_names_its_cause(project, golden, damage, cause, replaced):
    golden.write_bytes(damage(golden.read_bytes()))
    project.run().stdout.re_match_lines([f"E .*test_one.png: .*{cause}"])
    project.run("--rasterpipe-update").assert_outcomes(passed=replaced, failed=not replaced)
    assert (golden.read_bytes() != LFS) == replaced


def test_names(project):
    project.write(r"""
class TestSky:
    class TestNight:
        def test_stars(self, rasterpipe_golden):
            rasterpipe_golden(noise(1))
            rasterpipe_golden(noise(2), "close-up")
            rasterpipe_golden(noise(3))
            rasterpipe_golden(noise(4), "../Up")

@pytest.mark.parametrize("kind", ["rgb", "RGB", "a/b", "a:b", 0.5])
def test_kind(rasterpipe_golden, kind):
    rasterpipe_golden(noise())

def test_café(rasterpipe_golden):
    rasterpipe_golden(noise())
""")
    project.update()
    assert project.goldens() == [
        "TestSky.TestNight.test_stars..._Up~ca16e22d.png",
        "TestSky.TestNight.test_stars.2.png",
        "TestSky.TestNight.test_stars.close-up.png",
        "TestSky.TestNight.test_stars.png",
        "test_caf_~bea98c82.png",
        "test_kind[0.5].png",
        "test_kind[RGB]~91268a0a.png",
        "test_kind[a_b]~020d29a1.png",
        "test_kind[a_b]~9932004f.png",
        "test_kind[rgb].png",
    ]


def test_no_two_pictures_share_a_file_on_any_disk(project):
    project.write(r"""
IDS = ["a", "A", "a].b[", "", "..", "é", "e\u0301", "<\0\n>", "x" * 400, "x" * 401, "a", "a ", "a_"]

class TestAb:
    @pytest.mark.parametrize("id", IDS)
    def test_it(self, rasterpipe_golden, id):
        for name in [None, "b", "B", "é" * 300, "é" * 301, "\udc80"]:
            rasterpipe_golden(noise(), name)

class TestAB(TestAb):
    pass
""")
    project.update()
    names = project.goldens()
    assert len({name.lower() for name in names}) == 2 * 13 * 6
    assert all(re.fullmatch(r"[\w.,=+~\[\]-]{1,170}", name, re.ASCII) for name in names)
    project.run("-k", "TestAb").stdout.fnmatch_lines(["goldens: 156 matched"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("noise(), threshold=0.1", "threshold must be a whole number"),
        ("noise(), allowed_percent=float('nan')", "allowed_percent must be"),
        ("noise(), treshold=1", '"treshold" is not an option'),
        ("noise(), 3", "name must be some text"),
        ("noise(), 'a'); rasterpipe_golden(noise(), 'a'", 'already has a picture named "a"'),
    ],
)
def test_a_wrong_call_is_named(project, call, message):
    project.write(ONE.format(call))
    result = project.run("--rasterpipe-update")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines([f"E *{message}*"])
    assert not project.golden("test_one.png").exists()


def test_alpha_may_be_left_out(project, golden):
    clear = "np.dstack([noise(), np.zeros((6, 8), np.uint8)])"
    project.write(ONE.format(clear))
    project.run().stdout.fnmatch_lines(["E *only its alpha differs"])
    project.write(ONE.format(clear + ", alpha=False"))
    project.run().assert_outcomes(passed=1)


def test_the_folder_may_be_renamed_and_the_test_may_change_directory(project):
    project.pytester.makeini("[pytest]\nrasterpipe_goldens = baseline")
    project.write("""
def test_one(rasterpipe_golden, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    rasterpipe_golden(noise())
""")
    project.run("--rasterpipe-report=out")
    assert len(list(project.path.glob("out/*.actual.png"))) == 1
    project.update()
    assert (project.path / "baseline/test_a/test_one.png").is_file()


def test_under_xdist(project):
    source = """
@pytest.mark.parametrize("n", range({}))
def test_many(rasterpipe_golden, n):
    rasterpipe_golden(noise(n % {}))
"""
    project.write(source.format(8, 8))
    project.update()
    project.write(source.format(7, 4))
    result = project.pytester.runpytest_subprocess("-p", "rasterpipe", "-p", "xdist", "-n", "2")
    result.stdout.fnmatch_lines(["goldens: 3 failed, 4 matched, 1 unused", "unused: *7?.png"])
    page = (project.report / "report.html").read_text()
    assert "3 of 7 pictures failed" in page
    assert page.count("data:image/png") == 9


def test_the_installed_plugin_is_light_until_it_is_used(pytester):
    pytester.makepyfile("""
        import sys

        HEAVY = {"numpy", "PIL", "llvmlite", "moderngl", "click"}

        def test_unused():
            assert "rasterpipe.pytest_plugin" in sys.modules
            assert not HEAVY & sys.modules.keys()

        def test_used(rasterpipe_context):
            assert "rasterpipe" in rasterpipe_context.info["GL_RENDERER"]
            assert "@pytest_ar" not in vars(sys.modules["rasterpipe.gl"])
    """)
    # An installation from a wheel has pytest make this request.
    pytester.makeconftest("import pytest\npytest.register_assert_rewrite('rasterpipe.gl')")
    (pytester.path / "rasterpipe-report").mkdir()
    pytester.runpytest_subprocess().assert_outcomes(passed=2)
