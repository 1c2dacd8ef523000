import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rasterpipe
from rasterpipe import cli, scene
from rasterpipe.batch import drivers
from rasterpipe.compare.frames import Picture
from rasterpipe.images import read_image, write_png
from tests.batch.inputs import CLOCK
from tests.scene.helpers import TETRAHEDRON
from tools import mesa

SCENE = 'size = [40, 30]\n[[objects]]\nmesh = "torus"\n'
GREY = np.full((10, 10, 4), 200, np.uint8)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("ring.toml").write_text(SCENE)
    write_png(Path("a.png"), GREY)
    changed = GREY.copy()
    changed[2, 5, 0] = 190
    write_png(Path("b.png"), changed)


@pytest.fixture
def run(capsys):
    """Run the command in this process, and return its status and all that it printed."""

    def run(line):
        status = cli.run(line.split())
        return status, "".join(capsys.readouterr())

    return run


def run_apart(line, environment):
    command = [sys.executable, "-m", "rasterpipe", *line.split()]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr


def test_render_writes_what_python_returns(run):
    assert run("render ring.toml") == (0, "wrote ring.png (40x30)\n")
    assert np.array_equal(read_image(Path("ring.png")), rasterpipe.render("ring.toml"))
    assert run("render ring.toml --size 7x9 -o new/r.PNG") == (0, "wrote new/r.PNG (7x9)\n")
    assert read_image(Path("new/r.PNG")).shape == (9, 7, 4)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("render rong.toml", 'error: rong.toml: no such file; did you mean "ring.toml"?'),
        ("render a.png", "error: a.png: this is not a scene, a model or a shader"),
        ("render ring.toml --size 100", "expected WIDTHxHEIGHT"),
        ("render ring.toml --size 0x0", "is empty"),
        ("render ring.toml --size 99999x9", "too large"),
        ("render ring.toml -o ring.bmp", "must end in .png"),
        ("render ring.toml -o a.png/b.png", "error: a.png/b.png: cannot write it"),
        ("render ring.toml --driver gpu", "'gpu' is not one of"),
        ("compare a.png", "give a second picture"),
        ("compare a.png c.png", "error: c.png: no such file"),
        ("compare a.png ring.toml", "error: ring.toml: this is not a picture"),
        ("compare a.png b.png --size 4x4", "--size applies to a scene"),
        ("compare a.png b.png --threshold 300", "--threshold"),
        ("compare a.png b.png --allowed-percent nan", "--allowed-percent"),
        ("compare a.png b.png --diff ./b.png", "would overwrite the input b.png"),
        ("draw", "No such command"),
    ],
)
def test_bad_input_gives_status_2_and_changes_no_file(run, line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, printed = run(line)
    assert status == 2
    assert message in printed
    assert "Traceback" not in printed
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("keys", ['texture = "a.png"', '[textures.unused]\nfile = "a.png"'])
@pytest.mark.parametrize(
    "line", ["render a.toml", "render a.toml -o link.png", "compare a.toml --diff a.png"]
)
def test_no_output_overwrites_a_texture(run, line, keys):
    Path("a.toml").write_text(SCENE + keys)
    Path("link.png").symlink_to("a.png")
    status, printed = run(line)
    assert (status, "would overwrite the input a.png" in printed) == (2, True)
    assert np.array_equal(read_image(Path("a.png")), GREY)


def test_a_shader_error_is_printed_as_a_compiler_would(run):
    Path("bad.frag").write_text("void main() { oops; }")
    Path("bad.toml").write_text(SCENE + 'shader = "bad.frag"')
    status, printed = run("render bad.toml")
    assert (status, printed.startswith("bad.frag:1:15: error: ")) == (2, True)


@pytest.mark.parametrize(
    ("exception", "status"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 3)]
)
def test_only_differing_pictures_give_status_1(run, monkeypatch, exception, status):
    def fail(*arguments):
        raise exception

    monkeypatch.setattr(scene, "load", fail)
    assert run("compare ring.toml")[0] == status


def test_compare_two_files(run):
    assert run("compare a.png b.png --diff d.png") == (
        1,
        "A: a.png, 10x10\n"
        "B: b.png, 10x10\n"
        "pixels that differ by more than 2: 1 of 100 (1.0000%; 0.1% allowed)\n"
        "pixels that differ at all: 1\n"
        "largest difference: 10 at x=5, y=2\n"
        "PSNR: 54.15 dB\n"
        "wrote d.png\n"
        "FAIL: the pictures differ\n",
    )
    assert read_image(Path("d.png"))[2, 5].tolist() == [255, 10, 0, 255]
    assert run("compare a.png a.png")[0] == 0
    assert run("compare a.png b.png --threshold 10")[0] == 0
    assert run("compare a.png b.png --allowed-percent 1")[0] == 0


def test_pictures_of_different_sizes_differ(run):
    write_png(Path("b.png"), GREY[:5])
    printed = "A: a.png, 10x10\nB: b.png, 10x5\nFAIL: the sizes differ\n"
    assert run("compare a.png b.png") == (1, printed)


def test_compare_a_scene_names_both_drivers_and_takes_the_scenes_tolerance(mesa_environment):
    Path("ring.toml").write_text(SCENE + "[compare]\nthreshold = 7\nallowed_percent = 3")
    status, printed = run_apart("compare ring.toml --allowed-percent 4", mesa_environment)
    assert status == 0, printed
    assert re.match(r"A: rasterpipe \(LLVM.*, 40x30\nB: llvmpipe .* Mesa \d+\.\d+", printed)
    assert "more than 7: 0 of 1200 (0.0000%; 4% allowed)" in printed


@pytest.mark.parametrize("name", ["a.obj", "a.frag"])
def test_compare_takes_every_input_and_its_options(mesa_environment, name):
    Path("a.obj").write_text(TETRAHEDRON)
    Path("a.frag").write_text(CLOCK)
    status, printed = run_apart(f"compare {name} --size 64x48 --frames 3", mesa_environment)
    assert status == 0, printed
    assert "(the worst of 3), 64x48" in printed


def test_compare_reports_the_worst_frame(run, monkeypatch):
    def frames(loaded):
        for number, other in enumerate(["a.png", "b.png", "a.png"]):
            theirs = Picture(other, read_image(Path(other)))
            yield Picture(f"frame {number}", GREY), theirs

    monkeypatch.setattr(drivers, "from_both_drivers", frames)
    status, printed = run("compare ring.toml --frames 3")
    assert (status, printed.startswith("A: frame 1,")) == (1, True)


def test_render_on_the_system_driver(mesa_environment):
    assert run_apart("render ring.toml --driver system", mesa_environment)[0] == 0
    assert read_image(Path("ring.png")).shape == (30, 40, 4)


@pytest.mark.parametrize("line", ["compare ring.toml", "render ring.toml --driver system"])
def test_with_no_system_driver_it_says_what_to_install(line):
    status, printed = run_apart(line, mesa.HIDDEN)
    assert (status, "apt-get install libegl1" in printed) == (2, True)
    assert "Traceback" not in printed


def test_render_needs_no_system_driver():
    assert run_apart("render ring.toml", mesa.HIDDEN) == (0, "wrote ring.png (40x30)\n")


@pytest.mark.parametrize("name", ["RASTERPIPE_THREADS", "RASTERPIPE_VECTOR_BITS"])
@pytest.mark.parametrize("line", ["info", "render ring.toml"])
def test_a_bad_setting_is_bad_input(line, name):
    status, printed = run_apart(line, {name: "lots"})
    assert (status, printed.startswith(f"error: {name}"), printed.count("\n")) == (2, True, 1)


def test_info_prints_glxinfos_lines_from_a_live_context(run, ctx):
    status, printed = run("info")
    assert status == 0
    renderer = r"^OpenGL renderer string: rasterpipe \(LLVM [\d.]+, (128|256|512) bits\)$"
    assert re.search(renderer, printed, re.MULTILINE)
    assert f"\nOpenGL core profile version string: {ctx.info['GL_VERSION']}\n" in printed
    assert re.search(r"\nOpenGL shading language version string: \d\.\d0", printed)
    assert set(re.findall(r"GL_\w+", printed)) == ctx.extensions
    assert "extensions" not in run("info -B")[1]
    assert f"    GL_MAX_TEXTURE_SIZE = {ctx.info['GL_MAX_TEXTURE_SIZE']}\n" in run("info -l")[1]


def test_info_as_json():
    report = json.loads(run_apart("info --json", {"RASTERPIPE_THREADS": "3"})[1])
    assert (report["threads"], report["cache_dir"]) == (3, os.environ["RASTERPIPE_CACHE_DIR"])
    assert f"{report['vector_bits']} bits" in report["renderer"]
    assert report["limits"]["GL_MAX_VERTEX_ATTRIBS"] >= 16


def test_help_loads_nothing_heavy():
    status, printed = run_apart("--help", {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (status, "compare" in printed) == (0, True)
    assert not re.findall(r"\| +(numpy|llvmlite|moderngl|PIL|msgspec)\b", printed)
