"""`rasterpipe compare` on folders and animations, and the words of a verdict."""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from rasterpipe import cli
from rasterpipe.compare import Tolerance
from rasterpipe.compare.verdict import judge
from rasterpipe.images import write_png
from rasterpipe.report import page

NOISE = np.random.default_rng(0).integers(0, 256, (6, 8, 4), np.uint8)
REPORT = Path("rasterpipe-report/report.html")


@pytest.fixture
def compare(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name in ["a/same.png", "b/same.png", "a/deep/er.png", "b/deep/er.png"]:
        write_png(Path(name), NOISE)

    def compare(line="a b"):
        status = cli.run(["compare", *line.split()])
        return status, "".join(capsys.readouterr())

    return compare


@pytest.mark.parametrize(
    ("actual", "words"),
    [
        (NOISE[::-1], "only upside down"),
        (NOISE[:, ::-1], "left to right"),
        (NOISE[::-1, ::-1], "half a turn"),
        (np.array(Image.fromarray(NOISE).rotate(-90, expand=True)), "turned clockwise"),
        (NOISE.swapaxes(0, 1), "is 6x8, but 8x6 is expected: only its rows and columns"),
        (NOISE[..., [2, 1, 0, 3]], "red and blue"),
        (NOISE | np.uint8([0, 0, 0, 255]), "only its alpha"),
    ],
)
def test_a_simple_slip_is_named(actual, words):
    assert words in judge(NOISE, actual, Tolerance(0, 0)).headline
    changed = actual.copy()
    changed[0, 0, 1] ^= 1
    assert judge(NOISE, changed, Tolerance(0, 0)).slip is None


def test_colours_that_an_optimiser_cleared_are_named():
    actual = NOISE.copy()
    actual[:2, :, 3] = 0
    assert "transparent" in judge(actual * (actual[..., 3:] > 0), actual, Tolerance(0, 0)).slip


def test_every_difference_is_listed_and_then_forgotten(compare):
    write_png(Path("b/deep/er.png"), NOISE[:4])
    write_png(Path("a/old.png"), NOISE)
    write_png(Path("b/new.png"), NOISE)
    assert compare() == (
        1,
        "deep/er.png: the size is 8x4, but 8x6 is expected\n"
        "new.png: the expected picture is missing\n"
        "old.png: the actual picture is missing\n"
        "wrote rasterpipe-report/report.html\n"
        "FAIL: 1 of 4 pictures match\n",
    )
    assert REPORT.read_text().count("data:image/png") == 5
    assert compare("a a") == (0, "PASS: 3 of 3 pictures match\n")
    assert not REPORT.parent.exists()


def test_tolerances_apply(compare):
    write_png(Path("b/same.png"), NOISE ^ 1)
    assert (compare()[0], compare("a b --threshold 0")[0]) == (0, 1)


def test_an_unreadable_file_is_bad_input_and_the_rest_go_on(compare):
    Path("a/deep/er.png").write_bytes(b"")
    write_png(Path("b/same.png"), NOISE[::-1])
    status, printed = compare()
    assert (status, "the file is empty" in printed, "upside down" in printed) == (2, True, True)


def test_names_as_disks_change_them(compare):
    for name in ["a/caf\u00e9.png", "b/CAFE\u0301.PNG", "a/.hidden/x.png", "b/._same.png"]:
        write_png(Path(name), NOISE)
    Path("a/notes.txt").touch()
    Path("a/deep/loop").symlink_to("..")
    status, printed = compare()
    assert (status, printed.splitlines()[0]) == (0, "PASS: 3 of 3 pictures match")
    assert "a: files passed over as not pictures: 1" in printed


def test_a_name_stays_text(compare):
    for name in ["<img src=x>{0}&.png", os.fsdecode(b"\xff.png")]:
        write_png(Path("a", name), NOISE)
    assert compare()[0] == 1
    assert "<h2>&lt;img src=x&gt;{0}&amp;.png</h2>" in REPORT.read_text()


def test_a_report_inside_a_folder_is_not_compared(compare):
    write_png(Path("b/same.png"), NOISE[::-1])
    assert compare("a b --report b/out") == compare("a b --report b/out")


def test_a_page_stops_growing(compare, monkeypatch):
    monkeypatch.setattr(page, "MOST_EMBEDDED_BYTES", 300)
    write_png(Path("b/same.png"), NOISE[::-1])
    compare()
    (diff,) = REPORT.parent.glob("*.diff.png")
    assert REPORT.read_text().count("data:image/png") == 1
    assert f'src="{diff.name}"' in REPORT.read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a", "second folder"),
        ("a b/same.png", "not one of each"),
        ("a nowhere", "nowhere: no such"),
        ("a b --diff d.png", "--diff is for one pair"),
        ("a b --report b", "holds an input"),
        ("empty empty", "no pictures"),
    ],
)
def test_mistakes(compare, line, message):
    Path("empty").mkdir()
    status, printed = compare(line)
    assert (status, message in printed) == (2, True), printed


def test_two_files_get_the_same_report_on_request(compare):
    write_png(Path("b/same.png"), NOISE[::-1])
    status, printed = compare("a/same.png b/same.png --report out")
    assert (status, "upside down" in printed) == (1, True)
    assert Path("out/report.html").read_text().count("data:image/png") == 3


@pytest.mark.parametrize("suffix", ["gif", "png", "tiff"])
@pytest.mark.parametrize(("greys", "status"), [([0, 99, 200], 0), ([0, 99, 9], 1), ([0, 99], 1)])
def test_every_frame_counts(compare, suffix, greys, status):
    for folder, levels in [("a", [0, 99, 200]), ("b", greys)]:
        first, *rest = (Image.new("L", (4, 4), level) for level in levels)
        first.save(f"{folder}/film.{suffix}", save_all=True, append_images=rest)
    for line in ["a b", f"a/film.{suffix} b/film.{suffix}"]:
        result, printed = compare(line)
        assert (result, "frame 2" in printed) == (status, bool(status))
