"""`rasterpipe debug`."""

import json
import re
from pathlib import Path

import moderngl
import numpy as np
import pytest

import rasterpipe
from rasterpipe import cli
from rasterpipe.images import read_image, write_png
from tools.references import ROOT

HIDDEN = """
size = [32, 32]
camera.position = [0, 0, 4]
[[objects]]
mesh = "cube"
color = "#ff0000"
[[objects]]
mesh = { positions = [[-1, -1, -2], [1, -1, -2], [0, 1, -2]] }
shader = "unlit"
"""
TETRAHEDRON = "v 0 1 0\nv -1 -1 1\nv 1 -1 1\nv 0 -1 -1\nf 1 2 3\nf 1 3 4\nf 1 4 2\nf 2 4 3\n"
TOY = """void mainImage(out vec4 color, vec2 at) {
    float sum = 0.0;
    for (int n = 0; n < 1000000 * int(at.x < 1.0 && at.y < 1.0); n++) sum += 1.0;
    color = vec4(sum / 2e6, iTime, 0, 1);
}"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"hidden.toml": HIDDEN, "model.obj": TETRAHEDRON, "toy.frag": TOY}.items():
        Path(name).write_text(text)


@pytest.fixture
def debug(capsys):
    def run(*words, status=0):
        actual = cli.run(["debug", *map(str, words)])
        printed = capsys.readouterr()
        assert actual == status, printed.err
        return printed.err if status else printed.out

    return run


def test_a_triangle_lost_to_the_depth_test_is_found(debug):
    printed = debug("hidden.toml", "--pixel", "16,16")
    lost = printed.partition("draw objects[1]\n")[2]
    assert lost.lstrip().startswith("#3 triangle 0: rejected by depth test: 0.9")
    assert "is not < the stored 0.9" in lost
    assert "unlit.frag" not in printed
    assert "unlit.frag" in debug("hidden.toml", "--pixel", "16,16", "--run", "3")


def test_the_manual_shows_what_is_printed(debug):
    page = (ROOT / "docs/debugging.md").read_text()
    Path("hidden.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    line, printed = re.search(
        r"\$ rasterpipe debug (hidden.*?)\n(.*?)```", page, re.DOTALL
    ).groups()
    assert debug(*line.split()) == printed


def assert_traced_is_rendered(debug, path, x, y, *words, **options):
    data = json.loads(debug(path, "--pixel", f"{x},{y}", "--size", "48x27", "--json", *words))
    rendered = rasterpipe.render(path, size=(48, 27), **options)[y, x].tolist()
    assert data["color"] == rendered
    assert data["events"][-1]["after"][0]["colors"]["0"][:3] == rendered[:3]
    for event in data["events"]:
        samples = [each for fragment in event["fragments"] for each in fragment["samples"]]
        traced = dict(enumerate(event["before"])) | {s["number"]: s["after"] for s in samples}
        assert event["kind"] != "draw" or list(traced.values()) == event["after"]
    return data["events"]


@pytest.mark.parametrize("name", ["blending", "comets", "filtering", "shapes"])
def test_the_traced_colour_is_the_rendered_pixel(debug, name):
    path = ROOT / "scenes" / f"{name}.toml"
    events = assert_traced_is_rendered(debug, path, 23, 17, "--frame", 2, frame=2)
    assert any(event["fragments"] for event in events)
    clears = [event["framebuffer"] for event in events if event["kind"] == "clear"]
    assert len(clears) == len(set(clears))  # None is of an earlier frame.


def test_a_model_is_followed_to_its_resolve(debug):
    events = assert_traced_is_rendered(debug, "model.obj", 24, 14)
    assert {event["framebuffer"] for event in events} == {"samples of the picture", "the picture"}
    assert "a mesh" in [event["name"] for event in events]


def test_a_long_loop_is_cut_short(debug):
    printed = debug("toy.frag", "--size", "4x4", "--pixel", "0,3", "--time", "1")
    assert printed.startswith("pixel 0,3 is (128, 255, 0, 255)")
    assert "toy.frag:3:" in printed and "sum = 1000000" in printed.replace("1e+06", "1000000")
    assert len(printed.splitlines()) < 1500


def test_heatmaps_are_written_with_a_scale(debug):
    printed = debug("hidden.toml", "--heatmap", "overdraw")
    assert printed.startswith("hidden.overdraw.png: ") and "fragments shaded" in printed
    picture = read_image(Path("hidden.overdraw.png"))
    assert picture.shape[0] > 32 and not picture[0, 0, :3].any() and picture[16, 16, :3].any()
    data = json.loads(debug("toy.frag", "--size=4x4", "--heatmap=cost", "-o", "c.png", "--json"))
    assert data["heatmap"]["pixel"] == [0, 3] and data["heatmap"]["most"] > 10**6
    assert np.argmax(read_image(Path("c.png"))[:4, :4, 0]) == 12


def test_a_heatmap_does_not_replace_a_texture(debug):
    write_png(Path("skin.png"), np.zeros((2, 2, 4), np.uint8))
    Path("skin.toml").write_text('[[objects]]\nmesh = "cube"\ntexture = "skin.png"')
    printed = debug("skin.toml", "--heatmap", "cost", "-o", "skin.png", status=2)
    assert "would overwrite the input" in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("hidden.toml", "give --pixel X,Y, --check or --heatmap"),
        ("hidden.toml --pixel 32,0", "pixel 32,0 is outside the picture, which is 32x32"),
        ("hidden.toml --pixel 0,-1", "from 0,0 at the top left to 31,31"),
        ("hidden.toml --pixel 1.5,2", "two whole numbers"),
        ("hidden.toml --heatmap cost -o heat.jpg", "must end in .png"),
        ("hidden.toml --check --run 1", "--run needs --pixel"),
        ("hiden.toml --pixel 1,1", 'did you mean "hidden.toml"'),
    ],
)
def test_bad_input_is_named(debug, line, message):
    assert message in debug(*line.split(), status=2)


def test_a_shadertoy_run_shows_only_lines_of_the_file(debug):
    printed = debug("toy.frag", "--size", "8x8", "--pixel", "0,7")
    shown = set(re.findall(r"toy\.frag:(\d+): (.*)", printed))
    assert shown == {(str(n), line.strip()) for n, line in enumerate(TOY.split("\n")[:4], 1)}


@pytest.mark.parametrize("name", ["hidden.toml", "model.obj"])
def test_the_oldest_moderngl_gives_the_same_history(debug, monkeypatch, name):
    """Version 5.8.2 has no labels and takes shaders only by keyword."""
    words = name, "--size", "32x32", "--pixel", "16,16"
    expected, program = debug(*words), moderngl.Context.program
    for kind in (moderngl.VertexArray, moderngl.Framebuffer):
        monkeypatch.delattr(kind, "label", raising=False)
    monkeypatch.setattr(moderngl.Context, "program", lambda ctx, **named: program(ctx, **named))
    assert ": passed" in expected
    assert debug(*words) == expected
